//! How a simulation depends on each input and on its start. A signal is changed at all its lags at once, so its
//! lags stay as alike as they are in the data.

use base::math::dot;
use kernels::Scaling;
use rayon::prelude::*;
use runtime::simulation::{Member, Response};
use runtime::{Coding, Predictor};

use super::logs::Stretch;
use super::members::Problem;
use crate::data::quantile;
use crate::{Error, Kind};

/// Simulations start at this many rows, and take at most this many steps. With many inputs they take fewer.
const STARTS: usize = 8;
const MAX_STEPS: usize = 2000;
const MAX_WORK: usize = 8000;
/// A step is this share of its signal's deviation, up and down in turn.
const STEP: f64 = 0.25;
/// A response is kept at delays that grow by 1, or by this share.
const RESOLUTION: usize = 8;
/// A plant forgets its start if less than this share of an offset is left at the end.
const FORGOTTEN: f64 = 0.5;

/// Some rows, and the value and the spread of each target at each.
type Run = (Stretch, Vec<(f64, f64)>);

/// A whole simulation, and some runs of it.
pub(super) struct Probe<'a> {
    problem: &'a Problem<'a>,
    members: &'a [(f64, Member)],
    functions: &'a [(Option<&'a Coding>, &'a Predictor)],
    /// The inputs stay as they are at the start of each run, so that it shows one operating point.
    holds_inputs: bool,
    runs: Vec<Run>,
}

impl<'a> Probe<'a> {
    /// The runs take at most `max_steps`.
    pub fn new(
        problem: &'a Problem<'a>,
        members: &'a [(f64, Member)],
        functions: &'a [(Option<&'a Coding>, &'a Predictor)],
        max_steps: usize,
        holds_inputs: bool,
    ) -> Result<Self, Error> {
        let Problem { logs, schema, .. } = problem;
        let stretches = logs.stretches(0..logs.rows(), schema.lags);
        let longest = stretches.iter().map(Stretch::len).max().unwrap_or(0);
        let steps = max_steps.min(MAX_STEPS).min(MAX_WORK / logs.inputs.max(1)).min(longest).max(1);
        let starts = stretches
            .iter()
            .flat_map(|stretch| stretch.start..(stretch.end + 1).saturating_sub(steps));
        let starts: Vec<usize> =
            starts.filter(|&row| logs.can_start(row, schema.output_lags())).collect();
        let starts = starts.iter().step_by(starts.len().div_ceil(STARTS).max(1));
        let mut probe = Self { problem, members, functions, holds_inputs, runs: Vec::new() };
        for run in starts.map(|&start| start..start + steps) {
            probe.runs.push((run.clone(), probe.simulate(&run, |_, _, x| x)?));
        }
        Ok(probe)
    }

    /// `replace` gets each cell's column, its row counted from the start of the run, and the cell.
    fn simulate(
        &self,
        run: &Stretch,
        replace: impl Fn(usize, isize, f64) -> f64,
    ) -> Result<Vec<(f64, f64)>, Error> {
        let Problem { logs, schema, .. } = self.problem;
        let change = |row: usize, features: &mut [f64]| {
            for (x, (column, lag)) in features.iter_mut().zip(schema.features()) {
                let row = (row - run.start) as isize - lag as isize;
                let is_held = self.holds_inputs && column < logs.inputs && row >= 0;
                *x = replace(column, row, if is_held { logs.cell(run.start, column) } else { *x });
            }
        };
        self.problem.simulate(self.members, self.functions, run.clone(), change)
    }

    /// For each run, the changes of its values when a column's cells are replaced. `replace` gets the run's number,
    /// the cell's row counted from the start of the run, and the cell.
    fn changes(
        &self,
        column: usize,
        replace: impl Fn(usize, isize, f64) -> f64,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let of_run = |(number, (run, before)): (usize, &Run)| {
            let values =
                self.simulate(
                    run,
                    |own, row, x| if own == column { replace(number, row, x) } else { x },
                )?;
            Ok(values.iter().zip(before).map(|(after, before)| after.0 - before.0).collect())
        };
        self.runs.iter().enumerate().map(of_run).collect()
    }

    /// The mean change of each value for each unit that is added to a column's cells in the rows that `is_stepped`.
    fn step(&self, column: usize, is_stepped: fn(isize) -> bool) -> Result<Vec<f64>, Error> {
        let known: Vec<f64> = self.problem.logs.column(column).filter(|x| !x.is_nan()).collect();
        let size =
            if known.is_empty() { 0.0 } else { STEP * Scaling::standard(&known, 1)?.scales[0] };
        let step = |run: usize| if run.is_multiple_of(2) { size } else { -size };
        let changes =
            self.changes(column, |run, row, x| if is_stepped(row) { x + step(run) } else { x })?;
        let mut mean = vec![0.0; changes.first().map_or(0, Vec::len)];
        for (run, own) in changes.iter().enumerate().filter(|_| size > 0.0) {
            base::math::add_scaled(&mut mean, 1.0 / (step(run) * changes.len() as f64), own);
        }
        Ok(mean)
    }

    /// For each target, whether its simulation forgets offsets in the outputs that it starts from.
    pub fn forgets(&self) -> Result<Vec<bool>, Error> {
        let logs = self.problem.logs;
        let forgets = |target: usize| {
            let changes = self.step(logs.inputs + target, |row| row < 0)?;
            Ok(changes
                .chunks(logs.targets)
                .next_back()
                .is_some_and(|last| last[target].abs() < FORGOTTEN))
        };
        (0..logs.targets).map(forgets).collect()
    }

    /// For each input, the response of each target. Steps are taken in `steady`, which holds its inputs.
    pub fn responses(&self, steady: &Self) -> Result<Vec<Vec<Response>>, Error> {
        let Problem { logs, schema, .. } = self.problem;
        let of_input = |input: usize| {
            let mut known: Vec<f64> = logs.column(input).filter(|x| !x.is_nan()).collect();
            let typical = if known.is_empty() { 0.0 } else { quantile(&mut known, 0.5) };
            let held =
                self.changes(input, |_, row, x| if row >= 0 { typical } else { x })?.concat();
            let step = match schema.kind(input) {
                Kind::Category(_) | Kind::Unused => Vec::new(),
                _ => steady.step(input, |row| row >= 0)?,
            };
            let response = |target: usize| {
                let held: Vec<f64> =
                    held.iter().skip(target).step_by(logs.targets).copied().collect();
                let next = |&delay: &usize| {
                    Some(delay + (delay.saturating_sub(schema.lags) / RESOLUTION).max(1))
                };
                let delays = std::iter::successors(Some(0), next);
                Response {
                    effect: (dot(&held, &held) / held.len().max(1) as f64).sqrt(),
                    step: delays
                        .map_while(|delay| Some((delay, *step.get(delay * logs.targets + target)?)))
                        .collect(),
                }
            };
            Ok((0..logs.targets).map(response).collect())
        };
        (0..logs.inputs).into_par_iter().map(of_input).collect()
    }
}
