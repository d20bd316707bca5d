//! Gives the linker the board's memory map, and the programs their embedded file.

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    println!("cargo::rerun-if-env-changed=STMG_BOARD");
    let (board, clock_hz) = match env::var("TARGET").unwrap().as_str() {
        "thumbv7em-none-eabihf" => ("m4", 25_000_000),
        "thumbv6m-none-eabi" => ("m0", 16_000_000),
        "thumbv8m.main-none-eabihf" if env::var("STMG_BOARD").is_ok_and(|name| name == "m33") => {
            ("m33", 20_000_000)
        }
        "thumbv8m.main-none-eabihf" => ("m55", 32_000_000),
        "riscv32imac-unknown-none-elf" => ("rv32", 0),
        other => panic!("there is no board for {other}: use firmware/run"),
    };
    fs::copy(format!("memory/{board}.x"), out.join("memory.x")).unwrap();
    // cortex-m-rt includes it, for the names of the interrupts. There are none.
    fs::write(out.join("device.x"), "").unwrap();
    println!("cargo::rerun-if-changed=memory");
    println!("cargo::rustc-link-search={}", out.display());
    if board == "rv32" {
        // cortex-m-rt's script includes the map by itself.
        println!("cargo::rustc-link-arg=-Tmemory.x");
    }
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rustc-env=STMG_CLOCK_HZ={clock_hz}");

    // Without the runner, as under clippy, there is nothing to embed.
    println!("cargo::rerun-if-env-changed=STMG_EMBEDDED");
    if env::var_os("STMG_EMBEDDED").is_none() {
        fs::write(out.join("empty"), []).unwrap();
        println!("cargo::rustc-env=STMG_EMBEDDED={}", out.join("empty").display());
    }
}
