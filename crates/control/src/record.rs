//! What a run leaves behind.

use crate::{Measures, Sizes, Snapshot};

/// One step of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step<'a> {
    /// The loop at the start of the step.
    pub start: Snapshot<'a>,
    /// The controller's command. For a [`Linearised`](crate::Linearised) plant it is `ν`.
    pub input: &'a [f64],
    /// The true drift.
    pub drift: &'a [f64],
    /// The drift that the controller expected.
    pub prediction: &'a [f64],
    /// The controller's bound on every entry of the tracking error.
    pub error_bound: Option<f64>,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// It took every step.
    Completed(Measures),
    /// After its last recorded step a state was not finite, or exceeded 1e6.
    Diverged,
}

/// The record of a simulation.
#[derive(Clone, Debug)]
pub struct Run {
    /// How it ended.
    pub outcome: Outcome,
    pub(crate) sizes: Sizes,
    /// What [`Step::append_to`] wrote for each step.
    pub(crate) rows: Vec<f64>,
}

impl Step<'_> {
    /// The number of values that [`append_to`](Self::append_to) writes.
    pub(crate) fn width(sizes: Sizes) -> usize {
        2 + 4 * sizes.states() + sizes.inputs + 2 * sizes.drifts
    }

    pub(crate) fn append_to(&self, rows: &mut Vec<f64>) {
        let Snapshot { time, state, reference, reference_rate, error, .. } = self.start;
        rows.extend([time, self.error_bound.unwrap_or(f64::NAN)]);
        for part in
            [state, reference, reference_rate, error, self.input, self.drift, self.prediction]
        {
            rows.extend_from_slice(part);
        }
    }
}

impl Run {
    /// The steps taken.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = Step<'_>> + DoubleEndedIterator + Clone {
        let states = self.sizes.states();
        let Sizes { inputs, drifts, .. } = self.sizes;
        self.rows.chunks_exact(Step::width(self.sizes)).enumerate().map(move |(step, row)| {
            let mut rest = &row[2..];
            let [state, reference, reference_rate, error, input, drift, prediction] =
                [states, states, states, states, inputs, drifts, drifts]
                    .map(|length| rest.split_off(..length).unwrap_or_default());
            let start = Snapshot { step, time: row[0], state, reference, reference_rate, error };
            Step {
                start,
                input,
                drift,
                prediction,
                error_bound: Some(row[1]).filter(|x| !x.is_nan()),
            }
        })
    }
}
