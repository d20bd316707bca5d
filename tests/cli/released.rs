//! The model files of each released format, in `fixtures/models`, still open and score as they did.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use stmg_host::{Backend, Model, RunOptions, data};

use crate::support::Folder;

#[derive(Deserialize)]
struct Expected {
    classes: Vec<String>,
    f32_scores: Vec<f32>,
    int8_scores: Vec<f32>,
}

fn versions() -> Vec<PathBuf> {
    let models = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/models");
    let entries = fs::read_dir(models).unwrap().map(|entry| entry.unwrap().path());
    let versions: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert!(!versions.is_empty());
    versions
}

#[test]
fn each_gives_its_stored_scores_on_every_back_end() {
    for version in versions() {
        let expected = fs::read(version.join("expected.json")).unwrap();
        let expected: Expected = serde_json::from_slice(&expected).unwrap();
        let data = data::open_test(&version.join("images.npy"), &Default::default()).unwrap();
        let images = data.read(0..data.len()).unwrap();
        for backend in Backend::available() {
            let mut options = RunOptions::default();
            (options.backend, options.exact) = (backend, true);
            let scores = |name: &str| {
                let model = Model::open(version.join(name)).unwrap();
                assert_eq!(model.class_names(), expected.classes);
                model.runner(&options).unwrap().scores(&images).unwrap()
            };
            let (floats, integers) = (scores("f32.stmg"), scores("int8.stmg"));
            assert_eq!(integers, expected.int8_scores, "{backend}: {floats:?}");
            assert_eq!(floats.len(), expected.f32_scores.len());
            let is_close = |(ours, stored): (&f32, &f32)| (ours - stored).abs() < 1e-3;
            assert!(floats.iter().zip(&expected.f32_scores).all(is_close), "{backend}: {floats:?}");
        }
    }
}

/// The int8 export and the report's curves come from the notes, which scoring never reads.
#[test]
fn each_keeps_its_notes() {
    for version in versions() {
        let folder = Folder::new();
        for name in ["f32.stmg", "int8.stmg", "images.npy", "labels.txt"] {
            folder.write(name, fs::read(version.join(name)).unwrap());
        }
        folder.json("export f32.stmg --format int8 --out again.stmg");
        let data = "images.npy --labels labels.txt";
        assert_eq!(folder.json(&format!("eval again.stmg {data}"))["test_accuracy"], 1.0);
        folder.json(&format!("report f32.stmg {data} --out report.html"));
        assert!(String::from_utf8_lossy(&folder.read("report.html")).contains("patches = 3000"));
    }
}

#[test]
fn one_of_the_first_format_without_classes_gives_its_stored_features() {
    let version = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/models/v1");
    let read = |name: &str| {
        let data = data::open_test(&version.join(name), &Default::default()).unwrap();
        data.read(0..data.len()).unwrap()
    };
    let model = Model::open(version.join("no-classes.int8.stmg")).unwrap();
    let features = model.runner(&RunOptions::default()).unwrap().features(&read("images.npy"));
    assert_eq!(&data::Pixels::F32(features.unwrap()), read("no-classes.npy").pixels());
}
