//! An experiment's figures, and the page that shows them with the claims and the check.

mod draw;
mod escape;
mod page;
mod sheet;
mod summaries;

pub(crate) use draw::{draw, figure_path};
pub(crate) use escape::beyond_pdflatex;
pub(crate) use page::{Section, page};
pub(crate) use sheet::{Format, Sheet};
pub(crate) use summaries::{TableLayout, diff_sheet};
