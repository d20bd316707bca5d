//! What the model file says of itself: its filters, learning curves and stages.

use maud::{Markup, PreEscaped, html};

use super::{data_url, grouped};
use crate::model::Model;
use crate::picture::learned_filters;
use crate::plot::Chart;

const FILTERS_IN_A_ROW: usize = 16;

pub(super) fn filters(model: &Model) -> Markup {
    let total = model.architecture().stages()[0].filters;
    let shown = model.notes().stages.first().map_or(0, |stage| stage.preview.len());
    html! {
        section {
            h2 { "Filters" }
            @if let Some(picture) = learned_filters(model, FILTERS_IN_A_ROW) {
                p.note {
                    (shown) " of the first stage's " (grouped(total))
                    " filters, as they were learned. Mid grey is zero."
                }
                img.filters alt="The first stage's filters" src=(data_url(&picture));
            } @else {
                p.note { "This file keeps no picture of its filters." }
            }
        }
    }
}

pub(super) fn curves(model: &Model) -> Markup {
    let notes = model.notes();
    let stages = notes.stages.iter().zip(1..).map(|(stage, number)| {
        let step = if stage.learner == "sparse-filtering" { "Iteration" } else { "Epoch" };
        (format!("Stage {number}: {}", stage.learner), step, &stage.losses)
    });
    let classifier = notes.classifier.iter().map(|it| ("Classifier".into(), "Epoch", &it.losses));
    let chart = |(title, step, losses): (String, &str, &Vec<f32>)| {
        let points = losses.iter().zip(1..).map(|(&loss, at)| [at.into(), loss.into()]).collect();
        let (x_label, y_label) = (step.into(), "Training loss".into());
        let lines = vec![(String::new(), points)];
        (!losses.is_empty()).then(|| Chart { title, x_label, y_label, lines, ..Chart::default() })
    };
    let charts: Vec<_> = stages.chain(classifier).filter_map(chart).collect();
    html! {
        section {
            h2 { "Learning curves" }
            @if charts.is_empty() { p.note { "This file records no losses." } }
            // A chart escapes its own text.
            .charts { @for chart in charts { (PreEscaped(chart.svg())) } }
        }
    }
}

pub(super) fn stages(model: &Model) -> Markup {
    let notes = model.notes();
    let numbers = ["Filters", "Dead", "Features", "Multiply-adds"];
    html! {
        section {
            h2 { "Stages" }
            .scroll { table.list {
                tr {
                    @for title in ["Stage", "Learner", "Input", "Patch", "Grid"] { th { (title) } }
                    @for title in numbers { th.number { (title) } }
                }
                @for (index, geometry) in model.architecture().geometries().enumerate() {
                    @let (stage, learned) = (geometry.stage, notes.stages.get(index));
                    tr {
                        td { (index + 1) }
                        td { (learned.map_or("–", |learned| &learned.learner)) }
                        td { (geometry.input) }
                        td { (stage.patch) " × " (stage.patch) }
                        td { (stage.grid[0]) " × " (stage.grid[1]) }
                        td.number { (grouped(stage.filters)) }
                        td.number { (learned.map_or("–".into(), |it| grouped(it.dead_filters))) }
                        td.number { (grouped(stage.features())) }
                        td.number { (grouped(geometry.multiply_adds())) }
                    }
                }
            } }
            @if !notes.recipe.is_empty() {
                details { summary { "The recipe, with seed " (notes.seed) } pre { (notes.recipe) } }
            }
        }
    }
}
