//! What stops training, because the model would be of no use.

use stmg_base::error::{Error, Result};
use stmg_core::Prediction;
use stmg_data::{Dataset, Images};

use super::classify::HeldOut;
use super::input;
use crate::base::options::Context;
use crate::base::random::{shuffled, stream};
use crate::model::{Duty, InputStep, Model, Notes, Watch, Weights};

/// Refuses data that is on another scale than the input step. `images` are all of it, or some.
pub(super) fn scale(
    input: &InputStep,
    data: &Dataset,
    images: &Images,
    context: &Context,
) -> Result<()> {
    let mut watch = Watch::new(input, data, Duty::Measure);
    watch.see(images, |_| Ok(Vec::new()))?;
    watch.finish()?.into_iter().for_each(|warning| context.warn(warning));
    Ok(())
}

/// The error of a model that could tell no samples apart.
fn blind(data: &Dataset, cause: &str) -> Error {
    let (count, s) = (data.len(), if data.len() == 1 { "" } else { "s" });
    let advice =
        "They may be blank or all alike, or differ only in their level, which `levels` keeps";
    Error::file(data.path(), format!("{cause} in its {count} sample{s}. {advice}"))
}

/// Refuses a stage that has learned nothing, unless the levels are features too.
pub(super) fn filters((weights, notes): &(Weights, Notes), data: &Dataset) -> Result<()> {
    let mut stages = weights.stages.iter().zip(&notes.stages);
    match stages.position(|(own, notes)| notes.dead_filters == own.stage.filters) {
        Some(at) if !weights.levels => {
            let stage = at + 1;
            Err(blind(
                data,
                &format!("all filters of stage {stage} are dead: they find no pattern"),
            ))
        }
        _ => Ok(()),
    }
}

/// Refuses a model that gives every sample the same features.
pub(super) fn features(
    model: &Model,
    (data, images): (&Dataset, &Images),
    context: &Context,
) -> Result<()> {
    const COMPARED: usize = 32;
    let runner = model.runner_in(context)?;
    let first = runner.features(&images.select(&[0]))?;
    for chosen in shuffled(images.len(), &mut stream(0, "constant")).chunks(COMPARED) {
        let features = runner.features(&images.select(chosen))?;
        if images.len() == 1 || features.chunks_exact(first.len()).any(|row| row != first) {
            return Ok(());
        }
    }
    Err(blind(data, "the features are constant"))
}

/// Judges the scales of a table's columns by the held-out answers, or else by those in training.
pub(super) fn columns(
    model: &Model,
    (data, images): (&Dataset, &Images),
    held_out: &[HeldOut],
    context: &Context,
) -> Result<()> {
    let (shape, classes) = (images.shape(), model.class_names().len());
    if shape.values() > shape.channels || classes == 0 {
        return Ok(());
    }
    let mut answers = Vec::from_iter(held_out.iter().map(|it| (it.sample, it.class)));
    if answers.is_empty() {
        let scores = model.runner_in(context)?.scores(images)?;
        let best = scores.chunks_exact(classes).map(|row| Prediction::from_scores(row).class);
        answers.extend(best.enumerate());
    }
    input::decades::check((data, images), model.input(), &answers)
}
