//! Logs as serial monitors and loggers save them. Each must give the rows that were sent.

use std::fmt::Display;

use stmg_base::error::Result;

use super::{Folder, assert_fails};
use crate::{Dataset, Kind, OpenOptions, open_test};

pub const ROWS: usize = 300;

/// Three axes that swing slowly, in thousandths.
pub fn reading(row: usize) -> [f32; 3] {
    [0.0, 1.0, 2.0].map(|phase| ((row as f32 * 0.2 + phase).sin() * 1000.0).round() / 1000.0)
}

pub fn readings(rows: impl IntoIterator<Item = usize>) -> Vec<f32> {
    rows.into_iter().flat_map(reading).collect()
}

pub fn lines<T: Display>(header: &str, line: impl Fn(usize, [f32; 3]) -> T) -> String {
    let lines = (0..ROWS).map(|row| format!("{}\n", line(row, reading(row))));
    header.to_owned() + &String::from_iter(lines)
}

pub fn plain() -> String {
    lines("time_ms,ax,ay,az\n", |row, [x, y, z]| format!("{},{x},{y},{z}", 20 * row))
}

fn with(text: impl AsRef<[u8]>, change: impl FnOnce(&mut OpenOptions)) -> Result<Dataset> {
    let mut options = OpenOptions { kind: Some(Kind::Logs), ..OpenOptions::default() };
    change(&mut options);
    open_test(&Folder::new().write("log.txt", text), &options)
}

fn log(text: impl AsRef<[u8]>) -> Dataset {
    with(text, |_| {}).unwrap()
}

#[track_caller]
fn assert_reads(text: impl AsRef<[u8]>, columns: &str, rate: f32, due: Vec<f32>) {
    let (dataset, start) =
        (log(&text), String::from_utf8_lossy(&text.as_ref()[..200]).into_owned());
    let found = (dataset.columns().join(","), dataset.signal().unwrap().rate, dataset.warnings());
    assert_eq!(found, (columns.into(), rate, &[][..]), "{start}");
    assert!(dataset.stretches().unwrap().concat() == due, "{start}");
}

fn clock(row: usize) -> String {
    format!("14:07:{:02}.{:03}", row / 50, row % 50 * 20)
}

#[test]
fn a_monitors_time_stamps_are_the_clock() {
    for (before, after) in
        [("", " -> "), ("", " > "), ("[2031-05-06 ", "] "), ("", " "), ("", "\t")]
    {
        let line = |row, [x, y, z]: [f32; 3]| format!("{before}{}{after}{x},{y},{z}", clock(row));
        assert_reads(lines("", line), "", 50.0, readings(0..ROWS));
        let header = format!("{before}{}{after}ax,ay,az\n", clock(0));
        assert_reads(lines(&header, line), "ax,ay,az", 50.0, readings(0..ROWS));
    }
    let named = lines("", |row, [x, y, z]| format!("{} -> x:{x}\ty:{y}\tz:{z}", clock(row)));
    assert_reads(named, "x,y,z", 50.0, readings(0..ROWS));
}

#[test]
fn values_may_follow_their_names() {
    type Line = fn(usize, [f32; 3]) -> String;
    let forms: [(Line, &str, f32); 8] = [
        (|_, [x, y, z]| format!("ax:{x} ay:{y} az:{z}"), "ax,ay,az", 0.0),
        (|_, [x, y, z]| format!("a0: {x}, a1: {y}, a2: {z}"), "a0,a1,a2", 0.0),
        (|_, [x, y, z]| format!("X = {x} g Y = {y} g Z = {z} g"), "x,y,z", 0.0),
        (
            |at, [x, y, z]| format!(r#"{{"ms": {}, "x": {x}, "y": {y}, "z": {z}}}"#, 20 * at),
            "x,y,z",
            50.0,
        ),
        (|_, [x, y, z]| format!("({x}, {y}, {z})"), "", 0.0),
        (|_, [x, y, z]| format!(">x:{x}\n>y:{y}\n>z:{z}"), "x,y,z", 0.0),
        (
            |_, [x, y, z]| format!("Accel X: {x}, Y: {y} m/s^2\nGyro Y: {z} rad/s\n"),
            "accel x,y,gyro y",
            0.0,
        ),
        (
            |at, [x, y, z]| {
                format!("\x1b[0;32mI ({}) imu: x={x} y={y} z={z}\x1b[0m", 500 + 20 * at)
            },
            "x,y,z",
            50.0,
        ),
    ];
    for (line, columns, rate) in forms {
        assert_reads(lines("Starting...\n", line), columns, rate, readings(0..ROWS));
    }
}

#[test]
fn a_counter_that_overflows_and_the_parts_of_a_stamp_are_no_channels() {
    let packet = |row, [x, y, z]: [f32; 3]| format!("{},{},{x},{y},{z}", 20 * row, row % 64);
    assert_reads(lines("ms,packet,ax,ay,az\n", packet), "ax,ay,az", 50.0, readings(0..ROWS));
    let ros = |row, [x, y, z]: [f32; 3]| {
        format!("{},{},{x},{y},{z}", 1_700_000_000 + row / 50, row % 50 * 20_000_000)
    };
    let header = "stamp.secs,stamp.nsecs,ax,ay,az\n";
    assert_reads(lines(header, ros), "ax,ay,az", 50.0, readings(0..ROWS));
}

#[test]
fn what_a_log_leaves_open_stops_with_its_flag() {
    let tagged = lines("", |row, [x, y, z]| format!("{},{x},{y},{z}", ["ACC", "GYR"][row % 2]));
    assert_fails(with(tagged, |_| {}), &["several kinds", "column 1", "`channels`"]);
    let thousands =
        lines("time,ax,ay,az\n", |row, [x, y, z]| format!("{},{x},{y},{z}", 1000 * row));
    assert_fails(with(&thousands, |_| {}), &["ms", "µs", "`time_unit`"]);
    let told = with(&thousands, |options| options.time_unit = Some("us".into()));
    assert_eq!(told.unwrap().signal().unwrap().rate, 1000.0);
}

#[test]
fn messages_and_torn_lines_are_left_out() {
    let bare = lines("", |_, [x, y, z]| format!("{x:.3},{y:.3},{z:.3}"));
    let boot = "\u{1}\u{0}\"l\u{7f}\nrst:0x1 (POWERON_RESET),boot:0x13\nclk_drv:0x00,q_drv:0x00,d_drv:0x00\n\nRate = 50.00 Hz\n";
    assert_reads(format!("{boot}{bare}"), "", 0.0, readings(0..ROWS));
    assert_reads(
        format!("{boot}ax,ay,az\nSensor found!\n{bare}"),
        "ax,ay,az",
        0.0,
        readings(0..ROWS),
    );
    for message in ["loader: segment 0, 1184 bytes\n", "Hello, world\nReady\n"] {
        assert_reads(format!("{message}{bare}"), "", 0.0, readings(0..ROWS));
    }
    assert_reads(&bare[3..], "", 0.0, readings(1..ROWS));
    assert_reads(&bare[8..], "", 0.0, readings(1..ROWS));
    assert_eq!(log(format!("{bare}{boot}{bare}")).stretches().unwrap().len(), 2);

    let without = |lost: &[usize]| readings((0..ROWS).filter(|row| !lost.contains(row)));
    assert_reads(plain().replace("\n2020,", "20,"), "ax,ay,az", 50.0, without(&[100, 101]));
    let stray_time = plain().replace("\n4020,", "\n20,");
    assert_reads(&stray_time, "ax,ay,az", 49.8, without(&[201]));
    assert_eq!(log(stray_time).stretches().unwrap().len(), 1);
    let holed = lines("a,b,c\n", |row, [x, y, _]| format!("{x},{y},{}", ["1", ""][row % 2]));
    assert_fails(with(holed, |_| {}), &["line 3", "column 3 (c)", "150 of the 300"]);
}

#[test]
fn a_loggers_dialect_changes_nothing() {
    let timed = |row: usize, [x, y, z]: [f32; 3]| format!("{},{x},{y},{z}", 20_000 * row);
    for text in [
        plain().replace('\n', ";\r\n"),
        lines("time,ax,ay,az\nus,g,g,g\n", timed),
        lines("Run 4\nt,ax,ay,az\n[µs],[m/s²],[m/s²],[m/s²]\n", timed),
        lines("n;time;ax;ay;az\n", |row, it| {
            format!("{row};{};{}", clock(row), it.map(|x| x.to_string()).join(";"))
                .replace('.', ",")
        }),
    ] {
        assert_reads(text, "ax,ay,az", 50.0, readings(0..ROWS));
    }
    let header = plain().replace("ax,ay,az", "ax (m/s²),ay (m/s²),t (°C)");
    let bytes = encoding_rs::WINDOWS_1252.encode(&header).0;
    assert_reads(bytes, "ax (m/s²),ay (m/s²),t (°c)", 50.0, readings(0..ROWS));
}

#[test]
fn a_signal_is_never_dropped_for_its_name() {
    for name in ["ax_ms2", "t", "time_us", "id", "index", "note", "target", "y", "user", "day"] {
        let whole = |row: usize| (100.0 * reading(row)[0]).round();
        // It lies still at first, and its last digit goes up once.
        let still = |row: usize| if row < 120 { (row / 60) as f32 } else { whole(row) };
        let text = lines(&format!("time_ms,{name},b\n"), |at, it| {
            format!("{},{},{}", 20 * at, still(at), it[1])
        });
        assert_eq!(log(text).columns(), [name, "b"]);
    }
    let warming = lines("t,b\n", |row, it| {
        format!("{:.1},{}", 60.0 - 40.0 * (row as f32 / -60.0).exp(), it[0])
    });
    assert_eq!(log(warming).columns(), ["t", "b"]);
    let ids = lines("ms,seq,sensor_id,v\n", |row, it| format!("{},{row},3,{}", 20 * row, it[0]));
    assert_eq!(log(ids).columns(), ["v"]);
}

#[test]
fn each_decision_has_a_flag_that_a_model_keeps() {
    let text = lines("", |row, [x, y, z]| format!("{x},{},{y},{z}", 500 * row));
    let train = with(&text, |it| {
        (it.time_column, it.time_unit) = (Some("2".into()), Some("us".into()));
        it.channels = vec!["4".into(), "1".into()];
    });
    let train = train.unwrap();
    let again = with(&text, |it| *it = it.clone().like(&train)).unwrap();
    for dataset in [train, again] {
        assert_eq!(dataset.signal().unwrap().rate, 2000.0);
        assert_eq!(dataset.stretches().unwrap()[0][..2], [reading(0)[2], reading(0)[0]]);
    }
    assert_eq!(
        with(plain(), |it| it.time_column = Some("none".into())).unwrap().signal().unwrap().rate,
        0.0
    );
    assert_fails(with(plain(), |it| it.channels = vec!["gz".into()]), &["no column \"gz\""]);
}

#[test]
fn one_table_with_a_fast_clock_is_a_log_unless_told_otherwise() {
    let signal = |kind| with(plain(), |it| it.kind = kind).unwrap().signal().map(|it| it.rate);
    assert_eq!([signal(None), signal(Some(Kind::Rows))], [Some(50.0), None]);
}

#[test]
fn a_time_of_day_runs_on_past_midnight() {
    let line = |row: usize, [x, y, z]: [f32; 3]| {
        let time = if row < 50 { "23:59:59".into() } else { format!("00:00:0{}", row / 50 - 1) };
        format!("{time}.{:03},{x},{y},{z}", row % 50 * 20)
    };
    let dataset = Folder::new().open("log.csv", lines("time,ax,ay,az\n", line)).unwrap();
    assert!(dataset.stretches().unwrap() == [readings(0..ROWS)]);
}

#[test]
fn a_clock_that_changes_its_rate_or_may_count_minutes_is_refused() {
    let timed = |time: fn(usize) -> usize| {
        with(
            lines("time,ax,ay,az\n", |row, [x, y, z]| format!("{},{x},{y},{z}", time(row))),
            |_| {},
        )
    };
    assert_fails(timed(|row| 20 * (row + row.saturating_sub(200))), &["between 25 and 50 Hz"]);
    assert_fails(timed(|row| 60 * row), &["a minute", "`time_unit`"]);
}

#[test]
fn a_running_total_is_no_channel() {
    let line = |row: usize, [x, y, z]: [f32; 3]| format!("{},{x},{y},{z},{}", 20 * row, row * row);
    assert_reads(lines("time_ms,ax,ay,az,energy\n", line), "ax,ay,az", 50.0, readings(0..ROWS));
}
