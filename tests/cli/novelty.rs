//! Learning from good samples alone, and saying "unknown".

use std::fmt::Write;
use std::io::Cursor;

use image::{GrayImage, ImageFormat};
use rand::Rng;
use serde_json::Value;

use crate::support::{Folder, SMALL, number, random, stripes};

const SIDE: usize = 32;

/// Stripes across above and stripes down below, with a patch of the wrong ones in a `swapped` part.
/// A texture has stripes across all over, and a patch of stripes down.
fn part(is_texture: bool, is_swapped: bool, random: &mut impl Rng) -> Vec<u8> {
    let shifts = [0, 1].map(|_| random.random_range(0..4));
    let pixel = |at: usize| {
        let (row, column) = (at / SIDE, at % SIDE);
        let is_patch = is_swapped && (2..12).contains(&row) && (20..30).contains(&column);
        let is_down = is_patch || !is_texture && row >= SIDE / 2;
        let line = if is_down { column + shifts[0] } else { row + shifts[1] };
        (line / 2 % 2 * 60) as u8 + random.random_range(40..140)
    };
    (0..SIDE * SIDE).map(pixel).collect()
}

pub fn png(pixels: Vec<u8>) -> Vec<u8> {
    let (image, mut bytes) =
        (GrayImage::from_raw(SIDE as u32, SIDE as u32, pixels), Cursor::default());
    image.unwrap().write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// The first three training parts are defects in hiding.
fn parts(is_texture: bool) -> Folder {
    let (folder, random) = (Folder::new(), &mut random(1));
    for (name, count) in [("train/good", 120), ("test/good", 60), ("test/swap", 20)] {
        for at in 0..count {
            let is_swapped = name == "test/swap" || name == "train/good" && at < 3;
            folder
                .write(&format!("d/{name}/{at:03}.png"), png(part(is_texture, is_swapped, random)));
        }
    }
    folder.write("d/ground_truth/swap/000_mask.png", png(vec![0; SIDE * SIDE]));
    folder
}

fn assert_detects(json: &Value) {
    let [auroc, detected, alarms] =
        ["auroc", "detected", "false_alarms"].map(|key| number(json, key));
    assert!(auroc > 0.98 && detected >= 0.9 && alarms <= 0.1, "{json}");
}

#[test]
fn good_parts_with_hidden_defects_give_alarms_and_heat_maps_within_a_budget() {
    let folder = parts(false);
    let trained = folder.json("train d --flash 16K --ram 16K --out m.stmg");
    assert_detects(&trained);
    assert_eq!(trained["novelty"]["texture"], false);
    for listed in &trained["least_normal"].as_array().unwrap()[..3] {
        let file = listed["file"].as_str().unwrap();
        assert!(["000.png", "001.png", "002.png"].iter().any(|it| file.ends_with(it)), "{trained}");
    }

    folder.json("export m.stmg --format int8 --out q.stmg");
    let sizes = folder.json("inspect q.stmg");
    assert!(folder.read("q.stmg").len() <= 16 << 10 && number(&sizes, "ram_bytes") <= 12_288.0);
    assert_eq!(sizes["int8"], folder.json("inspect m.stmg")["int8"]);
    let tested = folder.json("eval q.stmg d");
    assert_detects(&tested);
    assert_eq!(tested["per_defect"][0]["name"], "swap");
    let [float, int8] = ["m", "q"].map(|it| folder.json(&format!("predict {it}.stmg d/test/swap")));
    let [float, int8] = [&float["predictions"][0], &int8["predictions"][0]];
    assert!((number(float, "novelty") / number(int8, "novelty") - 1.0).abs() < 0.1);
    assert!(int8["unknown"] == true && int8.get("class").is_none());

    folder.json("report m.stmg d/test/swap --heat-maps maps --out r.html");
    assert!(String::from_utf8(folder.read("r.html")).unwrap().contains("Heat map"));
    let [rows, columns] = [0, 1].map(|axis| &trained["novelty"]["grid"][axis]);
    let array = String::from_utf8_lossy(&folder.read("maps/heat_maps.npy")).into_owned();
    assert!(array.contains(&format!("(20, {rows}, {columns}")), "{:?}", array.lines().next());
    let map = image::load_from_memory(&folder.read("maps/00000_000.png")).unwrap().into_rgb8();
    let redness = |x, y| map.get_pixel(x, y)[0].saturating_sub(map.get_pixel(x, y)[2]);
    assert!(redness(25, 7) > 100 && redness(6, 25) < 100);
}

#[test]
fn a_texture_is_told_from_its_good_samples_and_the_rate_is_the_users() {
    let folder = parts(true);
    let trained = folder.json("train d --out m.stmg");
    assert_detects(&trained);
    assert_eq!(trained["novelty"]["texture"], true);
    let eager = folder.json("train d --from m.stmg --false-alarms 40% --out e.stmg");
    assert!((0.2..0.6).contains(&number(&eager, "false_alarms")), "{eager}");
    folder.fails("train d --false-alarms 5 --out e.stmg", &["--false-alarms", "50%"]);
    folder.fails("train d --flash 100 --out e.stmg", &["--flash", "too small"]);
}

#[test]
fn a_table_shows_a_broken_relation_between_usual_values() {
    let (folder, random) = (Folder::new(), &mut random(2));
    let mut rows = |count: usize, label: &str, sign: f64| {
        let row = |_| {
            let load = random.random_range(0.3..1.0) * [1.0, -1.0][random.random_range(0..2)];
            let (heat, other) =
                (sign * load + random.random_range(-0.05..0.05), random.random::<f64>());
            format!("{load},{},{other}{label}\n", 300.0 + 40.0 * heat)
        };
        (0..count).map(row).collect::<String>()
    };
    folder.write("train.csv", format!("load,heat,other\n{}", rows(300, "", 1.0)));
    let test = rows(100, ",ok", 1.0) + &rows(30, ",fault", -1.0);
    folder.write("held.csv", format!("load,heat,other,label\n{test}"));
    assert_detects(&folder.json("train train.csv --novelty --test held.csv --out m.stmg"));
    folder.json("report m.stmg held.csv --out r.html");
    let page = String::from_utf8(folder.read("r.html")).unwrap();
    let rows = page.split_once("Least normal").unwrap().1;
    assert!([">heat<", ">fault<", ">ok<"].iter().all(|cell| rows.contains(cell)));
}

#[test]
fn a_log_has_a_timeline_of_alarms() {
    let (folder, random) = (Folder::new(), &mut random(3));
    for (name, rows, fault) in [("normal/run.csv", 20_000, 0..0), ("later.csv", 3000, 1000..2000)] {
        let mut text = String::from("time_ms,x\n");
        for row in 0..rows {
            let pitch = if fault.contains(&row) { 0.9 } else { 0.3 };
            let value = (pitch * f64::from(row)).sin() + random.random_range(-0.2..0.2);
            writeln!(text, "{},{value:.3}", 20 * row).unwrap();
        }
        folder.write(name, text);
    }
    folder.json("train normal --out m.stmg");
    let found = folder.json("predict m.stmg later.csv");
    let is_long_alarm =
        |it: &&Value| it["unknown"] == true && number(it, "end") - number(it, "start") > 5.0;
    let alarms: Vec<_> =
        found["predictions"].as_array().unwrap().iter().filter(is_long_alarm).collect();
    assert_eq!(alarms.len(), 1, "{found}");
    assert!((number(alarms[0], "start") - 20.0).abs() < 3.0, "{found}");
    assert!((number(alarms[0], "end") - 40.0).abs() < 3.0, "{found}");
    folder.json("report m.stmg later.csv --heat-maps maps --out r.html");
    assert!(folder.read("maps/00000_later.svg").starts_with(b"<svg"));
}

#[test]
fn a_steady_signal_is_normal_at_a_phase_that_no_training_window_had() {
    let (folder, random) = (Folder::new(), &mut random(5));
    let mut log = |name: &str, rows: std::ops::Range<u32>| {
        let value = |row: u32| (f64::from(row) * std::f64::consts::TAU / 64.0).sin();
        let row =
            |row| format!("{},{:.3}\n", 20 * row, value(row) + random.random_range(-0.05..0.05));
        folder.write(name, format!("time_ms,x\n{}", String::from_iter(rows.map(row))));
    };
    log("normal/run.csv", 0..16_000);
    log("later.csv", 24..2000);
    folder.json("train normal --span 96 --hop 64 --out m.stmg");
    let found = folder.json("predict m.stmg later.csv --per file");
    assert_eq!(found["predictions"][0]["unknown"], false, "{found}");
}

#[test]
fn a_classifier_calls_a_blank_frame_unknown_and_keeps_its_accuracy() {
    let (folder, random) = (Folder::new(), &mut random(4));
    for at in 0..160 {
        let (split, class) = (if at < 120 { "train" } else { "test" }, at % 2);
        folder.write(&format!("d/{split}/{class}/{at}.png"), png(stripes(class, SIDE, random)));
    }
    folder.json("train d --filters 8 --augment none --out m.stmg");
    (0..5).for_each(|at| folder.write(&format!("d/test/blank/{at}.png"), png(vec![60 * at; 1024])));
    let tested = folder.json("eval m.stmg d");
    assert_detects(&tested);
    assert!(number(&tested, "test_accuracy") > 0.95 && tested["test_images"] == 40, "{tested}");
    let first = &folder.json("predict m.stmg d/test/blank")["predictions"][0];
    assert!(first["unknown"] == true && first["class"].is_string() && first["confidence"].is_f64());
    assert_detects(&folder.json("report m.stmg d --out r.html"));
}

#[test]
fn kept_stages_get_a_head_and_an_int8_check_from_good_samples() {
    let folder = parts(false);
    folder.json("train d --flash 16K --ram 16K --seed 71 --out m.stmg");
    let again = folder.json("train d --from m.stmg --flash 16K --seed 72 --out n.stmg");
    assert!(number(&again, "f32_auroc") > 0.98 && number(&again, "int8_auroc") > 0.98, "{again}");
    let file = String::from_utf8_lossy(&folder.read("n.stmg")).into_owned();
    assert!(file.contains("\"seed\":72") && file.contains("\"stage_seed\":71"));
    folder.fails("train d --from m.stmg --preset tiny --out n.stmg", &["--from", "--preset"]);
}

#[test]
fn a_stray_label_leaves_the_accuracy_and_labels_that_all_differ_are_an_error() {
    let (folder, random) = (Folder::new(), &mut random(6));
    let folders = [("train/a", 0), ("train/b", 1), ("test/a", 0), ("test/b", 1), ("test/c", 2)];
    for (name, class) in folders.into_iter().chain([("other/A", 0), ("other/B", 1)]) {
        for at in 0..20 {
            folder.write(&format!("{name}/{at}.png"), png(stripes(class, SIDE, random)));
        }
    }
    folder.json(&format!("train train --preset tiny {SMALL} --novelty --out m.stmg"));
    for command in ["eval m.stmg", "report --out r.html m.stmg"] {
        let found = folder.json(&format!("{command} test"));
        assert_eq!(found["test_accuracy"], 1.0);
        assert!(found["warnings"].to_string().contains("no class for: c"), "{found}");
        folder.fails(&format!("{command} other"), &["other", "\"A\""]);
    }
    let exported = folder.json("export m.stmg --format int8 --out q.stmg --test test");
    assert_eq!(exported["int8_check"]["samples"], 40);
}
