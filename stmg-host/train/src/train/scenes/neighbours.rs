//! Finding close pairs in near-linear time, by a forest of random cuts.

use rand::Rng;
use rayon::prelude::*;

use crate::base::matrix::{Matrix, dot};
use crate::base::random::{Random, stream};

/// All pairs are compared within a leaf of up to this many rows.
const LEAF: usize = 384;
const TREES: usize = 6;
/// The links that a row keeps in a leaf. More would add nothing to its cluster.
const NEAREST: usize = 6;

pub(super) struct Link {
    pub ends: [usize; 2],
    /// Half the squared distance: for rows of length 1, one less their product.
    pub distance: f32,
}

/// Links between rows within `reach` of each other, the shortest first. Rows of zeros have none.
pub(super) fn within(rows: &Matrix, reach: f32) -> Vec<Link> {
    let all: Vec<_> = (0..rows.rows()).filter(|&at| rows[at].iter().any(|&x| x != 0.0)).collect();
    let (random, mut leaves) = (&mut stream(0, "neighbours"), Vec::new());
    for _ in 0..if all.len() <= LEAF { 1 } else { TREES } {
        cut(rows, all.clone(), (LEAF, random), &mut leaves);
    }
    let mut links: Vec<_> =
        leaves.par_iter().flat_map_iter(|leaf| in_leaf(rows, leaf, reach)).collect();
    links.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    links
}

/// All the rows, in blocks of up to `most` that lie near each other.
pub(super) fn blocks(rows: &Matrix, most: usize) -> Vec<Vec<usize>> {
    let mut leaves = Vec::new();
    cut(rows, (0..rows.rows()).collect(), (most, &mut stream(0, "blocks")), &mut leaves);
    leaves
}

/// Halves `members` across the line between two of them, until they fit in leaves.
fn cut(
    rows: &Matrix,
    members: Vec<usize>,
    (most, random): (usize, &mut Random),
    leaves: &mut Vec<Vec<usize>>,
) {
    if members.len() <= most {
        return leaves.push(members);
    }
    let [from, to] = [(); 2].map(|()| &rows[members[random.random_range(0..members.len())]]);
    let line: Vec<_> = from.iter().zip(to).map(|(from, to)| to - from).collect();
    let mut placed: Vec<_> = members.par_iter().map(|&at| (dot(&rows[at], &line), at)).collect();
    placed.sort_by(|a, b| a.0.total_cmp(&b.0));
    for half in placed.chunks(placed.len().div_ceil(2)) {
        cut(rows, half.iter().map(|&(_, at)| at).collect(), (most, random), leaves);
    }
}

fn in_leaf(rows: &Matrix, leaf: &[usize], reach: f32) -> Vec<Link> {
    let own = rows.select_rows(leaf);
    let products = own.times_transposed(&own);
    let halves: Vec<_> = (0..leaf.len()).map(|at| products[at][at] / 2.0).collect();
    let mut links = Vec::new();
    for (at, products) in products.each_row().enumerate() {
        // Looking only back keeps many duplicates of one sample from using up all its links.
        let distances = products[..at].iter().zip(&halves).map(|(p, half)| halves[at] + half - p);
        let mut near: Vec<_> = distances.zip(leaf).filter(|&(far, _)| far <= reach).collect();
        near.sort_by(|a, b| a.0.total_cmp(&b.0));
        let link = |&(distance, &other): &(f32, &usize)| Link { ends: [other, leaf[at]], distance };
        links.extend(near.iter().take(NEAREST).map(link));
    }
    links
}
