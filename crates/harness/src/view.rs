//! The rows that a figure is drawn from, and their groups.

use std::cell::Cell;

use indexmap::{IndexMap, IndexSet};
use tables::{Row, Table, Value};

use crate::manifest::Manifest;
use crate::results::Results;
use crate::selector::Selector;

/// More groups than this cannot be told apart in a figure.
const MOST_GROUPS: usize = 16;

impl Results {
    pub(crate) fn view<'a>(&'a self, curves: &'a Table, selector: &Selector) -> View<'a> {
        let mut by_cell: IndexMap<_, Vec<_>> = IndexMap::new();
        curves.rows().for_each(|row| {
            by_cell.entry((row.text("cell"), row.text("curve"))).or_default().push(row)
        });
        let rows = self.table.rows().filter(|&row| selector.passes_row(row)).collect();
        View { manifest: &self.manifest, rows, curves: by_cell, thinned: Cell::new(None) }
    }
}

/// The rows that one figure is drawn from.
pub struct View<'a> {
    manifest: &'a Manifest,
    pub(crate) rows: Vec<Row<'a>>,
    curves: IndexMap<(&'a str, &'a str), Vec<Row<'a>>>,
    /// The groups shown and the groups in all, if some were left out.
    pub(crate) thinned: Cell<Option<(usize, usize)>>,
}

/// The rows of one method at one choice of settings.
pub struct Group<'a> {
    /// The method's label.
    pub method: &'a str,
    /// The label, and the settings that tell this group from the method's others.
    pub label: String,
    /// At least one.
    pub rows: Vec<Row<'a>>,
}

impl<'a> View<'a> {
    /// The rows, in the table's order.
    pub fn rows(&self) -> &[Row<'a>] {
        &self.rows
    }

    /// The distinct values of a column, in order of appearance.
    pub fn values(&self, column: &str) -> Vec<&'a Value> {
        let values = self.rows.iter().filter_map(|row| row.get(column));
        values
            .map(|value| (value.to_string(), value))
            .collect::<IndexMap<_, _>>()
            .into_values()
            .collect()
    }

    /// The settings of which some method here has a list or a range.
    pub fn swept(&self) -> Vec<&'a str> {
        let methods: IndexSet<&'a str> = self.rows.iter().map(|row| row.text("method")).collect();
        let keys: IndexSet<_> =
            methods.into_iter().flat_map(|method| self.manifest.swept(method)).collect();
        keys.into_iter().collect()
    }

    /// Those that have several values here.
    pub fn varying(&self) -> Vec<&'a str> {
        self.swept().into_iter().filter(|key| self.values(key).len() > 1).collect()
    }

    /// Groups the rows by method and by every varying setting but those in `along`. Of too many
    /// groups, each method keeps some that are evenly spread, and the figure says so.
    pub fn groups(&self, along: &[&str]) -> Vec<Group<'a>> {
        let (mut groups, varying) = (IndexMap::new(), self.varying());
        for &row in &self.rows {
            let method = row.text("method");
            let label =
                self.manifest.describe(row, |key| varying.contains(&key) && !along.contains(&key));
            groups
                .entry(label.clone())
                .or_insert(Group { method, label, rows: Vec::new() })
                .rows
                .push(row);
        }
        let (all, methods) = (groups.len(), self.values("method").len());
        if all > MOST_GROUPS.max(methods) {
            let mut places: IndexMap<&str, Vec<usize>> = IndexMap::new();
            groups
                .values()
                .enumerate()
                .for_each(|(at, group)| places.entry(group.method).or_default().push(at));
            let each = (MOST_GROUPS / methods).max(2);
            let spread = |own: &Vec<usize>| {
                Vec::from_iter((0..each).map(|turn| own[turn * (own.len() - 1) / (each - 1)]))
            };
            let (kept, mut all_places): (IndexSet<usize>, _) =
                (places.values().flat_map(spread).collect(), 0..);
            groups.retain(|_, _| all_places.next().is_some_and(|at| kept.contains(&at)));
            self.thinned.set((groups.len() < all).then_some((groups.len(), all)));
        }
        groups.into_values().collect()
    }

    /// Some columns of one of a cell's curves. It is empty if the cell has no such curve or columns.
    pub fn curve<const N: usize>(
        &self,
        row: Row<'a>,
        curve: &'a str,
        columns: [&str; N],
    ) -> Vec<[f64; N]> {
        let point = |row: &Row<'_>| {
            let values = columns.map(|column| row.number(column));
            values.iter().all(Option::is_some).then(|| values.map(Option::unwrap_or_default))
        };
        self.curves
            .get(&(row.text("cell"), curve))
            .into_iter()
            .flatten()
            .filter_map(point)
            .collect()
    }
}
