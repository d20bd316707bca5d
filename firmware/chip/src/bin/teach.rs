//! Teaches an int8 model that lies in flash, goes on from the saved state, and scores other samples.
#![no_std]
#![no_main]

use stmg_core::{Adapter, Image, Int8Model, Layout};
use stmg_firmware::{Error, Host, constant, embedded, task};

const CLASSES: usize = constant!("CLASSES");

task!(teach);

/// The input is a count, that many samples each with a byte for its class, and then the rest.
fn teach(host: &mut Host) -> Result<(), Error> {
    let model = Int8Model::parse(embedded!())?;
    let mut scratch = [0; constant!("SCRATCH_BYTES")];
    let mut storage = [0; constant!("STORAGE_BYTES")];
    let mut flash = [0; constant!("SAVED_BYTES")];
    let (mut pixels, mut scores) = ([0_u8; constant!("PIXELS")], [0.0; CLASSES]);
    let (mut lessons, mut class) = ([0_u32], [0_u8]);
    assert!(host.read(&mut lessons));
    loop {
        // The power is cut after each lesson.
        let adapter = Adapter::resume_or_new(&model, CLASSES, &mut storage, &[&flash])?;
        loop {
            if !host.read(&mut pixels) {
                return Ok(());
            }
            let image = Image::new(&pixels[..], model.architecture().input(), Layout::Interleaved)?;
            adapter.scores(image, &mut scratch, &mut scores)?;
            if lessons[0] > 0 {
                break;
            }
            host.write(&scores);
        }
        assert!(host.read(&mut class));
        host.count(|| adapter.teach(class[0].into()))?;
        adapter.save(|state| flash.copy_from_slice(state))?;
        lessons[0] -= 1;
    }
}
