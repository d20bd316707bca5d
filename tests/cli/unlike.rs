//! Data unlike the training data gets the right answer or "unknown", or stops the command.

use image::{GrayImage, ImageFormat};
use rand::Rng;

use crate::data::{encoded, with_photos};
use crate::signals::wav;
use crate::support::{Folder, SMALL, number, random};

/// Ten seconds at 50 Hz, with gravity on the second axis. `change` takes a row and its values.
fn log(swing: f32, seed: u64, change: impl Fn(usize, [f32; 2]) -> [f32; 2]) -> String {
    let mut random = random(seed);
    let line = |row: usize| {
        let values = [swing * (0.2 * row as f32).sin(), 1000.0];
        let [x, y] = change(row, values.map(|it| it + random.random_range(-9.0..9.0)));
        format!("{},{x},{y}\n", 20 * row)
    };
    format!("time_ms,ax,ay\n{}", String::from_iter((0..500).map(line)))
}

#[test]
fn a_preset_refuses_other_units_and_a_dead_sensor_but_not_a_quiet_class() {
    let folder = Folder::new();
    for at in 0..6 {
        let (class, swing) = [("still", 0.0), ("walk", 500.0)][at % 2];
        folder.write(&format!("d/{class}/{at}.csv"), log(swing, at as u64, |_, same| same));
    }
    folder.json(&format!("train d --preset tiny {SMALL} --out m.stmg"));
    folder.json("export m.stmg --format int8 --out q.stmg");
    folder.write("new/still.csv", log(0.0, 9, |_, same| same));
    assert_eq!(folder.json("predict m.stmg new")["predictions"][0]["class"], "still");

    type Change = fn(usize, [f32; 2]) -> [f32; 2];
    let changes: [(Change, &str); 4] = [
        (|_, values| values.map(|it| it / 1000.0), "scale"),
        (|_, values| values.map(|it| it * 9.8), "range"),
        (|_, [x, y]| [x / 1000.0, y], "\"ax\""),
        (|row, values| if row < 250 { values } else { [0.0, 1000.0] }, "dead"),
    ];
    for (change, cause) in changes {
        folder.write("new/walk.csv", log(500.0, 9, change));
        for model in ["m.stmg", "q.stmg"] {
            folder.fails(&format!("predict {model} new"), &["walk.csv", cause]);
        }
    }
}

#[test]
fn one_slow_recording_leaves_the_rate_and_a_dead_microphone_gets_no_class() {
    let (folder, mut random) = (Folder::new(), random(1));
    let mut hum = |whine: f32, rate: u32, dies: u32| {
        let sample = |at: u32| {
            let tone = |hz: f32| (std::f32::consts::TAU * hz * at as f32 / rate as f32).sin();
            let noise = random.random_range(-0.01..0.01);
            f32::from(at < dies * rate) * (0.1 * tone(220.0) + whine * tone(6000.0) + noise)
        };
        wav(&Vec::from_iter((0..(2 + 6 * u32::from(dies == 4)) * rate).map(sample)), rate, 1)
    };
    for at in 0..8 {
        let (class, whine) = [("fine", 0.0), ("whine", 0.1)][at % 2];
        folder.write(&format!("d/{class}/{at}.wav"), hum(whine, 16_000, 9));
    }
    folder.write("d/fine/phone.wav", hum(0.0, 8000, 9));
    folder.write("dies.wav", hum(0.0, 16_000, 4));
    let reply = folder.json(&format!("train d --preset tiny {SMALL} --out m.stmg"));
    assert_eq!(number(&reply["signal"], "rate"), 16_000.0);
    folder.fails("predict m.stmg d/fine/phone.wav", &["phone.wav", "8000 Hz"]);
    folder.fails("predict m.stmg dies.wav", &["dies.wav", "silent"]);
}

#[test]
fn the_edge_of_a_wider_picture_is_kept() {
    let folder = with_photos(["a", "b"]);
    let features = |edge: u8| {
        let pixel = |x, y: u32| [if x < 4 { edge } else { (y % 4 * 60) as u8 }].into();
        folder.write("wide.png", encoded(GrayImage::from_fn(40, 20, pixel), ImageFormat::Png));
        folder.json("extract m.stmg wide.png --out f.npy");
        folder.read("f.npy")
    };
    assert!(features(0) != features(255));
}

#[test]
fn a_column_that_would_mislead_is_named() {
    let (folder, mut random) = (Folder::new(), random(2));
    let mut table = |first: &dyn Fn(usize) -> f32, step: f32| {
        let line = |row: usize| {
            let [a, b] = [(); 2].map(|()| random.random_range(1.0..1.001f32));
            format!("{},{},c{}\n", first(row) * a, 1000.0 * b + step * (row % 3) as f32, row % 3)
        };
        folder.write("t.csv", format!("odd,b,label\n{}", String::from_iter((0..150).map(line))));
    };
    let train = format!("train t.csv --preset tiny {SMALL} --out m.stmg");
    table(&|row| (row * row) as f32, 5.0);
    folder.fails(&train, &["\"odd\"", "running total"]);
    folder.json(&format!("{train} --channels odd,b"));

    let decades = |row: usize| [1.0, 10.0, 1e4][row % 3];
    table(&decades, 0.0);
    folder.fails(&train, &["\"odd\"", "logarithm"]);
    // The other column makes up for it.
    table(&decades, 5.0);
    folder.json(&train);
}
