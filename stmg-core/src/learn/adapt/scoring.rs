//! An adapter's answers, for a sample and in a stream.

use bytemuck::cast_slice_mut;

use super::{Adapter, Parts, REACH};
use crate::model::file::File;
use crate::stream::events::Moment;
use crate::stream::scorer::{FLOAT_UNIT, Novelty, Scores, Scoring, to_whole};
use crate::{Assessment, Error, Image, Layout, Pixels, Prediction, Scorer};

impl Adapter<'_> {
    /// Makes the image the newest sample, and writes as many of its scores as there is room for.
    pub(super) fn look(
        &self,
        image: Image,
        scratch: &mut [u8],
        out: &mut [f32],
    ) -> Result<(Prediction, Novelty), Error> {
        let (mut memory, model) = (self.memory()?, &self.model);
        let Parts { lessons, samples: [sample, ..], work } = self.parts(memory.words);
        let (scores, features) = work.split_at_mut(self.classes);
        let features = &mut cast_slice_mut(features)[..model.architecture().features()];
        let own = &mut cast_slice_mut(scores)[..self.anchors.classes];
        let found = model.observe(image, scratch, (own, features))?;

        let floats = features.iter().zip(model.feature_scales());
        self.anchors.sketch(floats.map(|(&feature, scale)| f32::from(feature) * scale), sample);
        let own = own.iter().map(|&score| score as f32 * model.score_scale());
        let rest = own.chain([found.map_or(0.0, |it| it.novelty)]);
        sample[self.anchors.width()..].iter_mut().zip(rest).for_each(|(to, value)| *to = value);
        lessons.scores(sample, scores);
        out.iter_mut().zip(&*scores).for_each(|(to, score)| *to = *score);

        let best = Prediction::from_scores(scores);
        let allowance = (REACH * lessons.mean(best.class)[sample.len() - 1]).max(1.0);
        let allowed = |found: Assessment| {
            let novelty = found.novelty / allowance;
            Assessment { novelty, unknown: found.unknown && novelty >= 1.0, prediction: Some(best) }
        };
        Ok((best, found.map(allowed)))
    }

    /// Makes the newest sample the peak of its event, and that peak the sample to be taught.
    pub(super) fn keep(&self, is_peak: bool, is_end: bool) {
        let Ok(mut memory) = self.memory() else { return };
        let [newest, peak, kept] = self.parts(memory.words).samples;
        if is_peak {
            peak.copy_from_slice(newest);
        }
        if is_end {
            kept.copy_from_slice(peak);
            memory.has_sample = true;
        }
    }
}

impl Scorer for Adapter<'_> {
    type Score = f32;

    fn own<'s>(_: &'s [i32], floats: &'s [f32]) -> &'s [f32] {
        floats
    }
}

impl Scoring for Adapter<'_> {
    type Value = u8;

    fn with_file<R>(&self, read: impl FnOnce(&File) -> Result<R, Error>) -> Result<R, Error> {
        read(self.model.file())
    }

    fn unit(&self) -> f32 {
        FLOAT_UNIT
    }

    fn scratch_bytes(&self) -> usize {
        self.model.scratch_bytes()
    }

    fn score(&self, window: Pixels, scratch: &mut [u8], out: Scores) -> Result<Novelty, Error> {
        let image = Image::new(window, self.model.architecture().input(), Layout::Interleaved)?;
        let (_, novelty) = self.look(image, scratch, out.1)?;
        to_whole(out);
        Ok(novelty)
    }

    fn extract(&self, window: Pixels, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error> {
        Scoring::extract(&self.model, window, scratch, out)
    }

    fn classes(&self, _: &File) -> usize {
        self.classes
    }

    fn mark(&self, moment: Moment) {
        self.keep(moment.is_peak, moment.is_end);
    }
}
