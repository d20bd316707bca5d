//! An estimate of the instructions that int8 inference takes on a Cortex-M4.
//!
//! Each step of the core's code has a cost for each of its turns. The costs were fitted to QEMU's
//! counts of generated models, and `.ci/cross` holds the estimate to 15% of those of trained ones.

use stmg_core::{Activation, Architecture, Pool, Signal};

use stmg_core::internal::Geometry;
use stmg_core::internal::hidden::{HiddenLayout, HiddenPart};
use stmg_core::internal::novelty::NoveltyLayout;

/// As in the core: the filters of a block, and the most positions of a strip.
const BLOCK: usize = 16;
const STRIP: usize = 12;

/// For each of a novelty head's weights.
pub(crate) const HEAD_WEIGHT: usize = 18;

fn cost(each: f64, turns: &[usize]) -> f64 {
    turns.iter().fold(each, |all, &count| all * count as f64)
}

/// One pass over one sample, up to its scores.
pub(crate) fn of_pass(model: &Architecture, hidden: Option<HiddenLayout>, is_signal: bool) -> f64 {
    let classes = if hidden.is_some() { 0 } else { model.classes() };
    let input = cost(17.0, &[model.input().values(), 1 + usize::from(model.has_levels())]);
    let stages = model.geometries().map(|geometry| {
        6400.0 + responses(&geometry) + features(&geometry, classes, is_signal) + link(&geometry)
    });
    let head = hidden.iter().flat_map(HiddenLayout::parts).map(hidden_part);
    input + stages.chain(head).sum::<f64>()
}

/// One product of a hidden head, with what prepares its values and adds up its sums.
fn hidden_part(part: HiddenPart) -> f64 {
    let (shape, cell) = (part.shape, part.signs * part.channels.next_multiple_of(BLOCK));
    let (width, [rows, columns]) = (shape.width.next_multiple_of(BLOCK), shape.patch);
    let calls = [STRIP, 2].map(|count| shape.places().div_ceil(count));
    cost(14.0, &[part.grid[0], part.grid[1], cell])
        + product(calls, [rows * columns * cell, rows], width)
        + cost(8.0, &[shape.places(), width, cell.min(1)])
}

/// A novelty head, after the pass.
pub(super) fn of_head(head: &NoveltyLayout) -> f64 {
    cost(1.0, &[head.features(), head.modes, 24 + HEAD_WEIGHT * head.directions])
}

/// The front end's work from one window to the next.
pub(crate) fn of_hop(signal: &Signal) -> f64 {
    let row = signal.log_mel.map_or(50.0, |mel| {
        let transform = cost(15.5, &[mel.frame, mel.frame.ilog2() as usize]);
        transform + cost(40.0, &[mel.step]) + cost(530.0, &[mel.bands])
    });
    cost(row, &[signal.hop, signal.channels])
}

/// The values of one cell, padded.
fn outputs(geometry: &Geometry) -> usize {
    geometry.stage.filters.next_multiple_of(BLOCK) * (1 + usize::from(geometry.stage.sign_split))
}

/// `strips` products that have `pairs` pairs of rows in all. A row is `segments` runs of values.
fn product([strips, pairs]: [usize; 2], [depth, segments]: [usize; 2], filters: usize) -> f64 {
    let quads = depth.div_ceil(4);
    let calls = [strips, filters.div_ceil(BLOCK), segments, (quads / segments).div_ceil(16)];
    cost(11.1 / 2.0, &[pairs, quads, filters]) + cost(1140.0, &calls)
}

/// From patches to cells.
fn responses(geometry: &Geometry) -> f64 {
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
        cost(890.0, &[strips]) + cost(product([strips, pairs], row, filters), &[passes]);
    if !is_in_place {
        total += cost(43.4 + cost(18.6, &[run.div_ceil(4)]), &[positions, down.patch, runs]);
    }
    if has_contrast {
        total += cost(151.0 + cost(5.3, &[geometry.depth.next_multiple_of(BLOCK)]), &[positions]);
    }

    let is_plain = stage.pool == Pool::Sum && !stage.unit_length;
    let (is_four, signs) = (area == 4 && stage.sign_split, outputs(geometry) / filters);
    let (response, visit) = match stage.activation {
        Activation::Relu if is_plain && is_four && has_contrast => (26.3, 0.0),
        Activation::Relu if is_plain => (28.1, 46.2),
        Activation::SquaredRelu if is_plain && !has_contrast && is_four => (20.4, 0.0),
        Activation::SquaredRelu if is_plain && !has_contrast => (14.3, 46.2),
        Activation::Relu | Activation::SquaredRelu => (cost(67.7, &[passes]), 46.2),
        Activation::SoftAbs => (cost(67.7 + cost(21.1, &[signs]), &[passes]), 46.2),
        _ => (cost(67.7 + cost(42.2, &[signs]), &[passes]), 46.2),
    };
    total + cost(response, &[positions, filters]) + cost(visit, &[visits, filters])
}

/// From cells to scores. A picture's grid is taken to be blurred, and a signal's to be sharp.
fn features(geometry: &Geometry, classes: usize, is_signal: bool) -> f64 {
    let (stage, [rows, columns], outputs) = (&geometry.stage, geometry.cells, outputs(geometry));
    let each = cost(5.3, &[classes]) + if stage.square_root { 19.8 } else { 0.0 };
    let mut total = cost(each, &[stage.grid[0], stage.grid[1], outputs]);
    if stage.window > 0 && stage.grid[1] > 0 {
        let shares = if is_signal { 1 } else { stage.grid[1] };
        total += cost(7.0, &[rows, columns, outputs, shares]);
        total += cost(53.9, &[rows, stage.grid[1], outputs]);
    }
    total
}

/// From cells to the next stage's input.
fn link(geometry: &Geometry) -> f64 {
    let (stage, map, outputs) = (&geometry.stage, geometry.output(), outputs(geometry));
    if stage.projection == 0 {
        return 0.0;
    }
    let rows = [STRIP, 2].map(|count| map.height * map.width.div_ceil(count));
    cost(9.4, &[geometry.cells[0], geometry.cells[1], outputs, stage.smoothing])
        + cost(19.8, &[map.height, map.width, outputs, stage.square_root.into()])
        + cost(25.2, &[map.values()])
        + product(rows, [outputs, 1], stage.projection)
}
