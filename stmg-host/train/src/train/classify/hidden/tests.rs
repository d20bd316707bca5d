use stmg_core::Shape;

use crate::base::random::{normal, stream};
use crate::model::Model;
use crate::recipe::Recipe;
use crate::train::{TrainOptions, train};
use stmg_data::{Dataset, Images, Labels, Pixels, generated};

/// Vectors of three values, whose class is `rule` of them.
fn vectors(count: usize, seed: u64, rule: fn(&[f32]) -> bool) -> Dataset {
    let values = normal(count, 3, 1.0, &mut stream(seed, "test"));
    let labels = values.each_row().map(|row| rule(row).into()).collect();
    let pixels = Pixels::F32(values.each_row().flatten().copied().collect());
    let labels = Labels::new(vec!["no".into(), "yes".into()], labels).unwrap();
    Dataset::in_memory("vectors", Images::new(Shape::new(1, 1, 3), pixels).unwrap(), Some(labels))
        .unwrap()
}

fn trained(data: &Dataset, recipe: &str) -> Model {
    train(data, &recipe.parse::<Recipe>().unwrap(), &TrainOptions::default()).unwrap()
}

fn accuracy(model: &Model, data: &Dataset) -> f64 {
    model.runner(&Default::default()).unwrap().evaluate(data).unwrap().accuracy
}

const FEW_FILTERS: &str = "[[stage]]\nlearner = 'random'\nfilters = 6\nsign_split = true\n\
                           contrast_epsilon = 0\n[classifier]\nholdout = 0.2\nhidden = [32, 32]\n";

#[test]
fn it_learns_what_a_linear_head_cannot_and_its_estimate_holds() {
    let rule = |x: &[f32]| x[0] * x[1] * x[2] > 0.0;
    let (data, test) = (vectors(3000, 1, rule), vectors(1000, 2, rule));
    let model = trained(&data, &format!("{FEW_FILTERS}hidden_if_better = true"));
    let (hidden, linear) = (accuracy(&model, &test), model.without_hidden_head().unwrap());
    assert_eq!((model.hidden_widths(), linear.hidden_widths()), (vec![32, 32], vec![]));
    assert!(hidden > 0.8 && accuracy(&linear, &test) < hidden - 0.1, "{hidden}");
    assert!((model.estimate().unwrap().accuracy - hidden).abs() < 0.04);

    let int8 = accuracy(&model.to_int8().unwrap(), &test);
    assert!((int8 - hidden).abs() < 0.01, "{int8} against {hidden}");
    assert_eq!(model.notes().int8.as_ref().unwrap().warning, None);
}

#[test]
fn validation_leaves_out_a_head_that_earns_nothing() {
    let data = vectors(1000, 1, |x| x[0] > x[1]);
    assert!(
        trained(&data, &format!("{FEW_FILTERS}hidden_if_better = true")).hidden_widths().is_empty()
    );
    assert_eq!(trained(&data, FEW_FILTERS).hidden_widths(), [32, 32]);
}

#[test]
fn shifted_views_teach_it_the_same_model_on_any_number_of_threads() {
    let recipe = "mirror = true\nmirror_vote = true\n[[stage]]\nlearner = 'random'\npatch = 3\n\
                  patches = 2000\nfilters = 16\nstride = 2\ngrid = 4\nsquare_root = true\n\
                  [classifier]\nhidden = [16, 32]\nhidden_epochs = 12\nhidden_shifts = true";
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| trained(&generated(600, 1), recipe))
    });
    assert!(one.bytes() == three.bytes());
    let right = accuracy(&one, &generated(300, 2));
    // Guessing among the six figures would give 0.17.
    assert!(right > 0.6, "{right}");
}

#[test]
fn the_accurate_preset_fits_its_grids_to_small_images() {
    let (recipe, input) = (Recipe::preset("accurate").unwrap(), Shape::new(28, 20, 1));
    let model = recipe.adapted_to(input).architecture(input, 10).unwrap();
    assert_eq!(model.stages().iter().map(|it| it.grid).collect::<Vec<_>>(), [[7, 7], [6, 4]]);
}
