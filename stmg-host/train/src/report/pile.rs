//! The clusters of a pile, for a model that has no answers to show.

use std::cmp::Reverse;

use maud::html;

use super::format::{Section, percent};
use super::gallery::Gallery;
use crate::model::Runner;
use stmg_base::error::Result;

const CLUSTERS: usize = 12;
/// The samples that are shown of each, where there is room.
const SHOWN_EACH: usize = 6;

pub(super) fn section(runner: &Runner, gallery: &Gallery) -> Result<Section> {
    let room = gallery.signals.as_ref().map_or(usize::MAX, |signals| signals.room());
    let count = CLUSTERS.min(room).min(gallery.data.cases().len().div_ceil(SHOWN_EACH));
    let mut clusters = runner.clusters(gallery.data, count)?;
    clusters.sort_by_key(|members| Reverse(members.len()));
    let (all, each) =
        (clusters.iter().map(Vec::len).sum::<usize>(), SHOWN_EACH.min(room / count.max(1)));
    let body = html! {
        p.note {
            "The model has no classifier. These are the kinds of sample that its features tell apart, "
            "each with its most typical first. If they match your classes, a few labels will do: "
            code { "stmg suggest" } " names the samples to label."
        }
        @for (members, number) in clusters.iter().zip(1..) {
            h3 { "Cluster " (number) " " small.unbroken { (percent(members.len() as f64 / all as f64)) " of the samples" } }
            (gallery.figures(members.iter().take(each).map(|it| (it.sample, html! {})))?)
        }
    };
    Ok(Section::new("Clusters", body))
}
