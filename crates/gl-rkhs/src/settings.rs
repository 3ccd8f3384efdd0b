use base::check;

use crate::{Candidates, Error};

/// How a candidate is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Selector {
    /// The criterion's pick for each of 25 values of `τ`, and among those picks the least
    /// [`score`](crate::Candidate::score). With several widths and five or more inputs, the criterion
    /// compares few widths, so the score chooses among all candidates. The theorem covers neither.
    #[default]
    Tuned,
    /// The paper's criterion.
    Lepski {
        /// The penalty for each unit of radius, at least 0. The theory's is
        /// [`theory_tau`](crate::theory_tau).
        tau: f64,
        /// The margin by which the variance part outweighs the allowance in the bias part. Positive.
        nu: f64,
    },
    /// The least error on a random share of the samples, when fitted to the others.
    HoldOut {
        /// Between 0 and 1.
        share: f64,
    },
    /// The least error over random folds, each when fitted to the others.
    KFold {
        /// From 2 to the number of samples.
        folds: usize,
    },
    /// The least `mean squared residual / (1 − df/n)²`.
    Generalised,
}

/// How the Gram matrix is factorised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Solver {
    /// Whichever is quicker for each width.
    #[default]
    Automatic,
    /// A full eigendecomposition.
    Dense,
    /// A pivoted Cholesky factor, accurate to 1e-8 of the kernel's height, and then its small
    /// eigenproblem.
    LowRank,
}

/// The settings of a fit. The defaults need nothing to be known about the data.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The fits to choose among.
    pub candidates: Candidates,
    /// How one of them is chosen.
    pub selector: Selector,
    /// Known bounds on the output, to which predictions are clipped. By default the automatic
    /// candidates clip to the range of the outputs, and the others do not clip.
    pub clip: Option<(f64, f64)>,
    /// The factorisation.
    pub solver: Solver,
    /// For the random splits of hold-out and k-fold selection.
    pub seed: u64,
    /// About the most memory to use, in megabytes. By default 2,000.
    pub memory_limit: usize,
}

impl Default for Settings {
    fn default() -> Self {
        let (candidates, selector, solver) = Default::default();
        Self { candidates, selector, clip: None, solver, seed: 0, memory_limit: 2000 }
    }
}

impl Settings {
    /// Checks what can be checked without data, as a fit does first.
    pub fn validate(&self) -> Result<(), Error> {
        match self.selector {
            Selector::Lepski { tau, nu } => {
                check::non_negative("tau", tau).and(check::positive("nu", nu))?
            }
            Selector::HoldOut { share } => check::fraction("share", share)?,
            Selector::KFold { folds } => check::count("folds", folds, 2, 1_000_000)?,
            Selector::Tuned | Selector::Generalised => {}
        }
        if let Some((low, high)) = self.clip {
            let holds = low <= high && low < f64::INFINITY && high > f64::NEG_INFINITY;
            check::setting("clip", low, holds, "a lower bound that is at most the upper")?;
        }
        self.candidates.validate()
    }
}
