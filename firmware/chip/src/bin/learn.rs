//! Learns filters and classes from a stream, then classifies with the model that it wrote.
#![no_std]
#![no_main]

use stmg_core::{Image, Layout, Learner, LearnerOptions, Model, Shape};
use stmg_firmware::{Error, Host, constant, embedded, task};

const OPTIONS: LearnerOptions = {
    let input = Shape::new(constant!("HEIGHT"), constant!("WIDTH"), constant!("CHANNELS"));
    let mut options = match constant!("IS_COMPACT") {
        0 => LearnerOptions::new(input, constant!("CLASSES")),
        _ => LearnerOptions::compact(input, constant!("CLASSES")),
    };
    options.patch = constant!("PATCH");
    options.filters = constant!("FILTERS");
    options.grid = [constant!("GRID_ROWS"), constant!("GRID_COLUMNS")];
    options
};
const STORAGE_BYTES: usize = checked(OPTIONS.storage_bytes());
/// 0 if the learner's own storage has room for the file.
const MODEL_BYTES: usize = match OPTIONS.can_finish(constant!("NAME_BYTES")) {
    Ok(true) => 0,
    _ => checked(OPTIONS.model_bytes(constant!("NAME_BYTES"))),
};
const HAS_FLOATS: bool = constant!("VALUE_BYTES") == 4;
const SAMPLE_BYTES: usize = OPTIONS.input.values() * constant!("VALUE_BYTES");

/// The runner has checked the options. Without it, `Learner::new` refuses them.
const fn checked(bytes: Result<usize, Error>) -> usize {
    if let Ok(bytes) = bytes { bytes } else { 0 }
}

task!(learn);

/// The input is three counts, then that many unlabelled, labelled and test samples.
fn learn(host: &mut Host) -> Result<(), Error> {
    let mut storage = [0; STORAGE_BYTES];
    let mut file = [0; MODEL_BYTES];
    let mut sample = [0.0; SAMPLE_BYTES.div_ceil(4)];
    let [unlabelled, labelled, tests] = numbers(host);

    let mut learner = Learner::new(&OPTIONS, &mut storage)?;
    for _ in 0..unlabelled {
        let image = receive(host, &mut sample)?;
        host.count(|| learner.learn_filters(image))?;
    }
    for _ in 0..labelled {
        let (image, [class]) = (receive(host, &mut sample)?, numbers(host));
        host.count(|| learner.learn_class(image, class as usize))?;
    }
    let names = str::from_utf8(embedded!()).expect("the runner gives text").lines();
    // The learner is done, so its storage serves as the model's scratch.
    let (file, scratch) = match MODEL_BYTES {
        0 => host.count(|| learner.finish(names))?,
        _ => (host.count(|| learner.write_model(names, &mut file))?, &mut storage[..]),
    };
    let model = Model::parse(file)?;
    for _ in 0..tests {
        let class = model.classify(receive(host, &mut sample)?, scratch)?.class;
        host.write(&[class as u32]);
    }
    host.write(file);
    Ok(())
}

fn receive<'a>(host: &mut Host, sample: &'a mut [f32]) -> Result<Image<'a>, Error> {
    let bytes = &mut bytemuck::cast_slice_mut::<_, u8>(sample)[..SAMPLE_BYTES];
    assert!(host.read(bytes), "the input ends early");
    if HAS_FLOATS {
        Image::new(&*sample, OPTIONS.input, Layout::Interleaved)
    } else {
        let bytes = &bytemuck::cast_slice::<_, u8>(sample)[..SAMPLE_BYTES];
        Image::new(bytes, OPTIONS.input, Layout::Interleaved)
    }
}

fn numbers<const COUNT: usize>(host: &mut Host) -> [u32; COUNT] {
    let mut numbers = [0; COUNT];
    assert!(host.read(&mut numbers), "the input ends early");
    numbers
}
