//! Fitting the candidates, and choosing one.

use std::ops::Range;

use base::{Progress, check};
use faer::ColRef;
use kernels::gather;

use crate::candidates::Grid;
use crate::criterion::{Distances, comparisons};
use crate::family::{Fitter, Samples};
use crate::path::Path;
use crate::{Candidates, Criterion, Error, Predictor, Selector, Settings, validation};

/// `ν` of the tuned selector.
const NU: f64 = 0.5;
/// The tuned selector counts each degree of freedom as this many, which guards against overfitting.
const DF_INFLATION: f64 = 1.2;
/// With at least this many inputs the criterion compares too few widths, so the score alone
/// chooses.
const MANY_INPUTS: usize = 5;
/// Samples are nearly exact if some candidate's score is under this share of their variance.
const NEARLY_EXACT: f64 = 1e-3;
/// Of fewer such samples a good fit leaves too few degrees of freedom for a score, so this many folds choose it.
const FEW_SAMPLES: usize = 400;
const FOLDS: usize = 10;

/// One ball's fit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// `γ`, if Gaussian widths are chosen among. It is in standard units for the automatic ones.
    pub width: Option<f64>,
    /// In the norm of the kernel of height 1, where there are widths: `ρ = γ^(−d/2) r`.
    pub radius: f64,
    /// The fit's own norm. It equals the radius unless the penalty is 0.
    pub norm: f64,
    /// `μ` of the equivalent ridge fit. It is infinite at radius 0.
    pub penalty: f64,
    /// The trace of that ridge fit's hat matrix.
    pub degrees_of_freedom: f64,
    /// Before clipping.
    pub mean_squared_residual: f64,
    /// The validation error under hold-out and k-fold selection, and otherwise
    /// `mean squared residual / (1 − c · df/n)²`, with `c` = 1 for generalised cross-validation and
    /// 1.2 for the rest.
    pub score: f64,
}

/// The chosen predictor, and the evidence behind the choice.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The chosen candidate, clipped.
    pub predictor: Predictor,
    /// From the widest kernel to the narrowest, and for each from the least radius to the greatest.
    pub candidates: Vec<Candidate>,
    /// The index of the chosen candidate. Among equals it is the first.
    pub chosen: usize,
    /// The criterion that made the choice, if one did.
    pub criterion: Option<Criterion>,
    comparisons: Vec<Vec<Range<usize>>>,
}

impl Fit {
    /// The indices of the candidates that the criterion compares one with, itself included.
    pub fn compared_with(&self, candidate: usize) -> impl Iterator<Item = usize> {
        self.comparisons.get(candidate).into_iter().flatten().cloned().flatten()
    }
}

impl Grid {
    fn place(
        &self,
        inputs: &[f64],
        dimension: usize,
        outputs: &[f64],
        weights: &[f64],
    ) -> Result<Samples, Error> {
        check::samples(inputs, dimension, outputs, usize::MAX)?;
        let mean = weights.iter().sum::<f64>() / weights.len() as f64;
        let roots: Vec<f64> = weights.iter().map(|weight| (weight / mean).sqrt()).collect();
        let mut outputs: Vec<f64> = outputs.iter().map(|y| y - self.transform.offset).collect();
        outputs.iter_mut().zip(&roots).for_each(|(y, root)| *y *= root);
        Ok(Samples { inputs: self.transform.inputs.apply(inputs), dimension, outputs, roots })
    }

    fn describe(&self, paths: &[Path], outputs: &[f64], df_inflation: f64) -> Vec<Candidate> {
        let count = outputs.len() as f64;
        let mut candidates = Vec::new();
        for (member, path) in self.members.iter().zip(paths) {
            for ((&radius, ball), fitted) in
                member.radii.iter().zip(&path.balls).zip(path.fitted.col_iter())
            {
                let mean_squared_residual =
                    (fitted - ColRef::from_slice(outputs)).squared_norm_l2() / count;
                let degrees_of_freedom = ball.degrees_of_freedom;
                let spare = 1.0 - df_inflation * ball.degrees_of_freedom / count;
                let score = if spare > 1e-6 {
                    mean_squared_residual / (spare * spare)
                } else {
                    f64::INFINITY
                };
                let width = member.width;
                let norm = ball.norm;
                let penalty = ball.ridge / count;
                candidates.push(Candidate {
                    width,
                    radius,
                    norm,
                    penalty,
                    degrees_of_freedom,
                    mean_squared_residual,
                    score,
                });
            }
        }
        candidates
    }
}

/// The first of the values that are within `tie` of the least.
fn first_least(values: &[f64], tie: f64) -> usize {
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    values.iter().position(|&value| value <= least + tie).unwrap_or(0)
}

impl Settings {
    /// Fits samples, with the inputs given row by row.
    pub fn fit(&self, inputs: &[f64], dimension: usize, outputs: &[f64]) -> Result<Fit, Error> {
        self.fit_watched(inputs, dimension, outputs, base::UNWATCHED)
    }

    /// As [`fit`](Self::fit), with a callback that sees the progress and may cancel.
    pub fn fit_watched(
        &self,
        inputs: &[f64],
        dimension: usize,
        outputs: &[f64],
        progress: Progress<'_>,
    ) -> Result<Fit, Error> {
        self.fit_weighted(inputs, dimension, outputs, &[], progress)
    }

    /// As [`fit_watched`](Self::fit_watched), with a positive weight on each sample's squared error, or none.
    pub fn fit_weighted(
        &self,
        inputs: &[f64],
        dimension: usize,
        outputs: &[f64],
        weights: &[f64],
        progress: Progress<'_>,
    ) -> Result<Fit, Error> {
        let (grid, samples) = self.prepare(inputs, dimension, outputs, weights)?;
        let fit = self.choose(&grid, &samples, progress)?;
        let least_score =
            fit.candidates.iter().map(|candidate| candidate.score).fold(f64::INFINITY, f64::min);
        let is_default =
            matches!((&self.candidates, self.selector), (Candidates::Automatic, Selector::Tuned));
        if !(is_default && least_score < NEARLY_EXACT * grid.max_tau.powi(2)) {
            return Ok(fit);
        }
        let mut grid = grid.for_exact_samples();
        grid.transform.clip = self.clip.unwrap_or(grid.transform.clip);
        let selector = match outputs.len() {
            count @ ..FEW_SAMPLES => Selector::KFold { folds: count.min(FOLDS) },
            _ => Selector::Generalised,
        };
        Self { selector, ..self.clone() }.choose(&grid, &samples, &|_| progress(1.0))
    }

    fn choose(&self, grid: &Grid, samples: &Samples, progress: Progress<'_>) -> Result<Fit, Error> {
        let Samples { dimension, ref outputs, .. } = *samples;
        let tests = validation::test_sets(self.selector, outputs.len(), self.seed)?;
        let fitter = Fitter::new(self, &grid.members, outputs.len(), tests.len() + 1, progress)?;
        let paths = fitter.each(&grid.members, samples, |_, path| Ok(path))?;
        let df_inflation = if self.selector == Selector::Generalised { 1.0 } else { DF_INFLATION };
        let mut candidates = grid.describe(&paths, &samples.outputs, df_inflation);
        for (candidate, error) in
            candidates.iter_mut().zip(validation::cross_validate(&fitter, grid, samples, &tests)?)
        {
            candidate.score = error;
        }

        let tie =
            1e-12 * base::math::dot(&samples.outputs, &samples.outputs) / outputs.len() as f64;
        let scores: Vec<f64> = candidates.iter().map(|candidate| candidate.score).collect();
        let (taus, nu) = match self.selector {
            Selector::Lepski { tau, nu } => (vec![tau], nu),
            Selector::Tuned if grid.members.len() == 1 || grid.dimension < MANY_INPUTS => {
                ((0..=24).map(|m| grid.max_tau * (-0.5 * f64::from(m)).exp2()).collect(), NU)
            }
            _ => (Vec::new(), NU),
        };
        let comparisons = comparisons(&grid.members);
        let (chosen, criterion) = if taus.is_empty() {
            (
                first_least(
                    &scores,
                    tie.min(1e-3 * scores.iter().copied().fold(f64::INFINITY, f64::min)),
                ),
                None,
            )
        } else {
            let distances = Distances::new(&grid.members, &paths, &comparisons);
            let mut criteria: Vec<Criterion> =
                taus.into_iter().map(|tau| distances.criterion(tau, nu)).collect();
            let picks: Vec<usize> =
                criteria.iter().map(|criterion| first_least(&criterion.values(), tie)).collect();
            let best = first_least(&gather(&scores, 1, &picks), tie);
            (picks[best], Some(criteria.swap_remove(best)))
        };

        let Grid { members, transform, .. } = grid;
        let radii = paths[0].balls.len();
        let member = &members[chosen / radii];
        let path = &paths[chosen / radii];
        let predictor = Predictor {
            scaling: transform.inputs.clone(),
            kernel: member.kernel.clone(),
            centres: gather(&samples.inputs, dimension, &path.centres),
            weights: path.weights.col_as_slice(chosen % radii).to_vec(),
            offset: transform.offset,
            clip: transform.clip,
        };
        Ok(Fit { predictor, candidates, chosen, criterion, comparisons })
    }

    /// The mean squared error of every candidate on test data, in the order of [`Fit::candidates`].
    /// The least is what a perfect selector would reach.
    pub fn test_errors(
        &self,
        training: (&[f64], &[f64]),
        test: (&[f64], &[f64]),
        dimension: usize,
    ) -> Result<Vec<f64>, Error> {
        let (grid, training) = self.prepare(training.0, dimension, training.1, &[])?;
        let test = grid.place(test.0, dimension, test.1, &[])?;
        let fitter = Fitter::new(self, &grid.members, training.outputs.len(), 1, base::UNWATCHED)?;
        let errors = validation::squared_errors(&fitter, &grid, &training, &test)?;
        Ok(errors.into_iter().map(|sum| sum / test.outputs.len() as f64).collect())
    }

    fn prepare(
        &self,
        inputs: &[f64],
        dimension: usize,
        outputs: &[f64],
        weights: &[f64],
    ) -> Result<(Grid, Samples), Error> {
        self.validate()?;
        check::weights(weights, check::samples(inputs, dimension, outputs, usize::MAX)?)?;
        let mut grid = self.candidates.grid(inputs, dimension, outputs)?;
        if let (Candidates::Automatic | Candidates::AutomaticRadii(_), [_, ..]) =
            (&self.candidates, weights)
        {
            grid.transform.offset = base::math::weighted_mean(outputs, weights);
        }
        grid.transform.clip = self.clip.unwrap_or(grid.transform.clip);
        let samples = grid.place(inputs, dimension, outputs, weights)?;
        Ok((grid, samples))
    }
}
