//! Mixing members by their errors in simulation, and measuring the errors of such a mix.
//!
//! Each fold has members of every family, and the simulation is made of those of all the folds. The errors in one
//! fold come from a mix whose lags and shares the other folds chose.

use base::math::dot;
use rayon::prelude::*;
use runtime::simulation::{Member, SimulatedTarget, mean_and_spread};

use super::band::Miss;
use super::knob;
use super::members::{Family, Fold, Plan, Problem};
use super::runs::Runs;
use crate::methods::mix;
use crate::{Error, Method};

/// Beside the networks, `auto`'s function for one step is tried up to this many rows times inputs.
const MAX_ONE_STEP_VALUES: usize = 30_000;
/// Where it is the only member, its fits without a fold take at most this many.
const MAX_FOLD_VALUES: usize = 400_000;
/// The most rows of a fold that networks simulate, and that other functions do.
const MAX_ROWS: (usize, usize) = (20_000, 1500);
/// A network is dropped if its RMS error is this many times that of its fold's mix.
const FAILED: f64 = 4.0;

/// The members of one fold, each with its errors in long runs.
pub(super) struct Tested {
    members: Vec<(Fold, Vec<f64>)>,
    max_rows: usize,
}

/// What a recipe's simulation may be mixed from.
pub(super) fn plan(Problem { logs, schema, recipe, .. }: &Problem<'_>) -> Plan {
    let dimension = schema.dimension();
    if !matches!(recipe.method, Method::Auto(_)) || recipe.knowledge.is_monotone() {
        return Plan { one_step: Some(MAX_FOLD_VALUES / dimension), networks: Vec::new(), work: 0, steps: 0 };
    }
    let nets = std::env::var("NETS").unwrap_or("3,6,12".into());
    Plan {
        one_step: (logs.rows() * dimension * logs.targets <= knob("OSV", MAX_ONE_STEP_VALUES as f64) as usize).then_some(usize::MAX),
        networks: nets.split(',').map(|n| n.parse().unwrap()).collect(),
        work: knob("WORK", 3e8) as usize,
        steps: knob("FSTEPS", 40.0) as usize,
    }
}

impl Tested {
    pub fn new(problem: &Problem<'_>, fold: usize) -> Result<Self, Error> {
        let Problem { logs, schema, .. } = problem;
        let mut plan = plan(problem);
        let mut members = problem.fit(&plan, fold)?;
        if members.is_empty() && plan.one_step.is_none() {
            plan.one_step = Some(MAX_FOLD_VALUES / schema.dimension());
            members = problem.fit(&plan, fold)?;
        }
        let max_rows = if plan.one_step.is_some() { MAX_ROWS.1 } else { MAX_ROWS.0 };
        let runs = Runs::long(logs, fold, schema.lags, schema.output_lags(), max_rows);
        let test = |member: Fold| {
            let errors = runs.errors(logs, &problem.values(&member, &runs.all)?);
            Ok((member, errors))
        };
        Ok(Self { members: members.into_par_iter().map(test).collect::<Result<_, Error>>()?, max_rows })
    }

    fn errors(&self, family: Family) -> Option<&[f64]> {
        self.members.iter().find(|member| member.0.family == family).map(|member| &member.1[..])
    }

    /// Its members that have a share and did not fail, with shares that sum to 1.
    fn mix(&self, shares: &[(Family, f64)]) -> Vec<(f64, &Fold)> {
        let share = |family| shares.iter().find(|own| own.0 == family).map_or(0.0, |own| own.1);
        let square = |member: &(Fold, Vec<f64>)| dot(&member.1, &member.1);
        let shared = self.members.iter().filter(|member| share(member.0.family) > 0.0);
        let least = shared.clone().map(square).fold(f64::INFINITY, f64::min);
        let kept = shared.filter(|member| square(member) <= FAILED * FAILED * least);
        let mut mix: Vec<(f64, &Fold)> = kept.map(|member| (share(member.0.family), &member.0)).collect();
        if mix.is_empty() {
            mix.extend(self.members.first().map(|member| (1.0, &member.0)));
        }
        let total: f64 = mix.iter().map(|member| member.0).sum();
        mix.iter_mut().for_each(|member| member.0 /= total);
        mix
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
        let runs = Runs::of_all_lengths(logs, fold, schema.lags, schema.output_lags(), self.max_rows);
        let values = mix.par_iter().map(|member| problem.values(member.1, &runs.all));
        let values = values.collect::<Result<Vec<_>, Error>>()?;
        let mut sorted = Vec::new();
        for (at, (row, steps)) in runs.rows().enumerate().filter(|_| !mix.is_empty()) {
            for (target, misses) in misses.iter_mut().enumerate() {
                let own = mix.iter().zip(&values).map(|(member, values)| (member.0, values[at * logs.targets + target]));
                sorted.clear();
 sorted.extend(own);
 let value = mean_and_spread(&mut sorted).0;
                let measured = logs.measured(row, target);
                let has_diverged = targets[target].has_diverged(value, f64::INFINITY);
                let size = if has_diverged { f64::INFINITY } else { (measured - value).abs() };
                let is_suspect = logs.output(row, target).is_nan();
                misses.extend((!measured.is_nan()).then_some(Miss { fold, row, steps, size, is_suspect }));
            }
        }
        Ok(misses)
    }
}

/// The share of each family that most of some folds have.
pub(super) fn shares(folds: &[&Tested]) -> Vec<(Family, f64)> {
    let mut families: Vec<Family> = Vec::new();
    for family in folds.iter().flat_map(|fold| &fold.members).map(|member| member.0.family) {
        let count = folds.iter().filter(|fold| fold.errors(family).is_some()).count();
        families.extend((!families.contains(&family) && 2 * count > folds.len()).then_some(family));
    }
    // Where a fold lacks a family, its first member stands in.
    let errors = |&family: &Family| {
        let of_fold = folds.iter().filter_map(|fold| fold.errors(family).or(Some(&fold.members.first()?.1)));
        of_fold.collect::<Vec<_>>().concat()
    };
    let errors: Vec<Vec<f64>> = families.iter().map(errors).collect();
    if errors.is_empty() {
        return Vec::new();
    }
    let linear = families.iter().position(|family| matches!(family, Family::Linear { .. }));
    let shares = mix::shares(&Vec::from_iter(errors.iter().map(Vec::as_slice)), linear);
    if knob("DBG", 0.0) > 0.0 && folds.len() == 5 { for (k, f) in families.iter().enumerate() { eprintln!("{f:?} {:.2} {:?}", shares[k], Vec::from_iter(folds.iter().map(|o| o.errors(*f).map_or(0, |e| ((dot(e, e) / e.len() as f64).sqrt() * 1e4) as i64)))); } }
    families.into_iter().zip(shares).collect()
}

/// The members of all the folds. The functions for one step are the model's own, so they come once.
pub(super) fn members(folds: &[&Tested]) -> Vec<(f64, Member)> {
    let shares = shares(folds);
    let mut members = vec![(0.0, Member::OneStep)];
    for (share, fold) in folds.iter().flat_map(|fold| fold.mix(&shares)) {
        match &fold.member {
            Member::OneStep => members[0].0 += share,
            network => members.push((share, network.clone())),
        }
    }
    members.retain(|member| member.0 > 0.0);
    let total: f64 = members.iter().map(|member| member.0).sum();
    members.iter_mut().for_each(|member| member.0 /= total);
    if members.is_empty() { vec![(1.0, Member::OneStep)] } else { members }
}
