//! The kinds of sample in a pile, as a model's features show them.

use super::Ruler;
use super::cover::cover;
use crate::base::random::{sampled, stream};
use crate::model::Runner;
use stmg_base::error::Result;
use stmg_data::Dataset;

/// The clusters are found among at least this many cases from all over the data.
const SPREAD: usize = 4096;

/// One case: its place among [`Dataset::cases`], and the sample in its middle.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub index: usize,
    pub sample: usize,
}

impl Runner<'_> {
    /// Up to `count` clusters, of which the first few are the best short list. Each starts with the
    /// case that stands for it, and goes on with those that are nearest to that one.
    pub(crate) fn clusters(&self, data: &Dataset, count: usize) -> Result<Vec<Vec<Member>>> {
        data.forward_warnings(&self.context().monitor);
        let cases = data.cases();
        let member =
            |index: usize| Member { index, sample: cases[index].start.midpoint(cases[index].end) };
        let order = sampled(cases.len(), count.max(SPREAD), &mut stream(0, "suggest"));
        let members = Vec::from_iter(order.into_iter().map(member));
        let samples = Vec::from_iter(members.iter().map(|it| it.sample));
        let rows = Ruler::of(self, data)?.place("Comparing", data, &samples)?;
        let bar = &self.context().monitor.bar("Choosing", count);
        let picks = cover(&rows, &vec![1.0; members.len()], count, bar)?;

        let mut nearest = Vec::new();
        for (at, likeness) in
            rows.times_transposed(&rows.select_rows(&picks)).each_row().enumerate()
        {
            let best = likeness.iter().copied().zip(0..).max_by(|a, b| a.0.total_cmp(&b.0));
            nearest.extend(
                best.filter(|_| !picks.contains(&at)).map(|(likeness, own)| (likeness, own, at)),
            );
        }
        nearest.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut clusters = Vec::from_iter(picks.iter().map(|&pick| vec![members[pick]]));
        nearest.into_iter().for_each(|(_, own, at): (_, usize, _)| clusters[own].push(members[at]));
        Ok(clusters)
    }
}
