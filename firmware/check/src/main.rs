//! The core's checks for targets whose vector instructions the desktop's tests do not reach.
//!
//! Kernels are compared with plain loops. Whole models are compared with the desktop, which the
//! core's own tests hold to a reference: built there, this program prints its answers, and built
//! for another target it embeds them from the file `$STMG_ANSWERS`. It exits with 0 if all agree.
#![cfg_attr(any(target_os = "none", target_os = "unknown"), no_std, no_main)]

mod inputs;
mod kernels;
mod models;
#[cfg(any(target_os = "none", target_os = "unknown"))]
mod target;

/// One of a model's results.
#[derive(Clone, Copy, Debug)]
enum Answer {
    /// Must be the same on every target.
    Exact(i32),
    /// Must be within the second value of the desktop's.
    Near(f32, f32),
}

#[cfg(not(any(target_os = "none", target_os = "unknown")))]
fn main() -> std::io::Result<()> {
    kernels::check();
    let mut bytes = Vec::new();
    models::run(&mut |_, answer| match answer {
        Answer::Exact(value) => bytes.extend(value.to_le_bytes()),
        Answer::Near(value, tolerance) => {
            assert!(value.is_finite() && tolerance.is_finite());
            bytes.extend(value.to_le_bytes());
        }
    });
    std::io::Write::write_all(&mut std::io::stdout(), &bytes)
}
