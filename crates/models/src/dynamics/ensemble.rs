//! Mixing members by their errors in simulation, and measuring the errors of such a mix.
//!
//! Each fold has members of every family, and the simulation is made of those of all the folds. The errors in one
//! fold come from a mix whose lags and shares the other folds chose.

use base::math::dot;
use rayon::prelude::*;
use runtime::simulation::{Member, SimulatedTarget};

use super::band::Miss;
use super::members::{Family, Fold, Plan, Problem};
use super::runs::Runs;
use crate::data::quantile;
use crate::methods::mix;
use crate::{Error, Method};

const NETWORKS: Plan = Plan { one_step: None, networks: &[3, 6, 12], work: 300_000_000, steps: 50 };
/// Beside the networks, `auto`'s function for one step is tried up to this many rows times inputs.
const MAX_ONE_STEP_VALUES: usize = 30_000;
/// It must leave under this share of their squared error.
const ONE_STEP_SHARE: f64 = 0.5;
/// Where it is the only member, its fits without a fold take at most this many.
const MAX_FOLD_VALUES: usize = 400_000;
/// The most rows of a fold that networks simulate, and that other functions do.
const MAX_ROWS: (usize, usize) = (20_000, 1500);
/// A network is dropped if its RMS error is this many times that of the best in its fold's mix.
const FAILED: f64 = 4.0;

/// The members of one fold, each with its errors in long runs.
pub(super) struct Tested {
    members: Vec<(Fold, Vec<f64>)>,
    max_rows: usize,
}

/// What a recipe's simulation is mixed from. `auto`'s function for one step is slow and seldom helps, except on nearly
/// exact samples. So it joins the networks only if it clearly beats them in a small trial.
pub(super) fn plan(problem: &Problem<'_>) -> Result<Plan, Error> {
    let Problem { logs, schema, recipe, .. } = problem;
    if !matches!(recipe.method, Method::Auto(_)) || recipe.knowledge.is_monotone() {
        return Ok(Plan::of_method(MAX_FOLD_VALUES / schema.dimension()));
    }
    if logs.rows() * schema.dimension() * logs.targets > MAX_ONE_STEP_VALUES
        || logs.folds.is_empty()
    {
        return Ok(NETWORKS);
    }
    let both = Plan { one_step: Some(usize::MAX), ..NETWORKS };
    let trial = Tested::new(problem, &both, logs.folds.len() / 2)?;
    let least = |is_one_step: bool| {
        let own =
            trial.members.iter().filter(|own| (own.0.family == Family::OneStep) == is_one_step);
        own.map(|own| dot(&own.1, &own.1)).fold(f64::INFINITY, f64::min)
    };
    Ok(if least(true) < ONE_STEP_SHARE * least(false) { both } else { NETWORKS })
}

impl Tested {
    pub fn new(problem: &Problem<'_>, plan: &Plan, fold: usize) -> Result<Self, Error> {
        let Problem { logs, schema, .. } = problem;
        let members = problem.fit(plan, fold)?;
        // The lags may be too many for a network.
        if members.is_empty() && plan.one_step.is_none() {
            return Self::new(
                problem,
                &Plan::of_method(MAX_FOLD_VALUES / schema.dimension()),
                fold,
            );
        }
        let max_rows = if plan.one_step.is_some() { MAX_ROWS.1 } else { MAX_ROWS.0 };
        let runs = Runs::long(logs, fold, schema.lags, schema.output_lags(), max_rows);
        let test = |member: Fold| {
            let errors = runs.errors(logs, &problem.values(&[(1.0, &member)], &runs.all)?);
            Ok((member, errors))
        };
        Ok(Self {
            members: members.into_par_iter().map(test).collect::<Result<_, Error>>()?,
            max_rows,
        })
    }

    /// A family's members and their errors. If the fold lacks it, the largest of that kind stands in.
    fn get(&self, family: Family) -> Option<&(Fold, Vec<f64>)> {
        let own = self.members.iter().find(|member| member.0.family == family);
        let like = || self.members.iter().rfind(|member| member.0.family.is_simpler_than(family));
        own.or_else(like).or(self.members.first())
    }

    /// The families that have a share and did not fail, with shares that sum to 1.
    fn mix(&self, shares: &[(Family, f64)]) -> Vec<(f64, &Fold)> {
        let shared = shares
            .iter()
            .filter(|own| own.1 > 0.0)
            .filter_map(|&(family, share)| Some((share, self.get(family)?)));
        let least =
            shared.clone().map(|(_, own)| dot(&own.1, &own.1)).fold(f64::INFINITY, f64::min);
        let kept = shared.filter(|(_, own)| dot(&own.1, &own.1) <= FAILED * FAILED * least);
        let total: f64 = kept.clone().map(|(share, _)| share).sum();
        kept.map(|(share, own)| (share / total, &own.0)).collect()
    }

    /// For each target, the errors of a mix in runs of all lengths.
    pub fn misses(
        &self,
        problem: &Problem<'_>,
        fold: usize,
        shares: &[(Family, f64)],
        targets: &[SimulatedTarget],
    ) -> Result<Vec<Vec<Miss>>, Error> {
        let Problem { logs, schema, .. } = problem;
        let mix = self.mix(shares);
        let mut misses = vec![Vec::new(); logs.targets];
        let runs =
            Runs::of_all_lengths(logs, fold, schema.lags, schema.output_lags(), self.max_rows);
        if mix.is_empty() {
            return Ok(misses);
        }
        let values = problem.values(&mix, &runs.all)?;
        for (at, (row, steps)) in runs.rows().enumerate() {
            for (target, misses) in misses.iter_mut().enumerate() {
                let (value, spread) = values[at * logs.targets + target];
                let measured = logs.measured(row, target);
                let has_diverged = targets[target].has_diverged(value, f64::INFINITY);
                let size = if has_diverged { f64::INFINITY } else { (measured - value).abs() };
                let is_suspect = logs.output(row, target).is_nan();
                misses.extend((!measured.is_nan()).then_some(Miss {
                    fold,
                    row,
                    steps,
                    size,
                    spread,
                    is_suspect,
                }));
            }
        }
        Ok(misses)
    }
}

/// The share of each family that any of some folds has.
pub(super) fn shares(folds: &[&Tested]) -> Vec<(Family, f64)> {
    let mut families: Vec<Family> = Vec::new();
    for family in folds.iter().flat_map(|fold| &fold.members).map(|member| member.0.family) {
        families.extend((!families.contains(&family)).then_some(family));
    }
    // Each fold counts alike, so that one that takes the plant far from the others does not decide alone.
    let errors = |&family: &Family| {
        let of_fold = |fold: &&Tested| {
            let mut squares: Vec<f64> =
                fold.members.iter().map(|own| dot(&own.1, &own.1)).collect();
            let own = &fold.get(family)?.1;
            let unit = quantile(&mut squares, 0.5).sqrt().max(f64::MIN_POSITIVE.sqrt());
            Some(Vec::from_iter(own.iter().map(|error| error / unit)))
        };
        folds.iter().filter_map(of_fold).collect::<Vec<_>>().concat()
    };
    let errors: Vec<Vec<f64>> = families.iter().map(errors).collect();
    if errors.is_empty() {
        return Vec::new();
    }
    let linear = families.iter().position(|family| matches!(family, Family::Linear { .. }));
    let shares = mix::shares(&Vec::from_iter(errors.iter().map(Vec::as_slice)), linear);
    families.into_iter().zip(shares).collect()
}

/// The members of all the folds. The functions for one step are the model's own, so they come once.
pub(super) fn members(folds: &[&Tested]) -> Vec<(f64, Member)> {
    let shares = shares(folds);
    let mut members = vec![(0.0, Member::OneStep)];
    for (share, fold) in folds.iter().flat_map(|fold| fold.mix(&shares)) {
        for (part, member) in &fold.members {
            match member {
                Member::OneStep => members[0].0 += share,
                network => members.push((share * part, network.clone())),
            }
        }
    }
    members.retain(|member| member.0 > 0.0);
    let total: f64 = members.iter().map(|member| member.0).sum();
    members.iter_mut().for_each(|member| member.0 /= total);
    if members.is_empty() { vec![(1.0, Member::OneStep)] } else { members }
}
