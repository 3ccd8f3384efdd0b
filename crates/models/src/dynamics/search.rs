//! Choosing the lags and the dead times, by the error of simulating folds that a quick fit has not seen.

use std::collections::HashMap;

use base::math::dot;
use rayon::prelude::*;

use super::members::Plan;
use super::runs::Runs;
use super::{LagChoice, Series, dead_time, knob};
use crate::{Error, Method};

/// The numbers of lags that are tried.
const ORDERS: [usize; 8] = [1, 2, 3, 4, 6, 9, 13, 19];
/// A search for more lags ends after this many in a row that are no better.
const PATIENCE: usize = 2;
/// The logarithm of the RMS error is charged this many times that of the number of lags.
const PENALTY: f64 = 0.05;
/// Other lags must cut it by this much, and other dead times by that.
const MIN_GAIN: f64 = 0.01;
const MIN_DEAD_TIME_GAIN: f64 = 0.05;
/// Errors below this share of the range are rounding.
const ROUNDING: f64 = 1e-9;
/// The most rows of a fold that a network, or any other function, simulates.
const MAX_ROWS: (usize, usize) = (10_000, 1000);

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
        dead_times.dedup();
        let given = choice.outputs.unwrap_or(0).max(choice.inputs.map_or(0, |lags| lags.1));
        let longest = dead_times.iter().flatten().max().unwrap_or(&0) + ORDERS[ORDERS.len() - 1];
        let plan = match recipe.method {
            Method::Auto(_) => Plan { one_step: None, networks: vec![knob("SU", 4.0) as usize], work: knob("SWORK", 3e7) as usize, steps: knob("SSTEPS", 12.0) as usize },
            _ => Plan { one_step: Some(recipe.method.profile(1).calibration_rows), networks: Vec::new(), work: 0, steps: 0 },
        };
        let max_lag = longest.min(logs.usual_length().min(logs.rows() / 4) * 2 / 5).max(given).max(1);
        Ok(Self { series, choice, dead_times, max_lag, plan, errors: HashMap::new() })
    }

    fn structure(&self, Point { dead_time, outputs, inputs }: Point) -> Structure {
        // A model of order n has n lags of an input after its dead time, and may also feel it at once.
        let lags = |&first: &usize| (first, first.max(1) + ORDERS[inputs] - 1);
        Structure {
            output_lags: self.choice.outputs.unwrap_or(ORDERS[outputs]),
            input_lags: self.dead_times[dead_time].iter().map(|first| self.choice.inputs.unwrap_or(lags(first))).collect(),
        }
    }

    /// In each fold, that of the best member. It is NaN for a fold with no runs.
    fn fold_errors(&self, structure: &Structure) -> Result<Vec<f64>, Error> {
        let problem = self.series.problem(structure);
        let max_rows = if self.plan.one_step.is_some() { MAX_ROWS.1 } else { MAX_ROWS.0 };
        let of_fold = |fold: usize| {
            let runs = Runs::long(problem.logs, fold, self.max_lag, structure.output_lags, max_rows);
            let mut squares = Vec::new();
            for member in problem.fit(&self.plan, fold)? {
                let errors = runs.errors(problem.logs, &problem.values(&member, &runs.all)?);
                squares.push((member.family, dot(&errors, &errors) / errors.len() as f64 + ROUNDING * ROUNDING));
            }
            Ok(squares)
        };
        let folds = (0..problem.logs.folds.len()).into_par_iter().with_max_len(1).map(of_fold);
        let folds = folds.collect::<Result<Vec<_>, Error>>()?;
        if knob("DBG", 0.0) > 0.0 { eprintln!("{structure:?}"); for k in 0..6 { eprintln!("   {:?}", Vec::from_iter(folds.iter().map(|f| f.get(k).map_or(0, |e| (e.1.sqrt() * 1e4) as i64)))); } }
        Ok(folds.iter().map(|own| own.iter().map(|own| own.1).reduce(f64::min).unwrap_or(f64::INFINITY)).collect())
    }

    fn score(&mut self, point: Point, hidden_fold: Option<usize>) -> Result<f64, Error> {
        let structure = self.structure(point);
        let schema = self.series.schema_of(&structure);
        if schema.lags > self.max_lag {
            return Ok(f64::INFINITY);
        }
        if !self.errors.contains_key(&structure) {
            self.errors.insert(structure.clone(), self.fold_errors(&structure)?);
        }
        let folds = self.errors[&structure].iter().enumerate();
        let seen = folds.filter(|(fold, error)| Some(*fold) != hidden_fold && !error.is_nan());
        let logs: Vec<f64> = seen.map(|(_, error)| 0.5 * error.ln()).collect();
        Ok(logs.iter().sum::<f64>() / logs.len().max(1) as f64 + PENALTY * (schema.dimension() as f64).ln())
    }

    /// The best choice by the errors in all folds, or all but one.
    pub fn best(&mut self, hidden_fold: Option<usize>) -> Result<Structure, Error> {
        let simplest = Point { dead_time: 0, outputs: 0, inputs: 0 };
        let mut best = (simplest, self.score(simplest, hidden_fold)?);
        let dead_times = self.dead_times.len();
        let mut follow = |best: &mut (Point, f64), points: &mut dyn Iterator<Item = Point>, min_gain: f64| {
            let mut failures = 0;
            for point in points {
                let score = self.score(point, hidden_fold)?;
                (*best, failures) = if score < best.1 - min_gain { ((point, score), 0) } else { (*best, failures + 1) };
                if failures == PATIENCE {
                    break;
                }
            }
            Ok::<_, Error>(())
        };
        let other_dead_times = |from: Point| {
            (0..dead_times).map(move |dead_time| Point { dead_time, ..from }).filter(move |&point| point != from)
        };
        let second_order = Point { outputs: 1, inputs: 1, ..simplest };
        follow(&mut best, &mut [second_order].into_iter(), MIN_GAIN)?;
        follow(&mut best, &mut other_dead_times(second_order), MIN_DEAD_TIME_GAIN)?;
        let from = best.0;
        follow(&mut best, &mut (2..ORDERS.len()).map(|order| Point { outputs: order, inputs: order, ..from }), MIN_GAIN)?;
        let from = best.0;
        follow(&mut best, &mut (from.inputs + 2..ORDERS.len()).step_by(2).map(|inputs| Point { inputs, ..from }), MIN_GAIN)?;
        let from = best.0;
        follow(&mut best, &mut (0..from.outputs).rev().map(|outputs| Point { outputs, ..from }), 0.0)?;
        let from = best.0;
        follow(&mut best, &mut (0..from.inputs).rev().map(|inputs| Point { inputs, ..from }), 0.0)?;
        let from = best.0;
        follow(&mut best, &mut other_dead_times(from), MIN_DEAD_TIME_GAIN)?;
        let fits = best.1.is_finite() || dead_times == 1;
        Ok(self.structure(if fits { best.0 } else { Point { dead_time: dead_times - 1, ..simplest } }))
    }
}
