//! `suggest`, `compare`, `predict --top`, and the report's reasons for a mistake.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::data::npy;
use crate::support::{Folder, SMALL, number, random, stripes};

const SIDE: usize = 24;

fn pictures(classes: impl IntoIterator<Item = usize>, seed: u64) -> Vec<Vec<u8>> {
    let mut random = random(seed);
    classes.into_iter().map(|class| stripes(class, SIDE, &mut random)).collect()
}

fn write(folder: &Folder, name: &str, pictures: &[Vec<u8>], labels: &[u8]) {
    let shape = format!("{}, {SIDE}, {SIDE}", pictures.len());
    folder.write(&format!("{name}_x.npy"), npy("|u1", &shape, &pictures.concat()));
    if !labels.is_empty() {
        folder.write(&format!("{name}_y.npy"), npy("|u1", &format!("{},", labels.len()), labels));
    }
}

/// `m.stmg` tells stripes across (0) from stripes down (1).
fn trained() -> Folder {
    let folder = Folder::new();
    write(&folder, "a", &pictures([0, 1].repeat(20), 0), &[0, 1].repeat(20));
    folder.json(&format!("train a_x.npy --preset tiny {SMALL} --out m.stmg"));
    folder
}

/// Stripes across above `row`, and stripes down from there on.
fn mixed(row: usize, seed: u64) -> Vec<u8> {
    let both = pictures([0, 1], seed);
    [&both[0][..row * SIDE], &both[1][row * SIDE..]].concat()
}

fn suggested(folder: &Folder, arguments: &str) -> Vec<usize> {
    let index = |row: &Value| row["file"].as_str()?.split_once('#')?.1.parse().ok();
    let json = folder.json(&format!("suggest {arguments}"));
    json["suggestions"].as_array().unwrap().iter().map(|row| index(row).unwrap()).collect()
}

#[test]
fn suggestions_are_in_doubt_and_no_copies() {
    let folder = trained();
    let doubtful = [mixed(12, 1), mixed(12, 2).into_iter().rev().collect()];
    let mut pool = pictures([0, 1].repeat(20), 3);
    pool.extend(doubtful.iter().cycle().take(8).cloned());
    write(&folder, "pool", &pool, &[]);
    let picks = suggested(&folder, "m.stmg pool_x.npy --count 2");
    assert!(picks.iter().all(|&at| at >= 40) && picks[0] % 2 != picks[1] % 2, "{picks:?}");

    folder.json("suggest m.stmg pool_x.npy --count 99 --out next.csv");
    let csv = String::from_utf8(folder.read("next.csv")).unwrap();
    assert_eq!((csv.lines().next(), csv.lines().count()), (Some("file,class,confidence"), 49));
    folder.fails("suggest m.stmg pool_x.npy --count 0", &["--count"]);
    folder.fails("suggest m.stmg pool_x.npy --out pool_x.npy", &["pool_x.npy"]);
}

#[test]
fn with_no_classifier_the_suggestions_cover_the_data() {
    let (folder, kinds) = (Folder::new(), pictures([0, 1, 2], 0));
    let kind = |at: usize| at.saturating_sub(26) / 2;
    write(&folder, "pool", &Vec::from_iter((0..32).map(|at| kinds[kind(at)].clone())), &[]);
    folder.json(&format!("train pool_x.npy --preset tiny {SMALL} --out m.stmg"));
    let mut found: Vec<_> =
        suggested(&folder, "m.stmg pool_x.npy --count 3").into_iter().map(kind).collect();
    found.sort_unstable();
    assert_eq!(found, [0, 1, 2]);
}

#[test]
fn a_comparison_tells_a_real_difference_from_chance() {
    let folder = trained();
    write(&folder, "swapped", &pictures([0, 1].repeat(20), 0), &[1, 0].repeat(20));
    folder.json("train swapped_x.npy --from m.stmg --out bad.stmg");
    let flash = folder.json("export m.stmg --format int8 --out q.stmg")["flash_bytes"].clone();
    write(&folder, "b", &pictures([0, 1].repeat(30), 1), &[0, 1].repeat(30));
    let json = folder.json("compare b_x.npy bad.stmg m.stmg q.stmg");
    let [bad, good, int8] = [0, 1, 2].map(|at| &json["models"][at]);
    assert_eq!(good["test_accuracy"], folder.json("eval m.stmg b_x.npy")["test_accuracy"]);
    assert_eq!([bad, good, int8].map(|it| it["worse"] == true), [true, false, false], "{json}");
    assert_eq!((&good["p_value"], &int8["flash_bytes"]), (&Value::Null, &flash));
    assert!(number(good, "flash_bytes") > 2.0 * number(int8, "flash_bytes"), "{json}");

    // Three people cannot show more than three tosses of a coin can.
    folder.write("people.txt", "ann\nbob\ncy\n".repeat(20));
    let json = folder.json("compare b_x.npy bad.stmg m.stmg --group-by people.txt");
    assert_eq!((number(&json, "scenes"), number(&json["models"][0], "p_value")), (3.0, 0.25));
    write(&folder, "bare", &pictures([0], 0), &[]);
    folder.fails("compare bare_x.npy m.stmg", &["bare_x.npy", "labels"]);
}

#[test]
fn top_adds_the_other_classes() {
    let folder = trained();
    write(&folder, "b", &[mixed(12, 1)], &[]);
    let [plain, top] = ["", "--top 5"].map(|flag| {
        folder.json(&format!("predict m.stmg b_x.npy {flag}"))["predictions"][0].take()
    });
    assert!(["file", "class", "confidence"].iter().all(|key| plain[key] == top[key]), "{top}");
    assert!(top["class_2"].is_string() && top["class_2"] != top["class"]);
    assert!((number(&top, "confidence") + number(&top, "confidence_2") - 1.0).abs() < 0.01);
    assert!(top["class_3"].is_null());
    folder.fails("predict m.stmg b_x.npy --top 0", &["--top"]);
}

#[test]
fn the_report_shows_where_the_wrong_stripes_are_and_what_is_like_them() {
    let folder = trained();
    write(&folder, "b", &[mixed(8, 1)], &[0]);
    folder.json("report m.stmg b_x.npy --train a_x.npy --out r.html");
    let page = String::from_utf8(folder.read("r.html")).unwrap();
    let source = page.split_once("alt=\"Evidence\" src=\"data:image/png;base64,").unwrap().1;
    let png = BASE64_STANDARD.decode(source.split_once('"').unwrap().0).unwrap();
    let map = image::load_from_memory(&png).unwrap().into_rgba8();
    let for_wrong_answer = |rows: std::ops::Range<u32>| -> i32 {
        let pixels = map.enumerate_pixels().filter(|(_, y, _)| rows.contains(y));
        pixels.map(|(_, _, it)| if it[0] > it[2] { 1 } else { -1 } * i32::from(it[3])).sum()
    };
    assert!(for_wrong_answer(0..2) < 0 && for_wrong_answer(4..8) > 0);
    let nearest = page.split("<div title=\"a_x.npy#").skip(1);
    let classes = nearest.map(|rest| rest.split_once('"').unwrap().0.parse::<u8>().unwrap() % 2);
    assert_eq!(Vec::from_iter(classes), [1; 3]);
}
