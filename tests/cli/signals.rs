//! Sound and sensor logs, from the files to a timeline.

use std::f32::consts::TAU;

use rand::Rng;
use serde_json::Value;

use crate::data::npy;
use crate::support::{Folder, number, random};

const QUICK: &str = "--filters 16 --patches 2000 --epochs 1 --copies 2 --out m.stmg";

/// A 16-bit file with the same samples in each channel.
pub fn wav(samples: &[f32], rate: u32, channels: u32) -> Vec<u8> {
    let counts = samples.iter().flat_map(|&x| vec![(x * 20_000.0) as i16; channels as usize]);
    let data: Vec<_> = counts.flat_map(i16::to_le_bytes).collect();
    let format = [16, 1 | channels << 16, rate, 2 * channels * rate, (2 * channels) | 16 << 16];
    let [whole, own] = [36, 0].map(|more| (data.len() as u32 + more).to_le_bytes());
    [b"RIFF", &whole[..], b"WAVEfmt ", &format.map(u32::to_le_bytes).concat(), b"data", &own, &data]
        .concat()
}

/// A whistle that rises for class 0 and falls for class 1, between pauses: each is the other backwards.
fn whistle(class: usize, rate: u32, random: &mut impl Rng) -> Vec<f32> {
    let (pause, middle) = (random.random_range(0.2..0.4), random.random_range(900.0..1300.0));
    let sample = |at: u32| {
        let time = at as f32 / rate as f32 - pause - 0.15;
        let tone = (TAU * time * (middle + [1500.0, -1500.0][class] * time)).sin();
        tone * (1.0 - (time / 0.15).powi(2)).max(0.0) + random.random_range(-0.003..0.003)
    };
    (0..rate).map(sample).collect()
}

fn classes(reply: &Value) -> Vec<&str> {
    reply["predictions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["class"].as_str().unwrap())
        .collect()
}

#[test]
fn clips_of_any_rate_give_a_model_that_finds_each_word_once() {
    let (folder, mut random) = (Folder::new(), random(1));
    for at in 0..40 {
        let (rate, channels) = [(8000, 1), (11_025, 2)][at / 2 % 2];
        let name = format!("d/{}/{}/{at}.wav", ["train", "test"][at / 32], ["up", "down"][at % 2]);
        folder.write(&name, wav(&whistle(at % 2, rate, &mut random), rate, channels));
    }
    let reply = folder.json(&format!("train d {QUICK}"));
    assert_eq!((number(&reply, "test_accuracy"), number(&reply["signal"], "rate")), (1.0, 8000.0));
    assert!(!reply["augment"].to_string().contains("mirror"));

    let rows = number(&folder.json("extract m.stmg d --out f.npy"), "images") as usize;
    folder.fails("extract m.stmg d --out g.npy --index d/../g.npy", &["--index"]);
    let index = String::from_utf8(folder.read("f.index.csv")).unwrap();
    let cells: Vec<Vec<_>> = index.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!((cells.len(), &cells[0][..]), (1 + rows, &["file", "start", "end"][..]));
    // Each whistle has its middle from 0.35 to 0.55 s.
    let times = cells[1][1..].iter().map(|time| time.parse::<f64>().unwrap());
    assert!(cells[1][0].contains("33.wav") && (0.6..1.2).contains(&times.sum()), "{index}");

    let long: Vec<_> =
        [0, 1, 1, 0].into_iter().flat_map(|it| whistle(it, 16_000, &mut random)).collect();
    folder.write("long.wav", wav(&long, 16_000, 1));
    folder.json("export m.stmg --format int8 --out q.stmg");
    for model in ["m.stmg", "q.stmg"] {
        let reply = folder.json(&format!("predict {model} long.wav"));
        assert_eq!(classes(&reply), ["up", "down", "down", "up"]);
        let third = &reply["predictions"][2];
        assert!(
            (2.3..2.6).contains(&number(third, "start").midpoint(number(third, "end"))),
            "{third}"
        );
    }
    folder.json("report m.stmg d --out r.html");
    folder.write("cut.wav", &wav(&long, 8000, 1)[..30]);
    folder.fails("predict m.stmg cut.wav", &["cut.wav", "truncated"]);
}

#[test]
fn one_kind_of_burst_is_judged_burst_by_burst_on_the_desktop_and_in_c() {
    let (folder, mut random) = (Folder::new(), random(5));
    for at in 0..60 {
        folder.write(&format!("d/good/{at}.wav"), wav(&whistle(0, 8000, &mut random), 8000, 1));
    }
    folder.json("train d --out m.stmg");
    let order = [0, 0, 1, 0, 0, 1, 0];
    let long: Vec<_> = order.into_iter().flat_map(|it| whistle(it, 8000, &mut random)).collect();
    folder.write("long.wav", wav(&long, 8000, 1));
    let found = folder.json("predict m.stmg long.wav");
    let unknown = found["predictions"].as_array().unwrap().iter().map(|it| it["unknown"] == true);
    assert_eq!(Vec::from_iter(unknown), order.map(|class| class == 1), "{found}");
    folder.json("export m.stmg --format library --out taps");
    assert!(
        String::from_utf8(folder.read("taps/src/taps.h")).unwrap().contains("taps_stream_event")
    );

    // The sizes that recorders leave in a header: of the whole, and of the samples.
    let size = 2 * long.len() as u32;
    let endless = 0x7FFF_F000;
    for sizes in [[0, 0], [36, 0], [size + 32, size], [endless, endless], [size + 36, u32::MAX]] {
        let mut file = wav(&long, 8000, 1);
        file[4..8].copy_from_slice(&sizes[0].to_le_bytes());
        file[40..44].copy_from_slice(&sizes[1].to_le_bytes());
        folder.write("long.wav", file);
        assert_eq!(folder.json("predict m.stmg long.wav"), found, "{sizes:?}");
    }
    folder.write("long.wav", [wav(&long[..8000], 8000, 1), vec![0; 50_000]].concat());
    assert!(folder.json("predict m.stmg long.wav")["warnings"].to_string().contains("longer"));
}

#[test]
fn a_model_for_a_chip_keeps_up_with_its_stream_unless_told_otherwise() {
    let (folder, mut random) = (Folder::new(), random(1));
    for at in 0..32 {
        let name = format!("d/{}/{at}.wav", ["up", "down"][at % 2]);
        folder.write(&name, wav(&whistle(at % 2, 8000, &mut random), 8000, 1));
    }
    let pace = |flags: &str| {
        let reply = folder.json(&format!("train d --flash 48K --hop 20ms {flags} {QUICK}"));
        number(&reply["chip"], "instructions_per_second")
    };
    let [usual, allowed] = ["", "--instructions 100M"].map(pace);
    assert!(usual <= 15e6 && allowed > 15e6, "{usual} and {allowed}");
}

/// Rows at 50 Hz. The classes differ only in how fast `a` swings.
fn log(runs: &[(&str, usize)], random: &mut impl Rng) -> String {
    let (mut text, mut row) = (String::from("time_ms,a,b,label\n"), 0);
    for &(label, rows) in runs {
        let speed = if label == "fast" { 1.3 } else { 0.4 };
        for _ in 0..rows {
            let [a, b] =
                [(speed * row as f32).sin(), 1000.0].map(|x| x + random.random_range(-0.3..0.3));
            text += &format!("{},{a:.3},{b:.3},{label}\n", 20 * row);
            row += 1;
        }
    }
    text
}

#[test]
fn long_logs_are_cut_within_their_labels_and_give_a_timeline() {
    let (folder, mut random) = (Folder::new(), random(2));
    for name in ["train/a", "train/b", "train/c", "test/d"] {
        folder.write(
            &format!("d/{name}.csv"),
            log(&[("slow", 400), ("", 50), ("fast", 400)], &mut random),
        );
    }
    let reply = folder.json(&format!("train d --span 1.28s --hop 32 {QUICK}"));
    assert_eq!((number(&reply, "test_accuracy"), number(&reply, "scenes")), (1.0, 3.0));
    assert_eq!(
        (&reply["signal"]["channels"], &reply["signal"]["span_samples"]),
        (&2.into(), &64.into())
    );
    assert_eq!(folder.json("eval m.stmg d")["test_images"], 2 * 11);

    folder.write("new.csv", log(&[("fast", 500), ("slow", 500)], &mut random));
    let timeline = folder.json("predict m.stmg new.csv");
    assert_eq!(classes(&timeline), ["fast", "slow"]);
    assert!((number(&timeline["predictions"][1], "start") - 10.0).abs() < 1.0, "{timeline}");

    // The same swing with another level of `b`, in the middle of one class.
    let text = log(&[("slow", 1500)], &mut random);
    let shifted = |(row, line): (usize, &str)| match row {
        500..1000 => line.replace(",1000.", ",1100.").replace(",999.", ",1099.") + "\n",
        _ => format!("{line}\n"),
    };
    folder.write("odd.csv", String::from_iter(text.lines().enumerate().map(shifted)));
    let odd = folder.json("predict m.stmg odd.csv");
    let unknown = odd["predictions"].as_array().unwrap().iter().map(|it| it["unknown"] == true);
    let mut unknown: Vec<_> = unknown.collect();
    unknown.dedup();
    assert_eq!(unknown, [false, true, false], "{odd}");
    assert!(odd["warnings"].to_string().contains("far outside"), "{odd}");

    assert_eq!(folder.json(&format!("train d --preset tiny {QUICK}"))["test_accuracy"], 1.0);
    folder.write("short.csv", log(&[("fast", 99)], &mut random).replace("a,b", "a,c"));
    folder.fails("predict m.stmg short.csv", &["short.csv", "\"b\""]);
}

#[test]
fn colour_readings_in_a_file_for_each_class_are_no_signal() {
    let (folder, mut random) = (Folder::new(), random(3));
    for (fruit, red) in [("apple", 0.6), ("lime", 0.3)] {
        let mut reading = |_| {
            format!("{:.3},{:.3}\n", red + random.random_range(0.0..0.1), random.random::<f32>())
        };
        folder.write(
            &format!("d/{fruit}.csv"),
            format!("red,blue\n{}", String::from_iter((0..60).map(&mut reading))),
        );
    }
    let reply = folder.json("train d --patches 2000 --out m.stmg");
    assert!(reply["signal"].is_null() && reply["remarks"].to_string().contains("does not matter"));
    assert!(number(&reply, "validation_accuracy") > 0.95, "{reply}");
    assert!(reply["chosen"]["filters"][0].as_u64() <= Some(32), "{reply}");
}

#[test]
fn an_array_runs_in_time_as_its_layout_says() {
    let (folder, mut random) = (Folder::new(), random(4));
    let value =
        |at: usize| ([0.4, 1.3][at / 200 % 2] * at as f32).sin() + random.random_range(-0.3..0.3);
    let bytes: Vec<_> = (0..40 * 200).map(value).flat_map(f32::to_le_bytes).collect();
    folder.write("a_x.npy", npy("<f4", "40, 2, 100", &bytes));
    folder.write("a_y.npy", npy("|u1", "40,", &[0, 1].repeat(20)));
    let reply = folder.json(&format!("train a_x.npy --layout nct {QUICK}"));
    assert_eq!(
        (&reply["signal"]["channels"], &reply["signal"]["span_samples"]),
        (&2.into(), &100.into())
    );
    assert!(number(&reply, "validation_accuracy") > 0.95, "{reply}");
}
