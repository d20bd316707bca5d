//! The states that releases saved still resume.

use std::fs;
use std::path::Path;

use stmg_core::{Image, Layout, Learner, LearnerOptions, Model, Shape, Watcher, WatcherOptions};

const SHAPE: Shape = Shape::new(9, 11, 2);
const STATE: &[u8] = include_bytes!("../../../fixtures/states/v1/state.bin");
const SAMPLES: &[u8] = include_bytes!("../../../fixtures/states/v1/samples.bin");
const MODEL: &[u8] = include_bytes!("../../../fixtures/states/v1/model.stmg");

#[test]
fn a_released_state_resumes_to_the_released_model() {
    let mut options = LearnerOptions::new(SHAPE, 2);
    options.filters = 3;
    let mut storage = vec![0; options.storage_bytes().unwrap()];
    let mut learner = Learner::resume(&options, &mut storage, STATE).unwrap();
    assert_eq!((learner.unlabelled_samples(), learner.labelled_samples()), (40, 10));
    assert_eq!(learner.save(), STATE);

    let images = SAMPLES.chunks(SHAPE.values());
    let images = images.map(|pixels| Image::new(pixels, SHAPE, Layout::Interleaved).unwrap());
    for (index, image) in images.clone().enumerate() {
        learner.learn_class(image, index % 2).unwrap();
    }
    let mut file = vec![0; options.model_bytes(11).unwrap()];
    let ours = Model::parse(learner.write_model(["rows", "columns"], &mut file).unwrap()).unwrap();
    for image in images {
        let [ours, released] = [ours, Model::parse(MODEL).unwrap()].map(|model| {
            let mut scores = [0.0; 2];
            model.scores(image, &mut storage, &mut scores).unwrap();
            scores[0] - scores[1]
        });
        assert!((ours - released).abs() < 1e-3 * released.abs(), "{ours} for {released}");
    }
}

/// The release's answers for the last six samples. Every other one has another pitch.
const NOVELTIES: [f32; 6] = [0.5869017, 7.6464887, 0.31859237, 7.787157, 0.32905796, 7.801166];
/// The storage that the release asked for.
const WATCHER_BYTES: usize = 6263;

#[test]
fn a_released_watcher_resumes_from_each_step_to_the_released_alarms() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/states/watcher");
    let (samples, shape) = (fs::read(folder.join("samples.bin")).unwrap(), Shape::new(1, 24, 2));
    let mut options = WatcherOptions::new(shape);
    (options.filter_samples, options.normal_samples, options.threshold_samples) = (20, 40, 20);
    (options.filters, options.false_alarms) = (4, 0.05);
    for seen in [10, 40, 70, 80] {
        let state = fs::read(folder.join(format!("after-{seen}.bin"))).unwrap();
        let mut storage = vec![0; WATCHER_BYTES];
        let mut watcher = Watcher::resume(&options, &mut storage, &state).unwrap();
        assert!(watcher.save().len() <= state.len(), "it must fit the same slot of flash");
        let images = samples.chunks(shape.values()).skip(seen);
        let images = images.map(|pixels| Image::new(pixels, shape, Layout::Interleaved).unwrap());
        let found = Vec::from_iter(images.filter_map(|image| watcher.watch(image).unwrap()));
        assert_eq!(found.len(), NOVELTIES.len(), "after {seen}");
        for (ours, released) in found.into_iter().zip(NOVELTIES) {
            assert!((ours.novelty - released).abs() < 1e-3 * released, "after {seen}: {ours:?}");
            assert_eq!(ours.unknown, released > 1.0);
        }
    }
}
