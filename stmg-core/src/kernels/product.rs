//! The matrix product under every convolution, cosine, update and projection that gives floats.

use crate::simd::kernel::Kernel;
pub(crate) use crate::simd::kernel::{Floats, Pairs};
pub use crate::simd::tile::Lhs;
use crate::simd::tile::Tiles;
use crate::simd::{Backend, MAX_LANES, Simd, Word, dispatch, outline, words};

/// What a product does with the values already in its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Overwrites them.
    Replace,
    /// Adds to them.
    Add,
}

/// `out = lhs · rhs`. `rhs` and `out` are row-major with `width` columns, a multiple of 16.
pub fn product(backend: Backend, lhs: Lhs, rhs: &[f32], width: usize, out: &mut [f32], to: Output) {
    dispatch!(backend, |s| multiply::<_, Floats>(s, lhs, words(rhs), width, out, to));
}

/// [`product`] of any number type, for a kernel that has its back end already. One copy serves
/// every caller.
#[inline(never)]
pub(crate) fn multiply<S: Simd, K: Kernel<S>>(
    s: S,
    lhs: Lhs,
    rhs: &[Word],
    width: usize,
    out: &mut [f32],
    output: Output,
) {
    assert!(width.is_multiple_of(MAX_LANES));
    outline!(s, {
        let mut column = 0;
        while column < width {
            let job = Job { lhs, rhs, width, column, out, output };
            column += if const { S::TILE_VECTORS == 1 } {
                job.run::<S, K, 4, 1>(s)
            } else if const { S::TILE_VECTORS == 2 } {
                job.run::<S, K, 6, 2>(s)
            } else {
                match (width - column) / S::LANES {
                    4.. => job.run::<S, K, 6, 4>(s),
                    3 => job.run::<S, K, 8, 3>(s),
                    2 => job.run::<S, K, 8, 2>(s),
                    _ => job.run::<S, K, 8, 1>(s),
                }
            };
        }
    });
}

/// A product, from `column` on.
struct Job<'a> {
    lhs: Lhs<'a>,
    rhs: &'a [Word],
    width: usize,
    column: usize,
    out: &'a mut [f32],
    output: Output,
}

impl Job<'_> {
    /// Every row of `VECTORS` vectors of columns. Returns how many columns that is.
    #[inline(always)]
    fn run<S: Simd, K: Kernel<S>, const ROWS: usize, const VECTORS: usize>(self, s: S) -> usize {
        let Self { lhs, rhs, width, column, out, output } = self;
        let (mut columns, span) = ([rhs; VECTORS], VECTORS * S::LANES);
        for (v, vector) in columns.iter_mut().enumerate() {
            *vector = &rhs[column + v * S::LANES..];
        }
        Tiles::<S, K, false, VECTORS>::new(s, lhs, columns, width).for_each::<ROWS>(
            1,
            #[inline(always)]
            |[row, _], sums| {
                for (r, sums) in sums.iter().enumerate() {
                    let out = &mut out[(row + r) * width + column..][..span];
                    for (v, &sum) in sums.iter().enumerate() {
                        let out = &mut out[v * S::LANES..];
                        let sum = if K::IS_FLOAT { sum } else { s.int_to_float(sum) };
                        s.store(
                            if output == Output::Add { s.add(sum, s.load(out)) } else { sum },
                            out,
                        );
                    }
                }
            },
        );
        span
    }
}
