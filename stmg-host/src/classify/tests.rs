//! An unconverged classifier hides points of accuracy, so its convergence is tested.

use super::sgd::Problem;
use super::store::{CODES_PER_DEVIATION, Store};
use super::trial::{Trial, accuracy_of_choosing, best, softmax};
use crate::data::{Dataset, generated};
use crate::matrix::Matrix;
use crate::random::{normal, stream};
use crate::{Recipe, TrainOptions, train};

#[test]
fn the_fit_ends_where_the_objectives_gradient_vanishes() {
    const PENALTY: f64 = 0.03;
    let data = generated(1800, 1);
    let (images, labels) = (data.read(0..data.len()).unwrap(), data.labels().unwrap());
    // More features than one block, and than the preconditioner has directions.
    let recipe = "[[stage]]\nlearner = \"random\"\npatches = 3000\nfilters = 70\ngrid = 4";
    let (recipe, options): (Recipe, _) = (recipe.parse().unwrap(), TrainOptions::default());
    let unlabelled = Dataset::in_memory("images", images.clone(), None).unwrap();
    let model = train(&unlabelled, &recipe, &options).unwrap();
    let store = Store::extract(&model.runner(&options.run).unwrap(), &images, 1, &options.run);
    let (store, random) = (store.unwrap(), &mut stream(0, "test"));
    let all: Vec<_> = (0..data.len()).collect();
    let bar = options.run.progress().bar("", 0);
    let problem = Problem::new(&store, labels, &recipe, random).unwrap();
    let (linear, _) = problem.fit(&all, PENALTY, random, &bar).unwrap();

    let features = store.decoded(&all);
    let mut errors = features.times(&linear.weights);
    for (scores, &label) in errors.each_row_mut().zip(labels.indices()) {
        scores.iter_mut().zip(&linear.bias).for_each(|(score, bias)| *score += bias);
        softmax(scores, label as usize);
        scores[label as usize] -= 1.0;
    }
    let mut gradient = features.transposed_times(&errors);
    let pull = gradient.sum_of_squares().sqrt();
    let decay = PENALTY as f32 * store.features() as f32 * CODES_PER_DEVIATION.powi(2);
    gradient.add_scaled(decay, &linear.weights);
    let left = gradient.sum_of_squares().sqrt();
    assert!(left < 0.2 * pull, "the penalty leaves {left} of the loss's {pull}");
}

#[test]
fn choosing_among_guesses_is_not_taken_for_skill() {
    let random = &mut stream(0, "test");
    let labels: Vec<_> = (0..200).map(|image| image % 2).collect();
    let (mut flattered, mut honest) = (0.0, 0.0);
    for _ in 0..20 {
        let guess = |_| Trial::new(&normal(200, 2, 1.0, random), &labels, false);
        let trials: Vec<_> = (0..30).map(guess).collect();
        flattered += trials[best(&trials)].accuracy() / 20.0;
        honest += accuracy_of_choosing(&trials) / 20.0;
    }
    assert!(flattered > 0.54 && honest < 0.525, "{flattered} and {honest}");
}

#[test]
fn sharpness_makes_confidence_match_accuracy() {
    // Right three times in four, by a margin of 1.
    let scores =
        Matrix::from_fn(400, 2, |image, class| f32::from((image % 4 == 0) == (class == 1)));
    let sharpness = Trial::new(&scores, &[0; 400], false).sharpness;
    assert!((sharpness - 3f32.ln()).abs() < 0.02, "{sharpness}");
}
