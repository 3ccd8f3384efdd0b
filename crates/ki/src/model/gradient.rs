//! The gradient at a query, from a local polynomial fit.
//!
//! The prediction itself is made of flat and steep pieces, so its own slope says little about that of
//! the function.

use alloc::vec;
use alloc::vec::Vec;

use base::{check, math};
use num_traits::Float;

use crate::index::{Found, Lowest, Selection, Term};
use crate::{Axis, Error, Model, Real};

/// The fit is quadratic in up to this many inputs, and linear in more.
const MAX_QUADRATIC_INPUTS: usize = 6;
/// Samples for each coefficient of the fit.
const SAMPLES_PER_COEFFICIENT: usize = 3;
/// The fit takes more samples while they are too noisy or lie in a line, up to this many.
const MAX_SAMPLES: usize = 1024;
/// The most by which the curvatures make the fit reach further along one input than along another.
const MAX_STRETCH: f64 = 5.0;
/// The samples span an input if the others explain at most all but this share of its spread.
const MIN_SPREAD: f64 = 1e-2;
/// Shrink towards 0 the linear and the quadratic coefficients that the samples do not determine. What
/// either kind could explain goes to the linear ones.
const RIDGES: [f64; 2] = [1e-9, 1e-5];

/// The inputs that vary and matter, each with its extent among the samples.
type Extents = [(usize, f64)];

/// The normal equations of a fit in offsets that are scaled to the unit ball.
struct LocalFit {
    size: usize,
    /// Row by row, each followed by its right-hand sides.
    matrix: Vec<f64>,
    /// The scaled distance of the furthest sample.
    radius: f64,
}

impl LocalFit {
    /// Solves the equations in place, by Gauss–Jordan elimination. Returns the least share of the
    /// spread of one of the first `inputs` offsets that those before it leave unexplained.
    fn solve(&mut self, inputs: usize) -> f64 {
        let width = self.matrix.len() / self.size;
        let total = self.matrix[0];
        let mut least_spread = f64::INFINITY;
        let mut pivot_row = Vec::new();
        for at in 0..self.size {
            let pivot = self.matrix[at * width + at].max(0.0);
            if (1..=inputs).contains(&at) {
                least_spread = least_spread.min(pivot * inputs as f64 / total);
            }
            let pivot =
                if at == 0 { pivot } else { pivot + RIDGES[usize::from(at > inputs)] * total };
            pivot_row.clear();
            pivot_row.extend(self.matrix[at * width..][..width].iter().map(|entry| entry / pivot));
            for row in self.matrix.chunks_mut(width) {
                math::add_scaled(row, -row[at], &pivot_row);
            }
            self.matrix[at * width..][..width].copy_from_slice(&pivot_row);
        }
        least_spread
    }

    fn coefficient(&self, feature: usize, output: usize) -> f64 {
        self.matrix[feature * (self.matrix.len() / self.size) + self.size + output]
    }
}

impl<F: Real> Model<F> {
    /// Estimates the function's gradient at a query, with one row for each output. It is no guarantee,
    /// but keeps within a given constant and the monotone directions. Along a direction in which the samples
    /// do not vary it is 0. Unlike a prediction, this allocates.
    pub fn gradient(&self, query: &[F]) -> Result<Vec<F>, Error> {
        self.check_input("query", query)?;
        check::count("inputs of a gradient", self.inputs(), 1, MAX_SAMPLES / 4)?;
        let extent = |column: usize| {
            let (low, high) = self.tree.range_of(column);
            high.into() - low.into()
        };
        let mut extents: Vec<(usize, f64)> = (0..self.inputs())
            .map(|input| (input, extent(input)))
            .filter(|&(input, extent)| extent > 0.0 && self.axes()[input].weight > F::zero())
            .collect();
        let mut gradient = vec![F::zero(); self.outputs() * self.inputs()];
        if extents.is_empty() {
            return Ok(gradient);
        }
        // How far the function can bend across the samples. With no bound, it is taken to be as a sine's period.
        let bend = match self.is_curved() {
            true => extents
                .iter()
                .map(|&(at, size)| 0.5 * self.curvatures[at].into() * size * size)
                .fold(0.0, f64::max),
            false => {
                10.0 * (0..self.outputs()).map(|at| extent(self.inputs() + at)).fold(0.0, f64::max)
            }
        };
        // The fit may reach further along an input in which the function bends less.
        for (input, extent) in extents.iter_mut().filter(|_| self.is_curved() && bend > 0.0) {
            let own_bend = 0.5 * self.curvatures[*input].into() * *extent * *extent;
            *extent *= Float::sqrt(bend / own_bend).min(MAX_STRETCH);
        }
        let inputs = extents.len();
        let size =
            1 + inputs + if inputs <= MAX_QUADRATIC_INPUTS { inputs * (inputs + 1) / 2 } else { 0 };
        let mut count = SAMPLES_PER_COEFFICIENT * size;
        let fit = loop {
            let mut fit = self.fit_near(query, &extents, size, count);
            let spans_inputs = fit.solve(inputs) > MIN_SPREAD;
            let rises_above_noise =
                bend * fit.radius * fit.radius >= 8.0 * self.noise_bound().into();
            if (spans_inputs && rises_above_noise) || count >= self.tree.len.min(MAX_SAMPLES) {
                break fit;
            }
            count = MAX_SAMPLES.min(3 * count);
        };
        for (output, row) in gradient.chunks_mut(self.inputs()).enumerate() {
            for (feature, &(input, extent)) in (1..).zip(&extents) {
                let slope = fit.coefficient(feature, output) / (extent * fit.radius);
                let (least, greatest) = self.slope_limits(input);
                row[input] = F::nearest(slope.max(least).min(greatest) + 0.0);
            }
        }
        Ok(gradient)
    }

    fn slope_limits(&self, input: usize) -> (f64, f64) {
        let geometry = &self.tree.geometry;
        let steepest = match self.has_given_constant()
            && geometry.metric.is_none()
            && geometry.exponent == F::one()
        {
            true => self.lipschitz().into() * geometry.inputs[input].weight.into(),
            false => F::LIMIT,
        };
        match geometry.inputs[input].axis {
            Axis::Rising => (0.0, steepest),
            Axis::Falling => (-steepest, 0.0),
            _ => (-steepest, steepest),
        }
    }

    /// Sets up a fit of `size` coefficients to the nearest `count` samples. Their weights fall to
    /// nearly 0 at the furthest, so that the fit changes smoothly with the query.
    fn fit_near(&self, query: &[F], extents: &Extents, size: usize, count: usize) -> LocalFit {
        let mut terms = vec![Term::default(); self.inputs()];
        for &(input, extent) in extents {
            terms[input].square = F::nearest((extent * extent).recip().min(F::LIMIT * F::LIMIT));
        }
        let mut space = vec![Found::default(); count];
        let mut nearest = Lowest::new(&mut space, F::infinity(), self.next_number as u32);
        self.tree.nearest(query, &terms, Selection::ALL, &mut nearest);
        let samples = nearest.found();
        let reach = samples.last().map_or(0.0, |last| last.score.into()).max(f64::MIN_POSITIVE);
        let radius = Float::sqrt(reach);

        let width = size + self.outputs();
        let mut matrix = vec![0.0; size * width];
        matrix[0] = f64::MIN_POSITIVE;
        let mut row = Vec::with_capacity(width);
        for sample in samples {
            row.clear();
            row.push(1.0);
            row.extend(extents.iter().map(|&(input, extent)| {
                let stored = self.tree.value_of(sample, input);
                self.axes()[input].offset(stored, query[input]) / (extent * radius)
            }));
            for first in (1..=extents.len()).filter(|_| size > 1 + extents.len()) {
                (first..=extents.len()).for_each(|second| row.push(row[first] * row[second]));
            }
            row.extend((self.inputs()..self.inputs() + self.outputs()).map(|column| {
                self.tree.value_of(sample, column).into()
                    - self.tree.value_of(&samples[0], column).into()
            }));
            let weight = 1.05 - sample.score.into() / reach;
            for (equation, feature) in matrix.chunks_mut(width).zip(&row) {
                math::add_scaled(equation, weight * feature, &row);
            }
        }
        LocalFit { size, matrix, radius }
    }
}
