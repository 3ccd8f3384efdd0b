//! Finding the header among the first rows of text or of a sheet.

use std::collections::HashSet;

use super::names::simplified;
use super::number::Cell;
use super::profile::{Kind, Profile, has_comment_mark};
use super::record::Record;
use super::text::BLANKS;

/// The most rows of units and the like between a header and its data.
const MAX_SUBHEADINGS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Text {
        separator: u8,
        quotes_first_cell: bool,
    },
    /// A sheet, in which every cell has its place.
    Grid {
        columns: usize,
    },
}

impl Dialect {
    pub fn separator(self) -> Option<u8> {
        if let Self::Text { separator, .. } = self { Some(separator) } else { None }
    }
}

/// A table's names, and the lines above its data.
pub(super) struct Header {
    pub dialect: Dialect,
    pub profile: Profile,
    /// Without a header, the columns are numbered from 1.
    pub names: Vec<Vec<u8>>,
    /// How many of the expected names it has.
    pub names_found: usize,
    /// The header has no name for the first column, which holds the names of the rows.
    pub has_row_names: bool,
    pub above: Vec<Record>,
    /// The header itself and then the rows of units, or nothing.
    pub headings: Vec<Record>,
    pub first_row: Option<Record>,
}

/// A table's first rows, and the names that are looked for in them.
struct Search<'a> {
    rows: &'a [Record],
    dialect: Dialect,
    profile: Profile,
    /// For each row, how many of the expected names it has.
    scores: Vec<usize>,
    /// Every expected name is the number of a column, and so needs no header.
    is_by_position: bool,
}

/// The place of the first of the greatest scores, unless all are 0.
fn first_best(scores: &[usize]) -> Option<usize> {
    (0..scores.len()).rev().max_by_key(|&at| scores[at]).filter(|&at| scores[at] > 0)
}

impl Header {
    /// `expected` holds names that the caller will ask for. They tell the header from a title.
    pub fn find(rows: &[Record], expected: &[String], dialect: Dialect) -> Self {
        let search = Search::new(rows, expected, dialect);
        let named = search.row_with_names();
        let first_data = search.first_data(0).unwrap_or(rows.len().min(1));
        let header = named.or_else(|| search.row_above(first_data));
        let has_row_names = named.is_some_and(|at| search.has_row_names(at));
        let (above, end, names) = match header {
            Some(at) => (at, search.end_of_headings(at), search.names(at, has_row_names)),
            None => (first_data, first_data, search.numbered(first_data)),
        };
        Self {
            dialect,
            names,
            names_found: named.map_or(0, |at| search.scores[at]),
            has_row_names,
            above: rows[..above].to_vec(),
            headings: rows[above..end].to_vec(),
            first_row: rows.get(end).cloned(),
            profile: search.profile,
        }
    }
}

impl<'a> Search<'a> {
    fn new(rows: &'a [Record], expected: &[String], dialect: Dialect) -> Self {
        let scores_for = |names: Vec<&String>| -> Vec<usize> {
            let names: HashSet<String> = names.into_iter().map(|name| simplified(name)).collect();
            let score = |row: &Record| {
                let cells = (0..row.width()).map(|column| simplified(&row.text(column)));
                cells.filter(|cell| names.contains(cell)).collect::<HashSet<_>>().len()
            };
            rows.iter().map(score).collect()
        };
        // A name that is a number may also stand among the data, so it says nothing of where they start.
        let is_word = |name: &&String| !Cell::of_text(name.as_bytes()).is_number();
        let first_named = first_best(&scores_for(expected.iter().filter(is_word).collect()));
        let profile = Profile::new(rows, first_named.map_or(0, |at| at + 1));
        let is_position = |name: &String| name.parse().is_ok_and(|at: usize| at <= profile.width);
        let is_by_position = expected.iter().all(is_position);
        Self {
            rows,
            dialect,
            scores: scores_for(expected.iter().collect()),
            profile,
            is_by_position,
        }
    }

    fn is_comment(&self, row: &Record) -> bool {
        self.profile.is_comment(row, self.profile.width)
    }

    fn first_data(&self, from: usize) -> Option<usize> {
        let is_data = |row: &Record| self.profile.is_data(row) && !self.is_comment(row);
        (from..self.rows.len()).find(|&at| is_data(&self.rows[at]))
    }

    /// The row with the most expected names. Among equals above the same data, it is the fullest of those
    /// that only headings part from the data, and then the last that is no comment.
    fn row_with_names(&self) -> Option<usize> {
        let first_data = self.first_data(0);
        let could_be_header = |at: usize| {
            let row = &self.rows[at];
            match self.is_by_position {
                true => !self.profile.is_data(row) && row.width() >= self.profile.width,
                // Years, say, may be the names of columns of numbers.
                false => !self.profile.is_data(row) || Some(at) == first_data || at == 0,
            }
        };
        let scores: Vec<usize> = (0..self.rows.len())
            .map(|at| if could_be_header(at) { self.scores[at] } else { 0 })
            .collect();
        let first = first_best(&scores)?;
        let wide =
            (first..scores.len()).find(|&at| scores[at] == scores[first] && self.is_wide(at));
        let data = self.first_data(wide.unwrap_or(first) + 1).unwrap_or(self.rows.len());
        let merit = |&at: &usize| {
            let row = &self.rows[at];
            let filled = (0..row.len()).filter(|&column| row.is_filled(column)).count();
            let is_placed = (self.is_wide(at), self.end_of_headings(at) >= data);
            let has_a_name_each = self.names(at, false).len() == self.profile.width;
            let is_full = (filled.min(self.profile.width), !has_comment_mark(row), has_a_name_each);
            (scores[at], is_placed, is_full)
        };
        (first..data).max_by_key(merit)
    }

    /// Whether a row has a cell for each column of the data.
    fn is_wide(&self, at: usize) -> bool {
        matches!(self.dialect, Dialect::Grid { .. })
            || self.rows[at].len() >= self.profile.width
            || self.has_row_names(at)
    }

    /// The header of a table that has none of the expected names, if it has one.
    fn row_above(&self, first_data: usize) -> Option<usize> {
        let is_full = |&at: &usize| self.rows[at].width() >= self.profile.width;
        let top = (0..first_data).rev().take_while(is_full).take(MAX_SUBHEADINGS).last()?;
        let is_remark = self.is_by_position && has_comment_mark(&self.rows[first_data - 1]);
        (!is_remark).then_some(top)
    }

    /// The first row below a header that is neither a heading nor a comment.
    fn end_of_headings(&self, header: usize) -> usize {
        let mut headings = 0;
        let is_passed_over = |row: &&Record| {
            headings += usize::from(!self.is_comment(row));
            self.is_comment(row) || (headings <= MAX_SUBHEADINGS && self.profile.is_heading(row))
        };
        header + 1 + self.rows[header + 1..].iter().take_while(is_passed_over).count()
    }

    /// R writes a header one cell short, above rows that each start with a name of their own. Bare whole
    /// numbers are taken as such names only with R's usual separators.
    fn has_row_names(&self, header: usize) -> bool {
        let Dialect::Text { separator, quotes_first_cell } = self.dialect else { return false };
        let rows = &self.rows[header + 1..];
        let rows = rows.iter().filter(|row| !self.is_comment(row));
        let is_whole = |row: &Record| matches!(Cell::of(row, 0), Cell::Number(_));
        let are_names = quotes_first_cell
            || self.profile.kind(0) == Kind::Words
            || ([BLANKS, b'\t'].contains(&separator) && rows.clone().all(is_whole));
        self.rows[header].len() + 1 == self.profile.width
            && are_names
            && rows.clone().map(|row| row.bytes(0)).collect::<HashSet<_>>().len() == rows.count()
    }

    fn names(&self, header: usize, has_row_names: bool) -> Vec<Vec<u8>> {
        let row = &self.rows[header];
        let columns = match self.dialect {
            Dialect::Grid { columns } => columns,
            Dialect::Text { .. } => row.width().max(self.profile.width.min(row.len())),
        };
        let mut names: Vec<Vec<u8>> = (0..columns).map(|at| row.written(at).into()).collect();
        // Between blanks, a mark such as `#`, `%` or `Data:` before the names looks like one more.
        let is_mark =
            |word: &[u8]| word.ends_with(b":") || word.iter().all(u8::is_ascii_punctuation);
        let is_blank_separated = self.dialect.separator() == Some(BLANKS);
        if is_blank_separated && columns == self.profile.width + 1 && is_mark(&names[0]) {
            names.remove(0);
        } else if has_comment_mark(row) && names[0].len() > 1 && !names[0].starts_with(b"# of ") {
            names[0] = names[0][1..].trim_ascii_start().into();
        }
        if has_row_names {
            names.insert(0, Vec::new());
        }
        names
    }

    fn numbered(&self, first_data: usize) -> Vec<Vec<u8>> {
        let columns = match self.dialect {
            Dialect::Grid { columns } => columns,
            _ => self.profile.width.max(self.rows.get(first_data).map_or(0, Record::width)),
        };
        (1..=columns).map(|number| number.to_string().into()).collect()
    }
}
