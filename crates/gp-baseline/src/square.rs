//! A square matrix that grows and shrinks in place, with the few operations of the online filter.

use base::math::{add_scaled, dot};

/// A plane rotation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rotation {
    cosine: f64,
    sine: f64,
}

impl Rotation {
    /// The rotation that takes `(a, b)` onto the first axis.
    #[inline(always)]
    pub fn zeroing(a: f64, b: f64) -> Self {
        let length = (a * a + b * b).sqrt();
        Self { cosine: a / length, sine: b / length }
    }

    #[inline(always)]
    pub fn apply(self, first: &mut [f64], second: &mut [f64]) {
        for (a, b) in first.iter_mut().zip(second) {
            (*a, *b) = (self.cosine * *a + self.sine * *b, self.cosine * *b - self.sine * *a);
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Square {
    values: Vec<f64>,
    stride: usize,
    size: usize,
}

impl Square {
    pub fn with_capacity(capacity: usize) -> Self {
        // An odd number of cache lines keeps a column from falling into few cache sets.
        let stride = (capacity.div_ceil(8) | 1) * 8;
        Self { values: vec![0.0; stride * capacity], stride, size: 0 }
    }

    #[inline(always)]
    pub fn row(&self, i: usize) -> &[f64] {
        &self.values[i * self.stride..][..self.size]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, i: usize) -> &mut [f64] {
        &mut self.values[i * self.stride..][..self.size]
    }

    /// Adds a last row and column of zeros.
    pub fn grow(&mut self) {
        let last = self.size;
        self.size += 1;
        self.row_mut(last).fill(0.0);
        (0..last).for_each(|i| self.row_mut(i)[last] = 0.0);
    }

    /// Drops the last row and column.
    pub fn shrink(&mut self) {
        self.size -= 1;
    }

    /// Rotates some columns of rows `i` and `i + 1`.
    #[inline(always)]
    pub fn rotate(&mut self, i: usize, columns: std::ops::Range<usize>, rotation: Rotation) {
        let (first, second) = self.values[i * self.stride..].split_at_mut(self.stride);
        rotation.apply(&mut first[columns.clone()], &mut second[columns]);
    }

    /// Mirrors the lower triangle into the upper.
    #[inline(always)]
    pub fn mirror(&mut self) {
        for i in 1..self.size {
            let (above, row) = self.values.split_at_mut(i * self.stride);
            for (upper, &lower) in above.chunks_exact_mut(self.stride).zip(&row[..i]) {
                upper[i] = lower;
            }
        }
    }

    /// Exchanges the rows from `first` on with the same columns.
    #[inline(always)]
    pub fn transpose_from(&mut self, first: usize) {
        for i in first..self.size {
            let (above, row) = self.values.split_at_mut(i * self.stride);
            for (upper, lower) in above.chunks_exact_mut(self.stride).zip(&mut row[..i]) {
                std::mem::swap(&mut upper[i], lower);
            }
        }
    }

    /// Multiplies a vector by the symmetric matrix whose lower triangle this holds.
    #[inline(always)]
    pub fn symmetric_times(&self, vector: &[f64], product: &mut [f64]) {
        for i in 0..self.size {
            let row = self.row(i);
            product[i] = dot(&row[..=i], vector);
            add_scaled(&mut product[..i], vector[i], row);
        }
    }

    /// Solves `Uᵀx = b` in place, where `U` is the upper triangle.
    #[inline(always)]
    pub fn solve_transposed(&self, b: &mut [f64]) {
        for i in 0..self.size {
            b[i] /= self.row(i)[i];
            let (solved, rest) = b.split_at_mut(i + 1);
            add_scaled(rest, -solved[i], &self.row(i)[i + 1..]);
        }
    }

    /// Solves `Ux = b` in place, where `U` is the upper triangle.
    #[inline(always)]
    pub fn solve(&self, b: &mut [f64]) {
        for i in (0..self.size).rev() {
            b[i] = (b[i] - dot(&self.row(i)[i + 1..], &b[i + 1..])) / self.row(i)[i];
        }
    }
}
