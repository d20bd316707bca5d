//! The register-tiled loop of every matrix product on vectors, whatever its [`Kernel`].
//!
//! A tile is a few rows by a few vectors of columns. Its sums stay in registers for the whole depth.
//! All of this is `#[inline(always)]`, so the caller's constants reach the loop without LTO.

use core::marker::PhantomData;
use core::ops::Range;
use core::slice;

use super::kernel::Kernel;
use super::{Vectors, Word};

const WORD: usize = size_of::<Word>();

/// How far a tile of gathered rows can reach past the last row.
#[cfg(not(target_os = "none"))]
pub(crate) const SPARE_ROWS: usize = 2;

/// The left side of a product, read where it lies: a matrix, or patches that are `GATHERED` from a map.
#[derive(Clone, Copy, Debug)]
pub struct Lhs<'a, const GATHERED: bool = false> {
    values: &'a [u8],
    rows: usize,
    /// Row `r` starts at byte `r · stride`, or if gathered at `starts[r] · stride`.
    stride: usize,
    starts: &'a [usize],
    last_start: usize,
    /// A row is `segments` runs of `words`. Runs and words lie this many bytes apart.
    segments: usize,
    segment_stride: usize,
    words: usize,
    word_stride: usize,
}

impl<'a> Lhs<'a> {
    /// A row-major matrix whose rows start `stride` apart.
    #[inline(always)]
    pub fn new(values: &'a [f32], rows: usize, depth: usize, stride: usize) -> Self {
        Self::of_words(super::words(values), rows, depth, stride)
    }

    #[inline(always)]
    pub(crate) fn of_words(values: &'a [Word], rows: usize, words: usize, stride: usize) -> Self {
        let (values, stride) = (values.as_flattened(), WORD * stride);
        let (starts, last_start, segments, segment_stride) = (&[], 0, 1, 0);
        Self {
            values,
            rows,
            stride,
            starts,
            last_start,
            segments,
            segment_stride,
            words,
            word_stride: WORD,
        }
    }

    /// The transpose. Nothing is copied.
    #[must_use]
    #[inline(always)]
    pub fn transposed(self) -> Self {
        let Self { rows, stride, words, word_stride, .. } = self;
        Self { rows: words, stride: word_stride, words: rows, word_stride: stride, ..self }
    }
}

impl<'a> Lhs<'a, true> {
    /// `starts` and `segment_stride` count values of `stride` bytes. A tile may read the starts past
    /// `rows` too: up to [`SPARE_ROWS`] of them, but not past a multiple of 12.
    #[inline(always)]
    pub(crate) fn gathered(
        (values, stride): (&'a [u8], usize),
        (starts, rows): (&'a [usize], usize),
        [segments, segment_stride, words]: [usize; 3],
    ) -> Self {
        let last_start = starts.iter().fold(0, |last, &start| start.max(last));
        let segment_stride = segment_stride * stride;
        Self {
            values,
            rows,
            stride,
            starts,
            last_start,
            segments,
            segment_stride,
            words,
            word_stride: WORD,
        }
    }
}

/// A left side and `VECTORS` vectors of columns, whose bounds are checked: tiles need no checks.
pub(crate) struct Tiles<'a, S, K, const GATHERED: bool, const VECTORS: usize> {
    s: S,
    lhs: Lhs<'a, GATHERED>,
    columns: [&'a [Word]; VECTORS],
    pitch: usize,
    kernel: PhantomData<K>,
}

impl<'a, S: Vectors, K: Kernel<S>, const GATHERED: bool, const VECTORS: usize>
    Tiles<'a, S, K, GATHERED, VECTORS>
{
    /// The words of values that one line of weights meets.
    const PARTS: usize = K::VALUE_BYTES / K::WEIGHT_BYTES;

    /// Each of `columns` starts with its first line of weights, and has one every `pitch` words.
    #[inline(always)]
    pub fn new(s: S, lhs: Lhs<'a, GATHERED>, columns: [&'a [Word]; VECTORS], pitch: usize) -> Self {
        let segments = if GATHERED { lhs.segments } else { 1 };
        let depth = segments.saturating_mul(lhs.words / Self::PARTS);
        if depth > 0 && lhs.rows > 0 {
            let last_row = if GATHERED { lhs.last_start } else { lhs.rows - 1 };
            let last_word = (last_row.saturating_mul(lhs.stride))
                .saturating_add((segments - 1).saturating_mul(lhs.segment_stride))
                .saturating_add((lhs.words - 1).saturating_mul(lhs.word_stride));
            assert!(WORD <= lhs.values[last_word..].len());
            for column in columns {
                assert!(S::LANES <= column[(depth - 1).saturating_mul(pitch)..].len());
            }
        }
        Self { s, lhs, columns, pitch, kernel: PhantomData }
    }

    /// Gives `store` the first row, the term and the sums of each tile, which has up to `ROWS` rows.
    /// The `terms` are equal parts of the depth.
    #[inline(always)]
    pub fn for_each<const ROWS: usize>(
        &self,
        terms: usize,
        mut store: impl FnMut([usize; 2], &[[S::Vector; VECTORS]]),
    ) {
        let (mut row, lines) = (0, self.lhs.words / Self::PARTS / terms);
        macro_rules! tile {
            ($rows:expr) => {{
                for term in 0..terms {
                    store(
                        [row, term],
                        &self.sums::<{ $rows }>(row, term * lines..(term + 1) * lines),
                    );
                }
                row += $rows;
            }};
        }
        while row < self.lhs.rows {
            let left = self.lhs.rows - row;
            if GATHERED {
                // Spare rows cost less than the low tiles that would end exactly.
                match left {
                    ..=3 => tile!(3),
                    4 | 7 | 8 => tile!(4),
                    ..=9 if const { ROWS > 6 } => tile!(6),
                    _ => tile!(ROWS),
                }
            } else {
                match left {
                    _ if left >= ROWS => tile!(ROWS),
                    4.. if const { ROWS > 4 } => tile!(4),
                    2.. => tile!(2),
                    _ => tile!(1),
                }
            }
        }
    }

    /// The tile of `ROWS` rows from `first_row` on, summed over these `lines` of each segment.
    #[inline(always)]
    pub fn sums<const ROWS: usize>(
        &self,
        first_row: usize,
        lines: Range<usize>,
    ) -> [[S::Vector; VECTORS]; ROWS] {
        let Self { s, lhs, columns, pitch, .. } = *self;
        assert!(first_row < lhs.rows && (GATHERED || ROWS <= lhs.rows - first_row));
        let starts = if GATHERED { &lhs.starts[first_row..][..ROWS] } else { &[] };
        let mut rows = [lhs.values.as_ptr(); ROWS];
        for (r, row) in rows.iter_mut().enumerate() {
            let start = if GATHERED { starts[r] } else { first_row + r };
            *row = row.wrapping_add(start.wrapping_mul(lhs.stride));
        }
        let zero = s.splat_word([0; WORD]);
        let mut sums = [[zero; VECTORS]; ROWS];
        let (segments, run) = (if GATHERED { lhs.segments } else { 1 }, lhs.words / Self::PARTS);
        assert!(lines.start <= lines.end && lines.end <= run);
        for segment in 0..segments {
            let mut at = segment * lhs.segment_stride + lines.start * Self::PARTS * lhs.word_stride;
            for line in segment * run + lines.start..segment * run + lines.end {
                let mut packed = [zero; VECTORS];
                for (packed, column) in packed.iter_mut().zip(columns) {
                    // SAFETY: `new` has checked that each column's last line has a whole vector.
                    let words = unsafe {
                        slice::from_raw_parts(column.as_ptr().add(line * pitch), S::LANES)
                    };
                    *packed = s.load_words(words);
                }
                // Not a loop, which a large tile would keep the compiler from unrolling.
                macro_rules! add_part {
                    ($part:literal) => {
                        let mut weights = packed;
                        for weights in &mut weights {
                            *weights = K::unpack(s, *weights, $part);
                        }
                        for (sums, row) in sums.iter_mut().zip(rows) {
                            // SAFETY: `new` has checked the last word of the row that starts last.
                            let values = s.splat_word(unsafe { row.add(at).cast::<Word>().read() });
                            for (sum, weights) in sums.iter_mut().zip(weights) {
                                *sum = K::mul_add(s, values, weights, *sum);
                            }
                        }
                        at += lhs.word_stride;
                    };
                }
                const { assert!(matches!(Self::PARTS, 1 | 2)) };
                add_part!(0);
                if const { Self::PARTS == 2 } {
                    add_part!(1);
                }
            }
        }
        sums
    }
}
