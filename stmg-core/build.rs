//! Tells the crate which extensions an Arm core has.
//!
//! Stable Rust reports neither `dsp` nor `mve`, so the target's name and `-Ctarget-cpu` decide.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(smlad, armv8m, helium, quads, neon)");
    let target = env::var("TARGET").unwrap_or_default();
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    let cpu = flags.rsplit('\x1f').find_map(|flag| Some(flag.split_once("target-cpu=")?.1));
    // Every ARMv7E-M core has DSP: the Cortex-M4 and M7. In ARMv8-M it is optional.
    let settings: &[&str] = match cpu.filter(|_| target.starts_with("thumbv8m.main-")) {
        Some("cortex-m55" | "cortex-m85") if !flags.contains("-mve") => &["helium"],
        Some("cortex-m33" | "cortex-m35p" | "cortex-m55" | "cortex-m85") => &["smlad", "armv8m"],
        _ if target.starts_with("thumbv7em-") => &["smlad"],
        _ if target.starts_with("aarch64-") && features.contains("neon") => &["neon"],
        _ => &[],
    };
    settings.iter().for_each(|setting| println!("cargo::rustc-cfg={setting}"));
    // Only a build for speed turns small arrays into Helium's vectors.
    if settings == ["helium"] && env::var("OPT_LEVEL").is_ok_and(|level| level == "3") {
        println!("cargo::rustc-cfg=quads");
    }
}
