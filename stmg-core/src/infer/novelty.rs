//! Asking an f32 model how normal a sample is.

use super::model::{Model, check_finite};
use crate::error::check_length;
use crate::model::file::Precision;
use crate::ops::distance::float::measure_places;
use crate::ops::distance::layout::sum_of_worst;
use crate::storage::{carve, floats_in, split_scratch, total};
use crate::{Assessment, Error, Image, Prediction};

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
        distances.fill(0.0);
        let prediction = if architecture.classes() == 0 {
            self.features(image, scratch, features)?;
            let gain = f32::from_le_bytes(head.paint_gain());
            layout.take_painted(
                &mut features[layout.first..],
                architecture.level_features(),
                |place, it| distances[place] = gain * it.max(0.0),
            );
            measure_places(self.backend(), &head, features, deviations, distances);
            None
        } else {
            let all = self.score(image, scratch, &mut |features| {
                measure_places(self.backend(), &head, features, deviations, distances)
            })?;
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
