//! How much a result depends on the random start.

use serde_json::json;

use super::setup::{Setup, extractor, outcome};
use crate::model::Model;
use crate::reproduce::experiment::{Results, tenths};
use crate::train::TrainOptions;
use stmg_base::error::Result;
use stmg_base::text::table;

const SEEDS: u64 = 5;

/// A seed decides the patches and the start. The labels and the classifier's seed stay the same.
pub(super) fn run(setup: &Setup, (first, accuracy): (&Model, f64)) -> Result<Results> {
    let mut results = vec![(setup.options.seed, outcome(first).clone(), accuracy)];
    for seed in (1..SEEDS).map(|step| setup.options.seed.wrapping_add(step)) {
        let options = TrainOptions { seed, ..setup.options.clone() };
        let model = extractor(&setup.all.images, &setup.recipe, &options)?;
        let accuracy = setup.accuracy(&model, &setup.some, &setup.recipe)?;
        results.push((seed, outcome(&model).clone(), accuracy));
    }
    let mean = results.iter().map(|result| result.2).sum::<f64>() / SEEDS as f64;
    let squares: f64 = results.iter().map(|result| (result.2 - mean).powi(2)).sum();
    let deviation = (squares / (SEEDS - 1) as f64).sqrt();

    let (mut cells, mut rows) = (Vec::new(), Vec::new());
    for (seed, outcome, accuracy) in results {
        let (density, is_sparse) = (outcome.density, outcome.warning().is_none());
        let sparse = if is_sparse { "yes" } else { "no" }.into();
        cells.push(vec![seed.to_string(), format!("{density:.3}"), sparse, tenths(accuracy)]);
        rows.push(
            json!({"seed": seed, "density": density, "sparse": is_sparse, "accuracy": accuracy}),
        );
    }
    let mut text = table(&["Seed", "Density", "Sparse", "Accuracy"], cells);
    text +=
        &format!("\nMean {}, standard deviation {:.2} points.\n", tenths(mean), 100.0 * deviation);
    Ok(Results { text, json: json!({"rows": rows, "mean": mean, "standard_deviation": deviation}) })
}
