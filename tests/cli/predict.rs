//! `predict`.

use std::process::Stdio;

use image::ImageFormat;
use image::imageops::FilterType;

use crate::data::{encoded, photo, with_photos};
use crate::support::{Folder, cifar_records, number};

#[test]
fn every_format_lists_the_same_predictions_across_chunks() {
    let folder = Folder::with_model();
    folder.write("many.bin", cifar_records(600, 9));
    let reply = folder.json("predict m.stmg many.bin");
    let rows = reply["predictions"].as_array().unwrap();
    let labels = ["airplane", "automobile", "bird"].iter().cycle();
    let right = rows.iter().zip(labels).filter(|(row, label)| row["class"] == **label).count();
    assert_eq!(folder.json("eval m.stmg many.bin")["test_accuracy"], right as f64 / 600.0);

    let table = folder.text("predict m.stmg many.bin");
    let csv = folder.text("predict m.stmg many.bin --format csv");
    assert_eq!([rows.len(), table.lines().count(), csv.lines().count()], [600, 601, 601]);
    for (index, (line, record)) in table.lines().zip(csv.lines()).skip(1).enumerate() {
        let (file, class) = (format!("many.bin#{index}"), rows[index]["class"].as_str().unwrap());
        let confidence = number(&rows[index], "confidence");
        assert!(rows[index]["file"] == file && (0.1..=1.0).contains(&confidence));
        assert_eq!(record, format!("\"{file}\",\"{class}\",{confidence}"));
        let cells: Vec<_> = line.split_whitespace().collect();
        assert_eq!(cells, [&file, class, &format!("{:.2}%", 100.0 * confidence)]);
    }

    assert_eq!(folder.json("predict m.stmg many.bin --out p.csv")["images"], 600);
    assert_eq!(folder.read("p.csv"), csv.as_bytes());
    folder.fails("predict m.stmg many.bin --format csv --json", &["--format", "--json"]);

    let mut unread = folder.command("predict m.stmg many.bin --quiet");
    let mut unread = unread.stdout(Stdio::piped()).spawn().unwrap();
    drop(unread.stdout.take());
    assert!(unread.wait().unwrap().success());
}

#[test]
fn one_photo_of_another_size_and_colour_type_is_brought_to_the_model() {
    let folder = with_photos(["across", "down"]);
    let large = photo(1, 77).resize_exact(60, 60, FilterType::Nearest).into_rgb8();
    folder.write("new.jpg", encoded(large, ImageFormat::Jpeg));
    let prediction = &folder.json("predict m.stmg new.jpg")["predictions"][0];
    assert!(prediction["file"] == "new.jpg" && prediction["class"] == "down", "{prediction}");
}

#[cfg(unix)]
#[test]
fn names_stay_text() {
    let folder = with_photos(["=SUM(1,2)", "\u{1b}[2J"]);
    assert!(folder.text("predict m.stmg photos --format csv").contains(",\"'=SUM(1,2)\","));
    let table = folder.text("predict m.stmg photos");
    assert!(table.contains(r"\u{1b}[2J") && !table.contains('\u{1b}'), "{table}");
    assert_eq!(folder.json("predict m.stmg photos")["predictions"][0]["class"], "\u{1b}[2J");
    folder.write("photos/\u{1b}[2J/bad.png", "not an image");
    folder.fails("predict m.stmg photos", &[r"photos/\u{1b}[2J/bad.png"]);
}
