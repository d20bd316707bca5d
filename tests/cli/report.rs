//! `report`.

use image::ImageFormat;

use crate::data::{encoded, npy, photo, with_photos};
use crate::support::{Folder, SMALL};

fn page(folder: &Folder, arguments: &str) -> String {
    folder.json(&format!("report {arguments} --out r.html"));
    String::from_utf8(folder.read("r.html")).unwrap()
}

fn headings(page: &str) -> Vec<&str> {
    page.split("<h2>")
        .skip(1)
        .map(|rest| rest.split_once('<').unwrap().0)
        .filter(|&it| it != "Warnings")
        .collect()
}

#[test]
fn the_page_shows_the_mistake_and_needs_no_other_file() {
    let folder = with_photos(["across", "down"]);
    for at in 0..24 {
        let name = format!("new/{}/{at}.png", ["across", "down"][at % 2]);
        folder.write(&name, encoded(photo(at % 2, 100 + at as u64), ImageFormat::Png));
    }
    folder.write("new/across/odd.png", encoded(photo(1, 200), ImageFormat::Png));
    assert_eq!(folder.json("report m.stmg new --out r.html")["test_accuracy"], 24.0 / 25.0);
    let page = page(&folder, "m.stmg new");
    for heading in ["Confusion matrix", "Mistakes", "Filters", "Learning curves"] {
        assert!(headings(&page).contains(&heading), "{heading}");
    }
    assert!(page.contains("across taken for down: 1 of 13") && page.contains("odd.png"));
    assert_eq!((page.matches("<figure>").count(), page.matches("<polyline").count()), (1, 3));
    assert_eq!(page.matches("src=").count(), page.matches("src=\"data:image/png").count());
    assert_eq!(page.matches("href=").count(), page.matches("href=\"#").count());
    assert!(page.contains("<b>1 of 1</b>") && !page.contains("<script"));
}

#[test]
fn the_training_photos_are_no_test() {
    let folder = with_photos(["across", "down"]);
    let reply = folder.json("report m.stmg photos --out r.html");
    assert!(reply["test_accuracy"].is_null() && reply["train_accuracy"] == 1.0, "{reply}");
    let page = page(&folder, "m.stmg photos");
    assert!(page.contains("This is no test") && !page.contains("Test accuracy"));
    assert!(headings(&page).contains(&"Closest calls"));
}

#[test]
fn an_int8_model_shows_the_size_of_its_file() {
    let folder = with_photos(["across", "down"]);
    folder.json("export m.stmg --format int8 --out q.stmg");
    let flash = format!("model</td><td class=\"number\">{}<", folder.read("q.stmg").len());
    for (model, has_f32) in [("m.stmg", true), ("q.stmg", false)] {
        let page = page(&folder, &format!("{model} photos")).replace(',', "");
        assert!(page.contains(&flash) && page.contains("<img class=\"filters\""), "{model}");
        assert_eq!(page.contains("In f32"), has_f32);
    }
}

#[cfg(unix)]
#[test]
fn names_stay_text() {
    let folder = with_photos(["<script>a", "\" onload=\"b"]);
    folder.write("photos/<script>a/<img onerror=c>.png", encoded(photo(1, 1), ImageFormat::Png));
    let page = page(&folder, "m.stmg photos");
    assert!(page.contains("&lt;script&gt;a") && page.contains("&lt;img onerror=c&gt;.png"));
    assert!(!["<script", "\" onload", "<img onerror"].iter().any(|raw| page.contains(raw)));
}

#[test]
fn it_does_without_labels_or_a_classifier() {
    let folder = with_photos(["across", "down"]);
    assert_eq!(headings(&page(&folder, "m.stmg photos/down"))[..2], ["Answers", "Closest calls"]);
    folder.json(&format!("train photos/down --preset tiny {SMALL} --out bare.stmg"));
    assert_eq!(headings(&page(&folder, "bare.stmg photos"))[..2], ["Clusters", "On a chip"]);
    folder.fails("predict bare.stmg photos", &["bare.stmg", "classifier"]);
}

#[test]
fn a_hundred_classes_of_float_vectors_get_a_heat_map_and_lines() {
    let folder = Folder::new();
    let floats: Vec<_> = (0..200 * 6).flat_map(|at| (at as f32).sin().to_le_bytes()).collect();
    folder.write("v_x.npy", npy("<f4", "200, 6", &floats));
    folder.write("v_y.npy", npy("|u1", "200,", &(0..200).map(|at| at / 2).collect::<Vec<_>>()));
    folder.write("v.toml", "[[stage]]\npatch = 1\ngrid = 1\nfilters = 4\npatches = 2000");
    folder.json("train v_x.npy --recipe v.toml --out m.stmg");
    let page = page(&folder, "m.stmg v_x.npy");
    assert!(page.contains("viewBox=\"0 0 100 100\""));
    assert_eq!(page.matches("<div class=\"pair\"><svg").count(), 24);
}
