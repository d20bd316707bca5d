//! The experiments of the sparse filtering slides, and those that their open questions call for.

mod comparison;
mod disentangling;
mod iterations;
mod layers;
mod seeds;
mod setup;
mod timing;

use serde_json::json;

use super::experiment::{Experiment, Results};
use crate::base::plot::side_by_side;
use crate::model::picture::{learned_filters, png};
use setup::Setup;
use stmg_base::error::Result;

/// Runs the disentangling experiment if some samples are flagged, and otherwise all the others.
pub(super) fn run(experiment: &Experiment) -> Result<Results> {
    if let Some(flags) = &experiment.options.flagged {
        return disentangling::run(experiment, flags);
    }
    let picture_file = experiment.figure("sparse-filtering-filters.png")?;
    let chart_file = experiment.figure("sparse-filtering.svg")?;
    let setup = Setup::new(experiment)?;

    let first = setup.learn_with(|_| {})?;
    let first_accuracy = setup.accuracy(&first, &setup.some, &setup.recipe)?;
    let comparison = comparison::run(&setup, &first)?;
    let (timing, time_chart) = timing::run(&setup)?;
    let layers = layers::run(&setup, first_accuracy)?;
    let (iterations, accuracy_chart) = iterations::run(&setup, (&first, first_accuracy))?;
    let seeds = seeds::run(&setup, (&first, first_accuracy))?;

    let (stage, some) = (&setup.recipe.stages[0], setup.some.len());
    let mut text = format!(
        "{} filters, {} iterations. Accuracy on {} {} samples.\n",
        stage.filters,
        stage.iterations(),
        setup.test.len(),
        if experiment.splits.test.is_some() { "test" } else { "held-out" },
    );
    let mut json = json!({
        "filters": stage.filters,
        "train_samples": setup.all.len(),
        "few_labels": setup.few.len(),
        "sweep_labels": some,
        "test_samples": setup.test.len(),
    });
    for (key, title, reply) in [
        ("comparison", "Beside raw input and the controls".into(), comparison),
        ("timing", "Time against the input's dimension".into(), timing),
        ("layers", format!("One layer against two, with {some} labels"), layers),
        ("iterations", format!("Accuracy against iterations, with {some} labels"), iterations),
        ("seeds", format!("The spread over seeds, with {some} labels"), seeds),
    ] {
        text += &format!("\n{title}\n\n{}", reply.text);
        json[key] = reply.json;
    }

    let charts = side_by_side(&[accuracy_chart, time_chart]).into_bytes();
    let picture = learned_filters(&first, 20).map(|picture| png(&picture));
    text.push('\n');
    for (key, file, bytes) in
        [("picture", picture_file, picture), ("chart", chart_file, Some(charts))]
    {
        let Some(bytes) = bytes else { continue };
        text += &format!("Wrote {}\n", file.path().display());
        json[key] = file.path().to_string_lossy().into();
        file.write_all_and_commit(&bytes)?;
    }
    Ok(Results { text, json })
}
