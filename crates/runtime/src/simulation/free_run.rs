//! The state of one simulation.

use alloc::vec::Vec;

use super::{MAX_GAP, Member, Simulation};
use crate::file::TargetRef;
use crate::function::{Workspace, within};
use crate::{Coding, Error, Estimate, Kind, Predictor, Schema, coding};

/// Without a range of the samples, a value has diverged if it is this many times the size of those at the start.
const FAR_FROM_START: f64 = 1e6;

/// Members are fenced in this many times the range of their middle half beyond it.
const FENCE: f64 = 1.0;

/// One simulation, of one log. Once it has taken a step, it allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct FreeRun {
    /// Since it started.
    steps: usize,
    /// The number of the last steps at which an input was missing.
    gap: usize,
    /// For each member and target, its own outputs at lag 1, 2 and so on.
    lags: Vec<f64>,
    /// For each member, its newest value of each target.
    values: Vec<f64>,
    /// For each target, the mean of those and their spread.
    means: Vec<(f64, f64)>,
    sorted: Vec<(f64, f64)>,
    /// The largest size of a target when it started, and at least 1.
    start_size: f64,
    estimates: Vec<Estimate>,
    row: Vec<f64>,
    coded: Vec<f64>,
    workspace: Workspace,
}

/// The weighted mean of the members' values, each with its share, and their RMS spread about it. A member that strays
/// far from the rest counts only as far as the fence. `members` is left in no order.
fn mean_and_spread(members: &mut [(f64, f64)]) -> (f64, f64) {
    members.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
    let quantile = |share: f64| {
        let mut below = 0.0;
        let is_reached = |member: &&(f64, f64)| {
            below += member.0;
            below >= share
        };
        members.iter().find(is_reached).map_or(f64::NAN, |member| member.1)
    };
    let [low, high] = [0.25, 0.75].map(quantile);
    let fences = (low - FENCE * (high - low), high + FENCE * (high - low));
    let values = members.iter().map(|&(share, value)| {
        (share, if (high - low).is_finite() { within(value, fences) } else { value })
    });
    let mean: f64 = values.clone().map(|(share, value)| share * value).sum();
    (mean, libm::sqrt(values.map(|(share, value)| share * (value - mean) * (value - mean)).sum()))
}

impl FreeRun {
    /// The next step starts from the lags of the targets that it is given.
    pub fn restart(&mut self) {
        (self.steps, self.gap) = (0, 0);
    }

    /// The number of steps since it started.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// Steps each member, and gives each target's mean and spread. `features` are the schema's, but only the first step
    /// reads the targets' lags from them. `functions` are those of the targets for one step.
    pub fn advance<'a>(
        &mut self,
        schema: &Schema,
        members: &[(f64, Member)],
        functions: impl Iterator<Item = (Option<&'a Coding>, &'a Predictor)> + Clone,
        features: &[f64],
    ) -> Result<&[(f64, f64)], Error> {
        base::check::length("inputs", features.len(), schema.dimension())?;
        let (inputs, given) = features.split_at(schema.lagged_inputs());
        let targets = schema.targets.len();
        if self.steps == 0 || self.lags.len() != members.len() * given.len() {
            self.lags.clear();
            members.iter().for_each(|_| self.lags.extend(given));
            self.start_size = given.iter().fold(1.0, |size, y| y.abs().max(size));
        }
        self.values.resize(members.len() * targets, 0.0);
        for (at, (_, member)) in members.iter().enumerate() {
            let lags = &mut self.lags[at * given.len()..][..given.len()];
            let values = &mut self.values[at * targets..][..targets];
            match member {
                Member::Network(network) => network.values(inputs, lags, &mut self.coded, values),
                // A function takes only finite lags.
                Member::OneStep if !lags.iter().all(|y| y.abs() < 1e100) => values.fill(f64::NAN),
                Member::OneStep => {
                    self.row.clear();
                    self.row.extend(inputs.iter().chain(&*lags));
                    for (value, (coding, predictor)) in values.iter_mut().zip(functions.clone()) {
                        let query = coding::coded(coding, &self.row, &mut self.coded);
                        *value = predictor.predict_without(0..0, query, &mut self.workspace)?.value;
                    }
                }
            }
            for (lags, &value) in lags.chunks_mut((given.len() / targets).max(1)).zip(&*values) {
                lags.rotate_right(1);
                lags[0] = value;
            }
        }
        self.steps += 1;
        self.means.clear();
        for target in 0..targets {
            let values = self.values[target..].iter().step_by(targets).copied();
            self.sorted.clear();
            self.sorted.extend(members.iter().map(|member| member.0).zip(values));
            self.means.push(mean_and_spread(&mut self.sorted));
        }
        Ok(&self.means)
    }

    /// As [`advance`](Self::advance), with an estimate of each target whose interval is the band. The targets' lags in
    /// `features` should be the earlier estimates, since they tell whether the row is far from the samples.
    pub fn step<'a>(
        &mut self,
        schema: &Schema,
        simulation: &Simulation,
        targets: impl Iterator<Item = TargetRef<'a>> + Clone,
        features: &[f64],
        coverage: f64,
    ) -> Result<&[Estimate], Error> {
        // A missing category is a level of its own.
        let is_gap = |((column, lag), x): ((usize, usize), &f64)| {
            x.is_nan()
                && column < schema.inputs.len()
                && lag == *schema.lags_of(column).start()
                && !matches!(schema.kind(column), Kind::Category(_))
        };
        self.gap = if schema.features().zip(features).any(is_gap) { self.gap + 1 } else { 0 };
        if self.gap > MAX_GAP {
            return Err(Error::LongGap);
        }
        let functions = targets.clone().map(|target| (target.coding, target.predictor));
        self.advance(schema, &simulation.members, functions, features)?;
        self.estimates.clear();
        self.estimates.reserve(schema.targets.len());
        let lags = schema.output_lags();
        for (at, target) in targets.enumerate() {
            let (value, spread) = self.means[at];
            let last = features.get(schema.lagged_inputs() + at * lags).unwrap_or(&value);
            let known = simulation.targets.get(at);
            let is_huge = value.is_nan() || value.abs() > FAR_FROM_START * self.start_size;
            if known.map_or(is_huge, |known| known.has_diverged(value, value - last)) {
                return Err(Error::Diverged);
            }
            let half_width = known
                .map_or(f64::INFINITY, |known| known.band.half_width(self.steps, spread, coverage));
            let query = coding::coded(target.coding, features, &mut self.coded);
            let is_new = target.coding.is_some_and(|coding| coding.is_new(features));
            let domain = target.calibration.domain.as_ref();
            let (min, max) = target.predictor.knowledge.bounds();
            let value = value.max(min).min(max);
            self.estimates.push(Estimate {
                value,
                interval: ((value - half_width).max(min), (value + half_width).min(max)),
                envelope: None,
                is_outside: domain.map(|domain| is_new || domain.distance(query).is_far),
            });
        }
        Ok(&self.estimates)
    }
}
