//! An envelope that holds although up to k samples are wrong by any amount.
//!
//! Of the k + 1 lowest upper cones one belongs to a right sample, so the last of them is a ceiling.
//! That alone is several times wider than the plain envelope. But a sample that contradicts more than k
//! others must be wrong itself. It is set aside, and one error fewer remains to be allowed for.

mod cones;
mod contradictions;

use alloc::vec::Vec;
use core::ops::Range;

use crate::index::{Rows, Selection};
use crate::model::finish_prediction;
use crate::{Error, Model, Prediction, Real};
use cones::Cones;
pub(crate) use cones::MAX_GROSS_ERRORS;
pub use contradictions::Contradictions;

#[derive(Clone)]
pub(crate) struct GrossErrors<F> {
    /// k.
    pub allowed: usize,
    /// The samples that are known to be wrong. The model holds them, but not in its tree.
    pub numbers: Vec<u64>,
    /// The inputs and then the outputs of each.
    pub values: Vec<F>,
    /// Working space for one sample.
    scratch: Vec<F>,
}

impl<F: Real> GrossErrors<F> {
    pub fn new(allowed: usize, columns: usize) -> Self {
        let mut errors =
            Self { allowed, numbers: Vec::new(), values: Vec::new(), scratch: Vec::new() };
        errors.reserve(columns);
        errors
    }

    /// Makes room for as many samples as may be wrong.
    pub fn reserve(&mut self, columns: usize) {
        self.numbers.reserve(self.unidentified());
        self.values.reserve(self.unidentified() * columns);
        self.scratch.reserve(self.allowed.min(1) * (columns + 1));
    }

    /// How many of the samples in the tree may be wrong.
    pub fn unidentified(&self) -> usize {
        self.allowed.saturating_sub(self.numbers.len())
    }

    /// A sample that contradicts this many others is set aside. When every allowed error has been
    /// found, any contradiction refutes the settings, and clear glitches are still kept out.
    fn proof(&self) -> usize {
        1 + if self.unidentified() > 0 { self.unidentified() } else { self.allowed }
    }

    /// Forgets a sample, and says whether it was one of these.
    pub fn remove(&mut self, number: u64) -> bool {
        let Some(at) = self.numbers.iter().position(|&own| own == number) else { return false };
        let columns = self.values.len() / self.numbers.len();
        self.numbers.remove(at);
        self.values.drain(at * columns..(at + 1) * columns);
        true
    }
}

impl<F: Real> Model<F> {
    /// The envelope of each output at one query, from the (k + 1)-th cone on each side.
    pub(crate) fn infer_despite_errors(
        &self,
        query: &[F],
        left_out: &Range<u64>,
        predictions: &mut [Prediction<F>],
    ) -> Result<(), Error> {
        for (output, prediction) in predictions.iter_mut().enumerate() {
            let cones = Cones {
                output,
                lipschitz: self.lipschitz(),
                noise_bound: self.noise_bound(),
                selection: Selection { left_out: self.tags_of(left_out), ..Selection::ALL },
                limits: [F::infinity(); 2],
                count: self.gross_errors.unidentified() + 1,
            };
            let [ceiling, floor] = self.with_cones(query, cones, |lists| {
                lists.each_ref().map(|list| list.last_score().unwrap_or(F::infinity()))
            })?;
            *prediction =
                finish_prediction(F::zero() - floor, ceiling, self.prior.at(query, output)?);
        }
        Ok(())
    }

    /// Puts a sample into the tree unless it is proved wrong, and takes out those that it proves wrong.
    pub(crate) fn screen_and_store(&mut self, sample: &Rows<'_, F>) {
        let conflicts = self.conflicts(sample, self.gross_errors.proof(), &mut |_| {}).count;
        if conflicts >= self.gross_errors.proof() {
            return self.set_aside(self.number_of(sample.first_tag), sample);
        }
        self.tree.insert(sample);
        let mut scratch = core::mem::take(&mut self.gross_errors.scratch);
        for _ in 0..conflicts {
            let proof = self.gross_errors.proof();
            let mut is_found = false;
            let mut tag = 0;
            self.conflicts(sample, proof, &mut |other| {
                if !is_found {
                    let other = self.tree.unpack(other, &mut scratch);
                    is_found = self.conflicts(&other, proof, &mut |_| {}).count >= proof;
                    tag = other.first_tag;
                }
            });
            if !is_found {
                break;
            }
            let wrong = self.tree.layout.row(&scratch, tag);
            self.tree.remove(tag, wrong.inputs);
            self.set_aside(self.number_of(tag), &wrong);
        }
        self.gross_errors.scratch = scratch;
    }

    pub(crate) fn set_aside(&mut self, number: u64, sample: &Rows<'_, F>) {
        let wrapped = self.tree.geometry.inputs.iter().zip(sample.inputs);
        self.gross_errors.numbers.push(number);
        self.gross_errors.values.extend(wrapped.map(|(input, &x)| input.wrap(x)));
        self.gross_errors.values.extend(sample.outputs);
    }
}
