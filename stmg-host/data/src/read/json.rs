//! Recordings as JSON or CBOR: Edge Impulse's data acquisition format, and Sensor Logger's export.

use std::collections::BTreeMap;
use std::io::BufReader;

use serde::Deserialize;
use serde_json::{Map, Value};
use stmg_base::error::{InFile, Result};

use super::file::File;
use super::frame::{Cells, Frame};
use crate::limits::JSON_BYTES;

#[derive(Deserialize)]
struct Acquisition {
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    /// CBOR tells whole numbers from others.
    interval_ms: serde_json::Number,
    sensors: Vec<Sensor>,
    values: Vec<Reading>,
}

#[derive(Deserialize)]
struct Sensor {
    name: String,
}

/// With one sensor, the values may be a flat list.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a value is not a number or a list of numbers")]
enum Reading {
    One(Option<f64>),
    Each(Vec<Option<f64>>),
}

/// A table for each sensor that has its own clock. Where there is one only, it has no name.
pub fn read(file: &File) -> Result<Vec<(String, Frame)>> {
    if file.size()? > JSON_BYTES {
        let limit = JSON_BYTES >> 20;
        return Err(file.error(format!("is past the limit of {limit} MiB for JSON; use CSV")));
    }
    let (bytes, head) = (BufReader::new(file.open()?), file.head()?);
    let damaged = |cause: &dyn std::fmt::Display| format!("cannot be read as a recording: {cause}");
    let read: Result<Acquisition, _> = match head.trim_ascii_start().first() {
        Some(b'[') => {
            let records = serde_json::from_reader(bytes).map_err(|cause| damaged(&cause));
            return records.map(by_sensor).in_file(&file.path);
        }
        Some(b'{') => serde_json::from_reader(bytes).map_err(|cause| damaged(&cause)),
        _ => ciborium::from_reader(bytes).map_err(|cause| damaged(&cause)),
    };
    read.and_then(|it| it.payload.frame()).map(|it| vec![(String::new(), it)]).in_file(&file.path)
}

impl Payload {
    fn frame(self) -> Result<Frame, String> {
        let mut columns = vec![Vec::new(); self.sensors.len()];
        for (at, reading) in self.values.iter().enumerate() {
            let values = match reading {
                Reading::One(value) => std::slice::from_ref(value),
                Reading::Each(values) => values,
            };
            if values.len() != columns.len() {
                let (found, named) = (values.len(), columns.len());
                return Err(format!(
                    "reading {at} has {found} values, but {named} sensors are named"
                ));
            }
            columns.iter_mut().zip(values).for_each(|(to, it)| to.push(it.unwrap_or(f64::NAN)));
        }
        let mut frame = Frame::default();
        let interval = self.interval_ms.as_f64().unwrap_or_default();
        let times = (0..self.values.len()).map(|at| at as f64 * interval);
        frame.push("time_ms", Cells::Numbers(times.collect()));
        for (sensor, values) in self.sensors.iter().zip(columns) {
            frame.push(&sensor.name, Cells::Numbers(values));
        }
        Ok(frame)
    }
}

/// Each record names its sensor, and has its numbers as strings.
fn by_sensor(records: Vec<Map<String, Value>>) -> Vec<(String, Frame)> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let mut sensors = BTreeMap::<_, Vec<_>>::new();
    for mut record in records {
        let sensor = record.shift_remove("sensor").as_ref().map(text).unwrap_or_default();
        sensors.entry(sensor).or_default().push(record);
    }
    let frame = |records: Vec<Map<String, Value>>| {
        let mut frame = Frame::default();
        for name in records[0].keys() {
            let cells = records.iter().map(|record| record.get(name).map(text).unwrap_or_default());
            frame.push(name, Cells::Text(cells.collect()));
        }
        frame
    };
    sensors.into_iter().map(|(sensor, records)| (sensor, frame(records))).collect()
}
