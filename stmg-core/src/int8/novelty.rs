//! Asking an int8 model how normal a sample is.

use bytemuck::cast_slice_mut;

use super::model::Int8Model;
use super::pass::Kept;
use super::sample::Sample;
use crate::error::check_length;
use crate::model::file::Precision;
use crate::ops::distance::int8::{PAINT_BITS, check, squared_distance};
use crate::ops::distance::layout::{NoveltyHead, sum_of_worst};
use crate::storage::{carve, floats_in, split_scratch, total};
use crate::{Assessment, Error, Image};

impl Int8Model<'_> {
    /// The rows and columns of the heat map, if the model has a novelty head.
    pub fn novelty_grid(&self) -> Option<[usize; 2]> {
        self.novelty_head().map(|head| head.layout().grid)
    }

    /// How normal the image is, and from the same pass its class. The novelty is the ratio of two
    /// integers, so it too is the same on every target.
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
        scores: &mut [i32],
        heat_map: &mut [f32],
    ) -> Result<Assessment, Error> {
        self.assess_keeping(image, scratch, (scores, &mut []), heat_map)
    }

    /// Writes all features and scores, and from the same pass gives what any novelty head says.
    pub(crate) fn observe(
        &self,
        image: Image,
        scratch: &mut [u8],
        (scores, features): (&mut [i32], &mut [i16]),
    ) -> Result<Option<Assessment>, Error> {
        if self.novelty_head().is_some() {
            return self.assess_keeping(image, scratch, (scores, features), &mut []).map(Some);
        }
        let kept = Kept { first: 0, features, scores: true };
        scores.copy_from_slice((self.pass)(self, Sample::of(image), scratch, kept)?);
        Ok(None)
    }

    /// `features` has room for all or for none.
    fn assess_keeping(
        &self,
        image: Image,
        scratch: &mut [u8],
        (scores, features): (&mut [i32], &mut [i16]),
        heat_map: &mut [f32],
    ) -> Result<Assessment, Error> {
        let head = self.novelty_head().ok_or(Error::NoNovelty)?;
        let [all, distances] = self.measure(&head, image, scratch, features)?;
        scores.iter_mut().zip(&*all).for_each(|(to, score)| *to = *score);
        let prediction = (!all.is_empty()).then(|| self.best_of(all));
        let (worst, threshold) = (head.layout().worst, i32::from_le_bytes(head.threshold()));
        for (to, distance) in heat_map.iter_mut().zip(&*distances) {
            *to = (distance * worst as i32) as f32 / threshold as f32;
        }
        let sum = sum_of_worst(distances, worst);
        let novelty = sum as f32 / threshold as f32;
        Ok(Assessment { novelty, unknown: sum > threshold, prediction })
    }

    /// The integer that is compared with the threshold.
    #[doc(hidden)]
    pub fn novelty_total(&self, image: Image, scratch: &mut [u8]) -> Result<i32, Error> {
        let head = self.novelty_head().ok_or(Error::NoNovelty)?;
        let [_, distances] = self.measure(&head, image, scratch, &mut [])?;
        Ok(sum_of_worst(distances, head.layout().worst))
    }

    /// The class scores, and each place's distance.
    fn measure<'s>(
        &self,
        head: &NoveltyHead,
        image: Image,
        scratch: &'s mut [u8],
        all: &mut [i16],
    ) -> Result<[&'s mut [i32]; 2], Error> {
        if cfg!(target_os = "none") {
            check(head, &self.file().header)?;
        }
        let (layout, architecture) = (head.layout(), self.architecture());
        let (scratch, own) = split_scratch(scratch, self.pass_bytes(), self.assessing_bytes())?;
        let buffers = layout.buffers(Precision::Int8, architecture);
        let own: &mut [i32] = cast_slice_mut(floats_in(own, total(&buffers))?);
        let [features, deviations, distances] = carve(own, buffers);
        let (first, features) = match all {
            [] => (layout.first, &mut cast_slice_mut(features)[..layout.span()]),
            all => (0, all),
        };
        let deviations = &mut cast_slice_mut(deviations)[..layout.width];
        let kept = Kept { first, features, scores: true };
        let scores = (self.pass)(self, Sample::of(image), scratch, kept)?;
        let features = &mut features[layout.first - first..];
        let [low, high, ..] = head.paint_gain();
        let gain = i32::from(u16::from_le_bytes([low, high]));
        distances.fill(0);
        layout.take_painted(features, architecture.level_features(), |place, it| {
            distances[place] = (i32::from(it).max(0) * gain) >> PAINT_BITS
        });
        for (place, nearest) in distances.iter_mut().enumerate() {
            let features = &features[place * layout.width..][..layout.width];
            let normals = head.normals_at(place, Precision::Int8);
            let squares = normals.map(|normal| squared_distance(normal, features, deviations));
            *nearest += squares.fold(u64::MAX, u64::min).isqrt() as i32;
        }
        Ok([scores, distances])
    }
}
