//! Accuracy against iterations, and where the roundness would stop them.

use serde_json::json;

use super::setup::{Setup, outcome};
use crate::base::plot::Chart;
use crate::model::{End, Model};
use crate::reproduce::experiment::{Results, tenths};
use stmg_base::error::Result;
use stmg_base::text::table;

const LENGTHS: [usize; 6] = [0, 5, 10, 20, 50, 100];
/// The limit in the method's reference code.
const LONGEST: usize = 200;

/// A seed fixes the path, so each run is the start of the next.
pub(super) fn run(setup: &Setup, (first, accuracy): (&Model, f64)) -> Result<(Results, Chart)> {
    let learn = |iterations, roundness_stop| {
        setup.learn_with(|s| (s.iterations, s.roundness_stop) = (Some(iterations), roundness_stop))
    };
    let stopped = learn(LONGEST, true)?;
    let stop = Some(outcome(&stopped).kept).filter(|kept| kept.end == End::Roundness);
    let stop = stop.map(|kept| kept.iterations);

    let mut results = vec![(outcome(first).kept.iterations, outcome(first).density, accuracy)];
    let mut measure = |model: &Model| -> Result<()> {
        let (iterations, density) = (outcome(model).kept.iterations, outcome(model).density);
        if results.iter().all(|result| result.0 != iterations) {
            results.push((iterations, density, setup.accuracy(model, &setup.some, &setup.recipe)?));
        }
        Ok(())
    };
    measure(&stopped)?;
    // A run that the roundness never stopped was the longest already.
    for length in LENGTHS.into_iter().chain(stop.map(|_| LONGEST)) {
        measure(&learn(length, false)?)?;
    }
    results.sort_by_key(|result| result.0);

    let cells = results.iter().map(|&(iterations, density, accuracy)| {
        let mark = if stop == Some(iterations) { " (roundness stop)" } else { "" };
        vec![format!("{iterations}{mark}"), format!("{density:.3}"), tenths(accuracy)]
    });
    let mut text = table(&["Iterations", "Density", "Accuracy"], cells);
    let last = outcome(&stopped).kept.iterations;
    if stop.is_none() {
        text += &format!("\nThe roundness did not fall in {last} iterations.\n");
    }
    let rows = results.iter().map(|(iterations, density, accuracy)| {
        json!({"iterations": iterations, "density": density, "accuracy": accuracy})
    });
    let json = json!({"rows": Vec::from_iter(rows), "roundness_stop": stop});
    let points = results.iter().map(|result| [result.0 as f64, 100.0 * result.2]);
    let x_label =
        if stop.is_some() { "Iterations" } else { "Iterations (the roundness never fell)" };
    let mut chart = Chart::new("Accuracy against iterations", x_label, "Accuracy, %");
    chart.mark = stop.map(|iterations| ("roundness stop".into(), iterations as f64));
    Ok((Results { text, json }, chart.with_line("", points)))
}
