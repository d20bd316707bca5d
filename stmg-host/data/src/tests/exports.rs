//! The exports of Edge Impulse, phyphox, Sensor Logger and the UCR archive.

use serde_json::json;

use super::logs::{ROWS, lines, plain, reading, readings};
use super::shipped::{png, with_files, zipped};
use super::{Folder, assert_fails, names};
use crate::Dataset;

fn classes(dataset: &Dataset) -> String {
    dataset.labels().map_or(String::new(), |labels| labels.classes().join(" "))
}

fn listed(path: &str, category: &str, label: &str) -> serde_json::Value {
    json!({"path": path, "category": category, "label": {"type": "label", "label": label}})
}

#[test]
fn edge_impulses_list_gives_labels_and_splits() {
    let folder =
        with_files(&["training/a.png", "training/b.png", "training/c.png", "testing/a.png"]);
    let files = [
        listed("training/a.png", "training", "nut"),
        listed("training/b.png", "training", "bolt"),
        json!({"path": "training/c.png", "category": "training", "label": {"type": "unlabeled"}}),
        listed("testing/a.png", "testing", "bolt"),
    ];
    folder.write("info.labels", json!({"version": 1, "files": files}).to_string());
    let splits = folder.splits().unwrap();
    assert_eq!(
        [names(&splits.train), names(&splits.test.unwrap())],
        [vec!["nut", "bolt"], vec!["bolt"]]
    );
    assert!(splits.train.unlabelled_part().unwrap().sample_name(0).ends_with("c.png"));

    let flat = with_files(&["1.png", "2.png", "3.png"]);
    let files = [("1.png", "training", "a"), ("2.png", "testing", "a"), ("3.png", "training", "b")];
    flat.write(
        "info.labels",
        json!({"files": files.map(|it| listed(it.0, it.1, it.2))}).to_string(),
    );
    let splits = flat.splits().unwrap();
    assert_eq!([names(&splits.train), names(&splits.test.unwrap())], [vec!["a", "b"], vec!["a"]]);

    let older = with_files(&[
        "training/a.1.png",
        "training/a.2.png",
        "training/b.3.png",
        "training/b.4.png",
    ]);
    assert_eq!(names(&older.splits().unwrap().train), ["a", "a", "b", "b"]);
}

#[test]
fn edge_impulses_recordings_are_json_or_cbor_and_may_have_several_labels() {
    let values = Vec::from_iter((0..ROWS).map(reading));
    let sensors = ["accX", "accY", "accZ"].map(|name| json!({"name": name, "units": "m/s2"}));
    let payload = json!({"interval_ms": 16, "sensors": sensors, "values": values});
    let recording = json!({"protected": {"ver": "v1"}, "signature": "0", "payload": payload});
    let (folder, mut cbor) = (Folder::new(), Vec::new());
    ciborium::into_writer(&recording, &mut cbor).unwrap();
    folder.write("wave.3ab9f.cbor", cbor);
    folder.write("idle.x81kq.json", recording.to_string());
    folder.write("idle.4c0de.json", recording.to_string());
    let train = folder.splits().unwrap().train;
    assert_eq!((classes(&train), train.signal().unwrap().rate), ("idle wave".into(), 62.5));
    assert_eq!(train.columns(), ["accx", "accy", "accz"]);
    assert!(train.stretches().unwrap() == vec![readings(0..ROWS); 3]);

    let labels = json!([{"startIndex": 0, "endIndex": 99, "label": "up"}, {"startIndex": 100, "endIndex": 299, "label": "down"}]);
    let files =
        [json!({"path": "wave.3ab9f.cbor", "label": {"type": "multi-label", "labels": labels}})];
    folder.write("info.labels", json!({"files": files}).to_string());
    let train = folder.splits().unwrap().train;
    assert_eq!(classes(&train), "down up");
    assert!(train.stretches().unwrap()[2..] == [readings(0..100), readings(100..ROWS)]);
}

#[test]
fn phyphox_exports_are_read_zipped_or_not() {
    let header = "\"Time (s)\";\"X (m/s^2)\";\"Y (m/s^2)\";\"Z (m/s^2)\"\n";
    let data = lines(header, |at, [x, y, z]| {
        format!("{:E};{x:E};{y:E};{z:E}", at as f32 / 50.0).replace('.', ",")
    });
    let time = "\"event\";\"experiment time\";\"system time\"\n\"START\";0,0E0;1900000000,000\n";
    let files = [("Raw Data.csv", data.into_bytes()), ("meta/time.csv", time.into())];
    let folder = Folder::new();
    for class in ["walk", "run"] {
        folder.write(&format!("{class}/take 1.zip"), zipped(&files));
        files
            .iter()
            .for_each(|(name, bytes)| drop(folder.write(&format!("{class}/take 2/{name}"), bytes)));
    }
    let train = folder.splits().unwrap().train;
    assert_eq!(
        (classes(&train), train.signal().unwrap().rate, train.warnings()),
        ("run walk".into(), 50.0, &[][..])
    );
    assert!(train.stretches().unwrap() == vec![readings(0..ROWS); 4]);
    assert_eq!(
        folder.open("one.zip", zipped(&files)).unwrap().stretches().unwrap(),
        [readings(0..ROWS)]
    );
}

/// A sensor that starts `late` rows into the recording, and gives every `step`th row.
fn sensor(late: usize, step: usize) -> String {
    let line = |at: usize| {
        format!(
            "{},{},{}\n",
            19 * 10_u64.pow(17) + at as u64 * 20_000_000,
            at as f32 / 50.0,
            reading(at)[0]
        )
    };
    "time,seconds_elapsed,x\n".to_owned() + &String::from_iter((late..ROWS).step_by(step).map(line))
}

#[test]
fn a_phones_sensors_become_the_channels_of_one_recording() {
    let folder = Folder::new();
    for take in [
        "walk-2031-05-06_09-41-55",
        "walk-2031-05-06_09-45-00",
        "run-2031-05-06_10-00-00",
        "run-2031-05-06_10-05-00",
    ] {
        for (name, text) in [
            ("Accelerometer", sensor(0, 1)),
            ("Gyroscope", sensor(5, 1)),
            ("Gravity", sensor(0, 2)),
            ("Location", sensor(0, 50)),
            ("Barometer", String::new()),
            ("Annotation", String::new()),
            ("Metadata", "version,device name\n3,bench\n".into()),
        ] {
            folder.write(&format!("{take}/{name}.csv"), text);
        }
    }
    let train = folder.splits().unwrap().train;
    assert_eq!((classes(&train), train.warnings()), ("run walk".into(), &[][..]));
    assert_eq!(train.columns(), ["accelerometer: x", "gravity: x", "gyroscope: x"]);
    let stretches = train.stretches().unwrap();
    assert_eq!((stretches.len(), stretches[0].len()), (4, 3 * (ROWS - 5)));
    for (row, values) in (5..).zip(stretches[0].chunks(3)).skip(70).take(100) {
        assert_eq!([values[0], values[2]], [reading(row)[0]; 2]);
        assert!((values[1] - values[0]).abs() < 0.02, "{row}: {values:?}");
    }
    let chosen = folder.with(|it| it.channels = vec!["gyroscope".into()]).unwrap().train;
    assert_eq!(chosen.columns(), ["gyroscope: x"]);
    let again = folder.with(|it| *it = it.clone().like(&chosen)).unwrap().train;
    assert_eq!(again.stretches().unwrap(), chosen.stretches().unwrap());
}

#[test]
fn sensors_are_told_from_takes_under_other_names() {
    for (files, recordings) in [
        (["#/1_acc.csv", "#/1_gyro.csv", "#/2_acc.csv", "#/2_gyro.csv"], 4),
        (["accel/#/1.csv", "gyro/#/1.csv", "accel/#/2.csv", "gyro/#/2.csv"], 4),
        (["#/r1/left.csv", "#/r1/right.csv", "#/r2/left.csv", "#/r2/right.csv"], 4),
        (["#/r1/1.csv", "#/r1/2.csv", "#/r2/1.csv", "#/r2/2.csv"], 8),
    ] {
        let folder = Folder::new();
        for (file, class) in files.iter().flat_map(|file| [(file, "up"), (file, "down")]) {
            folder.write(&file.replace('#', class), sensor(0, 1));
        }
        let train = folder.splits().unwrap().train;
        assert_eq!(
            (classes(&train), train.stretches().unwrap().len()),
            ("down up".into(), recordings),
            "{files:?}"
        );
    }
}

#[test]
fn sensor_loggers_json_has_a_table_for_each_sensor() {
    let record = |sensor, at: usize| json!({"sensor": sensor, "seconds_elapsed": (at as f32 / 50.0).to_string(), "x": reading(at)[0].to_string()});
    let records = ["Accelerometer", "Gyroscope"]
        .iter()
        .flat_map(|it| (0..ROWS).map(move |at| record(it, at)));
    let records = Vec::from_iter(records.chain([json!({"sensor": "Metadata", "version": "3"})]));
    let dataset = Folder::new().open("walk.json", json!(records).to_string()).unwrap();
    assert_eq!(dataset.columns(), ["accelerometer: x", "gyroscope: x"]);
    assert_eq!(dataset.stretches().unwrap()[0][2..4], [reading(1)[0]; 2]);
}

#[test]
fn a_ucr_table_has_its_class_first_and_nan_after_a_short_series() {
    let series = |class: &str, end: &str| {
        format!("{class}\t0.5\t1.5\tNaN\t3.5\t4.5\t5.5\t6.5\t7.5\t{end}\n")
    };
    let text = series("2", "8.5") + &series("1", "NaN") + &series("-1.0e+00", "8.5");
    for (extension, delimiter) in [("tsv", "\t"), ("txt", "  "), ("txt", ",")] {
        let folder = Folder::new();
        folder.write("README.md", "# CricketY");
        for split in ["TRAIN", "TEST"] {
            folder.write(
                &format!("CricketY/CricketY_{split}.{extension}"),
                text.replace('\t', delimiter),
            );
        }
        let splits = folder.splits().unwrap();
        assert_eq!(names(&splits.test.unwrap()), ["2", "1", "-1"]);
        assert_eq!(splits.train.stretches().unwrap()[1], [0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5]);
    }
}

#[test]
fn a_ts_file_has_channels_between_colons() {
    let open = |header: &str, data: &str| {
        Folder::new().open("a.ts", format!("# A note\n@problemName A\n{header}\n@data\n{data}"))
    };
    for (header, data) in [
        ("@classLabel true Up Down", "1,2,3:4,?,6:Up\n7,8,9:1,2,3:Down\n"),
        (
            "@TimeStamps TRUE\n@classlabel true Up Down",
            "(00:01,1),(00:02,2),(00:03,3):(0,4),(1,?),(2,6):Up\n(0,7),(1,8),(2,9):(0,1),(1,2),(2,3):Down",
        ),
    ] {
        let dataset = open(header, data).unwrap();
        assert_eq!(names(&dataset), ["Up", "Down"]);
        assert_eq!(dataset.stretches().unwrap()[0], [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
    }
    assert!(open("@classLabel false", "1,2,3\n").unwrap().labels().is_none());
    assert_fails(open("@classLabel true a", "1,2:3,4:a\n1,2:a"), &["line 6", "1 channels"]);
    assert_fails(open("@classLabel true a", "1,x:a"), &["line 5", "\"x\""]);
    assert_fails(open("@targetLabel true", "1,2:0.5"), &["value", "`labels_from` none"]);
}

#[test]
fn a_few_plots_and_a_list_of_labels_are_no_logs() {
    let folder = Folder::new();
    (1..=4).for_each(|take| drop(folder.write(&format!("rec{take}.csv"), plain())));
    folder.write("plot.png", png(0));
    folder.write("labels.csv", "file,label\nrec1.csv,a\nrec2.csv,b\nrec3.csv,a\nrec4.csv,b\n");
    let train = folder.splits().unwrap().train;
    assert_eq!((classes(&train), train.stretches().unwrap().len()), ("a b".into(), 4));
}
