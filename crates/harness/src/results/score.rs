//! Means and ratios of results, in which a diverged run never helps its own method.

/// A measure of a run, or a mean or ratio of such.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Score {
    /// Never NaN.
    Number(f64),
    /// Worse than any number: the infinity on the measure's bad side.
    Diverged(f64),
    /// Divergence leaves it open, as when both sides of a ratio diverged. It counts for neither
    /// side.
    Undecided,
    /// There is no number.
    Missing,
}

impl From<f64> for Score {
    fn from(value: f64) -> Self {
        if value.is_nan() { Self::Missing } else { Self::Number(value) }
    }
}

impl Score {
    /// It has diverged if any of them has, however good the others are.
    pub fn geometric_mean(scores: &[Self]) -> Self {
        if let [only] = scores {
            return *only;
        }
        if scores.contains(&Self::Missing) {
            return Self::Missing;
        }
        let mut sum = 0.0;
        for score in scores {
            let Self::Number(value) = score else { return *score };
            sum += value.ln();
        }
        Self::from((sum / scores.len() as f64).exp())
    }

    /// Divided by the value at other settings. A diverged baseline would make any result look good.
    pub fn relative_to(self, baseline: Self) -> Self {
        match (self, baseline) {
            (Self::Missing, _) | (_, Self::Missing) => Self::Missing,
            (_, Self::Diverged(_) | Self::Undecided) => Self::Undecided,
            (Self::Number(_), _) => self.over(baseline),
            _ => self,
        }
    }

    /// Divided by a rival's. Two zeros or two infinities are a tie. A negative rival gives no
    /// ratio, since dividing by it would reverse the order.
    pub fn over(self, rival: Self) -> Self {
        match (self, rival) {
            (Self::Missing, _) | (_, Self::Missing) => Self::Missing,
            (Self::Undecided, _) | (_, Self::Undecided) => Self::Undecided,
            (Self::Diverged(_), Self::Diverged(_)) => Self::Undecided,
            (Self::Diverged(worst), _) => Self::Number(worst.max(0.0)),
            (_, Self::Diverged(worst)) => Self::Number((-worst).max(0.0)),
            (_, Self::Number(theirs)) if theirs < 0.0 => Self::Missing,
            (Self::Number(ours), Self::Number(theirs)) if ours == theirs => Self::Number(1.0),
            (Self::Number(ours), Self::Number(theirs)) => Self::from(ours / theirs.abs()),
        }
    }

    /// The value to compare with a limit, if there is one.
    pub fn value(self) -> Option<f64> {
        match self {
            Self::Number(value) | Self::Diverged(value) => Some(value),
            Self::Undecided | Self::Missing => None,
        }
    }
}
