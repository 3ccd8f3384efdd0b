use std::path::PathBuf;

use anyhow::Result;
use models::dynamics::{InputSummary, SimulationSummary};
use models::{DEFAULT_COVERAGE, Envelope, EnvelopeKind, Fitted, Kind, Schema, Summary, TableModel};
use serde_json::{Map, Value, json};

use crate::command::coverage::OLD_BOUNDS;
use crate::command::output::{say, short, table};
use crate::command::{contradictions, dynamics, store};

pub const DRIFT: &str = "The model has drifted: new rows missed their intervals far too often, so the interval has \
                         widened. Refit it with `lacki fit`.";

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  lacki info period.lacki\n  lacki info rule.lacki --curve")]
pub struct Info {
    /// A file that `fit` wrote
    model: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Add the least constant that the samples allow at each noise bound, to choose both from
    #[arg(long)]
    curve: bool,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let model = store::load(&self.model)?;
        if self.json {
            return self.print_json(&model);
        }
        say(format!("method: {}", model.method()))?;
        if model.schema.lags > 0 {
            say(format!("lags: {}", dynamics::describe_lags(&model.schema)))?;
        }
        let simulations = model.simulation_summaries();
        for (at, (fit, target)) in model.fits.iter().zip(&model.schema.targets).enumerate() {
            say(format!("\ntarget: {target}"))?;
            if let Some(simulation) = simulations.get(at) {
                describe_simulation(simulation)?;
                say("\none step ahead:")?;
            } else if model.schema.lags > 0 {
                say(format!("Note: {}.", dynamics::NO_BAND))?;
            }
            describe(fit, &model.schema)?;
            if self.curve {
                let mut rows = vec![vec!["noise bound".into(), "least constant".into()]];
                rows.extend(
                    fit.constant_curve()?
                        .into_iter()
                        .map(|(noise, constant)| vec![short(noise), short(constant)]),
                );
                say("").and_then(|()| table(&rows, 0))?;
            }
        }
        Ok(())
    }

    fn print_json(&self, model: &TableModel) -> Result<()> {
        let entry = |(fit, target): (&Fitted, &String)| {
            let mut summary = serde_json::to_value(fit.summary()?)?;
            if self.curve {
                summary["curve"] = json!(fit.constant_curve()?);
            }
            Ok((target.clone(), summary))
        };
        let mut targets: Map<String, Value> =
            model.fits.iter().zip(&model.schema.targets).map(entry).collect::<Result<_>>()?;
        for (name, simulation) in model.schema.targets.iter().zip(model.simulation_summaries()) {
            targets[name]["free_run"] = serde_json::to_value(simulation)?;
        }
        let of_inputs = |value: fn((usize, usize)) -> Value| -> Map<String, Value> {
            let names = model.schema.inputs.iter().cloned().enumerate();
            names
                .map(|(input, name)| (name, value(model.schema.lags_of(input).into_inner())))
                .collect()
        };
        let (inputs, lags) = (model.schema.feature_names(), model.schema.lags);
        let levels = |(name, kind): (&String, &Kind)| match kind {
            Kind::Category(levels) => Some((name.clone(), json!(levels))),
            _ => None,
        };
        let levels: Map<String, Value> =
            model.schema.inputs.iter().zip(&model.schema.kinds).filter_map(levels).collect();
        say(format!(
            "{:#}",
            json!({
                "method": model.method(),
                "inputs": inputs,
                "levels": levels,
                "lags": lags,
                "output_lags": model.schema.output_lags(),
                "input_lags": of_inputs(|lags| json!(lags)),
                "dead_time": of_inputs(|lags| json!(lags.0)),
                "targets": targets,
            })
        ))
    }
}

/// The half-width of the default interval, or why it is infinite.
fn describe_margin(fit: &Fitted, summary: &Summary) -> Result<String> {
    Ok(match fit.why_infinite(DEFAULT_COVERAGE)? {
        Some(reason) => format!("± inf, as {reason}"),
        None if summary.interval_is_local => format!("± {} on average", short(summary.margin)),
        None => format!("± {}", short(summary.margin)),
    })
}

/// A model's error and interval, in one line.
pub fn describe_validation(fit: &Fitted) -> Result<String> {
    let summary = fit.summary()?;
    Ok(format!(
        "validation RMSE {}, 95% interval {}",
        short(summary.validation_rmse),
        describe_margin(fit, &summary)?
    ))
}

fn describe(fit: &Fitted, schema: &Schema) -> Result<()> {
    let (inputs, kinds) = (schema.feature_names(), schema.feature_kinds());
    let summary = &fit.summary()?;
    let Summary { rows, validation_rmse, importance, parts, knowledge, envelope, .. } = summary;
    let held =
        summary.rows_held.map_or(String::new(), |held| format!(", of which it holds {held}"));
    say(format!("rows: {rows}{held}\nvalidation RMSE: {}", short(*validation_rmse)))?;
    say(format!("95% interval: {}", describe_margin(fit, summary)?))?;
    if summary.knows_domain {
        let (subject, source) = match summary.validation_groups {
            0 => ("a new measurement", "that".into()),
            groups => ("a measurement in a new group", format!("of {groups} groups that")),
        };
        let rows = summary.validation_rows;
        say(format!(
            "The interval is for {subject}. It rests on the errors at {rows} rows {source} the fit had not seen."
        ))?;
    } else {
        say(format!("Note: {OLD_BOUNDS}."))?;
    }
    if summary.has_drifted {
        say(DRIFT)?;
    }
    if summary.suspect_rows > 0 {
        say(format!(
            "rows not fitted, as their targets look like gross errors: {}",
            summary.suspect_rows
        ))?;
    }
    for (name, bound) in [("min", knowledge.min), ("max", knowledge.max)] {
        bound.map_or(Ok(()), |bound| say(format!("{name}: {bound} (given)")))?;
    }
    parts.iter().try_for_each(|(part, share)| say(format!("{:3.0}% {part}", 100.0 * share)))?;
    envelope.iter().try_for_each(|envelope| describe_envelope(envelope, &inputs))?;
    contradictions::describe(fit, contradictions::by_order)
        .map_or(Ok(()), |text| say(format!("Note: {text}")))?;

    // One lag can stand in for another, so the table of whole signals says more.
    if schema.lags > 0 {
        return Ok(());
    }
    let mut order: Vec<usize> = (0..inputs.len()).collect();
    order.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
    let weight_heading = if envelope.is_some() { "weight" } else { "" };
    let mut rows =
        vec![["input", "RMS change if shuffled", weight_heading, ""].map(String::from).to_vec()];
    for input in order {
        let weight = envelope
            .as_ref()
            .and_then(|envelope| envelope.weights.get(input))
            .filter(|_| kinds[input] == Kind::Number || !fit.takes_gaps())
            .map_or(String::new(), |&weight| short(weight));
        let slopes = [("rising", &knowledge.rising), ("falling", &knowledge.falling)];
        let slope =
            slopes.into_iter().find(|slope| slope.1.contains(&input)).map_or("", |slope| slope.0);
        let remark = format!("{slope} {}", crate::command::samples::describe(&kinds[input]));
        rows.push(vec![
            inputs[input].clone(),
            short(importance[input]),
            weight,
            remark.trim().into(),
        ]);
    }
    say("").and_then(|()| table(&rows, 1))
}

fn describe_simulation(summary: &SimulationSummary) -> Result<()> {
    say(format!("free run: {}", dynamics::describe_validation(summary)))?;
    let widths =
        summary.band.iter().map(|(steps, width)| format!("± {} after {steps}", short(*width)));
    say(format!("95% band, by steps: {}", Vec::from_iter(widths).join(", ")))?;
    if summary.integrates {
        say("It did not forget its start within those runs, so the band goes on growing.")?;
    }
    summary
        .parts
        .iter()
        .try_for_each(|(part, share)| say(format!("{:3.0}% {part}", 100.0 * share)))?;
    let headings = ["input", "RMS change if held", "gain", "steps to 10%", "to 50%", "to 90%"];
    let mut rows = vec![headings.map(String::from).to_vec()];
    for InputSummary { name, effect, gain, delays } in &summary.inputs {
        let delays = delays.map(|delays| delays.map(|delay| delay.to_string())).unwrap_or_default();
        rows.push(
            [[name.clone(), short(*effect), gain.map(short).unwrap_or_default()], delays].concat(),
        );
    }
    if summary.inputs.is_empty() { Ok(()) } else { say("").and_then(|()| table(&rows, 1)) }
}

fn describe_envelope(envelope: &Envelope, inputs: &[String]) -> Result<()> {
    if envelope.kind == EnvelopeKind::Learnt {
        let (slope, width) = (short(envelope.lipschitz), short(envelope.noise_bound));
        say(format!("constant: {slope} (learnt), the steepest slope along any input"))?;
        return say(format!(
            "learnt envelope: about ± {width} among the data, and wider away from them\n\
             The envelope is learnt: it nearly always holds the function, but is no guarantee."
        ));
    }
    let Envelope {
        lipschitz,
        noise_bound,
        lipschitz_is_given,
        noise_bound_is_given,
        trend,
        norm,
        exponent,
        ..
    } = *envelope;
    let (origin, norm) =
        (|is_given| if is_given { "given" } else { "learnt" }, format!("{norm:?}").to_lowercase());
    let by_input = |values: &[f64], factor: f64| {
        let each = inputs
            .iter()
            .zip(values)
            .map(|(name, value)| format!("{name} {}", short(factor * value)));
        Vec::from_iter(each).join(", ")
    };
    say(match &envelope.given_slopes {
        Some(slopes) => format!(
            "slopes: {} ({}), on {trend}",
            by_input(slopes, lipschitz),
            origin(lipschitz_is_given)
        ),
        None => format!(
            "constant: {} ({}), in the {norm} norm with exponent {exponent}, on {trend}",
            short(lipschitz),
            origin(lipschitz_is_given)
        ),
    })?;
    if let Some(curvature) = &envelope.curvature {
        let is_uniform = curvature.iter().all(|&bound| bound == curvature[0]);
        say(format!(
            "curvature: {} (given)",
            if is_uniform { short(curvature[0]) } else { by_input(curvature, 1.0) }
        ))?;
    }
    if envelope.outliers > 0 {
        say(format!("gross errors allowed for: {}", envelope.outliers))?;
    }
    say(format!(
        "noise bound in force: {} ({})",
        short(noise_bound),
        origin(noise_bound_is_given)
    ))?;
    say(match envelope.kind {
        EnvelopeKind::Guarantee => {
            "The envelope is a guarantee. It rests on given values, and holds the function if they are true bounds."
        }
        _ if envelope.is_refuted && lipschitz_is_given && noise_bound_is_given => {
            "The envelope rests on given values that the samples refute, and is no guarantee."
        }
        _ => {
            "The envelope is learnt. It rests on the least values that agree with the samples, and is no guarantee."
        }
    })
}
