//! `stmg verify`.

use std::fs;

use serde_json::{Value, json};

use crate::support::Folder;

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/golden");

/// Each file, with the answers that it holds.
const ANSWERS: [(&str, &[&str]); 6] = [
    ("preprocess.json", &["normalised", "mean", "zca"]),
    ("targets.json", &["k", "cosine", "winners", "inhibitor_after"]),
    ("sgd.json", &["losses", "W_after", "b_after", "inhibitor_after"]),
    ("features.json", &["features"]),
    ("sparse_filtering.json", &["loss", "features", "gradient"]),
    ("sparsity.json", &["lifetime_kl", "population_kurtosis"]),
];

fn golden(name: &str) -> Value {
    serde_json::from_slice(&fs::read(format!("{GOLDEN}/{name}")).unwrap()).unwrap()
}

/// A folder whose one golden file is the given one's last case but one, with a key changed.
fn changed(name: &str, key: &str, change: impl FnOnce(&mut Value)) -> Folder {
    let (folder, cases) = (Folder::new(), golden(name));
    let mut case = cases[cases.as_array().unwrap().len().saturating_sub(2)].clone();
    change(&mut case[key]);
    folder.write(name, json!([case]).to_string());
    folder
}

fn last_number(value: &mut Value) -> &mut Value {
    match value {
        Value::Array(items) => last_number(items.last_mut().unwrap()),
        number => number,
    }
}

#[test]
fn every_back_end_matches_the_golden_files() {
    let output = Folder::new().command("verify --json").arg(GOLDEN).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&report["passed"], &report["missing"]), (&json!(true), &json!([])));
    let checks = report["checks"].as_array().unwrap();
    for backend in stmg_host::Backend::available() {
        for (name, _) in ANSWERS {
            let is_it =
                |check: &&Value| check["file"] == name && check["backend"] == backend.name();
            assert!(checks.iter().find(is_it).unwrap()["values"].as_u64() > Some(0));
        }
    }
}

#[test]
fn one_wrong_number_in_any_answer_is_a_mismatch() {
    for (name, keys) in ANSWERS {
        for key in keys {
            let folder = changed(name, key, |answer| {
                let number = last_number(answer);
                *number = match (number.as_u64(), number.as_f64().unwrap()) {
                    (Some(whole), _) => json!(whole + 1),
                    (None, real) => json!(real + 3e-5 * real.abs().max(1.0)),
                };
            });
            folder.fails("verify .", &[name, "mismatch", key]);
            let output = folder.command("verify . --json").output().unwrap();
            assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["passed"], false);
        }
    }
}

#[test]
fn spectrograms_are_held_to_a_hundredth_of_a_step() {
    changed("log_mel.json", "windows", |_| {}).text("verify .");
    let nudge = |windows: &mut Value| {
        let number = last_number(windows);
        *number = json!(number.as_f64().unwrap() + 0.02);
    };
    changed("log_mel.json", "windows", nudge).fails("verify .", &["mismatch", "windows"]);
    for key in ["channels", "frame", "span"] {
        changed("log_mel.json", key, |value| *value = json!(0)).fails("verify .", &[key]);
    }
}

#[test]
fn a_malformed_case_is_an_error() {
    for (name, _) in ANSWERS {
        let cases = golden(name);
        for key in cases[0].as_object().unwrap().keys().filter(|&key| key != "name") {
            for wrong in [json!([]), json!([[1]]), json!([1]), json!(1e300), json!(null)] {
                changed(name, key, |value| *value = wrong).fails("verify .", &[name]);
            }
        }
    }
}

#[test]
fn checking_nothing_fails_and_what_was_left_out_is_named() {
    let folder = Folder::new();
    folder.write("other.json", "[]");
    folder.fails("verify .", &["no golden file"]);
    folder.fails("verify nowhere", &["nowhere"]);
    for broken in ["", "[]", "[{"] {
        folder.write("sparsity.json", broken);
        folder.fails("verify .", &["sparsity.json"]);
    }
    folder.write("sparsity.json", golden("sparsity.json").to_string());
    let text = folder.text("verify .");
    assert!(text.contains("kind: other.json") && text.contains("missing: sgd.json"), "{text}");
}
