//! Accuracy on generated data that is hard enough to show a loss.
//!
//! A faint pattern tells the class. It lies on a smooth background, which whitening must remove,
//! and in noise, which learned filters ignore better than random ones.

use std::f32::consts::PI;

use rand::Rng;

use crate::data::npy;
use crate::support::{Folder, number, random};

const CLASSES: usize = 6;
const SPLITS: [(&str, usize); 2] = [("train", 180), ("test", 900)];
const SEEDS: u64 = 3;
const SIDE: usize = 12;
const STEPS: usize = 64;

/// Noise of which each value keeps most of that `stride` before it.
fn smooth(values: &mut [f32], stride: usize, kept: f32) {
    for at in stride..values.len() {
        values[at] += kept * values[at - stride];
    }
}

/// Three ripples, whose angle is the class's, in colour noise.
fn picture(class: usize, random: &mut impl Rng) -> Vec<u8> {
    let mut grey: Vec<f32> = (0..SIDE * SIDE).map(|_| random.random_range(-8.0..8.0)).collect();
    grey.chunks_mut(SIDE).for_each(|row| smooth(row, 1, 0.8));
    smooth(&mut grey, SIDE, 0.8);
    let (sin, cos) = (PI * class as f32 / CLASSES as f32).sin_cos();
    for _ in 0..3 {
        let centre = [(); 2].map(|()| random.random_range(2.0..SIDE as f32 - 2.0));
        for (at, value) in grey.iter_mut().enumerate() {
            let (y, x) = ((at / SIDE) as f32 - centre[0], (at % SIDE) as f32 - centre[1]);
            *value += 9.0 * (2.0 * (y * sin + x * cos)).cos() * (-(y * y + x * x) / 8.0).exp();
        }
    }
    let colours = grey.into_iter().flat_map(|value| [value; 3]);
    colours.map(|value| (128.0 + value + random.random_range(-6.0..6.0)) as u8).collect()
}

/// Two channels that drift, with two bursts of the class's pitch.
fn log(class: usize, random: &mut impl Rng) -> Vec<u8> {
    let mut values: Vec<f32> = (0..2 * STEPS).map(|_| random.random_range(-1.0..1.0)).collect();
    smooth(&mut values, 2, 0.9);
    for _ in 0..2 {
        let centre = random.random_range(6.0..STEPS as f32 - 6.0);
        for (at, value) in values.iter_mut().enumerate() {
            let time = (at / 2) as f32 - centre;
            *value += ((0.9 + 0.4 * class as f32) * time).cos() * (-time * time / 32.0).exp();
        }
    }
    values.into_iter().flat_map(f32::to_le_bytes).collect()
}

#[derive(Debug)]
struct Accuracies {
    /// Of the linear model that a search chooses. The pooled head has tests of its own.
    float: f64,
    int8: f64,
    /// That recipe with 16 filters, where learning counts most. These are means over the seeds.
    learned: f64,
    random: f64,
}

impl Accuracies {
    /// Each floor is a point or two under the least of five runs, each with its own seeds.
    fn check(&self, [default, learned, gain]: [f64; 3]) {
        assert!(self.float >= default && self.int8 >= default, "{self:?}");
        assert!(self.int8 >= self.float - 0.005, "{self:?}");
        assert!(self.learned >= learned && self.learned >= self.random + gain, "{self:?}");
    }
}

/// `sample` gives the bytes of one of a class, which has this NumPy type, layout and shape.
fn measure(
    [item, layout, shape]: [&str; 3],
    mut sample: impl FnMut(usize) -> Vec<u8>,
) -> Accuracies {
    let folder = Folder::new();
    for (split, count) in SPLITS {
        let classes: Vec<_> = (0..count).map(|at| (at % CLASSES) as u8).collect();
        let values: Vec<_> = classes.iter().flat_map(|&class| sample(class.into())).collect();
        folder.write(&format!("d/{split}_x.npy"), npy(item, &format!("{count}, {shape}"), &values));
        folder.write(&format!("d/{split}_y.npy"), npy("|u1", &format!("{count},"), &classes));
    }
    let accuracy = |command: &str| {
        number(&folder.json(&format!("{command} --layout {layout}")), "test_accuracy")
    };
    let float = accuracy("train d --layers none --out m");
    folder.json("export m --format int8 --out q");
    folder.write("r.toml", folder.json("inspect m")["recipe"].as_str().unwrap());
    let narrow = "train d --recipe r.toml --filters 16 --patches 20000 --augment none --out n";
    let [learned, random] = ["", "--learner random"].map(|learner| {
        let runs = (0..SEEDS).map(|seed| accuracy(&format!("{narrow} {learner} --seed {seed}")));
        runs.sum::<f64>() / SEEDS as f64
    });
    Accuracies { float, int8: accuracy("eval q d"), learned, random }
}

#[test]
fn pictures_keep_their_accuracy() {
    let mut random = random(1);
    let found = measure(["|u1", "nhwc", &format!("{SIDE}, {SIDE}, 3")], |class| {
        picture(class, &mut random)
    });
    found.check([0.85, 0.69, 0.2]);
}

#[test]
fn logs_keep_their_accuracy() {
    let mut random = random(2);
    let found = measure(["<f4", "ntc", &format!("{STEPS}, 2")], |class| log(class, &mut random));
    found.check([0.9, 0.84, 0.09]);
}
