//! Teaching a model, on the desktop and as a chip does; and a stream's features.

use std::f32::consts::TAU;

use rand::Rng;
use stmg_core::{Adapter, Error, Int8Model, Stream, Windows};

use crate::support::{Folder, number, random};

const PITCHES: [(&str, f32); 4] = [("a", 2.0), ("b", 4.0), ("c", 7.0), ("new", 9.5)];

/// Two channels at 50 Hz, whose second has a baseline that bytes could not hold without its scale.
fn readings(pitch: f32, rows: usize, seed: u64) -> Vec<i16> {
    let random = &mut random(seed);
    let (pitch, phase) = (pitch * random.random_range(0.95..1.05), random.random_range(0.0..TAU));
    let mut value = |at: usize| {
        let wave = 500.0 * (TAU * pitch * (at / 2) as f32 / 50.0 + phase).sin();
        (wave + random.random_range(-60.0..60.0) + 3000.0 * (at % 2) as f32) as i16
    };
    (0..2 * rows).map(&mut value).collect()
}

fn write(folder: &Folder, name: &str, readings: &[i16]) {
    let row = |(at, row): (usize, &[i16])| format!("{},{},{}\n", 20 * at, row[0], row[1]);
    folder.write(
        name,
        format!("time_ms,x,y\n{}", String::from_iter(readings.chunks(2).enumerate().map(row))),
    );
}

/// `m.stmg` knows three pitches. The owner's "b" is near the others' "c", and they have a fourth.
fn with_model() -> Folder {
    let folder = Folder::new();
    for (seed, (take, (class, pitch))) in
        (0..).zip((0..11).flat_map(|take| PITCHES.map(|it| (take, it))))
    {
        let own = if class == "b" { 5.9 } else { pitch };
        let (name, pitch) = match take {
            0..6 if class != "new" => ("old", pitch),
            6 if class != "new" => ("others", pitch),
            7 | 9 | 10 if ["b", "new"].contains(&class) => ("lessons", own),
            8 => ("own", own),
            _ => continue,
        };
        write(&folder, &format!("{name}/{class}/{take}.csv"), &readings(pitch, 640, seed));
    }
    folder.json("train old --flash 32K --ram 16K --layers none --out m.stmg");
    folder
}

#[test]
fn from_teaches_the_old_head_and_keeps_its_classes() {
    let folder = with_model();
    let reply = folder.json("train lessons --from m.stmg --out n.stmg");
    assert_eq!(reply["taught"]["new_classes"], serde_json::json!(["new"]));
    assert!(
        number(&reply["taught"], "accuracy_before") < number(&reply, "train_accuracy"),
        "{reply}"
    );
    assert!(reply.get("validation_accuracy").is_none());
    // One class is enough, and an earlier lesson lasts.
    folder.write("more/a/9.csv", folder.read("others/a/6.csv"));
    folder.json("train more --from n.stmg --out o.stmg");
    folder.json("export o.stmg --format int8 --out o.int8");
    for (model, data) in ["n.stmg", "o.int8"].iter().flat_map(|it| [(it, "own"), (it, "others")]) {
        let accuracy = number(&folder.json(&format!("eval {model} {data}")), "test_accuracy");
        assert!(accuracy > 0.9, "{model} on {data}: {accuracy}");
    }
    let said = folder.text("predict n.stmg own/new/8.csv --per window --format csv");
    assert!(said.matches(",new,").count() + said.matches("\"new\"").count() >= 8, "{said}");

    for (words, classes) in
        [("lessons --head new", 2.0), ("lessons --penalty 0.1", 2.0), ("old", 3.0)]
    {
        let reply = folder.json(&format!("train {words} --from m.stmg --out p.stmg"));
        assert!(reply.get("taught").is_none() && number(&reply, "classes") == classes, "{reply}");
    }
    folder.fails("train lessons --from m.stmg --head keep --penalty 1 --out p.stmg", &["--head"]);
    folder.fails("export m.stmg --format library --teachable --out lib", &["--teachable"]);
}

#[test]
fn a_chip_is_taught_in_its_stream_and_goes_on_after_a_power_cut() {
    let folder = with_model();
    folder.json("export m.stmg --format int8 --out plain.int8");
    folder.json("export m.stmg --format int8 --teachable --out m.int8");
    let (plain, file) = (folder.read("plain.int8"), folder.read("m.int8"));
    let model = Int8Model::parse(&file).unwrap();
    let mut storage = vec![0; Adapter::storage_bytes(model.architecture(), 4)];
    let refused = Adapter::new(&Int8Model::parse(&plain).unwrap(), 4, &mut storage);
    assert_eq!(refused.err(), Some(Error::NotTeachable));
    // The class of each window, which is then taught as `lesson`.
    let listen = |adapter: &Adapter, pitch, lesson: Option<usize>| {
        let (mut state, mut scratch) = (vec![0; 9999], vec![0; model.scratch_bytes()]);
        let (mut stream, all) =
            (Stream::new(adapter, &mut state).unwrap(), readings(pitch, 400, 99));
        let (mut samples, mut classes) = (&all[..], Vec::new());
        while let Some(hop) = stream.push(&mut samples, &mut scratch).unwrap() {
            classes.push(hop.prediction.filter(|_| !hop.unknown).map(|best| best.class));
            lesson.into_iter().for_each(|class| adapter.teach(class).unwrap());
        }
        classes.dedup();
        classes
    };
    let adapter = Adapter::new(&model, 4, &mut storage).unwrap();
    assert!(matches!(adapter.teach(0), Err(Error::OutOfOrder(_))));
    let (fresh, before) = (adapter.save(<[u8]>::to_vec).unwrap(), listen(&adapter, 9.5, None));
    assert!(!before.contains(&Some(3)));
    listen(&adapter, 9.5, Some(3));
    let saved = adapter.save(<[u8]>::to_vec).unwrap();
    assert_eq!(saved.len(), Adapter::state_bytes(model.architecture(), 4));

    let mut torn = saved.clone();
    torn[200] ^= 1;
    assert!(Adapter::resume(&model, 4, &mut storage, &torn).is_err());
    assert!(Adapter::resume(&model, 3, &mut storage, &saved).is_err());
    let adapter =
        Adapter::resume_or_new(&model, 4, &mut storage, &[&saved, &fresh, &torn]).unwrap();
    for (class, (_, pitch)) in PITCHES.into_iter().enumerate() {
        assert_eq!(listen(&adapter, pitch, None), [Some(class)]);
    }
    adapter.forget(3).unwrap();
    assert_eq!((adapter.samples(3), listen(&adapter, 9.5, None)), (Ok(0), before));
}

#[test]
fn a_streams_features_are_those_of_extract_with_no_label() {
    let (folder, all) = (Folder::new(), [3.0, 9.0].map(|pitch| readings(pitch, 2000, 1)).concat());
    write(&folder, "log.csv", &all);
    folder.json("train log.csv --flash 32K --ram 16K --out m.stmg");
    folder.json("export m.stmg --format int8 --out m.int8");
    folder.json("extract m.int8 log.csv --out f.npy");
    let (file, npy) = (folder.read("m.int8"), folder.read("f.npy"));
    let expected: Vec<f32> = npyz::NpyFile::new(&npy[..]).unwrap().into_vec().unwrap();
    let model = Int8Model::parse(&file).unwrap();
    let (mut state, mut scratch) = (vec![0; 9999], vec![0; model.scratch_bytes()]);
    let mut row = vec![0.0; model.architecture().features()];

    let (mut stream, mut samples, mut found) =
        (Stream::new(&model, &mut state).unwrap(), &all[..], Vec::new());
    while stream.extract(&mut samples, &mut scratch, &mut row).unwrap() {
        found.extend_from_slice(&row);
    }
    assert!(found == expected && found.len() > 50 * row.len());

    assert!(Windows::<u8>::new(&model.signal().unwrap(), &mut state).is_err());
    let mut windows = Windows::for_model(&model, &mut state).unwrap();
    assert!(windows.push(&mut &all[..]).unwrap());
    model.extract(windows.image().unwrap(), &mut scratch, &mut row).unwrap();
    assert_eq!(row, expected[..row.len()]);
}
