//! Identifying a dynamic system: its lags, a model that simulates it, and a band around that simulation.
//!
//! 1. `logs` cuts the series into five folds of neighbouring rows.
//! 2. `search` chooses any lags that were not given, with the dead times that `dead_time` proposes.
//! 3. `members` fits models without each fold. For `auto` most are networks, which `training` fits by their error
//!    in simulation.
//! 4. `ensemble` mixes them by how well they simulate the folds, and `band` turns those errors into the band.
//! 5. `response` finds how the simulation depends on each input.

mod band;
mod dead_time;
mod design;
mod ensemble;
mod free_run;
mod logs;
mod members;
mod response;
mod runs;
mod search;
mod sensitivity;
mod summary;
mod training;

use std::collections::HashMap;

use base::{Progress, check};
use rayon::prelude::*;
use runtime::simulation::{Member, SimulatedTarget, Simulation};
use serde::{Deserialize, Serialize};

use crate::table::{Order, Rows};
use crate::{Error, Fitted, MAX_LAGS, Metadata, Recipe, Schema, TableModel, gross_errors};
use band::Miss;
use ensemble::Tested;
pub use free_run::{FreeRuns, Simulated};
use logs::Logs;
use members::Problem;
use response::Probe;
use search::{Search, Structure};
pub use summary::{InputSummary, SimulationSummary};

/// Which lags a model has. What is `None` is chosen by the error of simulating rows that were left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LagChoice {
    /// It sees the targets at lags 1 to this.
    pub outputs: Option<usize>,
    /// It sees each input from the first of these lags, its dead time, to the second.
    pub inputs: Option<(usize, usize)>,
}

impl LagChoice {
    /// The targets at lags 1 to this, and the inputs at lags 0 to this.
    pub fn fixed(lags: usize) -> Self {
        Self { outputs: Some(lags), inputs: Some((0, lags)) }
    }

    /// Gives a schema these lags, and 1 for any that are to be chosen. A recipe's monotone inputs refer to the result.
    pub fn apply(self, schema: &mut Schema) -> Result<(), Error> {
        let (outputs, (first, last)) = (self.outputs.unwrap_or(1), self.inputs.unwrap_or((0, 1)));
        check::count("lags", outputs.max(last), 0, MAX_LAGS)?;
        check::count("the first input lag", first, 0, last)?;
        schema.set_lags(vec![(first, last); schema.inputs.len()], outputs);
        Ok(())
    }
}

/// A series, and the recipe for the inputs of one schema.
struct Series<'a> {
    logs: &'a Logs,
    schema: &'a Schema,
    recipe: &'a Recipe,
    progress: Progress<'a>,
}

impl<'a> Series<'a> {
    fn schema_of(&self, structure: &Structure) -> Schema {
        let mut schema = self.schema.clone();
        schema.set_lags(structure.input_lags.clone(), structure.output_lags);
        schema
    }

    /// A lag is monotone if it was so before, or if all those of its column were.
    fn problem(&self, structure: &Structure) -> Problem<'a> {
        let (schema, mut recipe) = (self.schema_of(structure), self.recipe.clone());
        for inputs in [&mut recipe.knowledge.rising, &mut recipe.knowledge.falling] {
            let is_monotone = |&(_, (column, lag)): &(usize, (usize, usize))| {
                let mut before = self.schema.features().enumerate().filter(|old| old.1.0 == column);
                let has = |old: (usize, (usize, usize))| inputs.contains(&old.0);
                before.find(|old| old.1.1 == lag).is_some_and(has)
                    || self.schema.features().enumerate().filter(|old| old.1.0 == column).all(has)
            };
            *inputs = schema.features().enumerate().filter(is_monotone).map(|new| new.0).collect();
        }
        Problem { logs: self.logs, schema, recipe, progress: self.progress }
    }
}

/// A dynamic system whose lags are chosen. It lacks only its functions for one step.
pub struct Identified {
    /// With its lags.
    pub schema: Schema,
    /// For the inputs of that schema.
    pub recipe: Recipe,
    logs: Logs,
    simulation: Simulation,
    misses: Vec<Vec<Miss>>,
}

/// A gross error would be the start of a run, and the target of a fit.
fn distrust_gross_errors(logs: &mut Logs, schema: &Schema, recipe: &Recipe) -> Result<(), Error> {
    let mut schema = schema.clone();
    LagChoice::fixed(2).apply(&mut schema)?;
    let (kinds, stretches) = (schema.feature_kinds(), logs.stretches(0..logs.rows(), schema.lags));
    let recipe = Recipe { knowledge: Default::default(), ..recipe.clone() };
    for target in 0..logs.targets {
        let rows = logs.sample_rows(&schema, &stretches, target);
        let samples = logs.samples(&schema, &rows, target);
        if !rows.is_empty() {
            let metadata = Metadata { kinds: &kinds, ..Metadata::default() };
            let suspects =
                gross_errors::suspects(&recipe.task(samples.data(), metadata, base::UNWATCHED))?;
            suspects.into_iter().for_each(|at| logs.distrust(rows[at], target));
        }
    }
    Ok(())
}

impl Identified {
    /// Chooses the lags, and fits and validates the simulation. The `choice` has been applied to the schema.
    pub fn new(
        recipe: &Recipe,
        schema: &Schema,
        choice: LagChoice,
        (rows, order): (Rows<'_>, &Order),
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        let recipe = &Recipe { is_series: true, has_lags: true, ..recipe.clone() };
        recipe.method.check_targets(schema.targets.len())?;
        let mut logs = Logs::new(schema, rows, order)?;
        if recipe.method.profile(1).skips_gross_errors {
            distrust_gross_errors(&mut logs, schema, recipe)?;
        }
        let series = Series { logs: &logs, schema, recipe, progress };
        let folds = 0..logs.folds.len();
        let (chosen, without_fold) = match choice {
            LagChoice { outputs: Some(output_lags), inputs: Some(lags) } => {
                let given = Structure { output_lags, input_lags: vec![lags; logs.inputs] };
                (given.clone(), vec![given; folds.len()])
            }
            _ => {
                let mut search = Search::new(&series, choice)?;
                let chosen = search.best(None)?;
                (
                    chosen,
                    folds.clone().map(|fold| search.best(Some(fold))).collect::<Result<_, _>>()?,
                )
            }
        };

        let plan = ensemble::plan(&series.problem(&chosen))?;
        let mut jobs: Vec<(&Structure, usize)> =
            folds.clone().map(|fold| (&chosen, fold)).collect();
        jobs.extend(without_fold.iter().zip(0..).filter(|job| *job.0 != chosen));
        let test = |&(structure, fold): &_| {
            Ok(((structure, fold), Tested::new(&series.problem(structure), &plan, fold)?))
        };
        let tested: HashMap<(&Structure, usize), Tested> =
            jobs.par_iter().with_max_len(1).map(test).collect::<Result<_, Error>>()?;
        let kept: Vec<&Tested> = folds.clone().map(|fold| &tested[&(&chosen, fold)]).collect();

        let target = |target: usize| SimulatedTarget {
            range: logs.range(target),
            max_step: logs
                .changes(&logs.logs, target)
                .into_iter()
                .fold(0.0, |most, step| step.abs().max(most)),
            ..SimulatedTarget::default()
        };
        let targets: Vec<SimulatedTarget> = (0..logs.targets).map(target).collect();
        let judge = |(fold, structure): (usize, &Structure)| {
            let others = [&kept[..fold], &kept[fold + 1..]].concat();
            tested[&(structure, fold)].misses(
                &series.problem(structure),
                fold,
                &ensemble::shares(&others),
                &targets,
            )
        };
        let by_fold =
            without_fold.par_iter().enumerate().map(judge).collect::<Result<Vec<_>, Error>>()?;
        let misses = (0..logs.targets)
            .map(|target| by_fold.iter().flat_map(|fold| &fold[target]).copied().collect());
        let (misses, members) = (misses.collect(), ensemble::members(&kept));
        let Problem { schema, recipe, .. } = series.problem(&chosen);
        Ok(Self { schema, recipe, logs, simulation: Simulation { members, targets }, misses })
    }

    /// The whole model, from the recipe's fit to each target of the schema's samples.
    pub fn with_fits(self, fits: Vec<Fitted>, progress: Progress<'_>) -> Result<TableModel, Error> {
        let Self { schema, recipe, logs, mut simulation, misses } = self;
        check::length("the models of the targets", fits.len(), logs.targets)?;
        let problem = Problem { logs: &logs, schema, recipe, progress };
        let functions: Vec<_> = fits.iter().map(Fitted::function).collect();
        let longest = misses.iter().flatten().map(|miss| miss.steps).max().unwrap_or(1);
        let members: &[(f64, Member)] = &simulation.members;
        let probe = |holds_inputs| Probe::new(&problem, members, &functions, longest, holds_inputs);
        let (logged, steady) = (probe(false)?, probe(true)?);
        let (forgets, responses) = (logged.forgets()?, logged.responses(&steady)?);
        for (at, (target, misses)) in simulation.targets.iter_mut().zip(misses).enumerate() {
            target.validation = (band::long_run_error(&misses), longest);
            target.band = band::calibrate(misses, forgets[at]);
            target.responses = responses.iter().map(|of_input| of_input[at].clone()).collect();
        }
        Ok(TableModel { schema: problem.schema, fits, simulation })
    }
}

impl TableModel {
    /// Identifies a dynamic system from the rows of its logs.
    pub fn identify(
        recipe: &Recipe,
        mut schema: Schema,
        choice: LagChoice,
        rows: Rows<'_>,
        progress: Progress<'_>,
    ) -> Result<Self, Error> {
        choice.apply(&mut schema)?;
        check::count("lags", schema.lags, 1, MAX_LAGS)?;
        let order = Order::new(rows.positions, true)?;
        let identified = Identified::new(recipe, &schema, choice, (rows, &order), progress)?;
        let samples = crate::table::Samples::new(&identified.schema, rows, &order)?;
        if samples.is_empty() {
            return Err(Error::NoLags(identified.schema.lags));
        }
        let kinds = identified.schema.feature_kinds();
        let fit = |(target, data)| {
            identified.recipe.for_target(target).fit_with(data, samples.metadata(&kinds), progress)
        };
        let fits = samples.by_target().enumerate().map(fit).collect::<Result<_, _>>()?;
        identified.with_fits(fits, progress)
    }
}
