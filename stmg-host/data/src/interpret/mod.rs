//! What the files mean. Every guess is made here, and goes into the Interpretation with its flag.
//!
//! | Part | Files |
//! |---|---|
//! | Kind and splits | `plan`, with `bundles` and `splits` |
//! | Files that are no samples | `listing`, with `extras` and `sensors` |
//! | Labels | `labelling`, with `keyed`, `label_files`, `stems` and `tracks`; then `classes` |
//! | Places | the `objects` in pictures, and the `masks` of defects |
//! | Channels | a table's `columns`, from their `roles` and `evidence`; all logs' `channels`; an array's `axes` |
//! | Groups | `groups` |
//! | Clock and rate | `clock`, and whether the `order` of the rows matters |
//!
//! `words` has every word that any of them looks for in a name.

pub mod axes;
pub mod bundles;
pub mod channels;
pub mod classes;
pub mod clock;
pub mod columns;
mod evidence;
mod extras;
mod file_list;
pub mod groups;
mod item;
pub mod keyed;
pub mod label_files;
pub mod labelling;
pub mod listing;
pub mod masks;
mod objects;
pub mod order;
pub mod plan;
pub mod roles;
mod sensors;
mod splits;
mod stems;
pub mod tracks;
pub mod words;
