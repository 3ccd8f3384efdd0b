//! Fitting a network by its error in simulation (the output-error method), with Levenberg–Marquardt steps.
//!
//! That error has many local minima, so the fit starts on short windows, and goes on to ever longer ones.

use base::Progress;
use base::random::Stream;
use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side};

use super::design::Design;
use super::sensitivity::{Loss, Weights};
use crate::Error;

/// The windows grow by this factor, up to `MAX_HORIZON` steps.
const GROWTH: usize = 6;
const MAX_HORIZON: usize = 8000;
/// They grow to that at once if a longer window has raised the loss by under this factor.
const SETTLED: f64 = 1.1;
/// The most steps on each length of window but the last.
const STEPS: usize = 8;
/// A fit ends after two steps in a row that cut its cost by under this share.
const MIN_GAIN: f64 = 1e-3;
/// The damping starts at this share of the mean curvature, and a step is tried with at most so many values of it.
const FIRST_DAMPING: f64 = 1e-4;
const TRIES: i32 = 20;
/// It is multiplied by the first of these after a failed try, and divided by the second after a step.
const DAMPING_FACTORS: (f64, f64) = (6.0, 2.5);
/// A linear model of up to this many lags of the targets is kept from having a larger pole.
const MAX_STATES: usize = 100;
const MAX_POLE: f64 = 1.0 + 1e-6;
/// The precision of the normal prior of the weights on the inputs and of the units.
const PRECISION: f64 = 1.0;
/// Friction starts with this slope, for each RMS change of its target.
const STEEPNESS: f64 = 10.0;
/// Errors below this many deviations are rounding.
const ROUNDING: f64 = 1e-12;

/// One fit.
pub(super) struct Training<'a> {
    pub design: &'a Design,
    /// The most steps on the longest windows.
    pub steps: usize,
    pub progress: Progress<'a>,
}

impl Training<'_> {
    fn zero(&self) -> Weights {
        Weights { units: 0, values: vec![0.0; self.design.targets.len() * self.design.terms()] }
    }

    /// The least mean squared error of a linear model in one step.
    pub fn one_step_error(&self) -> Result<f64, Error> {
        let mut weights = self.zero();
        let loss = self.improve(&mut weights, 1, STEPS, &self.linear_priors())?;
        Ok(loss.squares / loss.count.max(1) as f64)
    }

    /// A network without units.
    pub fn linear(&self) -> Result<Weights, Error> {
        self.lengthen(self.zero(), &self.linear_priors())
    }

    /// Adds a steep unit on each target's last change to a linear model. It acts as Coulomb friction does.
    pub fn with_friction(&self, linear: &Weights) -> Result<Weights, Error> {
        let (terms, units) = (self.design.terms(), self.design.targets.len());
        let (mut hidden, mut priors) = (vec![0.0; units * terms], vec![None; units * terms]);
        for target in 0..units {
            let change = target * terms + self.design.inputs + target * self.design.lags + 1;
            (hidden[change], priors[change]) = (STEEPNESS, Some(STEEPNESS.powi(-2)));
        }
        for own in self.linear_priors().chunks(terms) {
            priors.extend(own.iter().copied().chain(vec![Some(0.0); units]));
        }
        self.lengthen(self.extended(linear, hidden), &priors)
    }

    /// Adds units to a simpler network. Its weights on the targets' lags stay, and the units are bounded, so the
    /// result is stable if that network is.
    pub fn with_units(
        &self,
        base: &Weights,
        units: usize,
        random: &mut Stream,
    ) -> Result<Weights, Error> {
        let terms = self.design.terms();
        let hidden = (0..units * terms).map(|_| random.normal() / (terms as f64).sqrt()).collect();
        let mut priors =
            [vec![None; base.units * terms], vec![Some(PRECISION); units * terms]].concat();
        // The units have to explain what the simpler network misses in one step.
        let missed = base.loss(self.design, 1);
        for (target, own) in self.linear_priors().chunks(terms).enumerate() {
            let variance =
                missed.squares / missed.count.max(1) as f64 / self.design.gain(target).powi(2);
            let is_free = |term: usize| !(self.design.inputs..terms - 1).contains(&term);
            priors.extend(
                own.iter().enumerate().map(|(term, prior)| prior.filter(|_| is_free(term))),
            );
            priors.extend(vec![Some(0.0); base.units]);
            priors.extend(vec![Some(PRECISION / variance.clamp(ROUNDING, 1.0)); units]);
        }
        self.lengthen(self.extended(base, hidden), &priors)
    }

    /// The same function, with more units that have these hidden weights.
    fn extended(&self, base: &Weights, hidden: Vec<f64>) -> Weights {
        let terms = self.design.terms();
        let added = hidden.len() / terms;
        let (own, output) = base.values.split_at(base.units * terms);
        let mut values = [own, &hidden].concat();
        for weights in output.chunks(terms + base.units) {
            values.extend(weights.iter().copied().chain(vec![0.0; added]));
        }
        Weights { units: base.units + added, values }
    }

    /// The sum of the squared errors on the longest windows.
    pub fn long_run_loss(&self, weights: &Weights) -> f64 {
        weights.loss(self.design, MAX_HORIZON).squares
    }

    fn linear_priors(&self) -> Vec<Option<f64>> {
        let terms = self.design.terms();
        let prior = |at: usize| Some(if at % terms < self.design.inputs { PRECISION } else { 0.0 });
        (0..self.design.targets.len() * terms).map(prior).collect()
    }

    /// Whether the linear terms alone would let no simulation grow exponentially.
    fn is_stable(&self, weights: &Weights) -> bool {
        let Design { inputs, lags, targets, .. } = self.design;
        let size = lags * targets.len();
        if size == 0 || size > MAX_STATES {
            return true;
        }
        let mut companion =
            Mat::from_fn(size, size, |row, column| f64::from(row % lags > 0 && row == column + 1));
        let output = &weights.values[weights.units * self.design.terms()..];
        for (target, own) in output.chunks(output.len() / targets.len()).enumerate() {
            let mut slopes = own[*inputs..][..size].to_vec();
            slopes
                .chunks_mut(*lags)
                .zip(targets)
                .for_each(|(slopes, scale)| scale.convert_to_lags(slopes));
            for (column, slope) in slopes.iter().enumerate() {
                companion[(target * lags, column)] =
                    self.design.gain(target) * slope + f64::from(column == target * lags);
            }
        }
        companion
            .eigenvalues()
            .is_ok_and(|poles| poles.iter().all(|pole| pole.re.hypot(pole.im) <= MAX_POLE))
    }

    fn lengthen(&self, mut weights: Weights, priors: &[Option<f64>]) -> Result<Weights, Error> {
        let mut horizon = 1;
        let lengths = self.design.records.iter().map(|record| record.roots.len());
        let longest =
            if self.design.lags == 0 { 1 } else { lengths.max().unwrap_or(1).min(MAX_HORIZON) };
        while horizon < longest {
            let loss = self.improve(&mut weights, horizon, STEPS, priors)?;
            let is_settled = weights.loss(self.design, longest).squares < SETTLED * loss.squares;
            horizon = if is_settled { longest } else { GROWTH * horizon };
        }
        self.improve(&mut weights, longest, self.steps, priors)?;
        Ok(weights)
    }

    /// Takes at most so many steps on windows of one length. A weight without the precision of a prior stays as it is.
    fn improve(
        &self,
        weights: &mut Weights,
        horizon: usize,
        steps: usize,
        priors: &[Option<f64>],
    ) -> Result<Loss, Error> {
        let free: Vec<(usize, f64)> =
            priors.iter().enumerate().filter_map(|(at, prior)| Some((at, (*prior)?))).collect();
        let mut loss = weights.loss(self.design, horizon);
        // One undamped step solves least squares, whose errors then tell how much the priors weigh.
        let is_least_squares = weights.units == 0 && horizon == 1;
        let mut damping = if is_least_squares { ROUNDING } else { FIRST_DAMPING };
        let mut stalled = 0;
        for step in 0..steps {
            if (self.progress)(0.0).is_break() {
                return Err(ki::Error::Cancelled.into());
            }
            if stalled == 2 || loss.squares <= ROUNDING * ROUNDING * loss.count as f64 {
                break;
            }
            let is_first = is_least_squares && step == 0;
            // Errors that are alike over many steps say as little as one error does.
            let alike = (4.0 * loss.squares / loss.roughness - 1.0).clamp(1.0, horizon as f64);
            let ridge = if is_first { 0.0 } else { alike * loss.squares / loss.count as f64 };
            let cost = |weights: &Weights, loss: Loss| {
                loss.squares
                    + ridge
                        * free
                            .iter()
                            .map(|&(at, prior)| prior * weights.values[at].powi(2))
                            .sum::<f64>()
            };
            let before = cost(weights, loss);
            let equations = weights.normal_equations(self.design, horizon);
            let curvature = free.iter().map(|&(at, _)| equations.matrix[(at, at)]).sum::<f64>()
                / free.len() as f64;
            let descent = Col::from_fn(free.len(), |k| {
                equations.vector[free[k].0] - ridge * free[k].1 * weights.values[free[k].0]
            });
            let has_free_poles = weights.units <= self.design.targets.len();
            let must_stay_stable = has_free_poles && !is_first && self.is_stable(weights);
            let attempt = |tries: i32| {
                let damping = damping * DAMPING_FACTORS.0.powi(tries);
                let entry = |a: usize, b: usize| {
                    let added = if a == b { ridge * free[a].1 + damping * curvature } else { 0.0 };
                    equations.matrix[(free[a].0, free[b].0)] + added
                };
                let changes = Mat::from_fn(free.len(), free.len(), entry)
                    .llt(Side::Lower)
                    .ok()?
                    .solve(&descent);
                let mut trial = weights.clone();
                free.iter()
                    .zip(changes.iter())
                    .for_each(|(&(at, _), change)| trial.values[at] += change);
                let loss = (!must_stay_stable || self.is_stable(&trial))
                    .then(|| trial.loss(self.design, horizon))?;
                (cost(&trial, loss) < before).then_some((trial, loss, damping / DAMPING_FACTORS.1))
            };
            let Some(better) = (0..TRIES).find_map(attempt) else { break };
            (*weights, loss, damping) = better;
            stalled = if cost(weights, loss) > (1.0 - MIN_GAIN) * before { stalled + 1 } else { 0 };
        }
        Ok(loss)
    }
}
