//! Methods on a user's own table, over seeded splits.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use base::check::{self, NoEffect};
use figures::Figure;
use harness::{Cell, Job, Outcome, Study, StudyError, View};
use models::{Data, Kind, Method, Regressor, Scaling, gather};
use serde::Deserialize;
use tables::{Columns, Dataset, Kinds, Layout};

use crate::learners::Learner;
use crate::plots::{comparison, comparison_figure};
use crate::scoring::{check_coverage, measures_in, score_and, score_interval};

pub(crate) static TABLE: TableStudy = TableStudy { cache: Mutex::new(BTreeMap::new()) };

pub(crate) struct TableStudy {
    /// The data sets by file and reading options, so that each is read once.
    cache: Mutex<BTreeMap<String, Arc<Dataset>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    path: PathBuf,
    targets: Vec<String>,
    target: String,
    inputs: Option<Vec<String>>,
    #[serde(default)]
    ignore: Vec<String>,
    test_fraction: Option<f64>,
    /// The rows to learn from. By default they are all those that are not test rows.
    samples: Option<usize>,
    scale_inputs: Option<bool>,
    /// With it, the interval of this coverage is scored too.
    coverage: Option<f64>,
    separator: Option<char>,
    decimal: Option<char>,
    skip: Option<u64>,
    sheet: Option<String>,
    encoding: Option<String>,
    #[serde(default)]
    missing: Vec<MissingMarker>,
}

/// A number or a word that marks a missing value.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number or a word")]
enum MissingMarker {
    Number(f64),
    Word(String),
}

impl Settings {
    fn layout(&self) -> Layout {
        let text = |marker: &MissingMarker| match marker {
            MissingMarker::Number(number) => number.to_string(),
            MissingMarker::Word(word) => word.clone(),
        };
        Layout {
            separator: self.separator,
            decimal: self.decimal,
            skip: self.skip,
            sheet: self.sheet.clone(),
            encoding: self.encoding.clone(),
            missing: self.missing.iter().map(text).collect(),
            time_format: None,
        }
    }
}

fn rows_with_targets(dataset: &Dataset) -> impl Iterator<Item = &[f64]> {
    dataset.rows().filter(|row| !row[dataset.inputs.len()..].iter().any(|value| value.is_nan()))
}

impl TableStudy {
    fn samples(&self, cell: &Cell, settings: &Settings) -> Result<Arc<Dataset>, StudyError> {
        let Settings { targets, inputs, ignore, .. } = settings;
        let path = cell.path(&settings.path);
        let layout = settings.layout();
        let key = format!("{:?}", (&path, &layout, targets, inputs, ignore));
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(samples) = cache.get(&key) {
            return Ok(samples.clone());
        }
        let kinds = Kinds::Any { categorical: &[], takes_times: true };
        let columns = Columns {
            targets,
            inputs: inputs.as_deref(),
            ignore,
            kinds,
            takes_gaps: true,
            ..Columns::default()
        };
        let samples = Dataset::read(&[path], &layout, columns)?;
        Ok(cache.entry(key).or_insert(Arc::new(samples)).clone())
    }
}

impl Study for TableStudy {
    fn kind(&self) -> &'static str {
        "table"
    }

    fn expanded_list(&self) -> Option<(&'static str, &'static str)> {
        Some(("targets", "target"))
    }

    fn ineffective_settings(&self, cell: &Cell) -> Result<Vec<NoEffect>, StudyError> {
        let mut ineffective = Learner::<Method>::of(cell)?.ineffective_settings();
        if cell.settings::<Settings>()?.inputs.is_some() {
            ineffective.push(NoEffect { name: "ignore", needs: "the default `inputs`" });
        }
        Ok(ineffective)
    }

    fn prepare<'a>(&'a self, cell: &'a Cell) -> Result<Job<'a>, StudyError> {
        let settings: Settings = cell.settings()?;
        let method = Learner::<Method>::of(cell)?;
        let samples = self.samples(cell, &settings)?;
        let test_fraction = settings.test_fraction.unwrap_or(0.2);
        check::fraction("test_fraction", test_fraction)?;
        check_coverage(settings.coverage)?;
        let count = rows_with_targets(&samples).count();
        check::count("rows with targets", count, 2, usize::MAX)?;
        let is_taken = |kind: &&Kind| method.codes_inputs() || **kind == Kind::Number;
        let dimension = samples.kinds.iter().filter(is_taken).count();
        check::count("input columns", dimension, 1, usize::MAX)?;
        method.validate(dimension)?;
        let test_count = ((test_fraction * count as f64).round() as usize).clamp(1, count - 1);
        check::count("samples", settings.samples.unwrap_or(1), 1, count - test_count)?;
        Ok(Box::new(move || settings.run(cell, &method, &samples, test_count)))
    }

    fn plots(&self) -> &'static [&'static str] {
        &["scores"]
    }

    /// The measures of each target in turn.
    fn draw(&self, _plot: &str, results: &View<'_>) -> Result<Figure, StudyError> {
        let targets = results.values("target");
        let mut panels = Vec::new();
        for &target in &targets {
            let unit = format!("test error (units of {target})");
            let mut measures: Vec<[&str; 3]> = measures_in(results);
            measures.iter_mut().take(2).for_each(|error| error[2] = &unit);
            let of_target = results.filter(|row| row.get("target") == Some(target));
            for mut panel in comparison(&of_target, &measures) {
                if !panel.title.is_empty() {
                    panel.title = format!("{target}: {}", panel.title);
                } else if targets.len() > 1 {
                    panel.title = target.to_string();
                }
                panels.push(panel);
            }
        }
        Ok(comparison_figure(results, panels))
    }
}

/// Standardises the inputs that are numbers, and leaves levels and times as they are.
fn scaling_of_numbers(data: Data<'_>, kinds: &[Kind]) -> Result<Scaling, StudyError> {
    let mut scaling = Scaling::identity(data.dimension);
    let (numbers, places) = data.numbers_only(kinds);
    if !places.is_empty() {
        let standard = Scaling::standard(&numbers, places.len())?;
        for (at, place) in places.into_iter().enumerate() {
            (scaling.shifts[place], scaling.scales[place]) =
                (standard.shifts[at], standard.scales[at]);
        }
    }
    Ok(scaling)
}

impl Settings {
    fn run(
        &self,
        cell: &Cell,
        method: &Learner<Method>,
        samples: &Dataset,
        test_count: usize,
    ) -> Result<Outcome, StudyError> {
        let target = self.targets.iter().position(|name| *name == self.target).unwrap_or(0);
        let mut dimension = samples.inputs.len();
        let mut inputs: Vec<f64> =
            rows_with_targets(samples).flat_map(|row| &row[..dimension]).copied().collect();
        let outputs: Vec<f64> =
            rows_with_targets(samples).map(|row| row[dimension + target]).collect();
        let mut kinds = samples.kinds.clone();
        if !method.codes_inputs() {
            let places;
            (inputs, places) =
                Data { inputs: &inputs, dimension, outputs: &outputs }.numbers_only(&kinds);
            (dimension, kinds) = (places.len(), Vec::new());
        }
        let mut rows: Vec<usize> = (0..outputs.len()).collect();
        cell.stream("split").shuffle(&mut rows);
        // So each size of a learning curve has the same test rows, and adds to the rows of the last.
        rows.truncate(self.samples.map_or(usize::MAX, |samples| test_count + samples));
        let [mut test, mut training] =
            [&rows[..test_count], &rows[test_count..]].map(|rows| -> (Vec<f64>, Vec<f64>) {
                (gather(&inputs, dimension, rows), gather(&outputs, 1, rows))
            });
        if self.scale_inputs.unwrap_or(true) {
            let scaling = scaling_of_numbers(
                Data { inputs: &training.0, dimension, outputs: &training.1 },
                &kinds,
            )?;
            (training.0, test.0) = (scaling.apply(&training.0), scaling.apply(&test.0));
        }
        let [training, test] =
            [&training, &test].map(|(inputs, outputs)| Data { inputs, dimension, outputs });
        let measure = |model: &dyn Regressor, predictions: &[f64], outcome: &mut Outcome| {
            self.coverage
                .map_or(Ok(()), |share| score_interval(model, (test, predictions), share, outcome))
        };
        let (_, mut outcome) =
            score_and(cell.replays(), |data| method.fit(data, &kinds), [training, test], measure)?;
        outcome.measures.push(("dimension", dimension.into()));
        outcome
            .measures
            .extend(self.samples.is_none().then(|| ("samples", training.outputs.len().into())));
        outcome.measures.push(("test_points", test_count.into()));
        outcome.notes.extend(samples.notes.clone());
        outcome.notes.push(format!("inputs: {}", samples.inputs.join(", ")));
        let is_untidy = dimension < samples.inputs.len()
            || rows_with_targets(samples).flatten().any(|x| x.is_nan());
        if !method.codes_inputs() && is_untidy {
            outcome
                .notes
                .push("lacki gets only the numeric inputs, with their medians in any gaps".into());
        }
        Ok(outcome)
    }
}
