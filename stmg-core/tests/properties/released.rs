//! A learner's state that the first release saved still resumes.

use stmg_core::{Image, Layout, Learner, LearnerOptions, Model, Shape};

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
