//! The sparse online Gaussian process of Csató and Opper (*Neural Computation* 14, 2002).
//!
//! Their recursion for `K⁻¹` loses its accuracy when basis points crowd together, as they do along a
//! trajectory. This is the same filter on whitened weights: with `K = RᵀR`, the function is `φᵀw` for
//! `φ = R⁻ᵀk`, and `w` has a standard normal prior. Every step costs `O(budget²)`.

use base::check;
use base::math::{add_scaled, dot};
use base::simd::vectorised;
use kernels::{Basis, Kernel};

use crate::Error;
use crate::square::{Rotation, Square};

/// Which basis point is dropped when the budget is exceeded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dropping {
    /// The one with the least `|αᵢ| / (K⁻¹)ᵢᵢ`, summed over the outputs.
    #[default]
    LeastInformative,
    /// The oldest.
    Oldest,
}

/// The settings of an [`OnlineGp`]. The defaults are those of the GP-MRAC wing-rock study.
#[derive(Clone, Debug, PartialEq)]
pub struct OnlineSettings {
    /// By default squared-exponential, with a length scale of 0.3.
    pub kernel: Kernel,
    /// Positive; by default 0.02.
    pub noise_variance: f64,
    /// A sample joins the basis if this much of its prior variance is unexplained. From 1e-10 to 1;
    /// by default 1e-4.
    pub novelty_tolerance: f64,
    /// The most basis points. From 1 to 5,000; by default 100.
    pub budget: usize,
    /// By default the least informative point is dropped.
    pub dropping: Dropping,
}

impl Default for OnlineSettings {
    fn default() -> Self {
        Self {
            kernel: Kernel::squared_exponential(0.3),
            noise_variance: 0.02,
            novelty_tolerance: 1e-4,
            budget: 100,
            dropping: Dropping::default(),
        }
    }
}

/// A Gaussian process that learns one sample at a time, within a budget of basis points.
#[derive(Clone, Debug)]
pub struct OnlineGp {
    settings: OnlineSettings,
    basis: Basis,
    /// `R`, upper triangular.
    factor: Square,
    /// `R⁻ᵀ`, lower triangular. It only ranks the basis points, so its errors reach no prediction.
    inverse: Square,
    /// The covariance of `w`, in the lower triangle. All outputs share it.
    covariance: Square,
    /// The mean of `w`, and `α = R⁻¹w`, for each output.
    means: Vec<Vec<f64>>,
    weights: Vec<Vec<f64>>,
    features: Vec<f64>,
    scratch: Vec<f64>,
    rotations: Vec<Rotation>,
}

impl OnlineSettings {
    /// A process with no samples yet, which predicts 0.
    pub fn build(&self, inputs: usize, outputs: usize) -> Result<OnlineGp, Error> {
        let tolerance = self.novelty_tolerance;
        check::positive("noise_variance", self.noise_variance)?;
        check::setting(
            "novelty_tolerance",
            tolerance,
            (1e-10..=1.0).contains(&tolerance),
            "from 1e-10 to 1",
        )?;
        check::count("budget", self.budget, 1, 5000)?;
        check::count("outputs", outputs, 1, 65_536)?;
        let square = || Square::with_capacity(self.budget + 1);
        Ok(OnlineGp {
            settings: self.clone(),
            basis: Basis::new(&self.kernel, &[], inputs)?,
            factor: square(),
            inverse: square(),
            covariance: square(),
            means: vec![Vec::new(); outputs],
            weights: vec![Vec::new(); outputs],
            features: Vec::new(),
            scratch: Vec::new(),
            rotations: Vec::new(),
        })
    }
}

impl OnlineGp {
    /// The number of basis points.
    pub fn basis_size(&self) -> usize {
        self.basis.len()
    }

    /// The posterior mean of each output, in `O(budget)`. It takes `&mut self` for working space.
    pub fn predict(&mut self, query: &[f64], outputs: &mut [f64]) -> Result<(), Error> {
        check::length("outputs", outputs.len(), self.means.len())?;
        self.load_kernel(query)?;
        outputs
            .iter_mut()
            .zip(&self.weights)
            .for_each(|(y, weights)| *y = dot(&self.features, weights));
        Ok(())
    }

    /// The posterior variance of the function, which is the same for each output.
    pub fn variance(&mut self, query: &[f64]) -> Result<f64, Error> {
        self.load_kernel(query)?;
        let novelty = self.whiten();
        Ok((novelty + self.projected_variance()).max(0.0))
    }

    /// Learns one sample.
    pub fn insert(&mut self, input: &[f64], outputs: &[f64]) -> Result<(), Error> {
        check::row("outputs", outputs, self.means.len())?;
        self.load_kernel(input)?;
        vectorised(
            #[inline(always)]
            || {
                let novelty = self.whiten();
                if novelty >= self.settings.novelty_tolerance {
                    self.basis.push(input)?;
                    self.grow(novelty.sqrt());
                }
                self.condition(outputs);
                self.solve_weights();
                if self.basis.len() > self.settings.budget {
                    let index = self.index_to_drop();
                    self.drop_point(index);
                    self.solve_weights();
                }
                Ok(())
            },
        )
    }

    /// Puts the kernel between `input` and each basis point into `features`.
    fn load_kernel(&mut self, input: &[f64]) -> Result<(), Error> {
        check::row("input", input, self.basis.dimension())?;
        self.features.resize(self.basis.len(), 0.0);
        self.basis.values(input, &mut self.features);
        Ok(())
    }

    /// Turns kernel values into `φ`, and returns the prior variance that the basis cannot explain.
    #[inline(always)]
    fn whiten(&mut self) -> f64 {
        self.factor.solve_transposed(&mut self.features);
        1.0 - dot(&self.features, &self.features)
    }

    /// Leaves the covariance times `φ` in `scratch`, and returns the variance of `φᵀw`.
    #[inline(always)]
    fn projected_variance(&mut self) -> f64 {
        self.scratch.resize(self.features.len(), 0.0);
        self.covariance.symmetric_times(&self.features, &mut self.scratch);
        dot(&self.features, &self.scratch)
    }

    /// Gives the newest basis point its column of `R` and its weight.
    #[inline(always)]
    fn grow(&mut self, pivot: f64) {
        let last = self.features.len();
        self.scratch.clone_from(&self.features);
        self.factor.solve(&mut self.scratch);
        self.scratch.push(-1.0);
        self.features.push(pivot);
        [&mut self.factor, &mut self.inverse, &mut self.covariance]
            .into_iter()
            .for_each(Square::grow);
        for (i, &feature) in self.features.iter().enumerate() {
            self.factor.row_mut(i)[last] = feature;
        }
        add_scaled(self.inverse.row_mut(last), -1.0 / pivot, &self.scratch);
        self.covariance.row_mut(last)[last] = 1.0;
        self.means.iter_mut().for_each(|mean| mean.push(0.0));
    }

    /// The Kalman update.
    #[inline(always)]
    fn condition(&mut self, outputs: &[f64]) {
        let variance = self.projected_variance().max(0.0) + self.settings.noise_variance;
        for (mean, output) in self.means.iter_mut().zip(outputs) {
            let innovation = output - dot(&self.features, mean);
            add_scaled(mean, innovation / variance, &self.scratch);
        }
        for (i, spread) in self.scratch.iter().enumerate() {
            add_scaled(&mut self.covariance.row_mut(i)[..=i], -spread / variance, &self.scratch);
        }
    }

    #[inline(always)]
    fn solve_weights(&mut self) {
        for (weights, mean) in self.weights.iter_mut().zip(&self.means) {
            weights.clone_from(mean);
            self.factor.solve(weights);
        }
    }

    /// The index of the basis point to drop.
    #[inline(always)]
    fn index_to_drop(&mut self) -> usize {
        if self.settings.dropping == Dropping::Oldest {
            return 0;
        }
        let size = self.basis.len();
        let diagonal = &mut self.scratch;
        diagonal.fill(0.0);
        for i in 0..size {
            diagonal.iter_mut().zip(&self.inverse.row(i)[..=i]).for_each(|(sum, x)| *sum += x * x);
        }
        for (i, score) in diagonal.iter_mut().enumerate() {
            *score = self.weights.iter().map(|weights| weights[i].abs()).sum::<f64>() / *score;
        }
        (0..size).min_by(|&a, &b| diagonal[a].total_cmp(&diagonal[b])).unwrap_or(0)
    }

    /// Deletes a column of `R`, rotates it back to a triangle, and drops the weight left over.
    #[inline(always)]
    fn drop_point(&mut self, index: usize) {
        let size = self.basis.len();
        self.basis.remove(index);
        for i in 0..size {
            let first = index.max(i.saturating_sub(1));
            self.factor.row_mut(i).copy_within(first + 1.., first);
            if i >= index {
                let row = &mut self.inverse.row_mut(i)[..=i];
                row.copy_within(index + 1.., index);
                row[i] = 0.0;
            }
        }
        self.covariance.mirror();
        self.rotations.clear();
        for i in index..size - 1 {
            let rotation = Rotation::zeroing(self.factor.row(i)[i], self.factor.row(i + 1)[i]);
            self.factor.rotate(i, i..size - 1, rotation);
            self.inverse.rotate(i, 0..i + 1, rotation);
            self.covariance.rotate(i, 0..size, rotation);
            for mean in &mut self.means {
                let (first, second) = mean[i..i + 2].split_at_mut(1);
                rotation.apply(first, second);
            }
            self.rotations.push(rotation);
        }
        // The covariance's columns are rotated as the rows of its transpose.
        self.covariance.transpose_from(index);
        for (i, &rotation) in (index..).zip(&self.rotations) {
            self.covariance.rotate(i, 0..size, rotation);
        }
        [&mut self.factor, &mut self.inverse, &mut self.covariance]
            .into_iter()
            .for_each(Square::shrink);
        self.means.iter_mut().for_each(|mean| mean.truncate(size - 1));
    }
}
