//! Checks this machine's back ends against golden files, as `stmg verify` does.
//!
//! ```sh
//! cargo run -p stmg-host --no-default-features --example verify -- fixtures/golden
//! ```

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: verify FOLDER")?);
    let verification = stmg_host::verify::verify(&folder)?;
    for check in &verification.checks {
        let (file, backend) = (&check.file, check.backend);
        println!("{file} on {backend}: {} of {} values are wrong", check.mismatches, check.values);
    }
    verification.failure(&folder).map_or(Ok(()), |error| Err(error.into()))
}
