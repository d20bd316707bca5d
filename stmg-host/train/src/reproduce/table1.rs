//! Table 1 of the STMG paper: accuracy on CIFAR-10.

use serde_json::json;

use super::experiment::{Experiment, Results, epls, one_winner, or_dash, tenths};
use crate::model::picture::{learned_filters, png};
use crate::recipe::Learner;
use crate::recipe::{Encoding, StageRecipe};
use stmg_base::error::Result;
use stmg_base::text::table;

const FILTERS: usize = 1600;

struct Method {
    name: &'static str,
    sign_split: bool,
    change: fn(&mut StageRecipe),
    published: Option<f64>,
    /// Where to draw its filters.
    picture: Option<&'static str>,
}

const fn method(
    name: &'static str,
    published: Option<f64>,
    change: fn(&mut StageRecipe),
) -> Method {
    Method { name, sign_split: true, change, published, picture: None }
}

const METHODS: [Method; 9] = [
    Method { sign_split: false, ..method("STMG", Some(0.837), |_| {}) },
    Method { picture: Some("filters-paper.png"), ..method("STMG", Some(0.851), |_| {}) },
    Method {
        picture: Some("filters-one-winner.png"),
        ..method("STMG, one winner, threshold encoder", None, |stage| {
            one_winner(stage);
            (stage.either_sign, stage.encoder, stage.threshold) = (true, Encoding::Threshold, 0.5);
        })
    },
    method("OMP-1", Some(0.794), |stage| stage.learner = Learner::Omp1),
    method("OMP-1, no whitening", Some(0.735), |stage| {
        (stage.learner, stage.whiten) = (Learner::Omp1, false);
    }),
    Method {
        sign_split: false,
        ..method("Sparse filtering", Some(0.712), |stage| stage.learner = Learner::SparseFiltering)
    },
    method("EPLS", None, epls),
    method("Random patches", None, |stage| stage.learner = Learner::Patches),
    method("Random filters", None, |stage| stage.learner = Learner::Random),
];

/// The rows that the paper quotes from other work, and that are not run here.
const QUOTED: [(&str, f64); 11] = [
    ("OMP-10 (1600 × 2)", 0.801),
    ("OMP-10 (6000 × 2)", 0.815),
    ("Sparse RBM (1600)", 0.724),
    ("Sparse coding (1600 × 2)", 0.788),
    ("Sparse auto-encoder (1600)", 0.734),
    ("K-means (1600)", 0.779),
    ("EPLS (6000 × 2)", 0.815),
    ("Shallow CNN (40000)", 0.759),
    ("PCANet", 0.787),
    ("Exemplar-CNN", 0.820),
    ("Zero-bias CNN", 0.864),
];

pub(super) fn run(experiment: &Experiment) -> Result<Results> {
    experiment.test_data()?;
    let pictures =
        METHODS.iter().map(|run| run.picture.map(|name| experiment.figure(name)).transpose());
    let pictures = pictures.collect::<Result<Vec<_>>>()?;
    let (mut rows, mut written) = (Vec::new(), Vec::new());
    for (run, picture) in METHODS.iter().zip(pictures) {
        let recipe = experiment.paper_recipe(FILTERS, |stage| {
            stage.sign_split = run.sign_split;
            (run.change)(stage);
        })?;
        let signs = if run.sign_split { " × 2" } else { "" };
        let name = format!("{} ({}{signs})", run.name, recipe.stages[0].filters);
        let (model, accuracy) = experiment.measure(&name, &recipe)?;
        if let Some((file, filters)) = picture.zip(learned_filters(&model, 20)) {
            written.push(file.path().display().to_string());
            file.write_all_and_commit(&png(&filters))?;
        }
        rows.push((name, Some(accuracy), run.published));
    }
    rows.extend(QUOTED.map(|(name, published)| (name.into(), None, Some(published))));

    let cells = rows.iter().map(|(name, measured, published)| {
        vec![
            name.clone(),
            measured.map_or("published only".into(), tenths),
            or_dash(*published, tenths),
        ]
    });
    let text = table(&["Method", "Measured", "Published (CIFAR-10)"], cells);
    let rows = rows.iter().map(|(name, measured, published)| {
        json!({"method": name, "accuracy": measured, "published_accuracy": published})
    });
    Ok(Results {
        text: format!("{text}\nFilters: {}", written.join(", ")),
        json: json!({"rows": rows.collect::<Vec<_>>(), "figures": written}),
    })
}
