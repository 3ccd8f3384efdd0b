//! Pairing every sample of a batch, leaf by leaf and on all threads.

use alloc::vec::Vec;
use core::ops::Range;

use base::Progress;

use crate::constant::{Learnt, Partners, Rule};
use crate::geometry::Side;
use crate::lanes::Lanes;
use crate::ruler::Ruler;
use crate::tree::{Block, LEAF, Nearby, Tree};
use crate::{Error, Real, threads};

/// Leaves whose samples one thread takes at a time.
const PIECE: usize = 32;
/// Pieces for each thread between two reports of progress.
const PIECES_A_REPORT: usize = 8;

impl<F: Real> Rule<F> {
    /// Adds what the samples of `new` teach, among themselves and with those of `old`.
    pub fn pair_all(
        self,
        new: &mut Tree<F>,
        old: &Tree<F>,
        learnt: Learnt<F>,
        progress: Progress<'_>,
    ) -> Result<Learnt<F>, Error> {
        let enough = new.exact_slope().unwrap_or(F::infinity());
        // One sample of each leaf brings the constant near its end, and so sharpens the cones.
        let learnt = self.pair_lanes((new, enough), old, 0..1, learnt, progress)?;

        new.steepen(learnt.lipschitz);
        self.pair_lanes((new, enough), old, 1..LEAF, learnt, progress)
    }

    /// A constant of `enough` explains every pair within `new`.
    fn pair_lanes(
        self,
        (new, enough): (&Tree<F>, F),
        old: &Tree<F>,
        lanes: Range<usize>,
        mut learnt: Learnt<F>,
        progress: Progress<'_>,
    ) -> Result<Learnt<F>, Error> {
        let (leaves, piece) = (new.leaf_count(), PIECE * LEAF / lanes.len());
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

    /// The leaves that may hold a lower partner of any sample in `leaf`, if they are few. By the triangle
    /// inequality, such a partner is one of an imagined sample at the leaf's centre, above all its cones.
    fn nearby(
        self,
        tree: &Tree<F>,
        leaf: Block<'_, F, LEAF>,
        learnt: Learnt<F>,
    ) -> Option<Nearby<F>> {
        if tree.geometry.metric.is_some() {
            return None;
        }
        let (inputs, outputs) =
            leaf.data[..tree.layout.inputs + tree.layout.outputs].split_at(tree.layout.inputs);
        let centre: Vec<F> = inputs
            .iter()
            .map(|values| (values.least() + values.greatest()) * F::nearest(0.5))
            .collect();
        let reach = Ruler::new(pulp::Scalar::new(), &tree.geometry, &centre, &Default::default())
            .any_to_samples(leaf.data, Side::Ceiling);
        let rise = reach.lanes.map(|reach| learnt.lipschitz * reach);
        let slack = tree.rounding_of_rises(learnt.lipschitz, rise.greatest());
        let outputs: Vec<F> =
            outputs.iter().map(|values| values.zip(&rise, F::add).greatest() + slack).collect();
        let (rule, learnt) = (
            Self { is_fixed: true, allowance: Some(self.allowance.unwrap_or_default()) },
            Learnt { gap: F::zero(), ..learnt },
        );
        tree.nearby(
            &centre,
            Partners {
                rule,
                outputs: &outputs,
                noise: F::zero(),
                both_sides: false,
                learnt,
                each: None,
            },
        )
    }

    /// `is_settled` says that pairs within `new` have no more to teach.
    fn pair_leaf(
        self,
        (new, is_settled): (&Tree<F>, bool),
        old: &Tree<F>,
        leaf: Block<'_, F, LEAF>,
        lanes: &Range<usize>,
        mut learnt: Learnt<F>,
    ) -> Result<Learnt<F>, Error> {
        let (layout, lanes) = (new.layout, lanes.start..lanes.end.min(leaf.len));
        let rows = |columns: &[Lanes<F, LEAF>]| {
            let mut rows = Vec::with_capacity(lanes.len() * columns.len());
            lanes.clone().for_each(|lane| rows.extend(columns.iter().map(|column| column.0[lane])));
            rows
        };
        let (inputs, outputs) = (
            rows(&leaf.data[..layout.inputs]),
            rows(&leaf.data[layout.inputs..][..layout.outputs]),
        );
        // Within `new`, the higher sample of each pair finds the lower.
        for (tree, is_old) in [(new, false), (old, true)] {
            if tree.len == 0 || lanes.is_empty() || (is_settled && !is_old) {
                continue;
            }
            let goal = |(lane, outputs)| {
                let noise = layout.noise.map_or(F::zero(), |column| leaf.data[column].0[lane]);
                Partners { rule: self, outputs, noise, both_sides: is_old, learnt, each: None }
            };
            let mut goals =
                Vec::from_iter(lanes.clone().zip(outputs.chunks_exact(layout.outputs)).map(goal));
            let nearby =
                (!is_old && lanes.len() > 1).then(|| self.nearby(new, leaf, learnt)).flatten();
            tree.search_all(&inputs, nearby.as_ref(), &mut goals)?;
            learnt = goals.iter().fold(learnt, |all, goal| all.join(goal.learnt)).checked()?;
        }
        Ok(learnt)
    }
}
