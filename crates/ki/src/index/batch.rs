//! Many searches at once. Each block is visited by all the queries that need it in turn, so it is read from
//! memory once, and no query's branches or arithmetic wait for another's.

use alloc::vec::Vec;
use core::cell::Cell;

use pulp::{Simd, WithSimd};

use super::search::specialised;
use super::{Context, FANOUT, Priorities, Shortlist, Tree, Visitor};
use crate::simd::{Lanes, Operand, SimdArray, Splat, once};
use crate::{Error, Real};

/// A smaller batch is searched one query at a time.
const MIN_BATCH: usize = 6;

/// The working space of one level.
struct Level<B> {
    /// Each query's bounds.
    bounds: Vec<B>,
    /// Storage for the [`Queues`].
    waiting: Vec<u32>,
    /// Two halves: the queries sent to the current child, and each query's nearest child.
    chosen: Vec<u32>,
}

/// The queries at one node, and each one's bounds.
struct NodeBatch<'a, B> {
    queries: &'a [u32],
    bounds: &'a [B],
    /// None of them has scanned a leaf yet.
    is_new: bool,
}

/// For each child, the queries that must visit it, as positions in the [`NodeBatch`].
struct Queues<'a> {
    places: &'a mut [u32],
    ends: [usize; FANOUT],
    room: usize,
}

impl Queues<'_> {
    /// Appends to a child's queue if `waits`, without a branch.
    #[inline(always)]
    fn push_if(&mut self, waits: bool, lane: usize, place: u32) {
        self.places[self.ends[lane]] = place;
        self.ends[lane] += usize::from(waits);
    }

    #[inline(always)]
    fn at(&self, lane: usize) -> &[u32] {
        &self.places[lane * self.room..self.ends[lane]]
    }
}

struct BatchSearch<'a, F, G> {
    tree: &'a Tree<F>,
    queries: &'a [F],
    shortlist: Option<&'a Shortlist<F>>,
    visitors: &'a mut [G],
    /// `close_masks[c]` is 0 in lane `c` and −∞ elsewhere. The maximum of it and
    /// [`Priorities::open`] closes child `c` and leaves the others unchanged.
    close_masks: [Lanes<F, FANOUT>; FANOUT],
}

impl<F: Real> Tree<F> {
    /// As [`search`](Self::search), for one or more queries, given row by row with a visitor for
    /// each.
    #[inline(never)]
    pub fn search_batch<G: Visitor<F>>(
        &self,
        queries: &[F],
        shortlist: Option<&Shortlist<F>>,
        visitors: &mut [G],
    ) -> Result<(), Error> {
        let close_mask = |child| {
            Lanes::from_fn(|lane| if lane == child { F::zero() } else { F::neg_infinity() })
        };
        base::simd::dispatch(BatchSearch {
            tree: self,
            queries,
            shortlist,
            visitors,
            close_masks: core::array::from_fn(close_mask),
        })
    }
}

impl<F: Real, G: Visitor<F>> WithSimd for BatchSearch<'_, F, G> {
    type Output = Result<(), Error>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Self::Output {
        let invalid = Cell::new(None);
        let all_queries = Vec::from_iter(0..self.visitors.len() as u32);
        let context = self.tree.context(simd, self.queries, self.shortlist, &invalid);
        let (roots, height) = self.tree.roots(self.shortlist);
        let descend = specialised!(context, G, Self::descend);
        let level = |_| Level { bounds: Vec::new(), waiting: Vec::new(), chosen: Vec::new() };
        let mut levels = Vec::from_iter((0..height).map(level));
        roots.for_each(|root| descend(&mut self, &context, root, &all_queries, &mut levels));
        context.distance.check_metric()
    }
}

impl<'a, F: Real, S: Simd> Context<'a, F, S> {
    /// The context of one query of the batch.
    #[inline(always)]
    fn for_query<const D: usize>(&self, queries: &'a [F], query: u32) -> Self {
        let mut context = self.specialise::<D>();
        context.distance.query =
            &queries[query as usize * context.layout.inputs..][..context.layout.inputs];
        context
    }
}

impl<F: Real, G: Visitor<F>> BatchSearch<'_, F, G> {
    /// Searches below a node. `levels` has an entry for each level from the lowest nodes up to its
    /// own.
    fn descend<const D: usize, S: Simd>(
        &mut self,
        context: &Context<'_, F, S>,
        index: usize,
        queries: &[u32],
        levels: &mut [Level<G::Bounds<S>>],
    ) {
        if const { S::F64_LANES > 1 } && queries.len() >= MIN_BATCH {
            return context.distance.simd.vectorize(once(
                #[inline(always)]
                move || self.visit::<D, S>(context, index, queries, levels),
            ));
        }
        for &query in queries {
            context.for_query::<0>(self.queries, query).descend::<D, G>(
                &mut self.visitors[query as usize],
                index,
                levels.len(),
            );
        }
    }

    /// Queries that have found nothing yet go to their nearest child first. Then each child in turn gets
    /// those to which it is still open.
    #[inline(always)]
    fn visit<const D: usize, S: Simd>(
        &mut self,
        general: &Context<'_, F, S>,
        index: usize,
        queries: &[u32],
        levels: &mut [Level<G::Bounds<S>>],
    ) {
        let Some((Level { bounds, waiting, chosen }, below)) = levels.split_last_mut() else {
            return;
        };
        let context = *general;
        let rows = self.queries;
        let node = general.nodes.block(index);
        let count = queries.len();
        bounds.clear();
        bounds.reserve(count);
        for &query in queries {
            bounds.push(
                self.visitors[query as usize]
                    .bound(&context.for_query::<D>(rows, query), node.data),
            );
        }
        waiting.resize(waiting.len().max(FANOUT * count), 0);
        chosen.resize(chosen.len().max(2 * count), 0);
        let (chosen, nearest) = chosen.split_at_mut(count);
        let is_new = self.visitors[queries[0] as usize].first_ranks(&bounds[0]).is_some();
        let limits = context.limits(node.len);
        let batch = NodeBatch { queries, bounds, is_new };

        for is_first_round in [true, false].into_iter().skip(usize::from(!is_new)) {
            let mut queues = Queues {
                places: waiting,
                ends: core::array::from_fn(|lane| lane * count),
                room: count,
            };
            let ranks = match is_first_round {
                true => self.queue_at_nearest(&context, &batch, limits, nearest, &mut queues),
                false => self.queue_at_open(&context, &batch, limits, nearest, &mut queues),
            };
            // Checking again that a child is still open costs about as much as visiting it when
            // there are few inputs. So it is done only in the general case, or when many children
            // are open.
            let lengths: [usize; FANOUT] = core::array::from_fn(|lane| queues.at(lane).len());
            let rechecks = !is_first_round && (D == 0 || lengths.iter().sum::<usize>() > 2 * count);
            let open = Lanes(lengths.map(|length| if length > 0 { -F::one() } else { F::zero() }));
            let order = Priorities { open: open.load(context.distance.simd), rank: ranks };
            let mut left = limits;
            let mut is_stale = false;
            while let Some(lane) = context.take_first(order, &mut left) {
                let child = node.tags[lane] as usize;
                let mut taken = 0;
                let visitors = &mut *self.visitors;
                for &place in queues.at(lane) {
                    let query = queries[place as usize];
                    let bounds = &batch.bounds[place as usize];
                    let is_open = !is_stale
                        || visitors[query as usize].prioritise(bounds).open.lanes.0[lane]
                            < F::zero();
                    chosen[taken] = query;
                    taken += usize::from(is_open);
                }
                is_stale = rechecks;
                if !below.is_empty() {
                    self.descend::<D, S>(general, child, &chosen[..taken], below);
                    continue;
                }
                let leaf = context.leaves.block(child);
                for &query in &chosen[..taken] {
                    visitors[query as usize].scan(
                        &context.for_query::<D>(rows, query),
                        leaf,
                        (index, lane),
                    );
                }
            }
        }
    }

    /// Queues each query at its nearest child, and notes which that is. The children's ranks are all equal.
    #[inline(always)]
    fn queue_at_nearest<S: Simd>(
        &self,
        context: &Context<'_, F, S>,
        batch: &NodeBatch<'_, G::Bounds<S>>,
        limits: SimdArray<F, S, FANOUT>,
        nearest: &mut [u32],
        queues: &mut Queues<'_>,
    ) -> SimdArray<F, S, FANOUT> {
        let [level, open] =
            [F::one(), -F::one()].map(|value| Lanes::splat(value).load(context.distance.simd));
        for (place, ((&query, bounds), nearest)) in
            (0..).zip(batch.queries.iter().zip(batch.bounds).zip(nearest))
        {
            let rank = self.visitors[query as usize].first_ranks(bounds).unwrap_or(level);
            let mut left = limits;
            let lane = context.take_first(Priorities { open, rank }, &mut left).unwrap_or(0);
            queues.push_if(true, lane, place);
            *nearest = lane as u32;
        }
        level
    }

    /// Queues each query at every open child that it has not visited, and returns the children's
    /// ranks. The child that could improve some query's result the most gets the lowest.
    #[inline(always)]
    fn queue_at_open<S: Simd>(
        &self,
        context: &Context<'_, F, S>,
        batch: &NodeBatch<'_, G::Bounds<S>>,
        limits: SimdArray<F, S, FANOUT>,
        nearest: &[u32],
        queues: &mut Queues<'_>,
    ) -> SimdArray<F, S, FANOUT> {
        let mut gains = Splat(F::zero()).load(context.distance.simd);
        for (place, ((&query, bounds), &nearest)) in
            (0..).zip(batch.queries.iter().zip(batch.bounds).zip(nearest))
        {
            let mut open = self.visitors[query as usize].prioritise(bounds).open;
            if batch.is_new {
                open = open.max(&self.close_masks[nearest as usize % FANOUT]);
            }
            let open = open.if_below(limits, open, Splat(F::zero()));
            gains = gains.min(open);
            for (lane, &gain) in open.lanes.0[..FANOUT].iter().enumerate() {
                queues.push_if(gain < F::zero(), lane, place);
            }
        }
        gains.max(Splat(F::min_value()))
    }
}
