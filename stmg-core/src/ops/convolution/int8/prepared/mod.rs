//! The same bits sooner, where memory is cheap.
//!
//! A chip holds a few rows, and widens the file's weights again for every few positions. A desktop
//! lays its weights out once, in the form that its fastest product wants, and takes whole maps.

pub(crate) mod filters;
pub(crate) mod form;
mod product;
pub(crate) mod stage;
mod strips;
mod tiles;
mod totals;
