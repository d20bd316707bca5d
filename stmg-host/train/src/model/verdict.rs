//! All that a model's heads say of samples, from one pass over each.

use stmg_core::Prediction;

use super::{Answer, Runner, image_at};
use stmg_base::error::{Error, Result};
use stmg_data::Images;

/// One row of [`Runner::verdicts`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Verdict<'a> {
    /// One for each class.
    pub scores: &'a [f32],
    pub novelty: Option<f32>,
}

impl Verdict<'_> {
    pub fn answer(&self, sample: usize) -> Answer {
        let best = (!self.scores.is_empty()).then(|| Prediction::from_scores(self.scores));
        let (class, confidence) = best.map_or((0, 0.0), |best| (best.class, best.confidence));
        Answer::new(sample, class, confidence, self.novelty)
    }
}

impl Runner<'_> {
    /// How far each image is from those of training, on a scale where the threshold is 1.
    pub fn novelty(&self, images: &Images) -> Result<Vec<f32>> {
        let (engine, mut all) =
            (self.places().and_then(|_| self.ready())?, vec![0.0; images.len()]);
        self.each_row(&mut all, 1, |index, scratch, out| {
            engine.assess(image_at(images, index), scratch, &mut [], &mut []).map(|it| out[0] = it)
        })?;
        Ok(all)
    }

    /// For each image, the novelty of each place of [`Model::novelty_grid`](crate::Model::novelty_grid),
    /// row by row.
    pub fn heat_maps(&self, images: &Images) -> Result<Vec<f32>> {
        let (places, engine) = (self.places()?, self.ready()?);
        let mut maps = vec![0.0; images.len() * places];
        self.each_row(&mut maps, places, |index, scratch, out| {
            engine.assess(image_at(images, index), scratch, &mut [], out).map(drop)
        })?;
        Ok(maps)
    }

    /// The places of a heat map, or an error for a model with no novelty head.
    pub(crate) fn places(&self) -> Result<usize> {
        let layout = self.model().novelty_layout();
        let missing = || Error::file(self.model().path(), stmg_core::Error::NoNovelty);
        layout.map(|layout| layout.places()).ok_or_else(missing)
    }

    /// The length of a row of [`Self::verdicts`], or an error for a model with no head at all.
    pub(super) fn verdict_width(&self) -> Result<usize> {
        match self.model().novelty_layout() {
            Some(_) => Ok(self.model().architecture().classes() + 1),
            None => self.classes(),
        }
    }

    /// For each image, any class scores and then any novelty.
    pub(super) fn verdicts(&self, images: &Images) -> Result<Vec<f32>> {
        if self.model().novelty_layout().is_none() {
            return self.scores(images);
        }
        let (engine, width) = (self.ready()?, self.verdict_width()?);
        let mut rows = vec![0.0; images.len() * width];
        self.each_row(&mut rows, width, |index, scratch, out| {
            let (scores, novelty) = out.split_at_mut(width - 1);
            novelty[0] = engine.assess(image_at(images, index), scratch, scores, &mut [])?;
            Ok(())
        })?;
        Ok(rows)
    }

    pub(super) fn verdict<'r>(&self, row: &'r [f32]) -> Verdict<'r> {
        let (scores, novelty) = row.split_at(self.model().architecture().classes());
        Verdict { scores, novelty: novelty.first().copied() }
    }
}
