//! The models in `fixtures/trained` read their kinds of file, and answer as their release did.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::support::{Folder, number};

/// Each model's folder, and its data there.
const KINDS: [(&str, &str); 4] =
    [("log", "data.csv"), ("sound", "data.wav"), ("table", "data.csv"), ("novelty", "data")];

/// A copy of `fixtures/trained`.
pub fn trained() -> Folder {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/trained");
    let folder = Folder::new();
    for path in WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()) {
        if path.is_file() {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
            folder.write(name, fs::read(&path).unwrap());
        }
    }
    folder
}

fn rows(folder: &Folder, kind: &str, model: &str, data: &str) -> Vec<Value> {
    let told = folder.json(&format!("predict {kind}/{model}.stmg {kind}/{data} --exact"));
    told["predictions"].as_array().unwrap().clone()
}

#[test]
fn each_gives_its_stored_predictions() {
    let folder = trained();
    for (kind, data) in KINDS {
        // The command prints four decimals.
        for (model, slack) in [("f32", 1e-3), ("int8", 1.5e-4)] {
            let stored = folder.read(&format!("{kind}/{model}.json"));
            let stored: Vec<Value> = serde_json::from_slice(&stored).unwrap();
            let ours = rows(&folder, kind, model, data);
            assert_eq!(ours.len(), stored.len(), "{kind} in {model}: {ours:?}");
            for (ours, stored) in ours.iter().zip(&stored) {
                for (key, value) in stored.as_object().unwrap() {
                    let agrees = match value {
                        Value::Number(_) => (number(ours, key) - number(stored, key)).abs() < slack,
                        Value::String(name) if key == "file" => {
                            Path::new(ours[key].as_str().unwrap()).ends_with(name)
                        }
                        _ => ours[key] == *value,
                    };
                    assert!(agrees, "{kind} in {model}: {key} in {ours}, but stored {stored}");
                }
            }
        }
    }
}

/// A later quantiser may give other bits, but not other verdicts.
#[test]
fn each_can_still_be_exported() {
    let folder = trained();
    for (kind, data) in KINDS {
        folder.json(&format!("export {kind}/f32.stmg --format onnx --out {kind}/again.onnx"));
        folder.json(&format!("export {kind}/f32.stmg --format int8 --out {kind}/again.stmg"));
        let [ours, released] = ["again", "int8"].map(|model| {
            let verdict = |row: Value| (row["unknown"] == false).then(|| row["class"].clone());
            Vec::from_iter(rows(&folder, kind, model, data).into_iter().map(verdict))
        });
        assert_eq!(ours, released, "{kind}");
    }
}

#[test]
fn each_keeps_what_it_knew_of_its_data() {
    let folder = trained();
    folder.write("far.csv", "mass,width,tilt,heat\n900,20,0,20\n950,30,0,21\n");
    folder.write("short.csv", "mass,width,heat\n900,0.02,20\n950,0.03,21\n");
    for model in ["f32", "int8"] {
        for (kind, stored) in
            [("log", json!([50.0, 3, 32, 16, null])), ("sound", json!([4000.0, 1, 1968, 240, 24]))]
        {
            let signal = &folder.json(&format!("inspect {kind}/{model}.stmg"))["signal"];
            let keys = ["rate", "channels", "span_samples", "hop_samples", "mel_bands"];
            assert_eq!(json!(keys.map(|key| &signal[key])), stored);
        }
        folder.fails(&format!("extract table/{model}.stmg far.csv --out f.npy"), &["width"]);
        folder.fails(&format!("predict table/{model}.stmg short.csv"), &["tilt"]);

        // Only the model knows that "fine" is the normal label.
        let found = folder.json(&format!("eval novelty/{model}.stmg novelty/data"));
        let rates = ["auroc", "detected", "false_alarms"].map(|key| number(&found, key));
        assert_eq!((rates, &found["per_defect"][0]["name"]), ([1.0, 1.0, 0.0], &json!("scratch")));
    }
}
