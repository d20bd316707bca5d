//! The distances in floats.

use super::layout::NoveltyHead;
use crate::Backend;
use crate::kernels::elementwise::dot;
use crate::model::file::Precision;
use crate::simd::{Simd, Word, dispatch};

/// Adds to `distances`.
pub(crate) fn measure_places(
    backend: Backend,
    head: &NoveltyHead,
    features: &[f32],
    deviations: &mut [f32],
    distances: &mut [f32],
) {
    let layout = head.layout();
    let places = features[layout.first..].chunks_exact(layout.width);
    for (place, (features, distance)) in places.zip(distances).enumerate() {
        let normals = head.normals_at(place, Precision::F32);
        let each = normals.map(|normal| normal_distance(backend, normal, features, deviations));
        *distance += each.fold(f32::INFINITY, f32::min);
    }
}

/// The distance of a place's features from one normal, as a file holds it. `deviations` is
/// scratch of the features' length.
#[inline(never)]
pub fn normal_distance(
    backend: Backend,
    normal: &[u8],
    features: &[f32],
    deviations: &mut [f32],
) -> f32 {
    dispatch!(backend, |s| distance(s, normal.as_chunks().0, features, deviations))
}

#[inline(always)]
fn distance<S: Simd>(s: S, normal: &[Word], features: &[f32], deviations: &mut [f32]) -> f32 {
    let value = f32::from_le_bytes;
    let (means, rest) = normal.split_at(features.len());
    let (gains, directions) = rest.split_at(features.len());
    for (((to, feature), &mean), &gain) in deviations.iter_mut().zip(features).zip(means).zip(gains)
    {
        *to = (feature - value(mean)) * value(gain);
    }
    for direction in directions.chunks_exact(1 + features.len()) {
        let (pull, weights) = (value(direction[0]), &direction[1..]);
        let along = pull * dot(s, deviations, weights);
        deviations.iter_mut().zip(weights).for_each(|(to, &weight)| *to -= along * value(weight));
    }
    libm::sqrtf(dot(s, deviations, bytemuck::cast_slice(deviations)))
}
