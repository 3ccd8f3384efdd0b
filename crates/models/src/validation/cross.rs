//! Cross-validation of a whole recipe, bounds included.

use base::Progress;

use super::{Evaluation, Units};
use crate::{Data, Error, Recipe};

const FOLDS: usize = 5;

/// Estimates each row from a model that has not seen its group, its stretch of a series, or its near-copies. It
/// gives the number of folds too: five, if there are as many of those.
pub fn cross_validate(
    recipe: &Recipe,
    data: Data<'_>,
    groups: &[u64],
    coverage: f64,
    progress: Progress<'_>,
) -> Result<(Evaluation, usize), Error> {
    recipe.check(data, groups)?;
    let task = recipe.task(data, groups, progress);
    let units = Units::new(&task, FOLDS);
    let folds = FOLDS.min(units.count);
    if folds < 2 {
        return Err(Error::TooFewToValidate);
    }
    let fold_of_row = units.folds(folds, &mut task.random("compare"));
    let mut evaluation = Evaluation::new(coverage);
    for fold in 0..folds {
        let (test, training): (Vec<usize>, Vec<usize>) =
            (0..task.rows()).partition(|&row| fold_of_row[row] as usize == fold);
        let [test, training] = [test, training].map(|rows| task.subset(&rows));
        let progress = |done: f64| progress((fold as f64 + done) / folds as f64);
        let fitted = recipe.fit_groups(training.data(), &training.groups, &progress)?;
        evaluation.estimates.extend(fitted.estimate(&test.inputs, coverage)?);
        evaluation.measured.extend(test.outputs);
    }
    Ok((evaluation, folds))
}
