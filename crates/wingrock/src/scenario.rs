//! A drift that changes during a flight.

use crate::{Matrix, Plant, State, Vector, WingRock};

/// A plant whose drift may be multiplied from some time on.
#[derive(Clone, Debug)]
pub struct Changing<P> {
    pub(crate) plant: P,
    /// The time and the factor.
    pub(crate) change: Option<(f64, f64)>,
}

/// The plant of the paper's flights.
pub type Aircraft = Changing<WingRock>;

impl<P: Plant<M>, const M: usize> Plant<M> for Changing<P> {
    fn drift(&self, time: f64, state: &State<M>) -> Vector<M> {
        let factor = self.change.filter(|change| time >= change.0).map_or(1.0, |change| change.1);
        self.plant.drift(time, state) * factor
    }

    fn input_gain(&self, state: &State<M>) -> Matrix<M> {
        self.plant.input_gain(state)
    }

    fn believed_drift(&self, state: &State<M>) -> Vector<M> {
        self.plant.believed_drift(state)
    }

    fn believed_input_gain(&self, state: &State<M>) -> Option<Matrix<M>> {
        self.plant.believed_input_gain(state)
    }

    fn is_steady(&self) -> bool {
        self.change.is_none() && self.plant.is_steady()
    }
}
