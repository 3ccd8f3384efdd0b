//! Numbers as people and spreadsheets write them.

use super::record::{Record, Typed};

const MISSING: [&str; 10] = ["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "\\n"];

/// What a cell holds, before the file's decimal mark is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell {
    /// The same number under either mark.
    Number(f64),
    /// A number under this mark alone.
    Marked(char, f64),
    /// One number if the mark is a point, and another if it is a comma, as `1,234` is.
    Either {
        point: f64,
        comma: f64,
    },
    Bool(bool),
    Missing,
    Uncalculated,
    Word,
}

/// Reads text with this decimal mark. Any other mark must separate groups of three digits.
fn parse(text: &str, mark: char) -> Option<f64> {
    let text = text.replace('−', "-");
    let (whole, fraction) = text.split_once(mark).unwrap_or((&text, ""));
    let mut groups = whole.trim_start_matches(['-', '+']).split(is_group_mark);
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let grouped = groups
        .next()
        .is_some_and(|g| digits(g) && (1..=3).contains(&g.len()) && !g.starts_with('0'))
        && groups.all(|group| digits(group) && group.len() == 3);
    let whole = if grouped { whole.replace(is_group_mark, "") } else { whole.replace('.', "?") };
    let plain = if fraction.is_empty() { whole } else { format!("{whole}.{fraction}") };
    plain.parse().ok().filter(|number: &f64| number.is_finite())
}

fn is_group_mark(c: char) -> bool {
    matches!(c, '.' | ',' | ' ' | '\'' | '’' | '\u{a0}' | '\u{202f}')
}

/// A number that has a decimal comma, with a point and without groups. It keeps every digit.
pub(super) fn with_point(text: &str) -> String {
    let kept = text.chars().filter(|&c| c == ',' || !is_group_mark(c));
    kept.collect::<String>().replace(',', ".").replace('−', "-")
}

/// Whether text is a number under some decimal mark.
pub(crate) fn is_number(text: &[u8]) -> bool {
    Cell::of_text(text).is_number()
}

impl Cell {
    #[inline]
    pub fn of(record: &Record, column: usize) -> Self {
        let number = |value: f64| match value {
            _ if value.is_finite() => Self::Number(value),
            _ if value.is_nan() => Self::Missing,
            _ => Self::Word,
        };
        match record.typed(column) {
            None => Self::of_text(record.bytes(column)),
            Some(Typed::Float(value)) => number(value),
            Some(Typed::Single(value)) => number(value.into()),
            Some(Typed::Integer(value)) => Self::Number(value as f64),
            Some(Typed::Bool(value)) => Self::Bool(value),
            Some(Typed::Uncalculated) => Self::Uncalculated,
            Some(_) => Self::Word,
        }
    }

    #[inline]
    pub fn of_text(bytes: &[u8]) -> Self {
        let Ok(text) = str::from_utf8(bytes) else { return Self::Word };
        match text.parse::<f64>() {
            Ok(number) if number.is_finite() => Self::of_plain(bytes, number),
            _ => Self::of_unusual(text.trim()),
        }
    }

    /// `number` is the value of `text` as Rust reads it.
    #[inline]
    fn of_plain(text: &[u8], number: f64) -> Self {
        let digits = if matches!(text[0], b'-' | b'+') { &text[1..] } else { text };
        let Some(point) = digits.iter().position(|&byte| byte == b'.') else {
            return Self::Number(number);
        };
        let could_be_grouped = (1..=3).contains(&point)
            && digits[0] != b'0'
            && digits.len() == point + 4
            && digits[point + 1..].iter().all(u8::is_ascii_digit);
        match could_be_grouped {
            true => Self::Either { point: number, comma: (1000.0 * number).round() },
            false => Self::Marked('.', number),
        }
    }

    fn of_unusual(text: &str) -> Self {
        let is = |word: &str| text.eq_ignore_ascii_case(word);
        if MISSING.into_iter().any(is) {
            return Self::Missing;
        }
        if text.starts_with(char::is_alphabetic) {
            return if is("true") || is("false") { Self::Bool(is("true")) } else { Self::Word };
        }
        match (parse(text, '.'), parse(text, ',')) {
            (Some(point), Some(comma)) if point == comma => Self::Number(point),
            (Some(point), Some(comma)) => Self::Either { point, comma },
            (Some(number), None) => Self::Marked('.', number),
            (None, Some(number)) => Self::Marked(',', number),
            (None, None) => Self::Word,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_) | Self::Marked(..) | Self::Either { .. })
    }
}

#[cfg(test)]
mod tests {
    use super::Cell::{Bool, Either, Marked, Missing, Number, Word};
    use super::*;

    #[test]
    fn cells() {
        for (cell, expected) in [
            ("−1,5e2", Marked(',', -150.0)),
            ("1,234.5", Marked('.', 1234.5)),
            ("1.234.567", Marked(',', 1_234_567.0)),
            ("0,234", Marked(',', 0.234)),
            ("0.234", Marked('.', 0.234)),
            ("1.2e3", Marked('.', 1200.0)),
            ("1\u{a0}234", Number(1234.0)),
            ("1,234", Either { point: 1234.0, comma: 1.234 }),
            ("-999.999", Either { point: -999.999, comma: -999_999.0 }),
            ("01.02.2024", Word),
            ("inf", Word),
            ("NaN", Missing),
            ("TRUE", Bool(true)),
        ] {
            assert_eq!(Cell::of_text(cell.as_bytes()), expected, "{cell}");
        }
        assert_eq!(with_point("−1.200,50"), "-1200.50");
    }
}
