//! Events: a timeline of each stream, what other thresholds would give, and each mistake.

use std::ops::Range;

use maud::{Markup, PreEscaped, html};
use stmg_base::error::Result;
use stmg_data::Dataset;
use stmg_data::signal::Recordings;

use super::format::{Section, brief, file, grouped, percent, tile};
use super::signals::Signals;
use crate::base::plot::Chart;
use crate::model::{EventScore, Listened, Model};

const MOST_TIMELINES: usize = 24;
/// Of each kind. They bound the page's size.
const MOST_MISTAKES: usize = 30;
const THRESHOLD_STEP: f32 = 0.5;
const THRESHOLDS: usize = 17;

pub(super) fn tiles(score: &EventScore) -> Markup {
    let &EventScore { expected, caught, false_events, seconds, .. } = score;
    let delay =
        score.delay().map(|it| format!("; given {it:.2} s after a label's end, on average"));
    let rate = score
        .false_per_hour()
        .map(|it| format!("{} an hour, in {} minutes", brief(it), brief(seconds / 60.0)));
    html! {
        (tile("Events caught", &grouped(caught), &format!("of {}{}", grouped(expected), delay.unwrap_or_default())))
        (tile("False events", &grouped(false_events), &rate.unwrap_or_default()))
    }
}

pub(super) fn sections(
    model: &Model,
    data: &Dataset,
    streams: &[Listened],
) -> Result<Vec<Section>> {
    let Some((windowed, signals)) = data.windowed().zip(Signals::of(data)?) else {
        return Ok(Vec::new());
    };
    let recordings = &windowed.recordings;
    let timelines = (!recordings.marked.is_empty()).then(|| timelines(recordings, streams));
    let mistakes = mistakes(model, &signals, windowed.cut.signal.span_samples(), streams)?;
    Ok(timelines
        .into_iter()
        .chain(thresholds(&model.streaming(windowed)?, streams)?)
        .chain([mistakes])
        .collect())
}

fn timelines(recordings: &Recordings, streams: &[Listened]) -> Section {
    let unit = if recordings.rate > 0.0 { "s" } else { "rows" };
    // However long the stream, a mark stays wide enough to see.
    let mark = |rows: Range<usize>, all: usize, lane: usize, kind: &str| {
        html! {
            rect class=(kind) x=(rows.start) y=(10 * lane + 1) width=(rows.len().max(all / 400)) height="8" {}
        }
    };
    Section::new(
        "Timeline",
        html! {
            p.note { "Above: each labelled event, " b.label { "caught" } " or " b.wrong { "missed" } ". Below: each false event." }
            @for it in streams.iter().take(MOST_TIMELINES) {
                @let all = it.stretch.rows();
                (file(&it.name.display().to_string()))
                svg.timeline role="img" viewBox={ "0 0 " (all) " 20" } preserveAspectRatio="none" {
                    @for (label, &is_caught) in it.tally.marks.iter().zip(&it.tally.is_caught) {
                        (mark(label.rows.clone(), all, 0, if is_caught { "caught" } else { "missed" }))
                    }
                    @for event in &it.tally.false_events { (mark(event.start as usize..event.end as usize, all, 1, "missed")) }
                }
                .times { @for row in [0, all / 2, all] { small { (format!("{:.0} {unit}", recordings.time(it.stretch.start + row as f64))) } } }
            }
            @if streams.len() > MOST_TIMELINES { p.note.after { "And " (grouped(streams.len() - MOST_TIMELINES)) " more." } }
        },
    )
}

fn thresholds(model: &Model, streams: &[Listened]) -> Result<Option<Section>> {
    let Some((signal, mut smoothing)) = model.signal().zip(model.smoothing()) else {
        return Ok(None);
    };
    let (own, names) = (smoothing.lead, model.class_names());
    smoothing.background =
        smoothing.background.or(names.iter().position(|it| stmg_data::is_background_name(it)));
    let mut leads =
        Vec::from_iter((0..THRESHOLDS).map(|at| at as f32 * THRESHOLD_STEP).chain([own]));
    leads.sort_by(f32::total_cmp);
    leads.dedup();
    let score = |lead: f32| {
        smoothing.lead = lead;
        let each = streams.iter();
        Ok((
            lead,
            each.map(|it| it.heard.replay((signal, 1), smoothing, names.len()))
                .sum::<Result<EventScore>>()?,
        ))
    };
    let curve: Vec<_> = leads.into_iter().map(score).collect::<Result<_>>()?;
    let falses = |it: &EventScore| it.false_per_hour().unwrap_or(it.false_events as f64);
    let share = |it: &EventScore| it.caught as f64 / it.expected.max(1) as f64;
    let title = if signal.rate > 0.0 { "False events an hour" } else { "False events" };
    let points = curve.iter().map(|(_, it)| [falses(it), 100.0 * share(it)]);
    let mut chart = Chart::new("Caught against false", title, "Caught, %").with_line("", points);
    chart.mark = curve
        .iter()
        .find(|(lead, _)| *lead == own)
        .map(|(_, it)| ("The model's".into(), falses(it)));
    Ok(Some(Section::new(
        "Thresholds",
        html! {
            p.note { "A threshold is how far a class must lead the next, as the logarithm of the odds. Firmware can change it." }
            .columns {
                .charts { (PreEscaped(chart.svg())) }
                table.list {
                    tr { th { "Threshold" } th.number { "Caught" } th.number { (title) } }
                    @for (lead, it) in &curve { tr {
                        td { (format!("{lead:.2}")) @if *lead == own { b { " the model's" } } }
                        td.number { (percent(share(it))) }
                        td.number { (brief(falses(it))) }
                    } }
                }
            }
        },
    )))
}

fn mistakes(
    model: &Model,
    signals: &Signals,
    span: usize,
    streams: &[Listened],
) -> Result<Section> {
    let missed = streams.iter().flat_map(|of| {
        let marks =
            of.tally.marks.iter().zip(&of.tally.is_caught).filter(|(_, is_caught)| !**is_caught);
        marks.map(move |(mark, _)| (of, mark.rows.clone(), mark.class, None))
    });
    let invented = streams.iter().flat_map(|of| {
        of.tally
            .false_events
            .iter()
            .map(move |it| (of, it.start as usize..it.end as usize, it.class, Some(it.lead)))
    });
    let mut kinds = [("Missed", Vec::from_iter(missed)), ("False", Vec::from_iter(invented))];
    kinds[1].1.sort_by(|a, b| b.3.unwrap_or(0.0).total_cmp(&a.3.unwrap_or(0.0)));
    Ok(Section::new(
        "Misses and false events",
        html! {
            @for (title, all) in &kinds {
                h3 { (title) small { (grouped(all.len())) @if all.len() > MOST_MISTAKES { ", of which " (MOST_MISTAKES) " are shown" } } }
                .gallery.wide { @for (of, rows, class, lead) in all.iter().take(MOST_MISTAKES) {
                    @let first = rows.start as isize - (of.padding + span / 4) as isize;
                    figure {
                        (signals.plot_of(of.stretch, first, rows.len().min(4 * span) + span / 2)?)
                        figcaption {
                            b.wrong { bdi { (model.class_names()[*class]) } @if let Some(lead) = lead { (format!(", leading by {lead:.1}")) } }
                            (file(&of.name.display().to_string()))
                        }
                    }
                } }
            }
        },
    ))
}
