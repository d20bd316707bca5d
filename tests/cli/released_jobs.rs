//! The released models and the adapter's state in `fixtures/jobs` still answer as they did.

use std::fs;
use std::path::Path;

use stmg_core::{Adapter, Int8Model, Stream};

use crate::support::{Folder, number};

fn fixtures() -> Folder {
    let folder = Folder::new();
    for entry in
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/jobs")).unwrap()
    {
        let entry = entry.unwrap();
        folder.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    folder
}

#[test]
fn a_model_of_values_has_its_released_error() {
    let error = number(&fixtures().json("eval values.stmg values.csv"), "mean_error");
    assert!((error - 0.013_398).abs() < 1e-6, "{error}");
}

#[test]
fn a_model_of_events_catches_those_of_a_log_that_is_named_like_a_track() {
    let reply = fixtures().json("eval events.stmg events.csv");
    let counts = ["events_expected", "events_caught", "false_events"].map(|it| number(&reply, it));
    assert_eq!(counts, [2.0, 2.0, 0.0]);
}

#[test]
fn an_adapter_resumes_with_its_lessons() {
    let folder = fixtures();
    let [file, saved, lesson] =
        ["teachable.stmg", "adapter.bin", "lesson.bin"].map(|it| folder.read(it));
    let model = Int8Model::parse(&file).unwrap();
    let mut storage = vec![0; Adapter::storage_bytes(model.architecture(), 3)];
    let adapter = Adapter::resume(&model, 3, &mut storage, &saved).unwrap();
    assert_eq!(adapter.samples(2), Ok(5));

    let samples = Vec::from_iter(lesson.as_chunks().0.iter().map(|&it| i16::from_le_bytes(it)));
    let (mut state, mut scratch) = (vec![0; 9999], vec![0; model.scratch_bytes()]);
    let mut stream = Stream::new(&adapter, &mut state).unwrap();
    let hop = stream.push(&mut &samples[..], &mut scratch).unwrap().unwrap();
    assert_eq!((hop.prediction.map(|best| best.class), hop.unknown), (Some(2), false));
}

#[test]
fn a_model_of_objects_finds_its_three() {
    let reply = fixtures().json("eval objects.stmg objects.csv");
    assert_eq!(["object_f1", "count_error"].map(|it| number(&reply, it)), [1.0, 0.0]);
}

#[test]
fn a_painted_detector_gives_its_released_novelty() {
    let row = &fixtures().json("predict painted.stmg painted.pgm")["predictions"][0];
    assert_eq!(number(row, "novelty"), 2.6799);
}
