//! Many searches at once. Each block is visited by all the queries that need it in turn, so it is read from
//! memory once, and no query's branches or arithmetic wait for another's.

use alloc::vec::Vec;
use core::cell::Cell;

use pulp::{Simd, WithSimd};

use super::search::specialised;
use super::{FAN, Goal, Nearby, Probe, Promise, Tree};
use crate::lanes::Lanes;
use crate::pack::{All, Operand, once};
use crate::{Error, Real};

/// Fewer queries than this go on one by one.
const LEAST_CROWD: usize = 6;

/// The working space of one level.
struct Level<B> {
    /// Each query's bounds.
    members: Vec<B>,
    /// For each child in turn, room for the places of all the queries.
    waiting: Vec<u32>,
    /// The queries that go to one child, and then the child to which each went first.
    chosen: Vec<u32>,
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
        let (limits, simd, goals) = (probe.limits(node.len), probe.ruler.simd, &*self.goals);
        members.clear();
        members.reserve(count);
        for &query in queries {
            members.push(goals[query as usize].bound(&probe.from::<D>(rows, query), node.data));
        }
        waiting.resize(waiting.len().max(FAN * count), 0);
        chosen.resize(chosen.len().max(2 * count), 0);
        let (waiting, members, (chosen, nearest)) =
            (&mut waiting[..], &members[..], chosen.split_at_mut(count));

        let is_new = goals[queries[0] as usize].first_ranks(&members[0]).is_some();
        for is_first_round in [true, false].into_iter().skip(usize::from(!is_new)) {
            let (goals, mut gains) = (&*self.goals, All(F::zero()).pack(simd));
            let mut ends: [usize; FAN] = core::array::from_fn(|lane| lane * count);
            let everyone = (0..).zip(queries.iter().zip(members).zip(&mut *nearest));
            if is_first_round {
                for (place, ((&query, bounds), nearest)) in everyone {
                    let rank = goals[query as usize].first_ranks(bounds).unwrap_or(gains);
                    let lane = probe
                        .take_first(Promise { open: All(-F::one()).pack(simd), rank }, &mut {
                            limits
                        })
                        .unwrap_or(0);
                    (waiting[ends[lane]], *nearest) = (place, lane as u32);
                    ends[lane] += 1;
                }
            } else {
                for (place, ((&query, bounds), nearest)) in everyone {
                    let mut open = goals[query as usize].promise(bounds).open;
                    if is_new {
                        open = open.max(&self.closers[*nearest as usize % FAN]);
                    }
                    let open = open.if_below(limits, open, All(F::zero()));
                    gains = gains.min(open);
                    for (end, open) in ends.iter_mut().zip(open.lanes.0) {
                        waiting[*end] = place;
                        *end += usize::from(open < F::zero());
                    }
                }
            }
            // With few inputs a needless visit costs little more than the check, so that pays only where
            // many children are open.
            let open_in_all = ends.iter().sum::<usize>() - FAN * (FAN - 1) / 2 * count;
            let rechecks = !is_first_round && (D == 0 || open_in_all > 2 * count);
            // The child that could gain some query the most comes first.
            let open =
                Lanes::from_fn(
                    |lane| if ends[lane] > lane * count { -F::one() } else { F::zero() },
                );
            let (turns, mut left, mut is_stale) = (
                Promise { open: open.pack(simd), rank: gains.max(All(F::min_value())) },
                limits,
                false,
            );
            while let Some(lane) = probe.take_first(turns, &mut left) {
                let (child, mut taken, goals) = (node.tags[lane] as usize, 0, &mut *self.goals);
                let places = &waiting[lane * count..ends[lane]];
                for &place in places {
                    chosen[taken] = queries[place as usize];
                    let goal = &goals[queries[place as usize] as usize];
                    taken += usize::from(
                        !is_stale
                            || goal.promise(&members[place as usize]).open.lanes.0[lane]
                                < F::zero(),
                    );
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
}
