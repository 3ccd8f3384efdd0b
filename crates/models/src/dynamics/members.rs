//! The models that a simulation may be mixed from. Each is fitted without one fold, and simulates that fold.

use base::Progress;
use rayon::prelude::*;
use runtime::simulation::{FreeRun, Member};
use runtime::{Coding, Predictor};

use super::design::Design;
use super::knob;
use super::logs::{Logs, Stretch};
use super::sensitivity::Weights;
use super::training::Training;
use crate::recipe::Run;
use crate::validation::{Purpose, sample};
use crate::{Error, Metadata, Recipe, Schema};

/// A row costs about as much as this many pairs of weights do.
const ROW_WORK: usize = 3000;
/// Whatever its budget, a network is fitted to this many rows for each weight.
const ROWS_PER_WEIGHT: usize = 8;
/// It has at most this many weights, and no more than a third of the rows.
const MAX_WEIGHTS: usize = 1200;
/// A sample of the rows is made of about this many stretches, unless they would be shorter than that.
const PARTS: usize = 6;
const MIN_PART: usize = 256;
/// An integrator is tried if it raises the squared error of a linear model in one step by less than this factor.
const INTEGRATES: f64 = 1.1;

/// Friction is kept if it leaves under this share of a linear model's squared error in simulation.
const HAS_FRICTION: f64 = 0.6;

/// What kind of model a member is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Family {
    /// The recipe's own method.
    OneStep,
    Linear { integrates: bool },
    /// Linear, with Coulomb friction.
    Friction { integrates: bool },
    /// The better of those, with this many more units.
    Network { units: usize, integrates: bool },
}

/// What to fit in each fold.
#[derive(Clone)]
pub(super) struct Plan {
    /// The most rows of the recipe's own method, if it takes part.
    pub one_step: Option<usize>,
    /// The units of each network. With any, the linear models take part too.
    pub networks: Vec<usize>,
    /// A step of a network's fit takes about this many products, and the last windows get this many steps.
    pub work: usize,
    pub steps: usize,
}

/// A member that was fitted without one fold.
pub(super) struct Fold {
    pub family: Family,
    pub member: Member,
    /// For one step: each target's coding and function.
    pub functions: Vec<(Option<Coding>, Predictor)>,
}

/// A series, and how it is to be fitted with one choice of lags.
pub(super) struct Problem<'a> {
    pub logs: &'a Logs,
    pub schema: Schema,
    pub recipe: Recipe,
    pub progress: Progress<'a>,
}

impl Problem<'_> {
    /// The members of a plan that suit the rows outside a fold.
    pub fn fit(&self, plan: &Plan, fold: usize) -> Result<Vec<Fold>, Error> {
        let stretches = self.logs.training_stretches(fold, self.schema.lags);
        let networks = || if plan.networks.is_empty() { Ok(Vec::new()) } else { self.networks(plan, &stretches, fold) };
        let one_step = || plan.one_step.map(|rows| self.one_step(rows, &stretches)).transpose();
        let (networks, one_step) = rayon::join(networks, one_step);
        Ok(networks?.into_iter().chain(one_step?.flatten()).collect())
    }

    fn one_step(&self, max_rows: usize, stretches: &[Stretch]) -> Result<Option<Fold>, Error> {
        let Self { logs, schema, recipe, progress } = self;
        let kinds = schema.feature_kinds();
        let mut functions = Vec::new();
        for target in 0..logs.targets {
            let rows = logs.sample_rows(schema, stretches, target);
            let rows = crate::data::entries(&rows, &sample(rows.len(), max_rows, &mut recipe.random("one step")));
            let samples = logs.samples(schema, &rows, target);
            let metadata = Metadata { weights: &samples.weights, kinds: &kinds, groups: &[] };
            let run = recipe.check(samples.data(), metadata).and_then(|()| {
                recipe.run(&recipe.task(samples.data(), metadata, &|_| progress(0.0)), Purpose::FunctionOnly)
            });
            match run {
                Ok(Run { coding, predictor, .. }) => functions.push((coding, predictor)),
                // A fold may leave fewer rows than the method needs. Other faults show in the fit to all the rows.
                Err(_) if progress(0.0).is_continue() => return Ok(None),
                Err(error) => return Err(error),
            }
        }
        Ok(Some(Fold { family: Family::OneStep, member: Member::OneStep, functions }))
    }

    /// A random sample of about this many of the rows, in a few long stretches.
    fn parts(&self, stretches: &[Stretch], rows: usize, name: &str) -> Vec<Stretch> {
        if stretches.iter().map(Stretch::len).sum::<usize>() <= rows {
            return stretches.to_vec();
        }
        let length = (rows / PARTS).max(MIN_PART);
        let cut = |stretch: &Stretch| {
            let end = stretch.end;
            stretch.clone().step_by(length).map(move |start| start..end.min(start + length))
        };
        let mut parts: Vec<Stretch> = stretches.iter().flat_map(cut).collect();
        self.recipe.random(name).shuffle(&mut parts);
        let mut taken = 0;
        parts.retain(|part| {
 taken += part.len();
 taken - part.len() < rows });
        parts
    }

    fn networks(&self, plan: &Plan, stretches: &[Stretch], fold: usize) -> Result<Vec<Fold>, Error> {
        let Self { logs, schema, recipe, progress } = self;
        let rows: usize = stretches.iter().map(Stretch::len).sum();
        let size = |units: usize| (units + logs.targets) * (schema.dimension() + 1) + units * logs.targets;
        if rows == 0 || size(0) > MAX_WEIGHTS {
            return Ok(Vec::new());
        }
        let design = |units: usize, integrates: bool| {
            let budget = (plan.work / (size(units).pow(2) + ROW_WORK)).max(ROWS_PER_WEIGHT * size(units));
            let parts = self.parts(stretches, budget, &format!("parts {fold} {units}"));
            let mut design = Design::new(logs, schema, recipe, stretches, &parts)?;
            if integrates {
                design.integrate();
            }
            Ok::<_, Error>(design)
        };
        let one_step_error = |integrates| {
            Training { design: &design(0, integrates)?, steps: 0, progress: *progress }.one_step_error()
        };
        let may_integrate = schema.output_lags() > 0 && one_step_error(true)? <= knob("INTEG", INTEGRATES) * one_step_error(false)?;

        let member = |family: Family, design: &Design, weights: &Weights| {
            let (hidden, output) = weights.values.split_at(weights.units * design.terms());
            Fold { family, member: Member::Network(design.network(hidden, output)), functions: Vec::new() }
        };
        let of_kind = |integrates: bool| {
            let training = Training { design: &design(0, integrates)?, steps: plan.steps, progress: *progress };
            let mut base = training.linear()?;
            let mut members = vec![member(Family::Linear { integrates }, training.design, &base)];
            if schema.output_lags() > 1 && size(logs.targets) <= MAX_WEIGHTS.min(rows / 3) {
                let friction = training.with_friction(&base)?;
                if training.long_run_loss(&friction) < HAS_FRICTION * training.long_run_loss(&base) {
                    members.push(member(Family::Friction { integrates }, training.design, &friction));
                    base = friction;
                }
            }
            let fit = |&units: &usize| {
                let design = &design(units, integrates)?;
                let random = &mut recipe.random(&format!("units {fold} {units}"));
                let weights = Training { design, ..training }.with_units(&base, units, random)?;
                Ok(member(Family::Network { units, integrates }, design, &weights))
            };
            let suits = |units: &&usize| size(**units) <= MAX_WEIGHTS.min(rows * logs.targets / 3);
            let networks = plan.networks.par_iter().with_max_len(1).filter(suits).map(fit);
            members.extend(networks.collect::<Result<Vec<_>, Error>>()?);
            Ok(members)
        };
        let kinds = [false, true].into_par_iter().take(1 + usize::from(may_integrate));
        Ok(kinds.map(of_kind).collect::<Result<Vec<_>, Error>>()?.into_iter().flatten().collect())
    }

    /// Simulates some rows, and appends each row's values. `change` may alter each row's features.
    pub fn simulate(
        &self,
        members: &[(f64, Member)],
        functions: &[(Option<&Coding>, &Predictor)],
        run: Stretch,
        change: impl Fn(usize, &mut [f64]),
        values: &mut Vec<f64>,
    ) -> Result<(), Error> {
        let (mut state, mut features) = (FreeRun::default(), Vec::new());
        for row in run {
            if row % 1024 == 0 && (self.progress)(0.0).is_break() {
                return Err(ki::Error::Cancelled.into());
            }
            features.clear();
            self.logs.push_features(&self.schema, row, &mut features);
            change(row, &mut features);
            let all = state.advance(&self.schema, members, functions.iter().copied(), &features)?;
            values.extend(all.iter().map(|mean| mean.0));
        }
        Ok(())
    }

    /// A member's values at each row of each run.
    pub fn values(&self, fold: &Fold, runs: &[Stretch]) -> Result<Vec<f64>, Error> {
        let members = [(1.0, fold.member.clone())];
        let functions: Vec<_> = fold.functions.iter().map(|own| (own.0.as_ref(), &own.1)).collect();
        let mut values = Vec::new();
        runs.iter().try_for_each(|run| self.simulate(&members, &functions, run.clone(), |_, _| (), &mut values))?;
        Ok(values)
    }
}
