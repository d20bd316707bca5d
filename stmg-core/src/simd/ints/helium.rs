//! The product on a Cortex-M55 or M85, where `VMLADAVA` does eight multiply-adds.
//!
//! Four filters' weights are gathered into vectors once, and then serve every pair of rows. Eight
//! values deep, such a tile is 64 multiply-adds in 14 instructions. Stable Rust has no intrinsics for
//! Helium, so this is assembly.

use core::mem::MaybeUninit;

use super::{BLOCK, Block, Rows, Sums};
use crate::simd::Word;

/// The most steps that one call takes. Each is two quads deep.
const UNROLLED: usize = 8;
const FILTERS: usize = 4;

/// Where one filter's weights lie in two neighbouring quads.
static OFFSETS: [u16; 8] = [0, 2, 1, 3, 64, 66, 65, 67];

/// The assembly knows these fields by their offsets.
#[repr(C)]
struct Job {
    zeros: [i32; 2 * FILTERS],
    widened: *mut [i16; 8],
    values: *const i16,
    /// Whether the products are added to the sums.
    adds: usize,
    /// The steps that are jumped over.
    skipped: usize,
    starts: *const usize,
    starts_end: *const usize,
    depth: usize,
    offsets: *const u16,
    /// Where the assembly keeps the address of the first step that it takes.
    entry: usize,
}

/// [`Ints::multiply`](super::Ints::multiply), for one block.
#[inline(always)]
pub(super) fn multiply(rows: &Rows, weights: &[Block<Word>], filters: usize, out: &mut Sums) {
    // An odd last quad is read with its neighbour, whose weights are zero.
    let starts = rows.checked_pairs(rows.quads.next_multiple_of(2)).as_ptr_range();
    let mut widened = MaybeUninit::<[[i32; 4]; FILTERS * UNROLLED]>::uninit();
    for segment in 0..rows.segments {
        for first in (0..rows.quads).step_by(2 * UNROLLED) {
            let quads = (2 * UNROLLED).min(rows.quads - first);
            let weights = weights[segment * rows.quads + first..][..quads].as_ptr().cast::<Word>();
            let mut job = Job {
                zeros: [0; 2 * FILTERS],
                widened: widened.as_mut_ptr().cast(),
                values: rows
                    .values
                    .as_ptr()
                    .wrapping_add(segment * rows.segment_stride + 4 * first),
                adds: segment + first,
                skipped: UNROLLED - quads.div_ceil(2),
                starts: starts.start,
                starts_end: starts.end,
                depth: 4 * quads,
                offsets: OFFSETS.as_ptr(),
                entry: 0,
            };
            for filter in (0..filters.min(BLOCK)).step_by(FILTERS) {
                // SAFETY: it reads four filters in `quads` blocks of weights, and the rows as far as
                // they are checked. It writes `widened` before it reads it, and four sums for each
                // start.
                unsafe {
                    tiles(&mut job, weights.add(filter), out.as_mut_ptr().cast::<i32>().add(filter))
                };
            }
        }
    }
}

// SAFETY: the body follows the C calling convention: it saves r4 to r11, leaves q4 to q7 alone, and
// restores the stack.
#[unsafe(naked)]
unsafe extern "C" fn tiles(job: &mut Job, weights: *const Word, out: *mut i32) {
    core::arch::naked_asm!(
        ".cpu cortex-m55",
        "push {{r4-r11, lr}}",
        "mov r7, r0",
        "mov r11, r2",
        // A step is 14 instructions of 4 bytes, and an odd address means Thumb code.
        "adr r0, 5f",
        "ldrd r2, r9, [r7, #44]",
        "movs r3, #56",
        "mla r0, r2, r3, r0",
        "adds r0, #1",
        "str r0, [r7, #64]",
        "ldrd r2, r3, [r7, #56]",
        "vldrh.u16 q3, [r3]",
        "ldr r5, [r7, #32]",
        // Lanes past the depth are not read, and become zero.
        "2:",
        "vctp.16 r2",
        ".rept 4",
        "vpst",
        "vldrbt.s16 q0, [r1, q3]",
        "vstrh.16 q0, [r5], #16",
        "adds r1, #4",
        ".endr",
        "adds r1, #112",
        "subs r2, #8",
        "bgt 2b",
        // Each pair of rows. Only even registers can hold a sum.
        "3:",
        "ldm r9!, {{r1, r3}}",
        "ldrd r0, r5, [r7, #36]",
        "add r1, r0, r1, lsl #1",
        "add r3, r0, r3, lsl #1",
        "ldm r7, {{r0, r2, r4, r6, r8, r10, r12, lr}}",
        "cbz r5, 4f",
        "ldm r11, {{r0, r2, r4, r6}}",
        "add r5, r11, #64",
        "ldm r5, {{r8, r10, r12, lr}}",
        "4:",
        "ldr r5, [r7, #32]",
        "ldr pc, [r7, #64]",
        ".p2align 2",
        "5:",
        ".rept {unrolled}",
        "vldrh.u16 q0, [r1], #16",
        "vldrh.u16 q1, [r3], #16",
        "vldrh.u16 q2, [r5], #16",
        "vmladava.s16 r0, q0, q2",
        "vldrh.u16 q3, [r5], #16",
        "vmladava.s16 r8, q1, q2",
        "vmladava.s16 r2, q0, q3",
        "vldrh.u16 q2, [r5], #16",
        "vmladava.s16 r10, q1, q3",
        "vmladava.s16 r4, q0, q2",
        "vldrh.u16 q3, [r5], #16",
        "vmladava.s16 r12, q1, q2",
        "vmladava.s16 r6, q0, q3",
        "vmladava.s16 lr, q1, q3",
        ".endr",
        "stm r11, {{r0, r2, r4, r6}}",
        "add r5, r11, #64",
        "stm r5, {{r8, r10, r12, lr}}",
        "add r11, #128",
        "ldr r0, [r7, #52]",
        "cmp r9, r0",
        "bne 3b",
        "pop {{r4-r11, pc}}",
        unrolled = const UNROLLED,
    )
}
