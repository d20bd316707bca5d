//! The time of an iteration against the input's dimension.

use std::time::Instant;

use serde_json::json;

use super::setup::Setup;
use crate::base::plot::Chart;
use crate::base::random::{normal, stream};
use crate::recipe::Learner;
use crate::reproduce::experiment::Results;
use crate::train::learners::Lesson;
use stmg_base::error::Result;
use stmg_base::text::table;

/// Those of colour patches from 4 × 4 to 32 × 32.
const DIMENSIONS: [usize; 6] = [48, 108, 192, 768, 1728, 3072];
const MOST_SAMPLES: usize = 4000;
const ITERATIONS: usize = 10;

/// The time depends on the sizes alone, so the samples are random numbers.
pub(super) fn run(setup: &Setup) -> Result<(Results, Chart)> {
    let recipe = setup.with(|stage| {
        stage.iterations = Some(ITERATIONS);
        (stage.restarts, stage.roundness_stop) = (1, false);
    });
    let (recipe, options) = (&recipe.stages[0], &setup.options.context());
    let samples = recipe.patches.min(MOST_SAMPLES);
    let (mut cells, mut rows, mut points) = (Vec::new(), Vec::new(), Vec::new());
    for dimension in DIMENSIONS {
        let mut random = stream(setup.options.seed, "timing");
        let patches = &normal(samples, dimension, 1.0, &mut random);
        let (bar, started) = (&options.muted().monitor.bar("", 0), Instant::now());
        let lesson = Lesson { recipe, patches, groups: &[], random, options, bar };
        let iterations = (Learner::SparseFiltering.learn(lesson)?.losses.len() - 1).max(1);
        let milliseconds = 1e3 * started.elapsed().as_secs_f64() / iterations as f64;
        cells.push(vec![dimension.to_string(), format!("{milliseconds:.1}")]);
        rows.push(json!({
            "dimension": dimension,
            "samples": samples,
            "milliseconds_per_iteration": milliseconds,
        }));
        points.push([dimension as f64, milliseconds]);
    }
    let column = format!("ms an iteration on {samples} samples, setup included");
    let chart = Chart::new("Time against dimension", "Inputs", "Milliseconds an iteration")
        .with_line("", points);
    Ok((Results { text: table(&["Inputs", &column], cells), json: rows.into() }, chart))
}
