//! Which rows are left out together.

use std::collections::HashMap;
use std::hash::Hash;

use base::random::Stream;

use super::copies::{Clusters, Projection};
use crate::{Data, Kind, Task};

/// With fewer distinct inputs than this, new rows are taken to repeat them.
pub(super) const FEW_INPUTS: usize = 10;
/// So they are with up to this many, if each has that many repeats on average.
const FEW_LEVELS: (usize, usize) = (64, 16);
/// An input recurs if it has this many times the median number of rows, and at least `MIN_RECURRING`.
const RECURRING_FACTOR: usize = 5;
const MIN_RECURRING: usize = 10;
/// Copies are rare if at most one row in this many is one.
const RARE_COPIES: usize = 100;
/// The least rows in a stretch of a batch.
const MIN_STRETCH: usize = 100;

/// A partition of the rows into units: groups, stretches of a series, or inputs with their near-copies. The rows
/// of a unit are alike in a way that a new row will not be, so they never stand on both sides of a split.
pub(crate) struct Units {
    /// For each row. Units are numbered in order of first appearance.
    pub of_row: Vec<u32>,
    pub count: usize,
    /// The units are groups or stretches, and not copies.
    pub are_blocks: bool,
    /// Rows whose errors do not count, in order: the surplus of a large group, or of an input that recurs, as a
    /// machine's idle state does. They would otherwise set the interval everywhere.
    surplus: Vec<usize>,
}

/// Numbers labels, which are below their own count, in order of first appearance.
pub(super) fn renumber(mut labels: Vec<u32>) -> Clusters {
    let mut numbers = vec![u32::MAX; labels.len()];
    let mut count = 0;
    for label in &mut labels {
        let number = &mut numbers[*label as usize];
        if *number == u32::MAX {
            *number = count;
            count += 1;
        }
        *label = *number;
    }
    (labels, count as usize)
}

/// Numbers any labels in order of first appearance.
pub(super) fn number_by_value<T: Hash + Eq>(labels: impl Iterator<Item = T>) -> Clusters {
    let mut numbers = HashMap::new();
    let number = |label| {
        let next = numbers.len() as u32;
        *numbers.entry(label).or_insert(next)
    };
    (labels.map(number).collect(), numbers.len())
}

fn sizes(labels: &[u32], count: usize) -> Vec<usize> {
    let mut sizes = vec![0; count];
    labels.iter().for_each(|&label| sizes[label as usize] += 1);
    sizes
}

fn median(sizes: &[usize]) -> usize {
    *sizes.to_vec().select_nth_unstable(sizes.len() / 2).1
}

/// All but `limit` rows of each label. Those that stay are evenly spread among its rows.
fn surplus(labels: &[u32], sizes: &[usize], limit: usize) -> Vec<usize> {
    let mut seen = vec![0; sizes.len()];
    let is_surplus = |&row: &usize| {
        let label = labels[row] as usize;
        seen[label] += 1;
        seen[label] * limit / sizes[label] == (seen[label] - 1) * limit / sizes[label]
    };
    (0..labels.len()).filter(is_surplus).collect()
}

impl Units {
    /// The groups if there are several, or else this many stretches of a series, or else the inputs.
    pub fn new(task: &Task<'_>, stretches: usize) -> Self {
        let rows = task.rows();
        let blocks =
            |(of_row, count)| Self { of_row, count, are_blocks: true, surplus: Vec::new() };
        match number_by_value(task.groups.iter()) {
            groups if groups.1 > 1 => Self::of_groups(groups),
            _ if task.is_series => {
                let count = stretches.min(rows);
                blocks(((0..rows).map(|row| (row * count / rows) as u32).collect(), count))
            }
            _ => Self::of_inputs(task),
        }
    }

    /// The units for calibration. A long series has more stretches, so that one fold samples all of it.
    pub fn for_calibration(task: &Task<'_>) -> Self {
        let stretches = match task.rows() {
            ..1000 => 10,
            1000..5000 => 20,
            _ => 40,
        };
        Self::new(task, stretches)
    }

    /// The units of a batch that a fitted model learns. One group or a short stretch is a single unit, since the
    /// model has other samples to predict it from.
    pub fn for_update(task: &Task<'_>) -> Self {
        let is_one_group =
            task.groups.first().is_some_and(|first| task.groups.iter().all(|group| group == first));
        if task.rows() == 1 || is_one_group {
            return Self {
                of_row: vec![0; task.rows()],
                count: 1,
                are_blocks: true,
                surplus: Vec::new(),
            };
        }
        Self::new(task, task.rows().div_ceil(MIN_STRETCH).min(10))
    }

    /// A large group counts for no more rows than twice the median, since it is still only one group.
    fn of_groups((of_row, count): Clusters) -> Self {
        let sizes = sizes(&of_row, count);
        let surplus = surplus(&of_row, &sizes, MIN_RECURRING.max(2 * median(&sizes)));
        Self { of_row, count, are_blocks: true, surplus }
    }

    /// Near-copies are one unit, unless their input recurs so often that new rows will repeat it too.
    fn of_inputs(task: &Task<'_>) -> Self {
        let inputs = task.data.with_gaps_below_range();
        let (labels, count) = Projection::new(Data { inputs: &inputs, ..task.data }).near_copies();
        let rows = labels.len();
        if count == rows {
            return Self { of_row: labels, count, are_blocks: false, surplus: Vec::new() };
        }
        let outputs = task.data.outputs;
        let mut first_rows = Vec::with_capacity(count);
        let sizes = sizes(&labels, count);
        let mut outputs_vary = false;
        for (row, label) in labels.iter().map(|&label| label as usize).enumerate() {
            if label == first_rows.len() {
                first_rows.push(row);
            }
            outputs_vary |= outputs[row] as f32 != outputs[first_rows[label]] as f32;
        }
        let has_only_levels = (0..task.data.dimension)
            .all(|input| matches!(task.kind(input), Kind::Category(_) | Kind::Unused));
        let all_recur = outputs_vary
            && (has_only_levels
                || count < FEW_INPUTS
                || (count <= FEW_LEVELS.0 && rows >= FEW_LEVELS.1 * count));
        let limit = MIN_RECURRING.max(RECURRING_FACTOR * median(&sizes));
        let surplus = if all_recur { Vec::new() } else { surplus(&labels, &sizes, limit) };
        let first_row_of_unit = |(row, &label): (usize, &u32)| {
            let recurs = all_recur || sizes[label as usize] >= limit;
            (if recurs { row } else { first_rows[label as usize] }) as u32
        };
        let (of_row, count) = renumber(labels.iter().enumerate().map(first_row_of_unit).collect());
        Self { of_row, count, are_blocks: false, surplus }
    }

    /// If only a few rows have copies, every row becomes a unit, and the errors of those few do not count.
    pub fn without_rare_copies(self) -> Self {
        let rows = self.of_row.len();
        if self.are_blocks || self.count == rows || (rows - self.count) * RARE_COPIES > rows {
            return self;
        }
        let sizes = sizes(&self.of_row, self.count);
        let is_passed_over =
            |&row: &usize| sizes[self.of_row[row] as usize] > 1 || !self.counts(row);
        let surplus = (0..rows).filter(is_passed_over).collect();
        Self { of_row: (0..rows as u32).collect(), count: rows, are_blocks: false, surplus }
    }

    /// Whether a row's error counts.
    pub fn counts(&self, row: usize) -> bool {
        self.surplus.binary_search(&row).is_err()
    }

    /// The rows in order of their units.
    pub fn sorted_rows(&self) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.of_row.len()).collect();
        rows.sort_by_key(|&row| self.of_row[row]);
        rows
    }

    /// Deals the units in a random order, each to the fold with the fewest rows so far, and gives each row's fold.
    pub fn folds(&self, folds: usize, random: &mut Stream) -> Vec<u32> {
        let sizes = sizes(&self.of_row, self.count);
        let mut order: Vec<u32> = (0..self.count as u32).collect();
        random.shuffle(&mut order);
        let mut smallest: std::collections::BinaryHeap<_> =
            (0..folds as u32).map(|fold| std::cmp::Reverse((0_usize, fold))).collect();
        let mut fold_of_unit = vec![0; self.count];
        for unit in order.into_iter().map(|unit| unit as usize) {
            if let Some(mut top) = smallest.peek_mut() {
                let (rows, fold) = &mut top.0;
                fold_of_unit[unit] = *fold;
                *rows += sizes[unit];
            }
        }
        self.of_row.iter().map(|&unit| fold_of_unit[unit as usize]).collect()
    }
}
