//! Classifies one image with an int8 model, in fixed memory: `classify MODEL < IMAGE`.
//!
//! IMAGE is raw planar bytes, such as a CIFAR-10 record without its label.

use std::io::Read;
use std::sync::Mutex;

use stmg_core::{Error, Image, Int8Model, Layout, Storage};

/// A static keeps it off the stack. Firmware takes the lock of its own framework.
static SCRATCH: Mutex<Storage<32_768>> = Mutex::new(Storage::new());

/// The part that goes into firmware: no heap and no `std`. There, `file` is an `include_bytes!`.
fn classify<'a>(
    file: &'a [u8],
    pixels: &[u8],
    scratch: &mut [u8],
) -> Result<(&'a str, f32), Error> {
    let model = Int8Model::parse(file)?;
    let image = Image::new(pixels, model.architecture().input(), Layout::Planar)?;
    let prediction = match model.classify(image, scratch) {
        Err(Error::Unknown) => return Ok(("unknown", 0.0)),
        other => other?,
    };
    let name = model.class_names().nth(prediction.class).unwrap_or_default();
    Ok((name, prediction.confidence))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::fs::read(std::env::args_os().nth(1).ok_or("usage: classify MODEL < IMAGE")?)?;
    let mut pixels = Vec::new();
    std::io::stdin().read_to_end(&mut pixels)?;
    let (name, confidence) =
        classify(&file, &pixels, &mut SCRATCH.lock()?).map_err(|error| error.to_string())?;
    println!("{name} {confidence:.2}");
    Ok(())
}
