//! Which products a stage takes, and the sizes that follow.

use super::strips::MOST;
use crate::Axis;
use crate::ops::convolution::geometry::Geometry;
use crate::ops::convolution::int8::limits::projection_depth;
use crate::simd::dots::{Product, Products};
use crate::simd::ints::BLOCK;

/// With fewer channels, a tile's transforms cost more than they save.
const FEWEST_TILED_CHANNELS: usize = 12;
/// A tile gives four times a response, and 4 · 128 · 128 · this is just under 2³¹.
const MOST_TILED_DEPTH: usize = (1 << 15) - 1;
/// A large one gives 64 times a response, once it is divided by 9.
const MOST_DEPTH_IN_LARGE_TILES: usize = (1 << 11) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Patches of bytes, each with this added.
    Bytes(i16),
    /// Patches of 16 bits, where they lie.
    Pairs,
    /// Winograd's minimal filtering, from this many terms a side.
    Tiles(usize),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Packing {
    pub form: Form,
    pub product: Product,
    /// The weights are `blocks` × `terms` × `segments` × `words` lines.
    pub blocks: usize,
    pub terms: usize,
    pub segments: usize,
    pub words: usize,
    /// The values between the starts of a patch's segments.
    pub segment_stride: usize,
}

impl Packing {
    /// That of a stage's filters and of its projection, unless dilation breaks up a patch of several rows.
    pub fn of(geometry: &Geometry, reads_bytes: bool, products: &Products) -> Option<[Self; 2]> {
        let ([down, across], input) = (&geometry.axes, geometry.padded_input());
        let (segments, pixels) = match down.patch {
            _ if geometry.has_unbroken_rows() => (down.patch, down.dilation * input.width),
            1 => (across.patch, across.dilation),
            _ => return None,
        };
        let (run, product) = (geometry.depth / segments, products.pairs);
        let pairs = Self {
            form: Form::Pairs,
            product,
            blocks: geometry.stage.filters.div_ceil(BLOCK),
            terms: 1,
            segments,
            words: run.div_ceil(2),
            segment_stride: pixels * input.channels,
        };
        let filters = match products.bytes {
            Some(product) if reads_bytes => {
                let form = Form::Bytes(products.byte_offset);
                Self { form, product, words: run.div_ceil(4), ..pairs }
            }
            _ if reads_bytes && has_tiles(geometry) => {
                let (side, words) = (
                    if has_large_tiles(geometry) { 6 } else { down.patch + 1 },
                    input.channels.div_ceil(2),
                );
                Self { form: Form::Tiles(side), terms: side * side, segments: 1, words, ..pairs }
            }
            _ => pairs,
        };
        let blocks = geometry.stage.projection.div_ceil(BLOCK);
        Some([
            filters,
            Self { blocks, segments: 1, words: projection_depth(geometry) / 2, ..pairs },
        ])
    }

    /// The lines of one block of filters.
    pub const fn depth(&self) -> usize {
        self.terms * self.segments * self.words
    }
}

fn has_tiles(geometry: &Geometry) -> bool {
    let patch = geometry.axes[0].patch;
    let suits = |axis: &Axis| [axis.patch, axis.stride, axis.dilation] == [patch, 1, 1];
    matches!(patch, 2 | 3)
        && geometry.axes.iter().all(suits)
        && geometry.positions.iter().all(|&count| count > 1)
        && geometry.input.channels >= FEWEST_TILED_CHANNELS
        && geometry.depth <= MOST_TILED_DEPTH
}

/// Their weights are over twice as many, so it takes a few tiles to repay fetching them.
fn has_large_tiles(geometry: &Geometry) -> bool {
    let tiles =
        |side: usize| geometry.positions.iter().map(|it| it.div_ceil(side)).product::<usize>();
    geometry.axes[0].patch == 3
        && geometry.depth <= MOST_DEPTH_IN_LARGE_TILES
        && geometry.positions[1] <= MOST / 4
        && tiles(4) >= 4
        && 3 * tiles(4) <= tiles(2)
}
