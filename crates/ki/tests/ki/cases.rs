//! Random functions whose constants are known exactly, and awkward samples of them.

use std::f64::consts::TAU;

use base::random::Stream;
use ki::{Axis, Norm, Real, Settings};

/// `Σ a sin(w · x + φ) + bowl · ‖x‖² / 2`. One wave or the bowl alone attains the constants.
pub struct Function {
    waves: Vec<(f64, Vec<f64>, f64)>,
    bowl: f64,
}

/// The constants hold while every input is within this of 0.
const REACH: f64 = 2.0;

impl Function {
    pub fn at<F: Real>(&self, x: &[F]) -> f64 {
        let wave = |(amplitude, rates, phase): &(f64, Vec<f64>, f64)| {
            amplitude * rates.iter().zip(x).fold(*phase, |sum, (w, &x)| sum + w * x.into()).sin()
        };
        let squares: f64 = x.iter().map(|&x| x.into().powi(2)).sum();
        self.waves.iter().map(wave).sum::<f64>() + 0.5 * self.bowl * squares
    }

    /// The mean in a box, in closed form.
    pub fn mean<F: Real>(&self, low: &[F], high: &[F]) -> f64 {
        let sides = || low.iter().zip(high).map(|(&low, &high)| (low.into(), high.into()));
        let wave = |(amplitude, rates, phase): &(f64, Vec<f64>, f64)| {
            let (mut factor, mut angle) = (*amplitude, *phase);
            for (w, (low, high)) in rates.iter().zip(sides()) {
                let half = 0.5 * w * (high - low);
                factor *= if half == 0.0 { 1.0 } else { half.sin() / half };
                angle += 0.5 * w * (low + high);
            }
            factor * angle.sin()
        };
        let squares: f64 = sides().map(|(a, b)| (a * a + a * b + b * b) / 3.0).sum();
        self.waves.iter().map(wave).sum::<f64>() + 0.5 * self.bowl * squares
    }

    pub fn slopes(&self, inputs: usize) -> Vec<f64> {
        let of_waves = |k: usize| self.waves.iter().map(|(a, w, _)| (a * w[k]).abs()).sum::<f64>();
        (0..inputs).map(|k| of_waves(k) + REACH * self.bowl.abs()).collect()
    }

    /// The sum of the magnitudes in each row of the Hessian.
    fn curvatures(&self, inputs: usize) -> Vec<f64> {
        let of_wave = |(a, w, _): &(f64, Vec<f64>, f64), k: usize| {
            (a * w[k]).abs() * w.iter().map(|w| w.abs()).sum::<f64>()
        };
        let row = |k| self.waves.iter().map(|wave| of_wave(wave, k)).sum::<f64>();
        (0..inputs).map(|k| row(k) + self.bowl.abs()).collect()
    }

    fn curvature(&self) -> f64 {
        let of_wave =
            |(a, w, _): &(f64, Vec<f64>, f64)| a.abs() * w.iter().map(|w| w * w).sum::<f64>();
        self.waves.iter().map(of_wave).sum::<f64>() + self.bowl.abs()
    }
}

/// A function, true settings for it, and samples in the unit cube.
pub struct Case<F> {
    pub function: Function,
    pub dimension: usize,
    /// Without the curvature.
    pub plain: Settings<F>,
    pub settings: Settings<F>,
    pub noise: f64,
    pub outliers: usize,
    pub inputs: Vec<F>,
    pub outputs: Vec<F>,
    pub random: Stream,
}

fn rounded_up<F: Real>(values: &[f64]) -> Vec<F> {
    values.iter().map(|&value| F::at_least(value)).collect()
}

impl<F: Real> Case<F> {
    pub fn new(name: &str, number: usize, max_inputs: usize, has_outliers: bool) -> Self {
        let mut random = Stream::named([name, &number.to_string()]);
        let dimension = 1 + random.below(max_inputs);
        let waves = random.below(3);
        let bowl = if waves == 0 { [-3.0, 0.0, 3.0][random.below(3)] } else { 0.0 };
        let is_periodic = waves > 0 && random.below(4) == 0;
        let is_last_unused = waves > 0 && dimension > 1 && random.below(4) == 0;
        let mut wave = |_| {
            let mut rates: Vec<f64> = (0..dimension).map(|_| random.uniform(-4.0, 4.0)).collect();
            rates[0] = if is_periodic { TAU } else { rates[0] };
            rates[dimension - 1] *= f64::from(!is_last_unused);
            (random.uniform(0.2, 2.0), rates, random.uniform(0.0, TAU))
        };
        let function = Function { waves: (0..waves).map(&mut wave).collect(), bowl };

        let noise = [0.0, 0.0, 1e-4, 0.05][random.below(4)];
        let outliers = if has_outliers && random.below(4) == 0 { 1 + random.below(3) } else { 0 };
        let slopes = function.slopes(dimension);
        let length = slopes.iter().map(|slope| slope * slope).sum::<f64>().sqrt();
        let mut plain = Settings::new(dimension).noise_bound(F::at_least(noise)).outliers(outliers);
        plain = match random.below(3) {
            0 => plain.slopes(&rounded_up(&slopes)),
            1 => plain.fixed_lipschitz(F::at_least(slopes.iter().sum())),
            _ => plain.lipschitz(F::at_least(length + 1e-9)).norm(Norm::Euclidean),
        };
        if is_periodic {
            plain = plain.axis(0, Axis::Periodic(F::one()));
        }
        let settings = match random.below(3) {
            0 => plain.clone(),
            1 => plain.clone().curvature(F::at_least(function.curvature())),
            _ => plain.clone().curvatures(&rounded_up(&function.curvatures(dimension))),
        };
        let inputs = design(&mut random, dimension);
        let mut case = Self {
            function,
            dimension,
            plain,
            settings,
            noise,
            outliers,
            inputs,
            outputs: Vec::new(),
            random,
        };
        case.outputs = case.inputs.clone().chunks(dimension).map(|x| case.measure(x)).collect();
        for _ in 0..case.random.below(outliers + 1) {
            let row = case.random.below(case.outputs.len());
            let size = [0.01, 0.3, 3.0, 1e6][case.random.below(4)] * case.random.uniform(-1.0, 1.0);
            case.outputs[row] = case.outputs[row] + F::nearest(size);
        }
        case
    }

    /// The noise is often at its bound.
    pub fn measure(&mut self, x: &[F]) -> F {
        F::nearest(
            self.function.at(x) + self.noise * self.random.uniform(-2.0, 2.0).clamp(-1.0, 1.0),
        )
    }

    pub fn point(&mut self, low: f64, high: f64) -> Vec<F> {
        (0..self.dimension).map(|_| F::nearest(self.random.uniform(low, high))).collect()
    }

    /// A box that may reach beyond the samples, and may have sides of no length.
    pub fn region(&mut self) -> (Vec<F>, Vec<F>) {
        let low = self.point(-0.5, 0.9);
        let mut side = || F::nearest(self.random.uniform(-0.1, 1.0).max(0.0));
        let high = low.iter().map(|&low| low + side()).collect();
        (low, high)
    }
}

/// Scattered, collinear, gridded, repeated or nearly repeated inputs.
fn design<F: Real>(random: &mut Stream, dimension: usize) -> Vec<F> {
    let count = [1, 2, 5, 30, 200][random.below(5)];
    let kind = random.below(5);
    let anchors: Vec<Vec<f64>> =
        (0..4).map(|_| (0..dimension).map(|_| random.unit()).collect()).collect();
    let mut inputs = Vec::new();
    for _ in 0..count {
        let along = random.unit();
        let anchor = &anchors[random.below(4)];
        inputs.extend((0..dimension).map(|k| {
            F::nearest(match kind {
                0 => random.unit(),
                1 => anchors[0][k] + along * (anchors[1][k] - anchors[0][k]),
                2 => random.below(5) as f64 / 4.0,
                3 => anchor[k],
                _ => anchor[k] + 30.0 * F::epsilon().into() * random.unit(),
            })
        }));
    }
    inputs
}
