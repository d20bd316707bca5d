//! The product on a Cortex-M with the DSP extension, where `SMLAD` does two multiply-adds.
//!
//! Two filters' weights are widened to 16 bits once, and then serve every pair of rows. Four values
//! deep, such a tile is 16 multiply-adds in 11 instructions. The loop is unrolled whole and entered
//! part of the way through, so no depth leaves a remainder.

use core::mem::MaybeUninit;

use super::{BLOCK, Block, Rows, Sums};
use crate::simd::Word;

/// The most quads that one call takes.
const UNROLLED: usize = 16;

/// What the assembly keeps on its stack. `LDM` reads it, so the order matters.
#[repr(C)]
struct Job {
    widened: *mut [i16; 8],
    zeros: [i32; 4],
    values: *const i16,
    /// Whether the products are added to the sums. It becomes where a tile starts.
    adds: usize,
    /// The steps that are jumped over. It becomes the address of the first that is not.
    skipped: usize,
    out: *mut i32,
    starts_end: *const usize,
    weights: *const Block<Word>,
    starts: *const usize,
    quads: usize,
    out_end: *mut i32,
}

/// [`Ints::multiply`](super::Ints::multiply), for one block.
#[inline(always)]
pub(super) fn multiply(rows: &Rows, weights: &[Block<Word>], filters: usize, out: &mut Sums) {
    let starts = rows.checked_pairs(rows.quads).as_ptr_range();
    let (mut widened, out) =
        (MaybeUninit::<[[i32; 4]; UNROLLED]>::uninit(), out.as_mut_ptr().cast());
    for segment in 0..rows.segments {
        let mut first = 0;
        while first < rows.quads {
            let quads = UNROLLED.min(rows.quads - first);
            let job = Job {
                widened: widened.as_mut_ptr().cast(),
                zeros: [0; 4],
                values: rows
                    .values
                    .as_ptr()
                    .wrapping_add(segment * rows.segment_stride + 4 * first),
                adds: segment + first,
                skipped: UNROLLED - quads,
                out,
                starts_end: starts.end,
                weights: weights[segment * rows.quads + first..][..quads].as_ptr(),
                starts: starts.start,
                quads,
                out_end: out.wrapping_add(filters.clamp(1, BLOCK).next_multiple_of(2)),
            };
            // SAFETY: it reads `quads` blocks of weights, at any alignment, and as many quads of
            // each row, which are checked and aligned for `LDRD`. It writes that many items of
            // `widened` before it reads them, and at most `BLOCK` sums for each start.
            unsafe { tiles(&job) };
            first += quads;
        }
    }
}

/// One quad of both filters, from `r4` and `r6` to where `r1` points.
macro_rules! widen {
    () => {
        "sxtb16 r5, r4, ror #8
        sxtb16 r4, r4
        sxtb16 r7, r6, ror #8
        sxtb16 r6, r6
        stm r1!, {{r4-r7}}"
    };
}

// SAFETY: the body follows the C calling convention: it saves r4 to r11, and restores the stack.
#[unsafe(naked)]
unsafe extern "C" fn tiles(job: &Job) {
    core::arch::naked_asm!(
        #[cfg(armv8m)]
        ".cpu cortex-m33",
        "push {{r4-r11, lr}}",
        "ldm r0, {{r0-r12, lr}}",
        "push {{r0-r12, lr}}",
        // A step is 11 instructions of 4 bytes, and an odd address means Thumb code.
        "adr r0, 6f",
        "movs r1, #44",
        "mla r7, r7, r1, r0",
        "adds r7, #1",
        "adr r0, 5f",
        "cmp r6, #0",
        "ite eq",
        "moveq r6, r7",
        "addne r6, r0, #1",
        "strd r6, r7, [sp, #24]",
        // Each pair of filters.
        "2:",
        "ldrd r0, r3, [sp, #40]",
        "ldr r1, [sp]",
        "ldr r2, [sp, #48]",
        "add r4, r0, #8",
        "str r4, [sp, #40]",
        // `LDRD` needs whole words, which a file need not lie on. A step is 22 bytes.
        "lsls r4, r0, #30",
        "bne 3f",
        "adr r4, 4f",
        "movs r5, #22",
        "mls r4, r2, r5, r4",
        "mov pc, r4",
        "3:",
        "ldr r6, [r0, #4]",
        "ldr r4, [r0], #64",
        widen!(),
        "subs r2, #1",
        "bne 3b",
        "b 4f",
        ".rept {unrolled}",
        "ldrd r4, r6, [r0], #64",
        widen!(),
        ".endr",
        // Each pair of rows.
        "4:",
        "ldm r3!, {{r1, r2}}",
        "ldm sp, {{r0, r4-r11}}",
        "add r1, r8, r1, lsl #1",
        "add r2, r8, r2, lsl #1",
        "bx r9",
        ".p2align 2",
        "5:",
        "ldrd r4, r5, [r11]",
        "ldrd r6, r7, [r11, #64]",
        "bx r10",
        ".p2align 2",
        "6:",
        ".rept {unrolled}",
        "ldm r0!, {{r8-r11}}",
        "ldrd r12, lr, [r1], #8",
        "smlad r4, r12, r8, r4",
        "smlad r5, r12, r10, r5",
        "smlad r4, lr, r9, r4",
        "smlad r5, lr, r11, r5",
        "ldrd r12, lr, [r2], #8",
        "smlad r6, r12, r8, r6",
        "smlad r7, r12, r10, r7",
        "smlad r6, lr, r9, r6",
        "smlad r7, lr, r11, r7",
        ".endr",
        "ldrd r0, r1, [sp, #32]",
        "strd r6, r7, [r0, #64]",
        "strd r4, r5, [r0], #128",
        "str r0, [sp, #32]",
        "cmp r3, r1",
        "bne 4b",
        // Back to the first row's sums, two filters on.
        "ldr r1, [sp, #44]",
        "subs r3, r3, r1",
        "sub r0, r0, r3, lsl #4",
        "adds r0, #8",
        "str r0, [sp, #32]",
        "ldr r1, [sp, #52]",
        "cmp r0, r1",
        "bne 2b",
        "add sp, #56",
        "pop {{r4-r11, pc}}",
        unrolled = const UNROLLED,
    )
}
