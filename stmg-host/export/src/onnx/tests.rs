//! Random models with every option of a stage, run by the core and by ONNX Runtime.

use std::process::Command;
use std::{env, fs};

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use stmg_core::{Activation, Architecture, ChannelScale, Image, Layout, Pool, Resize, Stage};

use stmg_core::{LogMel, Signal, Windows};

use super::*;
use stmg_core::internal::hidden::HiddenLayout;
use stmg_core::internal::novelty::NoveltyLayout;
use stmg_core::internal::values::{Target, ValueHead};
use stmg_core::internal::{
    AveragePool, Draft, Header, ObjectHead, Op, Part, Precision, Section, Tag, Tree, write_weights,
};

const CASES: u64 = 400;
const IMAGES: usize = 3;

fn stage(random: &mut Random, is_last: bool) -> Stage {
    use Activation::{HardSigmoid, Relu, Sigmoid, SoftAbs, SquaredRelu, Tanh};
    let filters = *[1, 5, 16, 21, 70].choose(random).unwrap();
    let mut stage = Stage::new(random.random_range(1..=4), filters);
    stage.set_stride(*[1, 1, 2, 3].choose(random).unwrap());
    stage.set_padding(random.random_range(0..stage.axes[0].patch));
    stage.contrast_epsilon = random.random_bool(0.7).then_some(0.5);
    stage.unit_length = random.random_bool(0.25);
    stage.keep_contrast = stage.contrast_epsilon.is_some() && !stage.unit_length && random.random();
    stage.sign_split = random.random();
    stage.activation =
        *[Relu, Sigmoid, SoftAbs, SquaredRelu, Tanh, HardSigmoid].choose(random).unwrap();
    stage.pool = *[Pool::Sum, Pool::Max].choose(random).unwrap();
    stage.square_root = random.random();
    stage.grid = [0, 1].map(|_| random.random_range(1..=5));
    if !is_last || random.random_bool(0.3) {
        stage.set_window(random.random_range(1..=3));
    }
    if !is_last {
        stage.grid = *[stage.grid, [0, 0]].choose(random).unwrap();
        stage.smoothing = random.random_range(0..=2);
        stage.projection = *[1, 7, 16].choose(random).unwrap();
    }
    let mut axes = stage.axes;
    for axis in axes.iter_mut().take(random.random_range(0..=2)) {
        (axis.patch, axis.dilation) = (random.random_range(1..=4), random.random_range(1..=3));
        (axis.stride, axis.padding) =
            (random.random_range(1..=2), random.random_range(0..axis.extent()));
        axis.window *= random.random_range(1..=2);
    }
    stage.axes = axes;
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
        let mut tree = Tree::new(input);
        let pushed = (1..=count).try_for_each(|number| {
            if random.random_bool(0.2) {
                let window = [0, 1].map(|_| random.random_range(1..=3));
                tree.push::<true>(Op::AveragePool(AveragePool { window }))?;
            }
            let is_last = number == count || random.random_bool(0.2);
            tree.push_stage::<true>(stage(random, is_last))
        });
        let classes = *[0, 2, 3].choose(random).unwrap();
        if let Ok(found) = pushed.and_then(|()| Architecture::of_tree::<true>(&tree, classes)) {
            return if random.random_bool(0.3) { found.with_levels().unwrap() } else { found };
        }
    }
}

/// A signal whose windows have this shape, where there can be one.
fn signal(Shape { height, width, channels }: Shape) -> Signal {
    let mut log_mel = LogMel::new(4000);
    (log_mel.bands, log_mel.full_scale) = (width, 8.0);
    match height {
        1 => Signal::new(50.0, channels, width, 1),
        _ => Signal::new(4000.0, channels, height, 2).with_log_mel(log_mel),
    }
}

fn novelty_head(model: &Architecture, random: &mut Random) -> Vec<u8> {
    let features = model.features();
    let mut up_to = |most: usize| random.random_range(1..=most);
    let places = up_to(features.min(6));
    let width = up_to((features / places).min(20));
    let is_painted = model.classes() == 0
        && places * (width + 1) <= features
        && model.level_features() <= places * width
        && up_to(3) > 1;
    let layout = NoveltyLayout {
        first: features - places * (width + usize::from(is_painted)),
        is_painted,
        grid: [1, places],
        modes: up_to(3),
        worst: up_to(places),
        is_shared: up_to(2) == 1,
        ..NoveltyLayout::single(width, up_to(3) - 1)
    };
    let mut bytes = layout.head(2_f32.to_le_bytes()).to_vec();
    while bytes.len() < layout.bytes(Precision::F32) {
        bytes.extend(random.random_range(-0.5_f32..0.5).to_le_bytes());
    }
    bytes
}

fn hidden_head(architecture: &Architecture, random: &mut Random) -> Vec<u8> {
    let widths = [5, 17, 3];
    let layout = HiddenLayout::new(architecture, &widths[..random.random_range(1..=3)]).unwrap();
    let depths: Vec<_> =
        layout.layers().chain([layout.last()]).map(|it| it.depth() as f32).collect();
    let mut bytes = vec![0; layout.bytes()];
    let weight = |layer: usize, _, _| random.random_range(-1.0..1.0) / depths[layer].sqrt();
    layout.write(&mut bytes, weight);
    bytes
}

/// A target that wraps around, and one that does not.
fn value_head(features: usize, random: &mut Random) -> Vec<u8> {
    let targets = [(random.random_range(1..=3), 10.0), (0, 0.0)].map(|(harmonics, period)| {
        Target { harmonics, shift: 0, offset: 0.5, unit: 1e-3, reach: 0.0, period, mean: 0.0 }
    });
    let words = [2].into_iter().chain(targets.iter().flat_map(Target::record));
    let mut bytes = Vec::from_iter(words.flat_map(u32::to_le_bytes));
    let outputs = targets.iter().map(Target::outputs).sum();
    let means = bytes.len() + 4 * features;
    while bytes.len() < ValueHead::bytes(Precision::F32, 2, outputs, features) {
        let size = if bytes.len() < means { 1.0 } else { 1e6 };
        bytes.extend((size * random.random_range(-1.0_f32..1.0)).to_le_bytes());
    }
    bytes
}

/// A map for each of two classes of object.
fn maps() -> Architecture {
    let mut stage = Stage::new(3, 2);
    (stage.activation, stage.grid) = (Activation::Sigmoid, [7, 10]);
    Architecture::new(Shape::new(9, 12, 1), &[stage], 0).unwrap()
}

fn model_file(finds_objects: bool, random: &mut Random) -> Vec<u8> {
    let architecture = if finds_objects { maps() } else { architecture(random) };
    let record = signal(architecture.input()).record();
    let has_signal = random.random_bool(0.1) && architecture.stages()[0].contrast_epsilon.is_some();
    let (precision, mirror_vote, resize) = (Precision::F32, random.random(), Resize::Crop);
    let count = *[0, 1, architecture.input().channels].choose(random).unwrap();
    let mut scale =
        |_| ChannelScale::new(random.random_range(0.5..2.0), random.random()).to_le_bytes();
    let scales: Vec<u8> = (0..count).flat_map(&mut scale).collect();
    let for_head = &mut random.clone();
    let head = novelty_head(&architecture, for_head);
    let mut sections = vec![Section { tag: Tag::SCALES, bytes: &scales }];
    sections.extend(has_signal.then_some(Section { tag: Tag::SIGNAL, bytes: &record }));
    sections
        .extend(for_head.random_bool(0.2).then_some(Section { tag: Tag::NOVELTY, bytes: &head }));
    let hidden = hidden_head(&architecture, for_head);
    if architecture.classes() > 0 && for_head.random_bool(0.3) {
        sections.push(Section { tag: Tag::HIDDEN, bytes: &hidden });
    }
    let (values, objects) = (
        value_head(architecture.features(), for_head),
        [0.3_f32.to_bits(), 1, 2].map(u32::to_le_bytes),
    );
    if finds_objects {
        sections.push(Section { tag: Tag::OBJECTS, bytes: objects.as_flattened() });
    } else if architecture.classes() == 0 && for_head.random_bool(0.2) {
        sections.push(Section { tag: Tag::VALUES, bytes: &values });
    }
    let draft = Draft {
        header: Header { architecture, precision, mirror_vote, resize },
        class_names: &["cat", "\"é\"", "猫"][..architecture.classes()],
        sections: &sections,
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
    let size = model.signal().map_or(shape.values(), |it| it.span_samples() * it.channels);
    let images: Vec<f32> =
        (0..IMAGES * size).map(|_| random.random_range(-4i8..=4).into()).collect();
    let mut features = vec![vec![0.0; architecture.features()]; IMAGES];
    let mut scores = vec![vec![0.0; architecture.classes()]; IMAGES];
    let (mut novelty, mut heat_maps, mut values, mut objects) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (at, mut samples) in images.chunks(size).enumerate() {
        let mut pixels = samples.to_vec();
        if let Ok(signal) = model.signal() {
            let mut state = vec![0; Windows::<f32>::state_bytes(&signal)];
            let mut windows = Windows::<f32>::new(&signal, &mut state).unwrap();
            assert!(windows.push(&mut samples).unwrap());
            pixels = windows.values().into();
        }
        let image = Image::new(&pixels[..], shape, Layout::Interleaved).unwrap();
        model.features(image, &mut scratch, &mut features[at]).unwrap();
        if let Some([rows, columns]) = model.novelty_grid() {
            let mut map = vec![0.0; rows * columns];
            novelty.push([model.heat_map(image, &mut scratch, &mut map).unwrap().novelty]);
            heat_maps.push(map);
        }
        if let Some(head) = ValueHead::of(model.file()).unwrap() {
            values.push([0.0; 2]);
            head.of_floats(&features[at], &mut values[at]);
        }
        if let Some(head) = ObjectHead::of(model.file()).unwrap() {
            objects.push(Vec::new());
            head.peaks(&features[at], std::iter::repeat(1.0), |it| {
                objects[at].push([it.class as f32, it.confidence, it.x, it.y])
            });
        }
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
        "novelty": novelty,
        "heat_map": heat_maps,
        "values": values,
        "objects": objects,
    })
}

#[test]
#[ignore = "needs Python with ONNX Runtime: run tests/onnx/run"]
fn onnx_runtime_agrees_with_the_core() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..CASES {
        let mut random = Random::seed_from_u64(seed);
        let bytes = model_file(seed % 50 == 0, &mut random);
        let model = Model::parse(&bytes).unwrap();
        let path = folder.path().join(format!("{seed}.onnx"));
        fs::write(&path, to_onnx(&model)).unwrap();
        fs::write(path.with_extension("json"), answers(&model, &mut random).to_string()).unwrap();
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/onnx/compare.py");
    let python = env::var_os("PYTHON").unwrap_or("python3".into());
    assert!(Command::new(python).arg(script).arg(folder.path()).status().unwrap().success());
}
