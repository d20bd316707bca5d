//! One self-contained HTML page on a model, and on how it does on a data set.

mod classes;
mod device;
mod disturbances;
mod evidence;
mod format;
mod gallery;
mod mistakes;
mod novelty;
mod signals;
mod tally;
mod training;

use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::model::estimate::interval;
use crate::model::{Detection, Model, Runner};
use crate::train::Scenes;
pub use disturbances::Disturbance;
use format::{grouped, percent, tile};
use novelty::Survey;
use stmg_base::error::Result;
use stmg_base::output::OutputFile;
use stmg_data::Dataset;
use tally::Tally;

/// The page runs no script and fetches nothing, and the browser is told to hold it to that.
const POLICY: &str =
    "default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'";

/// A page on a model, and on how it does on some data.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The whole page. It needs no other file.
    pub html: String,
    /// Where the data has labels and the model a classifier.
    pub accuracy: Option<f64>,
    /// For labelled pictures: the accuracy as they are, and then under each change.
    pub disturbances: Vec<Disturbance>,
    /// Where the data has labels and the model a novelty head.
    pub detection: Option<Detection>,
}

impl Runner<'_> {
    /// Runs the model on `data`, and describes both. The samples of `train` that are most like
    /// each mistake are shown beside it.
    pub fn report(&self, data: &Dataset, train: Option<&Dataset>) -> Result<Report> {
        let (model, names) = (self.model(), self.model().class_names());
        let survey = model.novelty_grid().map(|_| Survey::of(self, data)).transpose()?;
        let tally = (!names.is_empty()).then(|| Tally::of(self, data)).transpose()?;
        let accuracy = tally.as_ref().and_then(Tally::accuracy);
        let disturbances = disturbances::measure(self, data)?;
        let title = model.path().file_name().unwrap_or_default().to_string_lossy();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { (title) " · STMG report" }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    header {
                        h1 { (title) }
                        p {
                            "On " bdi { (data.path().display()) } ": "
                            (grouped(data.len())) " samples"
                            @match data.windowed() {
                                Some(windowed) => { "; " (windowed.cut) }
                                None => { " of " (data.shape()) }
                            }
                        }
                    }
                    (warnings(&self.warnings()))
                    (summary(model, tally.as_ref(), data))
                    @if let Some(tally) = &tally {
                        @if accuracy.is_some() { (classes::confusion(tally, names)) }
                        @else { (classes::answers(tally, names)) }
                        (disturbances::section(&disturbances))
                        @if accuracy.is_some() && !tally.cases.is_empty() {
                            (mistakes::section(self, &tally.cases, data, train)?)
                        } @else { (gallery::cases(tally, data, names)?) }
                    } @else if survey.is_none() {
                        (gallery::spread(data)?)
                    }
                    @if let Some(survey) = &survey { (survey.section(self)?) }
                    (training::doubts(model))
                    (training::filters(model)?)
                    (training::curves(model))
                    (device::memory(model))
                    (training::stages(model))
                    footer { "Made by stmg " (env!("CARGO_PKG_VERSION")) }
                }
            }
        };
        let detection = survey.and_then(|survey| survey.detection());
        Ok(Report { html: page.into_string(), accuracy, disturbances, detection })
    }

    /// Writes that page whole, to a file that is neither the model nor a part of the data.
    pub fn write_report(
        &self,
        data: &Dataset,
        train: Option<&Dataset>,
        out: impl AsRef<Path>,
    ) -> Result<Report> {
        [data].into_iter().chain(train).try_for_each(|data| data.spare(out.as_ref()))?;
        let file = OutputFile::sparing(out.as_ref(), [&self.model().path().into()])?;
        let page = self.report(data, train)?;
        file.write_all_and_commit(page.html.as_bytes()).map(|()| page)
    }
}

/// The page is passed on without the command's own words, so it repeats them.
fn warnings(warnings: &[String]) -> Markup {
    html! {
        @if !warnings.is_empty() {
            section.warnings {
                h2 { "Warnings" }
                @for warning in warnings { p { (warning.replace('`', "")) "." } }
            }
        }
    }
}

fn summary(model: &Model, tally: Option<&Tally>, data: &Dataset) -> Markup {
    let architecture = model.architecture();
    let votes = model.header().mirror_vote;
    html! {
        .tiles {
            @if let Some((tally, accuracy)) = tally.zip(tally.and_then(Tally::accuracy)) {
                @let samples = tally.labelled.iter().sum::<usize>() as f64;
                @let groups = data.groups().map(|it| Scenes::numbered(it.indices()).worth());
                @let trials = groups.unwrap_or(samples).min(samples);
                @let detail = reach(interval(accuracy, trials), tally.balanced_accuracy());
                (tile("Accuracy", &percent(accuracy), &detail))
            }
            @if let Some(estimate) = model.estimate() {
                @let detail = format!(
                    "{}; from {} scenes or groups",
                    reach(estimate.interval, estimate.balanced_accuracy),
                    grouped(estimate.scenes),
                );
                (tile("Estimated in training", &percent(estimate.accuracy), &detail))
            }
            @let classes = match architecture.classes() {
                0 => "with no classifier".into(),
                classes => format!("for {} classes", grouped(classes)),
            };
            (tile("Features", &grouped(architecture.features()), &classes))
            @let each = if votes { "a sample, with its mirror image" } else { "a sample" };
            (tile("Multiply-adds", &grouped(model.multiply_adds()), each))
        }
    }
}

fn reach(interval: [f64; 2], balanced: Option<f64>) -> String {
    let [low, high] = interval.map(percent);
    let balanced = balanced.map(|it| format!("; balanced over the classes: {}", percent(it)));
    format!("95% interval: {low} to {high}{}", balanced.unwrap_or_default())
}
