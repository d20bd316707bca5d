//! The hidden head, as `docs/format.md` gives it.

use stmg_core::Architecture;

use super::{Matrix, matrix, times};

/// Rows, columns, channels.
type Map<T> = Vec<Vec<Vec<T>>>;

/// The last row of each layer is its bias.
pub fn scores(architecture: &Architecture, features: &[f64], layers: &[Matrix]) -> Vec<f64> {
    let mut map = stacked(architecture, features);
    let (last, hidden) = layers.split_last().unwrap();
    for (index, layer) in hidden.iter().enumerate() {
        let relu = |patch| affine(patch, layer).iter().map(|sum| sum.max(0.0)).collect();
        map = convolved(&map, if index == 0 { 1 } else { 3 }, relu);
    }
    let places = map.concat();
    let mean =
        |at| places.iter().map(|place: &Vec<f64>| place[at]).sum::<f64>() / places.len() as f64;
    affine((0..places[0].len()).map(mean).collect(), last)
}

/// One layer of an int8 head. All but the weights are for the channels that it reads.
pub struct Int8Layer {
    pub gains: Vec<i64>,
    pub biases: Vec<i64>,
    pub shifts: Vec<i64>,
    pub weights: Vec<Vec<i64>>,
}

/// Each class's sum, before its shift and bias.
pub fn sums(architecture: &Architecture, features: &[i64], layers: &[Int8Layer]) -> Vec<i64> {
    let mut map = stacked(architecture, features);
    for (index, layer) in layers.iter().enumerate() {
        let (limit, channels) =
            ((1 << 23) / layer.weights.len().max(1024) as i64, layer.gains.len());
        let value = |(at, value): (usize, &i64)| match (index, at % channels) {
            (0, at) => ((value * layer.gains[at] + 2048) >> 12).clamp(-limit - 1, limit),
            (_, at) => {
                ((value >> layer.shifts[at].clamp(0, 30)) + layer.biases[at]).clamp(0, limit)
            }
        };
        let product = |patch: Vec<i64>| {
            let values: Vec<_> = patch.iter().enumerate().map(value).collect();
            let sum = |at: usize| values.iter().zip(&layer.weights).map(|(x, w)| x * w[at]).sum();
            (0..layer.weights[0].len()).map(sum).collect()
        };
        map = convolved(&map, if index == 0 || index + 1 == layers.len() { 1 } else { 3 }, product);
    }
    let places = map.concat();
    (0..places[0].len()).map(|class| places.iter().map(|sums| sums[class]).sum()).collect()
}

fn convolved<T: Clone>(map: &Map<T>, side: usize, layer: impl Fn(Vec<T>) -> Vec<T>) -> Map<T> {
    let (rows, columns) = (side.min(map.len()), side.min(map[0].len()));
    matrix([map.len() + 1 - rows, map[0].len() + 1 - columns], |y, x| {
        let patch = matrix([rows, columns], |down, across| map[y + down][x + across].clone());
        layer(patch.concat().concat())
    })
}

/// On the finest grid, each stage's features at the place that holds the centre, and the levels.
fn stacked<T: Copy>(architecture: &Architecture, features: &[T]) -> Map<T> {
    let stages: Vec<_> = architecture.stages().iter().filter(|it| it.features() > 0).collect();
    let size = [0, 1].map(|axis| stages.iter().map(|stage| stage.grid[axis]).max().unwrap());
    matrix(size, |y, x| {
        let (mut values, mut rest) = (Vec::new(), features);
        for stage in &stages {
            let own = |at: usize, axis: usize| {
                ((at as f64 + 0.5) * stage.grid[axis] as f64 / size[axis] as f64) as usize
            };
            let place = own(y, 0) * stage.grid[1] + own(x, 1);
            values.extend(&rest[place * stage.outputs()..][..stage.outputs()]);
            rest = &rest[stage.features()..];
        }
        [&values, rest].concat()
    })
}

fn affine(mut values: Vec<f64>, layer: &Matrix) -> Vec<f64> {
    values.push(1.0);
    times(&values, layer)
}
