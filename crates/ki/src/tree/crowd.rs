//! Many searches at once. Each block is visited by all the queries that need it in turn, so it is read from
//! memory once, and no query's branches or arithmetic wait for another's.

use alloc::vec::Vec;
use core::cell::Cell;

use pulp::{Simd, WithSimd};

use super::search::specialised;
use super::{FAN, Goal, Nearby, Probe, Promise, Tree};
use crate::lanes::Lanes;
use crate::pack::{All, Operand, Pack, once};
use crate::{Error, Real};

/// Fewer queries than this go on one by one.
const LEAST_CROWD: usize = 6;

/// The working space of one level.
struct Level<B> {
    /// Each query's bounds.
    members: Vec<B>,
    /// Room for the [`Queues`].
    waiting: Vec<u32>,
    /// The queries that go to one child, and then the child to which each went first.
    chosen: Vec<u32>,
}

/// The queries at one node, and each one's bounds.
struct Meeting<'a, B> {
    queries: &'a [u32],
    members: &'a [B],
    /// None of them has scanned a leaf yet.
    is_new: bool,
}

/// For each child, the places in a meeting of the queries that wait for it.
struct Queues<'a> {
    places: &'a mut [u32],
    ends: [usize; FAN],
    room: usize,
}

impl Queues<'_> {
    /// This takes no branch.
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

struct Crowd<'a, F, G> {
    tree: &'a Tree<F>,
    queries: &'a [F],
    nearby: Option<&'a Nearby<F>>,
    goals: &'a mut [G],
    /// For each child, what closes that one alone.
    closers: [Lanes<F, FAN>; FAN],
}

impl<F: Real> Tree<F> {
    /// As [`search`](Self::search), from at least one query, given row by row with a goal for each.
    #[inline(never)]
    pub fn search_all<G: Goal<F>>(
        &self,
        queries: &[F],
        nearby: Option<&Nearby<F>>,
        goals: &mut [G],
    ) -> Result<(), Error> {
        let closer = |child| {
            Lanes::from_fn(|lane| if lane == child { F::zero() } else { F::neg_infinity() })
        };
        base::simd::dispatch(Crowd {
            tree: self,
            queries,
            nearby,
            goals,
            closers: core::array::from_fn(closer),
        })
    }
}

impl<F: Real, G: Goal<F>> WithSimd for Crowd<'_, F, G> {
    type Output = Result<(), Error>;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Self::Output {
        let (invalid, everyone) = (Cell::new(None), Vec::from_iter(0..self.goals.len() as u32));
        let (probe, (roots, height)) = (
            self.tree.probe(simd, self.queries, self.nearby, &invalid),
            self.tree.roots(self.nearby),
        );
        let descend = specialised!(probe, G, Self::descend);
        let level = |_| Level { members: Vec::new(), waiting: Vec::new(), chosen: Vec::new() };
        let mut levels = Vec::from_iter((0..height).map(level));
        roots.for_each(|root| descend(&mut self, &probe, root, &everyone, &mut levels));
        probe.ruler.verdict()
    }
}

impl<'a, F: Real, S: Simd> Probe<'a, F, S> {
    /// The probe from one of some queries.
    #[inline(always)]
    fn from<const D: usize>(&self, queries: &'a [F], query: u32) -> Self {
        let mut probe = self.assuming::<D>();
        probe.ruler.query = &queries[query as usize * probe.layout.inputs..][..probe.layout.inputs];
        probe
    }
}

impl<F: Real, G: Goal<F>> Crowd<'_, F, G> {
    /// The node is at the level of the last of `levels`.
    fn descend<const D: usize, S: Simd>(
        &mut self,
        probe: &Probe<'_, F, S>,
        index: usize,
        queries: &[u32],
        levels: &mut [Level<G::Bounds<S>>],
    ) {
        if const { S::F64_LANES > 1 } && queries.len() >= LEAST_CROWD {
            return probe.ruler.simd.vectorize(once(
                #[inline(always)]
                move || self.visit::<D, S>(probe, index, queries, levels),
            ));
        }
        for &query in queries {
            probe.from::<0>(self.queries, query).descend::<D, G>(
                &mut self.goals[query as usize],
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
        general: &Probe<'_, F, S>,
        index: usize,
        queries: &[u32],
        levels: &mut [Level<G::Bounds<S>>],
    ) {
        let Some((Level { members, waiting, chosen }, below)) = levels.split_last_mut() else {
            return;
        };
        let (probe, rows, node, count) =
            (*general, self.queries, general.nodes.block(index), queries.len());
        members.clear();
        members.reserve(count);
        for &query in queries {
            members
                .push(self.goals[query as usize].bound(&probe.from::<D>(rows, query), node.data));
        }
        waiting.resize(waiting.len().max(FAN * count), 0);
        chosen.resize(chosen.len().max(2 * count), 0);
        let (chosen, nearest) = chosen.split_at_mut(count);
        let is_new = self.goals[queries[0] as usize].first_ranks(&members[0]).is_some();
        let (limits, meeting) = (probe.limits(node.len), Meeting { queries, members, is_new });

        for is_first_round in [true, false].into_iter().skip(usize::from(!is_new)) {
            let mut queues = Queues {
                places: waiting,
                ends: core::array::from_fn(|lane| lane * count),
                room: count,
            };
            let ranks = match is_first_round {
                true => self.queue_at_nearest(&probe, &meeting, limits, nearest, &mut queues),
                false => self.queue_at_open(&probe, &meeting, limits, nearest, &mut queues),
            };
            // With few inputs a needless visit costs little more than the check, so that pays only where
            // many children are open.
            let lengths: [usize; FAN] = core::array::from_fn(|lane| queues.at(lane).len());
            let rechecks = !is_first_round && (D == 0 || lengths.iter().sum::<usize>() > 2 * count);
            let open = Lanes(lengths.map(|length| if length > 0 { -F::one() } else { F::zero() }));
            let turns = Promise { open: open.pack(probe.ruler.simd), rank: ranks };
            let (mut left, mut is_stale) = (limits, false);
            while let Some(lane) = probe.take_first(turns, &mut left) {
                let (child, mut taken, goals) = (node.tags[lane] as usize, 0, &mut *self.goals);
                for &place in queues.at(lane) {
                    let (query, bounds) =
                        (queries[place as usize], &meeting.members[place as usize]);
                    let is_open = !is_stale
                        || goals[query as usize].promise(bounds).open.lanes.0[lane] < F::zero();
                    chosen[taken] = query;
                    taken += usize::from(is_open);
                }
                is_stale = rechecks;
                if !below.is_empty() {
                    self.descend::<D, S>(general, child, &chosen[..taken], below);
                    continue;
                }
                let leaf = probe.leaves.block(child);
                for &query in &chosen[..taken] {
                    goals[query as usize].scan(&probe.from::<D>(rows, query), leaf, (index, lane));
                }
            }
        }
    }

    /// Queues each query at its nearest child, and notes which that is. The children's ranks are all equal.
    #[inline(always)]
    fn queue_at_nearest<S: Simd>(
        &self,
        probe: &Probe<'_, F, S>,
        meeting: &Meeting<'_, G::Bounds<S>>,
        limits: Pack<F, S, FAN>,
        nearest: &mut [u32],
        queues: &mut Queues<'_>,
    ) -> Pack<F, S, FAN> {
        let [level, open] =
            [F::one(), -F::one()].map(|value| Lanes::splat(value).pack(probe.ruler.simd));
        for (place, ((&query, bounds), nearest)) in
            (0..).zip(meeting.queries.iter().zip(meeting.members).zip(nearest))
        {
            let (rank, mut left) =
                (self.goals[query as usize].first_ranks(bounds).unwrap_or(level), limits);
            let lane = probe.take_first(Promise { open, rank }, &mut left).unwrap_or(0);
            queues.push_if(true, lane, place);
            *nearest = lane as u32;
        }
        level
    }

    /// Queues each query at every open child that it has not been to. The child that could gain some query
    /// the most gets the lowest rank.
    #[inline(always)]
    fn queue_at_open<S: Simd>(
        &self,
        probe: &Probe<'_, F, S>,
        meeting: &Meeting<'_, G::Bounds<S>>,
        limits: Pack<F, S, FAN>,
        nearest: &[u32],
        queues: &mut Queues<'_>,
    ) -> Pack<F, S, FAN> {
        let mut gains = All(F::zero()).pack(probe.ruler.simd);
        for (place, ((&query, bounds), &nearest)) in
            (0..).zip(meeting.queries.iter().zip(meeting.members).zip(nearest))
        {
            let mut open = self.goals[query as usize].promise(bounds).open;
            if meeting.is_new {
                open = open.max(&self.closers[nearest as usize % FAN]);
            }
            let open = open.if_below(limits, open, All(F::zero()));
            gains = gains.min(open);
            for lane in 0..FAN {
                queues.push_if(open.lanes.0[lane] < F::zero(), lane, place);
            }
        }
        gains.max(All(F::min_value()))
    }
}
