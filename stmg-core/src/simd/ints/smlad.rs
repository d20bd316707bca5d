//! The product on a Cortex-M4 or M7, where `SMLAD` does two multiply-adds.
//!
//! A tile is two rows by two filters, which takes all 14 registers. Four values deep, that is 16
//! multiply-adds in 16 instructions. The loop is unrolled eight times and entered part of the way
//! through, so no depth leaves a remainder.

use super::{BLOCK, Block};
use crate::simd::Word;

const UNROLLED: usize = 8;

static ZEROS: [Block<i32>; 2] = [[0; BLOCK]; 2];

/// What each tile starts from. One `LDM` reads it, so the order matters.
#[repr(C)]
struct Job {
    weights: *const Block<Word>,
    rows: [*const [i16; 4]; 2],
    turns: usize,
    out: *mut i32,
    /// The steps of the first turn that are jumped over.
    skipped: usize,
    out_end: *mut i32,
    /// The bytes from `out` to the sums that the products are added to.
    to_start: usize,
}

/// `out += rows · weights` for at least the first `filters`, or `out = …` if `replace`.
#[inline(always)]
pub(super) fn add_products(
    rows: [&[[i16; 4]]; 2],
    weights: &[Block<Word>],
    filters: usize,
    (out, replace): (&mut [Block<i32>; 2], bool),
) {
    let quads = weights.len();
    let fits = |row: &[[i16; 4]]| row.len() == quads && row.as_ptr().addr().is_multiple_of(4);
    assert!(quads > 0 && fits(rows[0]) && fits(rows[1]));
    let out = out.as_mut_ptr().cast::<i32>();
    let start = if replace { ZEROS.as_ptr().expose_provenance() } else { out.addr() };
    let job = Job {
        weights: weights.as_ptr(),
        rows: [rows[0].as_ptr(), rows[1].as_ptr()],
        turns: quads.div_ceil(UNROLLED),
        out,
        skipped: quads.wrapping_neg() % UNROLLED,
        out_end: out.wrapping_add(filters.clamp(1, BLOCK).next_multiple_of(2)),
        to_start: start.wrapping_sub(out.addr()),
    };
    // SAFETY: it reads `quads` items of each slice, and touches at most `BLOCK` sums in each half
    // of `out` and `ZEROS`. The rows are aligned for `LDRD`; `LDR` reads weights at any alignment.
    unsafe { tiles(&job) }
}

// SAFETY: the body follows the C calling convention: it saves r4 to r11, and restores the stack.
#[unsafe(naked)]
unsafe extern "C" fn tiles(job: &Job) {
    core::arch::naked_asm!(
        "push {{r4-r11, lr}}",
        "ldm r0, {{r0-r3, r8-r11}}",
        // A step is 16 instructions of 4 bytes, and an odd address means Thumb code.
        "adr r12, 3f",
        "add r9, r12, r9, lsl #6",
        "orr r9, r9, #1",
        "push {{r0-r3, r8-r11}}",
        "2:",
        "add r8, r11",
        "ldrd r4, r5, [r8]",
        "ldrd r6, r7, [r8, #64]",
        "bx r9",
        ".p2align 2",
        "3:",
        ".rept {unrolled}",
        "ldrd r8, r9, [r1], #8",
        "ldrd r10, r11, [r2], #8",
        "ldr.w r12, [r0, #4]",
        "sxtb16 lr, r12",
        "sxtb16 r12, r12, ror #8",
        "smlad r5, r8, lr, r5",
        "smlad r7, r10, lr, r7",
        "smlad r5, r9, r12, r5",
        "smlad r7, r11, r12, r7",
        "ldr r12, [r0], #64",
        "sxtb16 lr, r12",
        "sxtb16 r12, r12, ror #8",
        "smlad r4, r8, lr, r4",
        "smlad r6, r10, lr, r6",
        "smlad r4, r9, r12, r4",
        "smlad r6, r11, r12, r6",
        ".endr",
        "subs r3, #1",
        "bne 3b",
        "ldm sp, {{r0-r3, r8-r11}}",
        "strd r6, r7, [r8, #64]",
        "strd r4, r5, [r8], #8",
        "adds r0, #8",
        "str r0, [sp]",
        "str r8, [sp, #16]",
        "cmp r8, r10",
        "bne 2b",
        "add sp, #32",
        "pop {{r4-r11, pc}}",
        unrolled = const UNROLLED,
    )
}
