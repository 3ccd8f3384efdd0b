//! Pairing every sample of a batch, leaf by leaf and on all threads.

use alloc::vec::Vec;
use core::ops::Range;

use base::Progress;

use crate::constant::{Learnt, PairRule, PairSearch};
use crate::index::{Block, LEAF, Shortlist, Tree};
use crate::metric::distance::QueryDistance;
use crate::metric::geometry::Side;
use crate::simd::Lanes;
use crate::{Error, Real, threads};

/// Leaves whose samples one thread takes at a time.
const PIECE: usize = 32;
/// Pieces for each thread between two reports of progress.
const PIECES_A_REPORT: usize = 8;

impl<F: Real> PairRule<F> {
    /// Raises `learnt` to cover every pair within `new`, and every pair between `new` and `old`.
    pub fn pair_all(
        self,
        new: &mut Tree<F>,
        old: &Tree<F>,
        learnt: Learnt<F>,
        progress: Progress<'_>,
    ) -> Result<Learnt<F>, Error> {
        let enough = new.exact_slope().unwrap_or(F::infinity());
        // A first pass over one sample of each leaf brings the constant near its final value, which
        // tightens the cones for the main pass.
        let learnt = self.pair_lanes((new, enough), old, 0..1, learnt, progress)?;

        new.raise_slope(learnt.lipschitz);
        self.pair_lanes((new, enough), old, 1..LEAF, learnt, progress)
    }

    /// Pairs the samples in some lanes of every leaf of `new`. Once the constant reaches `enough`,
    /// no pair within `new` can raise it.
    fn pair_lanes(
        self,
        (new, enough): (&Tree<F>, F),
        old: &Tree<F>,
        lanes: Range<usize>,
        mut learnt: Learnt<F>,
        progress: Progress<'_>,
    ) -> Result<Learnt<F>, Error> {
        let leaves = new.leaf_count();
        let piece = PIECE * LEAF / lanes.len();
        let round =
            if leaves <= piece { piece } else { piece * PIECES_A_REPORT * threads::count() };
        for start in (0..leaves).step_by(round) {
            let done = lanes.start as f64 + (lanes.len() * start) as f64 / leaves as f64;
            if progress(done / LEAF as f64).is_break() {
                return Err(Error::Cancelled);
            }
            let found = threads::map((start..leaves.min(start + round)).step_by(piece), |first| {
                let mut leaves = (first..leaves.min(first + piece)).map(|index| new.leaf(index));
                leaves.try_fold(learnt, |learnt, leaf| {
                    self.pair_leaf((new, learnt.lipschitz >= enough), old, leaf, &lanes, learnt)
                })
            });
            for found in found {
                learnt = learnt.join(found?);
            }
        }
        Ok(learnt)
    }

    /// The leaves that may hold the lower sample of a pair that matters with any sample of `leaf`,
    /// if they are few. By the triangle inequality, such a sample also contradicts a virtual sample
    /// at the leaf's centre, whose output is the greatest `y + L dᵅ` over the leaf.
    fn shortlist(
        self,
        tree: &Tree<F>,
        leaf: Block<'_, F, LEAF>,
        learnt: Learnt<F>,
    ) -> Option<Shortlist<F>> {
        if tree.geometry.metric.is_some() {
            return None;
        }
        let (inputs, outputs) =
            leaf.data[..tree.layout.inputs + tree.layout.outputs].split_at(tree.layout.inputs);
        let centre: Vec<F> = inputs
            .iter()
            .map(|values| (values.least() + values.greatest()) * F::nearest(0.5))
            .collect();
        let distances =
            QueryDistance::new(pulp::Scalar::new(), &tree.geometry, &centre, &Default::default())
                .any_to_samples(leaf.data, Side::Ceiling);
        let rise = distances.lanes.map(|distances| learnt.lipschitz * distances);
        let slack = tree.triangle_margin(learnt.lipschitz, rise.greatest());
        let outputs: Vec<F> =
            outputs.iter().map(|values| values.zip(&rise, F::add).greatest() + slack).collect();
        let rule = Self { is_fixed: true, allowance: Some(self.allowance.unwrap_or_default()) };
        let learnt = Learnt { gap: F::zero(), ..learnt };
        tree.shortlist(
            &centre,
            PairSearch {
                rule,
                outputs: &outputs,
                noise: F::zero(),
                both_sides: false,
                learnt,
                per_pair: None,
            },
        )
    }

    /// Pairs the samples in some lanes of one leaf. With `is_settled`, pairs within `new` are
    /// skipped.
    fn pair_leaf(
        self,
        (new, is_settled): (&Tree<F>, bool),
        old: &Tree<F>,
        leaf: Block<'_, F, LEAF>,
        lanes: &Range<usize>,
        mut learnt: Learnt<F>,
    ) -> Result<Learnt<F>, Error> {
        let layout = new.layout;
        let lanes = lanes.start..lanes.end.min(leaf.len);
        let rows = |columns: &[Lanes<F, LEAF>]| {
            let mut rows = Vec::with_capacity(lanes.len() * columns.len());
            lanes.clone().for_each(|lane| rows.extend(columns.iter().map(|column| column.0[lane])));
            rows
        };
        let inputs = rows(&leaf.data[..layout.inputs]);
        let outputs = rows(&leaf.data[layout.inputs..][..layout.outputs]);
        // Within `new`, the higher sample of each pair finds the lower.
        for (tree, is_old) in [(new, false), (old, true)] {
            if tree.len == 0 || lanes.is_empty() || (is_settled && !is_old) {
                continue;
            }
            let visitor = |(lane, outputs)| {
                let noise = layout.noise.map_or(F::zero(), |column| leaf.data[column].0[lane]);
                PairSearch {
                    rule: self,
                    outputs,
                    noise,
                    both_sides: is_old,
                    learnt,
                    per_pair: None,
                }
            };
            let mut visitors = Vec::from_iter(
                lanes.clone().zip(outputs.chunks_exact(layout.outputs)).map(visitor),
            );
            let shortlist =
                (!is_old && lanes.len() > 1).then(|| self.shortlist(new, leaf, learnt)).flatten();
            tree.search_batch(&inputs, shortlist.as_ref(), &mut visitors)?;
            learnt =
                visitors.iter().fold(learnt, |all, visitor| all.join(visitor.learnt)).checked()?;
        }
        Ok(learnt)
    }
}
