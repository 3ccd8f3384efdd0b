//! The boosted trees among `auto`'s trends. They stop growing when their error on left-out rows stops falling.

use rayon::prelude::*;
use runtime::function::Trend;

use super::candidates::{FittedTrend, Problem};
use crate::Error;
use crate::boosting::{Boosting, Settings};

const MIN_ROWS: usize = 40;
/// Of a larger table, they learn from a random sample.
const MAX_ROWS: usize = 100_000;
/// They are deep enough to have about this many rows in a leaf, up to `MAX_DEPTH`.
const LEAF_ROWS: usize = 4;
const MAX_DEPTH: usize = 8;
const RATE: f32 = 0.07;
/// The error is measured after each round of this many trees.
const ROUND: usize = 32;
const MAX_ROUNDS: usize = 20;
/// Growth ends after this many rounds that have not cut the squared error by this share.
const PATIENCE: usize = 2;
const MIN_GAIN: f64 = 0.005;
/// Trees are given up if, after this many rounds, their squared error is this many times the best candidate's.
const TRIAL_ROUNDS: usize = 3;
const HOPELESS: f64 = 6.0;

/// `rival` is the least sum of squared errors of the other candidates.
pub(super) fn fit(
    Problem { data, knowledge, folds, .. }: Problem<'_>,
    rival: f64,
    tick: &dyn Fn() -> Result<(), Error>,
) -> Result<Option<FittedTrend>, Error> {
    if folds.rows() < MIN_ROWS {
        return Ok(None);
    }
    let depth = MAX_DEPTH.min((folds.rows() / LEAF_ROWS).ilog2() as usize);
    let settings = Settings { depth, rate: RATE, is_robust: false };
    let boosting = Boosting::new(data, &folds.tree_weights(), knowledge, settings);
    let rows = folds.sample("trees", MAX_ROWS);
    let start = |(fold, tested): (usize, Vec<usize>)| {
        let others: Vec<usize> =
            rows.iter().copied().filter(|&row| folds.mixing_fold(row) != fold).collect();
        boosting.start(&others, &tested, folds.random(&format!("trees {fold}")))
    };
    let mut boosters: Vec<_> = folds.mixing_folds().into_iter().enumerate().map(start).collect();

    let mut out_of_fold = vec![0.0; folds.rows()];
    let (mut best_round, mut least) = (0, f64::INFINITY);
    for round in 1..=MAX_ROUNDS {
        tick()?;
        boosters.par_iter_mut().for_each(|booster| booster.grow(ROUND));
        let errors = || {
            boosters
                .iter()
                .flat_map(|booster| booster.tested_values())
                .map(|(row, value)| (row, data.outputs[row] - value))
        };
        let squares: f64 = errors().map(|(row, error)| folds.weighted(row, error).powi(2)).sum();
        if squares < (1.0 - MIN_GAIN) * least {
            (best_round, least) = (round, squares);
            errors().for_each(|(row, error)| out_of_fold[row] = error);
        }
        if round >= TRIAL_ROUNDS && least > HOPELESS * rival {
            return Ok(None);
        }
        if round >= best_round + PATIENCE {
            break;
        }
    }
    let mut booster = boosting.start(&rows, &[], folds.random("trees"));
    for _ in 0..best_round {
        tick()?;
        booster.grow(ROUND);
    }
    let trend = Trend::Trees(booster.into_trees(&mut folds.random("thresholds")));
    Ok(Some(FittedTrend { trend, out_of_fold, is_noiseless: false }))
}
