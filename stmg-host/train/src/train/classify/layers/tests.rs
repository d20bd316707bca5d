use crate::model::Model;
use crate::recipe::Recipe;
use crate::train::{TrainOptions, train};
use stmg_data::{Dataset, generated};

const STAGE: &str = "levels = true\naugment = 'shift,tilt'\n[[stage]]\npatch = 3\npadding = 1\n\
                     patches = 2000\nfilters = 8\nencoder = 'threshold'\nsign_split = true\n\
                     window = 2\ngrid = 1\nsquare_root = true\n[classifier]\n";
const LAYERS: &str = "layers = [12, 24, 32]\nlayer_inputs = [8, 16, 16]\nlayer_steps = 150\n";

fn trained(data: &Dataset, classifier: &str, from: Option<&Model>) -> Model {
    let recipe: Recipe = format!("{STAGE}{classifier}").parse().unwrap();
    train(data, &recipe, &TrainOptions { from: from.cloned(), ..Default::default() }).unwrap()
}

fn accuracy(model: &Model) -> f64 {
    model.runner(&Default::default()).unwrap().evaluate(&generated(300, 2)).unwrap().accuracy
}

#[test]
fn it_beats_the_linear_head_in_int8_too_and_holds_only_rows() {
    let data = generated(300, 1);
    let model = trained(&data, &format!("{LAYERS}holdout = 0.3"), None);
    let (int8, pooled) = (model.to_int8().unwrap(), accuracy(&model));
    // The filters are kept, and the layers are not.
    let linear = trained(&data, "", Some(&model));
    assert_eq!([&model, &linear].map(|it| it.architecture().stages().len()), [4, 1]);
    assert_eq!([&model, &linear].map(Model::frozen_stages), [1, 1]);
    assert!(pooled > accuracy(&linear) + 0.15, "{pooled} against {}", accuracy(&linear));
    assert!((accuracy(&int8) - pooled).abs() < 0.02, "{} against {pooled}", accuracy(&int8));
    assert!(model.estimate().unwrap().accuracy > accuracy(&linear));

    // The first layer's whole map of sums would take more.
    assert!(int8.footprint().scratch_bytes < 16 * 16 * 12 * 4);
}

#[test]
fn the_threads_take_no_part() {
    let layers = LAYERS.replace("150", "6\nlayer_batch = 80");
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| trained(&generated(40, 1), &layers, None))
    });
    assert!(one.bytes() == three.bytes());
}
