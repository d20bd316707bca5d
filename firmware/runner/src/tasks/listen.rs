//! A recording streamed through an int8 model on a board, against the same on this machine.

use std::fs;
use std::path::PathBuf;

use bytemuck::cast_slice;
use serde_json::{Value, json};
use stmg_core::{Event, Int8Model, Signal, Stream};
use stmg_host::data::{self, OpenOptions};

use super::{about, estimate, int8_model};
use crate::Result;
use crate::board::Board;
use crate::job::Job;

/// The samples that arrive at a time, as from a DMA buffer.
const BLOCK: usize = 128;

/// Streams a recording through an int8 model, and compares every event with this machine's
#[derive(clap::Args)]
pub struct Listen {
    /// A file from `stmg export --format int8`, of a model of sound or of a sensor's logs
    model: PathBuf,
    /// A WAV, FLAC or CSV file
    file: PathBuf,
}

/// A recording as a sensor would give it.
struct Readings {
    /// What one count of each channel is worth. Sound has no units.
    units: Vec<f32>,
    /// The interleaved samples between gaps in time.
    stretches: Vec<Vec<i16>>,
}

impl Listen {
    pub fn run(self, board: Board) -> Result<Value> {
        let file = fs::read(&self.model).map_err(|cause| about(&self.model, cause))?;
        let model = int8_model(&self.model, &file)?;
        let signal = model.signal().map_err(|cause| about(&self.model, cause))?;
        // A label track beside the file would cut it into stretches.
        let options = OpenOptions::default().without_labels();
        let options = options.for_model(&stmg_host::Model::from_bytes(&file)?);
        let data = data::open_test(&self.file, &options)?;
        data.remarks().iter().chain(data.warnings()).for_each(|line| eprintln!("{line}"));
        let readings = Readings::of(&data.stretches()?, &signal);
        let rows = readings.stretches.iter().map(Vec::len).sum::<usize>() / signal.channels;
        if rows == 0 {
            return Err(about(&self.file, "is no recording").into());
        }

        let state_bytes = Stream::<Int8Model>::state_bytes(&signal, model.architecture().classes());
        let (events, expected) = readings.listen(&model, state_bytes)?;
        let job = Job {
            program: "listen",
            constants: &[
                ("STATE_BYTES", state_bytes),
                ("SCRATCH_BYTES", model.scratch_bytes()),
                ("BLOCK", BLOCK),
                ("UNITS", readings.units.len()),
            ],
            embedded: &file,
            input: &readings.input(),
            buffer_bytes: state_bytes + model.scratch_bytes() + 2 * BLOCK,
        };
        let outcome = job.run(board)?;
        let seconds = (signal.rate > 0.0).then(|| rows as f64 / f64::from(signal.rate));
        let names = events.iter().map(|event| model.class_names().nth(event.class));
        let unknown = events.iter().map(|event| event.unknown);
        Ok(json!({
            "matches_host": outcome.output == expected,
            "seconds": seconds,
            "events": names.collect::<Vec<_>>(),
            "unknown": unknown.collect::<Vec<_>>(),
            "instructions": outcome.instructions,
            "instructions_per_second": seconds.map(|all| (outcome.instructions as f64 / all) as u64),
            "ram_bytes": outcome.ram_bytes,
            "flash_bytes": outcome.flash_bytes,
            "code_bytes": outcome.flash_bytes - file.len() as u64,
            "estimate": estimate(&file)?,
        }))
    }
}

impl Readings {
    fn of(stretches: &[Vec<f32>], signal: &Signal) -> Self {
        let unit = |channel: usize| match signal.log_mel {
            Some(log_mel) => log_mel.full_scale / 32_768.0,
            None => {
                let own = stretches.iter().map(|all| all.iter().skip(channel));
                unit_of(own.flat_map(|own| own.step_by(signal.channels).copied()))
            }
        };
        let mut units: Vec<_> = (0..signal.channels).map(unit).collect();
        let counts = |values: &Vec<f32>| {
            let pairs = values.iter().zip(units.iter().cycle());
            pairs.map(|(value, unit)| (value / unit).round() as i16).collect()
        };
        let stretches = stretches.iter().map(counts).collect();
        units.retain(|_| signal.log_mel.is_none());
        Self { units, stretches }
    }

    /// Each stretch ends in an empty block.
    fn input(&self) -> Vec<u8> {
        let mut input = cast_slice(&self.units).to_vec();
        for block in self.stretches.iter().flat_map(|all| all.chunks(BLOCK).chain([&[][..]])) {
            input.extend((block.len() as u16).to_le_bytes());
            input.extend(cast_slice::<_, u8>(block));
        }
        input
    }

    /// The events, and what the board should write: each with the scores then, and the last scores.
    fn listen(&self, model: &Int8Model, state_bytes: usize) -> Result<(Vec<Event>, Vec<u8>)> {
        let (mut state, mut scratch) = (vec![0; state_bytes], vec![0; model.scratch_bytes()]);
        let mut stream = Stream::new(model, &mut state)?;
        for (channel, &unit) in self.units.iter().enumerate() {
            stream.set_unit(channel, unit)?;
        }
        let (mut events, mut output) = (Vec::new(), Vec::new());
        let mut report = |event: Event, scores: &[i32]| {
            output.extend(cast_slice::<_, u8>(&[event.class as u64, event.start, event.end]));
            output.extend(cast_slice::<_, u8>(scores));
            events.push(event);
        };
        for mut samples in self.stretches.iter().map(Vec::as_slice) {
            while let Some(event) = stream.next_event(&mut samples, &mut scratch)? {
                report(event, stream.scores());
            }
            stream.finish().into_iter().for_each(|event| report(event, stream.scores()));
        }
        output.extend(cast_slice::<_, u8>(stream.scores()));
        Ok((events, output))
    }
}

/// 1 if the values are a sensor's own counts, or else what spreads them over 16 bits.
fn unit_of(values: impl Iterator<Item = f32> + Clone) -> f32 {
    if values.clone().all(|value| f32::from(value as i16) == value) {
        return 1.0;
    }
    values.fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs())) / f32::from(i16::MAX)
}
