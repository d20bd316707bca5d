//! Table 3 of the STMG paper: what the inhibitor's strength λ does.

use serde_json::json;

use super::experiment::{Experiment, Results, SMALL_BANK, one_winner, tenths};
use crate::base::plot::{Chart, side_by_side};
use crate::model::Weights;
use stmg_base::error::Result;
use stmg_base::text::table;

/// Lifetime KL and accuracy, as λ halves from 1.
const PUBLISHED: [[f64; 2]; 7] = [
    [0.0012, 0.658],
    [0.0067, 0.657],
    [0.0164, 0.651],
    [0.0238, 0.640],
    [0.042, 0.616],
    [0.083, 0.612],
    [0.1091, 0.607],
];
const SERIES: [&str; 3] = ["p = 0.8", "one winner", "published"];

pub(super) fn run(experiment: &Experiment) -> Result<Results> {
    experiment.test_data()?;
    let file = experiment.figure("table3.svg")?;
    let mut sweep = Vec::new();
    for (halvings, published) in PUBLISHED.into_iter().enumerate() {
        let [paper, few] = [false, true].map(|few| measure(experiment, halvings, few));
        sweep.push([paper?, few?, published]);
    }

    let chart = |title: &str, y_label: &str, figure: fn([f64; 2]) -> f64| {
        (0..SERIES.len()).fold(Chart::new(title, "log₂ λ", y_label), |chart, series| {
            let points = (0..sweep.len()).map(|at| [-(at as f64), figure(sweep[at][series])]);
            chart.with_line(SERIES[series], points)
        })
    };
    let charts = [
        chart("Test accuracy", "%", |[_, accuracy]| 100.0 * accuracy),
        chart("Lifetime KL", "log₁₀ KL", |[kl, _]| kl.log10()),
    ];
    let plot = file.path().display().to_string();
    file.write_all_and_commit(side_by_side(&charts).as_bytes())?;

    let cells = sweep.iter().enumerate().map(|(halvings, row)| {
        let mut line =
            vec![if halvings == 0 { "1".into() } else { format!("1/{}", 1 << halvings) }];
        line.extend(row.iter().flat_map(|&[kl, accuracy]| [format!("{kl:.4}"), tenths(accuracy)]));
        line
    });
    let titles = SERIES.map(|name| format!("KL, {name}"));
    let header = ["λ", &titles[0], "Accuracy", &titles[1], "Accuracy", &titles[2], "Accuracy"];
    let rows = sweep.iter().enumerate().map(|(halvings, [paper, few, published])| {
        json!({
            "inhibition": 0.5f64.powi(halvings as i32),
            "lifetime_kl": paper[0],
            "accuracy": paper[1],
            "one_winner_lifetime_kl": few[0],
            "one_winner_accuracy": few[1],
            "published_lifetime_kl": published[0],
            "published_accuracy": published[1],
        })
    });
    Ok(Results {
        text: format!("{}\nPlot: {plot}", table(&header, cells)),
        json: json!({"rows": rows.collect::<Vec<_>>(), "figures": [plot]}),
    })
}

/// The lifetime KL and the accuracy at λ = 2^−halvings.
fn measure(experiment: &Experiment, halvings: usize, few_winners: bool) -> Result<[f64; 2]> {
    let recipe = experiment.paper_recipe(SMALL_BANK, |stage| {
        stage.inhibition = 0.5f64.powi(halvings as i32);
        if few_winners {
            one_winner(stage);
        }
    })?;
    let name = format!("λ = 1/{}, {}", 1 << halvings, SERIES[usize::from(few_winners)]);
    let (model, accuracy) = experiment.measure(&name, &recipe)?;
    Ok([experiment.sparsity(Weights::stages_of(&model, 1)?)?[0], accuracy])
}
