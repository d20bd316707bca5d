//! An unconverged classifier hides points of accuracy, so its convergence is tested.

use super::coding::CODES_PER_DEVIATION;
use super::sgd::Problem;
use super::store::Store;
use super::trial::{
    Trial, best, fit_inverse_temperature, outcome_of_choosing, share_right, softmax,
};
use crate::base::matrix::Matrix;
use crate::base::random::{normal, stream};
use crate::recipe::Recipe;
use crate::train::Scenes;
use crate::train::augment::Augmenter;
use crate::train::{TrainOptions, train};
use stmg_data::{Dataset, generated};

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
    let store = Store::extract(
        &model.runner_in(&options.context()).unwrap(),
        &Augmenter::of_recipe(&data, &images, &recipe, 0),
        &options.context(),
    );
    let (store, random) = (store.unwrap(), &mut stream(0, "test"));
    let all: Vec<_> = (0..data.len()).collect();
    let bar = options.context().monitor.bar("", 0);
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
    let (mut biased, mut honest) = (0.0, 0.0);
    for _ in 0..20 {
        let guess = |_| Trial::new(&normal(200, 2, 1.0, random), &labels, false);
        let trials: Vec<_> = (0..30).map(guess).collect();
        biased += trials[best(&trials)].accuracy() / 20.0;
        let scenes = Scenes::numbered(0..200);
        honest += share_right(&outcome_of_choosing(&Vec::from_iter(&trials), &scenes)) / 20.0;
    }
    assert!(biased > 0.54 && honest < 0.525, "{biased} and {honest}");
}

#[test]
fn temperature_scaling_makes_confidence_match_accuracy() {
    // Right three times in four, by a margin of 1.
    let scores =
        Matrix::from_fn(400, 2, |image, class| f32::from((image % 4 == 0) == (class == 1)));
    let inverse_temperature = fit_inverse_temperature(&scores, &[0; 400], 400);
    assert!((inverse_temperature - 3f32.ln()).abs() < 0.03, "{inverse_temperature}");
    // Eighteen scenes without a mistake give odds of 19 to 1.
    let flawless = Matrix::from_fn(18, 2, |_, class| f32::from(class == 0));
    assert!((fit_inverse_temperature(&flawless, &[0; 18], 18) - 19f32.ln()).abs() < 0.05);
}
