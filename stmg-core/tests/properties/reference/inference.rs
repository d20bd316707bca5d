//! From pixels to features to scores.

use std::collections::HashMap;

use stmg_core::internal::{Part, Slot};
use stmg_core::{Architecture, Pool, Stage};

use super::ops::lead_to;
use super::{Matrix, activate, dot, matrix, normalise, times};

/// Row, column, channel.
pub type Map = Vec<Vec<Vec<f64>>>;
pub type Weights = HashMap<Slot, Matrix>;

pub fn scores(architecture: &Architecture, weights: &Weights, image: &Map) -> Vec<f64> {
    let features = features(architecture, weights, image);
    let classes = weights[&Slot::Classifier].iter().zip(&weights[&Slot::ClassifierBias][0]);
    classes.map(|(row, bias)| dot(row, &features) + bias).collect()
}

pub fn features(architecture: &Architecture, weights: &Weights, image: &Map) -> Vec<f64> {
    let (mut map, mut features) = (image.clone(), Vec::new());
    for (index, stage) in architecture.stages().iter().enumerate() {
        let part = |part| &weights[&Slot::Stage(index, part)];
        let root = |values: Vec<f64>| match stage.square_root {
            true => values.iter().map(|value| value.max(0.0).sqrt()).collect(),
            false => values,
        };
        map = lead_to(architecture.tree(), index, map);
        let outputs = each(patches(stage, &map), |patch| encode(stage, &part, patch));
        let mut cells = pool(stage, &outputs);
        let grid = match stage.axes[0].window {
            0 => cells.clone(),
            _ => mix(&cells, stage.grid, part(Part::RowMix), part(Part::ColumnMix)),
        };
        features.extend(grid.into_iter().flatten().flat_map(root));
        if stage.projection > 0 {
            for _ in 0..stage.smoothing {
                cells = matrix([cells.len() - 1, cells[0].len() - 1], |y, x| {
                    sum(cells[y..y + 2].iter().flat_map(|row| row[x..x + 2].to_vec()))
                });
            }
            let (projection, bias) = (part(Part::Projection), &part(Part::ProjectionBias)[0]);
            map = each(cells, |cell| sum([times(&root(cell), projection), bias.clone()]));
        } else {
            map = image.clone();
        }
    }
    if architecture.has_levels() {
        features.extend(levels(image));
    }
    features
}

/// Each channel's mean, and then the square root of each one's standard deviation.
fn levels(image: &Map) -> Vec<f64> {
    let pixels = image.concat();
    let share = 1.0 / pixels.len() as f64;
    let means = scaled(&sum(pixels.clone()), share);
    let squares =
        |pixel: &Vec<f64>| pixel.iter().zip(&means).map(|(x, mean)| (x - mean).powi(2)).collect();
    let variances = scaled(&sum(pixels.iter().map(squares)), share);
    [means, variances.iter().map(|variance| variance.powf(0.25)).collect()].concat()
}

pub fn mirrored(image: &Map) -> Map {
    image.iter().map(|row| row.iter().rev().cloned().collect()).collect()
}

/// The patch at each position. Padding repeats the edge.
pub fn patches<T: Clone>(stage: &Stage, map: &[Vec<Vec<T>>]) -> Vec<Vec<Vec<T>>> {
    let (axes, sides) = (stage.axes, [map.len(), map[0].len()]);
    let inside = |axis: usize, position: usize, pixel: usize| {
        let at = position * axes[axis].stride + pixel * axes[axis].dilation;
        at.saturating_sub(axes[axis].padding).min(sides[axis] - 1)
    };
    let positions = |axis: usize| {
        let reach = (axes[axis].patch - 1) * axes[axis].dilation;
        (0..sides[axis] + 2 * axes[axis].padding - reach).step_by(axes[axis].stride).len()
    };
    matrix([0, 1].map(positions), |y, x| {
        let pixel = |dy, dx| map[inside(0, y, dy)][inside(1, x, dx)].clone();
        matrix(axes.map(|axis| axis.patch), pixel).concat().concat()
    })
}

fn encode<'a>(stage: &Stage, part: &impl Fn(Part) -> &'a Matrix, mut patch: Vec<f64>) -> Vec<f64> {
    let deviation = stage.contrast_epsilon.map(|epsilon| normalise(&mut patch, epsilon.into()));
    let responses = times(&patch, part(Part::Filters));
    let mut outputs = Vec::new();
    for (bias, sign) in part(Part::Bias).iter().zip([1.0, -1.0]) {
        let output = |(z, bias)| activate(stage.activation, sign * z + bias).0;
        outputs.extend(responses.iter().zip(bias).map(output));
    }
    if stage.unit_length {
        outputs.iter_mut().zip(part(Part::Gain).concat()).for_each(|(value, gain)| *value *= gain);
        return scaled(&outputs, 1.0 / (dot(&outputs, &outputs) + 1e-8).sqrt());
    }
    scaled(&outputs, deviation.filter(|_| stage.keep_contrast).map_or(1.0, f64::sqrt))
}

fn pool(stage: &Stage, outputs: &Map) -> Map {
    let sides = [outputs.len(), outputs[0].len()];
    let cell_of = |axis: usize, position: usize| match stage.axes[axis].window {
        0 => position * stage.grid[axis] / sides[axis],
        window => position / window,
    };
    let cells = if !stage.has_window() {
        stage.grid
    } else {
        [0, 1].map(|axis| sides[axis] / stage.axes[axis].window)
    };
    matrix(cells, |row, column| {
        let within = |axis, cell| (0..sides[axis]).filter(move |&at| cell_of(axis, at) == cell);
        let members = within(0, row).flat_map(|y| within(1, column).map(move |x| (y, x)));
        let members = members.map(|(y, x)| outputs[y][x].clone());
        if stage.pool == Pool::Max { merge(members, f64::max) } else { sum(members) }
    })
}

fn mix(cells: &Map, grid: [usize; 2], rows: &Matrix, columns: &Matrix) -> Map {
    matrix(grid, |row, column| {
        let share = |y: usize, x: usize| scaled(&cells[y][x], rows[y][row] * columns[x][column]);
        sum(matrix([rows.len(), columns.len()], share).concat())
    })
}

fn each(map: Map, f: impl Fn(Vec<f64>) -> Vec<f64>) -> Map {
    map.into_iter().map(|row| row.into_iter().map(&f).collect()).collect()
}

fn scaled(values: &[f64], factor: f64) -> Vec<f64> {
    values.iter().map(|value| value * factor).collect()
}

fn sum(vectors: impl IntoIterator<Item = Vec<f64>>) -> Vec<f64> {
    merge(vectors, |a, b| a + b)
}

fn merge(vectors: impl IntoIterator<Item = Vec<f64>>, f: fn(f64, f64) -> f64) -> Vec<f64> {
    let pairwise = |a: Vec<f64>, b| a.into_iter().zip(b).map(|(a, b)| f(a, b)).collect();
    vectors.into_iter().reduce(pairwise).unwrap()
}
