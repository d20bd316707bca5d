//! Start-up, messages and the exit code: Linux system calls on AArch64, `run.mjs` on WebAssembly.

use core::fmt::{self, Write};

use crate::{Answer, kernels, models};

#[cfg(not(any(target_feature = "neon", target_feature = "simd128")))]
compile_error!("this would check only the scalar code: enable NEON or simd128");

#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    kernels::check();
    let mut desktop = include_bytes!(env!("STMG_ANSWERS")).as_chunks::<4>().0.iter();
    let count = desktop.len();
    models::run(&mut |model, answer| {
        let word = *desktop.next().expect("the desktop gave fewer answers");
        match answer {
            Answer::Exact(value) => assert_eq!(value, i32::from_le_bytes(word), "model {model}"),
            Answer::Near(value, tolerance) => {
                let expected = f32::from_le_bytes(word);
                assert!(
                    (value - expected).abs() <= tolerance,
                    "model {model}: {value}, {expected}"
                );
            }
        }
    });
    assert_eq!(desktop.len(), 0, "the desktop gave more answers");
    finish(0, format_args!("the kernels are right, and {count} answers match the desktop's"))
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    finish(1, format_args!("{info}"))
}

fn finish(code: usize, message: fmt::Arguments) -> ! {
    let _ = writeln!(Console, "{message}");
    // SAFETY: it takes only a number.
    unsafe { system::exit(code) }
}

struct Console;

impl Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: it only reads the text.
        unsafe { system::print(text.as_ptr(), text.len()) };
        Ok(())
    }
}

#[cfg(target_arch = "wasm32")]
mod system {
    #[link(wasm_import_module = "system")]
    unsafe extern "C" {
        pub fn print(text: *const u8, bytes: usize);
        pub fn exit(code: usize) -> !;
    }
}

#[cfg(target_arch = "aarch64")]
mod system {
    use core::arch::asm;

    pub unsafe fn print(text: *const u8, bytes: usize) {
        // SAFETY: Linux's `write`, to standard output.
        unsafe { asm!("svc 0", in("x8") 64, inout("x0") 1 => _, in("x1") text, in("x2") bytes) };
    }

    pub unsafe fn exit(code: usize) -> ! {
        // SAFETY: Linux's `exit`.
        unsafe { asm!("svc 0", in("x8") 93, in("x0") code, options(noreturn)) }
    }
}
