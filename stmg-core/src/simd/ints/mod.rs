//! Vectors of `i32` for int8 models. Every back end gives the same bits.

#[cfg(helium)]
mod helium;
#[cfg(helium)]
pub(crate) mod helium_cells;
#[cfg(neon)]
mod neon;
#[cfg(not(any(smlad, helium)))]
mod plain;
mod portable;
#[cfg(quads)]
mod quads;
pub(crate) mod scalar;
#[cfg(smlad)]
mod smlad;
pub(super) mod vector_product;
#[cfg(target_arch = "x86_64")]
mod x86;

use super::{MAX_LANES, Word};
use crate::int8::parts;

/// The back end of a microcontroller.
#[cfg(quads)]
pub(crate) use quads::Quads as Chip;
#[cfg(not(quads))]
pub(crate) use scalar::Scalar as Chip;

/// Filters are stored and computed this many at a time.
pub(crate) const BLOCK: usize = MAX_LANES;
/// The most rows in one product.
pub(crate) const STRIP: usize = 12;

/// One value for each filter of a block.
pub(crate) type Block<T> = [T; BLOCK];
/// One block of filters' sums for each row of a product.
pub(crate) type Sums = [Block<i32>; STRIP];
/// A little-endian `i16` at any alignment, as a model file holds it.
pub(crate) type Half = [u8; 2];

/// Where each of four neighbouring weights lies in their word. One instruction takes a word's
/// even bytes and another its odd bytes, and each gets two neighbours.
pub(crate) const BYTE_ORDER: [usize; 4] = [0, 2, 1, 3];

/// The left side of a product, read where it lies. A row is `segments` runs of `4 · quads` values.
pub(crate) struct Rows<'a> {
    /// Aligned to 4 bytes.
    pub values: &'a [i16],
    /// Where each row starts: an even index. Those past `count` must be readable too.
    pub starts: [usize; STRIP],
    pub count: usize,
    pub segments: usize,
    /// The distance between a row's segments: an even number.
    pub segment_stride: usize,
    pub quads: usize,
}

impl<'a> Rows<'a> {
    /// `count` rows of `depth` values, `stride` apart.
    #[inline(always)]
    pub fn strided(values: &'a [i16], count: usize, depth: usize, stride: usize) -> Self {
        let starts = core::array::from_fn(|row| if row < count { row * stride } else { 0 });
        Self { values, starts, count, segments: 1, segment_stride: 0, quads: depth.div_ceil(4) }
    }

    /// The starts of whole pairs of rows, once it is sure that assembly may read `quads` of each
    /// segment by words.
    #[cfg(any(smlad, helium))]
    #[inline(always)]
    fn checked_pairs(&self, quads: usize) -> &[usize] {
        let starts = &self.starts[..self.count.next_multiple_of(2)];
        let (mut last, mut bits) = (0, self.segment_stride);
        for &start in starts {
            (last, bits) = (start.max(last), bits | start);
        }
        let reach = (self.segments - 1) * self.segment_stride + 4 * quads;
        let is_aligned = bits.is_multiple_of(2) && self.values.as_ptr().addr().is_multiple_of(4);
        assert!(is_aligned && !starts.is_empty() && reach <= self.values[last..].len());
        starts
    }

    #[cfg(not(any(smlad, helium)))]
    #[inline(always)]
    fn segment(&self, row: usize, segment: usize) -> &'a [[i16; 4]] {
        let values = &self.values[self.starts[row] + segment * self.segment_stride..];
        &values.as_chunks().0[..self.quads]
    }
}

/// A back end's integer instructions. No operation may overflow: the scalar back end checks that
/// in a debug build. Loads and stores use the start of a slice.
pub(crate) trait Ints: Copy {
    /// The lanes of a vector. It divides [`BLOCK`].
    const WIDTH: usize;
    /// The blocks of filters that a product takes at a time.
    const BLOCKS: usize = 1;
    /// The [`parts`] that it has code for.
    const PARTS: u32 = parts::ALL;
    /// `WIDTH` lanes of `i32`.
    type Int: Copy;

    /// Whether it has any of these parts.
    #[inline(always)]
    fn has(self, parts: u32) -> bool {
        Self::PARTS & parts != 0
    }

    /// Runs `kernel` with this back end's instructions enabled.
    fn run<R>(self, kernel: impl FnOnce() -> R) -> R;

    /// The same value in every lane.
    fn splat(self, value: i32) -> Self::Int;
    /// One value for each lane.
    fn load(self, from: &[i32]) -> Self::Int;
    /// A file's `i16` for each lane, with its sign.
    fn load_halves(self, from: &[Half]) -> Self::Int;
    /// One byte for each lane, with its sign.
    fn load_i8(self, from: &[i8]) -> Self::Int;
    /// One value from each lane.
    fn store(self, a: Self::Int, to: &mut [i32]);
    /// One `i16` from each lane, which must fit.
    fn store_i16(self, a: Self::Int, to: &mut [i16]);

    /// `a + b`.
    fn add(self, a: Self::Int, b: Self::Int) -> Self::Int;
    /// `a − b`.
    fn sub(self, a: Self::Int, b: Self::Int) -> Self::Int;
    /// `a · b`.
    fn mul(self, a: Self::Int, b: Self::Int) -> Self::Int;
    /// The smaller.
    fn min(self, a: Self::Int, b: Self::Int) -> Self::Int;
    /// The larger.
    fn max(self, a: Self::Int, b: Self::Int) -> Self::Int;
    /// `a · 2^bits`, with `bits` from 0 to 30.
    fn left(self, a: Self::Int, bits: Self::Int) -> Self::Int;
    /// `⌊a / 2^bits⌋`, with `bits` from 0 to 30.
    fn right(self, a: Self::Int, bits: Self::Int) -> Self::Int;
    /// `⌊16 √a⌋`, with `a` from 0 to 32,767.
    fn root(self, a: Self::Int) -> Self::Int;
    /// The sum of all lanes.
    fn sum(self, a: Self::Int) -> i32;

    /// `out = rows · weights` for at least the first `filters`, which fill up to `BLOCKS` blocks.
    /// Each word holds four weights of one filter, in [`BYTE_ORDER`].
    fn multiply(self, rows: &Rows, weights: &[Block<Word>], filters: usize, out: &mut [Sums]);

    /// `⌊a / b⌋`, where `a` is a power of two and that is under 2²². Other lanes get any value.
    #[inline(always)]
    fn quotient(self, a: i32, b: Self::Int) -> Self::Int {
        const WHOLE: f32 = (1 << 23) as f32;
        let mut lanes = [0; BLOCK];
        self.store(b, &mut lanes);
        for lane in &mut lanes[..Self::WIDTH] {
            // Vectors divide only floats. The sum has the nearest integer in its low bits.
            let near = ((a as f32 / *lane as f32 + WHOLE).to_bits() & ((1 << 23) - 1)) as i32;
            *lane = match cfg!(target_os = "none") || Self::WIDTH == 1 {
                true => (a as u32 / *lane as u32) as i32,
                false => near.wrapping_add(a.wrapping_sub(near.wrapping_mul(*lane)) >> 31),
            };
        }
        self.load(&lanes)
    }

    /// [`Self::run`] in a function of its own, so that the kernel has all the registers.
    #[inline(never)]
    fn run_apart<R>(self, kernel: impl FnOnce() -> R) -> R {
        self.run(kernel)
    }

    /// `a`, which a Cortex-M must finish before it goes on, so that its registers do not spill.
    #[inline(always)]
    fn finished(self, a: Self::Int) -> Self::Int {
        a
    }

    /// Keeps the loop around it from being unrolled on a Cortex-M, where the registers would spill.
    #[inline(always)]
    fn stay_rolled(self) {
        // SAFETY: there is no instruction.
        #[cfg(target_arch = "arm")]
        unsafe {
            core::arch::asm!("", options(nomem, nostack, preserves_flags));
        }
    }

    /// Keeps the short loop around it from becoming a call to `memcpy`.
    #[inline(always)]
    fn stay_a_loop(self) {
        core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::SeqCst);
        self.stay_rolled();
    }

    /// One `i16` for each lane, with its sign.
    #[inline(always)]
    fn load_i16(self, from: &[i16]) -> Self::Int {
        self.load_halves(bytemuck::cast_slice(from))
    }

    /// The first lane of each vector in a block.
    #[inline(always)]
    fn lanes(self) -> impl Iterator<Item = usize> {
        (0..BLOCK / Self::WIDTH).map(|vector| vector * Self::WIDTH)
    }

    /// Calls `body` with each of [`Self::lanes`], four to a turn, since a build for size unrolls
    /// nothing. It is for the shortest loops.
    #[inline(always)]
    fn for_lanes(self, mut body: impl FnMut(usize)) {
        if Self::WIDTH > 1 {
            for lane in self.lanes() {
                body(lane);
            }
            return;
        }
        for turn in 0..BLOCK / 4 {
            body(4 * turn);
            body(4 * turn + 1);
            body(4 * turn + 2);
            body(4 * turn + 3);
        }
    }

    /// Clamps to the range of a signed integer of `bits` bits.
    #[inline(always)]
    fn saturate(self, a: Self::Int, bits: u32) -> Self::Int {
        let limit = 1 << (bits - 1);
        self.min(self.max(a, self.splat(-limit)), self.splat(limit - 1))
    }

    /// `a / 2^bits`, to the nearest. Halves round up.
    #[inline(always)]
    fn round(self, a: Self::Int, bits: Self::Int) -> Self::Int {
        let half = self.right(self.left(self.splat(1), bits), self.splat(1));
        self.right(self.add(a, half), bits)
    }
}

/// Implements methods of `Ints` that are one safe expression.
macro_rules! operations {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)? = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $type),*) $(-> $output)? {
            $body
        }
    )*};
}
use operations;
