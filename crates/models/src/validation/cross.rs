//! Cross-validation of a whole recipe, bounds included.

use base::Progress;

use super::held_out::draws_by_weight;
use super::{Evaluation, Units};
use crate::data::entries;
use crate::{Data, Error, Metadata, Recipe};

const FOLDS: usize = 5;

/// Estimates each row from a model that has not seen its group, its stretch of a series, or its near-copies. It
/// gives the number of folds too: five, if there are as many of those. Estimates are repeated in proportion to any
/// weights, which must be positive.
pub fn cross_validate(
    recipe: &Recipe,
    data: Data<'_>,
    metadata: Metadata<'_>,
    coverage: f64,
    progress: Progress<'_>,
) -> Result<(Evaluation, usize), Error> {
    recipe.check(data, metadata)?;
    let task = recipe.task(data, metadata, progress);
    let units = Units::new(&task, FOLDS);
    let folds = FOLDS.min(units.count);
    if folds < 2 {
        return Err(Error::TooFewToValidate);
    }
    let fold_of_row = units.folds(folds, &mut task.random("compare"));
    let mut evaluation = Evaluation::new(coverage);
    let mut weights = Vec::new();
    for fold in 0..folds {
        let (test, training): (Vec<usize>, Vec<usize>) =
            (0..task.rows()).partition(|&row| fold_of_row[row] as usize == fold);
        let [test, training] = [test, training].map(|rows| task.subset(&rows));
        let progress = |done: f64| progress((fold as f64 + done) / folds as f64);
        let fitted = recipe.fit_with(
            training.data(),
            Metadata { groups: &training.groups, weights: &training.weights, ..metadata },
            &progress,
        )?;
        evaluation.estimates.extend(fitted.estimate(&test.inputs, coverage)?);
        evaluation.measured.extend(test.outputs);
        weights.extend(test.weights);
    }
    let draws = draws_by_weight(&weights, task.rows());
    evaluation.estimates = entries(&evaluation.estimates, &draws);
    evaluation.measured = entries(&evaluation.measured, &draws);
    Ok((evaluation, folds))
}
