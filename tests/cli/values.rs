//! Numbers: a dial in photos, and two targets in a table.

use std::f32::consts::TAU;
use std::process::Command;

use rand::Rng;
use stmg_core::{Image, Int8Model, Layout, Shape};

use crate::support::{Folder, number, random};

const SIDE: usize = 24;

/// A needle that points to `reading` of 10.
fn dial(reading: f32, random: &mut impl Rng) -> Vec<u8> {
    let (sine, cosine) = (TAU * reading / 10.0).sin_cos();
    let pixel = |at: usize| {
        let [x, y] = [at % SIDE, at / SIDE].map(|it| it as f32 - SIDE as f32 / 2.0 + 0.5);
        let is_ahead = f32::from(x * sine - y * cosine > 0.0);
        (200.0 - 150.0 * is_ahead * (-(x * cosine + y * sine).powi(2) / 2.0).exp()
            + random.random_range(-9.0..9.0)) as u8
    };
    (0..SIDE * SIDE).map(pixel).collect()
}

fn write(folder: &Folder, name: &str, pixels: &[u8]) {
    folder.write(name, [format!("P5 {SIDE} {SIDE} 255\n").as_bytes(), pixels].concat());
}

fn with_dials() -> Folder {
    let (folder, random) = (Folder::new(), &mut random(1));
    for (split, count) in [("train", 150), ("test", 60)] {
        let mut table = "file,reading\n".to_owned();
        for at in 0..count {
            let reading = random.random_range(0..1000) as f32 / 100.0;
            write(&folder, &format!("photos/{reading}_{split}{at}.pgm"), &dial(reading, random));
            table += &format!("{reading}_{split}{at}.pgm,{reading}\n");
        }
        folder.write(&format!("{split}.csv"), table);
    }
    folder
}

#[test]
fn a_dial_is_read_alike_by_the_command_the_core_and_plain_c() {
    let folder = with_dials();
    let reply = folder.json("train train.csv --values reading --period 10 --flash 32K --ram 16K --test test.csv --out m.stmg");
    for key in ["validation_mean_error", "mean_error", "int8_mean_error"] {
        assert!(number(&reply, key) < 0.1, "{key}: {reply}");
    }
    assert!(number(&reply, "guess_error") > 2.0 && number(&reply, "coverage") > 0.75);
    folder.json("export m.stmg --format int8 --out m.int8");
    let scored = folder.json("report m.int8 test.csv --out r.html");
    assert_eq!(scored["mean_error"], reply["int8_mean_error"]);
    assert_eq!(
        String::from_utf8(folder.read("r.html")).unwrap().matches("<circle class").count(),
        60
    );
    let by_name = folder.json("eval m.stmg photos --label-pattern ^[0-9.]+");
    assert!(
        (number(&by_name, "mean_error") - number(&reply, "mean_error")).abs() < 1e-6,
        "{by_name}"
    );

    // Just under 10 is next to 0.
    let (pixels, file) = (dial(9.98, &mut random(2)), folder.read("m.int8"));
    let model = Int8Model::parse(&file).unwrap();
    let (image, mut value) =
        (Image::new(&pixels[..], Shape::new(SIDE, SIDE, 1), Layout::Interleaved).unwrap(), [0.0]);
    model.values(image, &mut vec![0; model.scratch_bytes()], &mut value).unwrap();
    assert!(!(0.1..9.85).contains(&value[0]), "{value:?}");
    write(&folder, "new/a.pgm", &pixels);
    write(&folder, "new/b.pgm", &crate::support::stripes(1, SIDE, &mut random(3))[..SIDE * SIDE]);
    let rows = &folder.json("predict m.int8 new")["predictions"];
    assert_eq!(
        (number(&rows[0], "value") as f32, [0, 1].map(|at| rows[at]["unknown"] == true)),
        (value[0], [false, true])
    );

    folder.json("export m.int8 --format library --out c --name dial");
    let bits = value[0].to_bits();
    folder.write("main.c", format!(
        "#include \"dial.h\"\nstatic const uint8_t pixels[] = {{{}}};\nstatic uint8_t scratch[DIAL_SCRATCH_BYTES];\n\
         int main(void) {{ union {{ float value; uint32_t bits; }} it; return dial_values(pixels, scratch, &it.value) || it.bits != {bits}u; }}\n",
        format!("{pixels:?}").trim_matches(['[', ']'])
    ));
    let build = "cc -std=c99 -pedantic -Wall -Wextra -Werror -Ic/src main.c c/src/*.c -o program && ./program";
    let output =
        Command::new("sh").args(["-c", build]).current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_table_gives_several_values_and_its_targets_are_no_features() {
    let (folder, random) = (Folder::new(), &mut random(4));
    for (name, count) in [("train.csv", 400), ("test.csv", 100)] {
        let row = |_| {
            let [a, b, c]: [f32; 3] = [(); 3].map(|()| random.random_range(0.0..1.0));
            format!("{a},{b},{c},{},{}\n", 1000.0 + 5.0 * a - 3.0 * b, 0.001 * c * c)
        };
        folder.write(
            name,
            format!("a,b,c,pressure,flow\n{}", String::from_iter((0..count).map(row))),
        );
    }
    folder.json("train train.csv --values pressure,flow --out m.stmg");
    folder.json("export m.stmg --format int8 --out m.int8");
    for model in ["m.stmg", "m.int8"] {
        let reply = folder.json(&format!("eval {model} test.csv"));
        for it in [0, 1].map(|at| &reply["per_value"][at]) {
            assert!(number(it, "mean_error") < 0.2 * number(it, "guess_error"), "{model}: {it}");
        }
    }
    folder.write("one.csv", "c,b,a\n0.5,0.5,0.5\n");
    let row = &folder.json("predict m.int8 one.csv")["predictions"][0];
    assert!(
        (number(row, "value") - 1001.0).abs() < 0.5
            && (number(row, "value_2") - 0.000_25).abs() < 1e-4,
        "{row}"
    );
}

#[test]
fn numbers_are_taken_for_what_they_plainly_are_and_doubts_are_named() {
    let folder = with_dials();
    let reply = folder.json("train train.csv --preset tiny --filters 8 --out m.stmg");
    assert!(reply.get("validation_mean_error").is_some() && reply["classes"] == 0, "{reply}");
    let table = String::from_utf8(folder.read("train.csv")).unwrap();
    let halves = table
        .lines()
        .skip(1)
        .enumerate()
        .map(|(at, it)| format!("{},{}.5\n", it.split_once(',').unwrap().0, at % 9));
    folder.write("halves.csv", format!("file,size\n{}", String::from_iter(halves)));
    folder.fails("train halves.csv --out n.stmg", &["halves.csv", "--classes", "--values"]);
    assert_eq!(
        folder.json("train halves.csv --classes --preset tiny --filters 8 --out n.stmg")["classes"],
        9
    );
    folder.write("lost.csv", format!("{table}lost.pgm,1\n"));
    folder.fails("train lost.csv --out n.stmg", &["lost.csv", "line 152", "lost.pgm"]);
    write(&folder, "photos/odd.pgm", &[0; SIDE * SIDE]);
    folder.write("odd.csv", format!("{table}odd.pgm,high\n"));
    folder.fails("train odd.csv --values reading --out n.stmg", &["odd.pgm", "no number"]);
    folder.fails("train train.csv --period 5 --out n.stmg", &["--period"]);
}

#[test]
fn a_machines_speed_is_read_from_its_logs() {
    let (folder, random) = (Folder::new(), &mut random(6));
    for (split, count) in [("train", 40), ("test", 10)] {
        for at in 0..count {
            let speed = random.random_range(200..800) as f32 / 100.0;
            let row = |step: u16| {
                let wave = (TAU * speed * f32::from(step) / 50.0).sin();
                format!("{},{:.3}\n", 20 * step, wave + random.random_range(-0.1..0.1))
            };
            let rows = String::from_iter((0..300).map(row));
            folder.write(&format!("d/{split}/{speed}_{at}.csv"), format!("time_ms,x\n{rows}"));
        }
    }
    let reply = folder.json("train d --label-pattern ^[0-9.]+ --flash 32K --ram 16K --out m.stmg");
    for key in ["mean_error", "int8_mean_error"] {
        assert!(number(&reply, key) < 0.15 * number(&reply, "guess_error"), "{key}: {reply}");
    }
}
