//! The samples most worth labelling: those in doubt, and unlike each other.

use stmg_core::Prediction;

use super::Ruler;
use super::clusters::Member;
use super::cover::cover;
use super::inform::inform;
use crate::model::{Answer, Runner};
use stmg_base::error::{Error, Result};
use stmg_data::Dataset;

/// The picks are made among this many times their number of the least sure samples.
const CANDIDATES_EACH: usize = 8;
/// The surest of those counts this much, and the least sure 1.
const LEAST_WEIGHT: f32 = 0.25;
/// The likeness of every pair of candidates is held in memory.
const MOST_CANDIDATES: usize = 10_000;
/// Among more, asking what each label would tell takes too long, and the picks just cover them.
const MOST_WEIGHED: usize = 4096;

/// A sample that is worth labelling.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suggestion {
    /// Its place in [`Dataset::case_names`].
    pub index: usize,
    /// Its name there.
    pub name: String,
    /// What the model says of it, if it has a classifier.
    pub answer: Option<Answer>,
}

struct Candidate {
    index: usize,
    answer: Answer,
    /// How much it matters that a pick is like this one.
    weight: f32,
}

impl Runner<'_> {
    /// Up to `count` samples to label next, the most useful first: ones that the classifier is
    /// unsure of and that are unlike each other, or with no classifier, ones that stand for its clusters.
    /// Labels that `data` has are not read.
    pub fn suggest(&self, data: &Dataset, count: usize) -> Result<Vec<Suggestion>> {
        if !(1..=MOST_CANDIDATES).contains(&count) {
            return Err(Error::setting("count", format!("must be from 1 to {MOST_CANDIDATES}")));
        }
        let picks = if self.model().class_names().is_empty() {
            let typical = self.clusters(data, count)?.into_iter().map(|members| members[0]);
            typical.map(|Member { index, sample }| (index, sample, None)).collect()
        } else {
            self.most_telling(data, count)?
        };
        if picks.len() < count {
            let (path, found) = (data.path().display(), picks.len());
            self.context().warn(format_args!("`count` is {count}, but {path} has only {found}"));
        }
        let suggestion =
            |(index, sample, answer)| Suggestion { index, name: data.case_name(sample), answer };
        Ok(picks.into_iter().map(suggestion).collect())
    }

    /// Each pick's case, its sample and its answer.
    fn most_telling(
        &self,
        data: &Dataset,
        count: usize,
    ) -> Result<Vec<(usize, usize, Option<Answer>)>> {
        let candidates = self.candidates(data, (count * CANDIDATES_EACH).min(MOST_CANDIDATES))?;
        let (samples, weights): (Vec<_>, Vec<_>) =
            candidates.iter().map(|it| (it.answer.sample, it.weight)).unzip();
        let rows = Ruler::of(self, data)?.place("Comparing", data, &samples)?;
        let choose = if samples.len() <= MOST_WEIGHED { inform } else { cover };
        let picks = choose(&rows, &weights, count, &self.context().monitor.bar("Choosing", count))?;
        let pick =
            |at: usize| (candidates[at].index, samples[at], Some(candidates[at].answer.clone()));
        Ok(picks.into_iter().map(pick).collect())
    }

    fn candidates(&self, data: &Dataset, wanted: usize) -> Result<Vec<Candidate>> {
        let mut all = Vec::new();
        self.each_case("Predicting", data, |sample, scores| {
            let Prediction { class, confidence, .. } = Prediction::from_scores(scores);
            // The odds against the best class keep their order where its confidence rounds to 1.
            let others = scores[..class].iter().chain(&scores[class + 1..]);
            let against: f32 = others.map(|score| (score - scores[class]).exp()).sum();
            all.push((-against, all.len(), Answer::new(sample, class, confidence, None)));
        })?;
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        all.truncate(wanted);
        // By rank, since the scores of a classifier with few labels have no telling scale.
        let step = (1.0 - LEAST_WEIGHT) / all.len() as f32;
        let candidate = |(rank, (_, index, answer)): (usize, (f32, usize, Answer))| Candidate {
            index,
            answer,
            weight: 1.0 - step * rank as f32,
        };
        Ok(all.into_iter().enumerate().map(candidate).collect())
    }
}
