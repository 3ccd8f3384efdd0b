//! Fits are accurate, and their bounds hold, under default settings.

mod awkward_tables;
mod column_kinds;
mod coverage;
mod exact;
mod gross_errors;
mod monotone;
mod weights;

use base::random::Stream;
use lacki_models::{Data, Evaluation, Fitted, Metadata, Method, Recipe, UNWATCHED};

/// Every method but the paper's rule.
const TUNED: [&str; 5] = ["auto", "gp", "gl", "linear", "rbfn"];

fn wave(x: &[f64], noise: f64) -> f64 {
    (3.0 * x[0]).sin() + x[1] + 0.1 * noise
}

#[derive(Clone)]
struct Table {
    inputs: Vec<f64>,
    dimension: usize,
    outputs: Vec<f64>,
}

impl Table {
    /// Uniform inputs on the unit cube. `output` also gets a standard normal draw.
    fn draw(
        name: &str,
        rows: usize,
        dimension: usize,
        output: impl Fn(&[f64], f64) -> f64,
    ) -> Self {
        let mut random = Stream::named([name]);
        let inputs: Vec<f64> = (0..rows * dimension).map(|_| random.unit()).collect();
        let outputs = inputs.chunks(dimension).map(|x| output(x, random.normal())).collect();
        Self { inputs, dimension, outputs }
    }

    fn data(&self) -> Data<'_> {
        Data { inputs: &self.inputs, dimension: self.dimension, outputs: &self.outputs }
    }

    fn fit(&self, method: &str) -> Fitted {
        self.fit_with(method, Metadata::default())
    }

    fn fit_with(&self, method: &str, metadata: Metadata<'_>) -> Fitted {
        Recipe { method: Method::named(method).unwrap(), ..Recipe::default() }
            .fit_with(self.data(), metadata, UNWATCHED)
            .unwrap()
    }

    fn evaluate(&self, model: &Fitted) -> Evaluation {
        let estimates = model.estimate(&self.inputs, 0.95).unwrap();
        Evaluation { nominal_coverage: 0.95, estimates, measured: self.outputs.clone() }
    }

    fn error(&self, model: &Fitted) -> f64 {
        self.evaluate(model).scores().rms_error
    }

    /// Replaces each value of one input.
    fn recoded(mut self, input: usize, mut value: impl FnMut(&[f64]) -> f64) -> Self {
        self.inputs.chunks_mut(self.dimension).for_each(|x| x[input] = value(x));
        self
    }

    fn with_column(&self, value: impl Fn(usize, &[f64]) -> f64) -> Self {
        let rows = self.inputs.chunks(self.dimension).enumerate();
        let inputs = rows.flat_map(|(row, x)| [x, &[value(row, x)]].concat()).collect();
        Self { inputs, dimension: self.dimension + 1, outputs: self.outputs.clone() }
    }
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values);
    values.iter().sum::<f64>() / values.len() as f64
}
