//! What the commands print of objects.

use itertools::Itertools;
use serde_json::{Value, json};
use stmg_base::text::table;

use super::Reply;
use super::listing::{Cell, Format, Listing};
use crate::{Object, ObjectClass, ObjectScore, Sighting};

/// The figures' keys follow `prefix`.
pub(super) fn add_score(reply: &mut Reply, (title, prefix): (&str, &str), score: &ObjectScore) {
    let row = |it: &ObjectClass| {
        let counts = [it.expected, it.found, it.false_objects].map(|count| count.to_string());
        let f1 = it.f1().map_or("-".into(), |f1| format!("{f1:.3}"));
        [&[it.name.clone()][..], &counts, &[f1, format!("{:.2}", it.count_error)]].concat()
    };
    if prefix.is_empty() {
        reply.text += &table(
            &["Class", "Marked", "Found", "False", "F1", "Count's error"],
            score.classes.iter().map(row),
        );
        reply.text += "\n";
    }
    reply.text += &format!(
        "{title}: {:.3} on {} pictures. A class's count is off by {:.2} on average\n",
        score.f1(),
        score.samples,
        score.count_error()
    );
    let class = |it: &ObjectClass| {
        let mut keys = json!(it);
        keys["object_f1"] = json!(it.f1());
        keys
    };
    reply.json[format!("{prefix}object_f1")] = score.f1().into();
    reply.json[format!("{prefix}count_error")] = score.count_error().into();
    reply.json[format!("{prefix}per_class")] = score.classes.iter().map(class).collect();
}

/// After the file's: a table has its counts, CSV one object, and JSON both its counts and all its objects.
pub(super) fn add_columns(listing: &mut Listing, format: Format) {
    let (names, numbers): (&[_], &[_]) = match format {
        Format::Table => (&["counts"], &[]),
        Format::Csv => (&["class"], &["x", "y", "confidence"]),
        Format::Json | Format::Jsonl => (&[], &["count", "counts", "objects"]),
    };
    names.iter().for_each(|key| listing.add_names(key, std::iter::empty()));
    numbers.iter().for_each(|key| listing.add_numbers(key));
}

pub(super) fn rows(file: &str, seen: &Sighting, names: &[&str], format: Format) -> Vec<Vec<Cell>> {
    let name = |text: &str| Cell::Name(text.into());
    let rounded = |number: f32, parts: f64| (f64::from(number) * parts).round() / parts;
    let numbers = |it: &Object| {
        let [x, y] = seen.pixels(it).map(|at| rounded(at, 100.0));
        [x, y, rounded(it.confidence, 1e4)]
    };
    let counts = names.iter().zip(&seen.counts);
    match format {
        Format::Table => vec![vec![
            name(file),
            name(&counts.map(|(class, count)| format!("{count} {class}")).join(", ")),
        ]],
        Format::Csv if seen.objects.is_empty() => vec![[file, "", "", "", ""].map(name).into()],
        Format::Csv => {
            let row = |it: &Object| {
                [file, names[it.class]]
                    .map(name)
                    .into_iter()
                    .chain(numbers(it).map(Cell::Number))
                    .collect()
            };
            seen.objects.iter().map(row).collect()
        }
        Format::Json | Format::Jsonl => {
            let object = |it: &Object| {
                let [x, y, confidence] = numbers(it);
                json!({"class": names[it.class], "x": x, "y": y, "confidence": confidence})
            };
            let counts = Value::from_iter(counts.map(|(&class, &count)| (class, count)));
            let cells =
                [seen.objects.len().into(), counts, seen.objects.iter().map(object).collect()];
            vec![[name(file)].into_iter().chain(cells.map(Cell::Json)).collect()]
        }
    }
}
