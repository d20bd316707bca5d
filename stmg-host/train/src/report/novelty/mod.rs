//! What the novelty head says of the data: its scores, what thresholds would do, and where it looks.

mod heat;
mod samples;

use std::collections::BTreeMap;

use maud::{Markup, PreEscaped, html};

use super::format::{Section, grouped, percent, tile};
use super::gallery::Gallery;
use crate::base::plot::Chart;
use crate::model::{Detection, Overlap, Runner, Scored, share_above};
use stmg_base::error::Result;
use stmg_data::Dataset;

const RECORDINGS: usize = 6;
const BINS: usize = 40;
const LAST_BIN: f32 = 4.0;
/// The rates of false alarms whose thresholds are listed.
const RATES: [f64; 6] = [0.0, 0.01, 0.02, 0.05, 0.1, 0.2];

/// The novelty of all the data.
pub(super) struct Survey<'d> {
    data: &'d Dataset,
    /// One for each sample.
    scores: Vec<f32>,
    /// With labels: those of what a test counts.
    scored: Option<Scored<'d>>,
}

impl<'d> Survey<'d> {
    pub fn of(runner: &Runner, data: &'d Dataset, overlap: &Overlap) -> Result<Self> {
        let mut scores = Vec::new();
        runner.stream("Assessing", data, |_, images| {
            runner.novelty(images).map(|it| scores.extend(it))
        })?;
        let cases = data.cases();
        let has_clips = data.labels().is_some() && cases.len() < data.len();
        let of_cases = if has_clips { &runner.case_novelty(data)? } else { &scores };
        let scored = data.labels().map(|labels| {
            let mut scored = Scored::new(runner.model(), labels);
            let each = cases.iter().zip(of_cases).filter(|(case, _)| overlap.counts(case.start));
            each.for_each(|(case, &novelty)| scored.add(case.start, novelty));
            scored
        });
        let warning = scored.as_ref().and_then(|it| it.detection().near_chance());
        warning.into_iter().for_each(|warning| runner.context().warn(warning));
        Ok(Self { data, scores, scored })
    }

    pub fn detection(&self) -> Option<Detection> {
        self.scored.as_ref().map(Scored::detection)
    }

    pub fn sections(&self, runner: &Runner, gallery: &Gallery) -> Result<Vec<Section>> {
        let groups = match &self.scored {
            Some(it) => vec![("Good", it.sorted(true)), ("Not in training", it.sorted(false))],
            None => vec![("", self.scores.clone())],
        };
        let unknown = share_above(&self.scores, 1.0).unwrap_or(0.0);
        let body = html! {
            p.note { "How far each sample is from those of training. Past 1, the model calls it unknown." }
            .tiles {
                @if let Some(found) = self.detection() { (tiles(&found)) }
                @else { (tile("Unknown", &percent(unknown), "of the samples")) }
            }
            .columns {
                .charts { (PreEscaped(distributions(&groups).svg())) }
                @if let [(_, good), (_, others)] = &groups[..] { (thresholds(good, others)) }
            }
        };
        let mut sections = vec![Section::new("Novelty", body)];
        sections.extend(self.detection().as_ref().and_then(defects));
        sections.extend(self.along_the_signal());
        sections.extend(self.samples(runner, gallery)?);
        Ok(sections)
    }

    fn along_the_signal(&self) -> Option<Section> {
        let charts: BTreeMap<_, _> =
            heat::recordings(self.data, &self.scores).into_iter().collect();
        let mut worst = Vec::from_iter(charts.keys().copied());
        worst.sort_by(|&a, &b| self.scores[b].total_cmp(&self.scores[a]));
        let body = html! {
            p.note { "The novelty of each window, in the recordings that go highest." }
            .charts { @for at in self.varied(worst, RECORDINGS) { (PreEscaped(charts[&at].svg())) } }
        };
        (!charts.is_empty()).then(|| Section::new("Along the signal", body))
    }
}

pub(super) fn tiles(found: &Detection) -> Markup {
    let of = |count: usize, what: &str| format!("of {} {what}", grouped(count));
    html! {
        @if let Some(area) = found.auroc {
            (tile("Separation", &format!("{area:.3}"), "AUROC: 1 is perfect, and 0.5 is chance"))
        }
        @if let Some(share) = found.false_alarms {
            (tile("False alarms", &percent(share), &of(found.good_samples, "good samples")))
        }
        @if let Some(share) = found.detected {
            (tile("Detected", &percent(share), &of(found.samples() - found.good_samples, "faults or unknowns")))
        }
    }
}

fn defects(found: &Detection) -> Option<Section> {
    let body = html! {
        .scroll { table.list {
            tr { th { "Label" } @for title in ["Count", "Detected", "AUROC"] { th.number { (title) } } }
            @for defect in &found.defects {
                tr {
                    td { bdi { (defect.name) } }
                    td.number { (grouped(defect.samples)) }
                    td.number { (percent(defect.detected)) }
                    td.number { (defect.auroc.map_or("–".into(), |area| format!("{area:.3}"))) }
                }
            }
        } }
    };
    (!found.defects.is_empty()).then(|| Section::new("Not in training", body))
}

/// The last bin holds all beyond it, so that a few far samples do not squeeze the rest.
fn distributions(groups: &[(&str, Vec<f32>)]) -> Chart {
    let all = groups.iter().flat_map(|(_, scores)| scores);
    let most = all.fold(1.2, |most: f32, &score| most.max(score));
    let step = f64::from(most.min(LAST_BIN)) / BINS as f64;
    let add = |chart: Chart, (name, scores): &(&str, Vec<f32>)| {
        let mut shares = [0.0; BINS];
        for &score in scores {
            shares[((f64::from(score) / step) as usize).min(BINS - 1)] +=
                100.0 / scores.len() as f64;
        }
        let bar = |bin: usize| [bin, bin + 1].map(|edge| [edge as f64 * step, shares[bin]]);
        chart.with_line(name, (0..BINS).flat_map(bar))
    };
    let rest = (most > LAST_BIN).then(|| format!(", with all past {LAST_BIN} in the last bar"));
    let x_label = format!("Novelty{}", rest.unwrap_or_default());
    let mut chart = Chart::new("Scores", &x_label, "% of the samples");
    chart.mark = Some(("threshold".into(), 1.0));
    groups.iter().filter(|(_, scores)| !scores.is_empty()).fold(chart, add)
}

/// `good` is in rising order.
fn thresholds(good: &[f32], others: &[f32]) -> Markup {
    let at_rate = |rate: f64| good.iter().rev().nth((rate * good.len() as f64) as usize).copied();
    let mut all: Vec<f32> = RATES.into_iter().filter_map(at_rate).chain([1.0]).collect();
    all.sort_by(|a, b| b.total_cmp(a));
    all.dedup();
    html! {
        .grows {
            .scroll { table.list {
                tr { th { "Threshold" } th.number { "False alarms" } th.number { "Detected" } }
                @for threshold in all {
                    tr {
                        td { @if threshold == 1.0 { b { "1, the model's" } } @else { (format!("{threshold:.3}")) } }
                        @for scores in [good, others] {
                            td.number { (share_above(scores, threshold).map_or("–".into(), percent)) }
                        }
                    }
                }
            } }
            p.note.after {
                "To apply a threshold, raise the alarm where an answer's " code { "novelty" } " is over it, "
                "in place of reading " code { "unknown" } ". Or build that rate of false alarms into the model: train again with "
                code { "--from" } " this model and, for 5%, " code { "--false-alarms 5%" } "."
            }
        }
    }
}
