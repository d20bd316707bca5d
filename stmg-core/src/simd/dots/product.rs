//! The product itself: each lane is one filter, and each word of a row goes to every lane.

use super::Dots;
use crate::simd::Word;
use crate::simd::ints::{BLOCK, Block};

/// How far a tile can reach past the last row.
pub(crate) const SPARE_ROWS: usize = 2;

/// The left sides of one or more products, read where they lie. Distances count values.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub(crate) values: &'a [u8],
    /// Where each row starts, and then [`SPARE_ROWS`] more places that can be read.
    pub(crate) starts: &'a [usize],
    /// A row is `segments` runs of `words`.
    pub(crate) segments: usize,
    pub(crate) segment_stride: usize,
    pub(crate) words: usize,
    /// The products, each with weights of its own.
    pub(crate) terms: usize,
    pub(crate) term_stride: usize,
}

/// The blocks of filters that fill a tile's two vectors.
pub(crate) const fn blocks_at_a_time(lanes: usize) -> usize {
    (2 * lanes).div_ceil(BLOCK)
}

/// `out = rows · weights`. The weights are blocks × terms × segments × words, for as many blocks
/// as are taken at a time or fewer. `out` is blocks × terms × starts.
#[inline(always)]
pub fn multiply<D: Dots>(d: D, rows: &Operand, weights: &[Block<Word>], out: &mut [Block<i32>]) {
    d.enter(
        #[inline(always)]
        move || {
            // Checked once here, so that the tiles need no checks.
            let last = rows.starts.iter().fold(0, |last, &start| start.max(last))
                + (rows.terms - 1) * rows.term_stride
                + (rows.segments - 1) * rows.segment_stride;
            let (depth, pitch) = (rows.segments * rows.words, rows.starts.len());
            assert!(depth > 0 && 4 * rows.words <= rows.values[last * D::BYTES..].len());
            let (first, second) = weights.split_at(rows.terms * depth);
            for (term, lines) in first.chunks_exact(depth).enumerate() {
                let (at, out) = (term * rows.term_stride, &mut out[term * pitch..]);
                if D::LANES < BLOCK {
                    for lane in (0..BLOCK).step_by(2 * D::LANES) {
                        let columns = [(lines, lane, 0), (lines, lane + D::LANES, 0)];
                        tiles(d, (rows, at), columns, out);
                    }
                } else if second.is_empty() {
                    tiles(d, (rows, at), [(lines, 0, 0)], out);
                } else {
                    let next = (&second[term * depth..][..depth], 0, rows.terms * pitch);
                    tiles(d, (rows, at), [(lines, 0, 0), next], out);
                }
            }
        },
    );
}

/// One vector of filters: its block's weights, its first lane, and where its block's sums start.
type Column<'a> = (&'a [Block<Word>], usize, usize);

#[inline(always)]
fn tiles<D: Dots, const VECTORS: usize>(
    d: D,
    term: (&Operand, usize),
    columns: [Column; VECTORS],
    out: &mut [Block<i32>],
) {
    let (mut row, count) = (0, term.0.starts.len() - SPARE_ROWS);
    while row < count {
        row += match count - row {
            ..=3 => tile::<D, 3, VECTORS>(d, term, row, columns, out),
            4 | 7 | 8 => tile::<D, 4, VECTORS>(d, term, row, columns, out),
            _ => tile::<D, 6, VECTORS>(d, term, row, columns, out),
        };
    }
}

/// One tile, summed in registers. Returns `ROWS`.
#[inline(always)]
fn tile<D: Dots, const ROWS: usize, const VECTORS: usize>(
    d: D,
    (rows, term_start): (&Operand, usize),
    first_row: usize,
    columns: [Column; VECTORS],
    out: &mut [Block<i32>],
) -> usize {
    let zero = d.splat([0; 4]);
    let (mut sums, mut left) = ([[zero; VECTORS]; ROWS], [rows.values.as_ptr(); ROWS]);
    for (left, &start) in left.iter_mut().zip(&rows.starts[first_row..][..ROWS]) {
        *left = left.wrapping_add((term_start + start) * D::BYTES);
    }
    assert!(columns.iter().all(|&(_, lane, _)| lane <= BLOCK - D::LANES));
    let (run, stride) = (size_of::<Word>() * rows.words, rows.segment_stride * D::BYTES);
    // A loop within a loop would send some of the sums to the stack.
    let (mut line, mut at, mut end, depth) = (0, 0, run, rows.segments * rows.words);
    loop {
        let mut weights = [zero; VECTORS];
        for (weights, (lines, lane, _)) in weights.iter_mut().zip(columns) {
            // SAFETY: `multiply` has cut each block's lines to `depth`, which is not 0.
            *weights = d.load(&unsafe { lines.get_unchecked(line) }[lane..]);
        }
        for (sums, left) in sums.iter_mut().zip(left) {
            // SAFETY: `multiply` has checked that every row's every segment is in `values`.
            let values = d.splat(unsafe { left.add(at).cast::<Word>().read() });
            for (sum, weights) in sums.iter_mut().zip(weights) {
                *sum = d.dot(values, weights, *sum);
            }
        }
        (line, at) = (line + 1, at + size_of::<Word>());
        if line == depth {
            break;
        }
        if at == end {
            (at, end) = (end - run + stride, end + stride);
        }
    }
    for (vector, (_, lane, first)) in columns.into_iter().enumerate() {
        for (sums, out) in sums.iter().zip(&mut out[first + first_row..][..ROWS]) {
            d.store(sums[vector], &mut out[lane..]);
        }
    }
    ROWS
}
