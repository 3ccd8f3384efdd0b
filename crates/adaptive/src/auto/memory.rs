//! What one drift has been at the states so far.
//!
//! It is a [`Trend`], plus the trend's residuals at a fixed number of *nodes*, weighted by inverse distance
//! (Shepard). A sample that it predicts badly becomes a node, in place of the one that is least missed. Any other
//! moves the values of the nodes near it, which averages out noise and follows a plant that changes.

use alloc::vec;
use alloc::vec::Vec;

use super::trend::Trend;

const NODES: usize = 256;
/// Samples are averaged over this many steps before they are learnt.
const BLOCK_STEPS: usize = 6;
/// A block becomes a node only if its squared error is this many times what noise would give it: away from the
/// nodes, and at one, where a new node would undo the averaging.
const SURPRISE: (f64, f64) = (2.0, 20.0);
/// The weight of a node that is about 0.03 away, in scaled states.
const AT_A_NODE: f32 = 1e9;
/// An error can show a node to be out of date if it is this many times the least utility.
const OUTDATED: f32 = 4.0;
/// The most blocks that a node's value is the mean of.
const MAX_EVIDENCE: f32 = 500.0;
/// The trend and the scales are fitted again after at most this many blocks.
const MAX_REFIT_BLOCKS: usize = 64;
/// Added to a squared distance between scaled states.
const SOFTENING: f32 = 1e-6;
/// The squared distance at which a sample's offset from the memory is half as relevant.
const NEAR: f64 = 0.05;

/// The nodes are taken this many at a time, in vector instructions.
const LANES: usize = 16;
/// The scaled place of a node that is not in use. Its weight is negligible beside that of any other.
const NOWHERE: f32 = 1e7;

type Column<T> = [T; NODES];

#[derive(Clone, Debug)]
pub(super) struct Memory {
    count: usize,
    /// For each state, its value at each node, and the same scaled.
    places: Vec<Column<f64>>,
    scaled_places: Vec<Column<f32>>,
    /// For each state, the middle of the nodes and the inverse of their half range.
    scaling: Vec<(f64, f64)>,
    trend: Trend,
    /// The trend at each node, and the value there less that.
    trend_values: Column<f64>,
    residuals: Column<f32>,
    /// How many blocks each node's value is the mean of.
    evidence: Column<f32>,
    /// The error at each node of a prediction without it, when that was last computed.
    utilities: Column<f32>,
    /// The nodes from before the plant last seemed to change.
    is_doubted: Column<bool>,
    has_doubts: bool,
    cursor: usize,
    /// The weight of each node at the last state, and that state scaled.
    weights: Column<f32>,
    scaled: Vec<f64>,
    total_weight: f32,
    /// The sums of the states and of the samples in this block, their number, and its steps.
    block: (Vec<f64>, f64, f64, usize),
    last_state: Vec<f64>,
    blocks: usize,
    next_refit: usize,
}

#[inline(always)]
fn add_up(lanes: [f32; LANES]) -> f32 {
    let quarters: [f32; 4] =
        core::array::from_fn(|at| (lanes[at] + lanes[at + 8]) + (lanes[at + 4] + lanes[at + 12]));
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])
}

impl Memory {
    pub fn new(states: usize) -> Self {
        Self {
            count: 0,
            places: vec![[0.0; NODES]; states],
            scaled_places: vec![[NOWHERE; NODES]; states],
            scaling: vec![(0.0, 0.0); states],
            trend: Trend::new(states),
            trend_values: [0.0; NODES],
            residuals: [0.0; NODES],
            evidence: [0.0; NODES],
            utilities: [0.0; NODES],
            is_doubted: [false; NODES],
            has_doubts: false,
            cursor: 0,
            weights: [0.0; NODES],
            scaled: vec![0.0; states],
            total_weight: 0.0,
            block: (vec![0.0; states], 0.0, 0.0, 0),
            last_state: vec![0.0; states],
            blocks: 0,
            next_refit: 0,
        }
    }

    #[inline(always)]
    pub fn predict(&mut self, state: &[f64]) -> f64 {
        for ((scaled, x), (middle, scale)) in self.scaled.iter_mut().zip(state).zip(&self.scaling) {
            *scaled = ((x - middle) * scale).clamp(-1e3, 1e3);
        }
        self.trend.at(&self.scaled) + f64::from(self.residual(None))
    }

    /// The weighted residual at the scaled state, perhaps without one node.
    #[inline(always)]
    fn residual(&mut self, without: Option<usize>) -> f32 {
        let weights = &mut self.weights[..self.count.next_multiple_of(LANES).min(NODES)];
        weights.fill(SOFTENING);
        for (&x, places) in self.scaled.iter().zip(&self.scaled_places) {
            for (square, place) in weights.iter_mut().zip(places) {
                *square += (place - x as f32) * (place - x as f32);
            }
        }
        // The sixth power of the distance, which is kept from overflowing.
        weights.iter_mut().for_each(|square| {
            *square = 1.0 / (*square * *square * if *square < 1e3 { *square } else { 1e3 })
        });
        without.into_iter().for_each(|node| weights[node] = 0.0);
        let mut totals = [0.0; LANES];
        let mut sums = [0.0; LANES];
        for (weights, residuals) in
            weights.as_chunks::<LANES>().0.iter().zip(self.residuals.as_chunks::<LANES>().0)
        {
            for lane in 0..LANES {
                totals[lane] += weights[lane];
                sums[lane] += weights[lane] * residuals[lane];
            }
        }
        self.total_weight = add_up(totals) + f32::MIN_POSITIVE;
        add_up(sums) / self.total_weight
    }

    /// 1 at the state of the last sample, and near 0 far from it.
    pub fn nearness_to_last(&self, state: &[f64]) -> f64 {
        let gaps = state
            .iter()
            .zip(&self.last_state)
            .zip(&self.scaling)
            .map(|((x, last), (_, scale))| (x - last) * scale);
        NEAR / (NEAR + gaps.map(|gap| gap * gap).sum::<f64>())
    }

    /// Forgets every node.
    pub fn clear(&mut self) {
        self.count = 0;
        self.blocks = 0;
        self.next_refit = 0;
        self.residuals.fill(0.0);
        self.scaled_places.iter_mut().for_each(|places| places.fill(NOWHERE));
        self.trend.fit();
    }

    /// The plant may have changed, so new samples are to outweigh the old.
    pub fn doubt(&mut self) {
        self.evidence.iter_mut().for_each(|evidence| *evidence = evidence.min(1.0));
        self.is_doubted.fill(true);
        self.has_doubts = true;
    }

    /// Takes a sample that comes so many `steps` after the last, and the variance of its noise.
    #[inline(always)]
    pub fn add(&mut self, state: &[f64], sample: f64, steps: usize, noise: f64) {
        self.last_state.copy_from_slice(state);
        let (states, sum, count, elapsed) = &mut self.block;
        if steps >= BLOCK_STEPS {
            states.fill(0.0);
            (*sum, *count) = (0.0, 0.0);
        }
        base::math::add_scaled(states, 1.0, state);
        *sum += sample;
        *count += 1.0;
        *elapsed = elapsed.saturating_add(steps);
        if *elapsed >= BLOCK_STEPS {
            let (mut state, sum, count, _) = core::mem::take(&mut self.block);
            state.iter_mut().for_each(|x| *x /= count);
            self.learn(&state, sum / count, noise / count);
            state.fill(0.0);
            self.block.0 = state;
        }
    }

    #[inline(always)]
    fn learn(&mut self, state: &[f64], value: f64, noise: f64) {
        let error = value - self.predict(state);
        let surprise = if self.total_weight > AT_A_NODE { SURPRISE.1 } else { SURPRISE.0 };
        let is_surprising = error * error > surprise * noise;
        let place = match self.count {
            0 => Some(0),
            _ if !is_surprising => None,
            _ if let Some(node) = self.outdated(error) => Some(node),
            NODES => {
                Some(self.least_useful()).filter(|&node| error.abs() as f32 > self.utilities[node])
            }
            count => Some(count),
        };
        if let Some(node) = place {
            self.count = self.count.max(node + 1);
            for (at, &x) in state.iter().enumerate() {
                self.places[at][node] = x;
                self.scaled_places[at][node] = self.scaled[at] as f32;
            }
            self.trend_values[node] = self.trend.at(&self.scaled);
            self.residuals[node] = (value - self.trend_values[node]) as f32;
            self.evidence[node] = 1.0;
            self.is_doubted[node] = false;
            self.utilities[node] = error.abs() as f32;
        } else {
            let scale = self.total_weight.recip();
            let nodes =
                self.weights[..self.count].iter().zip(&mut self.evidence).zip(&mut self.residuals);
            for ((weight, evidence), residual) in nodes {
                let share = weight * scale;
                *evidence = if *evidence < MAX_EVIDENCE { *evidence + share } else { MAX_EVIDENCE };
                *residual += share * error as f32 / *evidence;
            }
        }
        self.blocks += 1;
        if self.blocks >= self.next_refit {
            self.next_refit = self.blocks + (self.blocks / 4).min(MAX_REFIT_BLOCKS);
            self.refit();
        } else if self.count == NODES {
            self.cursor = (self.cursor + 1) % NODES;
            self.move_to(self.cursor);
            self.utilities[self.cursor] =
                (self.residuals[self.cursor] - self.residual(Some(self.cursor))).abs();
        }
    }

    /// The nearest node, if it is doubted and explains much of a large error. It would otherwise stay for ever, since
    /// a node that differs from its neighbours looks useful.
    fn outdated(&self, error: f64) -> Option<usize> {
        let is_large =
            self.has_doubts && error.abs() as f32 > OUTDATED * self.utilities[self.least_useful()];
        let nearest = || (0..self.count).max_by_key(|&node| self.weights[node].to_bits());
        let is_to_blame =
            |&node: &usize| self.is_doubted[node] && -self.residuals[node] / error as f32 > 0.5;
        is_large.then(nearest).flatten().filter(is_to_blame)
    }

    #[inline(always)]
    fn least_useful(&self) -> usize {
        // Numbers that are not negative are in the order of their bits, whose last eight can hold the node.
        let keys =
            (0..).zip(&self.utilities).map(|(node, utility)| utility.to_bits() & !0xff | node);
        (keys.fold(u32::MAX, u32::min) & 0xff) as usize
    }

    /// Makes a node's place the scaled state.
    #[inline(always)]
    fn move_to(&mut self, node: usize) {
        self.scaled
            .iter_mut()
            .zip(&self.scaled_places)
            .for_each(|(x, places)| *x = places[node].into());
    }

    /// Fits the scales and the trend to the nodes.
    #[inline(always)]
    fn refit(&mut self) {
        for ((places, scaled), scaling) in
            self.places.iter().zip(&mut self.scaled_places).zip(&mut self.scaling)
        {
            let places = &places[..self.count];
            let (low, high) = places
                .iter()
                .fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
            *scaling =
                (0.5 * (low + high), if high - low > 1e-100 { 2.0 / (high - low) } else { 0.0 });
            scaled
                .iter_mut()
                .zip(places)
                .for_each(|(scaled, x)| *scaled = ((x - scaling.0) * scaling.1) as f32);
        }
        for node in 0..self.count {
            self.move_to(node);
            self.trend_values[node] += f64::from(self.residuals[node]);
            self.trend.add(&self.scaled, self.trend_values[node]);
        }
        self.trend.fit();
        for node in 0..self.count {
            self.move_to(node);
            let value =
                core::mem::replace(&mut self.trend_values[node], self.trend.at(&self.scaled));
            self.residuals[node] = (value - self.trend_values[node]) as f32;
        }
    }
}
