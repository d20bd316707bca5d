//! One self-contained HTML page on a model, and on how it does on a data set.

mod classes;
mod device;
mod disturbances;
mod events;
mod evidence;
mod format;
mod gallery;
mod mistakes;
mod novelty;
mod objects;
mod pile;
mod signals;
mod summary;
mod tally;
mod training;
mod values;

use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::choose::caveats::{check_overlap, is_compared};
use crate::model::{Detection, EventScore, ObjectScore, Overlap, Runner, ValueScore, labels_among};
pub use disturbances::Disturbance;
use format::{Section, path};
use gallery::Gallery;
use novelty::Survey;
use stmg_base::error::Result;
use stmg_base::output::OutputFile;
use stmg_data::Dataset;
use summary::Summary;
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
    /// Where the data has labels and is not the training data, and the model has a classifier.
    pub accuracy: Option<f64>,
    /// In its place, on the model's own training data.
    pub train_accuracy: Option<f64>,
    /// The labelled samples that the model was trained on. A test leaves them out.
    pub seen_in_training: usize,
    /// For labelled pictures: the accuracy as they are, and then under each change.
    pub disturbances: Vec<Disturbance>,
    /// Where the data has labels and is not the training data, and the model has a novelty head.
    pub detection: Option<Detection>,
    /// How the model's events did, where those are what it is tested by.
    pub events: Option<EventScore>,
    /// How each of the model's numbers did, where it gives those and the data has labels.
    pub values: Vec<ValueScore>,
    /// How the model's objects did, where it finds those and the data has boxes or points.
    pub objects: Option<ObjectScore>,
}

impl Runner<'_> {
    /// Runs the model on `data`, and describes both. The samples of `train` that are most like
    /// each mistake are shown beside it.
    pub fn report(&self, data: &Dataset, train: Option<&Dataset>) -> Result<Report> {
        let model = self.model();
        let has_values = !model.value_names().is_empty();
        let compared = (has_values && data.labels().is_some())
            .then(|| self.beside_the_truth(data))
            .transpose()?;
        let values = compared.as_ref().map_or(Ok(Vec::new()), |it| self.scores_of(it))?;
        let finds_objects = !model.object_names().is_empty();
        let is_marked = finds_objects && data.objects().is_some();
        let is_labelled = data.labels().is_some() || is_marked;
        let data = &if has_values { data.without_labels() } else { data.clone() };
        let overlap = &is_labelled.then(|| self.overlap(data)).transpose()?.unwrap_or_default();
        let marked = is_marked.then(|| self.beside_the_marks(data, overlap)).transpose()?;
        let streams =
            model.counts_events_in(data).then(|| self.listen(data, overlap, true)).transpose()?;
        let events =
            streams.as_ref().map(|all| all.iter().map(|it| it.tally.score()).sum::<EventScore>());
        let survey = model
            .novelty_grid()
            .filter(|_| events.is_none())
            .map(|_| Survey::of(self, data, overlap))
            .transpose()?;
        let has_classes = !model.class_names().is_empty() && events.is_none();
        let tally = has_classes.then(|| Tally::of(self, data, overlap)).transpose()?;
        let accuracy = tally.as_ref().and_then(Tally::accuracy);
        if let Some(train) = train.filter(|_| accuracy.is_some() && !overlap.is_whole) {
            self.check_copies(train, data, overlap)?;
        }
        let disturbances = disturbances::measure(self, data, overlap)?;
        let (gallery, mut sections) = (Gallery::of(data)?, Vec::new());
        if let Some(compared) = &compared {
            sections.push(values::section(model, compared, &gallery)?);
        } else if finds_objects {
            sections.push(objects::section(self, data, marked.as_ref())?);
        } else if let Some(streams) = &streams {
            sections.extend(events::sections(model, data, streams)?);
        } else if let Some(tally) = &tally {
            sections.extend(classes::sections(tally, model.class_names()));
            sections.extend(disturbances::section(&disturbances));
            sections.push(mistakes::section(self, tally, &gallery, train)?);
        } else if survey.is_none() {
            sections.push(pile::section(self, &gallery)?);
        }
        if let Some(survey) = &survey {
            sections.extend(survey.sections(self, &gallery)?);
        }
        sections.extend(training::doubts(model));
        sections.extend([device::section(model), training::filters(model)?]);
        sections.extend([training::curves(model), training::stages(model)]);

        let mut detection = survey.and_then(|survey| survey.detection());
        if let Some(detection) = &mut detection {
            detection.masks = self.localise(data, overlap)?;
        }
        let objects = marked.map(|it| it.0);
        let summary = Summary {
            model,
            data,
            overlap,
            tally: tally.as_ref(),
            detection: detection.as_ref(),
            events,
            values: &values,
            objects: objects.as_ref(),
        };
        let html = page(&summary, &self.warnings(), &sections)?.into_string();
        let (is_test, accuracy) = (!overlap.is_whole, accuracy.or(events.map(|it| it.accuracy())));
        Ok(Report {
            html,
            accuracy: accuracy.filter(|_| is_test),
            train_accuracy: accuracy.filter(|_| !is_test),
            seen_in_training: overlap.cases,
            disturbances,
            events,
            values,
            objects: objects.filter(|_| is_test),
            detection: detection.filter(|_| is_test),
        })
    }

    /// Looks for changed copies too, where the training samples themselves are at hand.
    fn check_copies(&self, train: &Dataset, data: &Dataset, overlap: &Overlap) -> Result<()> {
        let is_known_other =
            train.path() == data.path() && self.model().notes().fingerprints.is_some();
        let has_classes = train.labels().is_some_and(|it| labels_among(data, it.classes()).is_ok());
        if is_known_other || !has_classes || !is_compared(train) || train.shape() != data.shape() {
            return Ok(());
        }
        check_overlap((train, &train.read(0..train.len())?), (data, overlap), self.context())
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

/// The page is passed on without the command's own words, so it repeats the warnings.
fn page(summary: &Summary, warnings: &[String], sections: &[Section]) -> Result<Markup> {
    let title = summary.model.path().file_name().unwrap_or_default().to_string_lossy();
    Ok(html! {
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
                header { h1 { (path(&title)) } p { (summary.data()) } }
                (summary.results()?)
                (device::summary(summary.model))
                @if !warnings.is_empty() {
                    section.warnings {
                        h2 { "Warnings" }
                        @for warning in warnings { p { (path(&sentence(warning))) } }
                    }
                }
                nav aria-label="Contents" {
                    b { "Contents" }
                    @for section in sections { a href={ "#" (section.id()) } { (section.title) } }
                }
                @for it in sections { section id=(it.id()) { h2 { (it.title) } (it.body) } }
                footer { "Made by stmg " (env!("CARGO_PKG_VERSION")) }
            }
        }
    })
}

fn sentence(warning: &str) -> String {
    let mut letters = warning.chars().filter(|&letter| letter != '`');
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(['.']).collect()
}
