//! The same bits sooner, where memory is cheap.
//!
//! A chip reads its filters from the file, and widens them again for every few positions. A desktop
//! lays them out once in the form that its fastest product wants, and takes longer strips.

pub(crate) mod filters;
pub(crate) mod form;
pub(crate) mod stage;
pub(crate) mod store;
pub(crate) mod strip;
pub(crate) mod tiles;
