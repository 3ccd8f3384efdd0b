//! Second-order control-affine plants, and their feedback linearisation.

use base::check;

use super::{MAX_SIZE, Plant, PlantError, Sizes};
use crate::linear::{Inverter, row_times};
use crate::{Error, Failure};

/// The terms of a [`SecondOrderPlant`] at one state. All start as zeros. Gains are row by row.
#[derive(Debug)]
pub struct Terms<'a> {
    /// `a`.
    pub drift: &'a mut [f64],
    /// `b`.
    pub input_gain: &'a mut [f64],
    /// `â`: what the controller takes `a` to be.
    pub believed_drift: &'a mut [f64],
    /// `b̂`. It is read only with [`Knowledge::has_believed_gain`].
    pub believed_input_gain: &'a mut [f64],
}

impl Terms<'_> {
    /// Writes the entries of the terms, one term after another.
    pub fn fill(self, entries: impl IntoIterator<Item = f64>) {
        let terms = [self.drift, self.input_gain, self.believed_drift, self.believed_input_gain];
        terms.into_iter().flatten().zip(entries).for_each(|(place, entry)| *place = entry);
    }
}

/// What a plant declares about its [`Terms`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Knowledge {
    /// The controller does not know `b`, and uses `b̂` instead.
    pub has_believed_gain: bool,
    /// `a` does not depend on time. A bound on the tracking error needs this.
    pub is_steady: bool,
}

/// A plant `ẋ₁ = x₂`, `ẋ₂ = a(x) + b(x) u` (Eq. 22 and 23), and what its controller believes about it.
pub trait SecondOrderPlant {
    /// The degrees of freedom: the length of `x₁`, `x₂` and `u`. It must not change.
    fn degrees(&self) -> usize;

    /// Writes the terms at a time in seconds and a state.
    fn evaluate(&self, time: f64, state: &[f64], terms: Terms<'_>) -> Result<Knowledge, Failure>;
}

/// A second-order plant behind the inversion `u = b̂⁻¹(ν − â)`. Its input is the pseudo-control `ν`, and
/// it obeys `ẋ₂ = ν + ã`, where the drift is `ã = a − â + (b − b̂) u` (Eq. 26).
pub struct Linearised<'a, P: ?Sized> {
    plant: &'a P,
    /// The storage of the [`Terms`].
    terms: Vec<f64>,
    knowledge: Knowledge,
    /// The last `u`.
    input: Vec<f64>,
    inverter: Inverter,
    input_limit: Option<f64>,
    /// The last `u` was cut to that limit.
    is_saturated: bool,
}

#[inline(always)]
fn split(storage: &mut [f64], degrees: usize) -> Terms<'_> {
    let (drift, rest) = storage.split_at_mut(degrees);
    let (believed_drift, rest) = rest.split_at_mut(degrees);
    let (input_gain, rest) = rest.split_at_mut(degrees * degrees);
    Terms { drift, input_gain, believed_drift, believed_input_gain: &mut rest[..degrees * degrees] }
}

impl<'a, P: SecondOrderPlant + ?Sized> Linearised<'a, P> {
    /// The plant must have from 1 to 1,024 degrees of freedom.
    pub fn new(plant: &'a P) -> Result<Self, Error> {
        let degrees = plant.degrees();
        check::count("degrees", degrees, 1, MAX_SIZE)?;
        Ok(Self {
            plant,
            terms: vec![0.0; 2 * degrees * (1 + degrees)],
            knowledge: Knowledge::default(),
            input: vec![0.0; degrees],
            inverter: Inverter::new(degrees),
            input_limit: None,
            is_saturated: false,
        })
    }

    /// Keeps each entry of `u` within a limit, if one is given. The acceleration that this takes away is no part
    /// of the drift, since the controller knows what its actuator did.
    pub fn with_input_limit(self, input_limit: Option<f64>) -> Self {
        Self { input_limit, ..self }
    }

    /// Evaluates the plant, and writes `ẋ` and `ã` under the last `u`.
    fn rate_under_last_input(
        &mut self,
        time: f64,
        state: &[f64],
        rate: &mut [f64],
        drift: &mut [f64],
    ) -> Result<(), PlantError> {
        self.evaluate(time, state)?;
        self.write_drift(drift);
        let degrees = self.plant.degrees();
        let terms = split(&mut self.terms, degrees);
        for i in 0..degrees {
            rate[i] = state[degrees + i];
            rate[degrees + i] = terms.believed_drift[i]
                + row_times(terms.believed_input_gain, i, &self.input)
                + drift[i];
        }
        Ok(())
    }

    /// Evaluates the plant, and leaves `a − â` in place of `a`, `b − b̂` in place of `b`, and in place of
    /// `b̂` the gain that the controller uses.
    #[inline(always)]
    fn evaluate(&mut self, time: f64, state: &[f64]) -> Result<(), PlantError> {
        let degrees = self.plant.degrees();
        let storage = &mut self.terms[..2 * degrees * (1 + degrees)];
        storage.fill(0.0);
        self.knowledge = self
            .plant
            .evaluate(time, state, split(storage, degrees))
            .map_err(PlantError::Failed)?;
        let terms = split(storage, degrees);
        subtract(terms.drift, terms.believed_drift);
        if self.knowledge.has_believed_gain {
            subtract(terms.input_gain, terms.believed_input_gain);
        } else {
            terms.believed_input_gain.copy_from_slice(terms.input_gain);
        }
        Ok(())
    }

    /// Writes `ã`, from the last evaluation and the last `u`.
    #[inline(always)]
    fn write_drift(&mut self, drift: &mut [f64]) {
        let degrees = self.plant.degrees();
        let errors = split(&mut self.terms, degrees);
        for (row, (drift, &error)) in drift.iter_mut().zip(&*errors.drift).enumerate() {
            *drift = match self.knowledge.has_believed_gain {
                true => error + row_times(errors.input_gain, row, &self.input[..degrees]),
                false => error,
            };
        }
    }
}

#[inline(always)]
fn subtract(from: &mut [f64], values: &[f64]) {
    from.iter_mut().zip(values).for_each(|(from, value)| *from -= value);
}

impl<P: SecondOrderPlant + ?Sized> Plant for Linearised<'_, P> {
    #[inline(always)]
    fn sizes(&self) -> Sizes {
        let degrees = self.plant.degrees();
        Sizes { positions: degrees, velocities: degrees, inputs: degrees, drifts: degrees }
    }

    #[inline(always)]
    fn rate(
        &mut self,
        time: f64,
        state: &[f64],
        pseudo_control: &[f64],
        rate: &mut [f64],
        drift: &mut [f64],
    ) -> Result<(), PlantError> {
        self.evaluate(time, state)?;
        let degrees = self.plant.degrees();
        let Terms { believed_drift: demand, believed_input_gain: inverse, .. } =
            split(&mut self.terms, degrees);
        self.inverter.invert(inverse).ok_or(PlantError::SingularGain)?;
        demand.iter_mut().zip(pseudo_control).for_each(|(demand, nu)| *demand = nu - *demand);
        for (row, input) in self.input[..degrees].iter_mut().enumerate() {
            *input = row_times(inverse, row, demand);
        }
        if let Some(limit) = self.input_limit {
            self.is_saturated = self.input.iter().any(|input| input.abs() > limit);
            if self.is_saturated {
                self.input.iter_mut().for_each(|input| *input = input.max(-limit).min(limit));
                return self.rate_under_last_input(time, state, rate, drift);
            }
        }
        self.write_drift(drift);
        for i in 0..degrees {
            rate[i] = state[degrees + i];
            rate[degrees + i] = pseudo_control[i] + drift[i];
        }
        Ok(())
    }

    /// The actuator holds `u`, and not `ν`.
    fn rate_within_step(
        &mut self,
        time: f64,
        state: &[f64],
        _pseudo_control: &[f64],
        rate: &mut [f64],
        drift: &mut [f64],
    ) -> Result<(), PlantError> {
        self.rate_under_last_input(time, state, rate, drift)
    }

    #[inline(always)]
    fn drift_before_input(
        &mut self,
        step: usize,
        time: f64,
        state: &[f64],
        drift: &mut [f64],
    ) -> Result<(), PlantError> {
        if step == 0 {
            self.input.fill(0.0);
        }
        self.evaluate(time, state)?;
        self.write_drift(drift);
        Ok(())
    }

    #[inline(always)]
    fn is_steady(&self) -> bool {
        self.knowledge.is_steady && !self.knowledge.has_believed_gain && !self.is_saturated
    }
}
