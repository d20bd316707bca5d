//! Look-alikes that no fixed distance finds: a shaken camera, a dark exposure's noise, a tilted or
//! flipped copy, a row or a series that was measured again.
//!
//! They show as a gap: a sample lies far nearer to a few others than to any of the rest.

use rayon::prelude::*;

use super::neighbours;
use super::sketch::Sketcher;
use crate::base::matrix::{Matrix, dot};

/// All pairs are compared within a block of up to this many samples.
const BLOCK: usize = 256;
/// Pictures are compared at shifts of up to this many pixels of their thumbnails, and these tilts.
const REACH: usize = 3;
const TILTS: [f32; 8] = [-16.0, -12.0, -8.0, -4.0, 4.0, 8.0, 12.0, 16.0];
const SHORTEST_SIDE: usize = 16;

/// What counts as a gap between one neighbour's distance and the next one's.
struct Gap {
    ratio: f32,
    /// The least of each of the two.
    least: [f32; 2],
    /// The most neighbours before it.
    burst: usize,
}

/// Pairs of places in `class`.
pub(super) fn links(sketcher: &Sketcher, class: &[usize]) -> Vec<[usize; 2]> {
    let found: Vec<_> = if sketcher.is_table() || sketcher.is_series() {
        // Rows that are the very same may be so by chance, and a larger cluster is a machine's mode.
        let (rows, burst) = match sketcher.is_series() {
            true => (Some(sketcher.curves(class)), (class.len() / 3).min(32)),
            false => (sketcher.short_rows(class), (class.len() / 8).min(12)),
        };
        let Some(rows) = rows else { return vec![] };
        let gap = Gap {
            ratio: 0.04,
            least: [if sketcher.is_series() { 0.0 } else { 1e-6 }, 1e-9],
            burst,
        };
        let link = |block: &Vec<usize>| gap.links(&between_rows(&rows.select_rows(block)), block);
        neighbours::blocks(&rows, BLOCK).par_iter().map(link).collect()
    } else if sketcher.sides().into_iter().all(|side| side >= SHORTEST_SIDE) {
        // A burst's files are neighbours by name, or else alike at a glance.
        let all = Vec::from_iter(0..class.len());
        let size = all.len().div_ceil(all.len().div_ceil(BLOCK).max(1)).max(1);
        let mut blocks: Vec<_> = all.chunks(size).map(<[_]>::to_vec).collect();
        if blocks.len() > 1 {
            blocks.extend(neighbours::blocks(&sketcher.glances(class), BLOCK));
        }
        let link = |block: &Vec<usize>| {
            let samples = Vec::from_iter(block.iter().map(|&at| class[at]));
            // A class may be of two or three kinds, which new samples will be of too.
            let gap = Gap { ratio: 0.5, least: [f32::MIN, 0.3], burst: (block.len() / 4).min(32) };
            gap.links(&between_pictures(sketcher, &samples), block)
        };
        blocks.par_iter().map(link).collect()
    } else {
        Vec::new()
    };
    found.concat()
}

impl Gap {
    /// The pairs of `names` that each lie before the other's gap.
    fn links(&self, distances: &Matrix, names: &[usize]) -> Vec<[usize; 2]> {
        let reach = |(at, row): (usize, &[f32])| {
            let mut others = [&row[..at], &row[at + 1..]].concat();
            others.sort_unstable_by(f32::total_cmp);
            let is_gap = |two: &&[f32]| {
                two[0] <= self.ratio * two[1] && two[0] >= self.least[0] && two[1] >= self.least[1]
            };
            others.windows(2).take(self.burst).rfind(is_gap).map_or(f32::MIN, |two| two[0])
        };
        let reaches: Vec<_> = distances.each_row().enumerate().map(reach).collect();
        let pairs = (0..names.len()).flat_map(|a| (0..a).map(move |b| [a, b]));
        let near = pairs.filter(|&[a, b]| distances[a][b] <= reaches[a].min(reaches[b]));
        near.map(|ends| ends.map(|at| names[at])).collect()
    }
}

/// Squared distances.
fn between_rows(rows: &Matrix) -> Matrix {
    let distance = |a, b| rows[a].iter().zip(&rows[b]).map(|(x, y)| (x - y) * (x - y)).sum();
    Matrix::from_fn(rows.rows(), rows.rows(), distance)
}

/// One less the likeness of each pair, after the move that suits them best.
fn between_pictures(sketcher: &Sketcher, samples: &[usize]) -> Matrix {
    let (sides, count) = (sketcher.sides(), samples.len());
    let mut textures = sketcher.textures(samples);
    textures.centre();
    let moved = |places: &[usize]| {
        let mut sketches = Matrix::zeros(count, sketcher.length());
        for (at, texture) in textures.each_row().enumerate() {
            let sketch = &mut sketches[at];
            sketcher.add(places.iter().map(|&place| texture[place]), sketch);
            let gain = dot(sketch, sketch).sqrt().max(1e-6).recip();
            sketch.iter_mut().for_each(|value| *value *= gain);
        }
        sketches
    };
    let moves = moves(sides);
    let still = moved(&moves[0]);
    let mut best = still.times_transposed(&still);
    for places in &moves[1..] {
        let products = still.times_transposed(&moved(places));
        let both = best.values_mut().iter_mut().zip(products.values());
        both.for_each(|(best, &product)| *best = best.max(product));
    }
    Matrix::from_fn(count, count, |a, b| 1.0 - best[a][b].max(best[b][a]))
}

/// For each move, where the pixels of a thumbnail's middle come from. The first is no move.
fn moves([height, width]: [usize; 2]) -> Vec<Vec<usize>> {
    let centre = [height, width].map(|side| (side - 1) as f32 / 2.0);
    let places = |[[a, b], [c, d]]: [[f32; 2]; 2], [down, across]: [f32; 2]| {
        let place = |[y, x]: [usize; 2]| {
            let (y, x) = (y as f32 - centre[0], x as f32 - centre[1]);
            let from = [centre[0] + a * y + b * x + down, centre[1] + c * y + d * x + across];
            let [y, x] = from.map(|at| at.round() as usize);
            y.min(height - 1) * width + x.min(width - 1)
        };
        let inner = |side: usize| REACH..side - REACH;
        inner(height).flat_map(|y| inner(width).map(move |x| [y, x])).map(place).collect()
    };
    let turn = |degrees: f32, flip: f32| {
        let (sin, cos) = degrees.to_radians().sin_cos();
        [[cos, -sin * flip], [sin, cos * flip]]
    };
    let quarters = (0..4).step_by(if height == width { 1 } else { 2 });
    let poses =
        quarters.flat_map(|quarter| [1.0, -1.0].map(|flip| turn(90.0 * quarter as f32, flip)));
    let turns = poses.chain(TILTS.map(|degrees| turn(degrees, 1.0)));
    let steps = || (0..=2 * REACH).map(|step| step as f32 - REACH as f32);
    let shifts = steps().flat_map(|down| steps().map(move |across| [down, across]));
    let shifted = shifts.map(|shift| places(turn(0.0, 1.0), shift));
    turns.map(|turn| places(turn, [0.0; 2])).chain(shifted).collect()
}
