//! The search: which plan, whether with levels, and how wide.

use rayon::prelude::*;
use stmg_core::Shape;

use super::candidates::{Candidate, Search};
use super::widths::SEARCH_WIDTH;
use crate::model::{Notes, Weights};
use crate::recipe::Recipe;
use crate::train::augment::{Viewing, are_pictures};
use crate::train::classify::ridge::Ridge;
use crate::train::classify::trial::{Trial, best, outcome_of_choosing, share_right};
use crate::train::{Pictures, Sample, Targets, TrainOptions, input, learn_stages};
use stmg_base::error::Result;
use stmg_base::monitor::Bar;
use stmg_data::Dataset;
use stmg_data::signal::Cut;

/// Leaving scenes out takes time in the cube of this.
const MOST_SAMPLES: usize = 1200;
/// The patches that each stage of a small model learns from.
pub(super) const SEARCH_PATCHES: usize = 20_000;
const SEARCH_BANK_PATCHES: usize = 512;
/// The families whose other plans are tried too.
const FINALISTS: usize = 2;
/// A difference in loss that counts as none, however sure it is.
const SLIGHT_LOSS: f64 = 0.005;
/// The standard errors by which a plan must beat the first bank. Luck often gives one.
const CLEAR_ERRORS: f64 = 2.0;
/// The most accuracy that a smaller model may lose, even where that may be chance.
const MOST_LOST: f64 = 0.01;
/// Levels make a model depend on the lighting, so they must lower the loss by this share.
const LEVELS_GAIN: f64 = 0.1;

/// Another span or front end must lower the loss by this share: longer windows are always easier.
const CUT_GAIN: f64 = 0.25;
/// Steady sound that is hard to tell apart keeps its loudness, unless that multiplies the loss by
/// this. On ESC-10 it gains the whole model five points, though a small one shows no gain.
const LOUDNESS_LOSS: f64 = 1.1;
const ALL_BUT_PERFECT: f64 = 0.95;

pub(super) struct Choice {
    pub recipe: Recipe,
    /// The height and width to work at.
    pub size: (usize, usize),
    /// The bias of the final model's validation, from having been chosen on the same images.
    pub optimism: f64,
}

impl Choice {
    fn of(recipe: Recipe, input: Shape, optimism: f64) -> Self {
        Self { recipe, size: (input.height, input.width), optimism }
    }
}

/// A small model that has been validated.
struct Entry<'a> {
    candidate: &'a Candidate,
    width: usize,
    sample: &'a Sample,
    multiply_adds: u64,
    trial: Trial,
}

impl Entry<'_> {
    fn is_flawless(&self) -> bool {
        self.trial.accuracy() == 1.0 && self.trial.loss() < SLIGHT_LOSS
    }

    /// Whether validation cannot tell it from `best`, give or take this many standard errors.
    fn matches(&self, best: &Self, errors: f64) -> bool {
        let scenes = &self.sample.scenes;
        !self.trial.loss_over(&best.trial, scenes).exceeds(SLIGHT_LOSS, errors)
            && !self.trial.errors_over(&best.trial, scenes).exceeds(MOST_LOST, 0.0)
    }
}

fn best_of<'e, 'a>(entries: &'e [Entry<'a>]) -> &'e Entry<'a> {
    &entries[best(entries.iter().map(|entry| &entry.trial))]
}

/// The entry with the least work among those that match the best.
fn smallest_of<'e, 'a>(entries: &'e [Entry<'a>], errors: f64) -> &'e Entry<'a> {
    let best = best_of(entries);
    let matching = entries.iter().filter(|entry| entry.matches(best, errors));
    matching
        .min_by_key(|entry| (entry.candidate.plan.loses_ties, entry.multiply_adds))
        .unwrap_or(best)
}

impl Search<'_> {
    /// Another cut of the recordings, if one is clearly better than theirs.
    pub fn better_cut(&self) -> Result<Option<Cut>> {
        let windowed = self.data.windowed().filter(|_| !Targets::of(self.data).is_none());
        let cuts = windowed.map_or(Ok(Vec::new()), |it| it.other_cuts())?;
        let trial = |data: &Dataset| -> Result<Option<Trial>> {
            let search = Search { data, ..*self };
            let (Ok(candidates), Some(sample)) = (search.candidates(false), search.sample()?)
            else {
                return Ok(None);
            };
            let width = SEARCH_WIDTH.min(candidates[0].widest);
            Ok(Some(search.enter(&candidates[0], width, &sample, false)?.trial))
        };
        if cuts.is_empty() {
            return Ok(None);
        }
        let is_steady_sound = windowed.is_some_and(|it| it.recordings.has_silence_to_skip(&it.cut));
        let to_beat = |own: Trial| match is_steady_sound && own.accuracy() < ALL_BUT_PERFECT {
            true => LOUDNESS_LOSS * own.loss(),
            false => (1.0 - CUT_GAIN) * own.loss() - SLIGHT_LOSS,
        };
        let (mut best, mut least) = (None, trial(self.data)?.map_or(f64::INFINITY, to_beat));
        for cut in cuts {
            let classes = |data: &Dataset| Targets::of(data).names().len();
            let data = self.data.recut(cut).ok().filter(|data| classes(data) == classes(self.data));
            let loss = data.as_ref().map(trial).transpose()?.flatten().map(|it| it.loss());
            if let Some(loss) = loss.filter(|&it| it < least) {
                (best, least) = (Some(cut), loss);
            }
        }
        Ok(best)
    }

    pub fn run(&self) -> Result<Choice> {
        if let Some(it) = self.known_best()? {
            return self.choice(&it, it.widest, false, 0.0);
        }
        let (banks, sample) = (self.banks(), self.sample()?);
        if let Some(sample) = sample.as_ref().filter(|_| !banks.is_empty()) {
            return self.among_banks(&banks, sample);
        }
        let mut candidates = self.candidates(false)?;
        // With nothing to validate by, the first plan is the best guess.
        let Some(sample) = &sample else {
            return self.choice(&candidates[0], candidates[0].widest, false, 0.0);
        };
        let bar = self.options.context().monitor.bar("Choosing", candidates.len());
        // Plans come with the safest first, and the cheapest is enough to try levels on.
        let probe =
            candidates.iter().min_by_key(|it| it.plan.input.values()).unwrap_or(&candidates[0]);
        let mut levels = false;
        if self.levels_help(probe, sample)?
            && let Ok(roomy) = self.candidates(true)
        {
            (candidates, levels) = (roomy, true);
        }
        let mut entries = self.try_plans(&candidates, sample, levels, &bar)?;
        let (candidate, width) = self.pick(&mut entries, levels)?;

        self.choice(candidate, width, levels, self.finish(&entries, bar))
    }

    /// The first, unless another is clearly better. So few samples cannot show that a narrow one is enough.
    fn among_banks(&self, banks: &[Candidate], sample: &Sample) -> Result<Choice> {
        let bar = self.options.context().monitor.bar("Choosing", banks.len());
        let entries = self.try_all(banks.iter().collect(), sample, false, &bar)?;
        let best = best_of(&entries);
        let gain = entries[0].trial.loss_over(&best.trial, &sample.scenes);
        let optimism = self.finish(&entries, bar);
        let (chosen, optimism) = match gain.exceeds(SLIGHT_LOSS, CLEAR_ERRORS) {
            true => (best.candidate, optimism),
            false => (&banks[0], 0.0),
        };
        self.choice(chosen, chosen.widest, false, optimism)
    }

    /// Ends the bar, and returns the bias of validation from having chosen among these.
    fn finish(&self, entries: &[Entry], bar: Bar) -> f64 {
        let (sample, count) = (entries[0].sample, entries[0].sample.labels.len());
        bar.finish(format_args!("{} recipes on {count} samples", entries.len()));
        let trials: Vec<_> = entries.iter().map(|entry| &entry.trial).collect();
        let fair = share_right(&outcome_of_choosing(&trials, &sample.scenes));
        let optimism = (best_of(entries).trial.accuracy() - fair).max(0.0);
        optimism * count as f64 / self.data.len() as f64
    }

    /// The widest pooled head that may be tried.
    pub fn pooled(&self, levels: bool) -> Result<Option<Choice>> {
        let Some(Candidate { plan, widest }) = self.pooled_candidate(levels)? else {
            return Ok(None);
        };
        Ok(Some(Choice::of(self.recipe(&plan, widest, levels)?, plan.input, 0.0)))
    }

    fn sample(&self) -> Result<Option<Sample>> {
        Sample::take(self.data, MOST_SAMPLES, self.options.seed, |places| self.data.gather(places))
    }

    /// Whether brightness or level tells something that contrast normalisation would throw away.
    fn levels_help(&self, probe: &Candidate, sample: &Sample) -> Result<bool> {
        let recipe = self.recipe(&probe.plan, SEARCH_WIDTH.min(probe.widest), true)?;
        let is_open = !self.overrides.has("levels") && !probe.plan.recipe(0)?.views.levels;
        if !is_open
            || probe.plan.is_for_vectors()
            || recipe.architecture(probe.plan.input, 0).is_err()
        {
            return Ok(false);
        }
        let trials = self.fit(probe, recipe, sample, &[false, true])?;
        let gain = trials[0].loss_over(&trials[1], &sample.scenes);
        Ok(gain.exceeds((LEVELS_GAIN * trials[0].loss()).max(SLIGHT_LOSS), 1.0))
    }

    /// Tries the first plan of each family, and then the rest of the best families.
    fn try_plans<'a>(
        &self,
        candidates: &'a [Candidate],
        sample: &'a Sample,
        levels: bool,
        bar: &Bar,
    ) -> Result<Vec<Entry<'a>>> {
        let is_first = |candidate: &&Candidate| {
            let first = candidates.iter().find(|other| other.plan.family == candidate.plan.family);
            first.is_some_and(|first| std::ptr::eq(first, *candidate))
        };
        let (firsts, mut rest): (Vec<_>, Vec<_>) = candidates.iter().partition(is_first);
        let mut entries = self.try_all(firsts, sample, levels, bar)?;
        let mut ranked: Vec<_> = entries.iter().collect();
        ranked.sort_by(|a, b| a.trial.loss().total_cmp(&b.trial.loss()));
        ranked.truncate(FINALISTS);
        rest.retain(|it| ranked.iter().any(|entry| entry.candidate.plan.family == it.plan.family));
        entries.extend(self.try_all(rest, sample, levels, bar)?);
        Ok(entries)
    }

    fn try_all<'a>(
        &self,
        round: Vec<&'a Candidate>,
        sample: &'a Sample,
        levels: bool,
        bar: &Bar,
    ) -> Result<Vec<Entry<'a>>> {
        let entries = round.into_par_iter().map(|candidate| {
            let entry =
                self.enter(candidate, SEARCH_WIDTH.min(candidate.widest), sample, levels)?;
            bar.advance(1).map(|()| entry)
        });
        entries.collect()
    }

    /// The plan and its width. Widths that are tried on the way join `entries`.
    fn pick<'a>(
        &self,
        entries: &mut Vec<Entry<'a>>,
        levels: bool,
    ) -> Result<(&'a Candidate, usize)> {
        let errors = if self.budget.is_set() { 1.0 } else { 0.0 };
        let leader = smallest_of(entries, errors);
        let (candidate, sample) = (leader.candidate, leader.sample);
        if !self.budget.is_set() && !candidate.plan.is_for_vectors() {
            // With no device to fit, a wider model is the better bet unless nothing is left to gain.
            return Ok((
                candidate,
                if leader.is_flawless() { leader.width } else { candidate.widest },
            ));
        }

        let mut matches = |width: usize| -> Result<bool> {
            let is_it = |it: &Entry| std::ptr::eq(it.candidate, candidate) && it.width == width;
            let known = entries.iter().position(is_it);
            if known.is_none() {
                entries.push(self.enter(candidate, width, sample, levels)?);
            }
            Ok(entries[known.unwrap_or(entries.len() - 1)].matches(best_of(entries), 1.0))
        };
        // Overrides may leave the width nothing to change.
        let [narrow, wide] =
            [0, candidate.widest].map(|at| self.recipe(&candidate.plan, at, levels));
        if narrow? != wide? {
            let (mut low, mut high) = (0, candidate.widest);
            matches(high)?;
            while low < high {
                let middle = low.midpoint(high);
                (low, high) = if matches(middle)? { (low, middle) } else { (middle + 1, high) };
            }
        }
        let chosen = smallest_of(entries, 1.0);
        Ok((chosen.candidate, self.width_for_all_samples(chosen, levels)?))
    }

    /// More samples, and their augmented views, repay more features than the search's few could show.
    fn width_for_all_samples(&self, entry: &Entry, levels: bool) -> Result<usize> {
        let Candidate { plan, widest } = entry.candidate;
        let viewing = Viewing::of(self.data, &self.recipe(plan, entry.width, levels)?);
        let augmented = if are_pictures(self.data) || self.data.signal().is_some() {
            viewing.augmented
        } else {
            0
        };
        let rows = self.data.len() * (1 + augmented);
        let growth = (rows as f64 / entry.sample.labels.len() as f64).sqrt();
        let features = |width| -> Result<f64> {
            Ok(self.recipe(plan, width, levels)?.architecture(plan.input, 0)?.features() as f64)
        };
        let (wanted, mut width) = (growth * features(entry.width)?, entry.width);
        while !entry.is_flawless() && width < *widest && features(width + 1)? <= wanted {
            width += 1;
        }
        Ok(width)
    }

    fn enter<'a>(
        &self,
        candidate: &'a Candidate,
        width: usize,
        sample: &'a Sample,
        levels: bool,
    ) -> Result<Entry<'a>> {
        let recipe = self.recipe(&candidate.plan, width, levels)?;
        let model = recipe.architecture(candidate.plan.input, sample.classes)?;
        let trial = self.fit(candidate, recipe, sample, &[model.has_levels()])?.swap_remove(0);
        Ok(Entry { candidate, width, sample, multiply_adds: model.multiply_adds(), trial })
    }

    /// Learns the recipe's stages on the sample, and validates them with each of `levels`.
    fn fit(
        &self,
        candidate: &Candidate,
        mut recipe: Recipe,
        sample: &Sample,
        levels: &[bool],
    ) -> Result<Vec<Trial>> {
        let is_bank = recipe.stages.iter().any(|stage| stage.reads_input);
        let most = if is_bank { SEARCH_BANK_PATCHES } else { SEARCH_PATCHES };
        for stage in &mut recipe.stages {
            stage.patches = stage.patches.min(most);
        }
        let data = self.data;
        let images = sample.images.resized(candidate.plan.input, data.resize())?;
        let flagged = self.options.flagged.as_ref().map(|all| sample.of_each(all));
        let options = TrainOptions { flagged, ..self.options.for_trial() };
        let (weights, _) = learn_stages(
            &Pictures::new([&images]).through(input::fit(&images, data).0),
            &recipe,
            &options,
        )?;
        let validate = |&levels: &bool| {
            let model = Weights { levels, ..weights.clone() }.to_model(&Notes::default())?;
            let features = model.runner_in(&options.context())?.features(&images)?;
            Ok(Ridge::new(&[&features], model.architecture(), sample, usize::MAX)
                .at_best_penalty()
                .1)
        };
        levels.iter().map(validate).collect()
    }

    fn choice(&self, it: &Candidate, width: usize, levels: bool, optimism: f64) -> Result<Choice> {
        let (recipe, input) = (self.recipe(&it.plan, width, levels)?, it.plan.input);
        let recipe = self.offering_hidden_head(recipe, input)?;
        Ok(Choice::of(recipe, input, optimism))
    }
}
