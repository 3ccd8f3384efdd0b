use alloc::vec::Vec;

use base::simd::vectorised;
use base::{InputError, check, math};

use crate::{Kernel, Shape};

/// A kernel placed at each of some centres. Its values have the same bits on every processor.
#[derive(Clone, Debug)]
pub struct Basis {
    shape: Shape,
    rates: Vec<f64>,
    /// The centres, by input.
    columns: Vec<Vec<f64>>,
}

impl Basis {
    /// Places `kernel` at `centres`, given row by row.
    pub fn new(kernel: &Kernel, centres: &[f64], dimension: usize) -> Result<Self, InputError> {
        let rates = kernel.rates(dimension)?;
        check::rows("inputs", centres, dimension)?;
        let column = |k| centres.chunks_exact(dimension).map(|row| row[k]).collect();
        Ok(Self { shape: kernel.shape, rates, columns: (0..dimension).map(column).collect() })
    }

    /// The number of centres.
    pub fn len(&self) -> usize {
        self.columns[0].len()
    }

    /// Whether there are no centres.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of inputs.
    pub fn dimension(&self) -> usize {
        self.columns.len()
    }

    /// The coordinates of one centre.
    pub fn centre(&self, index: usize) -> Vec<f64> {
        self.columns.iter().map(|column| column[index]).collect()
    }

    /// Adds a centre at the end.
    pub fn push(&mut self, centre: &[f64]) -> Result<(), InputError> {
        check::row("input", centre, self.dimension())?;
        self.columns.iter_mut().zip(centre).for_each(|(column, &x)| column.push(x));
        Ok(())
    }

    /// Drops a centre, and keeps the order of the others.
    pub fn remove(&mut self, index: usize) {
        self.columns.iter_mut().for_each(|column| drop(column.drain(index..=index)));
    }

    /// Adds to `squares` one input's share of the scaled squared distance to each of the last
    /// `squares.len()` centres.
    #[inline(always)]
    pub fn add_squares(&self, input: usize, x: f64, squares: &mut [f64]) {
        let rate = self.rates[input];
        let centres = &self.columns[input][self.len() - squares.len()..];
        for (square, centre) in squares.iter_mut().zip(centres) {
            let gap = (x - centre) * rate;
            *square += gap * gap;
        }
    }

    /// The scaled squared distances from a point to the last `squares.len()` centres.
    #[inline(always)]
    pub fn squares(&self, point: &[f64], squares: &mut [f64]) {
        squares.fill(0.0);
        for (input, &x) in point.iter().enumerate() {
            self.add_squares(input, x, squares);
        }
    }

    /// The kernel between a point and each of the last `values.len()` centres.
    pub fn values(&self, point: &[f64], values: &mut [f64]) {
        vectorised(
            #[inline(always)]
            || {
                self.squares(point, values);
                self.shape.values(values);
            },
        );
    }

    /// The weighted sum of the kernels at one point. `values` is working space, one for each centre.
    pub fn sum(&self, weights: &[f64], point: &[f64], values: &mut [f64]) -> f64 {
        self.values(point, values);
        vectorised(
            #[inline(always)]
            || math::dot(values, weights),
        )
    }
}
