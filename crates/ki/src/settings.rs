use alloc::sync::Arc;
use alloc::vec::Vec;

use base::check;

use crate::constant::{Learnt, PairRule};
use crate::curvature::MAX_INPUTS as MAX_CURVED_INPUTS;
use crate::gross_errors::{GrossErrors, MAX_GROSS_ERRORS};
use crate::index::Tree;
use crate::metric::geometry::{Geometry, Input};
use crate::model::LastQuery;
use crate::{Axis, Error, Metric, Model, Norm, Real};

pub(crate) type NoiseFn<F> = Arc<dyn Fn(&[F]) -> F + Send + Sync>;
type BoundsFn<F> = Arc<dyn Fn(&[F], usize) -> (F, F) + Send + Sync>;

/// `B` of Def. 2.1, lower then upper.
#[derive(Clone)]
pub(crate) enum Prior<F> {
    Constant(F, F),
    Varying(BoundsFn<F>),
}

impl<F: Real> Prior<F> {
    /// Bounds that hold at every input.
    pub fn everywhere(&self) -> (f64, f64) {
        match self {
            Self::Constant(low, high) => ((*low).into(), (*high).into()),
            Self::Varying(_) => (f64::NEG_INFINITY, f64::INFINITY),
        }
    }

    #[inline]
    pub fn at(&self, query: &[F], output: usize) -> Result<(F, F), Error> {
        let (low, high) = match self {
            Self::Constant(low, high) => (*low, *high),
            Self::Varying(bounds) => bounds(query, output),
        };
        if low <= high && low.into() <= F::LIMIT && high.into() >= -F::LIMIT {
            Ok((low, high))
        } else {
            Err(Error::PriorBounds { output, low: low.into(), high: high.into() })
        }
    }
}

/// The most inputs, and the most outputs, that a model may have.
const MAX_COLUMNS: usize = 65_536;

/// The settings of a [`Model`]. They are checked when it is built.
///
/// | Setting | Symbol | Default | Range |
/// |---|---|---|---|
/// | [`outputs`](Self::outputs) | `m` | 1 | 1 to 65,536, as are the inputs |
/// | [`lipschitz`](Self::lipschitz) | `L_start` | 0 | at least 0 |
/// | [`noise_bound`](Self::noise_bound) | `e` | 0 | at least 0 |
/// | [`threshold`](Self::threshold) | `λ` | `2e` | at least 0 |
/// | [`exponent`](Self::exponent) | `α` | 1 | above 0, at most 1 |
/// | [`norm`](Self::norm) | `d` | max | |
/// | [`weights`](Self::weights) | | all 1 | at least 0 |
/// | [`slopes`](Self::slopes) | `Lₖ` | none | at least 0 |
/// | [`curvature`](Self::curvature) | `K` | none | at least 0, with at most 32 inputs |
/// | [`outliers`](Self::outliers) | `k` | 0 | 0 to 1,000 |
/// | [`bounds`](Self::bounds) | `B` | none | |
#[derive(Clone)]
#[must_use]
pub struct Settings<F = f64> {
    inputs: usize,
    outputs: usize,
    lipschitz: F,
    is_fixed: bool,
    noise_bound: F,
    noise_fn: Option<NoiseFn<F>>,
    threshold: Option<F>,
    exponent: F,
    norm: Option<Norm>,
    weights: Option<Vec<F>>,
    axes: Vec<(usize, Axis<F>)>,
    metric: Option<Arc<dyn Metric<F>>>,
    prior: Prior<F>,
    slopes: Option<Vec<F>>,
    curvatures: Option<Vec<F>>,
    outliers: usize,
}

impl<F: Real> Settings<F> {
    /// The defaults, for a function of this many inputs.
    pub fn new(inputs: usize) -> Self {
        Self {
            inputs,
            outputs: 1,
            lipschitz: F::zero(),
            is_fixed: false,
            noise_bound: F::zero(),
            noise_fn: None,
            threshold: None,
            exponent: F::one(),
            norm: None,
            weights: None,
            axes: Vec::new(),
            metric: None,
            prior: Prior::Constant(F::neg_infinity(), F::infinity()),
            slopes: None,
            curvatures: None,
            outliers: 0,
        }
    }

    /// The number of outputs. They share one constant and one noise bound.
    pub fn outputs(self, outputs: usize) -> Self {
        Self { outputs, ..self }
    }

    /// The constant to start from. It rises just as far as the samples demand (Def. 2.4).
    pub fn lipschitz(self, lipschitz: F) -> Self {
        Self { lipschitz, is_fixed: false, ..self }
    }

    /// A constant that never changes. Samples that contradict it raise the noise bound in force.
    pub fn fixed_lipschitz(self, lipschitz: F) -> Self {
        Self { lipschitz, is_fixed: true, ..self }
    }

    /// The most by which an observed output differs from the true one.
    pub fn noise_bound(self, noise_bound: F) -> Self {
        Self { noise_bound, noise_fn: None, ..self }
    }

    /// A noise bound that depends on the input. It is evaluated once, at each sample. The default
    /// threshold of a pair of samples is the sum of their bounds.
    pub fn noise_bound_fn(self, bound: impl Fn(&[F]) -> F + Send + Sync + 'static) -> Self {
        Self { noise_bound: F::zero(), noise_fn: Some(Arc::new(bound)), ..self }
    }

    /// The difference of outputs that is put down to noise when the constant is learnt. The noise
    /// bound in force is at least half of it.
    pub fn threshold(self, threshold: F) -> Self {
        Self { threshold: Some(threshold), ..self }
    }

    /// The Hölder exponent.
    pub fn exponent(self, exponent: F) -> Self {
        Self { exponent, ..self }
    }

    /// The norm of the weighted differences.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm: Some(norm), ..self }
    }

    /// A factor on the difference along each input. An input of weight 0 is ignored.
    pub fn weights(self, weights: &[F]) -> Self {
        Self { weights: Some(weights.to_vec()), ..self }
    }

    /// A bound on the slope along each input: `|f(x) − f(s)| ≤ Σ Lₖ |xₖ − sₖ|`. It stands for the Manhattan
    /// norm with these weights and a constant of 1. Outputs with slopes of their own each need a model.
    pub fn slopes(self, slopes: &[F]) -> Self {
        Self { slopes: Some(slopes.to_vec()), ..self }
    }

    /// A bound on the second derivative in every direction, so that the gradient changes by at most this
    /// per unit of Euclidean distance. That distance ignores the weights, except those of 0. The envelope
    /// then shrinks with the square of the samples' spacing. The bound must hold on a convex set that
    /// contains the samples and the queries.
    pub fn curvature(self, curvature: F) -> Self {
        let count = self.inputs.min(MAX_COLUMNS);
        Self { curvatures: Some(alloc::vec![curvature; count]), ..self }
    }

    /// A [`curvature`](Self::curvature) for each input: the second derivative along any `δ` is within
    /// `Σ Kₖ δₖ²`. The sum of the magnitudes in row `k` of the Hessian will do for `Kₖ`.
    pub fn curvatures(self, curvatures: &[F]) -> Self {
        Self { curvatures: Some(curvatures.to_vec()), ..self }
    }

    /// The envelope still holds if this many of the samples held are wrong by any amount. It needs a
    /// given constant, and neither that nor the noise bound then changes.
    pub fn outliers(self, outliers: usize) -> Self {
        Self { outliers, ..self }
    }

    /// Makes an input, counted from 0, periodic or monotone.
    pub fn axis(mut self, input: usize, axis: Axis<F>) -> Self {
        self.axes.push((input, axis));
        self
    }

    /// A pseudo-metric in place of the norm, the weights and the axes.
    pub fn metric(self, metric: impl Metric<F> + 'static) -> Self {
        Self { metric: Some(Arc::new(metric)), ..self }
    }

    /// Prior bounds on every output. Either may be infinite.
    pub fn bounds(self, low: F, high: F) -> Self {
        Self { prior: Prior::Constant(low, high), ..self }
    }

    /// Prior bounds, lower then upper, as a function of the input and of the output's index.
    pub fn bounds_fn(self, bounds: impl Fn(&[F], usize) -> (F, F) + Send + Sync + 'static) -> Self {
        Self { prior: Prior::Varying(Arc::new(bounds)), ..self }
    }

    /// A model of these samples, given row by row.
    pub fn fit(&self, inputs: &[F], outputs: &[F]) -> Result<Model<F>, Error> {
        let mut model = self.build()?;
        model.extend(inputs, outputs)?;
        Ok(model)
    }

    /// A model with no samples yet.
    pub fn build(&self) -> Result<Model<F>, Error> {
        if let Some(slopes) = &self.slopes {
            return self.with_slopes_as_weights(slopes)?.build();
        }
        check::count("outputs", self.outputs, 1, MAX_COLUMNS)?;
        let lipschitz = non_negative("lipschitz", self.lipschitz)?;
        let mut noise_bound = non_negative("noise_bound", self.noise_bound)?;
        let mut allowance = self.noise_fn.is_none().then_some(noise_bound + noise_bound);
        if let Some(threshold) = self.threshold {
            if self.is_fixed {
                return Err(Error::Conflict("threshold", "fixed_lipschitz"));
            }
            allowance = Some(non_negative("threshold", threshold)?);
            noise_bound = noise_bound.max(threshold * F::nearest(0.5));
        }
        if let Prior::Constant(..) = self.prior {
            self.prior.at(&[], 0)?;
        }
        let geometry = self.geometry()?;
        self.check_outliers()?;
        Ok(Model {
            curvatures: self.checked_curvatures()?,
            subtracted: F::zero(),
            gross_errors: GrossErrors::new(self.outliers, self.inputs + self.outputs),
            input_limit: input_limit(geometry.inputs.iter().map(|input| input.weight)),
            tree: Tree::new(geometry, self.outputs, self.noise_fn.is_some(), lipschitz),
            rule: PairRule { is_fixed: self.is_fixed, allowance },
            learnt: Learnt { lipschitz, gap: F::zero() },
            start: lipschitz,
            least_noise_bound: noise_bound,
            noise_fn: self.noise_fn.clone(),
            prior: self.prior.clone(),
            next_number: 0,
            last_query: LastQuery::new(self.inputs, self.outputs),
        })
    }

    fn with_slopes_as_weights(&self, slopes: &[F]) -> Result<Self, Error> {
        refuse_with(
            "slopes",
            [
                ("lipschitz", self.lipschitz != F::zero()),
                ("norm", self.norm.is_some_and(|norm| norm != Norm::Manhattan)),
                ("weights", self.weights.is_some()),
                ("exponent", self.exponent != F::one()),
                ("metric", self.metric.is_some()),
            ],
        )?;
        check::length("slopes", slopes.len(), self.inputs)?;
        slopes.iter().try_for_each(|&slope| non_negative("slopes", slope).map(drop))?;
        let settings = Self { slopes: None, lipschitz: F::one(), ..self.clone() };
        Ok(settings.norm(Norm::Manhattan).weights(slopes))
    }

    fn checked_curvatures(&self) -> Result<Vec<F>, Error> {
        let Some(curvatures) = &self.curvatures else { return Ok(Vec::new()) };
        let others = [("exponent", self.exponent != F::one()), ("metric", self.metric.is_some())];
        refuse_with("curvature", others)?;
        if self.inputs > MAX_CURVED_INPUTS {
            return Err(Error::Needs("curvature", "a model of at most 32 inputs"));
        }
        check::length("curvature", curvatures.len(), self.inputs)?;
        curvatures.iter().map(|&curvature| non_negative("curvature", curvature)).collect()
    }

    fn check_outliers(&self) -> Result<(), Error> {
        check::count("outliers", self.outliers, 0, MAX_GROSS_ERRORS)?;
        if self.outliers == 0 {
            return Ok(());
        } else if !self.is_fixed && self.lipschitz == F::zero() {
            return Err(Error::Needs(
                "outliers",
                "a given constant or slopes, as a gross error would set a learnt one",
            ));
        }
        refuse_with("outliers", [("metric", self.metric.is_some())])
    }

    fn geometry(&self) -> Result<Geometry<F>, Error> {
        check::count("inputs", self.inputs, 1, MAX_COLUMNS)?;
        crate::theory::check_exponent(self.exponent.into())?;
        if self.metric.is_some() {
            let replaced = [
                ("norm", self.norm.is_some()),
                ("weights", self.weights.is_some()),
                ("axis", !self.axes.is_empty()),
            ];
            refuse_with("metric", replaced)?;
        }
        let mut inputs = alloc::vec![Input { weight: F::one(), axis: Axis::Plain }; self.inputs];
        for &(input, axis) in &self.axes {
            check::count("axis", input, 0, self.inputs - 1)?;
            if let Axis::Periodic(period) = axis {
                let in_range = period > F::zero() && period.into() <= F::LIMIT;
                check::setting("period", period.into(), in_range, "positive and finite")?;
            }
            inputs[input].axis = axis;
        }
        if let Some(weights) = &self.weights {
            inputs = weighted(&inputs, weights)?;
        }
        let norm = self.norm.unwrap_or_default();
        let metric = self.metric.clone();
        Ok(Geometry { inputs, norm, metric, exponent: self.exponent })
    }
}

/// Refuses a setting if any of some others is given.
pub(crate) fn refuse_with<const N: usize>(
    name: &'static str,
    others: [(&'static str, bool); N],
) -> Result<(), Error> {
    others.iter().find(|other| other.1).map_or(Ok(()), |other| Err(Error::Conflict(name, other.0)))
}

/// Checks a setting, and turns −0 into 0.
pub(crate) fn non_negative<F: Real>(name: &'static str, value: F) -> Result<F, Error> {
    let in_range = (0.0..=F::LIMIT).contains(&value.into());
    check::setting(name, value.into(), in_range, "from 0 to 1e150 (1e16 in f32)")?;
    Ok(value.abs())
}

/// The same inputs with other weights.
pub(crate) fn weighted<F: Real>(
    inputs: &[Input<F>],
    weights: &[F],
) -> Result<Vec<Input<F>>, Error> {
    check::length("weights", weights.len(), inputs.len())?;
    let weigh = |(input, &weight): (&Input<F>, &F)| {
        if let Axis::Periodic(period) = input.axis {
            non_negative("weight × period", weight * period)?;
        }
        Ok(Input { weight: non_negative("weights", weight)?, axis: input.axis })
    };
    inputs.iter().zip(weights).map(weigh).collect()
}

/// The largest input that stays within the limit after weighting.
pub(crate) fn input_limit<F: Real>(weights: impl Iterator<Item = F>) -> f64 {
    F::LIMIT / weights.fold(F::one(), F::max).into()
}
