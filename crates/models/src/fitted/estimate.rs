//! Estimates from a fitted model: a batch on all threads, or one at a time without allocating.

use base::check;
use kernels::Basis;

use super::Fitted;
use crate::Error;

/// What a model says about one query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The prediction.
    pub value: f64,
    /// Where a new measurement is likely to lie, calibrated on validation errors.
    pub interval: (f64, f64),
    /// For kinky inference, the floor and the ceiling of the function itself.
    pub envelope: Option<(f64, f64)>,
}

/// What single estimates need beside the model.
pub(crate) struct Workspace {
    margin: f64,
    /// For each trend.
    bases: Vec<Option<Basis>>,
    query: Vec<f64>,
    terms: Vec<f64>,
}

impl Fitted {
    /// Half the width of the interval that covers this share of new measurements: the conformal
    /// quantile of the validation errors, or the largest if they are too few for that.
    pub fn margin(&self, coverage: f64) -> f64 {
        let errors = self.errors();
        let rank = ((errors.len() + 1) as f64 * coverage).ceil() as usize;
        errors.get(rank.min(errors.len()).saturating_sub(1)).copied().unwrap_or(f64::INFINITY)
    }

    fn checked_margin(&self, coverage: f64) -> Result<f64, Error> {
        check::setting("coverage", coverage, coverage > 0.0 && coverage < 1.0, "between 0 and 1")?;
        Ok(self.margin(coverage))
    }

    /// Estimates at queries given row by row, with intervals of this coverage.
    pub fn estimate(&self, queries: &[f64], coverage: f64) -> Result<Vec<Estimate>, Error> {
        self.estimates(queries, self.checked_margin(coverage)?, |estimate| estimate)
    }

    /// One part of each estimate.
    pub(super) fn estimates<T>(
        &self,
        queries: &[f64],
        margin: f64,
        part: impl Fn(Estimate) -> T,
    ) -> Result<Vec<T>, Error> {
        let count = check::rows("queries", queries, self.dimension())?;
        let queries = self.parts.scaling.apply(queries);
        let trends =
            self.parts.trends.iter().map(|(_, trend)| trend.predict(&queries, self.dimension()));
        let trends = trends.collect::<Result<Vec<_>, _>>()?;
        let kinky = self
            .indexes
            .iter()
            .map(|index| index.predict_batch(&queries))
            .collect::<Result<Vec<_>, _>>()?;
        let mut parts = Vec::with_capacity(count);
        for row in 0..count {
            parts.push(part(self.combine(
                margin,
                |at| trends[at][row],
                |at| Ok(kinky[at][row]),
            )?));
        }
        Ok(parts)
    }

    pub(crate) fn workspace(&self, coverage: f64) -> Result<Workspace, Error> {
        let bases = self
            .parts
            .trends
            .iter()
            .map(|(_, trend)| trend.basis(self.dimension()))
            .collect::<Result<_, _>>()?;
        let mut workspace = Workspace {
            margin: self.checked_margin(coverage)?,
            bases,
            query: Vec::new(),
            terms: Vec::new(),
        };
        // One estimate brings the buffers to their full size.
        self.estimate_one(&self.parts.scaling.shifts, &mut workspace)?;
        Ok(workspace)
    }

    pub(crate) fn estimate_one(
        &self,
        query: &[f64],
        workspace: &mut Workspace,
    ) -> Result<Estimate, Error> {
        let Workspace { margin, bases, query: scaled, terms } = workspace;
        scaled.clear();
        scaled.extend(self.parts.scaling.scaled(query));
        let trend = |at: usize| self.parts.trends[at].1.value(scaled, bases[at].as_ref(), terms);
        self.combine(*margin, trend, |at| Ok(self.indexes[at].predict(scaled)?))
    }

    /// Mixes the values of the trends and of the kinky parts at one query.
    fn combine(
        &self,
        margin: f64,
        mut trend: impl FnMut(usize) -> f64,
        kinky: impl Fn(usize) -> Result<ki::Prediction, Error>,
    ) -> Result<Estimate, Error> {
        let (mut value, mut envelope) = (0.0, None);
        for (at, (share, _)) in self.parts.trends.iter().enumerate() {
            let base = trend(at);
            value += share * base;
            for (turn, part) in
                self.parts.kinky.iter().enumerate().filter(|part| part.1.trend == at)
            {
                let prediction = kinky(turn)?;
                value += part.share * prediction.value;
                if turn == 0 {
                    envelope = Some((base + prediction.floor, base + prediction.ceiling));
                }
            }
        }
        let (low, high) = self.parts.knowledge.bounds();
        let value = value.clamp(low, high);
        let around =
            |(below, above): (f64, f64)| (below.max(low).min(value), above.min(high).max(value));
        Ok(Estimate {
            value,
            interval: around((value - margin, value + margin)),
            envelope: envelope.map(around),
        })
    }
}
