//! The hidden head, as `docs/format.md` gives it.

use stmg_core::Architecture;

use super::inference::Map;
use super::{Matrix, matrix, times};

/// `standards` has each feature's mean and gain. The last row of each layer is its bias.
pub fn scores(
    architecture: &Architecture,
    features: &[f64],
    standards: &Matrix,
    layers: &[Matrix],
) -> Vec<f64> {
    let standard = |(x, own): (&f64, &Vec<f64>)| ((x - own[0]) * own[1]).clamp(-127.0, 127.0);
    let features: Vec<_> = features.iter().zip(standards).map(standard).collect();
    let mut map = stacked(architecture, &features);
    let (last, hidden) = layers.split_last().unwrap();
    for (index, layer) in hidden.iter().enumerate() {
        let side = if index == 0 { 1 } else { 3 };
        let (rows, columns) = (side.min(map.len()), side.min(map[0].len()));
        map = matrix([map.len() + 1 - rows, map[0].len() + 1 - columns], |y, x| {
            let patch = matrix([rows, columns], |down, across| map[y + down][x + across].clone());
            affine(patch.concat().concat(), layer).iter().map(|sum| sum.max(0.0)).collect()
        });
    }
    let places = map.concat();
    let mean =
        |at| places.iter().map(|place: &Vec<f64>| place[at]).sum::<f64>() / places.len() as f64;
    affine((0..places[0].len()).map(mean).collect(), last)
}

/// On the finest grid, each stage's features at the place that holds the centre, and the levels.
fn stacked(architecture: &Architecture, features: &[f64]) -> Map {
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
