//! What the rows of data in a table look like, so that other lines can be told from them.

use super::number::Cell;
use super::record::Record;
use super::time::{DateOrder, seconds};

/// What a column mostly holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Numbers,
    Words,
    Nothing,
}

#[derive(Clone)]
pub(super) struct Profile {
    kinds: Vec<Kind>,
    /// The usual number of cells in a row, less any empty ones at the end.
    pub width: usize,
    pub max_width: usize,
    /// A row of text with fewer cells has lost one. Only words and empty cells may be left off its end.
    pub min_cells: usize,
}

fn is_word(cell: Cell) -> bool {
    matches!(cell, Cell::Word | Cell::Bool(_))
}

/// Whether a row starts with `#`, but not with one of a spreadsheet's error values, such as `#DIV/0!`.
pub(super) fn has_comment_mark(row: &Record) -> bool {
    let Some(rest) = row.bytes(0).strip_prefix(b"#") else { return false };
    let is_error_value =
        rest.first().is_some_and(|&byte| byte.is_ascii_uppercase() || byte == b'#')
            && rest.iter().all(|byte| byte.is_ascii_uppercase() || b"/0!?#".contains(byte));
    row.types.is_empty() && !(is_error_value && row.len() > 1)
}

impl Profile {
    /// From a table's first rows, of which those before `start` are known to be no data. It trusts the
    /// later half of those that hold a number.
    pub fn new(rows: &[Record], start: usize) -> Self {
        let (above, below) = rows.split_at(start);
        let has_number = |row: &&Record| (0..row.len()).any(|at| Cell::of(row, at).is_number());
        let repeats_label = |row: &&Record| {
            Cell::of(row, 0) == Cell::Word && above.iter().any(|line| line.bytes(0) == row.bytes(0))
        };
        let numeric = below.iter().filter(has_number);
        let choices: [Vec<&Record>; 3] = [
            numeric.clone().filter(|row| !has_comment_mark(row) && !repeats_label(row)).collect(),
            numeric.collect(),
            below.iter().collect(),
        ];
        let all = choices.into_iter().find(|rows| !rows.is_empty()).unwrap_or_default();
        let sample = &all[all.len() / 2..];
        let usual = |count: fn(&Record) -> usize| {
            let mut counts: Vec<usize> = sample.iter().map(|row| count(row)).collect();
            counts.sort_unstable();
            counts.get(counts.len() * 2 / 3).copied().unwrap_or(0)
        };
        let kind = |column: usize| {
            let count = |holds: fn(Cell) -> bool| {
                sample.iter().filter(|row| holds(Cell::of(row, column))).count()
            };
            match (count(Cell::is_number), count(is_word)) {
                (0, 0) => Kind::Nothing,
                (numbers, words) if numbers >= words => Kind::Numbers,
                _ => Kind::Words,
            }
        };
        let columns = sample.iter().map(|row| row.len()).max().unwrap_or(0);
        let last_number = |row: &&Record| (0..row.len()).rfind(|&at| Cell::of(row, at).is_number());
        let numbered = all.iter().filter_map(last_number).max().map_or(0, |last| last + 1);
        Self {
            kinds: (0..columns).map(kind).collect(),
            width: usual(Record::width),
            max_width: all.iter().map(|row| row.width()).max().unwrap_or(0),
            min_cells: usual(Record::len).min(numbered),
        }
    }

    pub fn kind(&self, column: usize) -> Kind {
        self.kinds.get(column).copied().unwrap_or(Kind::Nothing)
    }

    /// How many of a row's cells in the columns of numbers are numbers, and how many are words.
    fn tally(&self, row: &Record) -> (usize, usize) {
        let columns = (0..row.len()).filter(|&column| self.kind(column) == Kind::Numbers);
        let cells = columns.map(|column| Cell::of(row, column));
        cells.fold((0, 0), |(numbers, words), cell| {
            (numbers + usize::from(cell.is_number()), words + usize::from(is_word(cell)))
        })
    }

    /// Whether a row has numbers, and no words, where the data have numbers, and no label where they have
    /// nothing.
    pub fn is_data(&self, row: &Record) -> bool {
        let has_label = self.kind(0) == Kind::Nothing && Cell::of(row, 0) == Cell::Word;
        matches!(self.tally(row), (1.., 0)) && 2 * row.len() > self.width && !has_label
    }

    /// Whether a row has words where the data have numbers, as a row of units does. A unit may be `1`.
    pub fn is_heading(&self, row: &Record) -> bool {
        let (numbers, words) = self.tally(row);
        let is_one = |&at: &usize| self.kind(at) == Kind::Numbers && row.text(at) == "1";
        words > numbers && numbers == (0..row.len()).filter(is_one).count()
    }

    /// Whether a row is a comment, in a table of this many columns. In a column of words, `#12` and
    /// `#ff0000` are values.
    pub fn is_comment(&self, row: &Record, columns: usize) -> bool {
        has_comment_mark(row)
            && (self.kind(0) != Kind::Words
                || row.len() < self.min_cells
                || row.width() > columns
                || row.bytes(0).starts_with(b"# ")
                || seconds(&row.text(0)[1..], DateOrder::DayFirst).is_some())
    }
}
