//! Users' own data, from the folder to the model.

use std::io::Cursor;

use image::codecs::png::PngEncoder;
use image::{DynamicImage, GrayImage, ImageEncoder, ImageFormat};

use crate::support::{Folder, SMALL, number, random, stripes};

const SIDE: usize = 20;

pub fn photo(class: usize, seed: u64) -> DynamicImage {
    let pixels = stripes(class, SIDE, &mut random(seed));
    GrayImage::from_raw(SIDE as u32, SIDE as u32, pixels).unwrap().into()
}

pub fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// A folder with twelve images of each class in `photos/`, and a model of them in `m.stmg`.
pub fn with_photos(classes: [&str; 2]) -> Folder {
    let folder = Folder::new();
    for at in 0..24 {
        let bytes = encoded(photo(at % 2, at as u64), ImageFormat::Png);
        folder.write(&format!("photos/{}/{at:02}.png", classes[at % 2]), bytes);
    }
    folder.json(&format!("train photos --preset tiny {SMALL} --out m.stmg"));
    folder
}

pub fn npy(item: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': '{item}', 'fortran_order': False, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\0", &[text.len() as u8, 0][..], text.as_bytes(), data].concat()
}

/// Stored on its side, with the tag that tells a viewer to turn it back.
fn turned(image: &DynamicImage) -> Vec<u8> {
    let turn_right = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let mut bytes = Vec::new();
    let mut encoder = PngEncoder::new(&mut bytes);
    encoder.set_exif_metadata(turn_right.to_vec()).unwrap();
    image.rotate270().write_with_encoder(encoder).unwrap();
    bytes
}

#[test]
fn a_messy_folder_gives_the_model_of_a_clean_one() {
    let folder = with_photos(["café", "猫"]);
    for at in 0..24 {
        let image = photo(at % 2, at as u64);
        let (extension, bytes) = match at / 2 % 6 {
            0 => (".JPG", encoded(image.into_rgba8(), ImageFormat::Png)),
            1 => (".png", encoded(image.into_luma16(), ImageFormat::Tiff)),
            2 => (" (copy).bmp", encoded(image.into_rgb8(), ImageFormat::Bmp)),
            3 => ("", encoded(image.into_rgb8(), ImageFormat::WebP)),
            4 => (".pgm", encoded(image, ImageFormat::Pnm)),
            _ => (".png", turned(&image)),
        };
        let class = ["cafe\u{301}", "猫"][at % 2];
        folder.write(&format!("messy/train/{class}/{at:02}{extension}"), bytes);
    }
    for litter in [".DS_Store", "猫/._01.png", "猫/Thumbs.db", "__MACOSX/a.png", "ant/notes.txt"]
    {
        folder.write(&format!("messy/train/{litter}"), "litter");
    }
    folder.write("messy/test/猫/a.png", encoded(photo(1, 99), ImageFormat::Png));
    let reply = folder.json(&format!("train messy --preset tiny {SMALL} --out messy.stmg"));
    assert!(folder.read("messy.stmg") == folder.read("m.stmg"));
    assert_eq!(reply["test_accuracy"], 1.0);

    folder.write("messy/test/猫/broken.jpg", "<html>");
    folder.fails("eval m.stmg messy", &["broken.jpg", "cannot be decoded"]);
}

#[test]
fn floats_on_any_scale_work_as_well_as_bytes() {
    let folder = Folder::new();
    let pixels: Vec<_> = (0..60).flat_map(|at| photo(at % 3, at as u64).into_bytes()).collect();
    folder.write("y.txt", "a\nb\nc\n".repeat(20));
    for (scale, offset) in [(1.0 / 255.0, 0.0), (0.05, -30.0), (1e4, 0.0), (1e-9, 0.0)] {
        let floats = pixels.iter().map(|&pixel| f32::from(pixel) * scale + offset);
        let mut bytes: Vec<_> = floats.flat_map(f32::to_le_bytes).collect();
        folder.write("x.npy", npy("<f4", "60, 20, 20", &bytes));
        let train = format!("train x.npy --labels y.txt --preset tiny {SMALL} --out m.stmg");
        let reply = folder.json(&format!("{train} --folds 3"));
        assert!(number(&reply, "validation_accuracy") > 0.9, "{scale}: {reply}");

        bytes[4 * 7 * SIDE * SIDE..][..4].copy_from_slice(&f32::NAN.to_le_bytes());
        folder.write("x.npy", npy("<f4", "60, 20, 20", &bytes));
        folder.fails(&train, &["x.npy", "sample 7", "NaN"]);
    }
}

#[test]
fn a_table_is_matched_to_a_model_by_its_column_names() {
    let folder = Folder::new();
    let rows = || (0..40).map(|at| (at % 2 * 9 + at % 3, at % 5, at % 2));
    let table: String = rows().map(|(a, b, kind)| format!("{a},{b},{kind}\n")).collect();
    folder.write("a.csv", format!("a,b,kind\n{table}"));
    let table: String = rows().map(|(a, b, kind)| format!("{kind};{b};7;{a}\n")).collect();
    folder.write("b.csv", format!("kind;B;more;A\n{table}"));
    folder.write("v.toml", "[[stage]]\npatch = 1\ngrid = 1\nfilters = 4\npatches = 2000");
    folder.json("train a.csv --label-column kind --test b.csv --recipe v.toml --out m.stmg");
    let features = |file: &str| {
        folder.json(&format!("extract m.stmg {file} --out f.npy"));
        folder.read("f.npy")
    };
    assert!(features("a.csv") == features("b.csv"));
}

#[test]
fn headers_that_claim_too_much_are_refused() {
    let folder = with_photos(["a", "b"]);
    let idx = [0x803u32, 4_000_000, 28, 28].map(u32::to_be_bytes).concat();
    for (name, bytes, cause) in [
        ("short.npy", npy("<f4", "1000000, 20, 20", &[0; 64]), "truncated"),
        ("vast.npy", npy("<f8", "90000000, 999, 999", &[]), "limit"),
        ("short-idx3-ubyte", idx, "truncated"),
        ("vast.pgm", b"P5 60000 60000 255 ".to_vec(), "limit"),
    ] {
        folder.write(name, bytes);
        folder.fails(&format!("train {name} --out other.stmg"), &[name, cause]);
        folder.fails(&format!("predict m.stmg {name}"), &[name, cause]);
    }
}

#[test]
fn inspect_prints_what_data_means_and_training_prints_the_same() {
    let folder = Folder::new();
    for (class, pace) in [("rest", 0.1), ("swish", 0.7)] {
        for take in 0..3 {
            let row = |at: usize| {
                let [x, y] = [0.0, 1.0].map(|phase| (pace * (at + take) as f64 + phase).sin());
                format!("{},{at},{x:.3},{y:.3}\n", 20 * at)
            };
            let rows = String::from_iter((0..400).map(row));
            folder.write(
                &format!("wand/{class}/{take}.csv"),
                format!("time_ms,packet,ax,ay\n{rows}"),
            );
        }
    }
    let meaning = folder.text("inspect wand");
    for part in
        ["6 logs", "(--channels): ax, ay", "time_ms, in ms", "50 Hz", "rest, swish", "packet"]
    {
        assert!(meaning.contains(part), "{part}: {meaning}");
    }
    let training = folder.command("train wand --out m.stmg").output().unwrap();
    assert!(String::from_utf8_lossy(&training.stderr).starts_with(meaning.trim_end()));
    assert_eq!(
        folder.json("inspect wand")["splits"][0]["channels"],
        serde_json::json!(["ax", "ay"])
    );
}
