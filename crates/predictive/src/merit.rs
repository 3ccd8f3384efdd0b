//! How good a plan is.

use crate::local::Source;
use crate::{ControllerSettings, Error, Model, Tube};

/// A violation counts this many times less at each later step, since there is then more time to avert it.
const PATIENCE: f64 = 0.7;
/// In a safety filter, what the rest of the plan counts for, beside the change to the first input.
const CAUTION: f64 = 1e-4;
/// On the linearised model, plans keep this share of their tube further from the limits. One that keeps them there is
/// then likely to do so on the model itself.
const MARGIN: f64 = 0.1;
/// A plan that takes a state beyond this has run away.
const RUNAWAY: f64 = 1e30;

/// What a plan is to achieve, within the constraints.
#[derive(Clone, Copy)]
pub(crate) enum Aim<'a> {
    /// States near this reference.
    Track(&'a [f64]),
    /// A first input near this one, and then states far from their limits.
    Permit(&'a [f64]),
}

/// A lesser violation always wins.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Merit {
    pub violation: f64,
    cost: f64,
}

impl Merit {
    pub const WORST: Self = Self { violation: f64::INFINITY, cost: f64::INFINITY };
}

/// What plans are judged by.
pub(crate) struct Judge<'a> {
    pub model: &'a mut Model,
    pub settings: &'a ControllerSettings,
    pub aim: Aim<'a>,
}

/// By how much a range passes its limits, as a share of their span.
#[inline]
fn excess(centre: f64, radius: f64, (low, high): (f64, f64)) -> f64 {
    let beyond = (low - (centre - radius)).max(0.0) + (centre + radius - high).max(0.0);
    if beyond > 0.0 && (high - low).is_normal() { beyond / (high - low) } else { beyond }
}

#[inline]
fn weighted_squares(values: &[f64], targets: &[f64], weights: &[f64]) -> f64 {
    values
        .iter()
        .zip(targets)
        .zip(weights)
        .map(|((x, target), weight)| weight * (x - target) * (x - target))
        .sum()
}

/// The sum of the squared distances from some targets, each over the span of its limits. Those without one do not count.
fn scaled_squares(
    values: &[f64],
    targets: impl Iterator<Item = f64>,
    limits: &[(f64, f64)],
) -> f64 {
    let entries =
        values.iter().zip(targets).zip(limits).filter(|(_, (low, high))| (high - low).is_normal());
    entries
        .map(|((x, target), (low, high))| (x - target) / (high - low))
        .map(|distance| distance * distance)
        .sum()
}

impl Judge<'_> {
    /// The merit of a plan, whose tube it writes from the first row on. It gives up once that cannot be better than `to_beat`.
    pub fn assess(
        &mut self,
        plan: &[f64],
        tube: &mut Tube,
        mut source: Source<'_>,
        to_beat: Merit,
    ) -> Result<Merit, Error> {
        let settings = self.settings;
        let (states, inputs) = self.model.sizes();
        let margin = if let Source::Linearised(..) = source { MARGIN } else { 0.0 };
        // A model without samples has no finite tube. Its plans are then compared by their centres.
        let finite = |radius: f64| if radius.is_finite() { radius } else { 0.0 };
        // Where the tube does not count it may be huge, so the margin goes by that of the first step.
        let counted = |radius: f64, as_at_first: f64| match settings.uses_tube {
            true => (1.0 + margin) * finite(radius),
            false => margin * finite(as_at_first),
        };
        let mut merit = Merit { violation: 0.0, cost: 0.0 };
        let mut urgency = 1.0;
        for (step, input) in plan.chunks(inputs).enumerate() {
            self.model.extend(tube, step, input, &mut source)?;
            let [centres, radii] =
                [&tube.centres, &tube.radii].map(|rows| &rows[(step + 1) * states..][..states]);
            let mut violation = 0.0;
            for (at, (&radius, &limits)) in radii.iter().zip(&settings.state_limits).enumerate() {
                let as_at_first = (step + 1) as f64 * tube.radii[states + at];
                violation += excess(centres[at], counted(radius, as_at_first), limits);
                violation += f64::from(!radius.is_finite() && settings.uses_tube);
            }
            for (at, (&input, &limits)) in input.iter().zip(&settings.input_limits).enumerate() {
                violation +=
                    excess(input, counted(self.model.feedback_reach(tube, step, at), 0.0), limits);
            }
            merit.violation += urgency * violation;
            merit.cost += self.cost(step, input, centres);
            urgency = (PATIENCE * urgency).max(1e-6);
            if merit >= to_beat || centres.iter().any(|x| x.abs() > RUNAWAY) {
                return Ok(Merit::WORST);
            }
        }
        Ok(merit)
    }

    /// That of one step's input, and of the state that follows it.
    #[inline]
    fn cost(&self, step: usize, input: &[f64], state: &[f64]) -> f64 {
        let settings = self.settings;
        match self.aim {
            Aim::Track(reference) => {
                let weight =
                    if step + 1 == settings.horizon { settings.terminal_weight } else { 1.0 };
                weight * weighted_squares(state, reference, &settings.state_weights)
                    + weighted_squares(input, &settings.input_reference, &settings.input_weights)
            }
            Aim::Permit(wanted) => {
                let change = if step == 0 {
                    scaled_squares(input, wanted.iter().copied(), &settings.input_limits)
                } else {
                    0.0
                };
                let middles =
                    settings.state_limits.iter().map(|limits| limits.0.midpoint(limits.1));
                change + CAUTION * scaled_squares(state, middles, &settings.state_limits)
            }
        }
    }
}
