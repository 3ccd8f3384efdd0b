//! An experiment's figures, and the page that shows them with the claims and the check.

mod draw;
mod page;

pub(crate) use draw::{draw, figure_path};
pub(crate) use page::{Section, page};
