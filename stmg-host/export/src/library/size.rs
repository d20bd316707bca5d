//! The most flash that a library takes beside its model's weights, known before there are any.
//!
//! The prices are a least-squares fit to the sizes of seeded and trained models' libraries: all of
//! `src/*.c` under GCC 12 with `-Os`, for whichever is larger of x86-64 and a Cortex-M4 with libgcc.
//! `tests/library` holds the built libraries of both to the result.

use stmg_core::internal::Geometry;
use stmg_core::{Architecture, Shape, Signal};

use super::plan::{SHORT_PATCH, SMALL_CELL, saturates};

/// The longest side that the resizer's arithmetic allows.
const LONGEST_SIDE: usize = 1 << 14;
/// The fit is up to a fifth short.
const MARGIN_PERCENT: usize = 120;

/// The heads that a model has, beside what its architecture says.
#[derive(Clone, Copy, Debug)]
pub struct Heads {
    /// A hidden one.
    pub hidden: bool,
    /// One for novelty.
    pub novelty: bool,
}

/// A bound on a library's code, and on those of its tables that the int8 file lacks.
pub fn code_bytes(model: &Architecture, heads: Heads, signal: Option<Signal>) -> usize {
    let (channels, stages) = (model.input().channels, model.stages());
    let (input_code, input_tables) = match signal.map(|signal| signal.log_mel) {
        Some(Some(log_mel)) => (2350, 5 * log_mel.frame / 2),
        Some(None) => (1200, 16 * channels),
        None if is_a_picture(model.input()) => (1960, 0),
        None => (150, 0),
    };
    let parts = [
        (1, 1040 + input_code),
        (usize::from(model.classes() > 0), 500),
        (model.has_levels().into(), 680),
        (heads.hidden.into(), 870),
        (heads.novelty.into(), 680),
        (model.tree().others().count(), 100),
    ];
    let code = priced(parts) + model.geometries().map(|it| stage_code(&it)).sum::<usize>();
    let has_roots = stages.iter().any(|it| it.square_root || it.contrast_epsilon.is_some());
    let has_tanh = stages.iter().any(|it| saturates(it.activation));
    let scales = stages.iter().filter(|it| it.features() > 0).map(|it| it.filters).sum();
    // Each class has a pointer to its name, and a score in the self-test.
    let tables =
        [(has_roots.into(), 256), (has_tanh.into(), 194), (model.classes(), 12), (scales, 4)];
    code * MARGIN_PERCENT / 100 + input_tables + priced(tables)
}

/// Whether a camera's frames can be resized to it.
pub(crate) fn is_a_picture(shape: Shape) -> bool {
    matches!(shape.channels, 1 | 3)
        && [shape.height, shape.width].iter().all(|side| (2..=LONGEST_SIDE).contains(side))
}

fn stage_code(Geometry { stage, axes: [down, across], depth, .. }: &Geometry) -> usize {
    let positions = down.window * across.window;
    let has_small_cells = (1..=SMALL_CELL).contains(&positions);
    let signs = 1 + usize::from(stage.sign_split);
    priced([
        (1, 360),
        (stage.contrast_epsilon.is_some().into(), 350),
        (stage.unit_length.into(), 450),
        (saturates(stage.activation).into(), 200),
        ((stage.has_window() && stage.grid[0] > 0).into(), 180),
        ((stage.projection > 0).into(), 300),
        ((stage.smoothing > 0).into(), 550),
        // These loops are unrolled.
        (if *depth <= SHORT_PATCH { *depth } else { 0 }, 22),
        if has_small_cells { (signs * positions.min(4), 90) } else { (1, 270) },
    ])
}

/// Each part is a count and the bytes of one.
fn priced<const N: usize>(parts: [(usize, usize); N]) -> usize {
    parts.iter().map(|(count, bytes)| count * bytes).sum()
}
