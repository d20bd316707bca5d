//! The frame around each task: start-up, input and output, and the measurements.
//!
//! A task is a program in `src/bin`, and a module of the same name in `../runner/src/tasks` that
//! prepares its input and reads its output. It keeps its buffers on the stack, which is measured.
#![no_std]

mod counter;
mod host;
mod memory;

pub use host::Host;
pub use stmg_core::Error;

/// Makes `fn(&mut Host) -> Result<(), Error>` the program.
#[macro_export]
macro_rules! task {
    ($task:path) => {
        // SAFETY: this is the one `main`, which the start-up code calls.
        #[unsafe(no_mangle)]
        extern "C" fn main() -> ! {
            $crate::start($task)
        }
    };
}

/// One of the runner's `Job::constants`, known at compile time. Without the runner it is 1.
#[macro_export]
macro_rules! constant {
    ($name:literal) => {
        match option_env!(concat!("STMG_", $name)) {
            Some(digits) => match usize::from_str_radix(digits, 10) {
                Ok(value) => value,
                Err(_) => panic!(concat!($name, " is not a number")),
            },
            None => 1,
        }
    };
}

/// The runner's `Job::embedded`, in flash and aligned to 16 bytes.
#[macro_export]
macro_rules! embedded {
    () => {{
        #[repr(C, align(16))]
        struct Aligned<T: ?Sized>(T);
        static FILE: &Aligned<[u8]> = &Aligned(*include_bytes!(env!("STMG_EMBEDDED")));
        // Hidden from the optimiser, so that the code is what any other file would get.
        core::hint::black_box(&FILE.0)
    }};
}

/// Runs the task, hands the measurements to the runner and stops the emulator.
#[doc(hidden)]
pub fn start(task: fn(&mut Host) -> Result<(), Error>) -> ! {
    memory::paint_stack();
    counter::start();
    let mut host = Host::connect();
    match core::hint::black_box(task)(&mut host) {
        Ok(()) => {}
        Err(Error::NotFinite) => stop(c"a value is NaN or infinite"),
        Err(_) => stop(c"the library refused a call"),
    }
    let Some(ram_bytes) = memory::ram_bytes() else { stop(c"the stack overflowed") };
    host.finish(ram_bytes, memory::flash_bytes());
    semihosting::process::exit(0)
}

/// Formats nothing, so that a program's size is that of its work.
fn stop(cause: &core::ffi::CStr) -> ! {
    semihosting::sys::arm_compat::sys_write0(cause);
    semihosting::process::exit(1)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    stop(c"the program panicked")
}

/// The start-up crates' own handlers would spin for ever.
#[allow(unsafe_code)]
// SAFETY: both start-up crates leave their symbol to be defined, and this handler never returns.
#[cfg_attr(target_arch = "arm", unsafe(export_name = "HardFault"))]
#[cfg_attr(target_arch = "riscv32", unsafe(export_name = "ExceptionHandler"))]
extern "C" fn fault() -> ! {
    stop(c"the processor faulted")
}
