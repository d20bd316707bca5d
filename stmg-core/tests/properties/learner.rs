//! Learning on the device: from a stream of samples to a model file.

use std::ops::Range;

use stmg_core::internal::{Part, Slot};
use stmg_core::{Error, Image, Layout, Learner, LearnerOptions, Model, Shape};

use crate::support::{Poisoned, Random};

const SHAPE: Shape = Shape::new(12, 14, 2);
const NAMES: [&str; 3] = ["level", "upright", "slanted"];
/// Of the stream's steps, the first are unlabelled.
const UNLABELLED: usize = 150;
const STEPS: usize = UNLABELLED + 45;

fn options() -> LearnerOptions {
    let mut options = LearnerOptions::new(SHAPE, 3);
    options.filters = 6;
    options
}

/// Noisy stripes of any phase, whose direction is class `index % 3`. Values are whole numbers.
fn sample(index: usize) -> Vec<f32> {
    let mut random = Random((index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let (phase, [down, across]) =
        (random.between(0.0, 6.3), [[1.3, 0.0], [0.0, 1.3], [0.9, 0.9]][index % 3]);
    let value = |at: usize| {
        let (y, x) = (at / 2 / SHAPE.width, at / 2 % SHAPE.width);
        let wave = (down * y as f64 + across * x as f64 + phase).sin();
        (128.0 + 50.0 * wave + random.between(-60.0, 60.0)).round() as f32
    };
    (0..SHAPE.values()).map(value).collect()
}

fn image(values: &[f32]) -> Image<'_> {
    Image::new(values, SHAPE, Layout::Interleaved).unwrap()
}

fn take_step(learner: &mut Learner, step: usize, image: Image) {
    match step {
        ..UNLABELLED => learner.learn_filters(image).unwrap(),
        _ => learner.learn_class(image, step % 3).unwrap(),
    }
}

fn feed(learner: &mut Learner, steps: Range<usize>) {
    steps.for_each(|step| take_step(learner, step, image(&sample(step))));
}

fn storage(offset: usize) -> Poisoned {
    Poisoned::new(options().storage_bytes().unwrap(), offset)
}

fn file_of(learner: &mut Learner) -> Vec<u8> {
    let mut file = vec![0xff; learner.options().model_bytes(NAMES.concat().len()).unwrap()];
    assert_eq!(learner.write_model(NAMES, &mut file).unwrap().len(), file.len());
    file
}

fn learned(take: impl Fn(&mut Learner, usize, Vec<f32>)) -> Vec<u8> {
    let mut storage = storage(1);
    let mut learner = Learner::new(&options(), &mut storage).unwrap();
    (0..STEPS).for_each(|step| take(&mut learner, step, sample(step)));
    file_of(&mut learner)
}

fn unbroken_run() -> Vec<u8> {
    learned(|learner, step, values| take_step(learner, step, image(&values)))
}

#[test]
fn it_learns_data_on_any_scale() {
    for (scale, shift) in [(1.0, 0.0), (1e-9, 0.0), (1e9, 0.0), (0.01, -500.0)] {
        let moved = |values: Vec<f32>| Vec::from_iter(values.iter().map(|x| x * scale + shift));
        let file = learned(|learner, step, values| take_step(learner, step, image(&moved(values))));
        let model = Model::parse(&file).unwrap();
        assert!(model.class_names().eq(NAMES));
        for index in 1000..1060 {
            let prediction = model.classify(image(&moved(sample(index))), &mut storage(0)).unwrap();
            assert_eq!(prediction.class, index % 3, "at scale {scale}");
            assert!(prediction.confidence > 0.6, "{prediction:?}");
        }
    }
}

#[test]
fn the_filters_become_stripes_of_length_one() {
    let file = unbroken_run();
    let filters = Model::parse(&file).unwrap().tensor(Slot::Stage(0, Part::Filters));
    for filter in 0..options().filters {
        let weight = |row| filters.get(row, filter);
        assert!(((0..50).map(|row| weight(row).powi(2)).sum::<f32>() - 1.0).abs() < 1e-5);
        // Both channels carry the same stripes. Random filters would give about 0, and equal ones 1.
        let agreement: f32 = (0..25).map(|at| 2.0 * weight(2 * at) * weight(2 * at + 1)).sum();
        assert!(agreement > 0.5, "filter {filter}: {agreement}");
    }
}

#[test]
fn planar_bytes_give_the_model_of_interleaved_floats() {
    let from_bytes = learned(|learner, step, values| {
        let planes = [0, 1].iter().flat_map(|&channel| values.iter().skip(channel).step_by(2));
        let bytes: Vec<_> = planes.map(|&value| value as u8).collect();
        take_step(learner, step, Image::new(&bytes[..], SHAPE, Layout::Planar).unwrap());
    });
    assert_eq!(from_bytes, unbroken_run());
}

#[test]
fn a_resumed_run_gives_the_same_model_bit_for_bit() {
    let expected = unbroken_run();
    for cut in [0, 1, 70, UNLABELLED, UNLABELLED + 1, STEPS] {
        let (mut before, mut after, mut in_place) = (storage(0), storage(13), storage(7));
        let mut learner = Learner::new(&options(), &mut before).unwrap();
        feed(&mut learner, 0..cut);
        let saved = learner.save();
        assert_eq!(Ok(saved.len()), options().state_bytes());
        in_place[..saved.len()].copy_from_slice(saved);
        let page = Poisoned::copy_of(&[saved, &[0xff; 9]].concat(), 3);
        for mut learner in [
            Learner::resume(&options(), &mut after, &page).unwrap(),
            Learner::resume_in_place(&options(), &mut in_place).unwrap(),
        ] {
            assert_eq!(learner.unlabelled_samples() + learner.labelled_samples(), cut as u32);
            feed(&mut learner, cut..STEPS);
            assert_eq!(file_of(&mut learner), expected, "cut at {cut}");
        }
    }
}

#[test]
fn writing_a_model_does_not_disturb_learning() {
    let file = learned(|learner, step, values| {
        take_step(learner, step, image(&values));
        if step >= UNLABELLED {
            file_of(learner);
        }
    });
    assert_eq!(file, unbroken_run());
}

#[test]
fn a_torn_or_foreign_state_is_refused() {
    let mut first = storage(0);
    let mut learner = Learner::new(&options(), &mut first).unwrap();
    feed(&mut learner, 0..UNLABELLED + 5);
    let old = learner.save().to_vec();
    feed(&mut learner, UNLABELLED + 5..STEPS);
    let new = learner.save();
    let refused = |options: &LearnerOptions, saved: &[u8]| {
        matches!(Learner::resume(options, &mut storage(0), saved), Err(Error::DamagedState(_)))
    };
    assert!(!refused(&options(), new));
    for at in (0..100).chain((100..new.len()).step_by(97)).chain([new.len() - 1]) {
        assert!(refused(&options(), &new[..at]));
        assert!(refused(&options(), &[&new[..at], &[!new[at]], &new[at + 1..]].concat()));
        assert!(at < 100 || refused(&options(), &[&new[..at], &old[at..]].concat()));
    }
    let mut other = options();
    other.grid.reverse();
    assert!(refused(&other, new));
}

#[test]
fn a_refused_call_changes_nothing() {
    let mut with_nan = sample(0);
    with_nan[5] = f32::NAN;
    let overflowing: Vec<_> = sample(0).iter().map(|value| value * 1e36).collect();
    let turned = Shape::new(14, 12, 2);
    let file = learned(|learner, step, values| {
        let turned = Image::new(&values[..], turned, Layout::Interleaved).unwrap();
        for bad in [image(&with_nan), image(&overflowing), turned] {
            assert!(learner.learn_filters(bad).is_err());
            assert!(learner.learn_class(bad, 0).is_err(), "step {step}");
        }
        assert!(learner.learn_class(image(&values), 3).is_err());
        take_step(learner, step, image(&values));
    });
    assert_eq!(file, unbroken_run());
}

#[test]
fn calls_out_of_order_and_wrong_names_are_refused() {
    let (mut storage, values, out) = (storage(0), sample(0), &mut [0; 8192]);
    let mut learner = Learner::new(&options(), &mut storage).unwrap();
    assert!(matches!(learner.learn_class(image(&values), 0), Err(Error::OutOfOrder(_))));
    learner.learn_filters(image(&values)).unwrap();
    assert!(matches!(learner.write_model(NAMES, out), Err(Error::OutOfOrder(_))));
    learner.learn_class(image(&values), 1).unwrap();
    assert!(matches!(learner.learn_filters(image(&values)), Err(Error::OutOfOrder(_))));
    assert!(matches!(learner.write_model(["a", "b"], out), Err(Error::Setting { .. })));
    assert!(matches!(learner.write_model(["a", "b", "a"], out), Err(Error::Setting { .. })));
    assert!(matches!(learner.write_model(NAMES, &mut out[..99]), Err(Error::Storage { .. })));
    // A class with no samples is never the answer.
    let model = Model::parse(learner.write_model(NAMES, out).unwrap()).unwrap();
    assert_eq!(model.classify(image(&sample(2)), &mut storage).unwrap().class, 1);
}

#[test]
fn flat_samples_and_no_classes_give_a_model_of_features() {
    let options = LearnerOptions::new(SHAPE, 0);
    let (mut storage, out) = (vec![0; options.storage_bytes().unwrap()], &mut [0; 8192]);
    let mut learner = Learner::new(&options, &mut storage).unwrap();
    learner.learn_filters(image(&[7.0; SHAPE.values()])).unwrap();
    let model = Model::parse(learner.write_model([], out).unwrap()).unwrap();
    let mut features = [f32::NAN; 192];
    model.features(image(&sample(0)), &mut storage, &mut features).unwrap();
    assert!(features.iter().all(|&feature| feature > 0.0));
}

#[test]
fn impossible_options_and_short_storage_are_refused() {
    let changes: [fn(&mut LearnerOptions); 12] = [
        |options| options.input = Shape::new(0, usize::MAX, 1),
        |options| *options = LearnerOptions::new(Shape::new(1, 9, 1), 2),
        |options| options.classes = 1,
        |options| options.classes = usize::MAX,
        |options| options.patch = 13,
        |options| options.filters = 60_000,
        |options| options.grid = [9, 1],
        |options| options.batch = 0,
        |options| options.batches_per_sample = 0,
        |options| options.rate = f32::NAN,
        |options| options.threshold = -1.0,
        |options| options.ridge = 0.0,
    ];
    for change in changes {
        let mut options = options();
        change(&mut options);
        assert!(matches!(options.storage_bytes(), Err(Error::Setting { .. })), "{options:?}");
    }
    let needed = options().storage_bytes().unwrap();
    let short = Learner::new(&options(), &mut storage(0)[1..]).err();
    assert_eq!(short, Some(Error::Storage { needed, given: needed - 1 }));
}

#[test]
fn a_learner_finishes_in_its_own_storage_whenever_it_says_that_it_can() {
    let (shape, mut outcomes) = (Shape::new(24, 20, 1), Vec::new());
    let pixels = Vec::from_iter((0..shape.values()).map(|at| (at * at % 251) as u8));
    let image = Image::new(&pixels[..], shape, Layout::Interleaved).unwrap();
    for classes in [2, 10, 30, 200] {
        let options = LearnerOptions::compact(shape, classes);
        let names = Vec::from_iter((0..classes).map(|class| class.to_string()));
        let (names, name_bytes) = (names.iter().map(String::as_str), names.concat().len());
        let mut storage = vec![0; options.storage_bytes().unwrap()];
        let mut learner = Learner::new(&options, &mut storage).unwrap();
        learner.learn_filters(image).and_then(|()| learner.learn_class(image, 1)).unwrap();
        let mut written = vec![0; options.model_bytes(name_bytes).unwrap()];
        let written = learner.write_model(names.clone(), &mut written).unwrap();

        let finished = learner.finish(names);
        assert_eq!(finished.is_ok(), options.can_finish(name_bytes).unwrap(), "{classes}");
        outcomes.push(finished.is_ok());
        if let Ok((file, scratch)) = finished {
            assert_eq!(file, written);
            assert_eq!(Model::parse(file).unwrap().classify(image, scratch).unwrap().class, 1);
        }
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}
