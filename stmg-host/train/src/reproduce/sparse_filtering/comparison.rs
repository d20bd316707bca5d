//! Accuracy beside raw input, random filters and OMP-1, with all labels and with few.

use serde_json::json;

use super::setup::{Setup, identity};
use crate::model::Model;
use crate::recipe::{Encoding, Learner, StageRecipe};
use crate::reproduce::experiment::{Results, tenths};
use stmg_base::error::Result;
use stmg_base::text::table;

const FOLDS: usize = 5;

pub(super) fn run(setup: &Setup, first: &Model) -> Result<Results> {
    let thresholded =
        |learner| setup.learn_with(|it| (it.learner, it.encoder) = (learner, Encoding::Threshold));
    let unlearned = |stage: &mut StageRecipe| stage.iterations = Some(0);
    let models = [
        ("Raw input", identity(&setup.all.images)?),
        ("Random filters, sparse filtering's encoder", setup.learn_with(unlearned)?),
        ("Sparse filtering", first.clone()),
        ("Random filters, threshold", thresholded(Learner::Random)?),
        ("Sparse filtering, threshold", thresholded(Learner::SparseFiltering)?),
        ("OMP-1, threshold", thresholded(Learner::Omp1)?),
    ];
    // With few labels the penalty matters, and choosing it costs little.
    let mut tuned = setup.recipe.clone();
    tuned.classifier.folds = FOLDS.min(setup.few.len());

    let (mut cells, mut rows) = (Vec::new(), Vec::new());
    for (name, model) in &models {
        setup.options.context().monitor.say(name);
        let all = setup.accuracy(model, &setup.all, &setup.recipe)?;
        let few = setup.accuracy(model, &setup.few, &tuned)?;
        let features = model.architecture().features();
        cells.push(vec![name.to_string(), features.to_string(), tenths(all), tenths(few)]);
        rows.push(json!({
            "method": name,
            "features": features,
            "accuracy": all,
            "accuracy_with_few_labels": few,
        }));
    }
    let [all, few] = [&setup.all, &setup.few].map(|sample| format!("{} labels", sample.len()));
    Ok(Results { text: table(&["Method", "Features", &all, &few], cells), json: rows.into() })
}
