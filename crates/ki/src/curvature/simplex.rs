//! The weights that give the narrowest bound, by the simplex method.
//!
//! With `δᵢ` a sample less the query, the weights `aᵢ` minimise `Σ cᵢ |aᵢ| + Σ Gₖ |ρₖ|`, subject to
//! `Σ aᵢ = 1` and `Σ aᵢ δᵢ + ρ = 0`. There are `N` conditions, so at most `N` variables are not 0.

/// A pivot must be this share of the terms that it is the sum of. A smaller one may be rounding.
const MIN_PIVOT: f64 = 1e-9;
/// A variable enters only if it gains this share of its own cost.
const MIN_GAIN: f64 = 1e-6;

/// A variable: a sample's weight `aᵢ`, or an input's `ρₖ`.
#[derive(Clone, Copy)]
pub(super) struct Variable<T, const N: usize> {
    /// Its coefficients in the conditions: 1 and then `δᵢ`, or a unit vector.
    pub column: [f64; N],
    /// `cᵢ` or `Gₖ`.
    pub cost: f64,
    pub sample: Option<T>,
}

pub(super) struct Simplex<T, const N: usize> {
    /// The variables that may differ from 0. Each column has the sign that makes its value positive.
    basis: [Variable<T, N>; N],
    /// The inverse of the matrix of those columns. Its first column holds their values.
    inverse: [[f64; N]; N],
    /// `Gₖ` for the condition of each input.
    slopes: [f64; N],
    /// The dual solution. The first entry is the cost of the present weights.
    pub duals: [f64; N],
}

#[inline(always)]
fn dot<const N: usize>(a: &[f64; N], b: &[f64; N]) -> f64 {
    if N < 8 {
        (1..N).fold(a[0] * b[0], |sum, at| sum + a[at] * b[at])
    } else {
        base::math::dot(a, b)
    }
}

impl<T: Copy, const N: usize> Variable<T, N> {
    /// The `ρₖ` of a condition.
    pub fn residual(condition: usize, cost: f64) -> Self {
        let column = core::array::from_fn(|at| f64::from(at == condition));
        Self { column, cost, sample: None }
    }

    fn signed_as(mut self, sign: f64) -> Self {
        self.column = self.column.map(|entry| entry * 1f64.copysign(sign));
        self
    }
}

impl<T: Copy, const N: usize> Simplex<T, N> {
    /// All the weight on one sample.
    pub fn new(first: Variable<T, N>, slopes: [f64; N]) -> Self {
        let mut basis = [first; N];
        let mut inverse = [[0.0; N]; N];
        inverse[0][0] = 1.0;
        for at in 1..N {
            basis[at] = Variable::residual(at, slopes[at]).signed_as(-first.column[at]);
            inverse[at] = basis[at].column;
            inverse[at][0] = first.column[at].abs();
        }
        let mut simplex = Self { basis, inverse, slopes, duals: [0.0; N] };
        simplex.update_duals();
        simplex
    }

    /// Finds the best weights on these samples, and says whether they have changed. The number of
    /// steps is limited, since samples on a grid can make the method cycle.
    pub fn optimise(&mut self, samples: &[Variable<T, N>]) -> bool {
        base::simd::vectorised(
            #[inline(always)]
            || {
                let mut steps = 0;
                while steps < 4 * N + 8 {
                    let Some(new) = self.entering(samples) else { break };
                    if !self.pivot(new) {
                        break;
                    }
                    steps += 1;
                }
                steps > 0
            },
        )
    }

    /// Each sample in use, with its weight.
    pub fn weights(&self) -> impl Iterator<Item = (Variable<T, N>, f64)> + Clone {
        let in_use = self.basis.iter().zip(&self.inverse).filter(|entry| entry.0.sample.is_some());
        in_use.map(|(variable, row)| {
            let sign = variable.column[0];
            (variable.signed_as(sign), sign * row[0])
        })
    }

    /// The variable that lowers the cost most quickly, if any does.
    #[inline(always)]
    fn entering(&self, samples: &[Variable<T, N>]) -> Option<Variable<T, N>> {
        let gain = |price: f64, cost: f64| price.abs() - cost * (1.0 + MIN_GAIN);
        let mut best = (0.0, usize::MAX);
        for (at, sample) in samples.iter().enumerate() {
            let gain = gain(dot(&self.duals, &sample.column), sample.cost);
            best = if gain > best.0 { (gain, at) } else { best };
        }
        let too_steep = || {
            let condition = (1..N).find(|&at| gain(self.duals[at], self.slopes[at]) > 0.0)?;
            Some(Variable::residual(condition, self.slopes[condition]))
        };
        samples.get(best.1).copied().or_else(too_steep)
    }

    /// Raises a variable for as long as the cost falls. A basic variable that reaches 0 on the way
    /// changes its sign, and the last one leaves. This fails only through rounding.
    #[inline(always)]
    fn pivot(&mut self, new: Variable<T, N>) -> bool {
        let price = dot(&self.duals, &new.column);
        let new = new.signed_as(price);
        let mut rates = [0.0; N];
        let mut steps = [f64::INFINITY; N];
        for (at, row) in self.inverse.iter().enumerate() {
            rates[at] = dot(row, &new.column);
            let size = dot(&row.map(f64::abs), &new.column.map(f64::abs));
            if rates[at] > MIN_PIVOT * size {
                steps[at] = row[0] / rates[at];
            }
        }
        let first = |steps: &[f64; N]| {
            let at = (1..N).fold(0, |best, at| if steps[at] < steps[best] { at } else { best });
            (steps[at] < f64::INFINITY).then_some(at)
        };
        let Some(mut leaving) = first(&steps) else { return false };
        let mut gain = price.abs() - new.cost;
        loop {
            gain -= 2.0 * self.basis[leaving].cost * rates[leaving];
            steps[leaving] = f64::INFINITY;
            let Some(next) = (gain > 0.0).then(|| first(&steps)).flatten() else { break };
            self.basis[leaving] = self.basis[leaving].signed_as(-1.0);
            self.inverse[leaving] = self.inverse[leaving].map(|entry| -entry);
            rates[leaving] = -rates[leaving];
            leaving = next;
        }
        let scale = rates[leaving].recip();
        let pivot_row = self.inverse[leaving].map(|entry| entry * scale);
        for (row, rate) in self.inverse.iter_mut().zip(rates) {
            (0..N).for_each(|at| row[at] -= rate * pivot_row[at]);
        }
        self.inverse[leaving] = pivot_row;
        self.basis[leaving] = new;
        self.update_duals();
        true
    }

    #[inline(always)]
    fn update_duals(&mut self) {
        self.duals = [0.0; N];
        for (row, variable) in self.inverse.iter().zip(&self.basis) {
            (0..N).for_each(|at| self.duals[at] += variable.cost * row[at]);
        }
    }
}
