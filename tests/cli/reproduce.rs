//! `reproduce`, at a small size.

use crate::support::{Folder, SMALL, number};

#[test]
fn table1_marks_what_it_did_not_measure() {
    let folder = Folder::with_cifar();
    let reply = folder.json(&format!("reproduce table1 cifar {SMALL} --out figures"));
    let row = |name: &str| {
        reply["rows"].as_array().unwrap().iter().find(|row| row["method"] == name).unwrap()
    };
    assert!(number(row("STMG (16 × 2)"), "accuracy") > 0.9);
    assert_eq!(row("STMG (16 × 2)")["published_accuracy"], 0.851);
    assert!(row("Random filters (16 × 2)")["published_accuracy"].is_null());
    assert!(row("PCANet")["accuracy"].is_null());
    assert!(folder.read("figures/filters-paper.png").starts_with(b"\x89PNG"));
    folder.fails("reproduce table1 cifar/data_batch_1.bin", &["no test split", "--test"]);
}

#[test]
fn table2_finds_few_winners_sparser() {
    let reply = Folder::with_cifar().json("reproduce table2 cifar --filters 32 --patches 20000");
    let [many, one] = [0, 2].map(|row| number(&reply["rows"][row], "kurtosis"));
    assert!(one > many + 1.0, "{reply}");
}

#[test]
fn table3_sweeps_the_inhibitor_and_plots_it() {
    let folder = Folder::with_cifar();
    let reply = folder.json(&format!("reproduce table3 cifar {SMALL}"));
    assert_eq!(reply["rows"][6]["inhibition"], 1.0 / 64.0);
    let [strong, weak] = [0, 6].map(|row| number(&reply["rows"][row], "one_winner_lifetime_kl"));
    assert!(strong < weak, "{reply}");
    let plot = String::from_utf8(folder.read("table3.svg")).unwrap();
    assert_eq!(plot.matches("<polyline").count(), 6);
}
