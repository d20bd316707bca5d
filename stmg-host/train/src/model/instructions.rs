//! An estimate of the instructions that int8 inference takes on a Cortex-M4.
//!
//! This counts the turns of each step of the core's code, and `instruction_costs.rs` prices them.
//! `.ci/cross` holds the estimate to 15% of QEMU's counts.

use stmg_core::{Activation, Architecture, Pool, Signal};

use super::instruction_costs::{Step::*, Work, cost};
use stmg_core::internal::Geometry;
use stmg_core::internal::hidden::{HiddenLayout, HiddenPart};
use stmg_core::internal::novelty::NoveltyLayout;

/// As in the core: the filters of a block, and the most positions of a strip.
const BLOCK: usize = 16;
const STRIP: usize = 12;

/// The most weights that a novelty head gets through in these instructions.
pub(crate) fn head_weights(instructions: usize) -> usize {
    (instructions as f64 / Work::from(NoveltyWeight).instructions()) as usize
}

/// One pass over one sample, up to its scores.
pub(crate) fn of_pass(model: &Architecture, hidden: Option<HiddenLayout>, is_signal: bool) -> Work {
    let classes = if hidden.is_some() { 0 } else { model.classes() };
    let tree = model.tree();
    let branches = (0..tree.nodes().len()).filter(|&at| tree.starts_branch(at)).count();
    // An op that is no stage does about as much with each value as the input step does.
    let others: u64 = tree.others().map(|(at, ..)| tree.multiply_adds(at)).sum();
    let reads = model.input().values() * (branches + usize::from(model.has_levels()));
    let input = cost(InputValue, &[reads + others as usize]);
    let stages = model.geometries().map(|geometry| {
        responses(&geometry) + features(&geometry, classes, is_signal) + link(&geometry) + Stage
    });
    let head = hidden.iter().flat_map(HiddenLayout::parts).map(hidden_part);
    input + stages.chain(head).sum::<Work>()
}

/// One product of a hidden head, with what prepares its values and adds up its sums.
fn hidden_part(part: HiddenPart) -> Work {
    let (shape, cell) = (part.shape, part.signs * part.channels.next_multiple_of(BLOCK));
    let (width, [rows, columns]) = (shape.width.next_multiple_of(BLOCK), shape.patch);
    let calls = [STRIP, 2].map(|count| shape.places().div_ceil(count));
    cost(HiddenValue, &[part.grid[0], part.grid[1], cell])
        + product(calls, [rows * columns * cell, rows], width)
        + cost(HiddenSum, &[shape.places(), width, cell.min(1)])
}

/// A novelty head, after the pass.
pub(super) fn of_head(head: &NoveltyLayout) -> Work {
    cost(cost(NoveltyWeight, &[head.directions]) + NoveltyFeature, &[head.features(), head.modes])
}

/// The front end's work from one window to the next.
pub(crate) fn of_hop(signal: &Signal) -> Work {
    let row = signal.log_mel.map_or(LogValue.into(), |mel| {
        let transform = cost(Transform, &[mel.frame, mel.frame.ilog2() as usize]);
        transform + cost(SoundSample, &[mel.step]) + cost(MelBand, &[mel.bands])
    });
    cost(row, &[signal.hop, signal.channels])
}

/// The values of one cell, padded.
fn outputs(geometry: &Geometry) -> usize {
    geometry.stage.filters.next_multiple_of(BLOCK) * (1 + usize::from(geometry.stage.sign_split))
}

/// `strips` products that have `pairs` pairs of rows in all. A row is `segments` runs of values.
fn product([strips, pairs]: [usize; 2], [depth, segments]: [usize; 2], filters: usize) -> Work {
    let quads = depth.div_ceil(4);
    let calls = [strips, filters.div_ceil(BLOCK), segments, (quads / segments).div_ceil(16)];
    cost(ProductQuad, &[pairs, quads, filters]) + cost(ProductCall, &calls)
}

/// From patches to cells.
fn responses(geometry: &Geometry) -> Work {
    let (stage, [down, across], [rows, columns]) = (&geometry.stage, geometry.axes, geometry.cells);
    let [height, width] = [0, 1].map(|axis| geometry.span(axis, geometry.cells[axis] - 1).end);
    let (positions, area) = (height * width, down.window * across.window);
    // A visit is to one cell by one strip.
    let (strips, pairs, visits) = if (1..=STRIP).contains(&area) {
        let most = STRIP / area;
        let pairs =
            columns / most * (most * area).div_ceil(2) + (columns % most * area).div_ceil(2);
        (rows * columns.div_ceil(most), rows * pairs, rows * columns)
    } else {
        let strips = height * columns * width.div_ceil(columns).div_ceil(STRIP);
        (strips, strips * positions.div_ceil(strips).div_ceil(2), strips)
    };

    let (channels, has_contrast) = (geometry.input.channels, stage.contrast_epsilon.is_some());
    let runs = if geometry.has_unbroken_rows() { 1 } else { across.patch };
    let run = across.patch / runs * channels;
    let is_in_place =
        !has_contrast && runs == 1 && channels.is_multiple_of(2) && run.is_multiple_of(4);
    let (filters, passes) =
        (stage.filters.next_multiple_of(BLOCK), 1 + usize::from(stage.unit_length));
    let row = [geometry.depth, if is_in_place { down.patch } else { 1 }];
    let mut total =
        cost(Strip, &[strips]) + cost(product([strips, pairs], row, filters), &[passes]);
    if !is_in_place {
        total = total
            + cost(cost(PatchQuad, &[run.div_ceil(4)]) + PatchRun, &[positions, down.patch, runs]);
    }
    if has_contrast {
        let values = cost(ContrastValue, &[geometry.depth.next_multiple_of(BLOCK)]);
        total = total + cost(values + ContrastPatch, &[positions]);
    }

    let is_plain = stage.pool == Pool::Sum && !stage.unit_length;
    let (is_four, signs) = (area == 4 && stage.sign_split, outputs(geometry) / filters);
    let (response, visits) = match stage.activation {
        Activation::Relu if is_plain && is_four && has_contrast => (ReluOfFour.into(), 0),
        Activation::Relu if is_plain => (Relu.into(), visits),
        Activation::SquaredRelu if is_plain && !has_contrast && is_four => {
            (SquaredReluOfFour.into(), 0)
        }
        Activation::SquaredRelu if is_plain && !has_contrast => (SquaredRelu.into(), visits),
        Activation::Relu | Activation::SquaredRelu => (cost(GeneralResponse, &[passes]), visits),
        Activation::SoftAbs | Activation::HardSigmoid => {
            (cost(cost(SoftAbs, &[signs]) + GeneralResponse, &[passes]), visits)
        }
        _ => (cost(cost(Sigmoid, &[signs]) + GeneralResponse, &[passes]), visits),
    };
    total + cost(response, &[positions, filters]) + cost(CellVisit, &[visits, filters])
}

/// From cells to scores. A picture's grid is taken to be blurred, and a signal's to be sharp.
fn features(geometry: &Geometry, classes: usize, is_signal: bool) -> Work {
    let (stage, [rows, columns], outputs) = (&geometry.stage, geometry.cells, outputs(geometry));
    let each = cost(LinearWeight, &[classes]) + cost(SquareRoot, &[stage.square_root.into()]);
    let mut total = cost(each, &[stage.grid[0], stage.grid[1], outputs]);
    if stage.has_window() && stage.grid[1] > 0 {
        let shares = if is_signal { 1 } else { stage.grid[1] };
        total = total + cost(GridShare, &[rows, columns, outputs, shares]);
        total = total + cost(GridRow, &[rows, stage.grid[1], outputs]);
    }
    total
}

/// From cells to the next stage's input.
fn link(geometry: &Geometry) -> Work {
    let (stage, map, outputs) = (&geometry.stage, geometry.output(), outputs(geometry));
    if stage.projection == 0 {
        return Work::NONE;
    }
    let rows = [STRIP, 2].map(|count| map.height * map.width.div_ceil(count));
    cost(Smoothing, &[geometry.cells[0], geometry.cells[1], outputs, stage.smoothing])
        + cost(SquareRoot, &[map.height, map.width, outputs, stage.square_root.into()])
        + cost(ProjectedValue, &[map.values()])
        + product(rows, [outputs, 1], stage.projection)
}
