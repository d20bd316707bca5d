//! Whole models.

use proptest::prelude::*;
use stmg_core::internal::Slot;
use stmg_core::{Architecture, Backend, Error, Image, Layout, Model, Prediction, Shape, Stage};

use crate::reference::inference::{features, mirrored, scores};
use crate::reference::matrix;
use crate::specimen::{Specimen, architectures, bytes_of, features_of, picture, real_sized};
use crate::support::{Poisoned, Random, assert_close, seeded, strided};

fn check_features(architecture: Architecture, seed: u64, alignment: usize) {
    let random = &mut Random(seed);
    let specimen = Specimen::new(architecture, false, random);
    let picture = picture(architecture.input(), 0, random);
    let expected = features(&architecture, &specimen.weights, &picture);
    let file = Poisoned::copy_of(&specimen.file, alignment);
    for backend in Backend::available() {
        let model = Model::parse(&file).unwrap().with_backend(backend);
        assert_close(&features_of(&model, &picture, alignment), &expected, 1e-4, backend);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn one_stage_matches_the_reference(model in architectures(1), seed: u64, at in 0..64usize) {
        check_features(model, seed, at);
    }

    #[test]
    fn stacked_stages_match_the_reference(
        model in prop_oneof![6 => architectures(2), 2 => architectures(3), 1 => architectures(4)],
        seed: u64,
        at in 0..64usize,
    ) {
        check_features(model, seed, at);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn scores_match_the_reference(architecture in architectures(1), vote: bool, seed: u64) {
        let random = &mut Random(seed);
        let specimen = Specimen::new(architecture, vote, random);
        let picture = picture(architecture.input(), 0, random);
        let score = |view| scores(&architecture, &specimen.weights, view);
        let other = if vote { mirrored(&picture) } else { picture.clone() };
        let expected: Vec<f64> =
            score(&picture).iter().zip(score(&other)).map(|(a, b)| (a + b) / 2.0).collect();
        let top = expected.iter().copied().fold(f64::MIN, f64::max);
        let confidence = 1.0 / expected.iter().map(|score| (score - top).exp()).sum::<f64>();

        let pixels = bytes_of(&picture);
        let image = Image::new(&pixels[..], architecture.input(), Layout::Interleaved).unwrap();
        for backend in Backend::available() {
            let model = specimen.model().with_backend(backend);
            let (mut scratch, mut out) = (Poisoned::new(model.scratch_bytes(), 1), [f32::NAN; 3]);
            model.scores(image, &mut scratch, &mut out).unwrap();
            assert_close(&out, &expected, 1e-4, backend);
            let best = model.classify(image, &mut scratch).unwrap();
            assert_eq!(expected[best.class], top);
            assert_close(&[best.confidence], &[confidence], 2e-3, backend);
        }
    }

    #[test]
    fn layout_and_type_change_nothing(architecture in architectures(1), gap in 0..3usize, seed: u64) {
        let (random, shape) = (&mut Random(seed), architecture.input());
        let specimen = Specimen::new(architecture, false, random);
        let (model, picture) = (specimen.model(), picture(shape, 0, random));
        let expected = [&picture, &mirrored(&picture)].map(|view| features_of(&model, view, 0));
        let interleaved = picture.iter().map(|row| row.concat()).collect();
        let planar = matrix([shape.channels * shape.height, shape.width], |row, x| {
            picture[row % shape.height][x][row / shape.height]
        });
        let mut scratch = Poisoned::new(model.scratch_bytes(), 0);
        for (layout, rows) in [(Layout::Interleaved, interleaved), (Layout::Planar, planar)] {
            let stride = rows[0].len() + gap;
            let floats = strided(&rows, stride);
            let bytes: Vec<u8> = floats.iter().map(|&value| value as u8).collect();
            for image in [
                Image::with_row_stride(&floats[..], shape, layout, stride).unwrap(),
                Image::with_row_stride(&bytes[..bytes.len() - gap], shape, layout, stride).unwrap(),
            ] {
                for (view, expected) in [image, image.mirrored()].into_iter().zip(&expected) {
                    let mut out = vec![f32::NAN; expected.len()];
                    model.features(view, &mut scratch, &mut out).unwrap();
                    assert_eq!(&out, expected);
                }
            }
        }
    }
}

#[test]
fn models_of_real_size_match_the_reference() {
    real_sized().into_iter().for_each(|architecture| check_features(architecture, 1, 0));
}

#[test]
fn bad_calls_are_refused() {
    let shape = Shape::new(4, 5, 1);
    let architecture = Architecture::new(shape, &[Stage::new(2, 3)], 0).unwrap();
    let specimen = Specimen::new(architecture, false, &mut Random(0));
    let (model, needed) = (specimen.model(), architecture.scratch_bytes());
    let (mut scratch, mut out) = (vec![0; needed], [0.0; 12]);
    let image = |pixels, shape| Image::new(pixels, shape, Layout::Planar);
    let good = image(&[0.0f32; 20][..], shape).unwrap();
    assert_eq!(model.features(good, &mut scratch, &mut out), Ok(()));

    let too_little = model.features(good, &mut scratch[1..], &mut out);
    assert_eq!(too_little, Err(Error::Storage { needed, given: needed - 1 }));
    let too_short = model.features(good, &mut scratch, &mut out[1..]);
    assert_eq!(too_short, Err(Error::Length { buffer: "feature", expected: 12, given: 11 }));
    let given = Shape::new(5, 4, 1);
    let turned = model.features(image(&[0.0; 20], given).unwrap(), &mut scratch, &mut out);
    assert_eq!(turned, Err(Error::Shape { expected: shape, given }));
    let infinite = image(&[f32::INFINITY; 20], shape).unwrap();
    assert_eq!(model.features(infinite, &mut scratch, &mut out), Err(Error::NotFinite));
    assert_eq!(model.classify(good, &mut scratch), Err(Error::NoClassifier));
    assert!(matches!(image(&[0.0; 19], shape), Err(Error::Length { expected: 20, .. })));
}

#[test]
fn impossible_stages_are_refused_by_name() {
    let refused = |change: fn(&mut Stage)| {
        let mut stage = Stage::new(3, 4);
        change(&mut stage);
        match Architecture::new(Shape::new(8, 8, 1), &[stage], 2) {
            Err(Error::Setting { name, .. }) => name,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(refused(|stage| stage.axes[0].patch = 9), "patch");
    assert_eq!(refused(|stage| stage.axes[0].patch = usize::MAX), "patch");
    assert_eq!(refused(|stage| stage.set_stride(0)), "stride");
    assert_eq!(refused(|stage| stage.set_padding(3)), "padding");
    assert_eq!(refused(|stage| stage.filters = 0), "filters");
    assert_eq!(refused(|stage| stage.filters = usize::MAX), "filters");
    assert_eq!(refused(|stage| stage.grid = [7, 1]), "grid");
    assert_eq!(refused(|stage| stage.set_window(7)), "window");
    assert_eq!(refused(|stage| stage.smoothing = 1), "smoothing");
    assert_eq!(refused(|stage| stage.projection = 1), "projection");
    assert_eq!(refused(|stage| stage.contrast_epsilon = Some(0.0)), "contrast_epsilon");
}

#[test]
fn a_score_that_is_not_finite_is_an_error() {
    let architecture = Architecture::new(Shape::new(5, 4, 1), &[Stage::new(2, 3)], 3).unwrap();
    let pixels = bytes_of(&picture(architecture.input(), 0, &mut Random(0)));
    let image = Image::new(&pixels[..], architecture.input(), Layout::Interleaved).unwrap();
    for weight in [f64::NAN, f64::from(f32::MAX)] {
        let mut weights = Specimen::new(architecture, false, &mut Random(0)).weights;
        weights.get_mut(&Slot::Classifier).unwrap()[1].fill(weight);
        let specimen = Specimen::with_weights(architecture, false, weights);
        let (model, scratch) = (specimen.model(), &mut vec![0; architecture.scratch_bytes()]);
        assert_eq!(model.classify(image, scratch), Err(Error::NotFinite));
        assert_eq!(model.scores(image, scratch, &mut [0.0; 3]), Err(Error::NotFinite));
    }
    assert_eq!(Prediction::from_scores(&[f32::NAN; 2]).confidence, 0.0);
}
