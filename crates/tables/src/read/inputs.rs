//! The cells of inputs that are not plain numbers: levels and times.

use base::column::{Kind, UNSEEN_LEVEL, is_exact, level_name};

use super::Reader;
use super::decimal::Content;
use super::names::shortened;
use super::number::Cell;
use super::record::{Record, Typed};
use super::time::{DateOrder, seconds, seconds_in_format};
use crate::{Error, Problem};

/// The most rows that are read ahead for a date that shows whether the day or the month comes first.
const MAX_LOOKAHEAD: usize = 2_000_000;
/// A column holds times if this share of the cells that its first rows fill are times.
const MOSTLY: f64 = 0.8;

impl Reader {
    /// The number that a model takes for one of the row's cells, in a column of this kind.
    pub fn value(&mut self, column: usize, kind: &Kind) -> Result<f64, Error> {
        match *kind {
            Kind::Number | Kind::Periodic(_) => self.number(column),
            Kind::Category(_) => {
                let content = self.content(column);
                // `NA` is a level only if the model has one of that name.
                Ok(match kind.level(&self.level(column, content)?) {
                    UNSEEN_LEVEL if content == Content::Missing => f64::NAN,
                    level => level,
                })
            }
            Kind::Time { is_day_first } => {
                let order = |is_day_first| {
                    if is_day_first { DateOrder::DayFirst } else { DateOrder::MonthFirst }
                };
                self.seconds(column, is_day_first.map(order))
            }
            Kind::Duration => self.seconds(column, None),
            Kind::Unused => Ok(0.0),
        }
    }

    /// The name of the level in one of the row's cells. It is empty if the cell is, or if the user has said that it
    /// stands for a missing value.
    pub(super) fn level(&self, column: usize, content: Content) -> Result<String, Error> {
        let text = self.record.bytes(column);
        Ok(match content {
            Content::Number(number) if is_exact(number) => level_name(&number.to_string()),
            Content::Missing if text.is_empty() || self.numbers.is_named_missing(text) => {
                String::new()
            }
            Content::Missing if Cell::of(&self.record, column).is_number() => String::new(),
            Content::Uncalculated => return Err(self.refusal(column, content)),
            _ => {
                self.check_text(text, self.line())?;
                level_name(&self.record.text(column))
            }
        })
    }

    /// The kind of a column whose first rows hold times or durations.
    pub(super) fn kind_of_time(&self, column: usize) -> Option<Kind> {
        let is_time = |row: &&Record| match row.typed(column) {
            Some(typed) if typed.seconds().is_some() => true,
            _ => {
                let text = row.text(column);
                let is_usual =
                    || DateOrder::BOTH.iter().any(|&order| seconds(&text, order).is_some());
                self.in_given_form(row, column).is_some()
                    || (Cell::of(row, column) == Cell::Word && is_usual())
            }
        };
        let filled =
            self.ahead.iter().filter(|row| self.numbers.cell(row, column) != Cell::Missing);
        let is_duration =
            filled.clone().any(|row| matches!(row.typed(column), Some(Typed::Duration(_))));
        let holds_times =
            filled.clone().filter(is_time).count() as f64 > MOSTLY * filled.count() as f64;
        holds_times.then_some(if is_duration {
            Kind::Duration
        } else {
            Kind::Time { is_day_first: None }
        })
    }

    /// Whether the day comes first in a column, if its dates have shown it.
    pub(super) fn is_day_first(&self, column: usize) -> Option<bool> {
        self.date_orders.get(&column).map(|&order| order == DateOrder::DayFirst)
    }

    /// A cell's time in the form that the user gave. If that was for a series, other columns' numbers stay numbers.
    fn in_given_form(&self, row: &Record, column: usize) -> Option<f64> {
        let applies =
            self.time.is_none_or(|time| time == column) || Cell::of(row, column) == Cell::Word;
        seconds_in_format(&row.text(column), self.time_format.as_ref().filter(|_| applies)?)
    }

    /// The time in one of the row's cells. Dates that do not show their order are taken in the `usual` one.
    pub(super) fn seconds(
        &mut self,
        column: usize,
        usual: Option<DateOrder>,
    ) -> Result<f64, Error> {
        if let Some(seconds) = self.record.typed(column).and_then(|typed| typed.seconds()) {
            return Ok(seconds);
        }
        let kind = self.numbers.cell(&self.record, column);
        if matches!(kind, Cell::Missing | Cell::Uncalculated) {
            return self.number(column);
        }
        if let Some(seconds) = self.in_given_form(&self.record, column) {
            return Ok(seconds);
        }
        let line = self.line();
        let text = self.record.text(column);
        let cell = || shortened(&text);
        if let Some(format) = self.time_format.clone().filter(|_| self.time == Some(column)) {
            return Err(self.error(Problem::TimeFormat { line, cell: cell(), format }));
        }
        if kind != Cell::Word {
            return self.number(column);
        }
        if !self.date_orders.contains_key(&column)
            && !text.bytes().take(4).all(|byte| byte.is_ascii_digit())
        {
            let order =
                match DateOrder::BOTH.map(|order| seconds(&text, order)) {
                    [Some(a), Some(b)] if a != b => {
                        let order = self.find_date_order(column)?.or(usual);
                        Some(order.ok_or_else(|| {
                            self.error(Problem::DayOrMonth { line, cell: cell() })
                        })?)
                    }
                    _ => DateOrder::shown_by(&text),
                };
            self.date_orders.extend(order.map(|order| (column, order)));
        }
        seconds(&text, self.date_orders.get(&column).copied().unwrap_or(DateOrder::DayFirst))
            .ok_or_else(|| self.error(Problem::Time { line, cell: cell() }))
    }

    /// Reads ahead to a date that can be taken in only one order.
    fn find_date_order(&mut self, column: usize) -> Result<Option<DateOrder>, Error> {
        for at in 0..MAX_LOOKAHEAD {
            if at == self.ahead.len() && !self.look_further()? {
                break;
            }
            if let Some(order) = DateOrder::shown_by(&self.ahead[at].text(column)) {
                return Ok(Some(order));
            }
        }
        Ok(None)
    }
}
