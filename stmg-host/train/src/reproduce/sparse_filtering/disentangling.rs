//! How well the tied features and the others each predict the flag and the class.

use serde_json::json;
use stmg_core::Shape;

use super::setup::{Sample, accuracy, extractor, identity, recipe};
use crate::recipe::{Recipe, require};
use crate::reproduce::experiment::{Experiment, Results, tenths};
use crate::train::TrainOptions;
use stmg_base::error::Result;
use stmg_base::text::table;
use stmg_data::{Images, Labels, Pixels};

const FILTERS: usize = 64;
/// A sample with no more values than this is also tried as one vector, as the slides have it.
const MOST_VECTOR_VALUES: usize = 1024;
/// Each row's name, and its multiples of `lambda_d` and `lambda_a`.
const PENALTIES: [(&str, [f64; 2]); 3] =
    [("none", [0.0, 0.0]), ("λD", [1.0, 0.0]), ("λD and λA", [1.0, 1.0])];

/// Only training samples have groups, so a fifth of them are held out from all learning.
struct Study<'a> {
    classes: Labels,
    flags: Labels,
    /// The samples to train on, and those to test on.
    split: [Vec<usize>; 2],
    options: &'a TrainOptions,
}

pub(super) fn run(experiment: &Experiment, flags: &[bool]) -> Result<Results> {
    let sample = Sample::of(&experiment.splits.train)?;
    let split = sample.split(experiment.options.seed);
    let flagged = Some(split[0].iter().map(|&at| flags[at]).collect());
    let options = &TrainOptions { flagged, ..experiment.options.clone() };
    let names = vec!["unflagged".into(), "flagged".into()];
    let flag_labels = Labels::new(names, flags.iter().map(|&flag| flag.into()).collect())?;
    let study = Study { classes: sample.labels, flags: flag_labels, split, options };

    let (shape, mut inputs) = (sample.images.shape(), Vec::new());
    let vector = Shape::new(1, 1, shape.values());
    if shape == vector || shape.values() <= MOST_VECTOR_VALUES {
        inputs.push(("vectors", Images::new(vector, sample.images.pixels().clone())?));
    }
    if shape != vector {
        inputs.push(("patches", sample.images));
    }

    let (mut cells, mut rows) = (Vec::new(), Vec::new());
    for (input, images) in &inputs {
        for (name, [d, a]) in PENALTIES {
            let mut recipe = recipe(experiment, images.shape(), FILTERS)?;
            let stage = &mut recipe.stages[0];
            require(stage.filters >= 2, "filters", "must be at least 2 to tie some")?;
            stage.tied = if stage.tied == 0 { stage.filters / 2 } else { stage.tied };
            (stage.lambda_d, stage.lambda_a) = (d * stage.lambda_d, a * stage.lambda_a);
            let ([tied, others], shares) = study.measure(images, &recipe)?;
            let figures = [tied[0], others[0], tied[1], others[1], shares[1], shares[0]];
            cells.push([vec![format!("{input}, {name}")], figures.map(tenths).into()].concat());
            rows.push(json!({
                "input": input,
                "lambda_d": recipe.stages[0].lambda_d,
                "lambda_a": recipe.stages[0].lambda_a,
                "tied": {"flag_accuracy": tied[0], "class_accuracy": tied[1]},
                "others": {"flag_accuracy": others[0], "class_accuracy": others[1]},
                "tied_share": {"flagged": shares[1], "unflagged": shares[0]},
            }));
        }
    }
    let held_out = study.split[1].len();
    let share = study.split[1].iter().filter(|&&at| flags[at]).count() as f64 / held_out as f64;
    let header = [
        "Input, penalties",
        "Flag by tied",
        "Flag by others",
        "Class by tied",
        "Class by others",
        "Tied share, flagged",
        "Tied share, unflagged",
    ];
    let text = format!(
        "Accuracy on {held_out} held-out samples, {} of them flagged, and the tied features' share \
         of their activity.\n\n{}",
        tenths(share),
        table(&header, cells)
    );
    let json = json!({"test_samples": held_out, "flagged_share": share, "rows": rows});
    Ok(Results { text, json })
}

impl Study<'_> {
    /// The accuracy for the flag and the class, by the tied features and by the others. Then the
    /// tied features' share of the activity, in unflagged and in flagged test samples.
    fn measure(&self, images: &Images, recipe: &Recipe) -> Result<([[f64; 2]; 2], [f64; 2])> {
        let model = extractor(&images.select(&self.split[0]), recipe, self.options)?;
        let features = model.runner_in(&self.options.context())?.features(images)?;
        let (stage, width) = (&recipe.stages[0], model.architecture().features());
        let is_tied = |feature: usize| feature % stage.filters < stage.tied;

        let mut accuracies = [[0.0; 2]; 2];
        for (accuracies, tied) in accuracies.iter_mut().zip([true, false]) {
            let kept = (0..).zip(&features).filter(|(at, _)| is_tied(*at) == tied);
            let values: Vec<_> = kept.map(|(_, &value)| value).collect();
            let shape = Shape::new(1, 1, values.len() / images.len());
            let images = Images::new(shape, Pixels::F32(values))?;
            for (result, labels) in accuracies.iter_mut().zip([&self.flags, &self.classes]) {
                let all = Sample { images: images.clone(), labels: labels.clone() };
                let (train, test) = (all.select(&self.split[0])?, all.select(&self.split[1])?);
                let data = (&train, &test.dataset()?);
                *result = accuracy(&identity(&train.images)?, data, recipe, self.options)?;
            }
        }

        let mut activity = [[0.0; 2]; 2];
        for &sample in &self.split[1] {
            let sums = &mut activity[self.flags.indices()[sample] as usize];
            for (feature, &value) in features[sample * width..][..width].iter().enumerate() {
                sums[usize::from(is_tied(feature))] += f64::from(value);
            }
        }
        let share = |[others, tied]: [f64; 2]| tied / (others + tied).max(f64::MIN_POSITIVE);
        Ok((accuracies, activity.map(share)))
    }
}
