//! A polynomial in the state, which carries the memory between and beyond its samples.

use alloc::vec;
use alloc::vec::Vec;

use base::math::{add_scaled, dot};

/// The degree is the highest, up to 3, that has at most this many terms.
const MAX_TERMS: usize = 15;
/// The penalty on each coefficient, for each sample, for each degree.
const RIDGES: [f64; 4] = [0.0, 1e-4, 2e-3, 2e-3];
/// A scaled state is cut off here, so that the trend levels off far from the samples.
const REACH: f64 = 1.2;

#[derive(Clone, Debug)]
pub(super) struct Trend {
    /// Each term after the constant is an earlier term times a state. This has both, and the degree.
    recipes: Vec<(usize, usize, usize)>,
    coefficients: Vec<f64>,
    /// The normal equations, each row followed by its right-hand side.
    equations: Vec<f64>,
    /// The terms at one state, and then a sample's value.
    terms: Vec<f64>,
    pivot_row: Vec<f64>,
}

impl Trend {
    pub fn new(states: usize) -> Self {
        let mut recipes = vec![(0, 0, 0)];
        for degree in 1..RIDGES.len() {
            let lower = recipes.iter().enumerate().filter(|(_, recipe)| recipe.2 + 1 == degree);
            let new: Vec<_> = lower
                .flat_map(|(term, recipe)| {
                    (recipe.1..states).map(move |state| (term, state, degree))
                })
                .collect();
            if degree > 1 && recipes.len() + new.len() > MAX_TERMS {
                break;
            }
            recipes.extend(new);
        }
        let count = recipes.len();
        let row = vec![1.0; count + 1];
        Self {
            recipes,
            coefficients: vec![0.0; count],
            equations: vec![0.0; count * (count + 1)],
            pivot_row: row.clone(),
            terms: row,
        }
    }

    /// The value at a state that is scaled so that the samples lie from −1 to 1.
    #[inline(always)]
    pub fn at(&mut self, scaled: &[f64]) -> f64 {
        self.set_terms(scaled);
        dot(&self.coefficients, &self.terms)
    }

    #[inline(always)]
    fn set_terms(&mut self, scaled: &[f64]) {
        for (at, &(term, state, _)) in self.recipes.iter().enumerate().skip(1) {
            self.terms[at] = self.terms[term] * scaled[state].clamp(-REACH, REACH);
        }
    }

    /// Adds a sample to the next fit.
    #[inline(always)]
    pub fn add(&mut self, scaled: &[f64], value: f64) {
        let count = self.recipes.len();
        self.set_terms(scaled);
        self.terms[count] = value;
        for (equation, term) in self.equations.chunks_exact_mut(count + 1).zip(&self.terms) {
            add_scaled(equation, *term, &self.terms);
        }
    }

    /// Fits the samples that were added, by Gauss–Jordan elimination, and then forgets them.
    pub fn fit(&mut self) {
        let width = self.recipes.len() + 1;
        let weight = self.equations[0];
        for (at, recipe) in self.recipes.iter().enumerate() {
            self.equations[at * width + at] += RIDGES[recipe.2] * weight + f64::MIN_POSITIVE;
        }
        for at in 0..width - 1 {
            let row = &self.equations[at * width..][..width];
            let scale = row[at].recip();
            self.pivot_row.iter_mut().zip(row).for_each(|(to, from)| *to = from * scale);
            for row in self.equations.chunks_exact_mut(width) {
                add_scaled(row, -row[at], &self.pivot_row);
            }
            self.equations[at * width..][..width].copy_from_slice(&self.pivot_row);
        }
        for (coefficient, row) in
            self.coefficients.iter_mut().zip(self.equations.chunks_exact(width))
        {
            *coefficient = Some(row[width - 1]).filter(|value| value.is_finite()).unwrap_or(0.0);
        }
        self.equations.fill(0.0);
    }
}
