use base::check;

use crate::Error;

/// A shift and a scale for each column.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Scaling {
    pub shifts: Vec<f64>,
    pub scales: Vec<f64>,
}

impl Scaling {
    /// The scaling that changes nothing.
    pub fn identity(columns: usize) -> Self {
        Self { shifts: vec![0.0; columns], scales: vec![1.0; columns] }
    }

    /// The scaling to mean 0 and standard deviation 1. A column that does not vary is only shifted.
    pub fn standard(rows: &[f64], columns: usize) -> Result<Self, Error> {
        let count = check::rows("inputs", rows, columns)?;
        check::count("samples", count, 1, usize::MAX)?;
        let moments = |k: usize| {
            let offsets = || rows.chunks_exact(columns).map(|row| row[k] - rows[k]);
            let mean = offsets().sum::<f64>() / count as f64;
            let variance = offsets().map(|x| (x - mean).powi(2) / count as f64).sum::<f64>();
            (rows[k] + mean, if variance > 0.0 { variance.sqrt() } else { 1.0 })
        };
        let (shifts, scales) = (0..columns).map(moments).unzip();
        Ok(Self { shifts, scales })
    }

    /// Scales rows.
    pub fn apply(&self, rows: &[f64]) -> Vec<f64> {
        let columns = self.shifts.iter().zip(&self.scales).cycle();
        rows.iter().zip(columns).map(|(x, (shift, scale))| (x - shift) / scale).collect()
    }

    /// Takes scaled rows back to their own units.
    pub fn undo(&self, rows: &mut [f64]) {
        let columns = self.shifts.iter().zip(&self.scales).cycle();
        rows.iter_mut().zip(columns).for_each(|(x, (shift, scale))| *x = *x * scale + shift);
    }
}
