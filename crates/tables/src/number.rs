//! Numbers as people and spreadsheets write them.

const MISSING: [&str; 10] = ["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "\\n"];

/// What a cell holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Content {
    Number(f64),
    Missing,
    Word,
    /// A number whose value depends on a decimal mark that is not known.
    Ambiguous,
}

/// Reads a cell with this decimal mark. Any other mark must separate groups of three digits.
fn parse(text: &str, mark: char) -> Option<f64> {
    let text = text.replace('−', "-");
    let (whole, fraction) = text.split_once(mark).unwrap_or((&text, ""));
    let is_gap = |c: char| matches!(c, '.' | ',' | ' ' | '\'' | '’' | '\u{a0}' | '\u{202f}');
    let mut groups = whole.trim_start_matches(['-', '+']).split(is_gap);
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let grouped = groups
        .next()
        .is_some_and(|g| digits(g) && (1..=3).contains(&g.len()) && !g.starts_with('0'))
        && groups.all(|group| digits(group) && group.len() == 3);
    let whole = if grouped { whole.replace(is_gap, "") } else { whole.replace('.', "?") };
    let plain = if fraction.is_empty() { whole } else { format!("{whole}.{fraction}") };
    plain.parse().ok().filter(|number: &f64| number.is_finite())
}

/// The decimal mark of a file, which is settled by the first cell that only one mark can explain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decimal {
    pub mark: Option<char>,
    /// Until then, `1.234` is taken at face value. It is not where commas are likely to be the mark.
    pub trusts_points: bool,
}

impl Decimal {
    /// The only mark under which a cell is a number.
    pub fn evidence(cell: &[u8]) -> Option<char> {
        let text = str::from_utf8(cell).ok()?.trim();
        match (parse(text, '.'), parse(text, ',')) {
            (Some(_), None) => Some('.'),
            (None, Some(_)) => Some(','),
            _ => None,
        }
    }

    pub fn read(&mut self, cell: &[u8]) -> Content {
        let Ok(text) = str::from_utf8(cell) else { return Content::Word };
        if let Ok(number) = text.parse::<f64>()
            && number.is_finite()
            && (self.mark == Some('.') || !text.contains('.'))
        {
            return Content::Number(number);
        }
        let text = text.trim();
        if MISSING.iter().any(|missing| text.eq_ignore_ascii_case(missing)) {
            return Content::Missing;
        }
        self.mark = self.mark.or_else(|| Self::evidence(cell));
        let Some(number) = parse(text, self.mark.unwrap_or('.')) else { return Content::Word };
        if self.mark.is_none() && parse(text, ',') != Some(number) {
            if !self.trusts_points || text.contains(',') {
                return Content::Ambiguous;
            }
            self.mark = Some('.');
        }
        Content::Number(number)
    }
}

#[cfg(test)]
mod tests {
    use super::Content::{Ambiguous, Missing, Number, Word};
    use super::*;

    #[test]
    fn cells() {
        for (mark, cell, expected) in [
            (None, "−1,5e2", Number(-150.0)),
            (None, "1,234.5", Number(1234.5)),
            (None, "1.234.567", Number(1_234_567.0)),
            (None, "0,234", Number(0.234)),
            (None, "1\u{a0}234", Number(1234.0)),
            (None, "1,234", Ambiguous),
            (None, "1.234", Ambiguous),
            (Some('.'), "1,234", Number(1234.0)),
            (Some('.'), "1,5", Word),
            (Some(','), "1.5", Word),
            (None, "01.02.2024", Word),
            (None, "inf", Word),
            (None, "NaN", Missing),
        ] {
            assert_eq!(
                Decimal { mark, trusts_points: false }.read(cell.as_bytes()),
                expected,
                "{cell}"
            );
        }
    }
}
