//! Choosing the lags and the dead times, by the error of simulating folds that a quick fit has not seen.

use std::collections::{HashMap, HashSet};

use base::math::dot;
use rayon::prelude::*;

use super::members::Plan;
use super::runs::Runs;
use super::{LagChoice, Series, dead_time};
use crate::{Error, Method};

/// What stands in for `auto`.
const QUICK_FIT: Plan = Plan { one_step: None, networks: &[4], work: 20_000_000, steps: 20 };
/// The numbers of lags that are tried.
const ORDERS: [usize; 8] = [1, 2, 3, 4, 6, 9, 13, 19];
/// More than three lags of each signal are tried only if there are this many rows for each lag of any.
const ROWS_PER_LAG: usize = 50;
/// The logarithm of the RMS error is charged this many times that of the number of lags.
const PENALTY: f64 = 0.05;
/// A fit can fail by chance, so one fold may disagree about the lags.
const MORE_LAGS: Demand = Demand { min_gain: 0.01, exceptions: 1, patience: 3 };
const MORE_INPUT_LAGS: Demand = Demand { patience: 2, ..MORE_LAGS };
const FEWER_LAGS: Demand = Demand { min_gain: 0.0, exceptions: 1, patience: 1 };
const OTHER_DEAD_TIME: Demand = Demand { min_gain: 0.05, exceptions: 0, patience: 3 };
/// Errors below this share of the range are rounding.
const ROUNDING: f64 = 1e-9;
/// The most rows of a fold that a network, or any other function, simulates.
const MAX_ROWS: (usize, usize) = (10_000, 1000);

/// A change is made if it cuts the score by `min_gain` in all folds but some `exceptions`. The search in its direction
/// ends after `patience` changes in a row that do not.
#[derive(Clone, Copy)]
struct Demand {
    min_gain: f64,
    exceptions: usize,
    patience: usize,
}

/// One choice of lags.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Structure {
    pub output_lags: usize,
    /// For each input, its first and its last lag.
    pub input_lags: Vec<(usize, usize)>,
}

/// The choices that have been tried, each with its mean squared error in each fold.
pub(super) struct Search<'a> {
    series: &'a Series<'a>,
    choice: LagChoice,
    dead_times: Vec<Vec<usize>>,
    /// No choice has a longer lag, and all start their runs this far into a log.
    max_lag: usize,
    plan: Plan,
    errors: HashMap<Structure, Vec<f64>>,
}

/// A point of the search: places among the dead times and the orders.
#[derive(Clone, Copy, PartialEq)]
struct Point {
    dead_time: usize,
    outputs: usize,
    inputs: usize,
}

impl<'a> Search<'a> {
    pub fn new(series: &'a Series<'a>, choice: LagChoice) -> Result<Self, Error> {
        let Series { logs, schema, recipe, .. } = series;
        let mut dead_times = Vec::new();
        if choice.inputs.is_none() {
            dead_times.extend(dead_time::proposals(logs, schema, recipe)?);
        }
        dead_times.push(vec![0; logs.inputs]);
        let mut seen = HashSet::new();
        dead_times.retain(|own| seen.insert(own.clone()));
        let given = choice.outputs.unwrap_or(0).max(choice.inputs.map_or(0, |lags| lags.1));
        let longest = dead_times.iter().flatten().max().unwrap_or(&0) + ORDERS[ORDERS.len() - 1];
        let plan = match recipe.method {
            Method::Auto(_) => QUICK_FIT,
            _ => Plan::of_method(recipe.method.profile(1).calibration_rows),
        };
        let max_lag =
            longest.min(logs.usual_length().min(logs.rows() / 4) * 2 / 5).max(given).max(1);
        Ok(Self { series, choice, dead_times, max_lag, plan, errors: HashMap::new() })
    }

    fn structure(&self, Point { dead_time, outputs, inputs }: Point) -> Structure {
        // A model of order n has n lags of an input after its dead time, and may also feel it at once.
        let lags = |&first: &usize| (first, first.max(1) + ORDERS[inputs] - 1);
        Structure {
            output_lags: self.choice.outputs.unwrap_or(ORDERS[outputs]),
            input_lags: self.dead_times[dead_time]
                .iter()
                .map(|first| self.choice.inputs.unwrap_or(lags(first)))
                .collect(),
        }
    }

    /// In each fold, that of the best member. It is NaN for a fold with no runs.
    fn fold_errors(&self, structure: &Structure) -> Result<Vec<f64>, Error> {
        let problem = self.series.problem(structure);
        let max_rows = if self.plan.one_step.is_some() { MAX_ROWS.1 } else { MAX_ROWS.0 };
        let of_fold = |fold: usize| {
            let runs =
                Runs::long(problem.logs, fold, self.max_lag, structure.output_lags, max_rows);
            let mut squares = Vec::new();
            for member in problem.fit(&self.plan, fold)? {
                let errors =
                    runs.errors(problem.logs, &problem.values(&[(1.0, &member)], &runs.all)?);
                squares.push(dot(&errors, &errors) / errors.len() as f64 + ROUNDING * ROUNDING);
            }
            Ok(squares.into_iter().reduce(f64::min).unwrap_or(f64::INFINITY))
        };
        (0..problem.logs.folds.len()).into_par_iter().with_max_len(1).map(of_fold).collect()
    }

    /// The score in each fold but the hidden one, unless the lags are too long or too many.
    fn scores(
        &mut self,
        point: Point,
        hidden_fold: Option<usize>,
    ) -> Result<Option<Vec<f64>>, Error> {
        let structure = self.structure(point);
        let schema = self.series.schema_of(&structure);
        let is_wide = point.outputs.max(point.inputs) > 2
            && ROWS_PER_LAG * schema.dimension() > self.series.logs.rows();
        if schema.lags > self.max_lag || is_wide {
            return Ok(None);
        }
        if !self.errors.contains_key(&structure) {
            self.errors.insert(structure.clone(), self.fold_errors(&structure)?);
        }
        let seen =
            self.errors[&structure].iter().enumerate().filter(|fold| Some(fold.0) != hidden_fold);
        Ok(Some(
            seen.map(|(_, error)| 0.5 * error.ln() + PENALTY * (schema.dimension() as f64).ln())
                .collect(),
        ))
    }

    /// Moves along some points, to each that meets the demand.
    fn follow(
        &mut self,
        best: &mut Point,
        points: impl IntoIterator<Item = Point>,
        Demand { min_gain, exceptions, patience }: Demand,
        hidden_fold: Option<usize>,
    ) -> Result<(), Error> {
        let mut failures = 0;
        for point in points {
            let is_better =
                match (self.scores(*best, hidden_fold)?, self.scores(point, hidden_fold)?) {
                    (Some(old), Some(new)) => {
                        let gains = old
                            .iter()
                            .zip(new)
                            .map(|(old, new)| old - new)
                            .filter(|gain| !gain.is_nan());
                        let (better, others): (Vec<f64>, Vec<f64>) =
                            gains.partition(|&gain| gain > min_gain);
                        others.len() <= exceptions && better.len() > others.len()
                    }
                    (_, new) => new.is_some(),
                };
            (*best, failures) = if is_better { (point, 0) } else { (*best, failures + 1) };
            if failures == patience {
                break;
            }
        }
        Ok(())
    }

    /// The best choice by the errors in all folds, or all but one.
    pub fn best(&mut self, hidden_fold: Option<usize>) -> Result<Structure, Error> {
        let (dead_times, orders) = (self.dead_times.len(), ORDERS.len());
        let other_dead_times = |from: Point| {
            (0..dead_times)
                .map(move |dead_time| Point { dead_time, ..from })
                .filter(move |&point| point != from)
        };
        let mut best = Point { dead_time: 0, outputs: 1, inputs: 1 };
        for stage in 0..6 {
            let from = best;
            let (points, demand): (Vec<Point>, _) = match stage {
                0 | 5 => (other_dead_times(from).collect(), OTHER_DEAD_TIME),
                1 => (
                    (2..orders)
                        .map(|order| Point { outputs: order, inputs: order, ..from })
                        .collect(),
                    MORE_LAGS,
                ),
                2 => (
                    (from.inputs + 2..orders)
                        .step_by(2)
                        .map(|inputs| Point { inputs, ..from })
                        .collect(),
                    MORE_INPUT_LAGS,
                ),
                3 => (
                    (0..from.outputs).rev().map(|outputs| Point { outputs, ..from }).collect(),
                    FEWER_LAGS,
                ),
                _ => (
                    (0..from.inputs).rev().map(|inputs| Point { inputs, ..from }).collect(),
                    FEWER_LAGS,
                ),
            };
            self.follow(&mut best, points, demand, hidden_fold)?;
        }
        if self.scores(best, hidden_fold)?.is_none() {
            self.dead_times[0].fill(0);
            best = Point { dead_time: 0, outputs: 0, inputs: 0 };
        }
        Ok(self.structure(best))
    }
}
