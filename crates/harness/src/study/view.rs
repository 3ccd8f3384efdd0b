//! The rows that a figure is drawn from, and their groups.

use std::cell::Cell;
use std::rc::Rc;

use figures::Colour;
use indexmap::{IndexMap, IndexSet};
use tables::{Row, Table, Value};

/// More groups than this cannot be told apart in a figure.
const MAX_GROUPS: usize = 16;

/// A method's name, and a row's values of these settings.
pub(crate) fn describe_row<'k>(
    name: &str,
    row: Row<'_>,
    keys: impl Iterator<Item = &'k str>,
) -> String {
    let settings = keys.filter_map(|key| Some(format!(", {key} = {}", row.get(key)?)));
    std::iter::once(name.to_owned()).chain(settings).collect()
}

/// What a figure needs to know of a method.
#[derive(Clone)]
pub(crate) struct MethodInfo<'a> {
    pub name: &'a str,
    pub colour: Option<Colour>,
    /// The settings that have a list or a range.
    pub swept: Vec<&'a str>,
}

/// The rows that one figure is drawn from.
pub struct View<'a> {
    /// By label.
    methods: IndexMap<&'a str, MethodInfo<'a>>,
    rows: Vec<Row<'a>>,
    curves: IndexMap<(&'a str, &'a str), Vec<Row<'a>>>,
    pub(crate) measures: &'a [String],
    pub(crate) along: Option<&'a str>,
    /// It is shared with the views that are filtered from this one.
    pub(crate) usage: Rc<Usage>,
}

/// What a plot has done with its view.
#[derive(Default)]
pub(crate) struct Usage {
    pub asked_for_measures: Cell<bool>,
    pub asked_for_setting: Cell<bool>,
    /// The groups shown and the groups in all, if some were left out.
    pub thinned: Cell<Option<(usize, usize)>>,
}

/// The rows of one method at one choice of settings.
pub struct Group<'a> {
    /// The method's label.
    pub method: &'a str,
    /// What a reader is to call it: its `name`, or else its label.
    pub name: &'a str,
    /// The name, and the settings that tell this group from the method's others.
    pub label: String,
    /// At least one.
    pub rows: Vec<Row<'a>>,
}

impl<'a> View<'a> {
    /// `info_of` takes a method's label.
    pub(crate) fn new(
        rows: Vec<Row<'a>>,
        curves: &'a Table,
        info_of: impl Fn(&'a str) -> MethodInfo<'a>,
    ) -> Self {
        let methods: IndexSet<_> = rows.iter().map(|row| row.text("method")).collect();
        let methods = methods.into_iter().map(|method| (method, info_of(method))).collect();
        let mut by_cell: IndexMap<_, Vec<_>> = IndexMap::new();
        for row in curves.rows() {
            by_cell.entry((row.text("cell"), row.text("curve"))).or_default().push(row);
        }
        Self { methods, rows, curves: by_cell, measures: &[], along: None, usage: Rc::default() }
    }

    /// The same view of only some of the rows.
    pub fn filter(&self, is_kept: impl Fn(&Row<'a>) -> bool) -> Self {
        let rows = self.rows.iter().copied().filter(is_kept).collect();
        Self {
            methods: self.methods.clone(),
            rows,
            curves: self.curves.clone(),
            usage: self.usage.clone(),
            ..*self
        }
    }

    /// The measures that the manifest wants in this figure. With none, the plot chooses.
    pub fn chosen_measures(&self) -> &'a [String] {
        self.usage.asked_for_measures.set(true);
        self.measures
    }

    /// The colour that the manifest gives the method with this label, if any.
    pub fn chosen_colour(&self, method: &str) -> Option<Colour> {
        self.methods.get(method)?.colour
    }

    /// The setting that the manifest wants on the horizontal axis, if any.
    pub fn chosen_setting(&self) -> Option<&'a str> {
        self.usage.asked_for_setting.set(true);
        self.along
    }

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
        let keys: IndexSet<_> =
            self.methods.values().flat_map(|info| &info.swept).copied().collect();
        keys.into_iter().collect()
    }

    /// The swept settings that have several values in these rows.
    pub fn varying(&self) -> Vec<&'a str> {
        self.swept().into_iter().filter(|key| self.values(key).len() > 1).collect()
    }

    /// Groups the rows by method and by every varying setting but those in `along`. If there are
    /// too many groups, each method keeps an evenly spaced subset, and the figure says so.
    pub fn groups(&self, along: &[&str]) -> Vec<Group<'a>> {
        let mut groups = IndexMap::new();
        let varying = self.varying();
        for &row in &self.rows {
            let method = row.text("method");
            let &MethodInfo { name, ref swept, .. } = &self.methods[method];
            let keys =
                swept.iter().copied().filter(|key| varying.contains(key) && !along.contains(key));
            let label = describe_row(name, row, keys);
            groups
                .entry(label.clone())
                .or_insert(Group { method, name, label, rows: Vec::new() })
                .rows
                .push(row);
        }
        let all = groups.len();
        let methods = self.values("method").len();
        if all > MAX_GROUPS.max(methods) {
            let mut indices: IndexMap<&str, Vec<usize>> = IndexMap::new();
            groups
                .values()
                .enumerate()
                .for_each(|(index, group)| indices.entry(group.method).or_default().push(index));
            let per_method = (MAX_GROUPS / methods).max(2);
            let spread =
                |group_indices: &Vec<usize>| {
                    Vec::from_iter((0..per_method).map(|rank| {
                        group_indices[rank * (group_indices.len() - 1) / (per_method - 1)]
                    }))
                };
            let shown: IndexSet<usize> = indices.values().flat_map(spread).collect();
            let mut all_indices = 0..;
            groups.retain(|_, _| all_indices.next().is_some_and(|index| shown.contains(&index)));
            self.usage.thinned.set((groups.len() < all).then_some((groups.len(), all)));
        }
        groups.into_values().collect()
    }

    /// Some columns of one of a cell's curves. It is empty if the cell has no such curve or
    /// columns.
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
