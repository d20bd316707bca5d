//! All that a model's heads say of samples, from one pass over each.

use std::ops::Range;

use stmg_core::Prediction;

use super::clip::Clip;
use super::{Answer, Runner};
use stmg_base::error::{Error, Result};
use stmg_data::{Dataset, Images};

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
        self.places()?;
        self.rows(images, 1, |engine, image, scratch, out| {
            engine.assess(image, scratch, &mut [], &mut []).map(|novelty| out[0] = novelty)
        })
    }

    /// For each image, the novelty of each place of [`Model::novelty_grid`](crate::Model::novelty_grid),
    /// row by row.
    pub fn heat_maps(&self, images: &Images) -> Result<Vec<f32>> {
        self.rows(images, self.places()?, |engine, image, scratch, out| {
            engine.assess(image, scratch, &mut [], out).map(drop)
        })
    }

    /// Gives `take` the verdict on each thing that a test counts: a sample, a window of a log, or a
    /// whole clip, for which its middle window stands.
    pub(crate) fn each_verdict(
        &self,
        step: &str,
        data: &Dataset,
        mut take: impl FnMut(usize, Verdict),
    ) -> Result<()> {
        let take =
            |samples: Range<usize>, whole: Verdict| take((samples.start + samples.end) / 2, whole);
        self.whole_verdicts(step, data, data.cases().into_iter(), take)
    }

    /// The same with the class scores alone, or an error for a model with no classifier.
    pub(crate) fn each_case(
        &self,
        step: &str,
        data: &Dataset,
        mut take: impl FnMut(usize, &[f32]),
    ) -> Result<()> {
        self.classes()?;
        self.each_verdict(step, data, |sample, verdict| take(sample, verdict.scores))
    }

    /// One verdict on each of `ranges`, which must cover the data in order.
    pub(super) fn whole_verdicts(
        &self,
        step: &str,
        data: &Dataset,
        mut ranges: impl Iterator<Item = Range<usize>>,
        mut take: impl FnMut(Range<usize>, Verdict),
    ) -> Result<()> {
        let (width, mut open) = (self.verdict_width()?, None);
        let mut next = || ranges.next().map(|it| Clip::new(self.model(), data, it, width));
        self.stream(step, data, |chunk, images| {
            for (sample, row) in chunk.zip(self.verdicts(images)?.chunks_exact(width)) {
                let Some(mut clip) = open.take().map(Ok).or_else(&mut next).transpose()? else {
                    break;
                };
                clip.add(sample, row);
                match clip.samples.end == sample + 1 {
                    true => take(clip.samples, self.verdict(&clip.row)),
                    false => open = Some(clip),
                }
            }
            Ok(())
        })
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
        self.rows(images, self.verdict_width()?, |engine, image, scratch, out| {
            let (scores, novelty) = out.split_at_mut(out.len() - 1);
            engine.assess(image, scratch, scores, &mut []).map(|found| novelty[0] = found)
        })
    }

    pub(super) fn verdict<'r>(&self, row: &'r [f32]) -> Verdict<'r> {
        let (scores, novelty) = row.split_at(self.model().architecture().classes());
        Verdict { scores, novelty: novelty.first().copied() }
    }
}
