//! Scores planar images with an int8 model that lies in flash.
#![no_std]
#![no_main]

use stmg_core::{Image, Int8Model, Layout};
use stmg_firmware::{Error, Host, constant, embedded, task};

task!(classify);

fn classify(host: &mut Host) -> Result<(), Error> {
    let model = Int8Model::parse(embedded!())?;
    let mut scratch = [0; constant!("SCRATCH_BYTES")];
    let mut pixels = [0_u8; constant!("PIXELS")];
    let mut scores = [0; constant!("CLASSES")];
    while host.read(&mut pixels) {
        host.count(|| {
            let image = Image::new(&pixels[..], model.architecture().input(), Layout::Planar)?;
            model.scores(image, &mut scratch, &mut scores)
        })?;
        host.write(&scores);
    }
    Ok(())
}
