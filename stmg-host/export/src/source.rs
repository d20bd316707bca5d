//! What an export to C is made from.

use stmg_core::internal::File;
use stmg_core::{Int8Model, Signal, Smoothing};

/// A checked model file, and what the desktop has read from its sections.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// The whole file.
    pub bytes: &'a [u8],
    /// The view of those bytes.
    pub file: File<'a>,
    /// The model, if it is an int8 one.
    pub int8: Option<Int8Model<'a>>,
    /// The name of each channel, or none.
    pub column_names: &'a [String],
    /// How a stream becomes samples, and their results events.
    pub signal: Option<(Signal, Smoothing)>,
    /// The scratch of inference in the core.
    pub scratch_bytes: usize,
    /// The state of a stream in the core.
    pub stream_bytes: usize,
}
