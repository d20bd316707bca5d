//! The plain faults that a model must see, and the room that its "unknown" may take.

use std::f32::consts::TAU;

use rand::Rng;

use crate::novelty::png;
use crate::signals::wav;
use crate::support::{Folder, number, random, stripes};

const RATE: usize = 4000;
const QUICK: &str = "--layers none --filters 16 --patches 2000 --epochs 1 --copies 1 --out m.stmg";

fn hum(seconds: usize, pitch: f32, gain: f32, random: &mut impl Rng) -> Vec<f32> {
    let gain = gain * random.random_range(0.9..1.1);
    let tone = |at: usize| (TAU * pitch * at as f32 / RATE as f32).sin();
    (0..seconds * RATE).map(|at| gain * (tone(at) + random.random_range(-0.3..0.3))).collect()
}

fn knock(sound: &mut [f32], random: &mut impl Rng) {
    for (at, value) in sound[..RATE / 8].iter_mut().enumerate() {
        let fade = (-30.0 * at as f32 / RATE as f32).exp();
        *value += 0.4 * fade * ((1.9 * at as f32).sin() + random.random_range(-0.5..0.5));
    }
}

impl Folder {
    fn record(&self, name: &str, sound: &[f32]) {
        self.write(&format!("{name}.wav"), wav(sound, RATE as u32, 1));
    }

    /// The share of the rows that are unknown, the lesser and the greater of f32's and int8's.
    fn unknown_in(&self, data: &str) -> [f64; 2] {
        self.json("export m.stmg --format int8 --out q.stmg");
        let [float, int8] = ["m", "q"].map(|model| {
            let found = self.json(&format!("predict {model}.stmg {data}"));
            let rows = found["predictions"].as_array().unwrap();
            rows.iter().filter(|it| it["unknown"] == true).count() as f64 / rows.len() as f64
        });
        [float.min(int8), float.max(int8)]
    }
}

#[test]
fn a_part_that_is_only_darker_or_brighter_is_unknown() {
    let (folder, random) = (Folder::new(), &mut random(1));
    let kinds = [("d/good", 100, 0), ("same", 20, 0), ("odd", 5, -25), ("odd", 5, 25)];
    for (name, count, change) in kinds {
        for at in 0..count {
            let pixels = stripes(0, 32, random).into_iter();
            let pixels = pixels.map(|value| value.saturating_add_signed(change));
            folder.write(&format!("{name}/{change}_{at}.png"), png(pixels.collect()));
        }
    }
    folder.json("train d --out m.stmg");
    assert_eq!(folder.unknown_in("odd")[0], 1.0);
    assert!(folder.unknown_in("same")[1] <= 0.1);
}

#[test]
fn a_louder_machine_and_one_knock_anywhere_in_a_clip_are_unknown() {
    let (folder, random) = (Folder::new(), &mut random(2));
    for at in 0..10 {
        folder.record(&format!("d/normal/{at}"), &hum(8, 220.0, 0.05, random));
        folder.record(&format!("same/{at}"), &hum(8, 220.0, 0.05, random));
        folder.record(&format!("louder/{at}"), &hum(2, 220.0, 0.1, random));
        let mut sound = hum(8, 220.0, 0.05, random);
        knock(&mut sound[at * (8 * RATE - RATE / 5) / 9..], random);
        folder.record(&format!("knock/{at}"), &sound);
    }
    folder.json("train d --out m.stmg");
    assert_eq!(["louder", "knock"].map(|it| folder.unknown_in(it)[0]), [1.0; 2]);
    assert_eq!(folder.unknown_in("same")[1], 0.0);
}

#[test]
fn a_press_that_misses_a_beat_is_unknown() {
    let (folder, random) = (Folder::new(), &mut random(3));
    for (name, count, missed) in [("d/normal", 8, None), ("same", 4, None), ("odd", 4, Some(5))] {
        for at in 0..count {
            let (mut sound, start) = (hum(12, 0.0, 0.01, random), random.random_range(0..RATE / 2));
            for beat in (0..12).filter(|&beat| Some(beat) != missed) {
                knock(&mut sound[start + beat * RATE..], random);
            }
            folder.record(&format!("{name}/{at}"), &sound);
        }
    }
    folder.json("train d --out m.stmg");
    assert_eq!([folder.unknown_in("odd")[0], folder.unknown_in("same")[1]], [1.0, 0.0]);
}

#[test]
fn so_is_a_log_of_one_that_stops_or_strikes_harder() {
    let (folder, random) = (Folder::new(), &mut random(4));
    let kinds = [("normal", 4, 1.0), ("same", 2, 1.0), ("stopped", 2, 0.0), ("harder", 2, 2.0)];
    for (name, count, force) in kinds {
        for at in 0..count {
            let row = |row: usize| {
                let since = ((row + 37 * at) % 200) as f32;
                let x =
                    force * (-since / 6.0).exp() * since.sin() + random.random_range(-0.03..0.03);
                format!("{},{x:.3}\n", 20 * row)
            };
            let rows = String::from_iter((0..4000).map(row));
            folder.write(&format!("{name}/{at}.csv"), format!("time_ms,x\n{rows}"));
        }
    }
    folder.json("train normal --out m.stmg");
    let unknown = |name: &str| folder.unknown_in(&format!("{name} --per file"));
    assert_eq!([unknown("stopped")[0], unknown("harder")[0], unknown("same")[1]], [1.0, 1.0, 0.0]);
}

#[test]
fn loudness_tells_classes_apart_where_nothing_else_does() {
    let (folder, random) = (Folder::new(), &mut random(5));
    for at in 0..24 {
        let (split, (class, gain)) =
            (["train", "test"][at / 16], [("low", 0.05), ("high", 0.1)][at % 2]);
        folder.record(&format!("d/{split}/{class}/{at}"), &hum(2, 220.0, gain, random));
    }
    assert_eq!(folder.json(&format!("train d {QUICK}"))["test_accuracy"], 1.0);
}

#[test]
fn silence_is_no_class_and_does_not_outvote_a_sound() {
    let (folder, random) = (Folder::new(), &mut random(6));
    let mut clip = |name: String, pitch: f32, seconds: usize| {
        let sound = [hum(seconds, pitch, 0.2, random), hum(8 - seconds, 0.0, 0.002, random)];
        folder.record(&name, &sound.concat());
    };
    for at in 0..5 {
        clip(format!("d/train/brief/{at}"), 900.0, 3);
        clip(format!("d/train/long/{at}"), 300.0, 8);
        clip(format!("d/test/long/{at}"), 300.0, 3);
        clip(format!("quiet/{at}"), 0.0, 0);
    }
    assert_eq!(folder.json(&format!("train d {QUICK}"))["test_accuracy"], 1.0);
    assert_eq!(folder.unknown_in("quiet")[0], 1.0);
}

#[test]
fn unknown_takes_a_small_share_of_the_flash_and_only_a_flag_drops_it() {
    let folder = Folder::with_cifar();
    let bytes = |flags: &str| {
        let quick = QUICK.replace("--filters 16", "--filters 32 --augment none");
        let trained = folder.json(&format!("train cifar {quick} {flags}"));
        folder.json("export m.stmg --format int8 --out q.stmg");
        (folder.read("q.stmg").len(), trained["novelty"].is_object())
    };
    let [(with, has_head), (without, has_one_still)] = ["", "--no-novelty"].map(bytes);
    assert!(has_head && !has_one_still);
    assert!(with - without <= (with * 15 / 100).max(800), "{with} and {without}");

    let full = number(&folder.json("inspect m.stmg")["chip"], "ram_bytes");
    let tight = format!("train cifar --from m.stmg --novelty --ram {} --out n.stmg", full + 16.0);
    folder.fails(&tight, &["--ram", "unknown"]);
}
