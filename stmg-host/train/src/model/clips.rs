//! One answer for a recording that has several windows.

use std::ops::Range;

use super::{Runner, Verdict};
use stmg_base::error::Result;
use stmg_data::Dataset;

impl Runner<'_> {
    /// Gives `take` the verdict on each thing that a test counts: a sample, a window of a log, or a
    /// whole clip, for which its middle window stands.
    pub(crate) fn each_verdict(
        &self,
        step: &str,
        data: &Dataset,
        mut take: impl FnMut(usize, Verdict),
    ) -> Result<()> {
        let take =
            |samples: Range<usize>, mean: Verdict| take((samples.start + samples.end) / 2, mean);
        self.mean_scores(step, data, data.cases().into_iter(), take)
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

    /// The mean scores and novelty in each of `ranges`, which must cover the data in order.
    pub(super) fn mean_scores(
        &self,
        step: &str,
        data: &Dataset,
        ranges: impl Iterator<Item = Range<usize>>,
        mut take: impl FnMut(Range<usize>, Verdict),
    ) -> Result<()> {
        let (mut means, mut ranges) = (vec![0.0; self.verdict_width()?], ranges.peekable());
        self.stream(step, data, |chunk, images| {
            for (sample, scores) in chunk.zip(self.verdicts(images)?.chunks_exact(means.len())) {
                let count = ranges.peek().map_or(1, Range::len) as f32;
                means.iter_mut().zip(scores).for_each(|(mean, score)| *mean += score / count);
                if let Some(range) = ranges.next_if(|range| range.end == sample + 1) {
                    take(range, self.verdict(&means));
                    means.fill(0.0);
                }
            }
            Ok(())
        })
    }
}
