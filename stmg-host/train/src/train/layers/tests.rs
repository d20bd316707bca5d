use rand::Rng;
use stmg_core::Shape;

use crate::base::random::stream;
use crate::model::Model;
use crate::recipe::Recipe;
use crate::train::{TrainOptions, train};
use stmg_data::{Dataset, Images, Labels, Pixels};

const SIDE: usize = 12;
const RECIPE: &str = "augment = 'shift,tilt'\n[[stage]]\npatch = 5\npatches = 4000\nfilters = 8\n\
                      encoder = 'threshold'\nsign_split = true\nwindow = 2\ngrid = 1\n\
                      square_root = true\n[classifier]\nlayers = [32]\nlayer_inputs = [16]\n";

/// Stripes of two classes, from 0° on and from 90° on, at angles up to `spread` further.
fn stripes(count: usize, spread: f32, seed: u64) -> Dataset {
    let (random, mut pixels) = (&mut stream(seed, "test"), Vec::new());
    for class in (0..count).map(|at| at % 2) {
        let angle = 90.0 * class as f32 + spread * random.random::<f32>();
        let ((sine, cosine), phase) = (angle.to_radians().sin_cos(), random.random_range(0.0..7.0));
        let wave =
            |at: usize| (sine * (at / SIDE) as f32 + cosine * (at % SIDE) as f32 + phase).sin();
        pixels.extend((0..SIDE * SIDE).map(|at| (128.0 + 80.0 * wave(at)) as u8));
    }
    let labels =
        Labels::new(vec!["a".into(), "b".into()], (0..count as u32).map(|at| at % 2).collect());
    let images = Images::new(Shape::new(SIDE, SIDE, 1), Pixels::U8(pixels)).unwrap();
    Dataset::in_memory("stripes", images, labels.ok()).unwrap()
}

fn trained(data: &Dataset, settings: &str, options: TrainOptions) -> Model {
    train(data, &format!("{RECIPE}{settings}").parse::<Recipe>().unwrap(), &options).unwrap()
}

/// Those stripes, with as many checks, which are of no class, and three times as much noise as both.
fn cluttered(stripes: &Dataset) -> Dataset {
    let (random, images) = (&mut stream(4, "test"), stripes.read(0..stripes.len()).unwrap());
    let Pixels::U8(own) = images.pixels() else { unreachable!() };
    let shifted = own.iter().cycle().skip(SIDE * SIDE);
    let mut pixels = own.clone();
    pixels.extend(own.iter().zip(shifted).map(|(&a, &b)| a.midpoint(b)));
    pixels.extend((0..6 * own.len()).map(|_| random.random_range(100..156_u8)));
    let images = Images::new(images.shape(), Pixels::U8(pixels)).unwrap();
    Dataset::in_memory("clutter", images, None).unwrap()
}

#[test]
fn a_label_spreads_up_to_the_gap_between_classes_and_clutter_does_no_harm() {
    let pile = stripes(400, 62.0, 2).without_labels();
    let [alone, among_clutter, helped] =
        [None, Some(cluttered(&pile)), Some(pile)].map(|unlabelled| {
            let options = TrainOptions { unlabelled, ..Default::default() };
            let model = trained(&stripes(8, 0.0, 1), "layer_steps = 200", options);
            let runner = model.runner(&Default::default()).unwrap();
            runner.evaluate(&stripes(300, 62.0, 3)).unwrap().accuracy
        });
    assert!(alone < 0.85 && helped > 0.95, "{helped} against {alone}");
    assert!(among_clutter > alone - 0.03, "{among_clutter} against {alone}");
}

#[test]
fn a_pile_falls_into_its_classes_and_its_layers_are_kept() {
    let pile = stripes(300, 30.0, 2).without_labels();
    let [with, without] = ["1", "0"].map(|inhibition| {
        let settings = format!("layer_steps = 60\nlayer_inhibition = {inhibition}");
        trained(&pile, &settings, Default::default())
    });
    let losses = &with.notes().layer_losses;
    assert!(losses[losses.len() - 1] < losses[0] - 0.5, "{losses:?}");
    assert_ne!(*losses, without.notes().layer_losses);
    let clusters = with.runner(&Default::default()).unwrap().clusters(&pile, 6).unwrap();
    assert_eq!((clusters.len(), clusters.iter().map(Vec::len).sum()), (6, 300));
    assert!(clusters.iter().all(|all| all.iter().all(|it| it.index % 2 == all[0].index % 2)));

    let options = TrainOptions { from: Some(with.clone()), ..Default::default() };
    let linear = train(&stripes(8, 30.0, 1), &"[[stage]]".parse().unwrap(), &options).unwrap();
    assert_eq!(linear.architecture().stages(), with.architecture().stages());
}
