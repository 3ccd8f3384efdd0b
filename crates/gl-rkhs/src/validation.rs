//! Errors of every candidate on samples that it was not fitted to.

use base::check;
use base::random::Stream;
use kernels::gather;

use crate::candidates::Grid;
use crate::family::{Fitter, Samples};
use crate::{Error, Selector};

/// Test points whose kernel values are held at once.
const BLOCK: usize = 512;

/// The rows that each pass of a selector tests on.
pub(crate) fn test_sets(
    selector: Selector,
    samples: usize,
    seed: u64,
) -> Result<Vec<Vec<usize>>, Error> {
    let mut rows: Vec<usize> = (0..samples).collect();
    Stream::named([&seed.to_string(), "folds"]).shuffle(&mut rows);
    Ok(match selector {
        Selector::HoldOut { share } => {
            check::count("samples for hold-out", samples, 2, usize::MAX)?;
            vec![rows[..((share * samples as f64).round() as usize).clamp(1, samples - 1)].to_vec()]
        }
        Selector::KFold { folds } => {
            check::count("samples for these folds", samples, folds, usize::MAX)?;
            (0..folds)
                .map(|fold| rows[fold * samples / folds..(fold + 1) * samples / folds].to_vec())
                .collect()
        }
        _ => Vec::new(),
    })
}

/// Each candidate's sum of squared errors on `test`, after clipping, when fitted to `training`.
pub(crate) fn squared_errors(
    fitter: &Fitter<'_>,
    grid: &Grid,
    training: &Samples,
    test: &Samples,
) -> Result<Vec<f64>, Error> {
    let dimension = training.dimension;
    let (low, high) = grid.transform.clip;
    let offset = grid.transform.offset;
    let errors = fitter.each(&grid.members, training, |member, path| {
        let placed =
            member.kernel.at(&gather(&training.inputs, dimension, &path.centres), dimension)?;
        let mut errors = vec![0.0; member.radii.len()];
        for (block, inputs) in test.inputs.chunks(BLOCK * dimension).enumerate() {
            let predictions = placed.cross(inputs)?.transpose() * &path.weights;
            for (error, predictions) in errors.iter_mut().zip(predictions.col_iter()) {
                let residuals = predictions.iter().zip(block * BLOCK..).map(|(value, row)| {
                    let root = base::math::weight(&test.roots, row);
                    root * value.clamp(low - offset, high - offset) - test.outputs[row]
                });
                *error += residuals.map(|residual| residual * residual).sum::<f64>();
            }
        }
        Ok(errors)
    })?;
    Ok(errors.concat())
}

/// Each candidate's mean squared error over the test sets, when fitted to the other rows.
pub(crate) fn cross_validate(
    fitter: &Fitter<'_>,
    grid: &Grid,
    samples: &Samples,
    tests: &[Vec<usize>],
) -> Result<Vec<f64>, Error> {
    let mut means = Vec::new();
    let tested = tests.iter().map(Vec::len).sum::<usize>() as f64;
    for test in tests {
        let mut is_training = vec![true; samples.outputs.len()];
        test.iter().for_each(|&row| is_training[row] = false);
        let training: Vec<usize> = (0..is_training.len()).filter(|&row| is_training[row]).collect();
        let errors =
            squared_errors(fitter, grid, &samples.subset(&training), &samples.subset(test))?;
        means.resize(errors.len(), 0.0);
        base::math::add_scaled(&mut means, 1.0 / tested, &errors);
    }
    Ok(means)
}
