//! Hyperparameters by maximum marginal likelihood: BFGS on their logarithms, with exact gradients.

use std::cell::RefCell;

use argmin::core::{CostFunction, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::BFGS;
use base::simd::vectorised;
use base::{Progress, check, math};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::inverse;
use faer::{Mat, Par};
use kernels::Kernel;

use crate::{Error, Gp, Prior};

/// The least noise variance, over the signal variance. It keeps the likelihood of exact data finite
/// and its gradient accurate.
const NOISE_FLOOR: f64 = 1e-8;
/// The most by which the logarithm of a hyperparameter may move from its start.
const RANGE: f64 = 25.0;
/// The amplitude and the noise are first scaled together, if their variance is off by a factor outside this range.
/// From too small a variance the first step would overshoot by far.
const USABLE_START: std::ops::Range<f64> = 1e-4..10.0;

/// When the search for the greatest likelihood ends.
#[derive(Clone, Copy, Debug)]
pub struct Stopping {
    /// By default 200.
    pub max_evaluations: usize,
    /// It ends after this many evaluations in a row, by default 8, that each gain less than `min_gain`.
    pub patience: usize,
    /// In the log likelihood per sample. By default 1e-7.
    pub min_gain: f64,
}

impl Default for Stopping {
    fn default() -> Self {
        Self { max_evaluations: 200, patience: 8, min_gain: 1e-7 }
    }
}

impl Gp {
    /// The gradient of the log marginal likelihood by the logarithms of the amplitude, of the
    /// noise's standard deviation, and of each length scale (Rasmussen and Williams, Eq. 5.9).
    pub fn log_likelihood_gradient(&self, outputs: &[f64]) -> Result<Vec<f64>, Error> {
        let size = self.basis.len();
        let prior = self.prior();
        check::length("outputs", outputs.len(), size)?;
        let signal = prior.amplitude.powi(2);
        let scales = prior.kernel.length_scales.len();
        let mut inverse = Mat::zeros(size, size);
        let mut scratch = MemBuffer::new(inverse::inverse_scratch::<f64>(size, Par::Seq));
        inverse::inverse(
            inverse.as_mut(),
            self.factor.as_ref(),
            Par::Seq,
            MemStack::new(&mut scratch),
        );

        // Each derivative is a sum of `K⁻¹ − ααᵀ` times the derivative of `K`, here by columns.
        let mut gradient = vec![0.0; 2 + scales];
        let mut trace = 0.0;
        let (mut squares, mut slopes) = (vec![0.0; size], vec![0.0; size]);
        for j in 0..size {
            let column = &mut inverse.col_as_slice_mut(j)[j..];
            let centre = self.basis.centre(j);
            let squares = &mut squares[j..];
            let slopes = &mut slopes[j..];
            let by_scale = &mut gradient[2..];
            trace += vectorised(
                #[inline(always)]
                || {
                    math::add_scaled(column, -self.weights[j] / signal, &self.weights[j..]);
                    self.basis.squares(&centre, squares);
                    slopes.copy_from_slice(squares);
                    prior.kernel.shape.slopes(slopes);
                    slopes.iter_mut().zip(&*column).for_each(|(slope, weight)| *slope *= weight);
                    for (input, derivative) in by_scale.iter_mut().enumerate() {
                        if scales > 1 {
                            squares.fill(0.0);
                            self.basis.add_squares(input, centre[input], squares);
                        }
                        *derivative -= math::dot(slopes, squares);
                    }
                    column[0] / math::weight(&self.sample_weights, j)
                },
            );
        }
        gradient[1] = -trace * prior.noise_variance / signal;
        // Scaling the amplitude and the noise together scales the whole covariance.
        gradient[0] = math::dot(outputs, &self.weights) / signal - size as f64 - gradient[1];
        Ok(gradient)
    }
}

impl Prior {
    /// The prior at the local maximum of the marginal likelihood that BFGS reaches from this one.
    /// It has as many length scales as this one, and a noise variance of at least 1e-8 of the
    /// signal's.
    pub fn optimised(
        &self,
        inputs: &[f64],
        dimension: usize,
        outputs: &[f64],
    ) -> Result<Self, Error> {
        self.optimised_watched(
            inputs,
            dimension,
            outputs,
            &[],
            Stopping::default(),
            base::UNWATCHED,
        )
    }

    /// As [`optimised`](Self::optimised), with the weights of [`fit_weighted`](Self::fit_weighted), a rule for
    /// stopping, and a callback that sees the progress and may cancel.
    pub fn optimised_watched(
        &self,
        inputs: &[f64],
        dimension: usize,
        outputs: &[f64],
        weights: &[f64],
        stopping: Stopping,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        check::positive("amplitude", self.amplitude)?;
        check::positive("noise_variance", self.noise_variance)?;
        self.kernel
            .length_scales
            .iter()
            .try_for_each(|&scale| check::positive("length_scale", scale))?;
        let values = [self.amplitude, self.noise_variance.sqrt()];
        let mut start: Vec<f64> =
            values.iter().chain(&self.kernel.length_scales).map(|v| v.ln()).collect();
        let mut objective = Objective {
            prior: self,
            start: start.clone(),
            inputs,
            dimension,
            outputs,
            weights,
            progress,
        };
        let mut first = objective.evaluate(&start)?;
        if first.variance_factor.is_normal() && !USABLE_START.contains(&first.variance_factor) {
            start[..2].iter_mut().for_each(|log| *log += 0.5 * first.variance_factor.ln());
            objective.start.clone_from(&start);
            first = objective.evaluate(&start)?;
        }
        let state = SearchState {
            best: first.clone(),
            last: first,
            evaluations: 1,
            stalled: 0,
            cancelled: false,
        };
        let search = Search { objective, stopping, state: RefCell::new(state) };

        let unit = |i| (0..start.len()).map(|j| f64::from(i == j)).collect();
        let identity: Vec<Vec<f64>> = (0..start.len()).map(unit).collect();
        let solver = BFGS::new(MoreThuenteLineSearch::new());
        // The best point so far is used however the solver ends, even if rounding fails a line
        // search.
        let _ = Executor::new(&search, solver)
            .configure(|state| state.param(start.clone()).inv_hessian(identity))
            .run();
        let state = search.state.into_inner();
        if state.cancelled { Err(Error::Cancelled) } else { Ok(state.best.prior) }
    }
}

/// The negative log likelihood per sample, and its gradient, at one point.
#[derive(Clone)]
struct Evaluation {
    point: Vec<f64>,
    prior: Prior,
    cost: f64,
    gradient: Vec<f64>,
    /// The factor on the whole covariance that would give the greatest likelihood.
    variance_factor: f64,
}

struct Objective<'a> {
    prior: &'a Prior,
    start: Vec<f64>,
    inputs: &'a [f64],
    dimension: usize,
    outputs: &'a [f64],
    weights: &'a [f64],
    progress: Progress<'a>,
}

impl Objective<'_> {
    fn evaluate(&self, point: &[f64]) -> Result<Evaluation, Error> {
        let moves = point.iter().zip(&self.start).map(|(at, start)| at - start);
        let within =
            moves.clone().zip(&self.start).map(|(by, start)| start + by.clamp(-RANGE, RANGE));
        let values: Vec<f64> = within.map(f64::exp).collect();
        let amplitude = values[0];
        let floor = NOISE_FLOOR * values[0].powi(2);
        let kernel = Kernel { shape: self.prior.kernel.shape, length_scales: values[2..].to_vec() };
        let prior = Prior { kernel, amplitude, noise_variance: floor + values[1].powi(2) };
        let gp = prior.fit_weighted(self.inputs, self.dimension, self.outputs, self.weights)?;

        let mut gradient = gp.log_likelihood_gradient(self.outputs)?;
        let through_floor = gradient[1] * floor / prior.noise_variance;
        gradient[0] += through_floor;
        gradient[1] -= through_floor;
        let scale = -1.0 / self.outputs.len() as f64;
        for (derivative, by) in gradient.iter_mut().zip(moves) {
            *derivative *= if by.abs() > RANGE { 0.0 } else { scale };
        }
        let variance_factor = -scale * math::dot(self.outputs, &gp.weights) / amplitude.powi(2);
        let cost = scale * gp.log_likelihood();
        Ok(Evaluation { point: point.to_vec(), prior, cost, gradient, variance_factor })
    }
}

struct SearchState {
    best: Evaluation,
    last: Evaluation,
    evaluations: usize,
    stalled: usize,
    cancelled: bool,
}

/// The objective as argmin sees it. It caches the last evaluation, so that cost and gradient share
/// one factorisation, and returns an error to stop the solver.
struct Search<'a> {
    objective: Objective<'a>,
    stopping: Stopping,
    state: RefCell<SearchState>,
}

impl Search<'_> {
    fn at(&self, point: &[f64]) -> Result<Evaluation, Error> {
        let Stopping { max_evaluations, patience, min_gain } = self.stopping;
        let state = &mut *self.state.borrow_mut();
        if state.last.point != point {
            let done = state.evaluations as f64 / max_evaluations as f64;
            state.cancelled |= (self.objective.progress)(done).is_break();
            if state.cancelled || state.stalled >= patience || done >= 1.0 {
                return Err(Error::Cancelled);
            }
            state.last = self.objective.evaluate(point)?;
            state.evaluations += 1;
            state.stalled =
                if state.last.cost < state.best.cost - min_gain { 0 } else { state.stalled + 1 };
            if state.last.cost < state.best.cost {
                state.best = state.last.clone();
            }
        }
        Ok(state.last.clone())
    }
}

impl CostFunction for &Search<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, point: &Vec<f64>) -> Result<f64, argmin::core::Error> {
        Ok(self.at(point)?.cost)
    }
}

impl Gradient for &Search<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, point: &Vec<f64>) -> Result<Vec<f64>, argmin::core::Error> {
        Ok(self.at(point)?.gradient)
    }
}
