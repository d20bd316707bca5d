//! Tells the crate which extensions an Arm core has.
//!
//! Stable Rust reports neither `dsp` nor `mve`, so the target's name and the compiler's flags decide.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(smlad, armv8m, helium, quads, neon)");
    let target = env::var("TARGET").unwrap_or_default();
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    let cpu = flags.rsplit('\x1f').find_map(|flag| Some(flag.split_once("target-cpu=")?.1));
    // The last mention of an extension overrides what the core has by default, as in the compiler.
    let has = |extension: &str, by_default: bool| {
        let mut words = flags.rsplit(['\x1f', '=', ',']);
        let last = words.find(|word| word.strip_prefix(['+', '-']) == Some(extension));
        last.map_or(by_default, |word| word.starts_with('+'))
    };
    let (is_v7em, is_v8m) =
        (target.starts_with("thumbv7em-"), target.starts_with("thumbv8m.main-"));
    let is_of_helium = matches!(cpu, Some("cortex-m55" | "cortex-m85"));
    // Every ARMv7E-M core has DSP: the Cortex-M4 and M7. In ARMv8-M it is optional.
    let has_dsp = has("dsp", is_of_helium || matches!(cpu, Some("cortex-m33" | "cortex-m35p")));
    let settings: &[&str] = match () {
        () if is_v8m && has_dsp && has("mve", is_of_helium) => &["helium"],
        () if is_v8m && has_dsp => &["smlad", "armv8m"],
        () if is_v7em => &["smlad"],
        () if target.starts_with("aarch64-") && features.contains("neon") => &["neon"],
        () => &[],
    };
    settings.iter().for_each(|setting| println!("cargo::rustc-cfg={setting}"));
    // Only a build for speed turns small arrays into Helium's vectors.
    if settings == ["helium"] && env::var("OPT_LEVEL").is_ok_and(|level| level == "3") {
        println!("cargo::rustc-cfg=quads");
    }
}
