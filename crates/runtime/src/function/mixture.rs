//! A weighted sum of trends, and of kinky inference on their residuals.

use alloc::vec::Vec;
use core::ops::Range;

use base::Progress;
use kernels::{Scaling, range};
use ki::Prediction;

use super::trend::within;
use super::{Kinky, Trend, Value, Workspace};
use crate::Error;

/// A weighted sum of trends, and of kinky inference on their residuals. All work on the scaled inputs.
#[derive(Clone, Debug)]
pub struct Mixture {
    /// What is done to a query first.
    pub scaling: Scaling,
    /// Each with its share of the value, which includes the shares of its parts.
    pub trends: Vec<(f64, Trend)>,
    /// They hold the same inputs. The first one's outputs and its trend add up to the samples' own, so it is
    /// kept even if it has no share.
    pub parts: Vec<Part>,
    /// What was cut off the first part's residual of a later sample, with the number of that sample.
    pub clipped: Vec<(usize, f64)>,
    /// Corrections at inputs that were measured many times.
    pub anchors: Vec<Anchor>,
    /// For exact data, the residuals of all the rest at the samples of the fit. Its noise bound is not used.
    pub interpolation: Option<Kinky>,
    /// With monotone inputs, which would make the value grow without end outside the data.
    pub confinement: Option<Confinement>,
    /// The first part gives the envelope, as in files of format 1. Otherwise the calibration does.
    pub has_own_envelope: bool,
}

/// Kinky inference on the residuals of one trend.
#[derive(Clone, Debug)]
pub struct Part {
    /// Its share of the value.
    pub share: f64,
    /// The place of its trend in the mixture's list.
    pub trend: usize,
    /// Its samples and settings.
    pub kinky: Kinky,
}

/// A correction that is whole at one input, and falls in a straight line to nothing at some distance from it.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Anchor {
    pub centre: Vec<f64>,
    /// In the max norm.
    pub radius: f64,
    pub correction: f64,
}

/// The ranges of the samples. A query is moved within those of the inputs, and its value within that of the
/// outputs. Both keep a monotone function monotone.
#[derive(Clone, Debug, Default)]
pub struct Confinement {
    inputs: Vec<(f64, f64)>,
    outputs: (f64, f64),
}

/// A new sample's residual, moved into the envelope of a part's tuned rule. The tuned slope may be small, and
/// one residual far beyond the others would then shift the part's value everywhere.
fn admissible(kinky: &Kinky, envelope: Prediction, residual: f64) -> f64 {
    let raised = kinky.index().noise_bound() - kinky.rule().noise_bound;
    let (low, high) = (envelope.floor + raised, envelope.ceiling - raised);
    within(residual, (low.min(high), high.max(low)))
}

/// The value nearest to 0 within the envelope of exact residuals. At a sample it is that sample's residual.
fn least_correction(kinky: &Kinky, envelope: Prediction) -> f64 {
    let noise = kinky.index().noise_bound();
    within(0.0, (envelope.floor + noise, envelope.ceiling - noise))
}

/// The weighted mean of some values and their sum of squares about it, by West's update.
#[derive(Default)]
struct Spread {
    weight: f64,
    mean: f64,
    squares: f64,
}

impl Spread {
    fn add(&mut self, weight: f64, value: f64) {
        // What rounding leaves of a share is none.
        if weight > 1e-9 {
            let offset = value - self.mean;
            self.squares += weight * self.weight / (self.weight + weight) * offset * offset;
            self.weight += weight;
            self.mean += weight / self.weight * offset;
        }
    }
}

impl Confinement {
    fn widen(&mut self, input: &[f64], output: f64) {
        let widened = |(low, high): (f64, f64), x: f64| (low.min(x), high.max(x));
        self.inputs.iter_mut().zip(input).for_each(|(ends, &x)| *ends = widened(*ends, x));
        self.outputs = widened(self.outputs, output);
    }
}

impl Mixture {
    /// Sets the confinement, if there is one, to the samples held. Its first part has no trend.
    pub fn confine_to_samples(&mut self) {
        let (Some(confinement), Some(first)) = (&mut self.confinement, self.parts.first()) else {
            return;
        };
        let (inputs, outputs) = first.kinky.index().samples();
        let dimension = first.kinky.index().inputs();
        let column = |input| range(inputs.chunks(dimension).map(|row| row[input]));
        confinement.inputs = (0..dimension).map(column).collect();
        confinement.outputs = range(outputs.into_iter());
    }

    fn confine(&self, scaled: &mut [f64]) {
        let ranges = self.confinement.iter().flat_map(|confinement| &confinement.inputs);
        scaled.iter_mut().zip(ranges.cycle()).for_each(|(x, &ends)| *x = within(*x, ends));
    }

    /// Whether a part adds anything to a prediction.
    fn is_needed(&self, part: usize) -> bool {
        self.parts[part].share != 0.0 || (part == 0 && self.has_own_envelope)
    }

    pub(super) fn values(&self, queries: &[f64]) -> Result<Vec<Value>, Error> {
        let dimension = self.scaling.scales.len();
        let mut scaled = self.scaling.apply(queries);
        self.confine(&mut scaled);
        let trend = |(share, trend): &(f64, Trend)| match *share != 0.0 || self.has_own_envelope {
            true => trend.values(&scaled, dimension),
            false => Vec::new(),
        };
        let trends: Vec<Vec<f64>> = self.trends.iter().map(trend).collect();
        let mut parts = Vec::new();
        for (at, part) in self.parts.iter().enumerate() {
            let queries = if self.is_needed(at) { &scaled[..] } else { &[] };
            parts.push(part.kinky.index().predict_batch(queries)?);
        }
        let mut values = Vec::with_capacity(scaled.len() / dimension);
        for (row, query) in scaled.chunks(dimension).enumerate() {
            values.push(self.combine(query, |at| trends[at][row], |at| Ok(parts[at][row]))?);
        }
        if let Some(kinky) = &self.interpolation {
            for (at, envelope) in values.iter_mut().zip(kinky.index().predict_batch(&scaled)?) {
                at.value += least_correction(kinky, envelope);
            }
        }
        Ok(values)
    }

    pub(super) fn value(
        &self,
        query: &[f64],
        left_out: Range<u64>,
        Workspace { scaled, scratch }: &mut Workspace,
    ) -> Result<Value, Error> {
        scaled.clear();
        scaled.extend(self.scaling.scaled(query));
        self.confine(scaled);
        let part = |at: usize| self.parts[at].kinky.predict(scaled, left_out.clone());
        let mut at = self.combine(scaled, |at| self.trends[at].1.value(scaled, scratch), part)?;
        if let Some(kinky) = &self.interpolation {
            at.value += least_correction(kinky, kinky.predict(scaled, left_out)?);
        }
        Ok(at)
    }

    /// Mixes the values of the trends and of the parts at one scaled query.
    fn combine(
        &self,
        query: &[f64],
        mut trend: impl FnMut(usize) -> f64,
        part: impl Fn(usize) -> Result<Prediction, Error>,
    ) -> Result<Value, Error> {
        let mut value = 0.0;
        let mut envelope = None;
        let mut members = Spread::default();
        for (at, &(share, _)) in self.trends.iter().enumerate() {
            let base = if share != 0.0 || self.has_own_envelope { trend(at) } else { 0.0 };
            value += share * base;
            let mut alone = share;
            for turn in (0..self.parts.len())
                .filter(|&turn| self.parts[turn].trend == at && self.is_needed(turn))
            {
                let prediction = part(turn)?;
                value += self.parts[turn].share * prediction.value;
                members.add(self.parts[turn].share, base + prediction.value);
                alone -= self.parts[turn].share;
                if turn == 0 && self.has_own_envelope {
                    envelope = Some((base + prediction.floor, base + prediction.ceiling));
                }
            }
            members.add(alone, base);
        }
        for Anchor { centre, radius, correction } in &self.anchors {
            let distance =
                query.iter().zip(centre).map(|(x, at)| (x - at).abs()).fold(0.0, f64::max);
            value += correction * (1.0 - distance / radius).max(0.0);
        }
        let value = self.confinement.as_ref().map_or(value, |ranges| within(value, ranges.outputs));
        Ok(Value { value, envelope, disagreement: libm::sqrt(members.squares) })
    }

    pub(super) fn samples(&self) -> Result<(Vec<f64>, Vec<f64>), Error> {
        let first = self.parts.first().ok_or(Error::NotKinky)?;
        let (mut inputs, mut residuals) = first.kinky.index().samples();
        for &(sample, cut) in &self.clipped {
            residuals.get_mut(sample).into_iter().for_each(|residual| *residual += cut);
        }
        let trend = self.trends[first.trend].1.values(&inputs, self.scaling.scales.len());
        self.scaling.undo(&mut inputs);
        Ok((
            inputs,
            residuals.iter().zip(trend).map(|(residual, trend)| residual + trend).collect(),
        ))
    }

    pub(super) fn learn(
        &mut self,
        inputs: &[f64],
        outputs: &[f64],
        progress: Progress<'_>,
    ) -> Result<(), Error> {
        let dimension = self.scaling.scales.len();
        let scaled = self.scaling.apply(inputs);
        for (place, Part { trend, kinky, .. }) in self.parts.iter_mut().enumerate() {
            let mut residuals = self.trends[*trend].1.residuals(&scaled, dimension, outputs);
            if !self.has_own_envelope {
                let envelopes = kinky.index().predict_batch(&scaled)?;
                for (sample, (residual, envelope)) in
                    (kinky.index().len()..).zip(residuals.iter_mut().zip(envelopes))
                {
                    let kept = admissible(kinky, envelope, *residual);
                    self.clipped.extend(
                        (place == 0 && kept != *residual).then_some((sample, *residual - kept)),
                    );
                    *residual = kept;
                }
            }
            kinky.learn(&scaled, &residuals, progress)?;
        }
        if let Some(confinement) = &mut self.confinement {
            scaled
                .chunks(dimension)
                .zip(outputs)
                .for_each(|(input, &y)| confinement.widen(input, y));
        }
        Ok(())
    }

    pub(super) fn learn_one(
        &mut self,
        input: &[f64],
        output: f64,
        Workspace { scaled, scratch }: &mut Workspace,
    ) -> Result<(), Error> {
        scaled.clear();
        scaled.extend(self.scaling.scaled(input));
        for (place, Part { trend, kinky, .. }) in self.parts.iter_mut().enumerate() {
            let residual = output - self.trends[*trend].1.value(scaled, scratch);
            let kept = match self.has_own_envelope {
                true => residual,
                false => admissible(kinky, kinky.predict(scaled, 0..0)?, residual),
            };
            let sample = kinky.index().len();
            kinky.learn_one(scaled, kept)?;
            self.clipped
                .extend((place == 0 && kept != residual).then_some((sample, residual - kept)));
        }
        self.confinement.iter_mut().for_each(|confinement| confinement.widen(scaled, output));
        Ok(())
    }
}
