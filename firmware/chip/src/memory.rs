//! Measuring RAM and flash, from the linker's symbols and a painted stack.
#![allow(unsafe_code)]

const PAINT: u32 = 0xC5AC_CE55;

// SAFETY: the linker script defines these, and only their addresses are taken.
unsafe extern "C" {
    static _flash_start: u32;
    /// Where the first values of the static data lie, at the end of the flash image.
    static __sidata: u32;
    /// The start of RAM, and of the static data that has first values.
    static __sdata: u32;
    static __edata: u32;
    /// The end of all static data. There is no heap, so the stack may grow down to here.
    static mut __sheap: u32;
    static _stack_start: u32;
}

/// The words between the static data and the top of the stack, from the lowest.
fn stack_words() -> impl Iterator<Item = *mut u32> {
    let addresses = (&raw mut __sheap).addr()..(&raw const _stack_start).addr();
    addresses.step_by(4).map(core::ptr::with_exposed_provenance_mut)
}

/// Fills the unused stack with a pattern.
#[inline(never)]
pub(crate) fn paint_stack() {
    /// More than this function's own frame.
    const MARGIN: usize = 128;
    let here = 0_u8;
    let limit = core::hint::black_box(&raw const here).addr() - MARGIN;
    for word in stack_words().take_while(|word| word.addr() < limit) {
        // SAFETY: the word is RAM below the stack pointer, and no interrupt is enabled yet.
        unsafe { word.write_volatile(PAINT) };
    }
}

/// Static data plus the stack's high-water mark, or `None` if the stack used all there is.
pub(crate) fn ram_bytes() -> Option<usize> {
    // SAFETY: the words are RAM, and the search ends below the frames that are in use.
    let unused = stack_words().take_while(|word| unsafe { word.read_volatile() } == PAINT).count();
    let all = (&raw const _stack_start).addr() - (&raw const __sdata).addr();
    (unused > 0).then_some(all - 4 * unused)
}

/// Code, constants, the embedded file and the first values of static data.
pub(crate) fn flash_bytes() -> usize {
    let data = (&raw const __edata).addr() - (&raw const __sdata).addr();
    (&raw const __sidata).addr() + data - (&raw const _flash_start).addr()
}
