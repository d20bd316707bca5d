//! The learner: a few samples, a saved state, edits to it under a repaired checksum, and more samples.
#![no_main]

use stmg_core::{Error, Learner, LearnerOptions, Model, Shape};
use stmg_fuzz::{Style, damage};
use stmg_generate::{CLASS_NAMES, Choices};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let choices = &mut Choices::new(input, 0);
    let options = options(choices);
    let Ok(bytes) = options.storage_bytes() else { return };
    let styles = [Style::new(choices), Style::new(choices)];
    let (cut, labelled_from) = (choices.from(0, 6), choices.from(0, 5));
    let feed = |learner: &mut Learner, steps: std::ops::Range<usize>| {
        for step in steps {
            let before = learner.save().to_vec();
            let taken = styles[step % 2].with_image(options.input, step as u64, |image| {
                match step < labelled_from {
                    true => learner.learn_filters(image),
                    false => learner.learn_class(image, step % options.classes.max(1)),
                }
            });
            assert!(taken.is_ok() || learner.save() == before, "{taken:?} changed the state");
        }
    };

    let (mut first, mut second) = (vec![0xff; bytes], vec![0xff; bytes + 1]);
    let mut unbroken = Learner::new(&options, &mut first).unwrap();
    feed(&mut unbroken, 0..cut);
    let mut saved = unbroken.save().to_vec();
    damage(choices, &mut saved);
    let is_intact = saved == unbroken.save();
    let mut resumed = match Learner::resume(&options, &mut second[1..], &saved) {
        Ok(learner) => learner,
        Err(error) => return assert!(!is_intact && matches!(error, Error::DamagedState(_))),
    };
    feed(&mut resumed, cut..6);
    if is_intact {
        feed(&mut unbroken, cut..6);
        assert!(resumed.save() == unbroken.save());
    }

    let names = &CLASS_NAMES[..options.classes];
    let mut file = vec![0; options.model_bytes(names.concat().len()).unwrap()];
    match resumed.write_model(names.iter().copied(), &mut file) {
        Ok(file) => assert!(Model::parse(file).unwrap().scratch_bytes() <= bytes),
        Err(error) => assert!(matches!(error, Error::OutOfOrder(_) | Error::NotFinite)),
    }
});

fn options(choices: &mut Choices) -> LearnerOptions {
    let input = Shape::new(choices.from(1, 12), choices.from(1, 12), choices.from(1, 3));
    let mut options = LearnerOptions::new(input, choices.one_of(&[2, 3, 4, 0]));
    options.patch = choices.from(1, options.patch);
    options.stride = choices.one_of(&[1, 1, 1, 2]);
    options.filters = choices.one_of(&[1, 2, 5, 16, 17, 65]);
    let most = if options.filters > 17 { [1, 1] } else { options.grid };
    options.grid = most.map(|most| choices.from(1, most));
    options.batch = choices.one_of(&[16, 1, 7, 97]);
    options.batches_per_sample = choices.from(1, 2);
    options.rate = choices.one_of(&[0.5, 0.5, 1e-30, 1e3, f32::MAX]);
    options.threshold = choices.one_of(&[0.5, 0.0, 10.0]);
    options.ridge = choices.one_of(&[0.5, 1e-6, 1e6]);
    options.seed = choices.byte().into();
    options
}
