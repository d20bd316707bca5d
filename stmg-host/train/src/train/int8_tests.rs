//! Int8 models against the f32 models that they come from.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::Rng;
use stmg_core::{Activation, Architecture, Pool, Shape, Stage};

use crate::base::matrix::Matrix;
use crate::base::options::Context;
use crate::base::random::stream;
use crate::model::{Classifier, Head, Model, Notes, StageWeights, Weights};
use crate::train::calibrate::calibrate;
use stmg_core::internal::Part;
use stmg_data::{Images, Pixels};

const INPUT: Shape = Shape::new(18, 21, 3);
const CLASSES: usize = 3;

fn stages() -> impl Strategy<Value = Stage> {
    use Activation::{HardSigmoid, Relu, Sigmoid, SoftAbs, SquaredRelu, Tanh};
    let activations =
        proptest::sample::select(&[Relu, SquaredRelu, Sigmoid, Tanh, SoftAbs, HardSigmoid][..]);
    let sizes =
        (2..=3usize, 1..=2usize, 0..=1usize, 8..40usize, 0..=2usize, 0..=1usize, 4..20usize);
    (sizes, activations, any::<[bool; 7]>()).prop_map(|(sizes, activation, on)| {
        let mut stage = Stage::new(sizes.0, sizes.3);
        stage.set_stride(sizes.1);
        stage.set_padding(sizes.2);
        stage.set_window(sizes.4);
        (stage.smoothing, stage.projection, stage.activation) = (sizes.5, sizes.6, activation);
        stage.contrast_epsilon = on[0].then_some(0.5);
        stage.unit_length = on[1] && on[2];
        stage.keep_contrast = on[0] && on[3] && !stage.unit_length;
        (stage.sign_split, stage.square_root) = (on[4], on[5]);
        stage.pool = if on[6] { Pool::Max } else { Pool::Sum };
        stage
    })
}

fn architectures() -> impl Strategy<Value = Architecture> {
    proptest::collection::vec(stages(), 1..=2).prop_filter_map(
        "the stages must fit",
        |mut stages| {
            let (last, earlier) = stages.split_last_mut()?;
            (last.projection, last.smoothing) = (0, 0);
            earlier.iter_mut().for_each(|stage| stage.set_window(stage.axes[0].window.max(1)));
            Architecture::new(INPUT, &stages, CLASSES).ok()
        },
    )
}

fn byte_images(seed: u64) -> Images {
    let mut random = stream(seed, "images");
    let bytes = (0..24 * INPUT.values()).map(|_| random.random());
    Images::new(INPUT, Pixels::U8(bytes.collect())).unwrap()
}

fn float_images(seed: u64, scale: f32, offset: f32) -> Images {
    let Pixels::U8(bytes) = byte_images(seed).pixels().clone() else { unreachable!() };
    let floats = bytes.into_iter().map(|byte| offset + scale * f32::from(byte));
    Images::new(INPUT, Pixels::F32(floats.collect())).unwrap()
}

/// Random weights that keep each stage's responses near 1, on pixels up to `pixel_range`.
fn weights(architecture: &Architecture, pixel_range: f32, seed: u64) -> Weights {
    let mut random = stream(seed, "weights");
    let mut matrix = |[rows, columns]: [usize; 2], low: f32, high: f32| {
        Matrix::from_fn(rows, columns, |_, _| random.random_range(low..high))
    };
    let mut stages = Vec::new();
    for (index, geometry) in architecture.geometries().enumerate() {
        let stage = geometry.stage;
        let raw =
            if index == 0 && stage.contrast_epsilon.is_none() { pixel_range / 2.0 } else { 1.0 };
        let part = |part: Part| {
            let size = part.size(&geometry);
            let reach = 1.5 / (size[0].max(1) as f32).sqrt();
            let values = match part {
                Part::Filters => matrix(size, -reach / raw, reach / raw),
                Part::Projection => matrix(size, -reach / 8.0, reach / 8.0),
                Part::Bias | Part::ProjectionBias => matrix(size, -0.5, 0.5),
                Part::Gain | Part::RowMix | Part::ColumnMix => matrix(size, 0.2, 1.0),
            };
            (part, values)
        };
        stages.push(StageWeights { stage, parts: Part::ALL.map(part).into() });
    }
    let head = Classifier {
        class_names: ["a", "b", "c"].map(String::from).into(),
        weights: matrix([architecture.features(), CLASSES], -1.0, 1.0),
        bias: vec![3.0, -2.0, 0.5],
        mirror_vote: seed.is_multiple_of(2),
    };
    Weights {
        levels: architecture.has_levels(),
        heads: vec![Head::Linear(head)],
        ..Weights::new(INPUT, stages)
    }
}

fn calibrated(weights: &Weights, images: &Images) -> Model {
    let ranges = calibrate(weights, images, &Context::default()).unwrap();
    weights.to_model(&Notes { ranges, ..Notes::default() }).unwrap()
}

fn length(values: impl IntoIterator<Item = f32>) -> f64 {
    values.into_iter().map(|value| f64::from(value).powi(2)).sum::<f64>().sqrt()
}

/// Each stage's features are within 3%, and so are the scores, of the size of their terms.
fn assert_close(float: &Model, images: &Images) {
    let (int8, architecture) = (float.to_int8().unwrap(), float.architecture());
    assert_eq!(int8.bytes().len(), float.int8_footprint().unwrap().flash_bytes);
    let options = Context { exact: true, ..Context::default() };
    let runners = [float, &int8].map(|model| model.runner_in(&options).unwrap());
    let [exact, ours] = runners.each_ref().map(|runner| runner.features(images).unwrap());
    let mut start = 0;
    for stage in architecture.stages() {
        let own = start..start + stage.features();
        let places = || (0..exact.len()).filter(|at| own.contains(&(at % architecture.features())));
        let error = length(places().map(|at| exact[at] - ours[at]));
        let size = length(places().map(|at| exact[at]));
        assert!(error <= 0.03 * size, "the features from {start} are off by {error} in {size}");
        start = own.end;
    }
    let size = length(exact);
    let [exact, ours] = runners.map(|runner| runner.scores(images).unwrap());
    let error = length(exact.iter().zip(ours).map(|(exact, ours)| exact - ours));
    assert!(error <= 0.03 * size, "the scores are off by {error} in {size}");
}

fn two_stages() -> Architecture {
    let (mut first, mut second) = (Stage::new(3, 20), Stage::new(2, 24));
    first.set_window(2);
    (first.projection, first.square_root) = (8, true);
    (first.contrast_epsilon, second.contrast_epsilon) = (None, None);
    Architecture::new(INPUT, &[first, second], CLASSES).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_option_stays_close_on_unseen_images(architecture in architectures(), seed: u64) {
        let model = calibrated(&weights(&architecture, 255.0, seed), &byte_images(1));
        assert_close(&model, &byte_images(2));
    }
}

#[test]
fn float_data_of_any_scale_stays_close() {
    for (scale, offset) in [(1.0 / 255.0, 0.0), (1e-7, -2e-5), (40.0, -3000.0), (1.0, 0.0)] {
        let weights = weights(&two_stages(), 255.0 * scale, 1);
        let model = calibrated(&weights, &float_images(1, scale, offset));
        assert_close(&model, &float_images(2, scale, offset));
    }
}

#[test]
fn a_byte_stands_for_what_the_scale_says() {
    let floats = float_images(1, 1.5, -100.0);
    let model = calibrated(&weights(&two_stages(), 400.0, 1), &floats).to_int8().unwrap();
    let (runner, int8) = (model.runner_in(&Context::default()).unwrap(), model.int8().unwrap());
    let shared = int8.shared_input_scale().unwrap();
    assert!((1.5..2.0).contains(&shared.scale) && shared.offset <= -100.0);
    let floats = float_images(1, shared.scale, shared.offset);
    assert_eq!(runner.scores(&byte_images(1)).unwrap(), runner.scores(&floats).unwrap());
}

#[test]
fn one_far_outlier_does_not_take_the_steps_of_the_input() {
    let Pixels::F32(mut values) = float_images(1, 0.01, 0.0).pixels().clone() else {
        unreachable!()
    };
    values[100] = 1000.0;
    let images = Images::new(INPUT, Pixels::F32(values)).unwrap();
    let model = calibrated(&weights(&two_stages(), 2.55, 1), &images).to_int8().unwrap();
    assert!(model.int8().unwrap().shared_input_scale().unwrap().scale < 0.02);
}

#[test]
fn dead_filters_and_blank_samples_still_convert() {
    let mut weights = weights(&two_stages(), 255.0, 1);
    for stage in &mut weights.stages {
        for part in [Part::Filters, Part::Bias] {
            stage.parts.get_mut(&part).unwrap().each_row_mut().for_each(|row| row[3] = 0.0);
        }
    }
    assert_close(&calibrated(&weights, &byte_images(1)), &byte_images(2));
    let blank = float_images(1, 0.0, -0.5);
    assert_close(&calibrated(&weights, &blank), &blank);
}

#[test]
fn missing_or_foreign_ranges_are_refused() {
    let weights = weights(&two_stages(), 255.0, 1);
    let mut ranges = calibrate(&weights, &byte_images(1), &Context::default()).unwrap().unwrap();
    ranges.stages[1].cells.pop();
    for ranges in [None, Some(ranges)] {
        let model = weights.to_model(&Notes { ranges, ..Notes::default() }).unwrap();
        assert!(model.to_int8().unwrap_err().to_string().contains("`from`"));
    }
}
