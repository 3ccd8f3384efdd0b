use alloc::vec;
use alloc::vec::Vec;

use base::{InputError, check};
use num_traits::Float;

/// A shift and a scale for each column.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Scaling {
    /// Subtracted first.
    pub shifts: Vec<f64>,
    /// Divided by. A column with the scale 0 becomes 0.
    pub scales: Vec<f64>,
}

impl Scaling {
    /// The scaling that changes nothing.
    pub fn identity(columns: usize) -> Self {
        Self { shifts: vec![0.0; columns], scales: vec![1.0; columns] }
    }

    /// The scaling to mean 0 and standard deviation 1. A column that does not vary gets the scale 0:
    /// the samples say nothing about it, so it plays no part.
    pub fn standard(rows: &[f64], columns: usize) -> Result<Self, InputError> {
        let count = check::rows("inputs", rows, columns)?;
        check::count("samples", count, 1, usize::MAX)?;
        let moments = |k: usize| {
            let offsets = || rows.chunks_exact(columns).map(|row| row[k] - rows[k]);
            let mean = offsets().sum::<f64>() / count as f64;
            let deviation = |unit: f64| {
                let squares = offsets().map(|x| Float::powi((x - mean) / unit, 2) / count as f64);
                unit * Float::sqrt(squares.sum::<f64>())
            };
            // The squares of tiny offsets underflow.
            let plain = deviation(1.0);
            (rows[k] + mean, if plain > 1e-150 { plain } else { deviation(1e-200) })
        };
        let (shifts, scales) = (0..columns).map(moments).unzip();
        Ok(Self { shifts, scales })
    }

    /// The number of columns that vary.
    pub fn varying(&self) -> usize {
        self.scales.iter().filter(|&&scale| scale > 0.0).count()
    }

    /// Scales rows. What is not finite stays so.
    pub fn apply(&self, rows: &[f64]) -> Vec<f64> {
        self.scaled(rows).collect()
    }

    /// As [`apply`](Self::apply), value by value.
    pub fn scaled(&self, rows: &[f64]) -> impl Iterator<Item = f64> {
        let columns = self.shifts.iter().zip(&self.scales).cycle();
        let scaled = |(x, (shift, &scale)): (&f64, (&f64, &f64))| {
            if scale > 0.0 { (x - shift) / scale } else { 0.0 * x }
        };
        rows.iter().zip(columns).map(scaled)
    }

    /// Takes scaled rows back to their own units.
    pub fn undo(&self, rows: &mut [f64]) {
        let columns = self.shifts.iter().zip(&self.scales).cycle();
        rows.iter_mut().zip(columns).for_each(|(x, (shift, scale))| *x = *x * scale + shift);
    }
}
