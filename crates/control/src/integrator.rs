//! From a plant's rate to its next state.

use base::math::add_scaled;

/// How a state is advanced through one step, in which the input is held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Integrator {
    /// Euler's method. The paper and its tracking bounds assume this.
    #[default]
    Euler,
    /// The classical Runge–Kutta method of the fourth order.
    Rk4,
}

impl Integrator {
    /// Writes the `next` state, given the `rate` at the start. `rate_at` takes the time since then and a state,
    /// and writes the rate there. `scratch` is twice as long as the state.
    #[inline(always)]
    pub fn advance<E>(
        self,
        (state, rate): (&[f64], &[f64]),
        time_step: f64,
        mut rate_at: impl FnMut(f64, &[f64], &mut [f64]) -> Result<(), E>,
        scratch: &mut [f64],
        next: &mut [f64],
    ) -> Result<(), E> {
        next.copy_from_slice(state);
        if self == Self::Euler {
            add_scaled(next, time_step, rate);
            return Ok(());
        }
        let (stage, stage_rate) = scratch.split_at_mut(state.len());
        stage_rate.copy_from_slice(rate);
        add_scaled(next, time_step / 6.0, rate);
        for (share, weight) in [(0.5, 3.0), (0.5, 3.0), (1.0, 6.0)] {
            stage.copy_from_slice(state);
            add_scaled(stage, share * time_step, stage_rate);
            rate_at(share * time_step, stage, stage_rate)?;
            add_scaled(next, time_step / weight, stage_rate);
        }
        Ok(())
    }
}
