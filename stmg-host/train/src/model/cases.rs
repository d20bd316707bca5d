//! One row of results for each case: a sample, a window of a log, or a whole clip.

use rayon::prelude::*;
use stmg_core::Prediction;

use super::{Answer, Duty, Runner, Verdict, image_at};
use stmg_base::error::{Error, Result};
use stmg_data::Dataset;

impl Runner<'_> {
    /// A row of features for each of [`Dataset::case_names`]. A clip has the mean of its windows'.
    pub fn case_features(&self, data: &Dataset) -> Result<Vec<f32>> {
        let (cases, width) = (data.cases(), self.model().architecture().features());
        let (mut rows, mut case) = (vec![0.0; cases.len() * width], 0);
        self.stream("Extracting", data, |chunk, images| {
            if cases.len() == data.len() && data.len() > 1 {
                let rows = rows[chunk.start * width..chunk.end * width].par_chunks_mut(width);
                let copy = |features: &[f32], row: &mut [f32]| row.copy_from_slice(features);
                return self.take_features(|index| image_at(images, index), rows, copy);
            }
            for (sample, features) in chunk.zip(self.features(images)?.chunks_exact(width)) {
                case += usize::from(sample == cases[case].end);
                let (means, count) = (&mut rows[case * width..], cases[case].len() as f32);
                means.iter_mut().zip(features).for_each(|(mean, value)| *mean += value / count);
            }
            Ok(())
        })?;
        Ok(rows)
    }

    /// The same with the classes' scores. A row's softmax gives their probabilities.
    pub fn case_scores(&self, data: &Dataset) -> Result<Vec<f32>> {
        let mut rows = Vec::new();
        self.warn_of_long_recordings(data);
        self.on(Duty::Score)
            .each_case("Predicting", data, |_, scores| rows.extend_from_slice(scores))?;
        Ok(rows)
    }

    /// The same with each one's novelty, on a scale where the threshold is 1.
    pub fn case_novelty(&self, data: &Dataset) -> Result<Vec<f32>> {
        let mut all = self.places().map(|_| Vec::new())?;
        self.each_verdict("Predicting", data, |_, verdict| all.extend(verdict.novelty))?;
        Ok(all)
    }

    /// Gives `take` the `top` likeliest classes of each in turn, the best first.
    pub fn case_rankings(
        &self,
        data: &Dataset,
        top: usize,
        mut take: impl FnMut(&str, &[Answer]) -> Result<()>,
    ) -> Result<()> {
        if top == 0 {
            return Err(Error::setting("top", "must be 1 or more"));
        }
        self.classes()?;
        self.warn_of_long_recordings(data);
        let mut taken = Ok(());
        let listed = self.on(Duty::Answer).each_verdict("Predicting", data, |sample, verdict| {
            if taken.is_ok() {
                taken = take(&data.case_name(sample), &ranked(sample, verdict, top))
                    .inspect_err(|_| self.context().monitor.cancel());
            }
        });
        taken.and(listed)
    }

    fn warn_of_long_recordings(&self, data: &Dataset) {
        let Some(all) = data.windowed().filter(|it| it.recordings.are_scored_whole()) else {
            return;
        };
        if let Some(long) = all.recordings.each().find(|it| !all.recordings.is_clip(it, &all.cut)) {
            self.context().warn(format_args!(
                "{} is a long recording, but gets one answer here. The plain \
                 command predict gives its timeline",
                all.recordings.names[long[0].recording].display()
            ));
        }
    }
}

fn ranked(sample: usize, Verdict { scores, novelty }: Verdict, count: usize) -> Vec<Answer> {
    let best = Prediction::from_scores(scores);
    let mut classes = Vec::from_iter(0..scores.len());
    classes.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let answer = |class: usize| {
        let confidence = best.confidence * (scores[class] - scores[best.class]).exp();
        Answer::new(sample, class, confidence, novelty)
    };
    classes.into_iter().take(count).map(answer).collect()
}
