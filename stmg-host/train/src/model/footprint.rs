//! The flash and RAM that a model takes on a device.

use stmg_core::{Architecture, Int8Model, Resizer, Stream};

use super::{InputStep, Outline};
use stmg_core::internal::{Plan, Precision, Tag, held_feature_bytes};

/// Exact sizes, which need no weights. The library's code and the stack come on top.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Footprint {
    /// The exported file, which has no training notes.
    pub flash_bytes: usize,
    /// The scratch of inference.
    pub scratch_bytes: usize,
    /// One image of bytes.
    pub input_bytes: usize,
    /// The state of a stream, which holds the input. It is 0 for a model that takes no signal.
    pub stream_bytes: usize,
}

impl Footprint {
    /// Of the file with this outline, whose sections hold `input`.
    pub(crate) fn of(outline: &Outline, input: &InputStep) -> Self {
        let (architecture, precision) = (&outline.header.architecture, outline.header.precision);
        let (hidden, novelty) = (outline.hidden_layout(), outline.novelty_layout());
        let scratch_bytes = Plan { architecture, hidden, novelty }.scratch_bytes(precision);
        let holds_features =
            outline.sections.iter().any(|it| [Tag::VALUES, Tag::OBJECTS].contains(&it.tag));
        let scratch_bytes =
            scratch_bytes + usize::from(holds_features) * held_feature_bytes(architecture);
        let stream_bytes = input.signal.map_or(0, |signal| match precision {
            Precision::F32 => {
                Stream::<stmg_core::Model>::state_bytes(&signal, architecture.classes())
            }
            Precision::Int8 => Stream::<Int8Model>::state_bytes(&signal, architecture.classes()),
        });
        let input_bytes = architecture.input().values();
        Self { flash_bytes: outline.bytes(), scratch_bytes, input_bytes, stream_bytes }
    }

    /// The most stack that opening and running an int8 model takes on any board. `.ci/cross` checks it.
    /// The export in plain C takes under 1.5 KiB, but for a picture it holds a resizer too.
    pub(crate) fn stack_bytes(&self, model: &Architecture) -> usize {
        let input = model.input();
        let resizer =
            if input.height > 1 { Resizer::storage_bytes(input) - input.values() } else { 0 };
        let runs = match model.stages().len() {
            ..=2 => 0,
            3..=5 => 1792,
            _ => 3584,
        };
        if self.stream_bytes > 0 { 6656 + runs } else { (1536 + resizer).max(5632 + runs) }
    }

    /// The scratch, and the image or the stream.
    pub fn ram_bytes(&self) -> usize {
        self.scratch_bytes + self.input_bytes.max(self.stream_bytes)
    }
}
