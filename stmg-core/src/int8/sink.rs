//! Where finished features go: to the caller, or straight into the classifier's sums.

use super::grid::square_root;
use super::limits::{FRACTION_BITS, projection_depth};
use super::table::Table;
use super::weights::Tables;
use crate::model::geometry::Geometry;
use crate::simd::ints::{BLOCK, Block, Half, Ints};

/// The blocks whose products with any bytes add up to at most 2³⁰.
const BLOCKS_PER_SUM: usize = 16;

pub(super) enum Sink<'a> {
    /// The whole model's features.
    Features(&'a mut [i16]),
    /// One sum for each class.
    Sums(&'a mut [i64]),
}

impl Sink<'_> {
    /// Takes and overwrites the cells of a stage's grid from `first_place` on. The stage's
    /// features start at `offset` among the model's.
    #[inline(never)]
    pub fn take<S: Ints>(
        &mut self,
        s: S,
        (geometry, tables): (&Geometry, &Tables),
        [offset, first_place]: [usize; 2],
        cells: &mut [Block<i16>],
    ) {
        let (stage, blocks) = (&geometry.stage, projection_depth(geometry) / BLOCK);
        if stage.square_root {
            square_root(s, cells);
        }
        for (place, cell) in (first_place..).zip(cells.chunks_exact_mut(blocks)) {
            match self {
                Self::Features(out) => {
                    let out = &mut out[offset + place * stage.outputs()..][..stage.outputs()];
                    for (sign, out) in out.chunks_exact_mut(stage.filters).enumerate() {
                        let blocks = cell[sign..].iter().step_by(stage.signs());
                        for (out, block) in out.chunks_mut(BLOCK).zip(blocks) {
                            out.copy_from_slice(&block[..out.len()]);
                        }
                    }
                }
                Self::Sums(sums) => {
                    let weights = &tables.get(Table::Classifier)[place * sums.len() * blocks..];
                    s.run(
                        #[inline(always)]
                        || add_to_sums(s, cell, tables.get(Table::ClassGain), weights, sums),
                    );
                }
            }
        }
    }
}

#[inline(always)]
fn add_to_sums<S: Ints>(
    s: S,
    cell: &mut [Block<i16>],
    gains: &[Block<Half>],
    weights: &[Block<i8>],
    sums: &mut [i64],
) {
    for (features, gains) in cell.iter_mut().zip(gains) {
        for lane in s.lanes() {
            let scaled = s.mul(s.load_i16(&features[lane..]), s.load_halves(&gains[lane..]));
            let scaled = s.saturate(s.round(scaled, s.splat(FRACTION_BITS)), 16);
            s.store_i16(scaled, &mut features[lane..]);
        }
    }
    for (total, weights) in sums.iter_mut().zip(weights.chunks_exact(cell.len())) {
        for (cell, weights) in cell.chunks(BLOCKS_PER_SUM).zip(weights.chunks(BLOCKS_PER_SUM)) {
            let mut sum = s.splat(0);
            for (features, weights) in cell.iter().zip(weights) {
                for lane in s.lanes() {
                    sum = s.add(
                        sum,
                        s.mul(s.load_i16(&features[lane..]), s.load_i8(&weights[lane..])),
                    );
                }
            }
            *total += i64::from(s.sum(sum));
        }
    }
}
