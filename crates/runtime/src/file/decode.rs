//! From the records of a file to a model. Every length is checked, so that no file can make it panic.

use alloc::vec::Vec;

use base::check;
use kernels::{Kernel, Scaling};

use super::records;
use crate::bounds::{Domain, Errors, Node, Scale};
use crate::function::{
    Anchor, Confinement, Decoder, KernelSum, Kinky, Mixture, Monotone, Part, Polynomial, Rule,
    Smooth, Tails, Trees, Trend, Warp, Warped,
};
use crate::{
    Calibration, Coding, Error, Function, Kind, Knowledge, Model, Origin, Predictor, Schema,
    Simulation, Target,
};

pub(super) fn model(record: records::Model, decoder: Decoder<'_>) -> Result<Model, Error> {
    let records::Model { schema, method, settings, is_series, seed, targets: fits, simulation } =
        record;
    let records::Schema {
        inputs,
        kinds,
        takes_gaps,
        weight,
        targets,
        lags,
        spans,
        time,
        group,
        time_valued,
        missing,
        time_format,
    } = schema;
    check::count("targets", fits.len(), 1, usize::MAX)?;
    check::length("the models of the targets", fits.len(), targets.len())?;
    let mut kinds: Vec<Kind> = kinds.into_iter().map(Into::into).collect();
    // Before format 3, only this list said which inputs were times.
    let old_kind = |input| {
        if time_valued.contains(&input) { Kind::Time { is_day_first: None } } else { Kind::Number }
    };
    kinds.extend((kinds.len()..inputs.len()).map(old_kind));
    let schema = Schema {
        inputs,
        kinds,
        takes_gaps,
        weight,
        targets,
        lags,
        spans,
        time,
        group,
        time_valued,
        missing,
        time_format,
    };
    schema.check_lags()?;
    let simulation = simulation.map(Simulation::from).unwrap_or_default();
    simulation.check(&schema)?;
    let dimension = schema.dimension();
    check::count("inputs", dimension, 1, usize::MAX)?;
    let target = |record: records::Target| {
        let records::Knowledge { rising, falling, min, max } = record.knowledge;
        let knowledge = Knowledge { rising, falling, min, max };
        knowledge.validate()?;
        check::length("the importances", record.importance.0.len(), dimension)?;
        let coding = record
            .coding
            .map(|inputs| Coding { inputs: inputs.into_iter().map(Into::into).collect() });
        coding.iter().try_for_each(|coding| coding.check(dimension))?;
        let dimension = coding.as_ref().map_or(dimension, Coding::dimension);
        let function = function(record.function, dimension, &knowledge, &|stored| {
            decoder(&method, dimension, stored)
        })?;
        Ok(Target {
            coding,
            predictor: Predictor { function, knowledge },
            calibration: calibration(record.calibration, dimension)?,
            rows: record.rows,
            importance: record.importance.0,
            groups: record.groups,
        })
    };
    let targets = fits.into_iter().map(target).collect::<Result<_, Error>>()?;
    Ok(Model { schema, origin: Origin { method, settings, is_series, seed }, targets, simulation })
}

fn function(
    record: records::Function,
    dimension: usize,
    knowledge: &Knowledge,
    custom: &dyn Fn(&[u8]) -> Result<Function, Error>,
) -> Result<Function, Error> {
    let scaling_of = |records::Scaling { shifts, scales }| {
        check::row("the scaling", &shifts.0, dimension)?;
        check::length("the scaling", scales.0.len(), dimension)?;
        Ok::<_, Error>(Scaling { shifts: shifts.0, scales: scales.0 })
    };
    let kinky = |record, knowledge, inputs: &[f64], outputs: &[f64]| {
        Kinky::new(rule(record), knowledge, (inputs, dimension, outputs), base::UNWATCHED)
    };
    Ok(match record {
        records::Function::Smooth { scaling, trend: own, learnt, sample_weights } => {
            Function::Smooth(Smooth {
                scaling: scaling_of(scaling)?,
                trend: trend(own, dimension)?,
                learnt,
                sample_weights: sample_weights.0,
            })
        }
        records::Function::Kinky { rule, inputs, outputs } => {
            Function::Kinky(kinky(rule, knowledge.clone(), &inputs.0, &outputs.0)?)
        }
        records::Function::BoundedKinky { rule: record, learner } => {
            Function::Kinky(Kinky::restored(rule(record), knowledge.clone(), *learner, dimension)?)
        }
        records::Function::Mixture {
            scaling,
            trends,
            inputs,
            parts,
            clipped,
            anchors,
            interpolation,
            is_confined,
            has_own_envelope,
        } => {
            let part = |records::Part { share, trend, rule, residuals }| {
                check::count("the trend of a part", trend.saturating_add(1), 1, trends.len())?;
                let monotone = Knowledge { min: None, max: None, ..knowledge.clone() };
                Ok(Part { share, trend, kinky: kinky(rule, monotone, &inputs.0, &residuals.0)? })
            };
            let parts = parts.into_iter().map(part).collect::<Result<_, Error>>()?;
            let trends = trends.into_iter().map(|(share, own)| Ok((share, trend(own, dimension)?)));
            let anchors = anchors.into_iter().map(|(centre, radius, correction)| Anchor {
                centre: centre.0,
                radius,
                correction,
            });
            let interpolation = interpolation.map(|(rule, residuals)| {
                let fitted = inputs.0.get(..residuals.0.len() * dimension).unwrap_or_default();
                kinky(rule, Knowledge::default(), fitted, &residuals.0)
            });
            let mut mixture = Mixture {
                interpolation: interpolation.transpose()?,
                scaling: scaling_of(scaling)?,
                trends: trends.collect::<Result<_, Error>>()?,
                parts,
                clipped,
                anchors: anchors.collect(),
                confinement: is_confined.then(Confinement::default),
                has_own_envelope,
            };
            mixture.confine_to_samples();
            Function::Mixture(mixture)
        }
        records::Function::Custom(stored) => custom(&stored.0)?,
    })
}

fn rule(record: records::Rule) -> Rule {
    let records::Rule {
        lipschitz0,
        fixed,
        noise_bound,
        threshold,
        exponent,
        norm,
        weights,
        slopes,
        curvatures,
        outliers,
        periods,
        nominal,
        budget,
        window,
    } = record;
    Rule {
        lipschitz0,
        fixed,
        noise_bound,
        threshold,
        exponent,
        norm,
        weights,
        slopes,
        curvatures,
        outliers,
        periods,
        nominal,
        budget,
        window,
    }
}

fn trend(record: records::Trend, dimension: usize) -> Result<Trend, Error> {
    Ok(match record {
        records::Trend::Zero => Trend::Zero,
        records::Trend::Polynomial { intercept, slopes, ranges, tails } => {
            let tails = tails.map(|records::Tails { limits, slopes, clip }| Tails {
                limits,
                slopes: slopes.0,
                clip,
            });
            let polynomial = Polynomial { intercept, slopes: slopes.0, ranges, tails };
            polynomial.check(dimension)?;
            Trend::Polynomial(polynomial)
        }
        records::Trend::Kernels { shape, length_scales, centres, weights, offset, clip } => {
            let kernel = Kernel { shape, length_scales: length_scales.0 };
            let mut sum = KernelSum::new(kernel, &centres.0, dimension, weights.0)?;
            sum.offset = offset;
            sum.clip = clip;
            Trend::Kernels(sum)
        }
        records::Trend::Trees { depth, inputs, thresholds, leaves, unit, offset } => {
            let inputs = inputs.0.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
            let leaves = leaves.0.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
            let trees = Trees { depth, inputs, thresholds: thresholds.0, leaves, unit, offset };
            trees.check(dimension)?;
            Trend::Trees(trees)
        }
        records::Trend::Warped { inputs, output, clip, trend: inner } => {
            check::length("the trend's warps", inputs.len(), dimension)?;
            let warp =
                |[origin, scale, shift, unit]: records::Warp| Warp { origin, scale, shift, unit };
            let inputs = inputs.into_iter().map(|record| record.map(warp)).collect();
            let trend = trend(*inner, dimension)?;
            Trend::Warped(Warped { inputs, output: output.map(warp), clip, trend }.into())
        }
        records::Trend::Monotone { axes, trend: inner } => {
            let monotone = Monotone { axes, trend: trend(*inner, dimension)? };
            monotone.check(dimension)?;
            Trend::Monotone(monotone.into())
        }
    })
}

fn nodes(records: records::Nodes) -> Vec<Node> {
    records
        .into_iter()
        .map(|(input, first_child, threshold)| Node { input, first_child, threshold })
        .collect()
}

fn calibration(record: records::Calibration, dimension: usize) -> Result<Calibration, Error> {
    let records::Calibration {
        rows,
        residuals,
        scores,
        distinct,
        latest_scores,
        has_drifted,
        groups,
        suspects,
        least_envelope,
        scale,
        domain,
    } = record;
    let scores = scores.map_or_else(|| residuals.0.clone(), |scores| scores.0);
    check::length("the scores", scores.len(), residuals.0.len())?;
    let errors = Errors {
        rows,
        residuals: residuals.0,
        scores,
        distinct,
        latest_scores: latest_scores.0,
        groups,
        has_drifted,
        suspects,
        least_envelope,
    };
    let scale =
        scale.map(|scale| Scale::new(nodes(scale.nodes), scale.trees, scale.leaves)).transpose()?;
    let domain = domain.map(
        |records::Domain {
             slopes,
             ranges,
             allowances,
             nodes: tree,
             boxes,
             usual_distance,
             usual_overshoot,
         }| {
            Domain {
                slopes: slopes.0,
                ranges,
                allowances,
                nodes: nodes(tree),
                boxes,
                usual_distance,
                usual_overshoot,
            }
        },
    );
    domain.iter().try_for_each(|domain| domain.check(dimension))?;
    Ok(Calibration::new(errors, scale, domain))
}
