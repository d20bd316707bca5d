//! Random models with every option of a stage, run by the core and by ONNX Runtime.

use std::process::Command;
use std::{env, fs};

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use stmg_core::internal::{Draft, Header, Part, Precision, weight_bytes, write_weights};
use stmg_core::{Activation, Architecture, Image, Layout, Pool, Resize, Stage};

use super::*;

const CASES: u64 = 400;
const IMAGES: usize = 3;

fn stage(random: &mut Random, is_last: bool) -> Stage {
    use Activation::{Relu, Sigmoid, SoftAbs, SquaredRelu, Tanh};
    let filters = *[1, 5, 16, 21, 70].choose(random).unwrap();
    let mut stage = Stage::new(random.random_range(1..=4), filters);
    stage.stride = *[1, 1, 2, 3].choose(random).unwrap();
    stage.padding = random.random_range(0..stage.patch);
    stage.contrast_epsilon = random.random_bool(0.7).then_some(0.5);
    stage.unit_length = random.random_bool(0.25);
    stage.keep_contrast = stage.contrast_epsilon.is_some() && !stage.unit_length && random.random();
    stage.sign_split = random.random();
    stage.activation = *[Relu, Sigmoid, SoftAbs, SquaredRelu, Tanh].choose(random).unwrap();
    stage.pool = *[Pool::Sum, Pool::Max].choose(random).unwrap();
    stage.square_root = random.random();
    stage.grid = [0, 1].map(|_| random.random_range(1..=5));
    if !is_last || random.random_bool(0.3) {
        stage.window = random.random_range(1..=3);
    }
    if !is_last {
        stage.grid = *[stage.grid, [0, 0]].choose(random).unwrap();
        stage.smoothing = random.random_range(0..=2);
        stage.projection = *[1, 7, 16].choose(random).unwrap();
    }
    stage
}

/// The first of a run of random shapes whose stages fit together.
fn architecture(random: &mut Random) -> Architecture {
    let (count, is_vector) = (random.random_range(1..=3), random.random_bool(0.05));
    loop {
        let [height, width] =
            [0, 1].map(|_| if is_vector { 1 } else { random.random_range(4..30) });
        let input = Shape::new(height, width, *[1, 3, 18].choose(random).unwrap());
        let count = if is_vector { 1 } else { count };
        let stages: Vec<_> = (1..=count).map(|number| stage(random, number == count)).collect();
        if let Ok(found) = Architecture::new(input, &stages, *[0, 2, 3].choose(random).unwrap()) {
            return found;
        }
    }
}

fn model_file(random: &mut Random) -> Vec<u8> {
    let architecture = architecture(random);
    let (precision, mirror_vote, resize) = (Precision::F32, random.random(), Resize::Crop);
    let draft = Draft {
        header: Header { architecture, precision, mirror_vote, resize },
        weight_bytes: weight_bytes(&architecture),
        class_names: &["cat", "\"é\"", "猫"][..architecture.classes()],
        notes: &[],
    };
    // Weights shrink with the length of their sums, so that later stages do not saturate.
    let weight = |slot, _, _| match slot {
        Slot::Stage(_, Part::Gain | Part::RowMix | Part::ColumnMix) => {
            random.random_range(0.1..1.0)
        }
        Slot::Stage(index, part) => {
            let [rows, _] = part.size(&architecture.geometry(index));
            random.random_range(-1.0..1.0) / (rows as f32).sqrt()
        }
        _ => random.random_range(-1.0..1.0),
    };
    let mut bytes = vec![0; draft.bytes()];
    draft.write(&mut bytes, |out| write_weights(&architecture, out, weight)).unwrap();
    bytes
}

/// Random images, and what the core makes of them.
fn answers(model: &Model, random: &mut Random) -> serde_json::Value {
    let (architecture, mut scratch) = (model.architecture(), vec![0; model.scratch_bytes()]);
    let shape = architecture.input();
    let images: Vec<f32> =
        (0..IMAGES * shape.values()).map(|_| random.random_range(-4i8..=4).into()).collect();
    let mut features = vec![vec![0.0; architecture.features()]; IMAGES];
    let mut scores = vec![vec![0.0; architecture.classes()]; IMAGES];
    for (at, pixels) in images.chunks(shape.values()).enumerate() {
        let image = Image::new(pixels, shape, Layout::Interleaved).unwrap();
        model.features(image, &mut scratch, &mut features[at]).unwrap();
        if architecture.classes() > 0 {
            model.scores(image, &mut scratch, &mut scores[at]).unwrap();
        }
    }
    serde_json::json!({
        "stages": format!("{:?}", architecture.stages()),
        "classes": model.class_names().collect::<Vec<_>>(),
        "images": images,
        "features": features,
        "scores": scores,
    })
}

#[test]
#[ignore = "needs Python with ONNX Runtime: run tests/onnx/run"]
fn onnx_runtime_agrees_with_the_core() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..CASES {
        let mut random = Random::seed_from_u64(seed);
        let bytes = model_file(&mut random);
        let model = Model::parse(&bytes).unwrap();
        let path = folder.path().join(format!("{seed}.onnx"));
        fs::write(&path, to_onnx(&model)).unwrap();
        fs::write(path.with_extension("json"), answers(&model, &mut random).to_string()).unwrap();
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/onnx/compare.py");
    let python = env::var_os("PYTHON").unwrap_or("python3".into());
    assert!(Command::new(python).arg(script).arg(folder.path()).status().unwrap().success());
}
