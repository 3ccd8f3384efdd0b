//! A network's errors in simulation, and their derivatives by its weights.
//!
//! The records are cut into windows, and each is simulated from measured lags. A value depends on the weights
//! directly and through its lags, so its derivatives follow a recursion of their own.

use base::math::{add_scaled, dot, tanh};
use base::simd::vectorised;
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par};

use super::design::{Design, Record};

/// A value stays within this many deviations, so that a window that diverges has a finite error.
const LARGEST: f64 = 1e4;
/// The derivatives of this many errors join the normal equations at a time.
const BLOCK: usize = 192;

/// A network in standard units.
#[derive(Clone)]
pub(super) struct Weights {
    pub units: usize,
    /// As `hidden` and then `output` of a [`Network`](runtime::simulation::Network).
    pub values: Vec<f64>,
}

/// The weighted errors of all the windows.
#[derive(Clone, Copy, Default)]
pub(super) struct Loss {
    pub count: usize,
    pub squares: f64,
    /// The sum of the squared differences of neighbouring errors.
    pub roughness: f64,
}

/// `JᵀJ`, as its lower triangle, and `Jᵀe`, for the derivatives `J` of the values and their errors `e`.
pub(super) struct NormalEquations {
    pub matrix: Mat<f64>,
    pub vector: Vec<f64>,
    /// Rows of `J` that are not in the matrix yet.
    block: Vec<f64>,
}

impl NormalEquations {
    fn flush(&mut self) {
        let size = self.vector.len();
        let block = MatRef::from_row_major_slice(&self.block, self.block.len() / size, size);
        let whole = BlockStructure::Rectangular;
        let lower = BlockStructure::TriangularLower;
        matmul(
            &mut self.matrix,
            lower,
            Accum::Add,
            block.transpose(),
            whole,
            block,
            whole,
            1.0,
            Par::Seq,
        );
        self.block.clear();
    }

    #[inline(always)]
    fn add(&mut self, root: f64, derivatives: &[f64], error: f64) {
        let start = self.block.len();
        self.block.extend(derivatives.iter().map(|derivative| root * derivative));
        add_scaled(&mut self.vector, root * error, &self.block[start..]);
        if self.block.len() >= BLOCK * derivatives.len() {
            self.flush();
        }
    }
}

/// The state of one window.
struct Window<'a> {
    design: &'a Design,
    hidden: &'a [f64],
    output: &'a [f64],
    /// For each target, its values at lag 1, 2 and so on.
    lags: Vec<f64>,
    /// The terms, and then the units.
    terms: Vec<f64>,
    values: Vec<f64>,
    /// The derivatives of each target's values at this step and at the lags, in a ring of steps.
    derivatives: Vec<Vec<f64>>,
    /// The derivative of one value by each lag.
    slopes: Vec<f64>,
}

impl<'a> Window<'a> {
    fn new(design: &'a Design, weights: &'a Weights) -> Self {
        let (hidden, output) = weights.values.split_at(weights.units * design.terms());
        let targets = design.targets.len();
        let mut terms = vec![0.0; design.terms() + weights.units];
        terms[design.terms() - 1] = 1.0;
        Self {
            design,
            hidden,
            output,
            lags: vec![0.0; targets * design.lags],
            terms,
            values: vec![0.0; targets],
            derivatives: vec![vec![0.0; weights.values.len()]; targets * (design.lags + 1)],
            slopes: vec![0.0; targets * design.lags],
        }
    }

    /// Takes the measured lags of a row, and says whether all are known.
    #[inline(always)]
    fn start(&mut self, record: &Record, row: usize) -> bool {
        let (targets, count) = (self.values.len(), self.design.lags);
        for (at, lag) in self.lags.iter_mut().enumerate() {
            *lag = record.outputs[(row + count - 1 - at % count) * targets + at / count];
        }
        !self.lags.iter().any(|y| y.is_nan())
    }

    /// Sets the values at a row, before they are limited.
    #[inline(always)]
    fn evaluate(&mut self, record: &Record, row: usize) {
        let &Design { inputs, lags, ref targets, .. } = self.design;
        self.terms[..inputs].copy_from_slice(&record.inputs[row * inputs..][..inputs]);
        for (at, target) in targets.iter().enumerate() {
            target
                .set_terms(&self.lags[at * lags..], &mut self.terms[inputs + at * lags..][..lags]);
        }
        let (terms, units) = self.terms.split_at_mut(self.design.terms());
        for (unit, weights) in units.iter_mut().zip(self.hidden.chunks_exact(terms.len())) {
            *unit = dot(weights, terms);
        }
        units.iter_mut().for_each(|unit| *unit = tanh(*unit));
        for (at, weights) in self.output.chunks_exact(self.terms.len()).enumerate() {
            let last = if lags > 0 { self.lags[at * lags] } else { 0.0 };
            self.values[at] = last + self.design.gain(at) * dot(weights, &self.terms);
        }
    }

    /// The place in the ring of a target's derivatives at a step.
    #[inline(always)]
    fn slot(&self, step: usize, target: usize) -> usize {
        step % (self.design.lags + 1) * self.values.len() + target
    }

    /// Sets the derivatives of a target's value at this step of the window.
    #[inline(always)]
    fn differentiate(&mut self, step: usize, target: usize, is_limited: bool) {
        let &Design { inputs, lags, ref targets, .. } = self.design;
        let (count, width, slot) = (self.design.terms(), self.terms.len(), self.slot(step, target));
        let mut own = std::mem::take(&mut self.derivatives[slot]);
        own.fill(0.0);
        if !is_limited {
            let (gain, weights) =
                (self.design.gain(target), &self.output[target * width..][..width]);
            add_scaled(&mut own[self.hidden.len() + target * width..], gain, &self.terms);
            self.slopes.fill(0.0);
            add_scaled(&mut self.slopes, gain, &weights[inputs..]);
            for (unit, value) in self.terms[count..].iter().enumerate() {
                let slope = gain * weights[count + unit] * (1.0 - value * value);
                add_scaled(&mut own[unit * count..], slope, &self.terms[..count]);
                add_scaled(&mut self.slopes, slope, &self.hidden[unit * count + inputs..]);
            }
            for (other, scale) in targets.iter().enumerate() {
                scale.convert_to_lags(&mut self.slopes[other * lags..][..lags]);
                for lag in 1..=lags.min(step) {
                    let slope = self.slopes[other * lags + lag - 1]
                        + f64::from(other == target && lag == 1);
                    add_scaled(&mut own, slope, &self.derivatives[self.slot(step - lag, other)]);
                }
            }
        }
        self.derivatives[slot] = own;
    }

    #[inline(always)]
    fn simulate(&mut self, horizon: usize, mut equations: Option<&mut NormalEquations>) -> Loss {
        let Design { records, lags, targets, .. } = self.design;
        let limits: Vec<(f64, f64)> = targets.iter().map(|target| target.scaled_limits()).collect();
        let mut loss = Loss::default();
        let mut last_errors = vec![0.0; targets.len()];
        for record in records {
            let mut step = 0;
            for (row, &root) in record.roots.iter().enumerate() {
                if step == 0 && !self.start(record, row) {
                    continue;
                }
                self.evaluate(record, row);
                for (target, (low, high)) in limits.iter().enumerate() {
                    let value = self.values[target].max(low.max(-LARGEST)).min(high.min(LARGEST));
                    let error = record.outputs[(row + lags) * targets.len() + target] - value;
                    if equations.is_some() {
                        self.differentiate(step, target, value != self.values[target]);
                    }
                    if !error.is_nan() {
                        if let Some(equations) = &mut equations {
                            equations.add(root, &self.derivatives[self.slot(step, target)], error);
                        }
                        let last = std::mem::replace(&mut last_errors[target], error);
                        loss.count += 1;
                        loss.squares += (root * error).powi(2);
                        loss.roughness += (root * (error - last)).powi(2);
                    }
                    if *lags > 0 {
                        self.lags
                            .copy_within(target * lags..(target + 1) * lags - 1, target * lags + 1);
                        self.lags[target * lags] = value;
                    }
                }
                step = if step + 1 == horizon { 0 } else { step + 1 };
            }
        }
        loss
    }
}

impl Weights {
    /// The errors of simulating the records in windows of at most `horizon` steps.
    pub fn loss(&self, design: &Design, horizon: usize) -> Loss {
        let mut window = Window::new(design, self);
        vectorised(
            #[inline(always)]
            || window.simulate(horizon, None),
        )
    }

    /// The normal equations of a Gauss–Newton step on that loss.
    pub fn normal_equations(&self, design: &Design, horizon: usize) -> NormalEquations {
        let size = self.values.len();
        let mut equations = NormalEquations {
            matrix: Mat::zeros(size, size),
            vector: vec![0.0; size],
            block: Vec::new(),
        };
        let mut window = Window::new(design, self);
        vectorised(
            #[inline(always)]
            || window.simulate(horizon, Some(&mut equations)),
        );
        equations.flush();
        equations
    }
}
