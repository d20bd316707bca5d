//! Which product a stage takes, and the sizes that follow.

use crate::Backend;
use crate::ops::convolution::geometry::Geometry;
use crate::simd::dots::{Product, Products};
use crate::simd::ints::BLOCK;

/// With fewer channels, a tile's transforms cost more than they save.
const FEWEST_TILED_CHANNELS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Patches of bytes, each with this added.
    Bytes(i16),
    /// Patches of 16 bits, where they lie.
    Pairs,
    /// Winograd's minimal filtering of each cell of 2 × 2 positions, from this many terms a side.
    Tiles(usize),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Packing {
    pub form: Form,
    pub backend: Backend,
    pub product: Product,
    /// The filters are `blocks` × `terms` × `segments` × `words` lines.
    pub blocks: usize,
    pub terms: usize,
    pub segments: usize,
    pub words: usize,
}

impl Packing {
    /// That of a stage, unless dilation breaks up the rows of its patches.
    pub fn of(geometry: &Geometry, reads_bytes: bool, products: &Products) -> Option<Self> {
        let ([down, across], channels) = (&geometry.axes, geometry.input.channels);
        let run = across.patch * channels;
        let (form, product, [terms, segments, words]) = match products.bytes {
            Some(bytes) if reads_bytes => {
                (Form::Bytes(products.byte_offset), bytes, [1, down.patch, run.div_ceil(4)])
            }
            _ if has_tiles(geometry) => {
                let side = down.patch + 1;
                (Form::Tiles(side), products.pairs, [side * side, 1, channels.div_ceil(2)])
            }
            _ => (Form::Pairs, products.pairs, [1, down.patch, run.div_ceil(2)]),
        };
        let (backend, blocks) = (products.backend, geometry.stage.filters.div_ceil(BLOCK));
        let packing = Self { form, backend, product, blocks, terms, segments, words };
        geometry.has_unbroken_rows().then_some(packing)
    }

    /// The lines of one block of filters.
    pub const fn depth(&self) -> usize {
        self.terms * self.segments * self.words
    }
}

fn has_tiles(geometry: &Geometry) -> bool {
    let patch = geometry.axes[0].patch;
    let suits =
        |at: &crate::Axis| [at.patch, at.window, at.stride, at.dilation] == [patch, 2, 1, 1];
    matches!(patch, 2 | 3)
        && geometry.axes.iter().all(suits)
        && geometry.input.channels >= FEWEST_TILED_CHANNELS
}
