/// The errors of some predictions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scores {
    /// The root of the mean squared error.
    pub rms_error: f64,
    /// The largest absolute error.
    pub max_error: f64,
}

impl Scores {
    /// Compares predictions with the truth, pair by pair.
    pub fn of(predictions: &[f64], truth: &[f64]) -> Self {
        let errors = || predictions.iter().zip(truth).map(|(a, b)| (a - b).abs());
        let mean_square = errors().map(|error| error * error).sum::<f64>() / errors().len() as f64;
        Self { rms_error: mean_square.sqrt(), max_error: errors().fold(0.0, f64::max) }
    }
}
