//! The novelty head: each place's distance from its nearest normal.

use stmg_core::internal::novelty::NoveltyLayout;

#[derive(Clone, Debug)]
pub struct Normal<T> {
    /// In int8 only.
    pub shift: u32,
    pub means: Vec<T>,
    pub gains: Vec<T>,
    /// Each direction's pull and weights.
    pub directions: Vec<(T, Vec<T>)>,
}

pub fn float_distance(normal: &Normal<f64>, features: &[f64]) -> f64 {
    let deviation = |at: usize| (features[at] - normal.means[at]) * normal.gains[at];
    let mut z: Vec<f64> = (0..features.len()).map(deviation).collect();
    for (pull, weights) in &normal.directions {
        let step = pull * super::dot(&z, weights);
        z = z.iter().zip(weights).map(|(z, weight)| z - step * weight).collect();
    }
    super::length(&z)
}

pub fn int8_distance(normal: &Normal<i64>, features: &[i64]) -> i64 {
    let saturated = |value: i64| value.clamp(-32_768, 32_767);
    let deviation = |at: usize| (features[at] - normal.means[at]) * normal.gains[at];
    let deviations = (0..features.len()).map(|at| deviation(at).div_euclid(1 << normal.shift));
    let mut z: Vec<i64> = deviations.map(saturated).collect();
    for (pull, weights) in &normal.directions {
        let dot: i64 = z.iter().zip(weights).map(|(z, weight)| z * weight).sum();
        let step = (dot.clamp(-(1 << 31), (1 << 31) - 1) * pull).div_euclid(1 << 32);
        let step = step.clamp(-(1 << 23), 1 << 23);
        let moved = |(z, weight): (&i64, &i64)| z - (step * weight + 128).div_euclid(256);
        z = z.iter().zip(weights).map(moved).map(saturated).collect();
    }
    z.iter().map(|z| z * z).sum::<i64>().isqrt()
}

/// Each place's distance, and the sum of the worst. `painted` gives what a painted feature adds.
pub fn distances<T: Copy + PartialOrd + std::iter::Sum>(
    layout: &NoveltyLayout,
    normals: &[Normal<T>],
    (features, levels): (&[T], usize),
    distance: fn(&Normal<T>, &[T]) -> T,
    painted: impl Fn(T) -> T,
) -> (Vec<T>, T) {
    let (mut features, end) = (features.to_vec(), features.len() - levels);
    let count = if layout.is_painted { layout.places() } else { 0 };
    let added = Vec::from_iter(features.drain(end - count..end).map(painted));
    let nearest = |place: usize| {
        let own = &features[layout.first + place * layout.width..][..layout.width];
        let first = if layout.is_shared { 0 } else { place * layout.modes };
        let each = normals[first..first + layout.modes].iter().map(|normal| distance(normal, own));
        let least = each.min_by(|a, b| a.partial_cmp(b).unwrap());
        least.into_iter().chain(added.get(place).copied()).sum()
    };
    let places: Vec<T> = (0..layout.grid[0] * layout.grid[1]).map(nearest).collect();
    let mut sorted = places.clone();
    sorted.sort_by(|a, b| b.partial_cmp(a).unwrap());
    (places, sorted.into_iter().take(layout.worst).sum())
}
