//! One weight for each input, tuned by the error on left-out rows (as in Calliess's POKI, arXiv
//! 1702.08898).
//!
//! The value at a row depends on just the two samples that set its floor and ceiling. The index names
//! them, which gives the exact gradient, and Adam follows it in the logarithms of the weights.

use kernels::{gather, range};
use ki::Norm;
use runtime::function::Rule;

use super::tuning_folds::TuningFolds;
use crate::{Error, Knowledge};

const STEPS: usize = 32;
/// Rows in each step.
const BATCH: usize = 1000;
const FIRST_STEP_SIZE: f64 = 0.35;
/// Steps after which the tree is built again to suit the weights.
const REBUILD_EVERY: usize = 8;
/// Tuning uses at most this many rows, and fewer where there are many inputs.
const MAX_ROWS: usize = 40_000;
const MAX_VALUES: usize = 400_000;
/// The search starts from the best of these slopes, in deviations of the residuals for each of an input.
const FIRST_SLOPES: [f64; 7] = [0.25, 0.5, 1.0, 2.0, 4.0, 12.0, 40.0];
/// Fine detail is sought among this many rows that are neighbours along one input, if there are `MIN_DETAIL_ROWS`.
const DETAIL_ROWS: usize = 2000;
const MIN_DETAIL_ROWS: usize = 30;
/// There is some if their residuals' steps have under this share of the mean square that noise would give them.
const ALIKE: f64 = 0.6;

/// The residuals that kinky inference is to learn, and how its weights are judged.
#[derive(Clone, Copy)]
pub(super) struct WeightSearch<'a> {
    pub inputs: &'a [f64],
    pub dimension: usize,
    /// What the index holds.
    pub stored: &'a [f64],
    /// What it should predict at a left-out row: the residual of a trend that has not seen it.
    pub out_of_fold: &'a [f64],
    pub norm: Norm,
    pub knowledge: &'a Knowledge,
    pub folds: &'a TuningFolds,
}

impl WeightSearch<'_> {
    /// A rule with these slopes along the inputs. Its noise bound explains everything, which leaves the
    /// value as it is and spares the search for contradictions.
    fn rule(&self, slopes: &[f64]) -> Rule {
        let (low, high) = range(self.stored.iter().copied());
        let steepest = slopes.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let weights = Some(slopes.iter().map(|slope| slope / steepest).collect());
        Rule {
            lipschitz0: steepest,
            fixed: true,
            noise_bound: high - low,
            norm: self.norm,
            weights,
            ..Rule::default()
        }
    }

    fn index(&self, slopes: &[f64]) -> Result<ki::Model, Error> {
        let settings =
            self.rule(slopes).settings(self.dimension)?.fixed_lipschitz(1.0).weights(slopes);
        let mut index = self.knowledge.apply(settings).build()?;
        index.extend(self.inputs, self.stored)?;
        Ok(index)
    }

    fn errors(&self, index: &ki::Model, rows: &[usize]) -> Result<Vec<f64>, Error> {
        let values = self.folds.left_out_values(index, self.inputs, rows)?;
        let error =
            |(&row, value): (&usize, f64)| self.folds.weighted(row, self.out_of_fold[row] - value);
        Ok(rows.iter().zip(values).map(error).collect())
    }

    /// The best multiple of some slopes, among rising factors.
    fn rescaled(&self, slopes: &[f64], factors: &[f64], rows: &[usize]) -> Result<Vec<f64>, Error> {
        let mut index = self.index(slopes)?;
        let mut best = (f64::INFINITY, slopes.to_vec());
        for factor in factors {
            let scaled: Vec<f64> = slopes.iter().map(|slope| factor * slope).collect();
            index.reweigh(&scaled)?;
            let loss = self.errors(&index, rows)?.iter().map(|error| error * error).sum();
            if loss < best.0 {
                best = (loss, scaled);
            }
        }
        Ok(best.1)
    }

    /// The tuned rule, and its errors on the rows on which the mix is chosen. `tick` is called at each step.
    pub fn tune(&self, tick: &dyn Fn() -> Result<(), Error>) -> Result<(Rule, Vec<f64>), Error> {
        let mixing_rows = self.folds.mixing_rows();
        let rows =
            self.folds.sample("tuning", (MAX_VALUES / self.dimension).clamp(BATCH, MAX_ROWS));
        let inputs = gather(self.inputs, self.dimension, &rows);
        let [stored, out_of_fold] =
            [self.stored, self.out_of_fold].map(|values| gather(values, 1, &rows));
        let folds = &self.folds.subset(&rows);
        let sampled = WeightSearch {
            inputs: &inputs,
            stored: &stored,
            out_of_fold: &out_of_fold,
            folds,
            ..*self
        };
        let is_sampled = rows.len() < self.folds.rows();
        let spread = kernels::Scaling::standard(&stored, 1)?.scales[0];
        let mut slopes =
            sampled.descend(&vec![spread; self.dimension], &FIRST_SLOPES, spread, tick)?;
        if is_sampled {
            // Denser samples bear a steeper slope.
            slopes = self.rescaled(&slopes, &[1.0, 1.5, 2.3, 3.5], mixing_rows)?;
        }
        let mut errors = self.errors(&self.index(&slopes)?, mixing_rows)?;
        let square = |errors: &[f64]| base::math::dot(errors, errors);
        if let Some(fine) =
            self.slopes_of_fine_detail(spread, square(&errors) / errors.len() as f64)
        {
            // A sample of the rows may be too sparse to show the detail.
            let factors = [0.5, 1.0, 2.0, 4.0];
            let fine = match is_sampled {
                true => self.rescaled(&fine, &factors, mixing_rows)?,
                false => self.descend(&fine, &factors, spread, tick)?,
            };
            let finer_errors = self.errors(&self.index(&fine)?, mixing_rows)?;
            if square(&finer_errors) < square(&errors) {
                (slopes, errors) = (fine, finer_errors);
            }
        }
        Ok((self.rule(&slopes), errors))
    }

    /// Slopes that are steep along one input, if its neighbours alone predict clearly better than `mean_square`.
    /// From gentle slopes the gradient does not lead there, since the detail looks like noise.
    fn slopes_of_fine_detail(&self, spread: f64, mean_square: f64) -> Option<Vec<f64>> {
        let count = self.stored.len().min(DETAIL_ROWS);
        let along = |input: usize| {
            let column = self.inputs[input..].iter().step_by(self.dimension).copied();
            let mut samples: Vec<(f64, f64)> = column.zip(self.stored.iter().copied()).collect();
            let order = |a: &(f64, f64), b: &(f64, f64)| a.0.total_cmp(&b.0);
            let start = (samples.len() - count) / 2;
            samples.select_nth_unstable_by(start, order);
            samples[start..].select_nth_unstable_by(count - 1, order);
            let samples = &mut samples[start..start + count];
            samples.sort_unstable_by(order);
            let steps = samples.windows(2).map(|pair| (pair[1].1 - pair[0].1).powi(2)).sum::<f64>()
                / count as f64;
            let spacing = (samples[count - 1].0 - samples[0].0) / count as f64;
            (spacing > 0.0 && 0.5 * steps < ALIKE * mean_square)
                .then(|| (steps, input, steps.sqrt() / spacing))
        };
        let inputs = (0..self.dimension).filter(|_| count >= MIN_DETAIL_ROWS);
        let (_, input, slope) = inputs.filter_map(along).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let mut slopes = vec![0.1 * spread; self.dimension];
        slopes[input] = slope.max(spread);
        Some(slopes)
    }

    /// Follows the gradient from the best multiple of some slopes.
    fn descend(
        &self,
        start: &[f64],
        factors: &[f64],
        spread: f64,
        tick: &dyn Fn() -> Result<(), Error>,
    ) -> Result<Vec<f64>, Error> {
        let order = self.folds.shuffled("batches");
        let mut slopes = self.rescaled(start, factors, &order[..order.len().min(BATCH / 2)])?;
        let mut index = self.index(&slopes)?;
        let mut rows = order.iter().copied().cycle();
        let mut moments = vec![(0.0, 0.0); self.dimension];
        for step in 1..=STEPS {
            tick()?;
            let gradient =
                self.gradient(&index, &slopes, rows.by_ref().take(BATCH.min(order.len())))?;
            let size = FIRST_STEP_SIZE * (STEPS + 1 - step) as f64 / STEPS as f64;
            for ((slope, (mean, square)), gradient) in
                slopes.iter_mut().zip(&mut moments).zip(gradient)
            {
                let gradient = gradient / spread.powi(2).max(f64::MIN_POSITIVE);
                (*mean, *square) =
                    (0.6 * *mean + 0.4 * gradient, 0.9 * *square + 0.1 * gradient * gradient);
                let unbiased = |moment: f64, decay: f64| moment / (1.0 - decay.powi(step as i32));
                *slope *= base::math::exp(
                    -size * unbiased(*mean, 0.6) / (unbiased(*square, 0.9).sqrt() + 1e-9),
                );
            }
            if step % REBUILD_EVERY == 0 {
                index = self.index(&slopes)?
            } else {
                index.reweigh(&slopes)?
            }
        }
        Ok(slopes)
    }

    /// The derivative of the squared error on some rows, by the logarithm of each slope.
    fn gradient(
        &self,
        index: &ki::Model,
        slopes: &[f64],
        rows: impl Iterator<Item = usize>,
    ) -> Result<Vec<f64>, Error> {
        let mut gradient = vec![0.0; self.dimension];
        let [mut up, mut down] = [Vec::new(), Vec::new()];
        let input = |row: usize| &self.inputs[row * self.dimension..][..self.dimension];
        for row in rows {
            let Some((floor, ceiling)) = index.witnesses(self.folds.left_out(row), input(row))?
            else {
                continue;
            };
            let (floor, ceiling) = (floor as usize, ceiling as usize);
            let rise = self.shares(slopes, input(row), input(ceiling), &mut up);
            let fall = self.shares(slopes, input(floor), input(row), &mut down);
            let error = 0.5 * (self.stored[ceiling] + rise + self.stored[floor] - fall)
                - self.out_of_fold[row];
            let error = self.folds.weighted(row, self.folds.weighted(row, error));
            base::math::add_scaled(&mut gradient, error, &up);
            base::math::add_scaled(&mut gradient, -error, &down);
        }
        Ok(gradient)
    }

    /// How much the function may rise from one input to another. Each input's share of that is also
    /// its derivative by the logarithm of that input's slope.
    fn shares(&self, slopes: &[f64], to: &[f64], from: &[f64], shares: &mut Vec<f64>) -> f64 {
        let gap = |k: usize| match to[k] - from[k] {
            step if step < 0.0 && self.knowledge.rising.contains(&k) => 0.0,
            step if step > 0.0 && self.knowledge.falling.contains(&k) => 0.0,
            step => slopes[k] * step.abs(),
        };
        shares.clear();
        shares.extend((0..self.dimension).map(gap));
        match self.norm {
            Norm::Manhattan => {}
            Norm::Euclidean => {
                let length = base::math::dot(shares, shares).sqrt().max(f64::MIN_POSITIVE);
                shares.iter_mut().for_each(|gap| *gap *= *gap / length);
            }
            Norm::Max => {
                let widest = (0..shares.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
                shares
                    .iter_mut()
                    .enumerate()
                    .filter(|share| Some(share.0) != widest)
                    .for_each(|share| *share.1 = 0.0);
            }
        }
        shares.iter().sum()
    }

    /// How often [`tune`](Self::tune) ticks.
    pub const TICKS: usize = STEPS;
}
