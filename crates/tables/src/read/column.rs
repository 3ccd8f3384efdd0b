//! Collecting the cells of one column, and finding out what it holds.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use base::column::{Kind, is_exact, is_free_text, is_id, level_name};

use super::Reader;
use super::decimal::Content;
use crate::{Error, Problem};

/// How a column's cells are read.
#[derive(Clone, Default, PartialEq)]
pub(super) enum Reading {
    /// As numbers or truth values.
    #[default]
    Numbers,
    /// As those, as times or as levels, whichever its cells are.
    Any,
    /// As levels, even if they are numbers.
    Levels,
    /// As the times that its first rows hold.
    Times(Kind),
    /// As a fitted model knows it.
    Known(Kind),
}

/// A column that is, or may turn out to be, an input or a target.
#[derive(Default)]
pub(super) struct Column {
    pub name: String,
    pub is_named_by_user: bool,
    pub reading: Reading,
    pub values: Vec<f64>,
    numbers: usize,
    truth_values: usize,
    words: usize,
    /// The number of each level that is not a plain number, and the rows that have those, with their levels.
    levels: HashMap<String, u32>,
    texts: Vec<(u32, u32)>,
    /// The first reason why it cannot be used at all.
    pub fault: Option<Error>,
    /// The first cell that is no number, or no time, with its row.
    misfit: Option<(usize, Error)>,
    /// The first cell that cannot be a level.
    bad_level: Option<Error>,
}

/// What becomes of a column.
pub(super) enum Verdict {
    Used(Kind),
    /// Why, as the end of "left out, as".
    LeftOut(String),
}

/// The reason for which a column is left out, if no other is worth telling.
pub(super) fn unfit(reading: &Reading) -> String {
    let kinds =
        if *reading == Reading::Numbers { "text, empty" } else { "empty, constant text, lists" };
    format!("{kinds}, unnamed or an index")
}

impl Column {
    pub fn new(name: &str, is_named_by_user: bool, reading: Reading) -> Self {
        Self { name: name.into(), is_named_by_user, reading, ..Self::default() }
    }

    /// Whether its cells should have a say in the decimal mark, even if they start with words.
    pub fn must_hold_numbers(&self) -> bool {
        self.is_named_by_user
            && matches!(
                self.reading,
                Reading::Numbers | Reading::Known(Kind::Number | Kind::Periodic(_))
            )
    }

    /// Takes the cell of the reader's row, which is at this place in it.
    #[inline]
    pub fn push(&mut self, reader: &mut Reader, at: usize) {
        let value = match &mut self.reading {
            // After a date that could not be read, each further one might be sought far ahead.
            Reading::Times(_) if self.misfit.is_some() => f64::NAN,
            Reading::Times(kind) | Reading::Known(kind) => {
                let value = reader.value(at, kind);
                if let Kind::Time { is_day_first } = kind {
                    *is_day_first = reader.is_day_first(at).or(*is_day_first);
                }
                self.numbers += usize::from(value.as_ref().is_ok_and(|x| !x.is_nan()));
                value.unwrap_or_else(|error| {
                    self.misfit.get_or_insert((self.values.len(), error));
                    f64::NAN
                })
            }
            _ => self.read(reader, at),
        };
        self.values.push(value);
    }

    #[inline]
    fn read(&mut self, reader: &mut Reader, at: usize) -> f64 {
        let content = reader.content(at);
        let (count, value) = match content {
            Content::Number(number) if is_exact(number) => {
                self.numbers += 1;
                return number;
            }
            Content::Number(number) => (&mut self.numbers, number),
            Content::Bool(value) => (&mut self.truth_values, value.into()),
            Content::Missing => (&mut 0, f64::NAN),
            Content::Word => (&mut self.words, f64::NAN),
            Content::Ambiguous | Content::Uncalculated => (&mut self.numbers, f64::NAN),
        };
        *count += 1;
        if value.is_nan() && content != Content::Missing {
            self.misfit.get_or_insert_with(|| (self.values.len(), reader.refusal(at, content)));
        }
        if self.reading != Reading::Numbers {
            let level = reader.level(at, content).unwrap_or_else(|error| {
                self.bad_level.get_or_insert(error);
                reader.record.text(at)
            });
            let next = self.levels.len() as u32;
            if !level.is_empty() {
                self.texts
                    .push((self.values.len() as u32, *self.levels.entry(level).or_insert(next)));
            }
        }
        value
    }

    /// A column with as many numbers as words is meant to be numeric, so its words are faults. Truth values
    /// are of use only if there are both kinds.
    pub fn is_numeric(&self) -> bool {
        match &self.reading {
            Reading::Numbers | Reading::Any => {
                self.numbers >= self.words.max(1)
                    || (self.words == 0 && self.values.contains(&0.0) && self.values.contains(&1.0))
                    || (self.is_named_by_user
                        && (self.words == 0 || self.reading == Reading::Numbers))
            }
            Reading::Known(kind) => *kind == Kind::Number,
            Reading::Levels | Reading::Times(_) => false,
        }
    }

    /// Truth values have no total, so a row of totals leaves them out.
    pub fn ends_in_total(&self, rows: &Range<usize>) -> bool {
        let Some((last, others)) = self.values[rows.clone()].split_last() else { return false };
        let total: f64 = others.iter().filter(|value| !value.is_nan()).sum();
        let is_flag = || others.iter().all(|&x| x == 0.0 || x == 1.0 || x.is_nan());
        (last - total).abs() < 1e-3 * total.abs() || (last.is_nan() && is_flag())
    }

    /// Says what it holds in the `kept` rows, and makes the numbers of any levels its values.
    pub fn finish(&mut self, kept: &[usize], path: &Path) -> Result<Verdict, Error> {
        let is_numeric = self.is_numeric();
        let misfit =
            self.misfit.take().filter(|misfit| is_numeric || kept.binary_search(&misfit.0).is_ok());
        let misfit = misfit.map(|misfit| misfit.1);
        let (kind, fault) = match self.reading.clone() {
            Reading::Known(Kind::Unused) => return Ok(Verdict::Used(Kind::Unused)),
            Reading::Known(kind) => (kind, misfit),
            Reading::Times(kind) => match misfit {
                Some(error) if !self.is_named_by_user => {
                    return Ok(Verdict::LeftOut(format!("its times could not be read ({error})")));
                }
                misfit => (kind, misfit),
            },
            Reading::Any
                if is_numeric && !self.is_named_by_user && is_id(&self.name, &self.values) =>
            {
                return Ok(Verdict::LeftOut("an id or free text".into()));
            }
            _ if is_numeric => {
                let is_empty = self.numbers + self.truth_values == 0;
                (
                    Kind::Number,
                    misfit.or_else(|| {
                        is_empty.then(|| Problem::EmptyColumn(self.name.clone()).at(path))
                    }),
                )
            }
            Reading::Numbers => return Ok(Verdict::LeftOut(unfit(&self.reading))),
            Reading::Any | Reading::Levels => {
                let levels = self.number_levels(kept);
                let cells = kept.iter().filter(|&&row| !self.values[row].is_nan()).count();
                match self.is_named_by_user {
                    false if self.words == 0 || (levels.len() == 1 && cells == kept.len()) => {
                        return Ok(Verdict::LeftOut(unfit(&self.reading)));
                    }
                    false if is_free_text(levels.len(), cells) => {
                        return Ok(Verdict::LeftOut("an id or free text".into()));
                    }
                    _ => (Kind::Category(levels), self.bad_level.take()),
                }
            }
        };
        self.fault.take().or(fault).map_or(Ok(Verdict::Used(kind)), Err)
    }

    /// The sorted names of the levels in the `kept` rows, whose values become places in that list.
    fn number_levels(&mut self, kept: &[usize]) -> Vec<String> {
        let mut own = vec![None; self.values.len()];
        self.texts.drain(..).for_each(|(row, level)| own[row as usize] = Some(level));
        for &row in kept.iter().filter(|&&row| !self.values[row].is_nan()) {
            let next = self.levels.len() as u32;
            own[row].get_or_insert_with(|| {
                *self.levels.entry(level_name(&self.values[row].to_string())).or_insert(next)
            });
        }
        let mut is_kept = vec![false; self.levels.len()];
        kept.iter().filter_map(|&row| own[row]).for_each(|level| is_kept[level as usize] = true);
        let mut levels: Vec<(String, u32)> =
            self.levels.drain().filter(|level| is_kept[level.1 as usize]).collect();
        levels.sort_unstable();
        let mut places = vec![f64::NAN; is_kept.len()];
        levels
            .iter()
            .enumerate()
            .for_each(|(place, level)| places[level.1 as usize] = place as f64);
        self.values = own
            .into_iter()
            .map(|level| level.map_or(f64::NAN, |level| places[level as usize]))
            .collect();
        levels.into_iter().map(|level| level.0).collect()
    }
}
