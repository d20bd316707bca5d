//! The two usual kinds of cell on a Cortex-M55 or M85: four positions, and both signs.
//!
//! The compiler leaves this loop to scalars, so it is assembly. It gives the bits of `int8::outputs`.

use super::{Block, STRIP};

/// One block of filters, and a strip's positions. The assembly knows the fields by their offsets.
#[repr(C)]
pub(crate) struct Fours {
    /// Negated, as Helium shifts to the right.
    pub response_shifts: Block<i32>,
    pub biases: [Block<i32>; 2],
    /// Negated too.
    pub cell_shifts: Block<i32>,
    /// For ReLU: each position's negated shift and gain of contrast, and its weight.
    pub factors: [[i32; 3]; STRIP],
}

impl Fours {
    /// Pools each four `responses` into a block for each sign. Cells lie `step` blocks apart.
    #[inline(always)]
    pub fn pool(
        &self,
        is_squared: bool,
        responses: &[Block<i32>],
        cells: &mut [Block<i16>],
        step: usize,
    ) {
        let count = responses.len() / 4;
        assert!((1..=STRIP / 4).contains(&count) && (count - 1) * step + 2 <= cells.len());
        let kernel = if is_squared { squared } else { relu };
        for lane in [0, 4, 8, 12] {
            let job = Job {
                constants: (&raw const *self).cast::<i32>().wrapping_add(lane),
                factors: self.factors.as_ptr(),
                responses: responses.as_ptr().cast::<i32>().wrapping_add(lane),
                cells: cells.as_mut_ptr().cast::<i16>().wrapping_add(lane),
                count,
                step_bytes: step * size_of::<Block<i16>>(),
            };
            // SAFETY: it reads four lanes of the constants and of `4 · count` positions, and writes
            // four lanes of two blocks for each cell. All of those were checked above.
            unsafe { kernel(&job) };
        }
    }
}

/// Four lanes' work, in the order that the assembly loads it.
#[repr(C)]
struct Job {
    constants: *const i32,
    factors: *const [i32; 3],
    responses: *const i32,
    cells: *mut i16,
    count: usize,
    step_bytes: usize,
}

/// `$scale` is what a response in q0 gets first, and `$activate` what its two clamped outputs get.
macro_rules! kernel {
    ($name:ident, $scale:literal, $activate:literal) => {
        // SAFETY: the body follows the C calling convention: it saves what it uses of r4 to r11 and
        // of q4 to q7, and restores the stack.
        #[unsafe(naked)]
        unsafe extern "C" fn $name(job: &Job) {
            core::arch::naked_asm!(
                ".cpu cortex-m55",
                "push {{r4-r8, lr}}",
                "vpush {{d8-d15}}",
                "ldm r0, {{r0, r1, r2, r3, r4, r5}}",
                "vldrw.u32 q4, [r0]",
                "vldrw.u32 q5, [r0, #64]",
                "vldrw.u32 q6, [r0, #128]",
                "vldrw.u32 q7, [r0, #192]",
                "2:",
                "vmov.i32 q2, #0",
                "vmov.i32 q3, #0",
                ".rept 4",
                "vldrw.u32 q0, [r2], #64",
                $scale,
                "vshl.s32 q0, q0, q4",
                "vsub.i32 q1, q6, q0",
                "vadd.i32 q0, q5, q0",
                // There and back clamps to 15 bits with no sign, and needs no register.
                "vqshlu.s32 q1, q1, #17",
                "vqshlu.s32 q0, q0, #17",
                "vshr.u32 q1, q1, #17",
                "vshr.u32 q0, q0, #17",
                $activate,
                "vshr.s32 q1, q1, #2",
                "vshr.s32 q0, q0, #2",
                "vadd.i32 q3, q3, q1",
                "vadd.i32 q2, q2, q0",
                ".endr",
                "vrshl.s32 q2, q2, q7",
                "vrshl.s32 q3, q3, q7",
                "vqmovnb.s32 q2, q2",
                "vqmovnb.s32 q3, q3",
                "vstrh.32 q2, [r3]",
                "vstrh.32 q3, [r3, #32]",
                "add r3, r5",
                "subs r4, #1",
                "bne 2b",
                "vpop {{d8-d15}}",
                "pop {{r4-r8, pc}}",
            )
        }
    };
}

kernel!(
    relu,
    "ldm r1!, {{r0, r6, r8}}; vshl.s32 q0, r0; vmul.i32 q0, q0, r6",
    "vmul.i32 q1, q1, r8; vmul.i32 q0, q0, r8"
);
kernel!(squared, "", "vmul.i32 q1, q1, q1; vmul.i32 q0, q0, q0");
