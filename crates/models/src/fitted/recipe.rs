//! Fitting each of the five methods to a user's samples.

use base::Progress;
use gl_rkhs::{Candidates, Predictor, Selector};
use kernels::{Kernel, Scaling, Shape, gather};
use rayon::prelude::*;

use super::trend::Trend;
use super::validation::{MOST_CHECKED, Validation, sizes};
use super::{Fitted, Kinky, Knowledge, Parts};
use crate::{Data, Error, GpMethod, LackiMethod, Regressor, Scores};

/// Rows on which the inputs' importance is measured.
const IMPORTANCE_ROWS: usize = 200;

/// The methods that give intervals and can be saved.
#[derive(Clone, Debug, Default)]
pub enum TableMethod {
    /// A mix of trends and of kinky inference on their residuals, with tuned input weights.
    #[default]
    Auto,
    /// The paper's rule, on the inputs as they are.
    Lacki(LackiMethod),
    /// A Gaussian process with a length scale for each input.
    Gp,
    /// Kernel regression with Goldenshluger–Lepski selection.
    Gl,
    /// Least squares.
    Linear,
}

impl TableMethod {
    /// As the command spells it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Lacki(_) => "lacki",
            Self::Gp => "gp",
            Self::Gl => "gl",
            Self::Linear => "linear",
        }
    }

    /// The most rows that it learns from. Of a larger table it takes a random sample.
    pub fn most_rows(&self, dimension: usize) -> usize {
        match (self, dimension) {
            (Self::Gp, _) => 4000,
            (Self::Gl, 1) => 20_000,
            (Self::Gl, _) => 2000,
            _ => usize::MAX,
        }
    }
}

/// How to fit one output.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// By default `auto`.
    pub method: TableMethod,
    /// Only `auto` and `lacki` take monotone inputs.
    pub knowledge: Knowledge,
    /// Validate on stretches of rows, as a time series needs, and not on single ones.
    pub by_stretch: bool,
    /// For the random samples and folds.
    pub seed: u64,
}

impl Recipe {
    /// Fits samples. The work is bounded by counts, so the result depends on neither the clock nor
    /// the threads.
    pub fn fit(&self, data: Data<'_>, progress: Progress<'_>) -> Result<Fitted, Error> {
        data.count()?;
        let Some(rows) = self.without_copies(data) else { return self.fit_rows(data, progress) };
        let (inputs, outputs) =
            (gather(data.inputs, data.dimension, &rows), gather(data.outputs, 1, &rows));
        let distinct =
            self.fit_rows(Data { inputs: &inputs, outputs: &outputs, ..data }, progress)?;
        if !matches!(self.method, TableMethod::Lacki(_) | TableMethod::Linear) {
            return Ok(distinct);
        }
        // These two tune nothing, so only their intervals need the copies gone.
        let mut whole = self.fit_rows(data, progress)?;
        whole.parts.errors = distinct.parts.errors;
        Ok(whole)
    }

    /// The rows that are not copies, if over a quarter are. A left-out row's copy gives its answer away,
    /// and so many copies are an accident of the file that new rows will not share. Rows at an input that
    /// also has other outputs are repeated measurements, and stay.
    pub fn without_copies(&self, data: Data<'_>) -> Option<Vec<usize>> {
        let input =
            |row: usize| data.inputs.chunks(data.dimension.max(1)).nth(row).unwrap_or_default();
        let mut rows: Vec<usize> = (0..data.outputs.len()).filter(|_| !self.by_stretch).collect();
        rows.par_sort_by(|&a, &b| {
            input(a).iter().map(|x| x.to_bits()).cmp(input(b).iter().map(|x| x.to_bits()))
        });
        let agree =
            |same: &[usize]| same.iter().all(|&row| data.outputs[row] == data.outputs[same[0]]);
        let runs = rows.chunk_by(|&a, &b| input(a) == input(b));
        let mut kept: Vec<usize> =
            runs.flat_map(|same| if agree(same) { &same[..1] } else { same }).copied().collect();
        kept.sort_unstable();
        (4 * kept.len() < 3 * rows.len()).then_some(kept)
    }

    fn fit_rows(&self, raw: Data<'_>, progress: Progress<'_>) -> Result<Fitted, Error> {
        let (rows, dimension) = (raw.count()?, raw.dimension);
        self.knowledge.validate()?;
        let is_lacki = matches!(self.method, TableMethod::Lacki(_));
        let scaling = if is_lacki {
            Scaling::identity(dimension)
        } else {
            Scaling::standard(raw.inputs, dimension)?
        };
        let (inputs, validation) = (
            scaling.apply(raw.inputs),
            Validation { rows, by_stretch: self.by_stretch, seed: self.seed },
        );
        let (data, checked) =
            (Data { inputs: &inputs, ..raw }, validation.sample("checked", MOST_CHECKED));
        let (trends, kinky, errors) = match &self.method {
            TableMethod::Auto => {
                crate::auto::fit(data, &self.knowledge, validation, &checked, progress)?
            }
            TableMethod::Lacki(rule) => {
                let kinky = Kinky {
                    share: 1.0,
                    trend: 0,
                    rule: rule.clone(),
                    residuals: raw.outputs.to_vec(),
                };
                (vec![(1.0, Trend::Zero)], vec![kinky], Vec::new())
            }
            _ if self.knowledge.is_monotone() => {
                return Err(Error::Needs("a monotone input", "the method auto or lacki"));
            }
            _ => {
                let (trend, errors) = self.trend(data, validation, &checked, progress)?;
                (vec![(1.0, trend)], Vec::new(), errors)
            }
        };
        let (knowledge, refit) =
            (self.knowledge.clone(), is_lacki.then_some((self.seed, self.by_stretch)));
        let (inputs, errors, importance) = (
            if kinky.is_empty() { Vec::new() } else { inputs },
            sizes(errors),
            vec![0.0; dimension],
        );
        let mut fitted = Fitted::try_from(Parts {
            scaling,
            knowledge,
            trends,
            kinky,
            inputs,
            rows,
            errors,
            importance,
            refit,
        })?;
        if is_lacki {
            let values = validation.values(&fitted.indexes[0], raw.inputs, &checked)?;
            fitted.parts.errors = sizes(
                checked.iter().zip(values).map(|(&row, value)| raw.outputs[row] - value).collect(),
            );
        }
        fitted.parts.importance = importance_of(&fitted, raw, validation)?;
        Ok(fitted)
    }

    /// A method that is one trend, and its errors on the checked rows.
    fn trend(
        &self,
        data: Data<'_>,
        validation: Validation,
        checked: &[usize],
        progress: Progress<'_>,
    ) -> Result<(Trend, Vec<f64>), Error> {
        let own = validation.sample("own", self.method.most_rows(data.dimension));
        let finish = |trend: Trend, fit: &(dyn Fn(&[usize]) -> Result<Trend, Error> + Sync)| {
            let errors = validation.honest(data, (&own, checked), &trend, fit)?;
            Ok((trend, errors))
        };
        let select =
            |settings: gl_rkhs::Settings, rows: &[usize], offset: f64, progress: Progress<'_>| {
                let outputs: Vec<f64> =
                    rows.iter().map(|&row| data.outputs[row] - offset).collect();
                settings.fit_watched(
                    &gather(data.inputs, data.dimension, rows),
                    data.dimension,
                    &outputs,
                    progress,
                )
            };
        match self.method {
            TableMethod::Gp => {
                let output = Scaling::standard(data.outputs, 1)?;
                let prior = GpMethod::default().prior(
                    data.inputs,
                    data.dimension,
                    &output.apply(data.outputs),
                    progress,
                )?;
                let fit = |rows: &[usize]| Trend::process(data, rows, &prior, output.shifts[0]);
                finish(fit(&own)?, &fit)
            }
            TableMethod::Gl => {
                let fit = select(gl_rkhs::Settings::default(), &own, 0.0, progress)?;
                let (chosen, mut predictor) = (fit.candidates[fit.chosen], fit.predictor);
                // The selection scaled the inputs once more, which moves into the length scales. An
                // input that it saw constant gets one so long that it plays no part.
                let width = chosen.width.unwrap_or(1.0) * std::f64::consts::FRAC_1_SQRT_2;
                let scale =
                    |&scale: &f64| if scale > 0.0 { scale * width } else { base::check::LIMIT };
                let kernel = Kernel {
                    shape: Shape::SquaredExponential,
                    length_scales: predictor.scaling.scales.iter().map(scale).collect(),
                };
                predictor.scaling.undo(&mut predictor.centres);
                let (offset, clip) = (predictor.offset, predictor.clip);
                let trend = |Predictor { centres, weights, .. }| {
                    let Kernel { shape, length_scales } = kernel.clone();
                    Trend::Kernels { shape, length_scales, centres, weights, offset, clip }
                };
                let candidates = Candidates::Radii(
                    gl_rkhs::Kernel::Stationary(kernel.clone()),
                    vec![chosen.radius],
                );
                let again = gl_rkhs::Settings {
                    candidates,
                    selector: Selector::Generalised,
                    ..Default::default()
                };
                finish(trend(predictor), &|rows| {
                    Ok(trend(select(again.clone(), rows, offset, base::UNWATCHED)?.predictor))
                })
            }
            _ => {
                let fit = |rows: &[usize]| Trend::polynomial(data, rows, false);
                finish(fit(&own)?, &fit)
            }
        }
    }
}

fn importance_of(
    fitted: &Fitted,
    data: Data<'_>,
    validation: Validation,
) -> Result<Vec<f64>, Error> {
    let mut rows = validation.shuffled("importance");
    rows.truncate(IMPORTANCE_ROWS);
    let queries = gather(data.inputs, data.dimension, &rows);
    let values = fitted.predict(&queries)?;
    let change = |input: usize| {
        let mut mixed = queries.clone();
        for at in (input..queries.len()).step_by(data.dimension) {
            mixed[at] = queries[(at + data.dimension) % queries.len()];
        }
        Ok(Scores::of(&fitted.predict(&mixed)?, &values).rms_error)
    };
    (0..data.dimension).map(change).collect()
}
