//! What a manifest must satisfy beyond its syntax.

use std::collections::HashSet;

use super::{Axis, Document, Manifest, is_plain_name, require};
use crate::error::LocatedError;
use crate::settings::{MAX_CELLS, Selector, Sweep, table_value};
use crate::study::ID_COLUMNS;

impl Manifest {
    /// Whether some cell has this value in this column.
    pub fn has_value(&self, column: &str, value: &tables::Value) -> bool {
        let in_sweep = |axis: &Axis| match &axis.sweep {
            Sweep::Values(values) => {
                &*axis.key == column && values.iter().any(|v| table_value(v) == *value)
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

    pub(super) fn check_effort(&self) -> Result<(), LocatedError> {
        if let Some(count) = &self.document.replays {
            require((1..=1000).contains(count.get_ref()), count.span().start, || {
                "`replays` must be from 1 to 1000".into()
            })?;
        }
        self.document.timeout.iter().try_for_each(|seconds| {
            require((0.001..=1e7).contains(seconds.get_ref()), seconds.span().start, || {
                "`timeout` must be from 0.001 to 10,000,000 seconds".into()
            })
        })
    }

    pub(super) fn check_grid(&self) -> Result<(), LocatedError> {
        let count = self.cell_count();
        let offset = self.document.trials.as_ref().map_or(0, |trials| trials.span().start);
        require((1..=MAX_CELLS).contains(&count), offset, || {
            format!(
                "the trials, methods and settings make {count} cells, but must make from 1 to {MAX_CELLS}"
            )
        })?;
        let mut labels = HashSet::new();
        let mut names = HashSet::new();
        for method in &self.methods {
            require(labels.insert(&method.label), method.grid.offset, || {
                format!("two methods have the label {:?}", method.label)
            })?;
            require(names.insert(&method.name), method.grid.offset, || {
                format!("two methods have the name {:?}", method.name)
            })?;
            let mut keys = HashSet::from(ID_COLUMNS);
            for axis in self.shared.axes.iter().chain(&method.grid.axes) {
                require(keys.insert(&axis.key), axis.offset, || {
                    let key = &axis.key;
                    let advice = match &*method.kind {
                        "python" => format!("; for the argument of that name, write `{key}_`"),
                        _ => String::new(),
                    };
                    format!("`{key}` is already the name of a column{advice}")
                })?;
            }
        }
        Ok(())
    }

    pub(super) fn check_distinct_values(&self) -> Result<(), LocatedError> {
        self.all_axes().try_for_each(|axis| {
            let Sweep::Values(values) = &axis.sweep else { return Ok(()) };
            let distinct: HashSet<String> =
                values.iter().map(|value| table_value(value).to_string()).collect();
            require(distinct.len() == values.len(), axis.offset, || {
                format!("`{}` has a value twice", axis.key)
            })
        })
    }

    /// Checks that the other sections name only things that exist.
    pub(super) fn check_references(&self) -> Result<(), LocatedError> {
        let check_selector = |selector: &Selector, offset| {
            selector.pairs().try_for_each(|(key, value)| {
                require(self.has_value(key, &value), offset, || {
                    format!("no cell has `{key}` = {value}")
                })
            })
        };
        let Document { quick, tolerances, figures, claims, assumed, .. } = &self.document;
        quick.iter().try_for_each(|quick| check_selector(quick.get_ref(), quick.span().start))?;
        tolerances
            .iter()
            .try_for_each(|rule| check_selector(&rule.get_ref().rows, rule.span().start))?;
        for (figure, offset) in figures.iter().map(|figure| (figure.get_ref(), figure.span().start))
        {
            let plots = self.study.plots();
            require(plots.contains(&&*figure.plot), offset, || {
                format!("unknown plot {:?}, expected one of {plots:?}", figure.plot)
            })?;
            require(figure.size.is_some() || figure.font_size.is_none(), offset, || {
                "`font_size` needs a `size`".into()
            })?;
            if let Some(Err(error)) = figure.print_size().map(figures::PrintSize::check) {
                return Err(LocatedError::new(offset, error.to_string()));
            }
            if let Some(key) = &figure.x {
                require(self.defines_column(key), offset, || {
                    format!("`x`: there is no setting `{key}`")
                })?;
            }
            require(is_plain_name(&figure.name), offset, || {
                "a figure's name must be made of letters, digits, `-` and `_`".into()
            })?;
            check_selector(&figure.rows, offset)?;
        }
        for (claim, offset) in claims.iter().map(|claim| (claim.get_ref(), claim.span().start)) {
            require(claim.is_testable(), offset, || {
                "a claim needs `below`, `above` or `is`".into()
            })?;
            require(!claim.spread || claim.is.is_none(), offset, || {
                "a claim about the `spread` takes `below` or `above`, and not `is`".into()
            })?;
            claim.selectors().try_for_each(|selector| check_selector(selector, offset))?;
            for name in &claim.assumes {
                require(assumed.contains_key(name), offset, || {
                    format!("`{name}` is not under [assumed]")
                })?;
            }
        }
        Ok(())
    }
}
