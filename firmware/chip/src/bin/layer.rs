//! Runs a model of one convolution layer on one interleaved image.
#![no_std]
#![no_main]

use stmg_core::{Image, Int8Model, Layout};
use stmg_firmware::{Error, Host, constant, embedded, task};

task!(layer);

fn layer(host: &mut Host) -> Result<(), Error> {
    let model = Int8Model::parse(embedded!())?;
    let mut scratch = [0; constant!("SCRATCH_BYTES")];
    let mut pixels = [0_u8; constant!("PIXELS")];
    let mut features = [0; constant!("FEATURES")];
    while host.read(&mut pixels) {
        let image = Image::new(&pixels[..], model.architecture().input(), Layout::Interleaved)?;
        host.count(|| model.features(image, &mut scratch, &mut features))?;
        host.write(&features);
    }
    Ok(())
}
