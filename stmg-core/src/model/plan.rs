//! The one planner of memory: what each op asks for, laid out in the caller's scratch. Lengths are
//! in 32-bit words.

use super::file::Precision;
use super::tree::{Node, Tree};
use crate::ops::convolution::float::scratch::Bands;
use crate::ops::convolution::int8::scratch::{STRIP_BUFFERS, halves, patches, stage_buffers};
use crate::ops::distance::layout::NoveltyLayout;
use crate::ops::hidden::layout::HiddenLayout;
use crate::ops::list::Op;
use crate::simd::{MAX_LANES, padded};
use crate::storage::{bytes_for, larger, total};
use crate::{Architecture, Shape};

/// All of a model's ops, sinks too, without their weights.
#[derive(Clone, Copy, Debug)]
pub struct Plan<'a> {
    /// Its tree, its levels and its linear head.
    pub architecture: &'a Architecture,
    /// The head that takes the linear one's place.
    pub hidden: Option<HiddenLayout<'a>>,
    /// The head that measures novelty.
    pub novelty: Option<NoveltyLayout>,
}

impl Plan<'_> {
    /// The exact scratch that its model takes.
    pub fn scratch_bytes(&self, precision: Precision) -> usize {
        let Self { architecture, hidden, novelty } = *self;
        let words = match precision {
            Precision::F32 => total(&float_buffers(architecture, hidden, false)),
            Precision::Int8 => {
                let hidden = hidden.map_or(0, |head| total(&head.int8_buffers()));
                total(&int8_buffers(architecture, hidden, 0))
            }
        };
        bytes_for(words) + novelty.map_or(0, |head| head.scratch_bytes(precision, architecture))
    }

    /// The multiply-adds of one pass, through the head that gives the class.
    pub fn multiply_adds(&self) -> u64 {
        let linear = (self.architecture.features() * self.architecture.classes()) as u64;
        let head = self.hidden.map_or(linear, |head| head.multiply_adds());
        self.architecture.multiply_adds() - linear + head
    }
}

impl Architecture {
    /// The exact scratch of the f32 model that a [`Learner`](crate::Learner) of this shape writes.
    /// A trained file may have more heads, which its own `scratch_bytes` counts.
    pub const fn scratch_bytes(&self) -> usize {
        bytes_for(total(&float_buffers(self, None, false)))
    }
}

/// Two whole maps that the ops read and write in turn, and one stage's own buffers.
pub(crate) const fn float_maps(tree: &Tree, narrow: bool) -> [usize; 3] {
    let (mut lengths, mut at) = ([0; 3], 0);
    while at < tree.nodes().len() {
        let map = match tree.node(at) {
            Node::Stage(index) => {
                let geometry = &tree.geometry(index as usize);
                let own = total(&Bands::new(geometry, narrow).buffers(geometry));
                lengths[2] = larger(lengths[2], own);
                geometry.padded_input()
            }
            Node::Op(_) => tree.input_of(at),
        };
        // A patch's rows are copied in whole vectors, which can reach past the map.
        lengths[at % 2] = larger(lengths[at % 2], padded(map.values()) + MAX_LANES);
        at += 1;
    }
    lengths
}

/// Those, then the features and the scores.
pub(crate) const fn float_buffers(
    architecture: &Architecture,
    hidden: Option<HiddenLayout>,
    narrow: bool,
) -> [usize; 5] {
    let ([first, second, mut work], classes) =
        (float_maps(architecture.tree(), narrow), architecture.classes());
    if let Some(head) = hidden {
        // The stages are done with their own buffers by then.
        work = larger(work, total(&head.buffers()));
    }
    let features = if classes == 0 { 0 } else { padded(architecture.features()) };
    [first, second, work, features, classes]
}

/// The row of its input that an op holds, and its own words with the number of that row.
#[inline(never)]
pub(crate) const fn int8_op_buffers(op: Op, input: Shape) -> [usize; 2] {
    [halves(input.width * input.channels), padded(op.int8_words(input) + 1)]
}

/// A strip's responses, cells and patches; the rows that the ops hold, the stages' first; the hidden
/// head's words; the scores; and the sums that give the levels. Only the last two need not fill whole
/// cache lines. `prepared` is what prepared filters add.
#[inline(never)]
pub(crate) const fn int8_buffers(
    architecture: &Architecture,
    hidden: usize,
    prepared: usize,
) -> [usize; 7] {
    let (tree, mut at, mut strip, mut rows) = (architecture.tree(), 0, 0, prepared);
    while at < tree.nodes().len() {
        rows = rows.saturating_add(match tree.node(at) {
            Node::Stage(index) => {
                let geometry = &tree.geometry(index as usize);
                strip = larger(strip, patches(geometry));
                total(&stage_buffers(geometry))
            }
            Node::Op(op) => total(&int8_op_buffers(op, tree.input_of(at))),
        });
        at += 1;
    }
    let (scores, levels) = (2 * architecture.classes(), 2 * architecture.level_features());
    [STRIP_BUFFERS[0], STRIP_BUFFERS[1], strip, rows, hidden, scores, levels]
}

/// The scratch that holds all of an int8 model's features for a head, at any alignment.
pub const fn held_feature_bytes(architecture: &Architecture) -> usize {
    2 * architecture.features() + 1
}
