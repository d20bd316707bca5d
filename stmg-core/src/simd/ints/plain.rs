//! The product on a chip with one multiply-add to an instruction, at best.

use super::{BLOCK, BYTE_ORDER, Block, Rows, Sums};
use crate::simd::Word;

/// Whether a tile has two rows: RISC-V has 31 registers, but a Cortex-M0 only 8.
const TWO_ROWS: bool = !cfg!(target_arch = "arm");

/// [`Ints::multiply`](super::Ints::multiply), for one block.
#[inline(always)]
pub(super) fn multiply(rows: &Rows, weights: &[Block<Word>], filters: usize, out: &mut Sums) {
    let (height, pairs) = (1 + usize::from(TWO_ROWS), filters.min(BLOCK).div_ceil(2));
    for top in (0..rows.count).step_by(height) {
        let (bottom, out) = (top + height - 1, &mut out[top..top + height]);
        out.fill([0; BLOCK]);
        for segment in 0..rows.segments {
            let left = [rows.segment(top, segment), rows.segment(bottom, segment)];
            add_tiles(left, &weights[segment * rows.quads..][..rows.quads], pairs, out);
        }
    }
}

/// Adds to the first `pairs` of filters in each row of `out`.
#[inline(never)]
fn add_tiles(
    rows: [&[[i16; 4]]; 2],
    weights: &[Block<Word>],
    pairs: usize,
    out: &mut [Block<i32>],
) {
    let last = usize::from(TWO_ROWS);
    let (top, bottom, out) =
        (&rows[0][..weights.len()], &rows[last][..weights.len()], &mut out[..=last]);
    for pair in 0..pairs.min(BLOCK / 2) {
        let (left, right) = (2 * pair, 2 * pair + 1);
        let mut sums = [out[0][left], out[0][right], out[last][left], out[last][right]];
        for (quad, words) in weights.iter().enumerate() {
            // Spelled out, since a build for size unrolls nothing.
            macro_rules! add {
                ($($k:literal)*) => {$(
                    let a = i32::from(words[left][BYTE_ORDER[$k]] as i8);
                    let b = i32::from(words[right][BYTE_ORDER[$k]] as i8);
                    let (x, y) = (i32::from(top[quad][$k]), i32::from(bottom[quad][$k]));
                    sums = [sums[0] + x * a, sums[1] + x * b, sums[2] + y * a, sums[3] + y * b];
                )*};
            }
            add!(0 1 2 3);
        }
        [out[last][left], out[last][right]] = [sums[2], sums[3]];
        [out[0][left], out[0][right]] = [sums[0], sums[1]];
    }
}
