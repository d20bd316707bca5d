//! Valid model files of every kind, made from a stream of choices. They are the same on any target.
#![no_std]

mod choices;
mod weights;

pub use choices::Choices;
use stmg_core::internal::{self, Draft, Header, Precision};
use stmg_core::{Activation, Architecture, Pool, Resize, Shape, Stage};

pub const CLASS_NAMES: [&str; 4] = ["cat", "", "żółw", "a \"b\""];

/// Sizes on both sides of each vector and panel.
const WIDTHS: [usize; 12] = [1, 2, 3, 4, 5, 8, 15, 16, 17, 32, 33, 65];

/// Writes a model to the start of `out`. Returns `None` if it does not fit.
pub fn model_file(choices: &mut Choices, precision: Precision, out: &mut [u8]) -> Option<usize> {
    let architecture = architecture(choices);
    let (mirror_vote, resize) = (choices.flag(), Resize::None);
    let draft = Draft {
        header: Header { architecture, precision, mirror_vote, resize },
        weight_bytes: match precision {
            Precision::F32 => internal::weight_bytes(&architecture),
            Precision::Int8 => internal::int8::weight_bytes(&architecture),
        },
        class_names: &CLASS_NAMES[..architecture.classes()],
        notes: &[],
    };
    let fill = |out: &mut [u8]| match precision {
        Precision::F32 => weights::floats(choices, &architecture, out),
        Precision::Int8 => weights::integers(choices, &architecture, out),
    };
    draft.write(out, fill).ok()
}

/// Each stage is chosen to fit the map before it.
fn architecture(choices: &mut Choices) -> Architecture {
    let input = Shape::new(choices.from(1, 20), choices.from(1, 40), choices.from(1, 4));
    let (mut stages, mut map) = ([Stage::new(1, 1); 4], input);
    let count = choices.one_of(&[1, 1, 1, 2, 2, 2, 3, 4]);
    for (index, place) in stages[..count].iter_mut().enumerate() {
        (*place, map) = stage(choices, map, index + 1 == count);
    }
    let classes = choices.one_of(&[3, 0, 1, 2, 4]);
    Architecture::new(input, &stages[..count], classes).expect("the stages fit together")
}

/// Returns the stage and the map that it gives.
fn stage(choices: &mut Choices, map: Shape, is_last: bool) -> (Stage, Shape) {
    use Activation::{Relu, Sigmoid, SoftAbs, SquaredRelu, Tanh};
    let patch = choices.from(1, 6.min(map.height).min(map.width));
    let mut stage = Stage::new(patch, choices.one_of(&WIDTHS));
    (stage.padding, stage.stride) = (choices.from(0, patch - 1), choices.one_of(&[1, 1, 2, 3]));
    stage.contrast_epsilon = choices.one_of(&[Some(10.0), Some(0.5), None]);
    stage.activation = choices.one_of(&[Relu, Relu, SquaredRelu, Sigmoid, Tanh, SoftAbs]);
    stage.pool = choices.one_of(&[Pool::Sum, Pool::Sum, Pool::Max]);
    (stage.sign_split, stage.square_root) = (choices.flag(), choices.flag());
    stage.unit_length = choices.one_of(&[false, false, false, true]);
    stage.keep_contrast = choices.flag() && stage.contrast_epsilon.is_some() && !stage.unit_length;

    let along = |size: usize| (size + 2 * stage.padding - patch) / stage.stride + 1;
    let positions = [along(map.height), along(map.width)];
    stage.window = choices.from(usize::from(!is_last), 3.min(positions[0]).min(positions[1]));
    let cells = positions.map(|count| count / stage.window.max(1));
    stage.grid = cells.map(|count| choices.from(1, count.min(4)));
    if !is_last {
        stage.smoothing = choices.from(0, 4.min(cells[0] - 1).min(cells[1] - 1));
        stage.projection = choices.one_of(&WIDTHS);
        stage.grid = choices.one_of(&[stage.grid, [0, 0]]);
    }
    (stage, Shape::new(cells[0] - stage.smoothing, cells[1] - stage.smoothing, stage.projection))
}
