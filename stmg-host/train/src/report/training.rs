//! What the model file says of itself: its filters, learning curves and stages.

use maud::{PreEscaped, html};

use super::format::{Section, data_url, grouped, percent};
use crate::base::plot::Chart;
use crate::model::Model;
use crate::model::picture::{filter_shape, learned_filters, mosaic};
use stmg_base::error::Result;
use stmg_core::internal::{Geometry, Part, Slot};

const FILTERS_IN_A_ROW: usize = 20;
/// The most filters, and the most weights in all, to draw from the model's own weights.
const MOST_FILTERS: usize = 100;
const MOST_WEIGHTS: usize = 1 << 20;

pub(super) fn filters(model: &Model) -> Result<Section> {
    let total = model.architecture().stages()[0].filters;
    let (picture, shown, form) = match learned_filters(model, FILTERS_IN_A_ROW) {
        Some(picture) => (picture, model.notes().stages[0].preview.len(), "as they were learned"),
        None => {
            let filters = applied_filters(model)?;
            let picture = mosaic(&filters, filter_shape(model), FILTERS_IN_A_ROW);
            (picture, filters.len(), "as they are applied, with any whitening folded in")
        }
    };
    let body = html! {
        p.note {
            @if shown < total { (shown) " of the" } @else { "The" }
            " first stage's " (grouped(total)) " filters, the patterns that it looks for, " (form) ". Mid grey is zero."
        }
        .scroll { img.filters alt="The first stage's filters" src=(data_url(&picture)); }
    };
    Ok(Section::new("Filters", body))
}

/// The first filters of a file whose notes have no picture of them, such as one for a device.
fn applied_filters(model: &Model) -> Result<Vec<Vec<f32>>> {
    let Geometry { stage, depth, .. } = model.architecture().geometry(0);
    let count = stage.filters.min(MOST_FILTERS).min(MOST_WEIGHTS.div_ceil(depth));
    let all = |weight: &dyn Fn(usize, usize) -> f32| {
        (0..count).map(|filter| (0..depth).map(|row| weight(row, filter)).collect()).collect()
    };
    Ok(if model.is_int8() {
        let int8 = model.int8()?;
        all(&|row, filter| int8.first_filter_weight(row, filter).into())
    } else {
        let filters = model.float()?.tensor(Slot::Stage(0, Part::Filters));
        all(&|row, filter| filters.get(row, filter))
    })
}

/// The training labels that validation believed least.
pub(super) fn doubts(model: &Model) -> Option<Section> {
    let doubts = model.notes().classifier.as_ref().map_or(&[][..], |notes| &notes.doubts);
    let name = |class: usize| model.class_names().get(class).map_or("–", String::as_str);
    let body = html! {
        p.note {
            "A classifier that never saw these samples, nor their look-alikes, gave them "
            "another class. Wrong labels gather at the top of these " (doubts.len())
            ", and hard samples below."
        }
        .scroll.tall { table.list {
            tr { th { "Sample" } th { "Label" } th { "Looks like" } th.number { "Sure" } }
            @for doubt in doubts {
                tr {
                    td { bdi { (doubt.name) } }
                    td { (name(doubt.label)) }
                    td { (name(doubt.class)) }
                    td.number { (percent(doubt.confidence.into())) }
                }
            }
        } }
    };
    (!doubts.is_empty()).then(|| Section::new("Training labels to check", body))
}

pub(super) fn curves(model: &Model) -> Section {
    let notes = model.notes();
    let stages = notes.stages.iter().zip(1..).map(|(stage, number)| {
        let step = if stage.learner == "sparse-filtering" { "Iteration" } else { "Epoch" };
        (format!("Stage {number}: {}", stage.learner), step, &stage.losses)
    });
    let step = if notes.layers > 0 { "Twentieth of the steps" } else { "Epoch" };
    let classifier = notes.classifier.iter().map(|it| ("Classifier".into(), step, &it.losses));
    let stages = stages.chain([(
        format!("Layers, from {}", teacher(model)),
        "Twentieth of the steps",
        &notes.layer_losses,
    )]);
    let chart = |(title, step, losses): (String, &str, &Vec<f32>)| {
        let points = losses.iter().zip(1..).map(|(&loss, at)| [at.into(), loss.into()]);
        (!losses.is_empty())
            .then(|| Chart::new(&title, step, "Training loss").with_line("", points))
    };
    let charts: Vec<_> = stages.chain(classifier).filter_map(chart).collect();
    let body = html! {
        p.note {
            @if charts.is_empty() { "This file records no losses; int8 files never do." }
            @else { "The loss is the error that training lowers, and an epoch one pass over the data." }
        }
        // A chart escapes its own text.
        .charts { @for chart in charts { (PreEscaped(chart.svg())) } }
    };
    Section::new("Learning curves", body)
}

/// What the layers learned from.
fn teacher(model: &Model) -> &'static str {
    match model.notes().classifier.is_some() || !model.object_names().is_empty() {
        true => "the labels",
        false if model.has_maps() => "painted defects",
        false => "prototypes",
    }
}

pub(super) fn stages(model: &Model) -> Section {
    let (notes, tree) = (model.notes(), model.architecture().tree());
    let teacher = teacher(model);
    let numbers = ["Filters", "Dead", "Features", "Multiply-adds"];
    let body = html! {
        p.note { "Each stage slides its filters over patches of its input. A dead filter answers none." }
        .scroll { table.list.unbroken {
            tr {
                @for title in ["Stage", "Learner", "Input", "Patch", "Grid"] { th { (title) } }
                @for title in numbers { th.number { (title) } }
            }
            @for (index, geometry) in model.architecture().geometries().enumerate() {
                @let (stage, learned) = (geometry.stage, notes.stages.get(index));
                tr {
                    td { (index + 1) }
                    @let other = if index < model.frozen_stages() { "–" } else { teacher };
                    td { (learned.map_or(other, |learned| &learned.learner)) }
                    td {
                        (geometry.input)
                        @if index > 0 && tree.reads_pixels(index) { ", from the input" }
                        @for (_, op) in tree.ops_before(index) { ", after " (op) }
                    }
                    td { (geometry.axes[0].patch) " × " (geometry.axes[1].patch) }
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
    };
    Section::new("Stages", body)
}
