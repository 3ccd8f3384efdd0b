//! Functions of the scaled inputs that hold no samples.

use alloc::boxed::Box;
use alloc::vec::Vec;

use base::{check, math};
use kernels::{Basis, Kernel};

use super::{Monotone, Trees, Warped};
use crate::Error;
use crate::threads::map_rows;

/// A function of the scaled inputs that learns no more.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Trend {
    Zero,
    Polynomial(Polynomial),
    Kernels(KernelSum),
    Trees(Trees),
    Warped(Box<Warped>),
    Monotone(Box<Monotone>),
}

/// A trend's working space.
#[derive(Clone, Debug, Default)]
pub(super) struct Scratch {
    terms: Vec<f64>,
    pub warped: Vec<f64>,
    pub grid: Vec<f64>,
}

/// A polynomial of the first or the second degree.
#[derive(Clone, Debug)]
pub struct Polynomial {
    /// The constant term.
    pub intercept: f64,
    /// The weights of the [`terms`](Self::terms).
    pub slopes: Vec<f64>,
    /// For the second degree, the range of each input in the data. The first degree has none.
    pub ranges: Vec<(f64, f64)>,
    /// How it goes on away from the data. Without them its linear terms go on for ever.
    pub tails: Option<Tails>,
}

/// What keeps a polynomial from absurd values away from the data.
#[derive(Clone, Debug)]
pub struct Tails {
    /// Each input is first moved within these. They are finite where its slope may be due to chance.
    pub limits: Vec<(f64, f64)>,
    /// A second degree is evaluated within its ranges, and goes on from there with these slopes.
    pub slopes: Vec<f64>,
    /// The least and the greatest value of a second degree within its ranges.
    pub clip: (f64, f64),
}

/// A weighted sum of kernels.
#[derive(Clone, Debug)]
pub struct KernelSum {
    kernel: Kernel,
    basis: Basis,
    weights: Vec<f64>,
    /// Added to the sum.
    pub offset: f64,
    /// The least and the greatest value.
    pub clip: (f64, f64),
}

/// Unlike `f64::clamp`, this takes any ends.
pub(crate) fn within(x: f64, (low, high): (f64, f64)) -> f64 {
    x.max(low).min(high)
}

impl Polynomial {
    /// Appends the inputs and then, if there are `ranges`, the product of each two within them.
    pub fn terms(row: impl Iterator<Item = f64>, ranges: &[(f64, f64)], terms: &mut Vec<f64>) {
        let start = terms.len();
        terms.extend(row);
        for a in 0..ranges.len() {
            for b in 0..=a {
                terms.push(
                    within(terms[start + a], ranges[a]) * within(terms[start + b], ranges[b]),
                );
            }
        }
    }

    fn value(&self, query: &[f64], terms: &mut Vec<f64>) -> f64 {
        terms.clear();
        let Some(tails) = &self.tails else {
            Self::terms(query.iter().copied(), &self.ranges, terms);
            return self.intercept + math::dot(&self.slopes, terms);
        };
        let moved_within = |ends| query.iter().zip(ends).map(|(&x, &ends)| within(x, ends));
        if self.ranges.is_empty() {
            terms.extend(moved_within(&tails.limits));
            return self.intercept + math::dot(&self.slopes, terms);
        }
        Self::terms(moved_within(&self.ranges), &self.ranges, terms);
        let steps_beyond = moved_within(&tails.limits).zip(&*terms).map(|(x, inside)| x - inside);
        let tail: f64 = steps_beyond.zip(&tails.slopes).map(|(step, slope)| step * slope).sum();
        within(self.intercept + math::dot(&self.slopes, terms), tails.clip) + tail
    }

    pub(crate) fn check(&self, dimension: usize) -> Result<(), Error> {
        let squared = if self.ranges.is_empty() { 0 } else { dimension };
        check::length("the trend's ranges", self.ranges.len(), squared)?;
        let terms = dimension + squared * (squared + 1) / 2;
        check::length("the trend's slopes", self.slopes.len(), terms)?;
        let limits = self.tails.as_ref().map_or(dimension, |tails| tails.limits.len());
        Ok(check::length("the trend's limits", limits, dimension)?)
    }
}

impl KernelSum {
    /// A kernel at each centre, given row by row, with no offset and no clipping.
    pub fn new(
        kernel: Kernel,
        centres: &[f64],
        dimension: usize,
        weights: Vec<f64>,
    ) -> Result<Self, Error> {
        check::length("the trend's centres", centres.len(), weights.len() * dimension)?;
        let basis = Basis::new(&kernel, centres, dimension)?;
        Ok(Self { kernel, basis, weights, offset: 0.0, clip: (f64::NEG_INFINITY, f64::INFINITY) })
    }

    /// The kernel.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// The centres, row by row.
    pub fn centres(&self) -> Vec<f64> {
        (0..self.basis.len()).flat_map(|index| self.basis.centre(index)).collect()
    }

    /// One for each centre.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }
}

impl Trend {
    /// What it is, in words.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Zero => "no trend",
            Self::Polynomial(polynomial) if polynomial.ranges.is_empty() => "a linear trend",
            Self::Polynomial(_) => "a quadratic trend",
            Self::Kernels(_) => "a kernel trend",
            Self::Trees(_) => "boosted trees",
            Self::Warped(_) => "a kernel trend on logarithms",
            Self::Monotone(monotone) => match monotone.trend {
                Self::Warped(_) => "a monotone kernel trend on logarithms",
                _ => "a monotone kernel trend",
            },
        }
    }

    pub(super) fn value(&self, query: &[f64], scratch: &mut Scratch) -> f64 {
        let terms = &mut scratch.terms;
        match self {
            Self::Zero => 0.0,
            Self::Polynomial(polynomial) => polynomial.value(query, terms),
            Self::Kernels(KernelSum { basis, weights, offset, clip, .. }) => {
                terms.resize(weights.len(), 0.0);
                within(basis.sum(weights, query, terms) + offset, *clip)
            }
            Self::Trees(trees) => trees.value(query),
            Self::Warped(warped) => warped.value(query, scratch),
            Self::Monotone(monotone) => monotone.value(query, scratch),
        }
    }

    /// The values at queries of the trend's own number of inputs, given row by row.
    pub fn values(&self, queries: &[f64], dimension: usize) -> Vec<f64> {
        let count = queries.len().checked_div(dimension).unwrap_or(0);
        map_rows(count, |row, scratch| {
            self.value(&queries[row * dimension..][..dimension], scratch)
        })
    }

    /// The outputs less its values at the inputs.
    pub fn residuals(&self, inputs: &[f64], dimension: usize, outputs: &[f64]) -> Vec<f64> {
        outputs.iter().zip(self.values(inputs, dimension)).map(|(y, value)| y - value).collect()
    }
}
