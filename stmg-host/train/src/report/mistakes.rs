//! The worst mistakes, each with where its evidence lay and the training samples most like it.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageFormat, Rgba, RgbaImage};
use maud::{Markup, html};

use super::evidence::{Evidence, Prober};
use super::format::{Section, brief, file, grouped, path, percent};
use super::gallery::{Gallery, floats};
use super::tally::{Case, Tally};
use crate::base::random::{sampled, stream};
use crate::improve::Ruler;
use crate::model::Runner;
use stmg_base::error::{Error, Result};
use stmg_data::Dataset;

const NEAREST: usize = 3;
/// A wider table's rows are drawn as curves.
const MOST_COLUMNS: usize = 12;
/// The most training samples that are searched.
const MOST_SEARCHED: usize = 10_000;
/// The style sheet's colours for the wrong answer and for the label, made brighter.
const COLOURS: [[u8; 3]; 2] = [[255, 110, 0], [0, 130, 255]];
const MOST_OPAQUE: f32 = 175.0;

pub(super) fn section<'a>(
    runner: &Runner,
    tally: &Tally,
    gallery: &Gallery<'a>,
    train: Option<&'a Dataset>,
) -> Result<Section> {
    let (names, data) = (runner.model().class_names(), gallery.data);
    let confusions = tally.worst(gallery.room());
    if confusions.is_empty() {
        return closest_calls(tally, gallery, names);
    }
    let telling = |case: &Case| Ok(Case { index: most_telling(runner, data, case)?, ..*case });
    let cases = confusions.concat().iter().map(telling).collect::<Result<Vec<_>>>()?;
    let prober = Prober::new(runner, data)?;
    let nearest = train.map(|train| nearest(runner, &cases, data, train)).transpose()?;
    let bar = runner.context().monitor.bar("Explaining", cases.len());
    let card = |(at, case): (usize, &Case)| -> Result<Markup> {
        let [label, chosen] = case.pair();
        let evidence = prober.evidence(case.index, [chosen, label])?;
        let explained =
            html! { .evidence { (gallery.bare(case.index)?) (overlay(&evidence, data)) } };
        bar.advance(1)?;
        Ok(html! {
            figure {
                figcaption {
                    span { (percent(case.prediction.confidence.into())) " sure of " b.wrong { (names[chosen]) } }
                    (file(&data.case_name(case.index)))
                }
                @if let Some(signals) = &gallery.signals {
                    (gallery.whole(case.index)?)
                    small { "What spoke for each answer" }
                    (explained) (signals.window_axis(case.index)?)
                } @else if (1..=MOST_COLUMNS).contains(&data.columns().len()) {
                    (values(data, case.index)?)
                } @else { .pair { (gallery.whole(case.index)?) (explained) } }
                (telling_column(&evidence, data))
                @if let Some((train, nearest)) = train.zip(nearest.as_ref()) {
                    (neighbours(&gallery.beside(train), &nearest[at], [&names[label], &names[chosen]])?)
                }
            }
        })
    };
    let mut cards = cases.iter().enumerate().map(card);
    let mistakes: usize = tally.confusions().iter().map(|&(_, count)| count).sum();
    let body = html! {
        p.note {
            b { (cases.len()) " of " (grouped(mistakes)) } " are shown: the surest of each common "
            "confusion. Wrong labels show up here too. Colour marks the parts that spoke "
            b.wrong { "for the wrong answer" } " and " b.label { "for the label" } ". "
            "With no colour, no one part mattered. "
            @match train {
                Some(train) => {
                    "Under each are the most similar among "
                    @if train.len() > MOST_SEARCHED { (grouped(MOST_SEARCHED)) " samples of " }
                    (path(&train.path().display().to_string())) "."
                }
                None => { "With " code { "--train" } ", the most similar training samples are shown too." }
            }
        }
        @for own in &confusions {
            @let [label, chosen] = own[0].pair();
            h3 {
                bdi.label { (names[label]) } " taken for " bdi.wrong { (names[chosen]) } " "
                small.unbroken { (own.len()) " of " (grouped(tally.count(label, chosen))) }
            }
            .mistakes style=(format!("--shape:{:.3}", proportions(data))) {
                @for card in cards.by_ref().take(own.len()) { (card?) }
            }
        }
    };
    Ok(Section::new("Mistakes", body))
}

fn closest_calls(tally: &Tally, gallery: &Gallery, names: &[String]) -> Result<Section> {
    let caption = |case: &Case| {
        html! { b { (names[case.prediction.class]) } span { (percent(case.prediction.confidence.into())) " sure" } }
    };
    let cases = tally.closest.iter().take(gallery.room());
    let body = html! {
        p.note {
            @if tally.accuracy().is_some() { "The model made no mistake here. " }
            "These are the answers that it was least sure of."
        }
        (gallery.figures(cases.map(|case| (case.index, caption(case))))?)
    };
    Ok(Section::new("Closest calls", body))
}

/// The window of a clip that spoke most for the wrong answer. Any other sample stands for itself.
fn most_telling(runner: &Runner, data: &Dataset, case: &Case) -> Result<usize> {
    let windows = data.cases().into_iter().find(|it| it.contains(&case.index));
    let Some(windows) = windows.filter(|it| it.len() > 1) else { return Ok(case.index) };
    let (scores, [label, chosen]) = (runner.scores(&data.read(windows.clone())?)?, case.pair());
    let leads = scores.chunks_exact(runner.classes()?).map(|it| it[chosen] - it[label]);
    Ok(windows.zip(leads).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(case.index, |(at, _)| at))
}

/// A table's columns have units of their own, so their values say more than a curve.
fn values(data: &Dataset, index: usize) -> Result<Markup> {
    let row = floats(&data.read(index..index + 1)?);
    Ok(html! {
        .scroll { table.list {
            @for (name, value) in data.columns().iter().zip(row) {
                tr { td { (name) } td.number { (brief(value.into())) } }
            }
        } }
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

fn neighbours(
    gallery: &Gallery,
    samples: &[usize],
    [label, chosen]: [&String; 2],
) -> Result<Markup> {
    let train = gallery.data;
    Ok(html! {
        .nearest {
            @for &sample in samples {
                @let name = train.sample_name(sample);
                div title=(name) {
                    (gallery.bare(sample)?)
                    @if let Some(labels) = train.labels() {
                        @let class = &labels.classes()[labels.indices()[sample] as usize];
                        b.label[class == label].wrong[class == chosen] { (class) }
                    }
                    (file(&name))
                }
            }
        }
    })
}

/// The evidence, turned as the gallery turns the sample. The browser stretches it.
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
