//! What an export to C or Rust is made from.

use stmg_core::internal::values::ValueHead;
use stmg_core::internal::{File, Names, ObjectHead, Tag};
use stmg_core::{ChannelScale, Int8Model, Signal, Smoothing};

use crate::library::size::is_a_picture;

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
    /// The classes that an adapter has room for, if the model can be taught.
    pub adapter_classes: Option<usize>,
}

impl<'a> Source<'a> {
    /// Its head of values, if it has one, and their names.
    pub(crate) fn values(&self) -> Option<(ValueHead<'a>, Names<'a>)> {
        let names = Names::new(self.file.section(Tag::VALUE_NAMES).unwrap_or_default());
        ValueHead::of(&self.file).ok()?.map(|head| (head, names))
    }

    /// Its head of objects, if it has one, and the names of their classes.
    pub(crate) fn objects(&self) -> Option<(ObjectHead<'a>, Names<'a>)> {
        let names = Names::new(self.file.section(Tag::OBJECT_NAMES).unwrap_or_default());
        ObjectHead::of(&self.file).ok()?.map(|head| (head, names))
    }

    /// Whether its samples are bytes as they come, and not values that scales take to bytes.
    pub(crate) fn is_of_bytes(&self) -> bool {
        let scales = self.file.scales;
        scales.stored().all(|scale| scale == ChannelScale::NONE)
            && scales.baseline_shares().len() == 0
            && self.column_names.is_empty()
    }

    /// Whether a camera's frames can be resized to its input.
    pub(crate) fn takes_frames(&self) -> bool {
        let input = self.file.header.architecture.input();
        self.signal.is_none() && self.is_of_bytes() && is_a_picture(input)
    }
}
