//! Brief events: training for a stream, counting as a chip would, and listening through a pipe.

use std::f32::consts::{PI, TAU};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::{LazyLock, mpsc};
use std::time::Duration;

use rand::Rng;
use serde_json::Value;

use crate::support::{Folder, number, random};

const RATE: usize = 50;
const CLASSES: [&str; 2] = ["flick", "<wave>"];

/// A log with a gesture of 1 s every 6 s, amid slow handling, and its track.
fn log(gestures: usize, seed: u64) -> (Vec<String>, String) {
    let (random, mut rows, mut track) =
        (&mut random(seed), vec!["time_ms,a,b".to_owned()], String::new());
    let starts =
        Vec::from_iter((0..gestures).map(|at| (6 * at + 2) * RATE + random.random_range(0..RATE)));
    for (at, start) in starts.iter().enumerate() {
        let start = *start as f32 / RATE as f32;
        track += &format!("{start}\t{}\t{}\n", start + 1.0, CLASSES[at % 2]);
    }
    for row in 0..6 * gestures.max(5) * RATE {
        let mut values = [0.31, 0.47].map(|hz| {
            (TAU * hz * row as f32 / RATE as f32).sin() + random.random_range(-0.05..0.05)
        });
        if let Some(at) = starts.iter().position(|start| (*start..start + RATE).contains(&row)) {
            let time = (row - starts[at]) as f32 / RATE as f32;
            values[at % 2] += 6.0 * (PI * time).sin() * (TAU * 4.0 * time).sin();
        }
        rows.push(format!("{},{:.3},{:.3}", 1000 * row / RATE, values[0], values[1]));
    }
    (rows, track)
}

fn write(folder: &Folder, name: &str, (rows, track): &(Vec<String>, String)) {
    folder.write(&format!("{name}.csv"), rows.join("\n") + "\n");
    folder.write(&format!("{name}.txt"), track);
}

/// A folder with `m.stmg`, its int8 form and `test/log.csv`; and what training said.
fn trained() -> (Folder, Value) {
    static MODEL: LazyLock<(Vec<u8>, Value)> = LazyLock::new(|| {
        let folder = Folder::new();
        (0..5).for_each(|at| write(&folder, &format!("train/{at}"), &log(8, at)));
        let reply = folder.json(
            "train train --flash 32K --ram 16K --layer-steps 150 --false-events 1/h --out m.stmg",
        );
        (folder.read("m.stmg"), reply)
    });
    let folder = Folder::new();
    folder.write("m.stmg", &MODEL.0);
    folder.json("export m.stmg --format int8 --out m.int8");
    write(&folder, "test/log", &log(10, 9));
    (folder, MODEL.1.clone())
}

fn counts(reply: &Value) -> [f64; 3] {
    ["events_expected", "events_caught", "false_events"].map(|key| number(reply, key))
}

#[test]
fn tracks_train_a_window_that_slides_and_every_command_counts_its_events() {
    let (folder, reply) = trained();
    assert_eq!(reply["signal"]["events"], "peaks");
    assert!(
        number(&reply["validation_events"], "events_caught")
            > 0.9 * number(&reply, "events_expected")
    );
    assert!(reply["warnings"].to_string().contains("too little background"), "{reply}");
    for command in ["eval m.stmg test", "eval m.int8 test", "report m.int8 test --out r.html"] {
        let reply = folder.json(command);
        assert_eq!(counts(&reply), [10.0, 10.0, 0.0], "{command}");
        assert!(number(&reply, "event_delay").abs() < 1.5 && reply.get("false_alarms").is_none());
    }
    assert_eq!(counts(&folder.json("compare test m.stmg m.int8")["models"][1]), [10.0, 10.0, 0.0]);

    // With an empty track every event is false, and with the classes swapped each is missed too.
    let (rows, track) = log(10, 9);
    write(&folder, "none/log", &(rows.clone(), String::new()));
    let reply = folder.json("eval m.int8 none");
    assert_eq!(
        (counts(&reply), number(&reply, "false_events_per_hour")),
        ([0.0, 0.0, 10.0], 600.0)
    );
    write(&folder, "wrong/log", &(rows, track.replace(CLASSES[0], CLASSES[1])));
    assert_eq!(counts(&folder.json("report m.int8 wrong --out r.html")), [10.0, 5.0, 5.0]);
    let page = String::from_utf8(folder.read("r.html")).unwrap();
    assert!(page.contains("&lt;wave&gt;") && !page.contains("<wave>"));
    assert_eq!(
        [page.matches("<figure>").count(), page.matches("class=\"missed\"").count()],
        [10, 10]
    );
}

#[test]
fn a_label_column_counts_as_its_track_does() {
    let ((folder, _), (rows, track)) = (trained(), log(10, 9));
    let label = |row: usize| {
        let mut labels = track.lines().map(|line| Vec::from_iter(line.split('\t')));
        let has = |it: &Vec<&str>| {
            (0.0..1.0).contains(&(row as f64 / RATE as f64 - it[0].parse::<f64>().unwrap()))
        };
        labels.find(has).map_or("", |it| it[2])
    };
    let labelled = rows[1..].iter().enumerate().map(|(at, row)| format!("{row},{}\n", label(at)));
    folder.write("column.csv", format!("time_ms,a,b,label\n{}", String::from_iter(labelled)));
    assert_eq!(counts(&folder.json("eval m.int8 column.csv")), [10.0, 10.0, 0.0]);
    let reply = folder.json("train column.csv --layer-steps 2 --out n.stmg");
    assert_eq!(reply["signal"]["events"], "peaks");
    folder.fails(
        "train column.csv --events=false --false-events 2/h --out n.stmg",
        &["--false-events"],
    );
}

#[test]
fn a_pipe_gives_a_files_events_before_it_ends() {
    let ((folder, _), (mut rows, _)) = (trained(), log(10, 9));
    rows.drain(1500..1530);
    rows.insert(0, "Booting the board".into());
    folder.write("gap.csv", rows.join("\n") + "\n");
    let from_file = folder.text("predict m.int8 gap.csv --format jsonl").replace("gap.csv", "-");
    let mut command = folder.command("predict m.int8 - --json --quiet");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output, (sender, lines)) =
        (child.stdin.take().unwrap(), child.stdout.take().unwrap(), mpsc::channel());
    std::thread::spawn(move || {
        BufReader::new(output).lines().try_for_each(|line| sender.send(line.unwrap()))
    });

    // The first event has come by the second gesture.
    let (first, rest) = rows.split_at(8 * RATE);
    input.write_all((first.join("\n") + "\n").as_bytes()).unwrap();
    let mut found = vec![lines.recv_timeout(Duration::from_secs(60)).unwrap()];
    input.write_all((rest.join("\n") + "\n").as_bytes()).unwrap();
    drop(input);
    found.extend(lines);
    assert!(child.wait().unwrap().success());
    assert_eq!((found.len(), found.join("\n") + "\n"), (10, from_file));
}

#[test]
fn what_would_spoil_the_events_is_refused() {
    let ((folder, _), (rows, track)) = (trained(), log(10, 9));
    write(&folder, "new/log", &(rows.clone(), track.replace(CLASSES[0], "tap")));
    folder.fails("train new --from m.stmg --out n.stmg", &["a new class"]);
    folder.fails("export m.stmg --format int8 --teachable --out n.int8", &["--teachable"]);
    folder.fails("train test --events --novelty --out n.stmg", &["--novelty"]);

    // A board at rest passes, and other units stop the stream when they show.
    let rest = (0..300).map(|at| format!("{},1,1\n", 20 * at));
    folder.write(
        "odd.csv",
        format!("{}\n{}6000,900,0\n6020,0,0\n", rows[0], String::from_iter(rest)),
    );
    let input = std::fs::File::open(folder.path("odd.csv")).unwrap();
    let output = folder.command("predict m.int8 - --per window").stdin(input).output().unwrap();
    let [lines, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(lines.lines().count() > 20 && error.contains("holds 900"), "{lines}{error}");
}
