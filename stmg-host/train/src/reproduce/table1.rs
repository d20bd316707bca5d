//! Table 1 of the STMG paper: accuracy on CIFAR-10.

use serde_json::json;

use super::experiment::{Experiment, Results, epls, one_winner, or_dash, tenths};
use crate::model::picture::{learned_filters, png};
use crate::recipe::{Encoding, Learner, StageRecipe};
use stmg_base::error::Result;
use stmg_base::text::table;

const FILTERS: usize = 1600;

/// A row's name, whether it has sign split, its published accuracy, and how it differs from the
/// paper's recipe.
type Method = (&'static str, bool, Option<f64>, fn(&mut StageRecipe));

const METHODS: [Method; 9] = [
    ("STMG", false, Some(0.837), |_| {}),
    ("STMG", true, Some(0.851), |_| {}),
    ("STMG, one winner, threshold encoder", true, None, |stage| {
        one_winner(stage);
        (stage.either_sign, stage.encoder, stage.threshold) = (true, Encoding::Threshold, 0.5);
    }),
    ("OMP-1", true, Some(0.794), |stage| stage.learner = Learner::Omp1),
    ("OMP-1, no whitening", true, Some(0.735), |stage| {
        (stage.learner, stage.whiten) = (Learner::Omp1, false);
    }),
    ("Sparse filtering", false, Some(0.712), |stage| stage.learner = Learner::SparseFiltering),
    ("EPLS", true, None, epls),
    ("Random patches", true, None, |stage| stage.learner = Learner::Patches),
    ("Random filters", true, None, |stage| stage.learner = Learner::Random),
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
    // The second and the third method have their filters drawn.
    let paper = experiment.figure("filters-paper.png")?;
    let one_winner = experiment.figure("filters-one-winner.png")?;
    let mut pictures = [None, Some(paper), Some(one_winner)].into_iter();
    let (mut rows, mut written) = (Vec::new(), Vec::new());
    for (name, sign_split, published, change) in METHODS {
        let recipe = experiment.paper_recipe(FILTERS, |stage| {
            stage.sign_split = sign_split;
            change(stage);
        })?;
        let signs = if sign_split { " × 2" } else { "" };
        let name = format!("{name} ({}{signs})", recipe.stages[0].filters);
        let (model, accuracy) = experiment.measure(&name, &recipe)?;
        if let Some((file, filters)) = pictures.next().flatten().zip(learned_filters(&model, 20)) {
            written.push(file.path().display().to_string());
            file.write_all_and_commit(&png(&filters))?;
        }
        rows.push((name, Some(accuracy), published));
    }
    rows.extend(QUOTED.map(|(name, published)| (name.into(), None, Some(published))));

    let cells = rows.iter().map(|(name, measured, published)| {
        let measured = measured.map_or("published only".into(), tenths);
        vec![name.clone(), measured, or_dash(*published, tenths)]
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
