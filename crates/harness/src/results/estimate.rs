//! The mean or the median of some runs, with its 95% interval.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use super::score::Score;
use super::sign_test::Sample;

/// How trials are summarised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Statistic {
    /// With Student's interval. One diverged run leaves no mean.
    Mean,
    /// With the sign test's interval. A diverged run counts as the worst.
    Median,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Estimate {
    pub centre: Option<f64>,
    /// There is none with too few runs, or without noise.
    pub interval: Option<(f64, f64)>,
}

impl Estimate {
    /// A missing score leaves no estimate, since the others may be the easy cases.
    pub(super) fn new(statistic: Statistic, scores: &[Score], is_noisy: bool) -> Self {
        let estimate = match statistic {
            _ if scores.contains(&Score::Missing) => None,
            Statistic::Mean => mean(scores),
            Statistic::Median => Sample::new(scores.iter().map(|score| score.value()))
                .map(|sample| (sample.median(), sample.interval())),
        };
        let (centre, interval) = estimate.unzip();
        Self { centre, interval: interval.flatten().filter(|_| is_noisy) }
    }
}

fn mean(scores: &[Score]) -> Option<(f64, Option<(f64, f64)>)> {
    let number = |score: &Score| if let Score::Number(x) = *score { Some(x) } else { None };
    let values: Vec<f64> = scores.iter().map(number).collect::<Option<_>>()?;
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let half_width = StudentsT::new(0.0, 1.0, count - 1.0)
        .map(|t| t.inverse_cdf(0.975) * values.std_dev() / count.sqrt());
    let half_width = half_width.ok().filter(|half| half.is_finite());
    (!mean.is_nan()).then(|| (mean, half_width.map(|half| (mean - half, mean + half))))
}

/// The fewest significant digits, from three, at which two numbers print differently if they differ.
pub(crate) fn digits_to_tell_apart(a: f64, b: f64) -> usize {
    let rounded = tables::Value::rounded;
    (3..17).find(|&digits| a == b || rounded(a, digits) != rounded(b, digits)).unwrap_or(17)
}

#[cfg(test)]
mod tests {
    use base::random::Stream;

    use super::*;

    /// The sign test's interval for 12 values has a level of 96.1%.
    #[test]
    fn intervals_cover_at_their_level() {
        let mut random = Stream::named(["intervals"]);
        for (statistic, level) in [(Statistic::Mean, 0.95), (Statistic::Median, 0.961)] {
            let covers = |_: &usize| {
                let scores: Vec<_> = (0..12).map(|_| Score::Number(random.normal())).collect();
                let (low, high) = Estimate::new(statistic, &scores, true).interval.unwrap();
                low < 0.0 && 0.0 < high
            };
            let share = (0..10_000).filter(covers).count() as f64 / 1e4;
            assert!((share - level).abs() < 0.007, "{statistic:?}: {share}");
        }
    }

    #[test]
    fn a_diverged_run_never_helps() {
        let scores = [Score::Number(1.0), Score::Number(2.0), Score::Diverged(f64::INFINITY)];
        assert_eq!(Estimate::new(Statistic::Mean, &scores, true).centre, None);
        assert_eq!(Estimate::new(Statistic::Median, &scores, true).centre, Some(2.0));
    }
}
