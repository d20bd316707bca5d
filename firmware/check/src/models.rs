//! Generated models of every kind, and one that is learned.

use stmg_core::internal::Precision;
use stmg_core::{Error, Image, Int8Model, Layout, Learner, LearnerOptions, Model, Shape};
use stmg_generate::{Choices, model_file, novelty_file};

use crate::Answer;

const MODELS: u64 = 200;
/// A larger model is passed over, since all memory is on the stack.
const BYTES: usize = 1 << 17;
const FEATURES: usize = 1 << 13;

/// Gives `report` each answer, with the number of its model.
pub fn run(report: &mut dyn FnMut(u64, Answer)) {
    let ([file, scratch, narrow], pixels) = (&mut [[0; BYTES]; 3], &mut [0; 4096]);
    let mut count = 0;
    for number in 0..MODELS {
        let (choices, report) = (&mut Choices::new(&[], number), &mut |it| report(number, it));
        let precision = choices.one_of(&[Precision::F32, Precision::Int8]);
        let write = if number % 4 == 0 { novelty_file } else { model_file };
        let Some(bytes) = write(choices, precision, file) else { continue };
        pixels.fill_with(|| choices.byte());
        let ran = match precision {
            Precision::F32 => floats(&file[..bytes], pixels, [scratch, narrow], report),
            Precision::Int8 => integers(&file[..bytes], pixels, scratch, report),
        };
        assert!(matches!(ran, Ok(()) | Err(Error::Storage { .. })), "model {number}: {ran:?}");
        count += u64::from(ran.is_ok());
    }
    assert!(count > MODELS * 3 / 4, "only {count} models fit");
    learned(scratch, file, &mut |answer| report(MODELS, answer)).unwrap();
    crate::inputs::run(scratch, &mut |answer| report(MODELS + 1, answer)).unwrap();
}

fn image(pixels: &[u8], shape: Shape) -> Result<Image<'_>, Error> {
    Image::new(&pixels[..shape.values()], shape, Layout::Interleaved)
}

fn floats(
    file: &[u8],
    pixels: &[u8],
    [scratch, narrow]: [&mut [u8]; 2],
    report: &mut dyn FnMut(Answer),
) -> Result<(), Error> {
    let model = Model::parse(file)?;
    let image = image(pixels, model.architecture().input())?;
    let features = &mut [0.0; FEATURES][..model.architecture().features()];
    let too_large = Error::Storage { needed: model.narrow_bytes(), given: BYTES };
    let narrow = narrow.get_mut(..model.narrow_bytes()).ok_or(too_large)?;
    model.write_narrow(narrow)?;
    // On the narrow path, a last bit can tip a rounding to 16 bits.
    for (model, share) in [(model, 1e-3), (model.with_narrow(narrow)?, 1e-2)] {
        model.features(image, scratch, features)?;
        let largest = features.iter().fold(1.0, |largest, x| x.abs().max(largest));
        features.iter().for_each(|&feature| report(Answer::Near(feature, share * largest)));
    }
    Ok(())
}

fn integers(
    file: &[u8],
    pixels: &[u8],
    scratch: &mut [u8],
    report: &mut dyn FnMut(Answer),
) -> Result<(), Error> {
    let model = Int8Model::parse(file)?;
    let image = image(pixels, model.architecture().input())?;
    let features = &mut [0; FEATURES][..model.architecture().features()];
    let scores = &mut [0; 4][..model.architecture().classes()];
    model.features(image, scratch, features)?;
    if !scores.is_empty() {
        model.scores(image, scratch, scores)?;
    }
    features.iter().for_each(|&feature| report(Answer::Exact(feature.into())));
    scores.iter().for_each(|&score| report(Answer::Exact(score)));
    if model.novelty_grid().is_some() {
        report(Answer::Exact(model.assess(image, scratch)?.novelty.to_bits().cast_signed()));
    }
    Ok(())
}

/// Learns to tell noisy rows from noisy columns.
fn learned(
    storage: &mut [u8],
    file: &mut [u8],
    report: &mut dyn FnMut(Answer),
) -> Result<(), Error> {
    let (shape, choices) = (Shape::new(12, 12, 1), &mut Choices::new(&[], 0));
    let mut sample = |class: usize| -> [u8; 144] {
        let line = |at: usize| [at / 12, at % 12][class];
        core::array::from_fn(|at| (line(at) % 3 * 40) as u8 + choices.byte() / 2)
    };
    let mut learner = Learner::new(&LearnerOptions::new(shape, 2), storage)?;
    for step in 0..40 {
        learner.learn_filters(image(&sample(step % 2), shape)?)?;
    }
    for step in 0..20 {
        learner.learn_class(image(&sample(step % 2), shape)?, step % 2)?;
    }
    let model = Model::parse(learner.write_model(["rows", "columns"], file)?)?;
    for step in 0..20 {
        let prediction = model.classify(image(&sample(step % 2), shape)?, storage)?;
        assert_eq!(prediction.class, step % 2);
        report(Answer::Near(prediction.confidence, 0.01));
    }
    Ok(())
}
