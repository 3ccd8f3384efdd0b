//! Many queries at once: shared among threads, and answered in order of location.

use alloc::vec;
use alloc::vec::Vec;

use base::check;

use crate::index::gather;
use crate::real::{greatest, least};
use crate::{Error, Model, Prediction, Real, threads};

/// The fewest queries for which a thread, or sorting, pays off.
const MIN_PIECE: usize = 256;
/// The most queries that are sorted together.
const MAX_PIECE: usize = 1 << 17;
/// Queries that go through the tree together.
const SEARCH_BATCH: usize = 2048;
/// The fewest samples for which sorting pays off. Below it, all queries take much the same path.
const MIN_ORDERED: usize = 4000;
/// Queries are ordered along at most this many inputs.
const ORDERED_INPUTS: usize = 8;

impl<F: Real> Model<F> {
    /// Predicts at queries given row by row. The result has a row of outputs for each.
    pub fn predict_batch(&self, queries: &[F]) -> Result<Vec<Prediction<F>>, Error> {
        let count = queries.len() / self.inputs() * self.outputs();
        let mut predictions = vec![Prediction::default(); count];
        self.predict_batch_into(queries, &mut predictions)?;
        Ok(predictions)
    }

    /// As [`predict_batch`](Self::predict_batch), into the caller's buffer.
    pub fn predict_batch_into(
        &self,
        queries: &[F],
        predictions: &mut [Prediction<F>],
    ) -> Result<(), Error> {
        let (inputs, outputs) = (self.inputs(), self.outputs());
        let count = check::rows_within("queries", queries, inputs, self.input_limit)?;
        check::length("predictions", predictions.len(), count * outputs)?;
        let piece = match count {
            ..=MIN_PIECE => MIN_PIECE,
            _ => count.div_ceil(threads::count()).clamp(MIN_PIECE, MAX_PIECE),
        };
        let pieces = queries.chunks(piece * inputs).zip(predictions.chunks_mut(piece * outputs));
        let answer = |(queries, predictions): (&[F], &mut [Prediction<F>])| {
            let order = self.by_location(queries);
            let mut answers = Vec::new();
            let mut block = Vec::new();
            for rows in order.chunks(SEARCH_BATCH) {
                gather(queries, inputs, rows, &mut block);
                answers.resize(rows.len() * outputs, Prediction::default());
                self.infer(&block, 0..0, &mut answers)?;
                for (&row, answers) in rows.iter().zip(answers.chunks(outputs)) {
                    // `copy_from_slice` of a single output would cost a tenth of the query.
                    predictions[row as usize * outputs] = answers[0];
                    if outputs > 1 {
                        predictions[row as usize * outputs..][..outputs].copy_from_slice(answers);
                    }
                }
            }
            Ok(())
        };
        threads::map(pieces, answer).into_iter().collect()
    }

    /// The rows of `queries` along a Z-order curve. Neighbours take the same path through the tree,
    /// which is then in the cache and in the branch predictor.
    fn by_location(&self, queries: &[F]) -> Vec<u32> {
        let rows = queries.chunks_exact(self.inputs());
        if rows.len() < MIN_PIECE || self.len() < MIN_ORDERED {
            return (0..rows.len() as u32).collect();
        }
        let ordered = self.inputs().min(ORDERED_INPUTS);
        let bits = rows.len().ilog2() as usize / ordered;
        let spread = |step: usize| (0..bits).map(|bit| (step >> bit & 1) << (bit * ordered)).sum();
        let spread: Vec<usize> = (0..1 << bits).map(spread).collect();
        let mut cells = vec![0; rows.len()];
        for input in 0..ordered {
            let values = rows.clone().map(|row| row[input]);
            let low = values.clone().fold(F::infinity(), least).into();
            let scale = spread.len() as f64
                / (values.clone().fold(F::neg_infinity(), greatest).into() - low);
            for (cell, x) in cells.iter_mut().zip(values) {
                *cell |=
                    spread[(((x.into() - low) * scale) as usize).min(spread.len() - 1)] << input;
            }
        }
        // A counting sort.
        let mut starts = vec![0u32; (1 << (bits * ordered)) + 1];
        cells.iter().for_each(|&cell| starts[cell + 1] += 1);
        (1..starts.len()).for_each(|cell| starts[cell] += starts[cell - 1]);
        let mut order = vec![0; cells.len()];
        for (row, &cell) in (0..).zip(&cells) {
            order[starts[cell] as usize] = row;
            starts[cell] += 1;
        }
        order
    }
}
