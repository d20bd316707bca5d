//! What the crates within `stmg-host` share. Import `stmg-host`: this crate may change in any release.

pub mod error;
pub mod folder;
pub mod monitor;
pub mod output;
pub mod scratch;
pub mod statistics;
pub mod text;
