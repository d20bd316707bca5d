//! STMG's C interface. `include/stmg.h` documents each function, and states what callers must hold to.
//!
//! Every `unsafe` block here rests on that contract: a pointer that is not null points to as much
//! live memory as its type or its size says. All else is checked.
#![cfg_attr(target_os = "none", no_std)]
#![allow(unsafe_code)]

mod adapter;
mod arguments;
mod frame;
mod handle;
mod image;
mod learner;
mod model;
mod objects;
mod options;
mod run;
mod status;
mod storage;
mod stream;
mod watcher;

/// With no operating system there is no unwinding, so a bug ends in the firmware's fault handler.
#[cfg(target_os = "none")]
#[panic_handler]
fn trap(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: the instruction raises a fault, and touches nothing.
    #[cfg(any(target_arch = "arm", target_arch = "aarch64"))]
    unsafe {
        core::arch::asm!("udf #0");
    }
    // SAFETY: as above.
    #[cfg(any(target_arch = "riscv32", target_arch = "riscv64"))]
    unsafe {
        core::arch::asm!("unimp");
    }
    loop {
        core::hint::spin_loop();
    }
}
