//! The novelty head's forward pass, in floats.

use super::model::{Model, check_finite};
use crate::error::check_length;
use crate::kernels::elementwise::dot;
use crate::model::file::Precision;
use crate::model::novelty::{NoveltyHead, sum_of_worst};
use crate::simd::{Simd, Word, dispatch};
use crate::storage::{carve, floats_in, split_scratch, total};
use crate::{Assessment, Backend, Error, Image, Prediction};

impl Model<'_> {
    /// The rows and columns of the heat map, if the model has a novelty head.
    pub fn novelty_grid(&self) -> Option<[usize; 2]> {
        self.novelty_head().map(|head| head.layout().grid)
    }

    /// How normal the image is, and from the same pass its class.
    pub fn assess(&self, image: Image, scratch: &mut [u8]) -> Result<Assessment, Error> {
        self.assess_into(image, scratch, &mut [], &mut [])
    }

    /// The same, and the novelty of each place of [`Self::novelty_grid`], row by row.
    pub fn heat_map(
        &self,
        image: Image,
        scratch: &mut [u8],
        out: &mut [f32],
    ) -> Result<Assessment, Error> {
        let [rows, columns] = self.novelty_grid().ok_or(Error::NoNovelty)?;
        check_length("heat map", rows * columns, out.len())?;
        self.assess_into(image, scratch, &mut [], out)
    }

    /// The same, and as many of the class scores and of the places as there is room for.
    #[doc(hidden)]
    pub fn assess_into(
        &self,
        image: Image,
        scratch: &mut [u8],
        scores: &mut [f32],
        heat_map: &mut [f32],
    ) -> Result<Assessment, Error> {
        let head = self.novelty_head().ok_or(Error::NoNovelty)?;
        let (layout, architecture) = (head.layout(), self.architecture());
        let (scratch, own) = split_scratch(scratch, self.pass_bytes(), self.scratch_bytes())?;
        let buffers = layout.buffers(Precision::F32, architecture);
        let [features, deviations, distances] = carve(floats_in(own, total(&buffers))?, buffers);
        let mut measure = |features: &[f32]| {
            measure_places(self.backend(), &head, features, deviations, distances);
        };
        let prediction = if architecture.classes() == 0 {
            self.features(image, scratch, features)?;
            measure(features);
            None
        } else {
            let all = self.score(image, scratch, &mut measure)?;
            scores.iter_mut().zip(all).for_each(|(to, score)| *to = *score);
            Some(Prediction::from_scores(all))
        };
        check_finite(distances)?;
        let threshold = f32::from_le_bytes(head.threshold());
        for (to, distance) in heat_map.iter_mut().zip(&*distances) {
            *to = distance * layout.worst as f32 / threshold;
        }
        let sum = sum_of_worst(distances, layout.worst);
        Ok(Assessment { novelty: sum / threshold, unknown: sum > threshold, prediction })
    }
}

fn measure_places(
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
        *distance = each.fold(f32::INFINITY, f32::min);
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
