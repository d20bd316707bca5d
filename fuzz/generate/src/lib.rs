//! Valid model files of every kind, made from a stream of choices. They are the same on any target.
#![no_std]

mod choices;
mod hidden;
mod novelty;
mod weights;

pub use choices::Choices;
use stmg_core::internal::{
    AveragePool, Draft, Header, Op, Precision, Section, Tag, Tree, WeightsOut,
};
use stmg_core::{Activation, Architecture, Axis, ChannelScale, Pool, Resize, Shape, Stage};

pub const CLASS_NAMES: [&str; 4] = ["cat", "", "żółw", "a \"b\""];

/// Sizes on both sides of each vector and panel.
const WIDTHS: [usize; 12] = [1, 2, 3, 4, 5, 8, 15, 16, 17, 32, 33, 65];

/// Writes a model to the start of `out`. Returns `None` if it does not fit.
pub fn model_file(choices: &mut Choices, precision: Precision, out: &mut [u8]) -> Option<usize> {
    write(choices, precision, false, out)
}

/// The same with a novelty head.
pub fn novelty_file(choices: &mut Choices, precision: Precision, out: &mut [u8]) -> Option<usize> {
    write(choices, precision, true, out)
}

fn write(
    choices: &mut Choices,
    precision: Precision,
    has_head: bool,
    out: &mut [u8],
) -> Option<usize> {
    let architecture = architecture(choices);
    let (mirror_vote, resize) = (choices.flag(), Resize::None);
    let scales = [0.5, 1.0, 3.0, 0.25].map(|scale| ChannelScale::new(scale, -3.0).to_le_bytes());
    let scaled = choices.one_of(&[0, 1, architecture.input().channels]);
    let head = &mut [0; novelty::MOST_BYTES];
    let head =
        has_head.then(|| novelty::section(choices, architecture.features(), precision, head));
    let layers = &mut [0; hidden::MOST_BYTES];
    let layers = (choices.from(0, 3) == 3)
        .then(|| hidden::section(choices, &architecture, precision, layers))
        .flatten();
    let scales = Section { tag: Tag::SCALES, bytes: &scales.as_flattened()[..8 * scaled] };
    let (mut sections, mut count) = ([scales; 4], 1);
    let limits = &mut [0; 512];
    let limits = (precision == Precision::Int8 && choices.flag())
        .then(|| weights::requantisation(choices, architecture.tree(), limits));
    let head = head.map(|bytes| Section { tag: Tag::NOVELTY, bytes });
    for section in [head, layers, limits].into_iter().flatten() {
        (sections[count], count) = (section, count + 1);
    }
    let draft = Draft {
        header: Header { architecture, precision, mirror_vote, resize },
        class_names: &CLASS_NAMES[..architecture.classes()],
        sections: &sections[..count],
    };
    let fill = |out: WeightsOut| match precision {
        Precision::F32 => weights::floats(choices, &architecture, out),
        Precision::Int8 => weights::integers(choices, &architecture, layers.is_some(), out),
    };
    draft.write(out, fill).ok()
}

/// Each stage is chosen to fit the map before it.
fn architecture(choices: &mut Choices) -> Architecture {
    let input = Shape::new(choices.from(1, 20), choices.from(1, 40), choices.from(1, 4));
    let mut tree = Tree::new(input);
    let count = choices.one_of(&[1, 1, 1, 2, 2, 2, 3, 4]);
    for index in 1..=count {
        let Shape { height, width, .. } = tree.next_input();
        if choices.from(0, 4) == 4 {
            let window = [height, width].map(|side| choices.from(1, side.min(3)) as u8);
            tree.push::<true>(Op::AveragePool(AveragePool { window })).expect("the window fits");
        }
        let is_last = index == count || choices.from(0, 4) == 4;
        tree.push_stage::<true>(stage(choices, tree.next_input(), is_last))
            .expect("the stage fits");
    }
    let classes = choices.one_of(&[3, 0, 1, 2, 4]);
    let plain = Architecture::of_tree::<true>(&tree, classes).expect("the last branch ends");
    choices.one_of(&[plain, plain, plain.with_levels().expect("the input is small")])
}

/// A stage that reads `map`, and may be the last of its branch.
fn stage(choices: &mut Choices, map: Shape, is_last: bool) -> Stage {
    use Activation::{HardSigmoid, Relu, Sigmoid, SoftAbs, SquaredRelu, Tanh};
    let mut stage = Stage::new(1, choices.one_of(&WIDTHS));
    stage.contrast_epsilon = choices.one_of(&[Some(10.0), Some(0.5), None]);
    stage.activation =
        choices.one_of(&[Relu, Relu, SquaredRelu, Sigmoid, Tanh, SoftAbs, HardSigmoid]);
    stage.pool = choices.one_of(&[Pool::Sum, Pool::Sum, Pool::Max]);
    (stage.sign_split, stage.square_root) = (choices.flag(), choices.flag());
    stage.unit_length = choices.one_of(&[false, false, false, true]);
    stage.keep_contrast = choices.flag() && stage.contrast_epsilon.is_some() && !stage.unit_length;

    let (mut axes, mut cells) = (stage.axes, [map.height, map.width]);
    let (has_window, is_square) = (!is_last || choices.from(0, 3) > 0, choices.flag());
    let shorter = map.height.min(map.width);
    for index in 0..2 {
        let (side, mut axis) = (if is_square { shorter } else { cells[index] }, axes[0]);
        let along = |axis: &Axis, side| (side + 2 * axis.padding - axis.extent()) / axis.stride + 1;
        if index == 0 || !is_square {
            axis.dilation = choices.one_of(&[1, 1, 1, 2, 3]);
            axis.patch = choices.from(1, 6.min(side.div_ceil(axis.dilation)));
            axis.padding = choices.from(0, axis.extent() - 1);
            axis.stride = choices.one_of(&[1, 1, 2, 3]);
            axis.window = if has_window { choices.from(1, 4.min(along(&axis, side))) } else { 0 };
        }
        (axes[index], cells[index]) = (axis, along(&axis, cells[index]) / axis.window.max(1));
    }
    stage.axes = axes;
    stage.grid = cells.map(|count| choices.from(1, count.min(4)));
    if !is_last {
        stage.smoothing = choices.from(0, 4.min(cells[0] - 1).min(cells[1] - 1));
        stage.projection = choices.one_of(&WIDTHS);
        stage.grid = choices.one_of(&[stage.grid, [0, 0]]);
    }
    stage
}
