//! A model's numbers against the truth, and the samples that it read worst.

use maud::{Markup, html};
use stmg_base::error::Result;

use super::format::{Section, brief, grouped, percent, tile};
use super::gallery::Gallery;
use crate::model::values::{Compared, error};
use crate::model::{Measured, Model, ValueScore};

const MOST_DOTS: usize = 2000;
const WORST: usize = 16;

pub(super) fn tiles(title: &str, scores: &[ValueScore]) -> Markup {
    html! { @for it in scores {
        @let detail = format!(
            "of {} samples, against {} for a guess; {} within their interval",
            grouped(it.samples), brief(it.guess_error), percent(it.coverage)
        );
        (tile(&format!("{title}: {}", it.name), &brief(it.mean_error), &detail))
    } }
}

pub(super) fn section(model: &Model, compared: &Compared, gallery: &Gallery) -> Result<Section> {
    let each = model.value_head()?.targets().zip(model.value_names()).enumerate();
    Ok(Section::new(
        "Answers against the truth",
        html! { @for (at, (target, name)) in each {
            @let all = compared.iter().flat_map(|(it, truths)| [it.values[at].into(), truths[at]]);
            @let [low, high] = [f64::min, f64::max].map(|pick| all.clone().reduce(pick).unwrap_or(0.0));
            @let place = |value: f64| 100.0 * (value - low) / (high - low).max(f64::MIN_POSITIVE);
            @let miss = |(it, truths): &(Measured, Vec<f64>)| error(&target, it.values[at], truths[at]).abs();
            @let worst = itertools::Itertools::k_largest_by(compared.iter(), WORST, |a, b| miss(a).total_cmp(&miss(b)));
            h3 { bdi { (name) } }
            p.note { "The truth runs to the right and the answer upwards, each from " (brief(low)) " to " (brief(high)) ". " b.wrong { "These" } " lie outside their interval." }
            svg.scatter role="img" viewBox="-2 -2 104 104" {
                path d="M0 100L100 0" {}
                @for own @ (it, truths) in compared.iter().step_by(compared.len().div_ceil(MOST_DOTS).max(1)) {
                    circle.missed[miss(own) > target.reach.into()] r="0.6"
                        cx=(format!("{:.1}", place(truths[at]))) cy=(format!("{:.1}", 100.0 - place(it.values[at].into()))) {}
                }
            }
            p.note.after { "The worst:" }
            (gallery.figures(worst.map(|(it, truths)| (it.sample, html! {
                span { b.wrong { (brief(it.values[at].into())) } " for " b.label { (brief(truths[at])) } @if it.unknown { ", unknown" } }
            })))?)
        } },
    ))
}
