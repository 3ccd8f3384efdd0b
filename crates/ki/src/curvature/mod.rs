//! The envelope that a bound on the curvature gives: direct weight optimisation (Roll, Nazin and
//! Ljung).
//!
//! Let `δᵢ` be a sample less the query `x`, and `Gₖ` bound the slope along input `k`. By Taylor's
//! theorem, any weights with `Σ aᵢ = 1` give
//!
//! ```text
//! |f(x) − Σ aᵢ yᵢ| ≤ Σᵢ |aᵢ| (Σₖ Kₖ δᵢₖ² / 2 + eᵢ) + Σₖ Gₖ |Σᵢ aᵢ δᵢₖ|
//! ```
//!
//! The bound is computed from the weights that were found, so an inexact solution only widens it.
//! Among the samples, the best weights are mostly those of the Delaunay simplex around the query.

mod simplex;

use core::ops::Range;

use crate::index::{Found, Lowest, Selection, Term};
use crate::model::finish_prediction;
use crate::{Model, Prediction, Real};
use simplex::{Simplex, Variable};

/// The most inputs of a model with a curvature bound.
pub(crate) const MAX_INPUTS: usize = 32;
/// With more unidentified gross errors than this, the curvature is not used.
const MAX_GROSS_ERRORS: usize = 15;
/// Searches for better samples, after that for the nearest ones, times the square of the conditions.
/// With many inputs each search reads most samples, and gains little.
const SEARCH_BUDGET: usize = 160;
/// A sample is sought only if it could narrow the bound by this share.
const TOLERANCE: f64 = 1e-3;
/// The nearest samples that are tried first, for each condition on the weights.
const NEIGHBOURS: usize = 3;
/// The samples that are kept at hand, for each condition.
const KEPT: usize = 6;

/// Weights on some samples, and the bound on the error of their weighted sum.
pub(crate) struct Weights<'a, F> {
    samples: &'a [(Found<F>, f64)],
    half_width: f64,
}

impl<F: Real> Weights<'_, F> {
    /// The least and the greatest value of one output, rounded outwards.
    pub fn bounds(&self, model: &Model<F>, output: usize) -> (f64, f64) {
        let terms = self.samples.iter().map(|(sample, weight)| {
            weight * model.tree.value_of(sample, model.inputs() + output).into()
        });
        let value: f64 = terms.clone().sum();
        let half_width =
            self.half_width + model.relative_error() * terms.map(f64::abs).sum::<f64>();
        (value - half_width, value + half_width)
    }

    pub fn samples(&self) -> impl Iterator<Item = &Found<F>> {
        self.samples.iter().filter(|entry| entry.1 != 0.0).map(|entry| &entry.0)
    }
}

/// The problem at one query. Entry 0 of each array belongs to the condition `Σ aᵢ = 1`, and those past
/// the inputs are 0.
struct Problem<'a, F, const N: usize> {
    model: &'a Model<F>,
    query: &'a [F],
    selection: Selection,
    /// `Kₖ / 2`.
    squares: [f64; N],
    /// `Gₖ`.
    slopes: [f64; N],
    /// The least `eᵢ`, with what rounding of the inputs and of a nominal model does to an output.
    noise: f64,
    /// That rounding alone.
    rounding: f64,
}

impl<'a, F: Real, const N: usize> Problem<'a, F, N> {
    fn new(model: &'a Model<F>, query: &'a [F], selection: Selection) -> Self {
        let mut squares = [0.0; N];
        let mut slopes = [0.0; N];
        for (at, (input, &curvature)) in (1..).zip(model.axes().iter().zip(&model.curvatures)) {
            squares[at] = if input.weight > F::zero() { 0.5 * curvature.into() } else { 0.0 };
            slopes[at] = model.lipschitz().into() * input.weight.into();
        }
        let rounding = model.lipschitz().into() * model.input_rounding(query)
            + model.relative_error() * model.subtracted.into();
        let noise = model.noise_bound().into() + rounding;
        Self { model, query, selection, squares, slopes, noise, rounding }
    }

    #[inline(always)]
    fn variable(&self, sample: &Found<F>) -> Variable<Found<F>, N> {
        let tree = &self.model.tree;
        let data = tree.leaf(sample.leaf as usize).data;
        let mut column = [0.0; N];
        let mut cost = self.noise;
        if let Some(own) = tree.layout.noise {
            cost = cost.max(tree.value_of(sample, own).into() + self.rounding);
        }
        column[0] = 1.0;
        let error = self.model.relative_error();
        for (at, ((input, &x), values)) in
            (1..N).zip(self.model.axes().iter().zip(self.query).zip(data))
        {
            let offset = input.offset(values.0[sample.lane as usize], x);
            column[at] = if self.slopes[at] > 0.0 { offset } else { 0.0 };
            cost += (self.squares[at] * offset.abs() + error * self.slopes[at]) * offset.abs();
        }
        Variable { column, cost, sample: Some(*sample) }
    }

    /// Finds the samples with the lowest `Σ Kₖ δₖ² / 2 − tilt · δ`.
    fn search(&self, tilt: [f64; N], lowest: &mut Lowest<'_, F>) {
        let terms: [Term<F>; N] = core::array::from_fn(|at| Term {
            square: F::nearest(self.squares[at]),
            slope: F::nearest(tilt[at]),
        });
        self.model.tree.nearest(self.query, &terms[1..], self.selection, lowest);
    }

    /// Whether every sample that `search` could find under `limit` has a `Σ Kₖ δₖ² / 2` under `reach`.
    /// Such samples lie in an ellipsoid.
    fn is_within(&self, tilt: [f64; N], limit: f64, reach: f64) -> bool {
        let term = |at: usize| tilt[at] * tilt[at] / (4.0 * self.squares[at]);
        let centre: f64 = (1..N).filter(|&at| tilt[at] != 0.0).map(term).sum();
        let root = num_traits::Float::sqrt;
        centre + limit <= 0.0 || root(centre) + root(centre + limit) < root(reach)
    }

    /// Solves the problem on the nearest samples, and then brings in any others that would narrow the
    /// bound. That matters where the nearest ones are repeats, or lie along a line.
    fn solve(&self) -> Option<Simplex<Found<F>, N>> {
        let next_tag = self.model.next_number as u32;
        let conditions = self.query.len() + 1;
        let mut space = [[Found::default(); N]; NEIGHBOURS];
        let space = &mut space.as_flattened_mut()[..NEIGHBOURS * conditions];
        let mut nearest = Lowest::new(space, F::infinity(), next_tag);
        self.search([0.0; N], &mut nearest);

        let first = self.variable(nearest.found().first()?);
        let mut kept = [[first; N]; KEPT];
        let kept = &mut kept.as_flattened_mut()[..KEPT * conditions];
        let mut count = nearest.found().len();
        kept.iter_mut().zip(nearest.found()).for_each(|(to, sample)| *to = self.variable(sample));
        let mut simplex = Simplex::new(first, self.slopes);
        simplex.optimise(&kept[..count]);

        let Some(reach) = nearest.last_score() else { return Some(simplex) };
        for _ in 0..(SEARCH_BUDGET / (conditions * conditions)).min(8) {
            // A positive weight can gain on the side of the dual slopes, and a negative one opposite.
            let improves = [1.0, -1.0].into_iter().any(|sign| {
                let tilt = simplex.duals.map(|dual| sign * dual);
                let limit = tilt[0] - self.noise - TOLERANCE * simplex.duals[0];
                if self.is_within(tilt, limit, reach.into()) {
                    return false;
                }
                let mut better = Lowest::new(&mut space[..conditions], F::nearest(limit), next_tag);
                self.search(tilt, &mut better);
                for sample in better.found() {
                    kept[count % kept.len()] = self.variable(sample);
                    count += 1;
                }
                !better.found().is_empty() && simplex.optimise(&kept[..count.min(kept.len())])
            });
            if !improves {
                break;
            }
        }
        Some(simplex)
    }

    fn with_weights(&self, work: &mut dyn FnMut(&Weights<'_, F>)) {
        let Some(simplex) = self.solve() else { return };
        let total: f64 = simplex.weights().map(|entry| entry.1).sum();
        let mut samples = [(Found::default(), 0.0); N];
        let mut residuals = [0.0; N];
        let mut half_width = 0.0;
        let mut count = 0;
        for (variable, weight) in simplex.weights() {
            let weight = weight / total;
            samples[count] = (variable.sample.unwrap_or_default(), weight);
            count += 1;
            half_width += weight.abs() * variable.cost;
            (1..N).for_each(|at| residuals[at] += weight * variable.column[at]);
        }
        half_width += (1..N).map(|at| self.slopes[at] * residuals[at].abs()).sum::<f64>();
        half_width *= 1.0 + self.model.relative_error();
        if half_width.is_finite() {
            work(&Weights { samples: &samples[..count], half_width });
        }
    }
}

impl<F: Real> Model<F> {
    /// Calls `work` with the best weights at a query, unless there are none. The problem is padded to
    /// one of a few sizes, so that it fits on the stack.
    pub(crate) fn with_weights(
        &self,
        query: &[F],
        selection: Selection,
        work: &mut dyn FnMut(&Weights<'_, F>),
    ) {
        let solve = match self.inputs() {
            1 => Self::with_weights_of::<2>,
            2 => Self::with_weights_of::<3>,
            3 => Self::with_weights_of::<4>,
            4 => Self::with_weights_of::<5>,
            5..=6 => Self::with_weights_of::<7>,
            7..=8 => Self::with_weights_of::<9>,
            9..=12 => Self::with_weights_of::<13>,
            13..=16 => Self::with_weights_of::<17>,
            _ => Self::with_weights_of::<{ MAX_INPUTS + 1 }>,
        };
        solve(self, query, selection, work);
    }

    #[inline(never)]
    fn with_weights_of<const N: usize>(
        &self,
        query: &[F],
        selection: Selection,
        work: &mut dyn FnMut(&Weights<'_, F>),
    ) {
        Problem::<F, N>::new(self, query, selection).with_weights(work);
    }

    /// Intersects the envelope of each output with that of the curvature.
    pub(crate) fn narrow_by_curvature(
        &self,
        query: &[F],
        left_out: &Range<u64>,
        predictions: &mut [Prediction<F>],
    ) {
        let all = Selection { left_out: self.tags_of(left_out), ..Selection::ALL };
        let unidentified = self.gross_errors.unidentified() as u32;
        if unidentified == 0 {
            return self.with_weights(query, all, &mut |weights| {
                for (output, at) in predictions.iter_mut().enumerate() {
                    intersect(at, weights.bounds(self, output));
                }
            });
        } else if unidentified as usize > MAX_GROSS_ERRORS {
            return;
        }
        // Of k + 1 classes of samples one has no gross error, so the hull of their bounds holds.
        for (output, at) in predictions.iter_mut().enumerate() {
            let mut hull = (f64::INFINITY, f64::NEG_INFINITY);
            for class in 0..=unidentified {
                let mut own = (f64::NEG_INFINITY, f64::INFINITY);
                let selection = Selection { class: (unidentified + 1, class), ..all };
                self.with_weights(query, selection, &mut |weights| {
                    own = weights.bounds(self, output)
                });
                hull = (hull.0.min(own.0), hull.1.max(own.1));
            }
            intersect(at, hull);
        }
    }
}

/// Bounds that miss the envelope altogether show that a constant is false, and are passed over.
fn intersect<F: Real>(at: &mut Prediction<F>, (low, high): (f64, f64)) {
    let floor = at.floor.max(F::at_most(low));
    let ceiling = at.ceiling.min(F::at_least(high));
    if floor <= ceiling && low.is_finite() && high.is_finite() {
        *at = finish_prediction(floor, ceiling, (at.floor, at.ceiling));
    }
}
