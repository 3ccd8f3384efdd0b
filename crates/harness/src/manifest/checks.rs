//! What a manifest must satisfy beyond its syntax.

use std::collections::HashSet;

use super::{Axis, Document, Manifest, require};
use crate::cell::OWN_COLUMNS;
use crate::error::Fault;
use crate::selector::Selector;
use crate::sweep::{MOST_CELLS, Sweep, stored};

impl Manifest {
    /// Whether some cell has this value in this column.
    pub fn takes(&self, column: &str, value: &tables::Value) -> bool {
        let in_sweep = |axis: &Axis| match &axis.sweep {
            Sweep::Values(values) => {
                &*axis.key == column && values.iter().any(|v| stored(v) == *value)
            }
            Sweep::Uniform(..) => false,
        };
        match column {
            "trial" => value.to_string().parse().is_ok_and(|trial: usize| trial < self.trials()),
            "method" => self.methods.iter().any(|method| *value == (*method.label).into()),
            "kind" => self.methods.iter().any(|method| *value == (*method.kind).into()),
            _ => self.all_axes().any(in_sweep),
        }
    }

    pub(super) fn check_grid(&self) -> Result<(), Fault> {
        let (count, at) = (
            self.cell_count(),
            self.document.trials.as_ref().map_or(0, |trials| trials.span().start),
        );
        require((1..=MOST_CELLS).contains(&count), at, || {
            format!(
                "the trials, methods and settings make {count} cells, but must make from 1 to {MOST_CELLS}"
            )
        })?;
        let mut labels = HashSet::new();
        for method in &self.methods {
            require(labels.insert(&method.label), method.at, || {
                format!("two methods have the label {:?}", method.label)
            })?;
            let mut keys = HashSet::from(OWN_COLUMNS);
            for axis in self.shared.iter().chain(&method.axes) {
                require(keys.insert(&axis.key), axis.at, || {
                    format!("`{}` is already the name of a column", axis.key)
                })?;
            }
        }
        self.all_axes().try_for_each(|axis| {
            let Sweep::Values(values) = &axis.sweep else { return Ok(()) };
            let distinct: HashSet<String> =
                values.iter().map(|value| stored(value).to_string()).collect();
            require(distinct.len() == values.len(), axis.at, || {
                format!("`{}` has a value twice", axis.key)
            })
        })
    }

    /// Checks that the other sections name only things that exist.
    pub(super) fn check_references(&self) -> Result<(), Fault> {
        let selects = |selector: &Selector, at| {
            selector.pairs().try_for_each(|(key, value)| {
                require(self.takes(key, &value), at, || format!("no cell has `{key}` = {value}"))
            })
        };
        let Document { quick, tolerances, figures, claims, assumed, .. } = &self.document;
        quick.iter().try_for_each(|quick| selects(quick.get_ref(), quick.span().start))?;
        tolerances.iter().try_for_each(|rule| selects(&rule.get_ref().rows, rule.span().start))?;
        for (figure, at) in figures.iter().map(|figure| (figure.get_ref(), figure.span().start)) {
            let plots = self.study.plots();
            require(plots.contains(&&*figure.plot), at, || {
                format!("unknown plot {:?}, expected one of {plots:?}", figure.plot)
            })?;
            let plain = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
            require(!figure.name.is_empty() && figure.name.chars().all(plain), at, || {
                "a figure's name must be made of letters, digits, `-` and `_`".into()
            })?;
            selects(&figure.rows, at)?;
        }
        for (claim, at) in claims.iter().map(|claim| (claim.get_ref(), claim.span().start)) {
            require(claim.is_testable(), at, || "a claim needs `below`, `above` or `is`".into())?;
            claim.selectors().try_for_each(|selector| selects(selector, at))?;
            for name in &claim.assumes {
                require(assumed.contains_key(name), at, || {
                    format!("`{name}` is not under [assumed]")
                })?;
            }
        }
        Ok(())
    }
}
