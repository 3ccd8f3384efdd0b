//! The models that a simulation may be mixed from. Each is fitted without one fold, and simulates that fold.

use std::slice::from_ref;

use base::Progress;
use rayon::prelude::*;
use runtime::simulation::{FreeRun, Member};
use runtime::{Coding, Predictor};

use super::design::Design;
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
/// An integrator is tried if it raises the squared error of a linear model by less than these factors, in one step
/// and in simulation.
const INTEGRATES: (f64, f64) = (1.2, 3.0);

/// Friction is kept if it leaves under this share of a linear model's squared error in simulation.
const HAS_FRICTION: f64 = 0.6;

/// Larger networks are tried while the last has left under this share of the squared error of the one before.
const WORTH_GROWING: f64 = 0.9;
/// A network is fitted from up to this many random starts, if all take under this share of the work.
const MAX_STARTS: usize = 3;
const STARTS_SHARE: usize = 4;

/// What kind of model a member is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Family {
    /// The recipe's own method.
    OneStep,
    Linear {
        integrates: bool,
    },
    /// Linear, with Coulomb friction.
    Friction {
        integrates: bool,
    },
    /// The better of those, with this many more units.
    Network {
        units: usize,
        integrates: bool,
    },
}

impl Family {
    /// Whether both are networks that integrate or both are not, and this one has fewer units.
    pub fn is_simpler_than(self, other: Self) -> bool {
        let kind_and_size = |family| match family {
            Self::OneStep => None,
            Self::Linear { integrates } => Some((integrates, 0)),
            Self::Friction { integrates } => Some((integrates, 1)),
            Self::Network { units, integrates } => Some((integrates, 1 + units)),
        };
        kind_and_size(self)
            .zip(kind_and_size(other))
            .is_some_and(|(own, other)| own.0 == other.0 && own.1 < other.1)
    }
}

/// What to fit in each fold.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// The most rows of the recipe's own method, if it takes part.
    pub one_step: Option<usize>,
    /// The units of each network. With any, the linear models take part too.
    pub networks: &'static [usize],
    /// A step of a network's fit takes about this many products, and the last windows get this many steps.
    pub work: usize,
    pub steps: usize,
}

impl Plan {
    /// Only the recipe's own method, on at most this many rows.
    pub fn of_method(max_rows: usize) -> Self {
        Self { one_step: Some(max_rows), networks: &[], work: 0, steps: 0 }
    }
}

/// The members of one family that were fitted without one fold.
pub(super) struct Fold {
    pub family: Family,
    /// Fits from different random starts, with equal shares.
    pub members: Vec<(f64, Member)>,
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
        let networks = || {
            if plan.networks.is_empty() {
                Ok(Vec::new())
            } else {
                self.networks(plan, &stretches, fold)
            }
        };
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
            let rows = crate::data::entries(
                &rows,
                &sample(rows.len(), max_rows, &mut recipe.random("one step")),
            );
            let samples = logs.samples(schema, &rows, target);
            let metadata = Metadata { weights: &samples.weights, kinds: &kinds, groups: &[] };
            let recipe = recipe.for_target(target);
            let run = recipe.check(samples.data(), metadata).and_then(|()| {
                recipe.run(
                    &recipe.task(samples.data(), metadata, &|_| progress(0.0)),
                    Purpose::FunctionOnly,
                )
            });
            match run {
                Ok(Run { coding, predictor, .. }) => functions.push((coding, predictor)),
                // A fold may leave fewer rows than the method needs. Other faults show in the fit to all the rows.
                Err(_) if progress(0.0).is_continue() => return Ok(None),
                Err(error) => return Err(error),
            }
        }
        Ok(Some(Fold { family: Family::OneStep, members: vec![(1.0, Member::OneStep)], functions }))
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
            taken - part.len() < rows
        });
        parts
    }

    fn networks(
        &self,
        plan: &Plan,
        stretches: &[Stretch],
        fold: usize,
    ) -> Result<Vec<Fold>, Error> {
        let Self { logs, schema, recipe, progress } = self;
        let rows: usize = stretches.iter().map(Stretch::len).sum();
        let size =
            |units: usize| (units + logs.targets) * (schema.dimension() + 1) + units * logs.targets;
        if rows == 0 || size(0) > MAX_WEIGHTS {
            return Ok(Vec::new());
        }
        let row_work = |units: usize| size(units).pow(2) + ROW_WORK;
        let design = |units: usize, integrates: bool| {
            let budget = (plan.work / row_work(units)).max(ROWS_PER_WEIGHT * size(units));
            let parts = self.parts(stretches, budget, &format!("parts {fold} {units}"));
            let mut design = Design::new(logs, schema, recipe, stretches, &parts)?;
            if integrates {
                design.integrate();
            }
            Ok::<_, Error>(design)
        };
        let one_step_error = |integrates| {
            Training { design: &design(0, integrates)?, steps: 0, progress: *progress }
                .one_step_error()
        };
        let may_integrate = schema.output_lags() > 0
            && one_step_error(true)? <= INTEGRATES.0 * one_step_error(false)?;

        let fitted = |family: Family, design: &Design, fits: &[Weights]| {
            let member = |weights: &Weights| {
                let (hidden, output) = weights.values.split_at(weights.units * design.terms());
                (1.0 / fits.len() as f64, Member::Network(design.network(hidden, output)))
            };
            Fold { family, members: fits.iter().map(member).collect(), functions: Vec::new() }
        };
        let mut bases = Vec::new();
        for integrates in [false, true].into_iter().take(1 + usize::from(may_integrate)) {
            let design = design(0, integrates)?;
            let training = Training { design: &design, steps: plan.steps, progress: *progress };
            let linear = training.linear()?;
            bases.push((training.long_run_loss(&linear), integrates, design, linear));
        }
        let max_loss = INTEGRATES.1 * bases[0].0;
        bases.retain(|(loss, integrates, ..)| !integrates || *loss <= max_loss);

        let of_kind = |(_, integrates, own_design, mut base): (f64, bool, Design, Weights)| {
            let training = Training { design: &own_design, steps: plan.steps, progress: *progress };
            let mut members =
                vec![fitted(Family::Linear { integrates }, training.design, from_ref(&base))];
            if schema.output_lags() > 1 && size(logs.targets) <= MAX_WEIGHTS.min(rows / 3) {
                let friction = training.with_friction(&base)?;
                if training.long_run_loss(&friction) < HAS_FRICTION * training.long_run_loss(&base)
                {
                    members.push(fitted(
                        Family::Friction { integrates },
                        training.design,
                        from_ref(&friction),
                    ));
                    base = friction;
                }
            }
            let mut smaller = base.clone();
            for &units in plan
                .networks
                .iter()
                .filter(|&&units| size(units) <= MAX_WEIGHTS.min(rows * logs.targets / 3))
            {
                let training = Training { design: &design(units, integrates)?, ..training };
                let starts =
                    (plan.work / STARTS_SHARE / (rows * row_work(units))).clamp(1, MAX_STARTS);
                let fit = |start| {
                    training.with_units(
                        &base,
                        units,
                        &mut recipe.random(&format!("units {fold} {units} {start}")),
                    )
                };
                let mut fits =
                    (0..starts).into_par_iter().map(fit).collect::<Result<Vec<_>, Error>>()?;
                members.push(fitted(Family::Network { units, integrates }, training.design, &fits));
                if training.long_run_loss(&fits[0])
                    >= WORTH_GROWING * training.long_run_loss(&smaller)
                {
                    break;
                }
                smaller = fits.swap_remove(0);
            }
            Ok(members)
        };
        Ok(bases
            .into_par_iter()
            .map(of_kind)
            .collect::<Result<Vec<_>, Error>>()?
            .into_iter()
            .flatten()
            .collect())
    }

    /// Simulates some rows, and gives each target's value and spread in each. `change` may alter each row's features.
    pub fn simulate(
        &self,
        members: &[(f64, Member)],
        functions: &[(Option<&Coding>, &Predictor)],
        run: Stretch,
        change: impl Fn(usize, &mut [f64]),
    ) -> Result<Vec<(f64, f64)>, Error> {
        let (mut state, mut features, mut values) = (FreeRun::default(), Vec::new(), Vec::new());
        for row in run {
            if row % 1024 == 0 && (self.progress)(0.0).is_break() {
                return Err(ki::Error::Cancelled.into());
            }
            features.clear();
            self.logs.push_features(&self.schema, row, &mut features);
            change(row, &mut features);
            let all = state.advance(&self.schema, members, functions.iter().copied(), &features)?;
            values.extend(all);
        }
        Ok(values)
    }

    /// The same at each row of each run, for a mix of families.
    pub fn values(&self, mix: &[(f64, &Fold)], runs: &[Stretch]) -> Result<Vec<(f64, f64)>, Error> {
        let members = mix.iter().flat_map(|(share, fold)| {
            fold.members.iter().map(move |own| (share * own.0, own.1.clone()))
        });
        let members: Vec<(f64, Member)> = members.collect();
        let functions: Vec<_> = mix
            .iter()
            .flat_map(|own| &own.1.functions)
            .map(|own| (own.0.as_ref(), &own.1))
            .collect();
        let values =
            runs.par_iter().map(|run| self.simulate(&members, &functions, run.clone(), |_, _| ()));
        Ok(values.collect::<Result<Vec<_>, Error>>()?.concat())
    }
}
