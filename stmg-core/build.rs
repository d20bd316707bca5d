//! Tells the crate whether the target is a Cortex-M with the DSP extension.
//!
//! Stable Rust does not report `target_feature = "dsp"`, so the target's name decides.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(smlad)");
    // Every ARMv7E-M core has it: the Cortex-M4 and M7. In ARMv8-M it is optional.
    if std::env::var("TARGET").is_ok_and(|target| target.starts_with("thumbv7em-")) {
        println!("cargo::rustc-cfg=smlad");
    }
}
