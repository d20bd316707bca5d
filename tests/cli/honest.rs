//! Data on which a confident answer would be wrong.

use image::{GrayImage, ImageFormat};
use rand::Rng;
use serde_json::Value;

use crate::data::{encoded, npy, photo};
use crate::support::{Folder, SMALL, number, random};

fn warns(reply: &Value, words: &str) -> bool {
    reply["warnings"].as_array().unwrap().iter().any(|it| it.as_str().unwrap().contains(words))
}

fn write_grey(folder: &Folder, name: &str, pixel: impl FnMut(u32, u32) -> u8) {
    let mut pixel = pixel;
    let image = GrayImage::from_fn(16, 16, |x, y| [pixel(x, y)].into());
    folder.write(name, encoded(image, ImageFormat::Png));
}

fn train(folder: &Folder, flags: &str) -> Value {
    folder.json(&format!("train d {SMALL} --out m.stmg {flags}"))
}

#[test]
fn other_exposures_of_a_scene_do_not_inflate_the_estimate() {
    let (folder, mut random) = (Folder::new(), random(1));
    for scene in 0..40 {
        let noise: Vec<f32> = (0..256).map(|_| random.random_range(30.0..220.0)).collect();
        for (copy, gain) in [0.7, 1.0, 1.1].into_iter().enumerate() {
            let name = format!("d/{}/{}.png", scene % 2, 3 * scene + copy);
            write_grey(&folder, &name, |x, y| (gain * noise[(16 * y + x) as usize]) as u8);
        }
    }
    let reply = train(&folder, "--preset tiny --folds 5");
    assert_eq!(reply["scenes"], 40);
    assert!(number(&reply, "validation_accuracy") < 0.7 && warns(&reply, "commonest"), "{reply}");
}

#[test]
fn groups_are_what_the_estimate_counts_and_the_test_must_not_share() {
    let folder = Folder::new();
    for at in 0..48 {
        let bytes = encoded(photo(at % 2, at as u64), ImageFormat::Png);
        folder.write(&format!("d/train/{}/p{}_{at}.png", at % 2, at / 8), &bytes);
        if at < 4 {
            folder.write(&format!("d/test/{}/p0_{at}.png", at % 2), bytes);
        }
    }
    let reply = train(&folder, r"--preset tiny --folds 3 --group-by p\d+");
    assert_eq!(reply["scenes"], 6);
    assert!(reply["validation_interval"][0].as_f64().unwrap() < 0.65, "{reply}");
    assert!(warns(&reply, "4 of 4 test samples") && warns(&reply, "groups of the test"), "{reply}");
}

#[test]
fn too_few_labels_or_one_recording_of_each_class_give_no_estimate() {
    let folder = Folder::new();
    for at in 0..6 {
        folder.write(
            &format!("d/{}/{at}.png", at % 2),
            encoded(photo(at % 2, at as u64), ImageFormat::Png),
        );
    }
    assert!(train(&folder, "--preset tiny --folds 3")["validation_accuracy"].is_null());

    let mut random = random(5);
    for (name, level) in [("a", 0.0), ("b", 3.0)] {
        let row = |at: u16| {
            let swing = (f32::from(at) / 4.0).sin() + random.random_range(-0.1..0.1);
            format!("{},{}\n", 20 * u32::from(at), swing + level)
        };
        folder.write(
            &format!("logs/{name}.csv"),
            format!("time_ms,ax\n{}", String::from_iter((0..3000).map(row))),
        );
    }
    let reply = folder.json("train logs --patches 2000 --layers none --out m.stmg");
    assert!(reply["validation_accuracy"].is_null() && warns(&reply, "one recording"), "{reply}");
    assert_eq!(folder.json("eval m.stmg logs")["on_training_data"], true);
}

#[test]
fn a_test_leaves_out_training_samples_and_tells_of_resaved_ones() {
    let (folder, mut random) = (Folder::new(), random(6));
    for at in 0..40 {
        let noise = GrayImage::from_fn(16, 16, |_, _| [random.random()].into());
        let path = |split: &str| format!("d/{split}/{}/{at}", at % 2);
        let mut splits = vec![if at < 30 { "train" } else { "test" }];
        splits.extend((at < 6).then_some("test"));
        for split in splits {
            folder.write(&(path(split) + ".png"), encoded(noise.clone(), ImageFormat::Png));
        }
        if (6..10).contains(&at) {
            folder.write(&(path("test") + ".jpg"), encoded(noise, ImageFormat::Jpeg));
        }
    }
    let reply = train(&folder, "--preset tiny");
    assert!(warns(&reply, "6 of 20 test samples") && warns(&reply, "4 of 14"), "{reply}");
    let tested = folder.json("eval m.stmg d");
    assert_eq!([&tested["test_images"], &tested["seen_in_training"]], [14, 6]);
    assert_eq!(tested["test_accuracy"], reply["test_accuracy"]);
    let own = folder.json("eval m.stmg d --train-split");
    assert!(own["on_training_data"] == true && warns(&own, "no test"), "{own}");
}

#[test]
fn brightness_is_a_feature_where_it_tells_the_classes_apart() {
    let (folder, mut random) = (Folder::new(), random(2));
    for at in 0..48 {
        let name = format!("d/{}/{}/{at}.png", ["train", "test"][at / 32], at % 2);
        write_grey(&folder, &name, |_, _| 100 * (at % 2) as u8 + random.random_range(50..70));
    }
    let reply = train(&folder, "");
    assert_eq!((&reply["chosen"]["levels"], number(&reply, "test_accuracy")), (&true.into(), 1.0));
}

#[test]
fn a_presets_mirroring_is_dropped_where_it_confuses_the_classes() {
    let (folder, mut random) = (Folder::new(), random(3));
    for at in 0..40 {
        let (slope, phase) = ([1.0, -1.0][at % 2], random.random_range(0.0..6.0));
        write_grey(&folder, &format!("d/{}/{at}.png", at % 2), |x, y| {
            let wave = (y as f32 + slope * x as f32 + phase).sin();
            (128.0 + 60.0 * wave + random.random_range(-30.0..30.0)) as u8
        });
    }
    for preset in ["tiny", "fast"] {
        let reply = train(&folder, &format!("--preset {preset} --folds 3"));
        assert!(number(&reply, "validation_accuracy") > 0.95, "{reply}");
        assert_eq!(folder.json("inspect m.stmg")["mirror_vote"], false);
    }
}

#[test]
fn int8_keeps_columns_of_any_unit_in_any_order_past_a_sentinel() {
    let (folder, mut random) = (Folder::new(), random(4));
    let mut rows = |order: [usize; 4]| {
        let mut text = order.map(|at| ["pascal", "volts", "humidity", "label"][at]).join(",");
        for at in 0..90 {
            let humidity =
                if at == 7 && order[0] == 0 { -9999.0 } else { random.random_range(35.0..45.0) };
            let volts = 0.01 * f64::from(at % 3) + random.random_range(0.0..0.004);
            let cells =
                [random.random_range(100_000.0..102_000.0), volts, humidity, f64::from(at % 3)];
            text += &format!("\n{}", order.map(|at| cells[at].to_string()).join(","));
        }
        text
    };
    folder.write("train.csv", rows([0, 1, 2, 3]));
    folder.write("test.csv", rows([3, 1, 2, 0]));
    let reply = folder.json("train train.csv --patches 2000 --flash 16K --out m.stmg");
    assert!(warns(&reply, "-9999") && number(&reply, "int8_accuracy") > 0.95, "{reply}");
    folder.json("export m.stmg --format int8 --out q.stmg");
    assert!(number(&folder.json("eval q.stmg test.csv"), "test_accuracy") > 0.95);
}

#[test]
fn data_on_another_scale_is_refused_and_inputs_are_never_replaced() {
    let folder = Folder::new();
    let bytes: Vec<_> = (0..30).flat_map(|at| photo(at % 2, at as u64).into_bytes()).collect();
    let floats: Vec<_> =
        bytes.iter().flat_map(|&byte| (f32::from(byte) / 255.0).to_le_bytes()).collect();
    folder.write("d/train_x.npy", npy("<f4", "30, 20, 20", &floats));
    folder.write("d/train_y.npy", npy("|u1", "30,", &[0, 1].repeat(15)));
    folder.write("bytes.npy", npy("|u1", "30, 20, 20", &bytes));
    assert!(!warns(&train(&folder, "--preset tiny"), "range"));
    for command in ["predict m.stmg bytes.npy", "extract m.stmg bytes.npy --out f.npy"] {
        folder.fails(command, &["bytes.npy", "range"]);
    }
    for file in ["d/train_x.npy", "d/train_y.npy"] {
        folder.fails(&format!("extract m.stmg d --out {file}"), &[file, "input"]);
    }
}

#[test]
fn a_job_past_the_memory_names_its_setting() {
    let folder = Folder::with_cifar();
    let command =
        "train cifar --preset paper --filters 65536 --grid 9 --batch 1000000 --patches 4000000";
    folder.fails(&format!("{command} --out m.stmg"), &["memory", "--batch"]);
}

#[test]
fn a_model_that_int8_spoils_is_not_exported() {
    let (folder, mut random) = (Folder::new(), random(5));
    let row = |at: u32| {
        let (line, class) = (random.random_range(0.0..1000.0), at % 2);
        format!("{line:.2},{:.2},{class}\n", line - f64::from(2 * class))
    };
    folder.write("t.csv", format!("inlet,outlet,label\n{}", String::from_iter((0..400).map(row))));
    folder.json("train t.csv --out m.stmg");
    folder.fails("export m.stmg --format library --out c", &["int8 loses", "steps"]);
    folder.fails("train t.csv --from m.stmg --flash 64K --out n.stmg", &["int8 loses"]);
}
