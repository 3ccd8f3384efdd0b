//! How much wider the bounds must be where an input is missing, or has a level that no sample had.

use base::column::UNSEEN_LEVEL;
use base::math::dot;
use rayon::prelude::*;
use runtime::coding::{Form, InputCoding};
use runtime::function::Value;
use runtime::{Calibration, Coding, Predictor};

use super::sensitivity::random_inputs;
use crate::data::quantile;
use crate::{DEFAULT_COVERAGE, Error, Task};

/// An input's gaps are widened by the least of these shares of its spread that covers `MIN_COVERED` of the held-out
/// rows with such a gap. With fewer than `MIN_GAPS` such rows, the share is 1.
const SHARES: [f64; 7] = [0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0];
const MIN_COVERED: f64 = 0.93;
const MIN_GAPS: usize = 30;

/// Measures how far the prediction moves when each input is hidden, and how much narrower its interval gets.
pub(super) fn set_spreads(
    coding: &mut Coding,
    predictor: &Predictor,
    calibration: &Calibration,
    task: &Task<'_>,
) -> Result<(), Error> {
    let dimension = task.data.dimension;
    let queries = random_inputs(task);
    let level = calibration.level(DEFAULT_COVERAGE)?;
    // The values, and the mean variance of a normal error that their intervals would suit.
    let predict = |queries: &[f64]| {
        let coded = coding.apply(queries)?;
        let values = predictor.values(&coded)?;
        let variance = |(query, &at): (&[f64], &Value)| {
            let [below, above] = calibration.scales(query, at);
            ((below * level.below).midpoint(above * level.above) / level.normal).powi(2)
        };
        let total: f64 = coded.chunks(coding.dimension()).zip(&values).map(variance).sum();
        Ok::<_, Error>((
            Vec::from_iter(values.iter().map(|at| at.value)),
            total / values.len() as f64,
        ))
    };
    let (values, variance) = predict(&queries)?;
    let spread = |input: usize, replacement: f64| {
        let mut hidden = queries.clone();
        hidden.chunks_mut(dimension).for_each(|row| row[input] = replacement);
        let (hidden, hidden_variance) = predict(&hidden)?;
        let changes = hidden.into_iter().zip(&values).zip(queries.chunks(dimension));
        let known = changes.filter(|(_, row)| !row[input].is_nan());
        let mut sizes: Vec<f64> =
            known.map(|((hidden, value), _)| (hidden - value).abs()).chain([0.0]).collect();
        let rms = (dot(&sizes, &sizes) / (sizes.len() - 1).max(1) as f64).sqrt();
        // Changes with a long tail need more than a normal distribution of their size would.
        let change = rms.max(0.5 * quantile(&mut sizes, DEFAULT_COVERAGE));
        // The value that fills a gap may be one where the errors are small.
        let lost_share = (1.0 - hidden_variance / variance).max(0.0);
        Ok::<_, Error>(change.hypot((lost_share * calibration.rms_error().powi(2)).max(0.0).sqrt()))
    };
    let measured = |(place, input): (usize, &InputCoding)| {
        let mut input = input.clone();
        if let Some(surrogate) = &mut input.surrogate {
            surrogate.spread = spread(place, f64::NAN)?;
        }
        input.spread = match input.form {
            Form::Unused => 0.0,
            Form::Category { .. } => spread(place, UNSEEN_LEVEL)?,
            _ => spread(place, if input.surrogate.is_some() { input.fill } else { f64::NAN })?,
        };
        Ok(input)
    };
    coding.inputs =
        coding.inputs.par_iter().enumerate().map(measured).collect::<Result<_, Error>>()?;
    Ok(())
}

/// Where gaps were common, the local scale has learnt some or all of their effect. This finds what is left.
pub(super) fn set_shares(
    coding: &mut Coding,
    calibration: &Calibration,
    task: &Task<'_>,
) -> Result<(), Error> {
    let level = calibration.level(DEFAULT_COVERAGE)?;
    let errors = calibration.errors();
    for (place, input) in coding.inputs.iter_mut().enumerate().filter(|entry| entry.1.had_gaps) {
        let has_gap = |&at: &usize| task.data.input(errors.rows[at])[place].is_nan();
        let gapped: Vec<usize> = (0..errors.rows.len()).filter(has_gap).collect();
        let spread = input.surrogate.map_or(input.spread, |surrogate| surrogate.spread);
        let covers = |share: &f64| {
            let is_covered = |&&at: &&usize| {
                let (residual, score) = (errors.residuals[at], errors.scores[at]);
                let margin =
                    if residual > 0.0 { level.above } else { level.below } * residual / score;
                residual == 0.0 || residual.abs() <= margin.hypot(share * level.normal * spread)
            };
            gapped.iter().filter(is_covered).count() as f64 >= MIN_COVERED * gapped.len() as f64
        };
        if gapped.len() >= MIN_GAPS {
            input.gap_share = SHARES.into_iter().find(covers).unwrap_or(SHARES[SHARES.len() - 1]);
        }
    }
    Ok(())
}
