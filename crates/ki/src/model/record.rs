//! The serialised form of a [`Model`]: its settings, what it learnt, and its samples.
//!
//! No result depends on the shape of the index, so that is built afresh. Infinite values are `None`,
//! since JSON has none.

use alloc::vec::Vec;

use base::check;
use serde::{Deserialize, Serialize};

use crate::constant::Learnt;
use crate::index::Rows;
use crate::settings::Prior;
use crate::{Axis, Error, Model, Norm, Real, Settings};

const VERSION: usize = 1;

/// Implements serde's traits for a learner, through `$record::of` and `$record::restore`.
macro_rules! serialise_as {
    ($learner:ident, $record:ident) => {
        impl<F: Real + Serialize> Serialize for $learner<F> {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $record::of(self).map_err(serde::ser::Error::custom)?.serialize(serializer)
            }
        }

        impl<'de, F: Real + Deserialize<'de>> Deserialize<'de> for $learner<F> {
            fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
                $record::deserialize(source)?.restore().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serialise_as;

serialise_as!(Model, ModelRecord);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelRecord<F> {
    version: usize,
    output_count: usize,
    norm: Norm,
    exponent: F,
    weights: Vec<F>,
    axes: Vec<Axis<F>>,
    bounds: (Option<F>, Option<F>),
    #[serde(default = "Vec::new")]
    curvatures: Vec<F>,
    #[serde(default)]
    outliers: usize,
    /// The numbers of the samples that are known to be gross errors.
    #[serde(default)]
    set_aside: Vec<u64>,
    #[serde(default = "Option::default")]
    subtracted: Option<F>,
    is_fixed: bool,
    start_lipschitz: F,
    start_noise_bound: F,
    threshold: F,
    lipschitz: F,
    noise_gap: F,
    next_number: u64,
    /// The samples' numbers, strictly rising. The rows of `inputs` and `outputs` are in this order.
    pub numbers: Vec<u64>,
    pub inputs: Vec<F>,
    outputs: Vec<F>,
}

/// Fails unless a condition on a field holds.
pub(crate) fn require(field: &'static str, holds: bool) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::Damaged(field))
}

/// Whether a value could be the size of a difference between two numbers within [`Real::LIMIT`].
pub(crate) fn is_magnitude<F: Real>(value: F) -> bool {
    (0.0..=4.0 * F::LIMIT).contains(&value.into())
}

pub(crate) fn if_finite<F: Real>(value: F) -> Option<F> {
    value.is_finite().then_some(value)
}

impl<F: Real> Model<F> {
    /// A stored constant and noise gap, if this model's settings could have led to them.
    pub(crate) fn restore_learnt(&self, lipschitz: F, gap: F) -> Result<Learnt<F>, Error> {
        let has_risen = !self.rule.is_fixed && lipschitz > self.start;
        require("lipschitz", lipschitz == self.start || has_risen)?;
        require("noise_gap", is_magnitude(gap))?;
        Learnt { lipschitz, gap }.checked()
    }
}

impl<F: Real> ModelRecord<F> {
    pub fn of(model: &Model<F>) -> Result<Self, Error> {
        let geometry = &model.tree.geometry;
        let (low, high) = match model.prior {
            _ if geometry.metric.is_some() => return Err(Error::NotSerialisable("metric")),
            _ if model.noise_fn.is_some() => return Err(Error::NotSerialisable("noise_bound_fn")),
            Prior::Varying(_) => return Err(Error::NotSerialisable("bounds_fn")),
            Prior::Constant(low, high) => (low, high),
        };
        let (inputs, outputs) = model.samples();
        Ok(Self {
            version: VERSION,
            output_count: model.outputs(),
            norm: geometry.norm,
            exponent: geometry.exponent,
            weights: geometry.inputs.iter().map(|input| input.weight).collect(),
            axes: geometry.inputs.iter().map(|input| input.axis).collect(),
            bounds: (if_finite(low), if_finite(high)),
            curvatures: model.curvatures.clone(),
            outliers: model.gross_errors.allowed,
            set_aside: model.gross_errors.numbers.clone(),
            subtracted: Some(model.subtracted),
            is_fixed: model.rule.is_fixed,
            start_lipschitz: model.start,
            start_noise_bound: model.least_noise_bound,
            threshold: model.rule.allowance.unwrap_or_default(),
            lipschitz: model.learnt.lipschitz,
            noise_gap: model.learnt.gap,
            next_number: model.next_number,
            numbers: model.numbers(),
            inputs,
            outputs,
        })
    }

    pub fn restore(&self) -> Result<Model<F>, Error> {
        let mut model = self.settings()?.build()?;
        self.fill(&mut model)?;
        model.tree.raise_slope(model.learnt.lipschitz);
        Ok(model)
    }

    /// The settings, apart from those that [`fill`](Self::fill) restores. Building checks them.
    pub fn settings(&self) -> Result<Settings<F>, Error> {
        check::count("version", self.version, VERSION, VERSION)?;
        let (low, high) = self.bounds;
        let mut settings = Settings::new(self.axes.len())
            .outputs(self.output_count)
            .norm(self.norm)
            .exponent(self.exponent)
            .weights(&self.weights)
            .bounds(low.unwrap_or(F::neg_infinity()), high.unwrap_or(F::infinity()))
            .lipschitz(self.start_lipschitz)
            .noise_bound(self.start_noise_bound);
        if !self.curvatures.is_empty() {
            settings = settings.curvatures(&self.curvatures);
        }
        if self.outliers > 0 {
            settings = settings.fixed_lipschitz(self.start_lipschitz).outliers(self.outliers);
        }
        Ok((0..).zip(&self.axes).fold(settings, |settings, (at, &axis)| settings.axis(at, axis)))
    }

    /// Fills an empty model that was built from [`settings`](Self::settings). The tree's slope stays
    /// at `L_start`.
    pub fn fill(&self, model: &mut Model<F>) -> Result<(), Error> {
        self.check_samples()?;
        require("threshold", is_magnitude(self.threshold))?;
        model.subtracted = self.subtracted.unwrap_or_default();
        require("subtracted", is_magnitude(model.subtracted))?;
        model.rule.is_fixed = self.is_fixed;
        model.rule.allowance = Some(self.threshold);
        model.learnt = model.restore_learnt(self.lipschitz, self.noise_gap)?;
        model.next_number = self.next_number;
        if !self.numbers.is_empty() {
            let rows =
                Rows { inputs: &self.inputs, outputs: &self.outputs, noise: &[], first_tag: 0 };
            model.tree.build(&rows, self.numbers.len());
            model.tree.retag(|row| self.numbers[row as usize] as u32);
        }
        for &number in &self.set_aside {
            let row =
                self.numbers.binary_search(&number).map_err(|_| Error::Damaged("set_aside"))?;
            let inputs = &self.inputs[row * model.inputs()..][..model.inputs()];
            let outputs = &self.outputs[row * model.outputs()..][..model.outputs()];
            require("set_aside", self.outliers > 0 && model.tree.remove(number as u32, inputs))?;
            model.set_aside(number, &Rows { inputs, outputs, noise: &[], first_tag: 0 });
        }
        if !self.set_aside.is_empty() {
            model.tree.refresh(model.tree.slope);
        }
        Ok(())
    }

    fn check_samples(&self) -> Result<(), Error> {
        let count = check::rows_within("inputs", &self.inputs, self.weights.len(), F::LIMIT)?;
        check::count("samples", count, 0, super::MAX_SAMPLES)?;
        check::length("outputs", self.outputs.len(), count.saturating_mul(self.output_count))?;
        check::rows_within("outputs", &self.outputs, self.output_count, F::LIMIT)?;
        let mut weighted = self.inputs.iter().zip(self.weights.iter().cycle());
        require("weights", weighted.all(|(x, &weight)| is_magnitude(weight * x.abs())))?;
        require("next_number", self.next_number < 1 << 63)?;
        // The index tells samples apart by the low 32 bits of their numbers.
        let range = self.next_number.saturating_sub(1 << 32)..self.next_number;
        require("numbers", self.numbers.len() == count && self.numbers.is_sorted_by(|a, b| a < b))?;
        require("numbers", self.numbers.iter().all(|number| range.contains(number)))
    }
}
