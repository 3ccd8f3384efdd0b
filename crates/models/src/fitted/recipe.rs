//! Fitting each of the five methods to a user's samples.

use base::Progress;
use gl_rkhs::{Candidates, Predictor, Selector};
use kernels::{Kernel, Scaling, Shape, gather};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::process::Process;
use super::trend::Trend;
use super::validation::{MOST_CHECKED, Validation, sizes};
use super::{Fitted, Kinky, Knowledge, Parts};
use crate::{Data, Error, GlMethod, GpMethod, LackiMethod};

/// The methods that give intervals and can be saved.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TableMethod {
    /// A mix of trends and of kinky inference on their residuals, with tuned input weights.
    #[default]
    Auto,
    /// The paper's rule, on the inputs as they are.
    Lacki(LackiMethod),
    /// A Gaussian process.
    Gp(GpMethod),
    /// Kernel regression with Goldenshluger–Lepski selection among Gaussian widths and radii.
    Gl(Box<GlMethod>),
    /// Least squares.
    Linear,
}

impl TableMethod {
    /// As the command spells it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Lacki(_) => "lacki",
            Self::Gp(_) => "gp",
            Self::Gl(_) => "gl",
            Self::Linear => "linear",
        }
    }

    /// The settings that would change nothing, given the others.
    pub fn ineffective_settings(&self) -> Vec<base::check::NoEffect> {
        match self {
            Self::Gl(method) => method.ineffective_settings(),
            _ => Vec::new(),
        }
    }

    /// The most rows that it learns from. Of a larger table it takes a random sample.
    pub fn most_rows(&self, dimension: usize) -> usize {
        match (self, dimension) {
            (Self::Gp(method), _) if method.optimise => 4000,
            (Self::Gp(_), _) => gp_baseline::MOST_SAMPLES,
            (Self::Gl(_), 1) => 20_000,
            (Self::Gl(_), _) => 2000,
            _ => usize::MAX,
        }
    }
}

/// How to fit one output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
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
        crate::check_size(data.outputs.len(), data.dimension)?;
        self.check_bounds(data.outputs)?;
        if let TableMethod::Lacki(_) = self.method {
            return self.fit_rows(data, progress);
        }
        data.count()?;
        let Some(distinct) = self.fit_without_copies(data, progress)? else {
            return self.fit_rows(data, progress);
        };
        if !matches!(
            self.method,
            TableMethod::Linear | TableMethod::Gp(GpMethod { optimise: false, .. })
        ) {
            return Ok(distinct);
        }
        // These tune nothing, so only their intervals need the copies gone.
        let mut whole = self.fit_rows(data, progress)?;
        whole.parts.errors = distinct.parts.errors;
        Ok(whole)
    }

    /// Refuses outputs that lie beyond the given bounds by more than a given noise bound explains.
    pub fn check_bounds(&self, outputs: &[f64]) -> Result<(), Error> {
        let noise = match &self.method {
            TableMethod::Lacki(rule) => rule.noise_bound.max(0.5 * rule.threshold.unwrap_or(0.0)),
            _ => 0.0,
        };
        self.knowledge.validate()?;
        for (side, bound, sign) in
            [("min", self.knowledge.min, -1.0), ("max", self.knowledge.max, 1.0)]
        {
            let Some(bound) = bound else { continue };
            let is_beyond = |&row: &usize| sign * (outputs[row] - bound) > noise;
            let rows: Vec<usize> = (0..outputs.len()).filter(is_beyond).collect();
            if let Some(&first) = rows.first() {
                return Err(Error::OutOfBounds { side, bound, first_value: outputs[first], rows });
            }
        }
        Ok(())
    }

    /// The rows that are not copies, if over a quarter are. A left-out row's copy gives its answer away,
    /// and so many copies are an accident of the file that new rows will not share. Rows at an input that
    /// also has other outputs are repeated measurements, and stay.
    pub fn without_copies(&self, data: Data<'_>) -> Option<Vec<usize>> {
        let rows = data.inputs.chunks(data.dimension.max(1));
        let bits =
            |row: usize| rows.clone().nth(row).unwrap_or_default().iter().map(|x| x.to_bits());
        // Sorting by a hash first seldom needs the rows themselves.
        let mix = |hash: u64, bits: u64| {
            (hash.rotate_left(29) ^ bits).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        let count = if self.by_stretch { 0 } else { data.outputs.len() };
        let mut hashed: Vec<(u64, usize)> =
            (0..count).map(|row| (bits(row).fold(0, mix), row)).collect();
        let order = |a: &(u64, usize), b: &(u64, usize)| {
            a.0.cmp(&b.0).then_with(|| bits(a.1).cmp(bits(b.1)))
        };
        hashed.par_sort_unstable_by(|a, b| order(a, b).then(a.1.cmp(&b.1)));
        let agree = |same: &[(u64, usize)]| {
            same[1..].iter().all(|row| data.outputs[row.1] == data.outputs[same[0].1])
        };
        let runs = hashed.chunk_by(|a, b| order(a, b).is_eq());
        let mut kept: Vec<usize> = runs
            .flat_map(|same| if agree(same) { &same[..1] } else { same })
            .map(|row| row.1)
            .collect();
        (4 * kept.len() < 3 * count).then(|| {
            kept.sort_unstable();
            kept
        })
    }

    pub(super) fn fit_without_copies(
        &self,
        data: Data<'_>,
        progress: Progress<'_>,
    ) -> Result<Option<Fitted>, Error> {
        let Some(rows) = self.without_copies(data) else { return Ok(None) };
        let (inputs, outputs) =
            (gather(data.inputs, data.dimension, &rows), gather(data.outputs, 1, &rows));
        self.fit_rows(Data { inputs: &inputs, outputs: &outputs, ..data }, progress).map(Some)
    }

    fn fit_rows(&self, raw: Data<'_>, progress: Progress<'_>) -> Result<Fitted, Error> {
        let (rows, dimension) = (raw.count()?, raw.dimension);
        self.knowledge.validate()?;
        let mut parts = Parts {
            scaling: match &self.method {
                TableMethod::Lacki(_) => Scaling::identity(dimension),
                TableMethod::Gp(method) => method.scaling(raw.inputs, dimension)?,
                _ => Scaling::standard(raw.inputs, dimension)?,
            },
            knowledge: self.knowledge.clone(),
            trends: vec![(1.0, Trend::Zero)],
            kinky: Vec::new(),
            inputs: Vec::new(),
            rows,
            errors: Default::default(),
            importance: Default::default(),
            refit: None,
            recipe: Some(self.clone()),
            process: None,
            radius: None,
        };
        if let TableMethod::Lacki(rule) = &self.method {
            let (rule, residuals) = (rule.clone(), raw.outputs.to_vec());
            parts.kinky.push(Kinky { share: 1.0, trend: 0, rule, residuals });
            (parts.inputs, parts.refit) = (raw.inputs.to_vec(), Some((self.seed, self.by_stretch)));
            return parts.indexed(progress);
        }
        let spread = Scaling::standard(raw.outputs, 1)?.scales[0];
        base::check::setting(
            "the spread of the outputs",
            spread,
            spread == 0.0 || spread >= 1e-150,
            "0, or at least 1e-150",
        )?;
        let validation = Validation { rows, by_stretch: self.by_stretch, seed: self.seed };
        let inputs = parts.scaling.apply(raw.inputs);
        parts.errors =
            sizes(self.tune(&mut parts, Data { inputs: &inputs, ..raw }, validation, progress)?)
                .into();
        if !parts.kinky.is_empty() {
            parts.inputs = inputs;
        }
        let mut fitted = parts.indexed(&|_| progress(1.0))?;
        fitted.parts.importance = fitted.importance_on(raw, validation)?.into();
        Ok(fitted)
    }

    /// Fills in the trends and the kinky parts from scaled inputs, and gives the validation errors.
    fn tune(
        &self,
        parts: &mut Parts,
        data: Data<'_>,
        validation: Validation,
        progress: Progress<'_>,
    ) -> Result<Vec<f64>, Error> {
        let checked = validation.sample("checked", MOST_CHECKED);
        let errors;
        let own = || validation.sample("own", self.method.most_rows(data.dimension));
        match &self.method {
            TableMethod::Auto => {
                (parts.trends, parts.kinky, errors) =
                    crate::auto::fit(data, &self.knowledge, validation, &checked, progress)?;
            }
            _ if self.knowledge.is_monotone() => {
                return Err(Error::Needs("a monotone input", "the method auto or lacki"));
            }
            TableMethod::Gp(method) => {
                let process;
                (process, parts.trends[0].1, errors) =
                    Process::fit(method, data, validation, (&own(), &checked), progress)?;
                parts.process = Some(process);
            }
            TableMethod::Gl(method) => {
                let radius;
                (radius, parts.trends[0].1, errors) =
                    select(method, data, validation, (&own(), &checked), progress)?;
                parts.radius = Some(radius);
            }
            _ => {
                let (own, fit) = (own(), |rows: &[usize]| Trend::polynomial(data, rows, false));
                parts.trends[0].1 = fit(&own)?;
                errors = validation.honest(data, (&own, &checked), &parts.trends[0].1, fit)?;
            }
        }
        Ok(errors)
    }
}

/// The radius and the fit that `gl` chooses on the rows `own`, and the errors on the `checked` ones.
fn select(
    method: &GlMethod,
    data: Data<'_>,
    validation: Validation,
    (own, checked): (&[usize], &[usize]),
    progress: Progress<'_>,
) -> Result<(f64, Trend, Vec<f64>), Error> {
    let select = |settings: &gl_rkhs::Settings, rows: &[usize], offset: f64| {
        let outputs: Vec<f64> = rows.iter().map(|&row| data.outputs[row] - offset).collect();
        settings.fit_watched(
            &gather(data.inputs, data.dimension, rows),
            data.dimension,
            &outputs,
            progress,
        )
    };
    let settings = gl_rkhs::Settings { seed: validation.seed, ..method.settings(data)? };
    if !matches!(settings.candidates, Candidates::Automatic) {
        return Err(Error::Needs("a model with intervals", "gl's own widths and radii"));
    }
    let fit = select(&settings, own, 0.0)?;
    let (chosen, mut predictor) = (fit.candidates[fit.chosen], fit.predictor);
    // The selection scaled the inputs once more, which moves into the length scales. An input that it
    // saw constant gets one so long that it plays no part.
    let width = chosen.width.unwrap_or(1.0) * std::f64::consts::FRAC_1_SQRT_2;
    let scale = |&scale: &f64| if scale > 0.0 { scale * width } else { base::check::LIMIT };
    let length_scales = predictor.scaling.scales.iter().map(scale).collect();
    let kernel = Kernel { shape: Shape::SquaredExponential, length_scales };
    predictor.scaling.undo(&mut predictor.centres);
    let (offset, clip) = (predictor.offset, predictor.clip);
    let as_trend = |Predictor { centres, weights, .. }| {
        let Kernel { shape, length_scales } = kernel.clone();
        Trend::Kernels { shape, length_scales, centres, weights, offset, clip }
    };
    let candidates =
        Candidates::Radii(gl_rkhs::Kernel::Stationary(kernel.clone()), vec![chosen.radius]);
    let again =
        gl_rkhs::Settings { candidates, selector: Selector::Generalised, ..Default::default() };
    let (trend, refit) = (as_trend(predictor), |rows: &[usize]| {
        Ok(as_trend(select(&again, rows, offset)?.predictor))
    });
    let errors = validation.honest(data, (own, checked), &trend, refit)?;
    Ok((chosen.radius, trend, errors))
}
