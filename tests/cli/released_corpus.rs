//! The host has kernels and memory of its own, so it too must run `fixtures/corpus`. The core's
//! test holds the core to the stored answers, and this one holds the host to the core.

// The answers are for the core's test.
#[expect(dead_code)]
#[path = "../../stmg-core/tests/corpus/stored.rs"]
mod stored;

use rand::Rng;
use stmg_core::{Image, Int8Model, Layout};
use stmg_host::data::{Images, Pixels};
use stmg_host::{Backend, Model, RunOptions};

use crate::support::random;

fn features_in_the_core(file: &[u8], image: Image) -> Vec<f32> {
    if let Ok(model) = Int8Model::parse(file) {
        let mut features = vec![0; model.architecture().features()];
        model.features(image, &mut vec![0; model.scratch_bytes()], &mut features).unwrap();
        let scaled = features.into_iter().zip(model.feature_scales());
        return scaled.map(|(feature, scale)| f32::from(feature) * scale).collect();
    }
    let model = stmg_core::Model::parse(file).unwrap();
    let mut features = vec![0.0; model.architecture().features()];
    model.features(image, &mut vec![0; model.scratch_bytes()], &mut features).unwrap();
    features
}

#[test]
fn the_host_opens_every_model_and_gives_the_cores_features() {
    let mut random = random(0);
    for stored::Stored { name, file, .. } in stored::corpus() {
        let model = Model::from_bytes(&file).unwrap_or_else(|error| panic!("{name}: {error}"));
        let shape = model.architecture().input();
        let pixels: Vec<u8> = (0..shape.values()).map(|_| random.random()).collect();
        let image = Image::new(&pixels[..], shape, Layout::Interleaved).unwrap();
        let core = features_in_the_core(&file, image);
        let largest = core.iter().fold(0.0, |most, it| it.abs().max(most));
        let slack = if Int8Model::parse(&file).is_ok() { 0.0 } else { 1e-4 * largest };
        let images = Images::new(shape, Pixels::U8(pixels)).unwrap();
        for backend in Backend::available() {
            let mut options = RunOptions::default();
            (options.backend, options.exact) = (backend, true);
            let ours = model.runner(&options).unwrap().features(&images).unwrap();
            let wrong =
                ours.iter().zip(&core).position(|(a, b)| !(0.0..=slack).contains(&(a - b).abs()));
            assert_eq!((ours.len(), wrong), (core.len(), None), "{name} on {backend}");
        }
    }
}
