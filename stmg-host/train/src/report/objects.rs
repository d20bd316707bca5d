//! The objects that a model finds, drawn on the photos.

use itertools::Itertools;
use maud::{Markup, html};
use stmg_base::error::Result;
use stmg_core::Object;
use stmg_data::Dataset;

use super::format::{Section, data_url, file, grouped, tile};
use super::gallery::photo;
use crate::model::objects::Matched;
use crate::model::{ObjectScore, Runner};

/// The pictures with the most mistakes, and as many others from all over the data.
const SHOWN: usize = 6;
/// Marks are drawn on a picture this wide.
const WIDTH: f32 = 400.0;
/// With more objects, their names would hide the picture.
const MOST_NAMED: usize = 40;

pub(super) fn tiles(title: &str, score: &ObjectScore) -> Markup {
    let detail = format!(
        "on {} pictures; a class's count is off by {:.2} on average",
        grouped(score.samples),
        score.count_error()
    );
    tile(title, &format!("{:.3}", score.f1()), &detail)
}

/// `scored` is there if the data has boxes or points.
pub(super) fn section(
    runner: &Runner,
    data: &Dataset,
    scored: Option<&(ObjectScore, Vec<Matched>)>,
) -> Result<Section> {
    let names = &runner.model().object_names();
    let Some((score, all)) = scored else {
        let samples = (0..data.len()).step_by(data.len().div_ceil(2 * SHOWN)).collect_vec();
        let found = samples.iter().zip(runner.objects(&data.gather(&samples)?)?);
        let unmarked = |(&sample, found): (_, Vec<Object>)| Matched {
            sample,
            objects: found.into_iter().map(|it| (it, true)).collect(),
            marks: Vec::new(),
        };
        return Ok(Section::new(
            "Objects",
            figures(data, names, &found.map(unmarked).collect_vec())?,
        ));
    };
    let worst = all
        .iter()
        .filter(|it| it.mistakes() > 0)
        .k_largest_by_key(SHOWN, |it| it.mistakes())
        .collect_vec();
    Ok(Section::new(
        "Objects",
        html! {
            .scroll { table.list {
                tr { th { "Class" } @for title in ["Marked", "Found", "False", "F1", "Count's error"] { th.number { (title) } } }
                @for it in &score.classes { tr {
                    td { bdi { (it.name) } }
                    @for count in [it.expected, it.found, it.false_objects] { td.number { (grouped(count)) } }
                    td.number { (it.f1().map_or("–".into(), |f1| format!("{f1:.3}"))) }
                    td.number { (format!("{:.2}", it.count_error)) }
                } }
            } }
            p.note.after { "A box is a label, and a dot is what the model found. " b.wrong { "These" } " boxes were missed, and these dots lie in no box of their class." }
            (figures(data, names, all.iter().step_by(all.len().div_ceil(SHOWN).max(1)))?)
            @if !worst.is_empty() {
                p.note.after { "The most mistakes, which may be the labels':" }
                (figures(data, names, worst)?)
            }
        },
    ))
}

fn figures<'a>(
    data: &Dataset,
    names: &[&str],
    pictures: impl IntoIterator<Item = &'a Matched>,
) -> Result<Markup> {
    let sides = [WIDTH, (WIDTH * data.shape().height as f32 / data.shape().width as f32).round()];
    let at = |share: f32, axis: usize| (share * sides[axis]).round();
    Ok(html! { .gallery.wide { @for Matched { sample, objects, marks } in pictures {
        @let counts = objects.iter().map(|it| it.0.class).sorted().dedup_with_count();
        figure {
            svg.objects role="img" viewBox=(format!("0 0 {} {}", sides[0], sides[1])) {
                image width=(sides[0]) height=(sides[1]) preserveAspectRatio="none" href=(data_url(&photo(&data.read(*sample..sample + 1)?))) {}
                @for (it, is_found) in marks {
                    @let [x, y] = [0, 1].map(|axis| at(it.centre[axis] - it.size[axis] / 2.0, axis));
                    rect.missed[!is_found] x=(x) y=(y) width=(at(it.size[0], 0)) height=(at(it.size[1], 1)) {}
                }
                @for (it, is_right) in objects {
                    circle.missed[!is_right] r="5" cx=(at(it.x, 0)) cy=(at(it.y, 1)) {
                        title { (names[it.class]) (format!(", {:.0}%", 100.0 * it.confidence)) }
                    }
                    @if names.len() > 1 && objects.len() <= MOST_NAMED {
                        text x=(at(it.x, 0)) y=(at(it.y, 1) - 9.0) { (names[it.class]) }
                    }
                }
            }
            figcaption {
                span { @for (count, class) in counts { (count) " " bdi { (names[class]) } " " } @if objects.is_empty() { "None" } }
                (file(&data.case_name(*sample)))
            }
        }
    } } })
}
