//! A check that the final model is no worse than the fits that were validated in its place.
//!
//! On exact data two tunings can differ in error many times over. The final model's errors on its own rows
//! flatter it, so if even those are larger than the held-out ones, the bounds must allow for them.

use std::collections::HashMap;

use runtime::Function;
use runtime::function::{Value, Workspace};

use super::HeldOut;
use crate::{Error, Task};

/// The errors are compared at these quantiles of their sizes.
const QUANTILES: [f64; 3] = [0.5, 0.75, 0.9];
/// The final model is worse if one of its quantiles is this many times that of the held-out errors.
const WORSE: f64 = 1.15;

/// If the model is worse, each row takes the model's own value where that is further off.
pub(super) fn allow_for(
    function: &Function,
    task: &Task<'_>,
    held_out: &mut HeldOut,
) -> Result<(), Error> {
    let own_values = values_without_own_sample(function, task, &held_out.rows)?;
    let outputs = || held_out.rows.iter().map(|&row| task.data.outputs[row]);
    let [own, validated] =
        [&own_values, &Vec::from_iter(held_out.values.iter().map(|at| at.value))].map(|values| {
            let mut sizes: Vec<f64> =
                outputs().zip(values).map(|(y, value)| (y - value).abs()).collect();
            sizes.sort_unstable_by(f64::total_cmp);
            QUANTILES.map(|share| {
                sizes.get((share * sizes.len() as f64) as usize).copied().unwrap_or(0.0)
            })
        });
    if own.iter().zip(validated).any(|(&own, validated)| own > WORSE * validated) {
        let (min, max) = task.knowledge.bounds();
        for ((y, Value { value, .. }), own) in outputs().zip(&mut held_out.values).zip(own_values) {
            let own = own.max(min).min(max);
            *value = if (y - own).abs() > (y - *value).abs() { own } else { *value };
        }
    }
    Ok(())
}

/// The value at each row. A mixture leaves that row's sample out of its kinky parts, which would repeat it.
/// The sample of an input that was measured several times stays, as it stands for the other rows too.
fn values_without_own_sample(
    function: &Function,
    task: &Task<'_>,
    rows: &[usize],
) -> Result<Vec<f64>, Error> {
    let Function::Mixture(mixture) = function else {
        return Ok(function.values(&task.subset(rows).inputs)?.iter().map(|at| at.value).collect());
    };
    let bits = |scaled: &[f64]| Vec::from_iter(scaled.iter().map(|x| x.to_bits()));
    let held = mixture.parts.first().map(|part| part.kinky.index().samples().0).unwrap_or_default();
    let places: HashMap<_, u64> = held.chunks(task.data.dimension).map(bits).zip(0..).collect();
    let mut measurements = HashMap::new();
    for input in task.data.inputs.chunks(task.data.dimension) {
        *measurements.entry(bits(input)).or_insert(0) += 1;
    }
    let mut workspace = Workspace::default();
    let value = |&row: &usize| {
        let input = task.data.input(row);
        let place = places.get(&bits(&mixture.scaling.apply(input)));
        let left_out =
            place.filter(|_| measurements[&bits(input)] == 1).map_or(0..0, |&at| at..at + 1);
        Ok(function.value(input, left_out, &mut workspace)?.value)
    };
    rows.iter().map(value).collect()
}
