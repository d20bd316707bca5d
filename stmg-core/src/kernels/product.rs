//! The matrix product under every convolution, cosine, update and projection.

use crate::simd::{Backend, MAX_LANES, Simd, Word, dispatch, words};

/// The left side of a product: `rows × depth`.
#[derive(Clone, Copy, Debug)]
pub struct Lhs<'a> {
    values: &'a [Word],
    rows: usize,
    depth: usize,
    stride: usize,
    transposed: bool,
}

impl<'a> Lhs<'a> {
    /// A row-major matrix whose rows start `stride` apart.
    pub fn new(values: &'a [f32], rows: usize, depth: usize, stride: usize) -> Self {
        Self::of_words(words(values), rows, depth, stride)
    }

    pub(crate) fn of_words(values: &'a [Word], rows: usize, depth: usize, stride: usize) -> Self {
        Self { values, rows, depth, stride, transposed: false }
    }

    /// The transpose. Nothing is copied.
    #[must_use]
    pub fn transposed(self) -> Self {
        Self { rows: self.depth, depth: self.rows, transposed: !self.transposed, ..self }
    }
}

/// What a product does with the values already in its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Overwrites them.
    Replace,
    /// Adds to them.
    Add,
}

/// How the words of the two sides multiply.
pub(crate) trait Arithmetic {
    fn mul_add<S: Simd>(s: S, a: S::Vector, b: S::Vector, sum: S::Vector) -> S::Vector;
    fn finish<S: Simd>(s: S, sum: S::Vector) -> S::Vector;
}

/// A word is one `f32`.
pub(crate) struct Floats;

impl Arithmetic for Floats {
    #[inline(always)]
    fn mul_add<S: Simd>(s: S, a: S::Vector, b: S::Vector, sum: S::Vector) -> S::Vector {
        s.mul_add(a, b, sum)
    }

    #[inline(always)]
    fn finish<S: Simd>(_: S, sum: S::Vector) -> S::Vector {
        sum
    }
}

/// A word is two `i16`, so each instruction does twice the work. The sums come out as floats.
pub(crate) struct Pairs;

impl Arithmetic for Pairs {
    #[inline(always)]
    fn mul_add<S: Simd>(s: S, a: S::Vector, b: S::Vector, sum: S::Vector) -> S::Vector {
        s.dot_pairs(a, b, sum)
    }

    #[inline(always)]
    fn finish<S: Simd>(s: S, sum: S::Vector) -> S::Vector {
        s.int_to_float(sum)
    }
}

/// `out = lhs · rhs`. `rhs` and `out` are row-major with `width` columns, a multiple of 16.
pub fn product(backend: Backend, lhs: Lhs, rhs: &[f32], width: usize, out: &mut [f32], to: Output) {
    dispatch!(backend, |s| multiply::<_, Floats>(s, lhs, words(rhs), width, out, to));
}

/// [`product`], for a kernel that has its back end already. One copy serves every caller.
#[inline(never)]
pub(crate) fn multiply<S: Simd, A: Arithmetic>(
    s: S,
    lhs: Lhs,
    rhs: &[Word],
    width: usize,
    out: &mut [f32],
    output: Output,
) {
    assert!(width.is_multiple_of(MAX_LANES));
    let mut job = Job { lhs, rhs: &rhs[..lhs.depth * width], width, out, output };
    s.enter(
        #[inline(always)]
        || {
            let mut column = 0;
            while column < width {
                let vectors = ((width - column) / S::LANES).min(S::TILE_VECTORS);
                column += match (S::TILE_VECTORS, vectors) {
                    (4, 4) => job.columns::<S, A, 6, 4>(s, column),
                    (4, 3) => job.columns::<S, A, 8, 3>(s, column),
                    (4, 2) => job.columns::<S, A, 8, 2>(s, column),
                    (4, _) => job.columns::<S, A, 8, 1>(s, column),
                    (2, _) => job.columns::<S, A, 6, 2>(s, column),
                    _ => job.columns::<S, A, 4, 1>(s, column),
                };
            }
        },
    );
}

struct Job<'a> {
    lhs: Lhs<'a>,
    rhs: &'a [Word],
    width: usize,
    out: &'a mut [f32],
    output: Output,
}

impl Job<'_> {
    /// Every row of `VECTORS` vectors of columns. Returns how many columns that is.
    #[inline(always)]
    fn columns<S: Simd, A: Arithmetic, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        s: S,
        column: usize,
    ) -> usize {
        let mut row = 0;
        while row < self.lhs.rows {
            row += match self.lhs.rows - row {
                left if left >= ROWS => self.tile::<S, A, ROWS, VECTORS>(s, row, column),
                4.. => self.tile::<S, A, 4, VECTORS>(s, row, column),
                2.. => self.tile::<S, A, 2, VECTORS>(s, row, column),
                _ => self.tile::<S, A, 1, VECTORS>(s, row, column),
            };
        }
        VECTORS * S::LANES
    }

    /// One tile, summed in registers. Returns how many rows it has.
    #[inline(always)]
    fn tile<S: Simd, A: Arithmetic, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        s: S,
        row: usize,
        column: usize,
    ) -> usize {
        let Lhs { values, depth, stride, transposed, .. } = self.lhs;
        let mut sums = [[s.zero(); VECTORS]; ROWS];
        let (span, width) = (VECTORS * S::LANES, self.width);
        // Stated once, so that the loops below need no bounds check.
        assert!(column <= width && span <= width - column);
        let mut rhs = self.rhs;
        if transposed {
            for k in 0..depth {
                let left = &values[k * stride + row..][..ROWS];
                let (right, rest) = rhs.split_at(width);
                accumulate::<S, A, ROWS, VECTORS>(s, &mut sums, |r| left[r], &right[column..]);
                rhs = rest;
            }
        } else {
            let mut left = [&values[..0]; ROWS];
            for (r, left) in left.iter_mut().enumerate() {
                *left = &values[(row + r) * stride..][..depth];
            }
            #[expect(clippy::needless_range_loop, reason = "`k` indexes each row of `left`")]
            for k in 0..depth {
                let (right, rest) = rhs.split_at(width);
                accumulate::<S, A, ROWS, VECTORS>(s, &mut sums, |r| left[r][k], &right[column..]);
                rhs = rest;
            }
        }
        for (r, sums) in sums.into_iter().enumerate() {
            let out = &mut self.out[(row + r) * width + column..][..span];
            for (v, sum) in sums.into_iter().enumerate() {
                let (out, sum) = (&mut out[v * S::LANES..], A::finish(s, sum));
                s.store(
                    if self.output == Output::Add { s.add(sum, s.load(out)) } else { sum },
                    out,
                );
            }
        }
        ROWS
    }
}

/// Adds the outer product of one column of the left side and one row of the right.
#[inline(always)]
pub(super) fn accumulate<S: Simd, A: Arithmetic, const ROWS: usize, const VECTORS: usize>(
    s: S,
    sums: &mut [[S::Vector; VECTORS]; ROWS],
    left: impl Fn(usize) -> Word,
    right: &[Word],
) {
    let right = &right[..VECTORS * S::LANES];
    let mut vectors = [s.zero(); VECTORS];
    for (v, vector) in vectors.iter_mut().enumerate() {
        *vector = s.load_words(&right[v * S::LANES..]);
    }
    for (r, sums) in sums.iter_mut().enumerate() {
        let left = s.splat_word(left(r));
        for (sum, &vector) in sums.iter_mut().zip(&vectors) {
            *sum = A::mul_add(s, left, vector, *sum);
        }
    }
}
