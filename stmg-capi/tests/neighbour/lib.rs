//! A second Rust library in the same firmware, with a panic handler of its own.
#![no_std]

#[unsafe(no_mangle)]
extern "C" fn neighbour_divide(a: u32, b: u32) -> u32 {
    a / b
}

#[panic_handler]
fn halt(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
