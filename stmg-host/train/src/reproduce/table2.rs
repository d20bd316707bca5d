//! Table 2 of the STMG paper: lifetime and population sparsity.

use serde_json::json;

use super::experiment::{Experiment, Results, SMALL_BANK, epls, one_winner, or_dash};
use crate::recipe::{Learner, StageRecipe};
use crate::train::{Pictures, Subset, learn_stages};
use stmg_base::error::Result;
use stmg_base::text::table;

/// A row's name, how it differs from the paper's recipe unless it is only quoted, and its
/// published lifetime KL and kurtosis.
type Row = (&'static str, Option<fn(&mut StageRecipe)>, Option<[f64; 2]>);

const ROWS: [Row; 9] = [
    ("STMG, p = 0.8", Some(|_| {}), Some([0.0012, 45.75])),
    ("STMG, p = 0.95", Some(few_winners), None),
    ("STMG, one winner", Some(one_winner), None),
    ("OMP-1", Some(|it| it.learner = Learner::Omp1), Some([0.0869, 45.55])),
    ("EPLS", Some(epls), Some([0.0006, 27.42])),
    ("Random filters", Some(|it| it.learner = Learner::Random), None),
    ("Sparse filtering", Some(|it| it.learner = Learner::SparseFiltering), Some([0.0189, 3.48])),
    ("Sparse coding", None, Some([0.0371, 45.44])),
    ("Sparse auto-encoder", None, Some([0.0002, 18.24])),
];

fn few_winners(stage: &mut StageRecipe) {
    one_winner(stage);
    (stage.winners, stage.sparseness) = (0, 0.95);
}

pub(super) fn run(experiment: &Experiment) -> Result<Results> {
    let images = Subset::read(&experiment.splits.train)?.images;
    let pictures = Pictures::new([&images]);
    let (mut cells, mut rows) = (Vec::new(), Vec::new());
    for (name, change, published) in ROWS {
        let measure = |change| {
            let recipe = experiment.paper_recipe(SMALL_BANK, change)?.adapted_to(pictures.shape());
            experiment.sparsity(learn_stages(&pictures, &recipe, &experiment.options)?.0)
        };
        let measured = change.map(measure).transpose()?;
        let [kl, kurtosis] = [0, 1].map(|at| [measured, published].map(|pair| pair.map(|p| p[at])));
        let mut line =
            vec![format!("{name}{}", if change.is_none() { " (published only)" } else { "" })];
        line.extend(kl.map(|kl| or_dash(kl, |kl| format!("{kl:.4}"))));
        line.extend(kurtosis.map(|kurtosis| or_dash(kurtosis, |value| format!("{value:.2}"))));
        cells.push(line);
        rows.push(json!({
            "method": name,
            "lifetime_kl": kl[0],
            "published_lifetime_kl": kl[1],
            "kurtosis": kurtosis[0],
            "published_kurtosis": kurtosis[1],
        }));
    }
    let text = table(&["Method", "Lifetime KL", "Published", "Kurtosis", "Published"], cells);
    Ok(Results { text, json: json!({"rows": rows}) })
}
