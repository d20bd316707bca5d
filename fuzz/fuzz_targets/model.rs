//! The model parsers, and f32 and int8 inference on whatever they accept.
//!
//! An input that starts with "STMG" is a file, so real models can seed the corpus. Any other is a
//! list of choices: a valid model in either format, then edits to it. The checksum is repaired.
#![no_main]

use stmg_core::internal::Precision;
use stmg_core::internal::int8::Products;
use stmg_core::{Architecture, Backend, Error, Image, Int8Model, Model};
use stmg_fuzz::{Style, as_version_1, damage, repair_checksum};
use stmg_generate::{Choices, model_file, novelty_file};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let choices = &mut Choices::new(input, 0);
    let style = Style::new(choices);
    let mut file = input.to_vec();
    if input.starts_with(b"STMG") {
        repair_checksum(&mut file);
    } else {
        file.resize(1 << 17, 0);
        let precision = choices.one_of(&[Precision::F32, Precision::Int8]);
        let is_plain = choices.from(0, 3) < 3;
        let write = if is_plain { model_file } else { novelty_file };
        let Some(bytes) = write(choices, precision, &mut file) else { return };
        file.truncate(bytes);
        if is_plain && choices.flag() {
            file = as_version_1(&file).unwrap_or(file);
        }
        assert!(Model::parse(&file).is_ok() || Int8Model::parse(&file).is_ok());
        damage(choices, &mut file);
    }
    if let Ok(model) = Model::parse(&file)
        && is_quick(model.architecture(), model.scratch_bytes())
    {
        style.with_image(model.architecture().input(), 0, |image| run_floats(model, image));
    }
    if let Ok(model) = Int8Model::parse(&file)
        && is_quick(model.architecture(), model.scratch_bytes())
    {
        style.with_image(model.architecture().input(), 0, |image| run_integers(model, image));
    }
});

fn is_quick(architecture: &Architecture, scratch_bytes: usize) -> bool {
    architecture.multiply_adds() <= 1 << 19
        && architecture.input().values() <= 1 << 16
        && architecture.features() <= 1 << 16
        && scratch_bytes <= 1 << 21
}

/// Any weights are allowed, so there is no right answer; but there must be one, in the stated scratch.
fn run_floats(model: Model, image: Image) {
    let classes = model.architecture().classes();
    assert_eq!(model.class_names().count(), classes);
    let mut filters = vec![0; model.narrow_bytes()];
    model.write_narrow(&mut filters).unwrap();
    let narrow = model.with_narrow(&filters).unwrap();
    for model in Backend::available().map(|backend| model.with_backend(backend)).chain([narrow]) {
        let scratch = &mut vec![0xff; model.scratch_bytes()];
        let assessed = model.assess(image, scratch);
        assert!(matches!(assessed, Ok(_) | Err(Error::NoNovelty | Error::NotFinite)));
        match model.classify(image, scratch) {
            Ok(prediction) => {
                assert!(prediction.class < classes);
                assert!((0.0..=1.0).contains(&prediction.confidence), "{prediction:?}");
            }
            Err(Error::NoClassifier) => {
                let features = &mut vec![0.0; model.architecture().features()];
                assert!(matches!(
                    model.features(image, scratch, features),
                    Ok(()) | Err(Error::NotFinite)
                ));
            }
            Err(Error::Unknown) => assert!(assessed.unwrap().unknown),
            Err(error) => assert_eq!(error, Error::NotFinite),
        }
    }
}

/// The scalar code checks each sum for overflow, and every back end must give its bits.
fn run_integers(model: Int8Model, image: Image) {
    let architecture = *model.architecture();
    assert_eq!(model.feature_scales().count(), architecture.features());
    let answers = |model: Int8Model| {
        let scratch = &mut vec![0xff; model.scratch_bytes()];
        let mut features = vec![0; architecture.features()];
        let mut scores = vec![0; architecture.classes()];
        model.features(image, scratch, &mut features).unwrap();
        let scored = model.scores(image, scratch, &mut scores);
        assert_eq!(scored.err(), scores.is_empty().then_some(Error::NoClassifier));
        (features, scores, model.assess(image, scratch).map(|found| found.novelty))
    };
    let expected = answers(model.with_scalars());
    for backend in Backend::available() {
        assert_eq!(answers(model.with_backend(backend)), expected, "{backend}");
        let products = &Products::of(backend);
        let mut filters = vec![0xff; model.prepared_bytes(products)];
        model.write_prepared(products, &mut filters).unwrap();
        assert_eq!(
            answers(model.with_prepared(products, &filters).unwrap()),
            expected,
            "{backend}"
        );
    }
    let scratch = &mut vec![0; model.scratch_bytes()];
    let _ = model.values(image, scratch, &mut [0.0]);
    let _ = model.objects(image, scratch, |it| assert!(it.class < architecture.features()));
    if let Ok(prediction) = model.classify(image, scratch) {
        assert_eq!(expected.1.iter().max(), Some(&expected.1[prediction.class]));
        assert!((0.0..=1.0).contains(&prediction.confidence), "{prediction:?}");
    }
}
