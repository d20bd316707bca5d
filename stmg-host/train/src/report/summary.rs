//! The top of the page: what the data is, and how the model did on it.

use maud::{Markup, html};

use super::format::{grouped, path, percent, tile};
use super::tally::Tally;
use crate::model::estimate::interval;
use crate::model::{Detection, EventScore, Model, ObjectScore, Overlap, Unit, ValueScore};
use crate::train::Scenes;
use stmg_base::error::Result;
use stmg_data::Dataset;

/// Look-alikes are sought in data of up to this many values.
const MOST_VALUES: usize = 1 << 26;
/// With fewer logs than this, each labelled run of them counts as a trial.
const FEWEST_LOGS: usize = 5;

pub(super) struct Summary<'a> {
    pub model: &'a Model,
    pub data: &'a Dataset,
    pub overlap: &'a Overlap,
    pub tally: Option<&'a Tally>,
    pub detection: Option<&'a Detection>,
    pub events: Option<EventScore>,
    pub values: &'a [ValueScore],
    pub objects: Option<&'a ObjectScore>,
}

impl Summary<'_> {
    pub fn data(&self) -> Markup {
        let data = self.data;
        html! {
            "On " (path(&data.path().display().to_string())) ": "
            (grouped(data.cases().len())) " "
            @if Unit::of(data) != Unit::Windows { (Unit::of(data).name()) }
            @match data.windowed() {
                Some(windowed) => { @if Unit::of(data) != Unit::Windows { ", read as " } (windowed.cut) }
                None if data.shape().values() == data.shape().channels => {
                    " of " (data.shape().channels) " values"
                }
                None => { " of " span.unbroken { (data.shape()) } }
            }
        }
    }

    pub fn results(&self) -> Result<Markup> {
        let is_test = !self.overlap.is_whole;
        let is_unchecked =
            self.model.notes().fingerprints.is_none() && self.data.labels().is_some();
        Ok(html! {
            @if !is_test {
                p.alert { b { "This is no test." } " The model was trained on these " (Unit::of(self.data).name()) "." }
            } @else if self.detection.is_some_and(|it| it.near_chance().is_some()) {
                p.alert { b { "The detector is little or no better than chance." } }
            }
            .tiles {
                @if let Some(tally) = self.tally.filter(|_| is_test) { (self.accuracy(tally)?) }
                @if is_test { (super::values::tiles("Mean error", self.values)) }
                (super::values::tiles("Estimated in training", &self.model.notes().values))
                @if let Some(it) = self.objects.filter(|_| is_test) { (super::objects::tiles("F1 of the objects", it)) }
                @if let Some(it) = &self.model.notes().objects { (super::objects::tiles("Estimated in training", it)) }
                @if let Some(score) = self.events.filter(|_| is_test) { (super::events::tiles(&score)) }
                @if let Some(it) = self.model.estimate().and_then(|it| it.events) {
                    @let detail = format!("caught of {} in spliced streams, with {} false", grouped(it.expected), grouped(it.false_events));
                    (tile("Estimated in training", &percent(it.caught as f64 / it.expected as f64), &detail))
                } @else if let Some(it) = self.model.estimate() {
                    @let reach = reach(it.interval, it.balanced_accuracy);
                    @let detail = format!("of {} held-out {}; {reach}", grouped(it.samples), it.unit);
                    (tile("Estimated in training", &percent(it.accuracy), &detail))
                }
                @if let Some(found) = self.detection.filter(|_| is_test && self.tally.is_none()) {
                    (super::novelty::tiles(found))
                    @if let Some(it) = found.masks {
                        @let detail = format!("of {} masks hold the hottest place; the pixels' AUROC is {:.3}", grouped(it.samples), it.pixel_auroc);
                        (tile("Located", &percent(it.located), &detail))
                    }
                }
            }
            @if is_unchecked {
                p.note { "This file does not record its training samples, which would score too well here." }
            }
        })
    }

    fn accuracy(&self, tally: &Tally) -> Result<Markup> {
        let Some(accuracy) = tally.accuracy() else { return Ok(html! {}) };
        let trials = self.scenes()?.among(&tally.tested).worth();
        let reach = reach(interval(accuracy, trials), tally.balanced_accuracy());
        let (count, unit) = (grouped(tally.tested.len()), Unit::of(self.data).name());
        let unknown = self.detection.and_then(|it| it.false_alarms).filter(|&share| share > 0.0);
        let unknown = unknown.map(|share| format!("; {} are called unknown", percent(share)));
        let detail = format!("of {count} {unit}; {reach}{}", unknown.unwrap_or_default());
        Ok(tile("Test accuracy", &percent(accuracy), &detail))
    }

    /// The samples that go wrong together. Overlapping windows always do.
    fn scenes(&self) -> Result<Scenes> {
        let (data, all) = (self.data, 0..self.data.len());
        Ok(match (data.groups(), data.windowed()) {
            (Some(groups), _) => Scenes::numbered(groups.indices()),
            (_, Some(it)) if it.recordings.names.len() >= FEWEST_LOGS => {
                Scenes::numbered(all.map(|sample| it.recording(sample)))
            }
            (_, Some(it)) => Scenes::numbered(it.places.iter().map(|at| (at.stretch, at.run))),
            _ if data.len() * data.shape().values() > MOST_VALUES => Scenes::numbered(all),
            _ => Scenes::of(data, &data.read(all)?),
        })
    }
}

fn reach(interval: [f64; 2], balanced: Option<f64>) -> String {
    let [low, high] = interval.map(percent);
    let balanced = balanced.map(|it| format!("; {} if all classes count the same", percent(it)));
    format!("95% interval {low} to {high}{}", balanced.unwrap_or_default())
}
