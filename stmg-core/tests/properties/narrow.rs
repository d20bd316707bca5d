//! The 16-bit path and its bound.

use proptest::prelude::*;
use proptest::sample::select;
use stmg_core::internal::{Node, Tree};
use stmg_core::internal::{Part, Slot, narrow_error_bound};
use stmg_core::{Architecture, Backend, Image, Layout, Pool, Shape, Stage};

use crate::reference::inference::{Map, features, patches};
use crate::reference::{column, length, normalise};
use crate::specimen::{Specimen, architectures, picture, real_sized};
use crate::support::{Poisoned, Random, assert_close, seeded, sizes};

fn narrow_features(specimen: &Specimen, backend: Backend, picture: &Map) -> Vec<f32> {
    let model = specimen.model().with_backend(backend);
    let mut filters = Poisoned::new(model.narrow_bytes(), 3);
    model.write_narrow(&mut filters).unwrap();
    let model = model.with_narrow(&filters).unwrap();
    let pixels: Vec<f32> = picture.iter().flatten().flatten().map(|&value| value as f32).collect();
    let image = Image::new(&pixels[..], model.architecture().input(), Layout::Interleaved).unwrap();
    let mut out = vec![f32::NAN; model.architecture().features()];
    model.features(image, &mut Poisoned::new(model.scratch_bytes(), 5), &mut out).unwrap();
    out
}

proptest! {
    #![proptest_config(seeded(150))]

    /// Neither ReLU nor a maximum adds to an error. Cells of one position take the plain product,
    /// and larger ones Winograd's where the patch suits it.
    #[test]
    fn responses_stay_within_the_bound(
        (patch, channels, filters) in (select(&[1, 2, 3, 3, 3, 4, 5, 6, 6, 7, 9][..]), sizes(33), sizes(65)),
        cell in select(&[[1, 1], [2, 2], [2, 2], [4, 2], [3, 6]][..]),
        [contrast, fractions, edge]: [bool; 3],
        darkest in select(&[0u8, 200, 250, 254, 255][..]),
        seed: u64,
    ) {
        let (random, mut stage) = (&mut Random(seed), Stage::new(patch, filters));
        (stage.sign_split, stage.grid, stage.pool) = (true, [2, 3], Pool::Max);
        stage.contrast_epsilon = contrast.then_some(10.0);
        let shape = Shape::new(patch + 2 * cell[0] - 1, patch + 3 * cell[1] - 1, channels);
        let architecture = Architecture::new(shape, &[stage], 0).unwrap();
        let mut picture = picture(shape, darkest, random);
        if edge {
            picture[0].iter_mut().for_each(|pixel| pixel.fill(0.0));
        }
        if fractions {
            picture.iter_mut().flatten().flatten().step_by(3).for_each(|value| *value -= 0.375);
        }
        let mut patches = patches(&stage, &picture).concat();
        if contrast {
            patches.iter_mut().for_each(|patch| _ = normalise(patch, 10.0));
        }
        let values = patches[0].len();
        let longest = match contrast {
            true => (values as f64).sqrt(),
            false => patches.iter().map(|patch| length(patch)).fold(0.0, f64::max),
        };

        // A filter that is a patch gives the largest possible sum, and a dead one has no length.
        let mut weights = Specimen::new(architecture, false, random).weights;
        let bank = weights.get_mut(&Slot::Stage(0, Part::Filters)).unwrap();
        for (row, &value) in bank.iter_mut().zip(&patches[0]) {
            (row[filters - 1], row[0]) = (0.0, f64::from(value as f32));
        }
        let lengths: Vec<f64> = (0..filters).map(|filter| length(&column(bank, filter))).collect();
        let specimen = Specimen::with_weights(architecture, false, weights);
        let expected = features(&architecture, &specimen.weights, &picture);
        let bound = f64::from(narrow_error_bound(values)) * longest;
        for backend in Backend::available() {
            let actual = narrow_features(&specimen, backend, &picture);
            for (at, (&actual, expected)) in actual.iter().zip(&expected).enumerate() {
                let error = (f64::from(actual) - expected).abs();
                let allowed = bound * lengths[at % filters] + 1e-6 * expected;
                assert!(error <= allowed, "{backend}: {actual} is not {expected} ± {allowed}");
            }
        }
    }

    #[test]
    fn whole_models_stay_close(architecture in (1..=2usize).prop_flat_map(architectures), seed: u64) {
        // A root or a division by a short length magnifies a small error without limit.
        let mut tree = Tree::new(architecture.input());
        for &node in architecture.tree().nodes() {
            match node {
                Node::Op(op) => tree.push::<true>(op).unwrap(),
                Node::Stage(index) => {
                    let mut stage = architecture.stages()[usize::from(index)];
                    stage.square_root = false;
                    stage.unit_length &= stage.filters > 15;
                    tree.push_stage::<true>(stage).unwrap();
                }
            }
        }
        let architecture = Architecture::of_tree::<true>(&tree, 0).unwrap();
        let random = &mut Random(seed);
        let specimen = Specimen::new(architecture, false, random);
        let picture = picture(architecture.input(), 0, random);
        let expected = features(&architecture, &specimen.weights, &picture);
        for backend in Backend::available() {
            assert_close(&narrow_features(&specimen, backend, &picture), &expected, 2e-3, backend);
        }
    }
}

/// These take Winograd's form, with several strips, bands and cells of odd sides.
#[test]
fn models_of_real_size_stay_close() {
    for architecture in real_sized() {
        let random = &mut Random(2);
        let specimen = Specimen::new(architecture, false, random);
        let picture = picture(architecture.input(), 0, random);
        let expected = features(&architecture, &specimen.weights, &picture);
        for backend in Backend::available() {
            assert_close(&narrow_features(&specimen, backend, &picture), &expected, 1e-3, backend);
        }
    }
}
