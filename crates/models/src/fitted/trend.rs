use base::{check, math};
use gp_baseline::LinearModel;
use kernels::{Basis, Kernel, Shape, gather, range};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Data, Error, FEW_ROWS};

/// A smooth function of the scaled inputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Trend {
    Zero,
    /// Linear in the inputs and, if there are `ranges`, in the products of each two. A product is taken
    /// within the ranges, so that far from the data the trend grows no faster than a line.
    Polynomial {
        intercept: f64,
        slopes: Vec<f64>,
        ranges: Vec<(f64, f64)>,
    },
    /// A weighted sum of kernels, clipped.
    Kernels {
        shape: Shape,
        length_scales: Vec<f64>,
        centres: Vec<f64>,
        weights: Vec<f64>,
        offset: f64,
        clip: (f64, f64),
    },
}

fn push_terms(row: &[f64], ranges: &[(f64, f64)], terms: &mut Vec<f64>) {
    let within = |k: usize| row[k].max(ranges[k].0).min(ranges[k].1);
    terms.extend(row);
    terms.extend((0..ranges.len()).flat_map(|a| (0..=a).map(move |b| within(a) * within(b))));
}

impl Trend {
    /// Least squares on some rows.
    pub fn polynomial(data: Data<'_>, rows: &[usize], is_quadratic: bool) -> Result<Self, Error> {
        let inputs = gather(data.inputs, data.dimension, rows);
        let column = |k: usize| range(inputs.chunks(data.dimension).map(|row| row[k]));
        let ranges: Vec<_> = (0..data.dimension).filter(|_| is_quadratic).map(column).collect();
        let mut terms = Vec::new();
        inputs.chunks(data.dimension).for_each(|row| push_terms(row, &ranges, &mut terms));
        let LinearModel { intercept, slopes } =
            LinearModel::fit(&terms, terms.len() / rows.len(), &gather(data.outputs, 1, rows))?;
        Ok(Self::Polynomial { intercept, slopes, ranges })
    }

    pub fn is_linear(&self) -> bool {
        matches!(self, Self::Polynomial { ranges, .. } if ranges.is_empty())
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Zero => "no trend",
            _ if self.is_linear() => "a linear trend",
            Self::Polynomial { .. } => "a quadratic trend",
            Self::Kernels { .. } => "a kernel trend",
        }
    }

    /// Checks the trend against the number of inputs, and places its kernels if it has any.
    pub fn basis(&self, dimension: usize) -> Result<Option<Basis>, Error> {
        match self {
            Self::Zero => {}
            Self::Polynomial { slopes, ranges, .. } => {
                let squared = if ranges.is_empty() { 0 } else { dimension };
                check::length("the trend's ranges", ranges.len(), squared)?;
                check::length(
                    "the trend's slopes",
                    slopes.len(),
                    dimension + squared * (squared + 1) / 2,
                )?;
            }
            Self::Kernels { shape, length_scales, centres, weights, .. } => {
                check::length("the trend's centres", centres.len(), weights.len() * dimension)?;
                let kernel = Kernel { shape: *shape, length_scales: length_scales.clone() };
                return Ok(Some(Basis::new(&kernel, centres, dimension)?));
            }
        }
        Ok(None)
    }

    /// The value at one query. `terms` is working space.
    pub fn value(&self, query: &[f64], basis: Option<&Basis>, terms: &mut Vec<f64>) -> f64 {
        match (self, basis) {
            (Self::Polynomial { intercept, slopes, ranges }, _) => {
                terms.clear();
                push_terms(query, ranges, terms);
                intercept + math::dot(slopes, terms)
            }
            (Self::Kernels { weights, offset, clip, .. }, Some(basis)) => {
                terms.resize(weights.len(), 0.0);
                (basis.sum(weights, query, terms) + offset).max(clip.0).min(clip.1)
            }
            _ => 0.0,
        }
    }

    pub fn predict(&self, queries: &[f64], dimension: usize) -> Result<Vec<f64>, Error> {
        let basis = self.basis(dimension)?;
        let value = |terms: &mut Vec<f64>, query| self.value(query, basis.as_ref(), terms);
        if queries.len() <= FEW_ROWS * dimension || matches!(self, Self::Zero) {
            let mut terms = Vec::new();
            return Ok(queries.chunks_exact(dimension).map(|row| value(&mut terms, row)).collect());
        }
        let rows = queries.par_chunks_exact(dimension).with_min_len(FEW_ROWS);
        Ok(rows.map_init(Vec::new, value).collect())
    }

    pub fn residuals(&self, data: Data<'_>) -> Result<Vec<f64>, Error> {
        let values = self.predict(data.inputs, data.dimension)?;
        Ok(data.outputs.iter().zip(values).map(|(y, value)| y - value).collect())
    }
}
