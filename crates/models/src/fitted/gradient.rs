//! The gradient of a fitted model.

use kernels::Scaling;
use rayon::prelude::*;
use runtime::Function;
use runtime::coding::Form;
use runtime::function::{Mixture, Smooth, Trend};

use super::{Fitted, coded};
use crate::{Error, FEW_ROWS};

/// The step of a difference on a smooth function, as a share of the input's spread. A smaller one would
/// magnify the rounding in a sum of kernels.
const FINE_STEP: f64 = 2e-3;
/// Where the function is evaluated, in steps, and the weights of the fourth-order central difference.
const STENCIL: [(f64, f64); 4] =
    [(-2.0, 1.0 / 12.0), (-1.0, -2.0 / 3.0), (1.0, 2.0 / 3.0), (2.0, -1.0 / 12.0)];

impl Fitted {
    /// The gradient at each query, row by row. An entry is NaN for a category, or where the input is missing.
    ///
    /// For a smooth method it is the derivative of the prediction. Trees and kinky inference are flat or
    /// steep from one point to the next, so their slope is taken across the nearby samples.
    pub fn gradient(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        let dimension = self.dimension();
        let count = base::check::rows_with_gaps("queries", queries, dimension)?;
        if let Some(kinky) = self.paper_rule() {
            let gradient = |query| kinky.gradient(query);
            let rows: Result<Vec<_>, _> = match count > FEW_ROWS {
                true => queries.par_chunks(dimension).map(gradient).collect(),
                false => queries.chunks(dimension).map(gradient).collect(),
            };
            return Ok(rows?.concat());
        }
        let mut gradients = vec![0.0; queries.len()];
        for input in 0..dimension {
            let rows = gradients.chunks_mut(dimension).zip(queries.chunks(dimension));
            for ((gradient, query), slope) in rows.zip(self.slopes_along(input, queries)?) {
                gradient[input] = if query[input].is_nan() { f64::NAN } else { slope + 0.0 };
            }
        }
        Ok(gradients)
    }

    fn slopes_along(&self, input: usize, queries: &[f64]) -> Result<Vec<f64>, Error> {
        let count = queries.len() / self.dimension();
        let everywhere = (f64::NEG_INFINITY, f64::INFINITY);
        let domain = self.calibration()?.domain.as_ref();
        let range = domain.map_or(everywhere, |domain| domain.ranges[input]);
        let (spread, range) = match self.coding.as_ref().map(|coding| &coding.inputs[input].form) {
            Some(Form::Category { .. }) => return Ok(vec![f64::NAN; count]),
            Some(Form::Unused) => (0.0, everywhere),
            Some(&Form::Periodic(period)) => (period / 8.0, everywhere),
            Some(Form::Number(cycles)) => {
                let spread = self.spread_of(input, range);
                (cycles.iter().fold(spread, |least, cycle| least.min(cycle.period / 8.0)), range)
            }
            None => (self.spread_of(input, range), range),
        };
        let mut slopes = vec![0.0; count];
        if spread == 0.0 {
            return Ok(slopes);
        }
        let column = || queries.iter().skip(input).step_by(self.dimension()).copied();
        let moved = |to: &dyn Fn(f64) -> f64| {
            let mut moved = queries.to_vec();
            moved.iter_mut().skip(input).step_by(self.dimension()).for_each(|x| *x = to(*x));
            moved
        };
        // A power of 2 is added exactly, even to a time in seconds.
        let step = (FINE_STEP * spread).log2().round().exp2();
        for (steps, weight) in STENCIL {
            let values = self.smooth_part(&moved(&|x| x + steps * step))?;
            base::math::add_scaled(&mut slopes, weight / step, &values);
        }
        if let Function::Mixture(_) = self.predictor.function {
            // The usual bandwidth of a local linear fit. Among the samples, the secant stays among them.
            let reach = spread * (self.rows as f64).powf(-1.0 / (4.0 + self.dimension() as f64));
            let ends = |x: f64| match (range.0..=range.1).contains(&x) && range.0 < range.1 {
                true => ((x - reach).max(range.0), (x + reach).min(range.1)),
                false => (x - reach, x + reach),
            };
            let rough_part = |queries: Vec<f64>| {
                let mut values = self.predict(&queries)?;
                base::math::add_scaled(&mut values, -1.0, &self.smooth_part(&queries)?);
                Ok::<_, Error>(values)
            };
            let below = rough_part(moved(&|x| ends(x).0))?;
            let above = rough_part(moved(&|x| ends(x).1))?;
            for (row, (low, high)) in
                column().map(ends).enumerate().filter(|(_, ends)| ends.0 < ends.1)
            {
                slopes[row] += (above[row] - below[row]) / (high - low);
            }
        }
        let knowledge = &self.predictor.knowledge;
        let least = if knowledge.rising.contains(&input) { 0.0 } else { f64::NEG_INFINITY };
        let greatest = if knowledge.falling.contains(&input) { 0.0 } else { f64::INFINITY };
        Ok(slopes.into_iter().map(|slope| slope.clamp(least, greatest)).collect())
    }

    /// The standard deviation of an input among the samples, or one that its `range` suggests.
    fn spread_of(&self, input: usize, (low, high): (f64, f64)) -> f64 {
        match &self.predictor.function {
            Function::Smooth(Smooth { scaling, .. })
            | Function::Mixture(Mixture { scaling, .. })
                if *scaling != Scaling::identity(scaling.scales.len()) =>
            {
                scaling.scales[input]
            }
            _ if (high - low).is_finite() => 0.25 * (high - low),
            _ => 1.0,
        }
    }

    /// The prediction, without the trees and the kinky inference of a mixture.
    fn smooth_part(&self, queries: &[f64]) -> Result<Vec<f64>, Error> {
        let Function::Mixture(Mixture { scaling, trends, .. }) = &self.predictor.function else {
            return self.predict(queries);
        };
        let scaled = scaling.apply(&coded(&self.coding, queries)?);
        let mut values = vec![0.0; queries.len() / self.dimension()];
        let is_smooth = |trend: &Trend| !matches!(trend, Trend::Trees(_) | Trend::Monotone(_));
        for (share, trend) in
            trends.iter().filter(|(share, trend)| *share != 0.0 && is_smooth(trend))
        {
            base::math::add_scaled(
                &mut values,
                *share,
                &trend.values(&scaled, scaling.scales.len()),
            );
        }
        Ok(values)
    }
}
