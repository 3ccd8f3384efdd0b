//! Stretches in the standard units that a network is fitted in, and the way back to the units of the data.
//!
//! Neighbouring lags of a finely sampled target are nearly equal, and what matters is their difference. So a
//! network sees each target's last value and its last changes, and gives the next change.

use base::math::{dot, weight};
use kernels::Scaling;
use runtime::Coding;
use runtime::simulation::Network;

use super::logs::{Logs, Stretch};
use crate::coding::Coded;
use crate::data::{quantile, relative_weights};
use crate::{Data, Error, Kind, Metadata, Recipe, Schema};

const MAX_INDICATORS: usize = 24;
/// The coding of the inputs is learnt from at most this many rows.
const CODING_ROWS: usize = 4000;
/// A target saturates if it has its extreme value in this many rows and this share of them, whatever the inputs do.
const SATURATED: (usize, f64) = (8, 0.005);

/// One stretch.
pub(super) struct Record {
    /// Row by row, the coded lags of the inputs.
    pub inputs: Vec<f64>,
    /// Row by row, the targets, with their lags before the first row. One that is not known is NaN.
    pub outputs: Vec<f64>,
    /// For each row, the root of its weight.
    pub roots: Vec<f64>,
}

/// The scale of one target.
#[derive(Clone, Copy)]
pub(super) struct TargetScale {
    mean: f64,
    deviation: f64,
    /// The RMS change in one step, in deviations.
    pub change: f64,
    /// The network does not see its value, but only its changes.
    pub integrates: bool,
    /// In the units of the data.
    limits: (f64, f64),
}

pub(super) struct Design {
    pub records: Vec<Record>,
    /// The number of coded inputs, and of the lags of each target.
    pub inputs: usize,
    pub lags: usize,
    pub targets: Vec<TargetScale>,
    coding: Option<Coding>,
    scaling: Scaling,
}

impl TargetScale {
    fn new(
        logs: &Logs,
        stretches: &[Stretch],
        target: usize,
        recipe: &Recipe,
    ) -> Result<Self, Error> {
        let mut rows: Vec<usize> = stretches.iter().cloned().flatten().collect();
        rows.retain(|&row| !logs.output(row, target).is_nan());
        let mut outputs: Vec<f64> = rows.iter().map(|&row| logs.output(row, target)).collect();
        outputs.resize(outputs.len().max(1), 0.0);
        let scaling = Scaling::standard(&outputs, 1)?;
        let deviation = if scaling.scales[0] > 0.0 { scaling.scales[0] } else { 1.0 };
        let changes = logs.changes(stretches, target);
        let change = (dot(&changes, &changes) / changes.len() as f64).sqrt() / deviation;

        let saturates_at = |extreme: &f64| {
            let at_extreme = rows.iter().filter(|&&row| logs.output(row, target) == *extreme);
            let count = at_extreme.clone().count();
            let varies = |input: usize| {
                let mut values: Vec<f64> =
                    at_extreme.clone().map(|&row| logs.cell(row, input)).collect();
                quantile(&mut values, 0.25) < quantile(&mut values, 0.75)
            };
            count >= SATURATED.0.max((SATURATED.1 * rows.len() as f64) as usize)
                && (0..logs.inputs).all(varies)
        };
        let (least, greatest) = kernels::range(outputs.into_iter());
        let (min, max) = recipe.knowledge.bounds();
        Ok(Self {
            mean: scaling.shifts[0],
            deviation,
            change: if change > 0.0 { change } else { 1.0 },
            integrates: false,
            limits: (
                Some(least).filter(saturates_at).unwrap_or(min),
                Some(greatest).filter(saturates_at).unwrap_or(max),
            ),
        })
    }

    fn scaled(&self, y: f64) -> f64 {
        (y - self.mean) / self.deviation
    }

    pub fn scaled_limits(&self) -> (f64, f64) {
        (self.scaled(self.limits.0), self.scaled(self.limits.1))
    }

    /// Sets the terms that a network sees, from the target's lags.
    #[inline(always)]
    pub fn set_terms(&self, lags: &[f64], terms: &mut [f64]) {
        for (at, term) in terms.iter_mut().enumerate() {
            *term = match at {
                0 if self.integrates => 0.0,
                0 => lags[0],
                _ => (lags[at - 1] - lags[at]) / self.change,
            };
        }
    }

    /// Turns weights on those terms into weights on the lags.
    #[inline(always)]
    pub fn convert_to_lags(&self, weights: &mut [f64]) {
        for at in 0..weights.len() {
            let own = match at {
                0 if self.integrates => 0.0,
                0 => weights[0],
                _ => -weights[at] / self.change,
            };
            weights[at] = own + weights.get(at + 1).map_or(0.0, |next| next / self.change);
        }
    }
}

impl Design {
    /// The scales come from `all` the training stretches, and the records from `some`.
    pub fn new(
        logs: &Logs,
        schema: &Schema,
        recipe: &Recipe,
        all: &[Stretch],
        some: &[Stretch],
    ) -> Result<Self, Error> {
        let scale = |target| TargetScale::new(logs, all, target, recipe);
        let targets: Vec<TargetScale> = (0..logs.targets).map(scale).collect::<Result<_, _>>()?;
        let (width, lags) = (schema.lagged_inputs(), schema.output_lags());
        let lagged = |rows: &mut dyn Iterator<Item = usize>| {
            let mut features = Vec::new();
            for (count, row) in (1..).zip(rows) {
                logs.push_features(schema, row, &mut features);
                features.truncate(count * width);
            }
            features
        };
        let (mut coding, mut scaling) = (None, Scaling::identity(0));
        if width > 0 {
            let rows: Vec<usize> = all.iter().cloned().flatten().collect();
            let rows = || rows.iter().copied().step_by(rows.len().div_ceil(CODING_ROWS));
            let known = |y: f64| if y.is_nan() { 0.0 } else { y };
            let outputs: Vec<f64> =
                rows().map(|row| known(targets[0].scaled(logs.output(row, 0)))).collect();
            let data = Data { inputs: &lagged(&mut rows()), dimension: width, outputs: &outputs };
            let kinds: Vec<Kind> = schema.feature_kinds().into_iter().take(width).collect();
            let task = recipe.task(
                data,
                Metadata { kinds: &kinds, ..Metadata::default() },
                base::UNWATCHED,
            );
            let coded = Coded::new(&task, MAX_INDICATORS)?;
            let Data { inputs, dimension, .. } = coded.task(&task).data;
            scaling = Scaling::standard(inputs, dimension)?;
            coding = Some(coded.coding);
        }
        let weights = relative_weights(&logs.weights);
        let record = |stretch: &Stretch| {
            let inputs = match &coding {
                Some(coding) => scaling.apply(&coding.apply(&lagged(&mut stretch.clone()))?),
                None => Vec::new(),
            };
            let rows = stretch.start - lags..stretch.end;
            let outputs = rows.flat_map(|row| {
                targets
                    .iter()
                    .enumerate()
                    .map(move |(at, scale)| scale.scaled(logs.output(row, at)))
            });
            let roots = stretch.clone().map(|row| weight(&weights, row).sqrt()).collect();
            Ok(Record { inputs, outputs: outputs.collect(), roots })
        };
        let records = some.iter().map(record).collect::<Result<_, Error>>()?;
        Ok(Self { records, inputs: scaling.scales.len(), lags, targets, coding, scaling })
    }

    /// The targets that change most slowly become integrators.
    pub fn integrate(&mut self) {
        let slowest = self.targets.iter().map(|target| target.change).fold(f64::INFINITY, f64::min);
        self.targets
            .iter_mut()
            .for_each(|target| target.integrates = target.change <= 2.0 * slowest);
    }

    /// The number of terms: the inputs, those of each target, and 1.
    pub fn terms(&self) -> usize {
        self.inputs + self.targets.len() * self.lags + 1
    }

    /// The factor from a network's sum to a target, which its last value is then added to if it has lags.
    pub fn gain(&self, target: usize) -> f64 {
        if self.lags > 0 { self.targets[target].change } else { 1.0 }
    }

    /// Turns weights on the terms into weights in the units of the data.
    fn unscale(&self, weights: &mut [f64]) {
        let (inputs, rest) = weights.split_at_mut(self.inputs);
        let mut offset = 0.0;
        let mut unscale = |weight: &mut f64, shift: f64, scale: f64| {
            *weight = if scale > 0.0 { *weight / scale } else { 0.0 };
            offset -= *weight * shift;
        };
        for ((weight, &shift), &scale) in
            inputs.iter_mut().zip(&self.scaling.shifts).zip(&self.scaling.scales)
        {
            unscale(weight, shift, scale);
        }
        for (at, target) in self.targets.iter().enumerate() {
            let weights = &mut rest[at * self.lags..][..self.lags];
            target.convert_to_lags(weights);
            weights.iter_mut().for_each(|weight| unscale(weight, target.mean, target.deviation));
        }
        rest[self.targets.len() * self.lags] += offset;
    }

    /// The network with these weights, laid out as its own but in standard units.
    pub fn network(&self, hidden: &[f64], output: &[f64]) -> Network {
        let (terms, mut hidden, mut output) = (self.terms(), hidden.to_vec(), output.to_vec());
        hidden.chunks_mut(terms).for_each(|weights| self.unscale(weights));
        let width = output.len() / self.targets.len();
        for (at, (weights, target)) in output.chunks_mut(width).zip(&self.targets).enumerate() {
            self.unscale(&mut weights[..terms]);
            weights.iter_mut().for_each(|weight| *weight *= self.gain(at) * target.deviation);
            match self.lags {
                0 => weights[terms - 1] += target.mean,
                lags => weights[self.inputs + at * lags] += 1.0,
            }
        }
        let limits = self.targets.iter().map(|target| target.limits).collect();
        Network { coding: self.coding.clone(), hidden, output, limits }
    }
}
