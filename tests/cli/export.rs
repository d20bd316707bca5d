//! `stmg export` and `stmg inspect`.

use std::process::Command;

use crate::support::{Folder, SMALL, number};

/// Names that a careless C string would break on, in the order of the classes.
const NAMES: [&str; 3] = ["what??/ \"now\" ??=", "back\\slash */ \\", "żółw\u{1}7 %s"];

fn features(folder: &Folder, model: &str) -> Vec<f32> {
    folder.json(&format!("extract {model} cifar --out features.npy"));
    npyz::NpyFile::new(&folder.read("features.npy")[..]).unwrap().into_vec().unwrap()
}

#[test]
fn an_int8_model_runs_like_any_other() {
    let folder = Folder::with_model();
    folder.json("export m.stmg --format int8 --out q.stmg");
    let accuracy =
        |model: &str| number(&folder.json(&format!("eval {model} cifar")), "test_accuracy");
    assert!(accuracy("q.stmg") > 0.9 && (accuracy("q.stmg") - accuracy("m.stmg")).abs() < 0.02);

    let (exact, ours) = (features(&folder, "m.stmg"), features(&folder, "q.stmg"));
    let error: f32 = exact.iter().zip(&ours).map(|(a, b)| (a - b).powi(2)).sum();
    assert!(exact.len() == ours.len() && error < 1e-3 * exact.iter().map(|a| a * a).sum::<f32>());
    let on = |backend: &str| folder.text(&format!("predict q.stmg cifar {backend}"));
    assert_eq!(on(""), on("--backend portable"));
    folder.json("report q.stmg cifar --out report.html");

    folder.json("export q.stmg --format int8 --out again.stmg");
    assert_eq!(folder.read("again.stmg"), folder.read("q.stmg"));
}

#[test]
fn inspect_gives_the_exact_sizes_before_and_after_export() {
    let folder = Folder::with_model();
    let exported = folder.json("export m.stmg --format int8 --out q.stmg");
    let (before, after) = (folder.json("inspect m.stmg"), folder.json("inspect q.stmg"));
    let bytes = folder.read("q.stmg");
    let model = stmg_core::Int8Model::parse(&bytes).unwrap();
    for sizes in [&exported, &before["int8"], &after] {
        assert_eq!(sizes["flash_bytes"], bytes.len());
        assert_eq!(sizes["ram_bytes"], model.scratch_bytes() + 3072);
    }
    assert_eq!((&before["precision"], &after["precision"]), (&"f32".into(), &"int8".into()));
    assert_eq!(before["stages"], after["stages"]);
    assert_eq!(after["stages"][0]["filters"], 16);
    assert_eq!(after["classes"], serde_json::Value::from_iter(model.class_names()));
    let views = 1 + u64::from(model.mirror_vote());
    assert_eq!(after["multiply_adds"], views * model.architecture().multiply_adds());
    assert!(folder.text("inspect m.stmg").contains(&format!(" {} |", bytes.len())));
}

#[test]
fn two_headers_link_into_one_c_program_with_their_bytes_and_names() {
    let folder = Folder::with_cifar();
    folder.write("cifar/batches.meta.txt", NAMES.join("\n"));
    folder.json(&format!("train cifar --preset tiny {SMALL} --out m.stmg"));
    folder.json("export m.stmg --format int8 --out q.stmg");
    folder.json("export m.stmg --format c --out 1st-net.h");
    let floats = folder.json("export m.stmg --format c --f32 --name wide --out second.h");
    folder.write("other.c", "#include \"second.h\"\nint other(void) { return wide_model[0]; }\n");
    folder.write(
        "main.c",
        r#"#include <stdio.h>
        #include "1st-net.h"
        #include "second.h"
        int other(void);
        static char scratch[MODEL_1ST_NET_SCRATCH_BYTES];
        int main(void) {
            printf("%zu %g", sizeof scratch, MODEL_1ST_NET_INPUT_SCALE - MODEL_1ST_NET_INPUT_OFFSET);
            for (int at = 0; at < 3; at++) printf("|%s", model_1st_net_class_names[at]);
            fwrite(model_1st_net_model, 1, MODEL_1ST_NET_MODEL_BYTES, stdout);
            fwrite(wide_model, 1, sizeof wide_model, stdout);
            return other() != 'S';
        }
        "#,
    );
    // Strict C99 turns trigraphs on.
    let flags = "-std=c99 -pedantic -Wall -Wextra -Werror main.c other.c -o program".split(' ');
    let built = Command::new("cc").args(flags).current_dir(folder.path("")).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let ran = Command::new(folder.path("program")).output().unwrap();
    assert!(ran.status.success());

    let int8 = folder.read("q.stmg");
    let scratch = stmg_core::Int8Model::parse(&int8).unwrap().scratch_bytes();
    let start = [format!("{scratch} 1|{}", NAMES.join("|")).into_bytes(), int8].concat();
    let float = ran.stdout.strip_prefix(&start[..]).expect("the names and the int8 model");
    assert_eq!(floats["flash_bytes"], float.len());
    assert_eq!(floats["scratch_bytes"], stmg_core::Model::parse(float).unwrap().scratch_bytes());
}

#[test]
fn wrong_requests_name_their_cause_and_write_nothing() {
    let folder = Folder::with_model();
    folder.json("export m.stmg --format int8 --out q.stmg");
    folder.fails("export m.stmg --format c --name 9lives --out x", &["--name", "letter"]);
    folder.fails("export m.stmg --format c --name stmg --out x", &["--name", "library"]);
    folder.fails("export m.stmg --format int8 --f32 --out x", &["--f32", "--format c"]);
    folder.fails("export q.stmg --format c --f32 --out x", &["q.stmg", "int8", "f32"]);
    folder.fails("export absent.stmg --format int8 --out x", &["absent.stmg"]);
    folder.fails("train cifar --from q.stmg --out x", &["q.stmg", "int8"]);
    folder
        .fails("extract cifar/test_batch.bin cifar --out f.npy", &["test_batch.bin", "model file"]);
    assert!(!folder.path("x").exists());
}
