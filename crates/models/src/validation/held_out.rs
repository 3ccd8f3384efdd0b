//! Fitting a method, and repeating the whole fit without some of the rows to learn its errors.

use std::sync::Mutex;

use base::math::weighted_mean;
use rayon::prelude::*;
use runtime::function::{Value, Workspace};
use runtime::{Coding, Function, Predictor};

use super::merged::merged;
use super::{Averages, Units, own_errors, run_around, sample};
use crate::coding::Coded;
use crate::data::{capped_weights, entries};
use crate::{Error, Method, Profile, Task};

/// The most errors that a model keeps.
pub(crate) const MAX_ERRORS: usize = 5000;
/// From this many rows, a method that can be extended is fitted only once.
const LARGE_TABLE: usize = 5000;
/// Its one fold then has at least this many rows.
const MIN_FOLD: usize = 700;
/// The errors come from at least this many units, if there are as many.
const MIN_UNITS: usize = 8;
/// A table has many copies if they are this share of it, and their outputs agree.
const MANY_COPIES: f64 = 0.1;
/// Weighted errors are repeated this often on average, so that the lighter ones still appear.
const DRAWS_PER_ERROR: usize = 3;

/// What a fit is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// The same function, without the fits that only give errors.
    FunctionOnly,
    Calibration,
}

/// Rows, and what was predicted for each by a fit that had not seen its unit.
pub(crate) struct HeldOut {
    pub units: Units,
    pub rows: Vec<usize>,
    pub values: Vec<Value>,
}

/// How the model itself comes about.
#[derive(Clone, Copy, PartialEq)]
enum Final {
    /// From a fit to all the rows.
    Refit,
    /// The fit without the first fold already has all the rows that the method can take.
    KeepFirst,
    /// The fit without the first fold learns that fold.
    ExtendFirst,
}

/// Which rows are held out, in turn.
struct Plan {
    fold_of_row: Vec<u32>,
    /// Only the first so many folds are held out.
    folds_used: usize,
    last_step: Final,
}

impl Plan {
    fn new(task: &Task<'_>, units: &Units, profile: &Profile) -> Self {
        let rows = task.rows();
        let spare_rows = rows.saturating_sub(profile.max_rows);
        let has_spare_rows = spare_rows >= profile.calibration_rows && !units.are_blocks;
        let can_extend = profile.extend.is_some() && rows >= LARGE_TABLE;
        let folds = match rows {
            // In a small table each fit should be nearly that to all of it.
            _ if 5 * rows <= profile.calibration_rows => 20,
            _ if 2 * rows <= profile.calibration_rows => 10,
            _ if has_spare_rows => rows.div_ceil(spare_rows.min(MAX_ERRORS).min(rows / 2)),
            _ if units.are_blocks => 5,
            // The model keeps the tuning of this fit, so that should see nearly all the rows.
            _ if can_extend => (rows / MAX_ERRORS).max((rows / MIN_FOLD).min(10)),
            _ => (rows / MAX_ERRORS).max(5),
        };
        let folds = folds.min(units.count);
        // In a large table one fold has enough rows, and each further one would cost a whole fit.
        let wanted_rows =
            if rows >= LARGE_TABLE || has_spare_rows { 1 } else { profile.calibration_rows };
        let for_rows = ((wanted_rows * folds + rows / 2) / rows).max(1);
        let for_units = (MIN_UNITS * folds).div_ceil(units.count);
        let folds_used = if folds < 2 { 0 } else { for_rows.max(for_units).min(folds) };

        let fold_of_row = units.folds(folds, &mut task.random("calibration folds"));
        let first_fold = fold_of_row.iter().filter(|&&fold| fold == 0).count();
        let last_step = match folds_used {
            1 if has_spare_rows && first_fold <= spare_rows => Final::KeepFirst,
            1 if can_extend && 3 * first_fold <= rows => Final::ExtendFirst,
            _ => Final::Refit,
        };
        Self { fold_of_row, folds_used, last_step }
    }

    fn rows(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.fold_of_row.len())
            .filter(|&row| is_wanted(self.fold_of_row[row] as usize))
            .collect()
    }
}

/// A function, and the coding that gives its inputs.
pub(crate) struct CodedFunction {
    pub coding: Coding,
    pub function: Function,
}

/// One fit, to as many of the task's rows as the method takes.
fn fit_once(method: &Method, profile: &Profile, task: &Task<'_>) -> Result<CodedFunction, Error> {
    let mut coded = Coded::new(task, profile.max_indicators)?;
    if profile.takes_weights {
        coded = coded.with_gaps_weighted(task)?;
    }
    let task = coded.task(task);
    let merged = profile.merges_copies.then(|| merged(&task)).flatten();
    let task = merged.as_ref().map_or(task, |samples| task.on(samples));
    let has_only_copies = |averages: &Averages| {
        (averages.counts.len() as f64) < (1.0 - MANY_COPIES) * task.rows() as f64
            && averages.are_copies()
    };
    let distinct = profile
        .needs_distinct_rows
        .then(|| Averages::of_near_copies(&task))
        .filter(has_only_copies);
    let task = distinct.as_ref().map_or(task, |averages| task.on(&averages.samples));
    let sampled = (task.rows() > profile.max_rows)
        .then(|| task.subset(&task.sample("rows", profile.max_rows)));
    let function =
        method.fit_function(&sampled.as_ref().map_or(task, |samples| task.on(samples)))?;
    Ok(CodedFunction { coding: coded.coding, function })
}

/// Fits a method, and predicts some of the rows from fits that have not seen them. No fit sees the `suspects`, but
/// they are predicted like any other row.
pub(crate) fn fit_and_validate(
    method: &Method,
    task: &Task<'_>,
    suspects: &[usize],
    purpose: Purpose,
) -> Result<(CodedFunction, HeldOut), Error> {
    let profile = method.profile(task.data.dimension);
    let units = Units::for_calibration(task);
    let plan = Plan::new(task, &units, &profile);
    // Each job is a fit without one fold. The first gives the model, and may leave out none.
    let mut jobs: Vec<Option<usize>> =
        (plan.last_step == Final::Refit).then_some(None).into_iter().collect();
    jobs.extend((0..plan.folds_used).map(Some));
    if purpose == Purpose::FunctionOnly {
        jobs.truncate(1);
    }

    let trusted = |is_wanted: &dyn Fn(usize) -> bool| {
        let mut rows = plan.rows(is_wanted);
        rows.retain(|row| suspects.binary_search(row).is_err());
        task.subset(&rows)
    };
    let all = (!suspects.is_empty()).then(|| trusted(&|_| true));
    let all = all.as_ref().map_or(*task, |samples| task.on(samples));

    let shares_done = Mutex::new(vec![0.0; jobs.len()]);
    let run = |(job, &fold): (usize, &Option<usize>)| {
        let progress = |done: f64| {
            let total = shares_done.lock().map_or(0.0, |mut shares| {
                shares[job] = done;
                shares.iter().sum::<f64>()
            });
            (task.progress)(total / jobs.len() as f64)
        };
        if progress(0.0).is_break() {
            return Err(ki::Error::Cancelled.into());
        }
        let task = Task { progress: &progress, ..*task };
        let Some(fold) = fold else {
            return Ok((
                Some(fit_once(method, &profile, &Task { progress: &progress, ..all })?),
                Vec::new(),
                Vec::new(),
            ));
        };
        let CodedFunction { coding, function } =
            fit_once(method, &profile, &task.on(&trusted(&|other| other != fold)))?;
        let mut rows = plan.rows(|other| other == fold);
        rows.retain(|&row| units.counts(row));
        let rows = task.sample_of(&rows, "calibration rows", MAX_ERRORS / plan.folds_used);
        let predictor = Predictor { function, knowledge: task.knowledge.clone() };
        let values = predictor.values(&coding.apply(&task.subset(&rows).inputs)?)?;
        Ok((
            (job == 0).then_some(CodedFunction { coding, function: predictor.function }),
            rows,
            values,
        ))
    };
    let results: Vec<Result<_, Error>> =
        jobs.par_iter().with_max_len(1).enumerate().map(run).collect();

    let mut held_out = HeldOut { units, rows: Vec::new(), values: Vec::new() };
    let mut model = None;
    for result in results {
        // A fold may leave fewer rows than the method needs, though the whole table has enough.
        if model.is_some() && result.as_ref().is_err_and(|error| error.setting().is_some()) {
            continue;
        }
        let (function, rows, values) = result?;
        model = model.or(function);
        held_out.rows.extend(rows);
        held_out.values.extend(values);
    }
    let CodedFunction { coding, mut function } = model.ok_or(Error::TooFewToValidate)?;
    if let Some(extend) = profile.extend.filter(|_| plan.last_step == Final::ExtendFirst) {
        let fold = trusted(&|fold| fold == 0);
        let (fold_inputs, all_inputs) =
            (coding.apply(&fold.inputs)?, coding.apply(all.data.inputs)?);
        function = extend(
            function,
            &task.on(&fold).with_inputs(&fold_inputs),
            &all.with_inputs(&all_inputs),
        )?;
    }
    if plan.last_step == Final::Refit && !held_out.rows.is_empty() {
        own_errors::allow_for(
            &function,
            &task.with_inputs(&coding.apply(task.data.inputs)?),
            &mut held_out,
        )?;
    }
    // The bounds must hold for a row that is drawn by weight, and for one that is not. The larger errors set them.
    let error = |(&row, at): (&usize, &Value)| match suspects.binary_search(&row) {
        Ok(_) => 0.0,
        Err(_) => (task.data.outputs[row] - at.value).abs(),
    };
    let errors: Vec<f64> = held_out.rows.iter().zip(&held_out.values).map(error).collect();
    let mut weights = entries(task.weights, &held_out.rows);
    if weighted_mean(&errors, &weights) <= weighted_mean(&errors, &[]) {
        weights.clear();
    }
    let draws = draws_by_weight(&weights, held_out.rows.len());
    (held_out.rows, held_out.values) =
        (entries(&held_out.rows, &draws), entries(&held_out.values, &draws));
    Ok((CodedFunction { coding, function }, held_out))
}

/// The places of this many errors, each repeated in proportion to its weight, if they have weights.
pub(super) fn draws_by_weight(weights: &[f64], count: usize) -> Vec<usize> {
    if weights.is_empty() {
        return (0..count).collect();
    }
    let weights = capped_weights(weights);
    let rate =
        (DRAWS_PER_ERROR * count).min(MAX_ERRORS).max(count) as f64 / weights.iter().sum::<f64>();
    let mut draws = Vec::new();
    let mut due = 0.5;
    for (place, weight) in weights.iter().enumerate() {
        due += rate * weight;
        draws.resize(due as usize, place);
    }
    draws
}

/// Predicts at most `limit` of the task's rows with their units left out, which needs no further fit. They are
/// the function's last samples, in order of their units.
pub(crate) fn leave_out(
    predictor: &Predictor,
    task: &Task<'_>,
    units: Units,
    limit: usize,
) -> Result<HeldOut, Error> {
    let first_sample = (predictor.function.samples_held() - task.rows()) as u64;
    let order = units.sorted_rows();
    let sorted_units: Vec<u32> = order.iter().map(|&row| units.of_row[row]).collect();
    let mut places = sample(order.len(), limit, &mut task.random("calibration rows"));
    places.retain(|&place| units.counts(order[place]) && (units.count > 1 || first_sample > 0));
    let value = |workspace: &mut Workspace, &place: &usize| {
        let run = run_around(&sorted_units, place);
        let left_out = first_sample + run.start..first_sample + run.end;
        Ok(predictor.predict_without(left_out, task.data.input(order[place]), workspace)?)
    };
    let values: Result<Vec<Value>, Error> = if places.len() > crate::FEW_ROWS {
        places.par_iter().map_init(Workspace::default, value).collect()
    } else {
        let mut workspace = Workspace::default();
        places.iter().map(|place| value(&mut workspace, place)).collect()
    };
    Ok(HeldOut { rows: places.iter().map(|&place| order[place]).collect(), values: values?, units })
}
