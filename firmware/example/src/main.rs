//! Classifies a picture with the model that `stmg export --format rust` wrote to `model.rs`.
#![no_std]
#![no_main]

mod model;

use semihosting::io::{Read, Write};
use semihosting::{fs, io, process};
use stmg_core::Error;

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut picture: model::Input = [0; _];
    let mut scratch = model::Scratch::new();
    // A file stands in for the camera.
    if fs::File::open(c"picture.bin").and_then(|mut it| it.read_exact(&mut picture)).is_err() {
        end("picture.bin is missing or too short", 1);
    }
    match model::classify(&picture, &mut scratch) {
        Ok(best) => end(model::CLASS_NAMES[best.class], 0),
        Err(Error::Unknown) => end("unknown", 0),
        Err(_) => end("the model refused the picture", 1),
    }
}

fn end(message: &str, status: i32) -> ! {
    let said = io::stdout().and_then(|mut out| out.write_all(message.as_bytes()).and(out.write_all(b"\n")));
    process::exit(if said.is_ok() { status } else { 1 })
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    end("the program panicked", 1)
}
