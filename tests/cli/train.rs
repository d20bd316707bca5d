//! `train`, and `eval` and `extract` on what it makes.

use std::fs;

use crate::support::{Folder, SMALL, cifar_records, number};

#[test]
fn a_saved_model_scores_what_train_printed() {
    let folder = Folder::with_cifar();
    for preset in ["fast", "paper", "tiny", "accurate"] {
        let trained = folder.json(&format!("train cifar --preset {preset} {SMALL} --out m.stmg"));
        assert!(number(&trained, "test_accuracy") > 0.9, "{preset}: {trained}");
        let evaluated = folder.json("eval m.stmg cifar");
        assert_eq!(evaluated["test_accuracy"], trained["test_accuracy"]);
        assert_eq!(evaluated["backend"], trained["backend"]);
        assert_eq!(evaluated["per_class"][1]["images"], 20);
        assert!(evaluated["per_class"][9]["accuracy"].is_null());
    }
}

#[test]
fn the_seed_alone_fixes_the_model() {
    let folder = Folder::with_cifar();
    let model = |flags: &str| {
        let size =
            "--preset fast --filters 16,150 --patches 3000 --epochs 1 --dropout 0.1 --folds 2";
        folder.json(&format!("train cifar {size} {flags} --out m.stmg"));
        folder.read("m.stmg")
    };
    let first = model("--seed 3 --threads 1");
    assert!(first == model("--seed 3 --threads 5"));
    assert!(first != model("--seed 4"));
    fs::remove_file(folder.path("cifar/test_batch.bin")).unwrap();
    assert!(first == model("--seed 3"));
}

#[test]
fn every_learner_learns_and_refuses_flat_images() {
    let folder = Folder::with_cifar();
    folder.write("flat.bin", (0..20).flat_map(|at| [at % 2; 3073]).collect::<Vec<u8>>());
    for learner in ["stmg", "random", "patches", "omp1", "epls"] {
        for preset in ["paper", "tiny"] {
            let flags = format!("--preset {preset} --learner {learner} {SMALL} --out m.stmg");
            let reply = folder.json(&format!("train cifar {flags}"));
            assert!(number(&reply, "test_accuracy") > 0.9, "{flags}: {reply}");
            let cause = if learner == "random" { "constant" } else { "dead" };
            folder.fails(&format!("train flat.bin {flags}"), &["flat.bin", cause, "--levels"]);
        }
    }
}

#[test]
fn flags_override_the_recipe() {
    let folder = Folder::with_cifar();
    let features = |flags: &str| {
        number(&folder.json(&format!("train cifar {SMALL} {flags} --out m.stmg")), "features")
    };
    assert_eq!(features("--preset paper"), 64.0);
    assert_eq!(
        features("--preset paper --sign-split --grid 3 --pool max --activation tanh"),
        288.0
    );
    folder.write("mine.toml", folder.text("recipe paper").replace("grid = 2", "grid = [1, 5]"));
    assert_eq!(features("--recipe mine.toml"), 80.0);
    assert_eq!(features("--recipe mine.toml --grid 1"), 16.0);
    assert_eq!(features("--preset fast --grid 0,1 --sign-split=false"), 16.0);
}

#[test]
fn from_keeps_the_features_and_learns_new_classes() {
    let folder = Folder::with_model();
    let mut records = cifar_records(60, 9);
    records.chunks_mut(3073).for_each(|record| record[0] += 4);
    folder.write("other.bin", records);
    let reply =
        folder.json("train other.bin --from m.stmg --head new --test other.bin --out n.stmg");
    assert!(number(&reply, "test_accuracy") > 0.9);
    let features = ["m", "n"].map(|model| {
        folder.json(&format!("extract {model}.stmg other.bin --out f.npy"));
        folder.read("f.npy")
    });
    assert!(features[0] == features[1]);
    folder
        .fails("train other.bin --from m.stmg --filters 8 --out n.stmg", &["--filters", "--from"]);
}

#[test]
fn extract_writes_one_row_for_each_image_on_either_path() {
    let folder = Folder::with_model();
    folder.write("many.bin", cifar_records(1100, 7));
    let [fast, exact] = ["", "--exact --threads 3"].map(|flags| {
        let reply = folder.json(&format!("extract m.stmg many.bin {flags} --out f.npy"));
        let bytes = folder.read("f.npy");
        let array = npyz::NpyFile::new(&bytes[..]).unwrap();
        assert_eq!(array.shape(), [1100, reply["features"].as_u64().unwrap()]);
        array.into_vec::<f32>().unwrap()
    });
    let squares = |values: &mut dyn Iterator<Item = f32>| values.map(|v| v * v).sum::<f32>();
    let error = squares(&mut fast.iter().zip(&exact).map(|(a, b)| a - b));
    assert!(error > 0.0 && error < 1e-5 * squares(&mut exact.iter().copied()));
}

#[test]
fn a_failed_run_says_why_and_keeps_the_earlier_model() {
    let folder = Folder::with_model();
    let model = folder.read("m.stmg");
    folder.write("empty.bin", []);
    folder.write("cut.bin", &cifar_records(3, 0)[..7000]);
    folder.write("label.bin", [200; 3073]);
    folder.write("typo.toml", "[[stage]]\nfliters = 4");
    for (arguments, words) in [
        ("empty.bin", &["empty.bin"][..]),
        ("cut.bin", &["cut.bin"]),
        ("label.bin", &["label.bin", "200"]),
        ("missing", &["missing"]),
        ("cifar --recipe typo.toml", &["typo.toml", "fliters"]),
        ("cifar --filters 0", &["--filters"]),
        ("cifar --filters 1,2,3", &["--filters", "stages is 2"]),
        ("cifar --patch 40", &["--patch", "32 × 32"]),
        ("cifar --sparseness 1.2", &["--sparseness"]),
        ("cifar --rate -1", &["--rate"]),
        ("cifar --rate nan", &["--rate"]),
        ("cifar --dropout 1", &["--dropout"]),
        ("cifar --folds 1", &["--folds"]),
        ("cifar --threads 0", &["--threads"]),
        ("cifar --preset paper --filters 8 --patches 9000 --rate 1e30", &["--rate", "finite"]),
    ] {
        folder.fails(&format!("train {arguments} --out m.stmg"), words);
    }
    assert!(folder.read("m.stmg") == model);
    folder.fails("train missing --out nowhere/m.stmg", &["nowhere/m.stmg", "cannot be written"]);
}

#[test]
fn a_damaged_or_newer_model_is_refused() {
    let folder = Folder::with_model();
    let model = folder.read("m.stmg");
    let changed = |at: usize| [&model[..at], &[model[at] ^ 0x40], &model[at + 1..]].concat();
    for (bytes, word) in [
        (model[..model.len() / 2].to_vec(), "truncated"),
        (changed(model.len() / 2), "checksum"),
        (changed(4), "newer"),
        (Vec::new(), "STMG"),
    ] {
        folder.write("bad.stmg", bytes);
        folder.fails("eval bad.stmg cifar", &["bad.stmg", word]);
    }
}

#[test]
fn the_demo_says_that_its_images_are_generated() {
    let reply = Folder::new().json("demo");
    assert_eq!(reply["data"], "generated");
    assert!(number(&reply, "test_accuracy") > 0.85, "{reply}");
}

#[test]
fn pooled_branches_side_by_side_learn_and_keep_their_answers_in_int8() {
    let folder = Folder::new();
    folder.write("train.bin", cifar_records(90, 1));
    folder.write("test.bin", cifar_records(60, 2));
    let stage = "[[stage]]\npatch = 3\nfilters = 16\npatches = 2000\n";
    let recipe = [
        "window = 2\nprojection = 8\n",
        "average = 2\ncontrast_epsilon = 0\n",
        "reads_input = true\naverage = [2, 4]\n",
    ];
    folder.write("tree.toml", recipe.map(|own| format!("{stage}{own}")).concat());
    let trained = folder.json("train train.bin --test test.bin --recipe tree.toml --out m.stmg");
    assert!(number(&trained, "test_accuracy") >= 0.9, "{trained}");

    let ops = folder.json("inspect m.stmg")["ops"].clone();
    let each = |key: &str| serde_json::Value::from_iter((0..5).map(|at| ops[at][key].clone()));
    assert_eq!(each("source").to_string(), "[null,0,1,null,3]");
    assert_eq!(each("input").to_string(), "[[32,32,3],[15,15,8],[7,7,8],[32,32,3],[16,8,3]]");

    let int8 = folder.json("export m.stmg --format int8 --test test.bin --out q.stmg");
    assert!(number(&int8["int8_check"], "feature_error") < 0.1, "{int8}");
    assert!(number(&int8, "int8_accuracy") >= 0.9, "{int8}");
    assert!(int8["warnings"].to_string().contains("stmg-core/trees"), "{int8}");
    folder.fails("train train.bin --average 2 --out m.stmg", &["--average", "--preset"]);
    folder
        .fails("train train.bin --recipe tree.toml --average 33 --out m.stmg", &["average", "fit"]);
}
