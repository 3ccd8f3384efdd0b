//! What an input column holds. Each of its cells reaches a model as one number, which is NaN if it is missing.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

/// The number of a level that a category does not have.
pub const UNSEEN_LEVEL: f64 = -1.0;
/// Text with more levels than this, and under two cells for each, is an id or free text.
const FEW_LEVELS: usize = 10;
/// Whole numbers up to this size are exact in an `f64`.
const EXACT: f64 = 9e15;

/// What an input column holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Kind {
    /// Numbers, or truth values as 1 and 0.
    #[default]
    Number,
    /// Numbers that wrap round after this period, as hours do after 24.
    Periodic(f64),
    /// The names of its levels, sorted. A cell is the place of its level among them.
    Category(Vec<String>),
    /// Dates or times of day, in seconds since 1970 or since midnight.
    Time {
        /// Whether the day came first, if the dates had a form such as `31/12/2024`.
        is_day_first: Option<bool>,
    },
    /// Lengths of time, in seconds.
    Duration,
    /// A column of a frame that the model passes over.
    Unused,
}

impl Kind {
    /// The number that stands for a level, by the [`level_name`] of some text. Empty text is missing.
    pub fn level(&self, text: &str) -> f64 {
        match (self, level_name(text)) {
            (_, name) if name.is_empty() => f64::NAN,
            (Self::Category(levels), name) => {
                levels.binary_search(&name).map_or(UNSEEN_LEVEL, |place| place as f64)
            }
            _ => UNSEEN_LEVEL,
        }
    }
}

/// The name of the level that some text stands for. Blanks around it do not count, and nor does the way in which
/// a number or a truth value is written.
pub fn level_name(text: &str) -> String {
    let text = text.trim();
    match text.parse::<f64>() {
        Ok(number) if is_exact(number) => (number + 0.0).to_string(),
        _ if ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word)) => {
            text.to_ascii_lowercase()
        }
        _ => text.into(),
    }
}

/// Whether a number is small enough to have kept all the digits of a code.
pub fn is_exact(number: f64) -> bool {
    number.abs() < EXACT
}

/// Whether text with so many levels in so many cells is an id or free text, of which a model can learn nothing.
pub fn is_free_text(levels: usize, cells: usize) -> bool {
    levels == cells || (levels > FEW_LEVELS && 2 * levels > cells)
}

/// Whether a column of numbers is an id: its name is or ends in the word, and its cells are distinct and whole.
pub fn is_id(name: &str, values: &[f64]) -> bool {
    let stem = name.get(..name.len().saturating_sub(2)).unwrap_or(name);
    let ending = &name[stem.len()..];
    let is_word = !stem.ends_with(char::is_alphanumeric)
        || (ending.starts_with('I') && stem.ends_with(char::is_lowercase));
    if !(ending.eq_ignore_ascii_case("id") && is_word && values.iter().all(|x| x % 1.0 == 0.0)) {
        return false;
    }
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.windows(2).all(|pair| pair[0] < pair[1] || !is_exact(pair[0]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_are_found_however_they_are_written() {
        let kind = Kind::Category(["7", "None", "true"].map(String::from).into());
        assert_eq!(
            ["7.0", " None ", "TRUE", "none"].map(|text| kind.level(text)),
            [0.0, 1.0, 2.0, -1.0]
        );
        assert!(kind.level(" ").is_nan());
        assert_eq!(level_name("9007199254740993"), "9007199254740993");
    }

    #[test]
    fn ids_are_known_by_name_and_by_content() {
        for name in ["id", "ID", "house_id", "Order ID", "customerId"] {
            assert!(is_id(name, &[3.0, 1.0, 2.0]), "{name}");
            assert!(!is_id(name, &[1.0, 1.0, 2.0]) && !is_id(name, &[0.5, 1.0]), "{name}");
        }
        for name in ["humid", "ACID", "x", "", "é", "éd"] {
            assert!(!is_id(name, &[1.0, 2.0]), "{name}");
        }
    }
}
