//! Int8 inference as `docs/format.md` states it: whole maps, and 64 bits for everything.

use std::collections::HashMap;

use stmg_core::internal::Geometry;
use stmg_core::internal::int8::Table;
use stmg_core::{Activation, Architecture, Pool};

use super::inference::patches;
use super::matrix;
use super::ops::lead_to;

/// Rows, columns, channels.
pub type Map = Vec<Vec<Vec<i64>>>;
/// One stage's tables.
pub type Tables = HashMap<Table, Vec<Vec<i64>>>;

/// The limit of the map that a stage gives, and its multipliers.
pub type Requantisation = (i64, Vec<i64>);

fn saturate(value: i64, bits: u32) -> i64 {
    value.clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1)
}

fn round(value: i64, bits: i64) -> i64 {
    (value + (1 << bits >> 1)) >> bits
}

fn root(value: i64) -> i64 {
    (256 * value.max(0)).isqrt()
}

fn tanh(argument: i64) -> i64 {
    let at = |step: i64| (32_767.0 * (step as f64 / 16.0).tanh()).round() as i64;
    let size = argument.abs().min((6 << 19) - 1);
    let (low, high) = (at(size >> 15), at((size >> 15) + 1));
    argument.signum() * (low + (((high - low) * (size % (1 << 15))) >> 15))
}

fn product_limit(depth: usize) -> i64 {
    ((1 << 23) / depth as i64).min(32_767)
}

pub fn input_limit(geometry: &Geometry) -> i64 {
    let squares = ((1 << 30) / geometry.depth as i64).isqrt();
    match geometry.stage.contrast_epsilon {
        Some(_) => product_limit(geometry.depth).min(squares),
        None => product_limit(geometry.depth),
    }
}

/// The shift and the gain of a patch's responses, and its kept contrast.
fn contrast(patch: &[i64], limit: i64, epsilon: i64) -> [i64; 3] {
    let (n, sum) = (patch.len() as i64, patch.iter().sum::<i64>());
    let spread = n * patch.iter().map(|x| x * x).sum::<i64>() - sum * sum + epsilon;
    let exponent = |value: i64| (i64::from(value.ilog2()) - 13).div_euclid(2);
    let (e, top) = (exponent(spread), exponent((n * limit).pow(2) + epsilon));
    let deviation = root(((i128::from(spread) << 14) >> (14 + 2 * e)) as i64);
    let gain = (((1 << 28) / (2 * deviation + 1)) << 7) >> (7 + e.min(4));
    [(e - 4).max(0), gain, 8 * root((8 * deviation) >> (top - e))]
}

/// One patch's outputs.
fn encode(geometry: &Geometry, limit: i64, tables: &Tables, patch: &[i64]) -> Vec<i64> {
    let (stage, epsilon) = (&geometry.stage, &tables[&Table::Epsilon][0]);
    let [shift, gain, kept] = match stage.contrast_epsilon {
        Some(_) => contrast(patch, limit, epsilon[0]),
        None => [0, 1, 0],
    };
    let output = |output: usize| {
        let (sign, filter) = (output / stage.filters, output % stage.filters);
        let sum: i64 = patch.iter().zip(&tables[&Table::Filters]).map(|(x, w)| x * w[filter]).sum();
        let response = ((sum >> shift) * gain) >> tables[&Table::ResponseShift][0][filter];
        let z = tables[&Table::Bias][sign][filter] + [response, -response][sign];
        let weight = match (stage.unit_length, stage.keep_contrast) {
            (true, _) => tables[&Table::Gain][sign][filter],
            (_, true) => kept,
            _ => 1 << 15,
        };
        let argument = || saturate(z, 16) * tables[&Table::Slope][0][filter];
        let positive = z.clamp(0, 32_767);
        match stage.activation {
            Activation::Relu => positive * weight,
            Activation::SquaredRelu => positive * ((positive * weight) >> 15),
            Activation::SoftAbs => z.abs().clamp(1, 32_767) * weight,
            Activation::Tanh => tanh(argument()) * weight,
            Activation::Sigmoid => (tanh(argument()) + 32_767) / 2 * weight,
            Activation::HardSigmoid => ((argument() >> 5) + 16_384).clamp(0, 32_767) * weight,
            other => unreachable!("{other:?} has no reference"),
        }
    };
    let outputs: Vec<i64> = (0..stage.outputs()).map(output).collect();
    if !stage.unit_length {
        return outputs;
    }
    let squares = outputs.iter().map(|output| (output >> 7).pow(2)).sum::<i64>() + epsilon[1];
    let length = (squares.isqrt() + 1) << 7;
    let shift = length.ilog2().saturating_sub(14);
    outputs.iter().map(|output| (output >> shift) * ((1 << 30) / (length >> shift))).collect()
}

fn cells(geometry: &Geometry, limit: i64, tables: &Tables, map: &Map) -> Map {
    let stage = &geometry.stage;
    let patches = patches(stage, map);
    let outputs =
        matrix(geometry.positions, |y, x| encode(geometry, limit, tables, &patches[y][x]));
    let largest = geometry.span(0, 0).len() * geometry.span(1, 0).len();
    matrix(geometry.cells, |row, column| {
        let pooled = |output: usize| {
            let rows = outputs[geometry.span(0, row)].iter();
            let values = rows.flat_map(|row| &row[geometry.span(1, column)]).map(|at| at[output]);
            let pooled = match stage.pool {
                Pool::Max => values.max().unwrap(),
                _ => values.map(|value| value >> largest.next_power_of_two().ilog2()).sum(),
            };
            saturate(round(pooled, tables[&Table::CellShift][0][output % stage.filters]), 16)
        };
        (0..stage.outputs()).map(pooled).collect()
    })
}

fn mix(geometry: &Geometry, tables: &Tables, cells: &Map) -> Map {
    let stage = &geometry.stage;
    matrix(stage.grid, |grid_row, grid_column| {
        let feature = |output: usize| {
            cells.iter().zip(&tables[&Table::RowMix]).fold(0, |feature, (row, weights)| {
                let columns = row.iter().zip(&tables[&Table::ColumnMix][grid_column]);
                let mixed = columns.map(|(cell, weight)| cell[output] * weight).sum();
                let mixed = round(mixed, tables[&Table::MixShift][0][output % stage.filters]);
                saturate(feature + round(saturate(mixed, 20) * weights[grid_row], 12), 16)
            })
        };
        (0..stage.outputs()).map(feature).collect()
    })
}

fn link(
    geometry: &Geometry,
    (next_limit, multipliers): &Requantisation,
    tables: &Tables,
    mut cells: Map,
) -> Map {
    let stage = &geometry.stage;
    for _ in 0..stage.smoothing {
        cells = matrix([cells.len() - 1, cells[0].len() - 1], |y, x| {
            let pair = |y: usize, at: usize| round(cells[y][x][at] + cells[y][x + 1][at], 1);
            (0..stage.outputs()).map(|at| (pair(y, at) + pair(y + 1, at)) >> 1).collect()
        });
    }
    let limit = product_limit(stage.outputs() / stage.filters * stage.filters.next_multiple_of(16));
    matrix([cells.len(), cells[0].len()], |y, x| {
        let value = |&cell: &i64| if stage.square_root { root(cell) } else { cell };
        let channel = |channel: usize| {
            let terms = cells[y][x].iter().map(value).zip(&tables[&Table::Projection]);
            let sum: i64 = terms.map(|(value, w)| value.clamp(-limit, limit) * w[channel]).sum();
            let sum = sum + tables[&Table::ProjectionBias][0][channel];
            let shifted = saturate(sum >> tables[&Table::ProjectionShift][0][channel], 16);
            ((shifted * multipliers[channel]) >> 14).clamp(-next_limit, *next_limit)
        };
        (0..stage.projection).map(channel).collect()
    })
}

/// Each channel's level, and then each one's spread.
fn levels(picture: &Map) -> Vec<i64> {
    let pixels = picture.concat();
    let n = pixels.len() as i64;
    let total =
        |channel: usize, power| pixels.iter().map(|pixel| pixel[channel].pow(power)).sum::<i64>();
    let level = |channel| (128 * total(channel, 1) + n / 2) / n;
    let spread = |channel| {
        let variance = (n * total(channel, 2) - total(channel, 1).pow(2)) / n * (1 << 16) / n;
        (variance.isqrt() << 12).isqrt()
    };
    let channels = 0..pixels[0].len();
    channels.clone().map(level).chain(channels.map(spread)).collect()
}

/// Each stage's features, and then any levels, from a map of bytes.
pub fn features(
    architecture: &Architecture,
    stages: &[Tables],
    stored: Option<&[Requantisation]>,
    picture: &Map,
) -> Vec<Vec<i64>> {
    let centred = |y: usize, x: usize| picture[y][x].iter().map(|byte| byte - 128).collect();
    let pixels = matrix([picture.len(), picture[0].len()], centred);
    let (mut map, mut limit) = (pixels.clone(), 128);
    let mut features = Vec::new();
    for (index, (geometry, tables)) in architecture.geometries().zip(stages).enumerate() {
        map = lead_to(architecture.tree(), index, map);
        let (stage, cells) = (geometry.stage, cells(&geometry, limit, tables, &map));
        let grid = if !stage.has_window() { cells.clone() } else { mix(&geometry, tables, &cells) };
        let finish = |value| if stage.square_root { root(value) } else { value };
        features.push(grid.into_iter().flatten().flatten().map(finish).collect());
        (map, limit) = (pixels.clone(), 128);
        if stage.projection > 0 {
            let widest =
                (input_limit(&architecture.geometry(index + 1)), vec![1 << 14; stage.projection]);
            let own = stored.map_or(&widest, |stored| &stored[index]);
            (map, limit) = (link(&geometry, own, tables, cells), own.0);
        }
    }
    features.push(if architecture.has_levels() { levels(picture) } else { Vec::new() });
    features
}

/// The classifier's sum for one class, before its shift and bias, without the levels.
pub fn class_sum(stages: &[Tables], features: &[Vec<i64>], class: usize) -> i64 {
    let with_features = stages.iter().zip(features).filter(|(_, features)| !features.is_empty());
    let terms = with_features.flat_map(|(tables, features)| {
        let gains = tables[&Table::ClassGain].iter().flatten().cycle();
        let scaled = features.iter().zip(gains).map(|(f, gain)| saturate(round(f * gain, 12), 16));
        scaled.zip(&tables[&Table::Classifier][class]).map(|(feature, weight)| feature * weight)
    });
    terms.sum()
}
