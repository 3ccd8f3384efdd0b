//! The Goldenshluger–Lepski criterion.
//!
//! For a candidate `p` of radius `ρ`, and `u = τ/√n`, it is
//! `max_q [‖h_p − h_q‖²ₙ − u (ρ_p + ρ_q)] + 2 (1 + ν) u ρ_p`, over the `q` that are at least as rough.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use rayon::prelude::*;

use crate::candidates::GridKernel;
use crate::path::Path;

/// The least `τ` that the theorem for one kernel allows: `80 √κ σ`, where `κ` is the greatest
/// `k(x, x)` and `σ` the noise's sub-Gaussian scale. `√t` times it fails with a probability of order
/// `e⁻ᵗ`. At practical sizes it picks the radius 0.
pub fn theory_tau(kernel_height: f64, noise: f64) -> f64 {
    80.0 * kernel_height.sqrt() * noise
}

/// The same for Gaussian widths: `84 J σ`, with `J = 22`.
pub fn theory_tau_for_widths(noise: f64) -> f64 {
    84.0 * 22.0 * noise
}

/// The criterion at one `τ`, for each candidate.
#[derive(Clone, Debug, PartialEq)]
pub struct Criterion {
    /// The `τ` that was used.
    pub tau: f64,
    /// The maximum over the comparisons.
    pub bias: Vec<f64>,
    /// `2 (1 + ν) τ ρ / √n`.
    pub variance: Vec<f64>,
}

impl Criterion {
    /// The sum of the two parts.
    pub fn values(&self) -> Vec<f64> {
        self.bias.iter().zip(&self.variance).map(|(bias, variance)| bias + variance).collect()
    }
}

/// For each candidate, the ranges of indices of the candidates that it is compared with.
pub(crate) fn comparisons(members: &[GridKernel]) -> Vec<Vec<Range<usize>>> {
    let radii = members[0].radii.len();
    let runs = |first: usize, rank: f64| {
        let run = |(index, other): (usize, &GridKernel)| {
            index * radii + other.ranks.partition_point(|&other| other < rank)..(index + 1) * radii
        };
        members.iter().enumerate().skip(first).map(run).filter(|run| !run.is_empty()).collect()
    };
    members
        .iter()
        .enumerate()
        .flat_map(|(j, member)| member.ranks.iter().map(move |&rank| runs(j, rank)))
        .collect()
}

/// The squared distances between the fits that are compared, which serve every `τ`.
pub(crate) struct Distances<'a> {
    /// In the lower triangle.
    squared: Mat<f64>,
    radii: Vec<f64>,
    comparisons: &'a [Vec<Range<usize>>],
    samples: f64,
}

impl<'a> Distances<'a> {
    pub fn new(
        members: &[GridKernel],
        paths: &[Path],
        comparisons: &'a [Vec<Range<usize>>],
    ) -> Self {
        let radii: Vec<f64> = members.iter().flat_map(|member| member.radii.clone()).collect();
        let size = members[0].radii.len();
        let samples = paths[0].fitted.nrows() as f64;
        let norms: Vec<f64> = paths
            .iter()
            .flat_map(|path| path.fitted.col_iter())
            .map(|fit| fit.squared_norm_l2())
            .collect();
        let mut squared = Mat::zeros(radii.len(), radii.len());
        let mut blocks = Vec::new();
        let mut rest = squared.as_mut();
        for _ in members {
            let (block, others) = rest.split_at_col_mut(size);
            blocks.push(block);
            rest = others;
        }
        blocks.into_par_iter().enumerate().for_each(|(j, mut block)| {
            for (later, path) in paths.iter().enumerate().skip(j) {
                // Only this kernel's smaller radii are compared, and only with the later kernel's
                // larger ones. Products with a radius of 0 are 0, and are skipped too.
                let (ours, theirs) = (&members[j], &members[later]);
                let least = ours.ranks.iter().zip(&ours.radii).find(|(_, radius)| **radius > 0.0);
                let from =
                    theirs.ranks.partition_point(|rank| least.is_none_or(|least| rank < least.0));
                let until = ours.ranks.partition_point(|&rank| rank <= theirs.ranks[size - 1]);
                let products =
                    block.as_mut().submatrix_mut(later * size + from, 0, size - from, until);
                let theirs = path.fitted.subcols(from, size - from);
                let ours = paths[j].fitted.subcols(0, until);
                matmul(products, Accum::Replace, theirs.transpose(), ours, 1.0, Par::Seq);
            }
            for (column, p) in (j * size..(j + 1) * size).enumerate() {
                for q in p..radii.len() {
                    let square = norms[p] + norms[q] - 2.0 * block[(q, column)];
                    block[(q, column)] = if p == q { 0.0 } else { square.max(0.0) / samples };
                }
            }
        });
        Self { squared, radii, comparisons, samples }
    }

    pub fn criterion(&self, tau: f64, nu: f64) -> Criterion {
        let unit = tau / self.samples.sqrt();
        let bias = |(p, runs): (usize, &Vec<Range<usize>>)| {
            let squared = self.squared.col_as_slice(p);
            let mut most = [f64::NEG_INFINITY; 4];
            for run in runs {
                for (squared, radii) in
                    squared[run.clone()].chunks(4).zip(self.radii[run.clone()].chunks(4))
                {
                    for ((most, squared), radius) in most.iter_mut().zip(squared).zip(radii) {
                        let excess = squared - unit * radius;
                        *most = if excess > *most { excess } else { *most };
                    }
                }
            }
            most.into_iter().fold(f64::NEG_INFINITY, f64::max) - unit * self.radii[p]
        };
        let bias = self.comparisons.iter().enumerate().map(bias).collect();
        Criterion {
            tau,
            bias,
            variance: self.radii.iter().map(|radius| 2.0 * (1.0 + nu) * unit * radius).collect(),
        }
    }
}
