//! One self-contained HTML page on a model, and on how it does on a data set.

mod classes;
mod device;
mod gallery;
mod tally;
mod training;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::RgbImage;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::data::Dataset;
use crate::error::Result;
use crate::model::Model;
use crate::options::RunOptions;
use crate::picture::png;
use tally::Tally;

/// The page runs no script and fetches nothing, and the browser is told to hold it to that.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

pub(crate) struct Page {
    pub html: String,
    /// Where the data has labels and the model a classifier.
    pub accuracy: Option<f64>,
}

pub(crate) fn report(model: &Model, data: &Dataset, run: &RunOptions) -> Result<Page> {
    let (runner, names) = (model.runner(run)?, model.class_names());
    let tally = (!names.is_empty()).then(|| Tally::of(&runner, data)).transpose()?;
    let accuracy = tally.as_ref().and_then(Tally::accuracy);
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
                        (grouped(data.len())) " samples of " (data.shape())
                    }
                }
                (summary(model, accuracy, data.len()))
                @if let Some(tally) = &tally {
                    @if accuracy.is_some() { (classes::confusion(tally, names)) }
                    @else { (classes::answers(tally, names)) }
                    (gallery::cases(tally, data, names)?)
                } @else {
                    (gallery::spread(data)?)
                }
                (training::filters(model)?)
                (training::curves(model))
                (device::memory(model))
                (training::stages(model))
                footer { "Made by stmg " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    Ok(Page { html: page.into_string(), accuracy })
}

fn summary(model: &Model, accuracy: Option<f64>, samples: usize) -> Markup {
    let architecture = model.architecture();
    let views = if model.header().mirror_vote { 2 } else { 1 };
    html! {
        .tiles {
            @if let Some(accuracy) = accuracy {
                @let [low, high] = tally::interval(accuracy, samples).map(percent);
                (tile("Accuracy", &percent(accuracy), &format!("95% interval: {low} to {high}")))
            }
            @if let Some(notes) = &model.notes().classifier {
                @let training = format!("{} on its training data", percent(notes.train_accuracy));
                @if let Some(validation) = notes.validation_accuracy {
                    (tile("Validation in training", &percent(validation), &training))
                }
            }
            @let classes = match architecture.classes() {
                0 => "with no classifier".into(),
                classes => format!("for {} classes", grouped(classes)),
            };
            (tile("Features", &grouped(architecture.features()), &classes))
            @let each = if views == 2 { "a sample, with its mirror image" } else { "a sample" };
            (tile("Multiply-adds", &grouped(views * architecture.multiply_adds()), each))
        }
    }
}

fn tile(title: &str, figure: &str, detail: &str) -> Markup {
    html! { div { small { (title) } b { (figure) } small { (detail) } } }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A whole number with commas between its thousands.
fn grouped(number: impl ToString) -> String {
    let mut text = number.to_string();
    for at in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

fn data_url(picture: &RgbImage) -> String {
    format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png(picture)))
}

#[cfg(test)]
#[test]
fn thousands_are_grouped() {
    assert_eq!([0, 999, 1000, 123_456_789].map(grouped), ["0", "999", "1,000", "123,456,789"]);
}
