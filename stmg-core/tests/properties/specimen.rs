//! Random models and images, in the core's form and the reference's.

use proptest::prelude::*;
use stmg_core::internal::{AveragePool, Op, Tree, slots, write_weights};
use stmg_core::internal::{Draft, File, Header, Part, Precision, Section, Slot, Tag};
use stmg_core::{Activation, Architecture, Image, Layout, Model, Pool, Resize, Shape, Stage};

use crate::reference::inference::{Map, Weights};
use crate::reference::matrix;
use crate::support::{Poisoned, Random, activations, sizes};

pub const CLASS_NAMES: [&str; 3] = ["cat", "", "żółw"];

fn stages() -> impl Strategy<Value = Stage> {
    let patches = (1..=4usize, prop_oneof![3 => Just(1), 1 => 2..=3usize], 0..4usize, sizes(129));
    let pooling = (0..=3usize, [1..=3usize, 1..=3], 0..=2usize, sizes(65));
    let switches = (any::<[bool; 4]>(), [prop::bool::weighted(0.25); 3]);
    let axis = || prop::option::weighted(0.3, [1..=5usize, 1..=3, 1..=2, 0..=6, 1..=5]);
    let parts = (patches, pooling, activations(), switches, [axis(), axis()]);
    parts.prop_map(|(patches, pooling, activation, on, own_axes)| {
        let (patch, stride, padding, filters) = patches;
        let (window, grid, smoothing, projection) = pooling;
        let ([contrast, keep_contrast, sign_split, square_root], [unit_length, max, no_grid]) = on;
        let mut stage = Stage::new(patch, filters);
        stage.set_stride(stride);
        stage.set_padding(padding % patch);
        stage.activation = activation;
        stage.set_window(window);
        (stage.smoothing, stage.projection) = (smoothing, projection);
        (stage.sign_split, stage.square_root) = (sign_split, square_root);
        stage.contrast_epsilon = contrast.then_some(10.0);
        stage.keep_contrast = keep_contrast && contrast && !unit_length;
        stage.unit_length = unit_length;
        stage.pool = if max { Pool::Max } else { Pool::Sum };
        stage.grid = if no_grid { [0, 0] } else { grid };
        let mut axes = stage.axes;
        for (axis, own) in axes.iter_mut().zip(own_axes) {
            let Some([patch, dilation, stride, padding, window]) = own else { continue };
            (axis.patch, axis.dilation, axis.stride) = (patch, dilation, stride);
            (axis.padding, axis.window) = (padding % axis.extent(), axis.window.min(1) * window);
        }
        stage.axes = axes;
        stage
    })
}

/// Models of `count` stages, with every option of a stage, other ops, and branches.
pub fn architectures(count: usize) -> impl Strategy<Value = Architecture> {
    let side = 3 * count..=12 + 5 * count;
    let parts = (
        side.clone(),
        side,
        1..=5usize,
        prop::collection::vec(stages(), count),
        prop::bool::weighted(0.3),
        prop::collection::vec(
            (prop::option::weighted(0.2, [1..=3u8, 1..=3]), prop::bool::weighted(0.2)),
            count,
        ),
    );
    parts.prop_filter_map(
        "the ops must fit",
        move |(height, width, channels, stages, levels, ops)| {
            let mut tree = Tree::new(Shape::new(height, width, channels));
            for (index, (mut stage, (window, ends_branch))) in
                stages.into_iter().zip(ops).enumerate()
            {
                if let Some(window) = window {
                    tree.push::<true>(Op::AveragePool(AveragePool { window })).ok()?;
                }
                if ends_branch || index + 1 == count {
                    (stage.projection, stage.smoothing, stage.grid) =
                        (0, 0, stage.grid.map(|side| side.max(1)));
                } else {
                    let mut axes = stage.axes;
                    axes.iter_mut().for_each(|axis| axis.window = axis.window.max(1));
                    stage.axes = axes;
                }
                tree.push_stage::<true>(stage).ok()?;
            }
            let plain = Architecture::of_tree::<true>(&tree, CLASS_NAMES.len()).ok()?;
            if levels { plain.with_levels().ok() } else { Some(plain) }
        },
    )
}

/// The paper's stage, a typical pair of stages, and a wide image of sparse filtering's features.
pub fn real_sized() -> [Architecture; 3] {
    let (mut paper, mut wide) = (Stage::new(6, 130), Stage::new(5, 20));
    (paper.sign_split, wide.unit_length, wide.activation) = (true, true, Activation::SoftAbs);
    let (mut first, mut second) = (Stage::new(3, 64), Stage::new(3, 200));
    first.set_padding(1);
    (first.keep_contrast, first.sign_split) = (true, true);
    first.set_window(2);
    (first.smoothing, first.projection, first.square_root) = (1, 71, true);
    second.set_padding(1);
    (second.contrast_epsilon, second.sign_split) = (None, true);
    second.set_window(2);
    (second.grid, second.activation) = ([3, 3], Activation::SquaredRelu);
    [(32, 32, &[paper][..]), (44, 32, &[first, second]), (11, 171, &[wide])].map(
        |(height, width, stages)| {
            Architecture::new(Shape::new(height, width, 3), stages, 0).unwrap()
        },
    )
}

pub struct Specimen {
    pub weights: Weights,
    pub file: Vec<u8>,
}

impl Specimen {
    /// The weights keep each stage's values near 1, so that one tolerance suits every model.
    pub fn new(architecture: Architecture, mirror_vote: bool, random: &mut Random) -> Self {
        let mut draw = |slot, size: [usize; 2]| {
            let Slot::Stage(index, part) = slot else { return random.matrix(size, 0.1) };
            let (stage, rows) = (architecture.stages()[index], size[0] as f64);
            let on_bytes =
                architecture.tree().reads_pixels(index) && stage.contrast_epsilon.is_none();
            let window = stage.axes.map(|axis| axis.window as f64);
            let summed = f64::from(1 << stage.smoothing) * (window[0] * window[1]).sqrt();
            match part {
                Part::Filters if on_bytes => random.matrix(size, 0.01 / rows.sqrt()),
                Part::Filters => random.matrix(size, 1.5 / rows.sqrt()),
                Part::Projection => random.matrix(size, 1.0 / rows.sqrt() / summed.powi(2)),
                Part::Gain => matrix(size, |_, _| random.between(0.5, 2.0)),
                Part::RowMix | Part::ColumnMix => {
                    matrix(size, |_, _| random.between(-0.3, 1.0).max(0.0))
                }
                Part::Bias | Part::ProjectionBias => random.matrix(size, 0.5),
            }
        };
        let weights = slots(&architecture).map(|(slot, size)| (slot, draw(slot, size))).collect();
        Self::with_weights(architecture, mirror_vote, weights)
    }

    pub fn with_weights(architecture: Architecture, mirror_vote: bool, weights: Weights) -> Self {
        let (precision, resize) = (Precision::F32, Resize::Crop);
        let draft = Draft {
            header: Header { architecture, precision, mirror_vote, resize },
            class_names: &CLASS_NAMES[..architecture.classes()],
            sections: &[Section { tag: Tag::NOTES, bytes: b"notes" }],
        };
        let mut file = vec![0xff; draft.bytes()];
        let value = |slot, row: usize, column: usize| weights[&slot][row][column] as f32;
        draft.write(&mut file, |out| write_weights(&architecture, out, value)).unwrap();
        Self { weights, file }
    }

    pub fn model(&self) -> Model<'_> {
        Model::parse(&self.file).unwrap()
    }
}

/// The same model with one more head.
pub fn with_section(plain: &[u8], tag: Tag, bytes: &[u8]) -> Vec<u8> {
    let plain = File::parse(plain).unwrap();
    let class_names = &plain.class_names().collect::<Vec<_>>();
    let draft = Draft { header: plain.header, class_names, sections: &[Section { tag, bytes }] };
    let mut file = vec![0; draft.bytes()];
    draft.write(&mut file, |out| out.copy_from(&plain)).unwrap();
    file
}

/// An image of whole numbers from `darkest` to 255.
pub fn picture(shape: Shape, darkest: u8, random: &mut Random) -> Map {
    let mut value = || random.between(darkest.into(), 255.99).floor();
    matrix([shape.height, shape.width], |_, _| (0..shape.channels).map(|_| value()).collect())
}

pub fn bytes_of(picture: &Map) -> Vec<u8> {
    picture.iter().flatten().flatten().map(|&value| value as u8).collect()
}

/// The picture's features, computed in exactly the scratch that the model asks for.
pub fn features_of(model: &Model, picture: &Map, alignment: usize) -> Vec<f32> {
    let pixels = bytes_of(picture);
    let image = Image::new(&pixels[..], model.architecture().input(), Layout::Interleaved).unwrap();
    let mut out = vec![f32::NAN; model.architecture().features()];
    model.features(image, &mut Poisoned::new(model.scratch_bytes(), alignment), &mut out).unwrap();
    out
}
