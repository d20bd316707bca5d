//! Learning the filters earns its keep.

use rand::Rng;
use stmg_host::data::{Dataset, Images, Labels, Pixels};
use stmg_host::{Recipe, RunOptions, Shape, TrainOptions, train};

use crate::support::random;

const CLASSES: usize = 8;
const MOTIF: usize = 6;
const SIDE: usize = 2 * MOTIF;

/// Noise, in which each class has a faint motif of its own in one quarter of the picture.
fn motifs(count: usize, seed: u64) -> Dataset {
    let mut signs = random(0);
    let mut sign = |_| if signs.random() { 24 } else { -24 };
    let motifs: [[i32; MOTIF * MOTIF]; CLASSES] =
        std::array::from_fn(|_| std::array::from_fn(&mut sign));
    let (mut random, mut pixels) = (random(seed), Vec::new());
    let classes: Vec<_> = (0..CLASSES as u32).cycle().take(count).collect();
    for &class in &classes {
        let quarter = [random.random_range(0..2), random.random_range(0..2)];
        for (row, column) in (0..SIDE * SIDE).map(|at| (at / SIDE, at % SIDE)) {
            let motif = motifs[class as usize][row % MOTIF * MOTIF + column % MOTIF];
            let signal = if [row / MOTIF, column / MOTIF] == quarter { motif } else { 0 };
            pixels.push((random.random_range(96..160) + signal) as u8);
        }
    }
    let images = Images::new(Shape::new(SIDE, SIDE, 1), Pixels::U8(pixels)).unwrap();
    let names = (0..CLASSES).map(|class| class.to_string()).collect();
    Dataset::in_memory("motifs", images, Some(Labels::new(names, classes).unwrap())).unwrap()
}

#[test]
fn learned_filters_beat_random_ones_and_their_own_start() {
    let (known, unseen) = (motifs(1600, 1), motifs(800, 2));
    let accuracy = |learning: &str| {
        let recipe: Recipe = format!(
            "[[stage]]\n{learning}\npatch = {MOTIF}\nstride = {MOTIF}\nfilters = 16\nwinners = 1
            whiten = false\nunit_patches = true\npatches = 20000\nbatch = 100\nencoder = 'threshold'
            pool = 'max'\ngrid = 1"
        )
        .parse()
        .unwrap();
        let model = train(&known, &recipe, &TrainOptions::default()).unwrap();
        model.runner(&RunOptions::default()).unwrap().evaluate(&unseen).unwrap().accuracy
    };
    let learned = accuracy("rate = 0.5");
    // So small a rate is a learning step that does nothing.
    let controls = [accuracy("learner = 'random'"), accuracy("rate = 1e-20")];
    assert!(controls.iter().all(|control| learned > control + 0.2), "{learned} and {controls:?}");
}
