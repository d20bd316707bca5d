//! The worst mistakes, each with where its evidence lay and the training samples most like it.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageFormat, Rgba, RgbaImage};
use maud::{Markup, html};

use super::evidence::{Evidence, Prober};
use super::format::{grouped, percent};
use super::gallery::drawing;
use super::signals::sound;
use super::tally::Case;
use crate::base::random::{sampled, stream};
use crate::improve::Ruler;
use crate::model::Runner;
use stmg_base::error::{Error, Result};
use stmg_data::Dataset;

const NEAREST: usize = 3;
/// The most training samples that are searched.
const MOST_SEARCHED: usize = 10_000;
/// The style sheet's colours for the wrong answer and for the label, made brighter.
const COLOURS: [[u8; 3]; 2] = [[255, 110, 0], [0, 130, 255]];
const MOST_OPAQUE: f32 = 175.0;

pub(super) fn section(
    runner: &Runner,
    cases: &[Case],
    data: &Dataset,
    train: Option<&Dataset>,
) -> Result<Markup> {
    let (names, prober) = (runner.model().class_names(), Prober::new(runner, data)?);
    let nearest = train.map(|train| nearest(runner, cases, data, train)).transpose()?;
    let bar = runner.context().monitor.bar("Explaining", cases.len());
    let card = |(at, case): (usize, &Case)| -> Result<Markup> {
        let (chosen, name) = (case.prediction.class, data.sample_name(case.index));
        let label = case.label.unwrap_or(chosen);
        let evidence = prober.evidence(case.index, [chosen, label])?;
        let sample = drawing(data, case.index)?;
        bar.advance(1)?;
        Ok(html! {
            figure {
                figcaption {
                    span {
                        b.label { (names[label]) } " taken for " b.wrong { (names[chosen]) }
                        small { ", " (percent(case.prediction.confidence.into())) " sure" }
                    }
                    small.file title=(name) { bdi { (name) } }
                }
                .pair { (sample) .evidence { (sample) (overlay(&evidence, data)) } }
                (telling_column(&evidence, data))
                (sound(data, case.index)?)
                @if let Some((train, nearest)) = train.zip(nearest.as_ref()) {
                    (neighbours(train, &nearest[at], [&names[label], &names[chosen]])?)
                }
            }
        })
    };
    Ok(html! {
        section {
            h2 { "Worst mistakes" }
            p.note {
                "Those whose label lost by the most; wrong labels show up here too. Beside each is "
                "what its parts spoke for, found by smoothing each away in turn: "
                b.wrong { "orange for the wrong answer" } ", " b.label { "blue for the label" } ". "
                "With no colour, no one part mattered: the evidence is spread out, or is the level. "
                @match train {
                    Some(train) => {
                        "Below it are the samples nearest in features among "
                        @if train.len() > MOST_SEARCHED { (grouped(MOST_SEARCHED)) " of " }
                        bdi { (train.path().display()) } "."
                    }
                    None => "Give the training data too, to see the samples most like each.",
                }
            }
            .mistakes style=(format!("--shape:{:.3}", proportions(data))) {
                @for entry in cases.iter().enumerate() { (card(entry)?) }
            }
        }
    })
}

/// Names the column of a table that spoke most for the wrong answer.
fn telling_column(evidence: &Evidence, data: &Dataset) -> Markup {
    let is_one_each = data.signal().is_none() && data.columns().len() == evidence.values.len();
    let columns = data.columns().iter().zip(&evidence.values).filter(|it| *it.1 > 0.0);
    html! {
        @if let Some((name, _)) = columns.max_by(|a, b| a.1.total_cmp(b.1)).filter(|_| is_one_each) {
            p.column { "Mostly because of " bdi.wrong { (name) } }
        }
    }
}

/// The width of a sample's picture over its height.
fn proportions(data: &Dataset) -> f32 {
    let shape = data.shape();
    match data.windowed() {
        None if shape.height.min(shape.width) > 1 => {
            (shape.width as f32 / shape.height as f32).clamp(0.5, 3.0)
        }
        _ => 1.4,
    }
}

fn nearest(
    runner: &Runner,
    cases: &[Case],
    data: &Dataset,
    train: &Dataset,
) -> Result<Vec<Vec<usize>>> {
    let (expected, given) = (data.shape(), train.shape());
    if expected != given {
        return Err(Error::file(train.path(), stmg_core::Error::Shape { expected, given }));
    }
    let mut searched = sampled(train.len(), MOST_SEARCHED, &mut stream(0, "nearest"));
    searched.sort_unstable();
    let (ruler, step) = (Ruler::of(runner, train)?, "Finding look-alikes");
    let own = ruler.place("Comparing", data, &Vec::from_iter(cases.iter().map(|it| it.index)))?;
    let likeness = own.times_transposed(&ruler.place(step, train, &searched)?);
    let nearest = |(case, likeness): (&Case, &[f32])| {
        let mut order = Vec::from_iter(0..searched.len());
        order.sort_by(|&a, &b| likeness[b].total_cmp(&likeness[a]));
        let name = data.sample_name(case.index);
        let others = order.iter().map(|&at| searched[at]);
        others.filter(|&sample| train.sample_name(sample) != name).take(NEAREST).collect()
    };
    Ok(cases.iter().zip(likeness.each_row()).map(nearest).collect())
}

fn neighbours(train: &Dataset, samples: &[usize], [label, chosen]: [&String; 2]) -> Result<Markup> {
    Ok(html! {
        .nearest {
            @for &sample in samples {
                @let name = train.sample_name(sample);
                div title=(name) {
                    (drawing(train, sample)?)
                    @if let Some(labels) = train.labels() {
                        @let class = &labels.classes()[labels.indices()[sample] as usize];
                        b.label[class == label].wrong[class == chosen] { (class) }
                    }
                    small.file { bdi { (name) } }
                }
            }
        }
    })
}

/// The evidence, turned as [`drawing`] turns the sample. The browser stretches it.
fn overlay(Evidence { rows, columns, values }: &Evidence, data: &Dataset) -> Markup {
    let (rows, columns, shape) = (*rows, *columns, data.shape());
    let pixel = |value: f32| {
        let [red, green, blue] = COLOURS[usize::from(value < 0.0)];
        Rgba([red, green, blue, (MOST_OPAQUE * value.abs()) as u8])
    };
    let draw = |width: usize, height: usize, at: &dyn Fn(usize, usize) -> usize| {
        let pixel = |x, y| pixel(values[at(x as usize, y as usize)]);
        RgbaImage::from_fn(width as u32, height as u32, pixel)
    };
    let picture = match data.signal() {
        Some(signal) if signal.log_mel.is_some() => {
            let lanes = shape.channels.min(super::signals::MOST_CURVES);
            draw(rows, columns * lanes, &|x, y| x * columns + columns - 1 - y % columns)
        }
        Some(_) => draw(values.len(), 1, &|x, _| x),
        None => draw(columns, rows, &|x, y| y * columns + x),
    };
    let mut png = std::io::Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png).expect("a picture with pixels fits in memory");
    let source = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png.get_ref()));
    html! { img.overlay.steps[shape.height * shape.width == 1] alt="Evidence" src=(source); }
}
