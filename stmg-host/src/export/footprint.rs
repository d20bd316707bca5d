//! The flash and RAM that a model takes on a device.

use stmg_core::internal::{Draft, Header, Precision, int8, weight_bytes};
use stmg_core::{Architecture, Resize};

/// Exact sizes, which need no weights. The library's code and the stack come on top.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// The exported file, which has no training notes.
    pub flash_bytes: usize,
    pub scratch_bytes: usize,
    /// One image of bytes.
    pub input_bytes: usize,
}

impl Footprint {
    pub fn of(architecture: &Architecture, class_names: &[String], precision: Precision) -> Self {
        let (weight_bytes, scratch_bytes) = match precision {
            Precision::F32 => (weight_bytes(architecture), architecture.scratch_bytes()),
            Precision::Int8 => {
                (int8::weight_bytes(architecture), architecture.int8_scratch_bytes())
            }
        };
        let (architecture, resize) = (*architecture, Resize::None);
        let draft = Draft {
            header: Header { architecture, precision, mirror_vote: false, resize },
            weight_bytes,
            class_names: &class_names.iter().map(String::as_str).collect::<Vec<_>>(),
            notes: &[],
        };
        Self {
            flash_bytes: draft.bytes(),
            scratch_bytes,
            input_bytes: architecture.input().values(),
        }
    }

    /// The scratch and the image.
    pub fn ram_bytes(&self) -> usize {
        self.scratch_bytes + self.input_bytes
    }
}
