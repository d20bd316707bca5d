//! The samples worth a look: the least normal, and the defects that raised no alarm.

use std::collections::HashMap;

use maud::{Markup, html};

use super::{Survey, heat};
use crate::model::Runner;
use crate::report::format::{Section, file};
use crate::report::gallery::{self, Gallery};
use stmg_base::error::Result;

/// A wider table's rows are drawn as curves.
const MOST_COLUMNS: usize = 24;

impl Survey<'_> {
    pub(super) fn samples(&self, runner: &Runner, gallery: &Gallery) -> Result<Vec<Section>> {
        let mut worst = Vec::from_iter(0..self.scores.len());
        worst.sort_by(|&a, &b| self.scores[b].total_cmp(&self.scores[a]));
        let is_good = self.data.labels().map(|labels| runner.model().knows(labels.classes()));
        let is_missed = |&at: &usize| {
            self.scores[at] <= 1.0 && is_good.as_ref().is_some_and(|all| !all[self.label(at)])
        };
        let missed = self
            .varied(worst.iter().rev().copied().filter(is_missed).collect(), gallery.room() / 2);
        let least_normal = html! {
            p.note {
                "The most novel samples" @if is_good.is_some() { " of each label" } ", with their novelty."
                @if self.has_heat_maps(runner) {
                    " Beside each, yellow places come near the threshold, and red ones pass it."
                }
            }
            (self.show(runner, gallery, &self.varied(worst, gallery.room()))?)
        };
        let mut sections = vec![Section::new("Least normal", least_normal)];
        if !missed.is_empty() {
            let body = html! {
                p.note { "Samples with a label that training did not have, which look most normal." }
                (self.show(runner, gallery, &missed)?)
            };
            sections.push(Section::new("Missed", body));
        }
        Ok(sections)
    }

    fn label(&self, sample: usize) -> usize {
        self.data.labels().map_or(0, |labels| labels.indices()[sample] as usize)
    }

    /// The first `count`, in their order, with labels and then recordings taking turns: one gross
    /// defect would otherwise fill the page.
    pub(super) fn varied(&self, samples: Vec<usize>, count: usize) -> Vec<usize> {
        let take_turns = |places: Vec<usize>, kind: &dyn Fn(usize) -> usize| {
            let mut seen = HashMap::new();
            let mut turn = |kind| *seen.entry(kind).and_modify(|turn| *turn += 1).or_insert(0);
            let mut turns = Vec::from_iter(places.iter().map(|&at| (turn(kind(samples[at])), at)));
            turns.sort_by_key(|&(turn, _)| turn);
            Vec::from_iter(turns.into_iter().map(|(_, place)| place))
        };
        let recording = |at| self.data.windowed().map_or(0, |all| all.recording(at));
        let places = take_turns((0..samples.len()).collect(), &recording);
        let mut places = take_turns(places, &|at| self.label(at));
        places.truncate(count);
        places.sort_unstable();
        places.into_iter().map(|place| samples[place]).collect()
    }

    fn has_heat_maps(&self, runner: &Runner) -> bool {
        heat::suits(runner.model()) && self.data.signal().is_none()
    }

    fn show(&self, runner: &Runner, gallery: &Gallery, samples: &[usize]) -> Result<Markup> {
        let data = self.data;
        if data.signal().is_none() && (1..=MOST_COLUMNS).contains(&data.columns().len()) {
            return self.rows(samples);
        }
        let caption = |index: usize| {
            html! {
                @if let Some(labels) = data.labels() { b { (labels.classes()[self.label(index)]) } }
                span.wrong[self.scores[index] > 1.0] { (format!("{:.2}", self.scores[index])) }
            }
        };
        if !self.has_heat_maps(runner) {
            return gallery.figures(samples.iter().map(|&index| (index, caption(index))));
        }
        Ok(html! {
            .gallery.wide {
                @for (&index, map) in samples.iter().zip(heat::overlays(runner, &data.gather(samples)?)?) {
                    figure {
                        .pair { (gallery.bare(index)?) (gallery::shrunk(map, &format!("Heat map {index}"))) }
                        figcaption { (caption(index)) (file(&data.sample_name(index))) }
                    }
                }
            }
        })
    }

    /// A table's columns have units of their own, so their values say more than a curve.
    fn rows(&self, samples: &[usize]) -> Result<Markup> {
        let (data, columns) = (self.data, self.data.columns());
        let values = gallery::floats(&data.gather(samples)?);
        Ok(html! {
            .scroll { table.list {
                tr {
                    th.number { "Novelty" }
                    @if data.labels().is_some() { th { "Label" } }
                    @for name in columns { th.number { (name) } }
                    th { "Row" }
                }
                @for (&index, row) in samples.iter().zip(values.chunks_exact(columns.len())) {
                    tr {
                        td.number.wrong[self.scores[index] > 1.0] { (format!("{:.2}", self.scores[index])) }
                        @if let Some(labels) = data.labels() {
                            td.unbroken { (labels.classes()[self.label(index)]) }
                        }
                        @for value in row { td.number { (value) } }
                        td.unbroken { (data.sample_name(index)) }
                    }
                }
            } }
        })
    }
}
