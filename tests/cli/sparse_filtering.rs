//! `train --learner sparse-filtering` and `reproduce sparse-filtering`.

use rand::Rng;

use crate::support::{Folder, cifar_records, number, random};

const SMALL: &str = "--learner sparse-filtering --filters 16 --patches 2000 --iterations 10";

/// `vectors.csv`: 300 vectors of 12 values, in which a class has three of its own, of either sign.
/// `groups.txt` puts the first class in group `a`.
fn with_vectors() -> Folder {
    let (folder, mut random) = (Folder::new(), random(0));
    let mut table = (0..12).map(|at| format!("x{at},")).collect::<String>() + "label\n";
    for sample in 0..300 {
        let strong = sample % 4 * 3 + random.random_range(0..3);
        for at in 0..12 {
            let size = if at == strong { [-3.0, 3.0][random.random_range(0..2)] } else { 0.0 };
            table += &format!("{},", size + random.random_range(-0.1..0.1));
        }
        table += &format!("{}\n", sample % 4);
    }
    folder.write("vectors.csv", table);
    folder.write("groups.txt", "a\nb\nc\nc\n".repeat(75));
    folder
}

#[test]
fn works_with_every_preset_stage_and_encoder() {
    let folder = Folder::with_cifar();
    folder.write("more.bin", cifar_records(30, 9));
    let small = SMALL.replace("--learner ", "");
    for flags in [
        format!("--preset paper {SMALL}"),
        format!("--preset paper {SMALL} --nonlinearity relu --sign-split --weight-decay 0.1"),
        format!("--preset accurate {SMALL} --unlabelled more.bin --roundness-stop"),
        format!("--preset fast {SMALL} --encoder native --restarts 2"),
        format!("--preset tiny --epochs 1 --learner stmg,{small}"),
    ] {
        let trained = folder.json(&format!("train cifar {flags} --out m.stmg"));
        assert!(number(&trained, "test_accuracy") > 0.9, "{flags}: {trained}");
    }
}

#[test]
fn the_threads_take_no_part() {
    let folder = Folder::with_cifar();
    let model = |threads| {
        folder.json(&format!(
            "train cifar --preset fast {SMALL} --restarts 2 --threads {threads} --out m.stmg"
        ));
        folder.read("m.stmg")
    };
    assert!(model(1) == model(3));
}

#[test]
fn a_lone_sample_has_the_features_that_it_has_in_a_batch() {
    let folder = Folder::with_cifar();
    folder.json(&format!("train cifar --preset paper {SMALL} --out m.stmg"));
    let records = cifar_records(20, 7);
    let last_features = |records: &[u8]| {
        folder.write("some.bin", records);
        folder.json("extract m.stmg some.bin --out features.npy");
        folder.read("features.npy").rchunks(4 * 64).next().unwrap().to_vec()
    };
    assert_eq!(last_features(&records), last_features(&records[19 * 3073..]));
    assert_ne!(last_features(&records), last_features(&records[..3073]));
}

#[test]
fn vectors_give_fewer_or_more_features_than_inputs() {
    let folder = with_vectors();
    let train = |flags: &str| {
        folder.json(&format!("train vectors.csv --preset paper --holdout 0.3 {flags} --out m.stmg"))
    };
    for (learner, filters) in [("sparse-filtering", 10), ("sparse-filtering", 24), ("stmg", 48)] {
        let trained = train(&format!("--learner {learner} --filters {filters} --patches 3000"));
        assert_eq!(trained["features"], filters);
        assert!(number(&trained, "validation_accuracy") > 0.7, "{learner}: {trained}");
        assert_eq!(trained["warnings"].as_array().unwrap().len(), 0, "{trained}");
    }
    let unlearned = train("--learner sparse-filtering --filters 12 --iterations 0");
    assert!(unlearned["warnings"][0].as_str().unwrap().contains("without sparse features"));
}

#[test]
fn a_mistake_names_its_flag() {
    let folder = with_vectors();
    folder.write("short.txt", "a\nb\n");
    for (flags, words) in [
        ("--restarts 0", &["--restarts"][..]),
        ("--activation relu", &["--nonlinearity"]),
        ("--tied 4", &["--groups"]),
        ("--tied 16 --groups groups.txt --flagged a", &["--tied"]),
        ("--groups groups.txt --flagged a", &["--tied"]),
        ("--tied 4 --groups groups.txt --flagged d", &["--flagged", "\"d\""]),
        ("--tied 4 --groups groups.txt --flagged a,b,c", &["--flagged"]),
        ("--tied 4 --groups short.txt --flagged a", &["short.txt", "300"]),
        ("--tied 4 --groups groups.txt --flagged a --lambda-d -1", &["--lambda-d"]),
    ] {
        folder.fails(&format!("train vectors.csv {SMALL} {flags} --out m.stmg"), words);
    }
    folder
        .fails("train vectors.csv --restarts 2 --out m.stmg", &["--restarts", "sparse-filtering"]);
}

#[test]
fn reproduce_measures_every_experiment() {
    let size = "--filters 8 --patches 300 --classifier-epochs 5 --out figures";
    for (folder, data) in [(Folder::with_cifar(), "cifar"), (with_vectors(), "vectors.csv")] {
        let found = folder.json(&format!("reproduce sparse-filtering {data} {size}"));
        let accuracy = |row: usize| number(&found["comparison"][row], "accuracy");
        assert!(accuracy(2) > accuracy(0) + 0.2, "raw input does as well: {found}");
        assert!(number(&found["timing"][5], "milliseconds_per_iteration") > 0.0);
        assert_eq!(found["layers"][3]["features"], found["layers"][1]["features"]);
        let density = |row: usize| number(&found["iterations"]["rows"][row], "density");
        assert!(density(4) < density(0));
        assert_ne!(found["seeds"]["rows"][0]["density"], found["seeds"]["rows"][4]["density"]);
        assert!(folder.read("figures/sparse-filtering-filters.png").starts_with(b"\x89PNG"));
        assert!(folder.read("figures/sparse-filtering.svg").starts_with(b"<svg"));
    }
}

#[test]
fn the_penalties_give_the_tied_features_to_the_flagged_group() {
    let flags = "--groups groups.txt --flagged a --filters 12 --tied 3";
    let found = with_vectors().json(&format!("reproduce sparse-filtering vectors.csv {flags}"));
    let gap = |row: usize| {
        let shares = &found["rows"][row]["tied_share"];
        number(shares, "flagged") - number(shares, "unflagged")
    };
    assert!(gap(2) > gap(0) + 0.5, "{found}");
    assert!(number(&found["rows"][2]["tied"], "flag_accuracy") > 0.95, "{found}");
}
