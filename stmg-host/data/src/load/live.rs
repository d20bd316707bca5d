//! A log or a WAV that is still being written, such as a serial port's output.

use std::io::{BufRead, BufReader, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use stmg_base::error::{Error, InFile, Result};
use tempfile::NamedTempFile;

use super::log::Log;
use super::readings::each_reading;
use super::sound::FULL_BAND;
use super::{join, logs};
use crate::interpret::channels;
use crate::interpret::clock::{Timer, gap_test};
use crate::interpret::columns::Columns;
use crate::interpret::listing::{Item, Listing};
use crate::read::file::File;
use crate::read::sound::{Sound, is_wav};
use crate::read::table::Table;
use crate::signal::Spool;
use crate::signal::rates::{self, Converter};
use crate::{Dataset, Interpretation, Kind, OpenOptions};

/// The rows that tell a log's form, unless a window has fewer. With none that do, it is refused
/// after this many lines or bytes.
const HEAD_ROWS: [usize; 2] = [16, 100];
const MOST_HEAD_LINES: usize = 500;
const MOST_HEAD_BYTES: u64 = 1 << 20;

/// A model's signal, read as it comes and in flat memory.
pub struct Live {
    name: PathBuf,
    /// Its own, and the model's.
    rates: [f64; 2],
    channels: usize,
    source: Source,
}

enum Source {
    Sound(Box<Sound>),
    Log(Box<Head>, Box<dyn Read>),
}

/// The first lines of a log, which have been read as a file would be.
struct Head {
    table: Table,
    columns: Columns,
    data: Dataset,
    rate: Option<f64>,
    times: Vec<f64>,
    options: OpenOptions,
    _file: NamedTempFile,
}

/// What comes next in a [`Live`] signal.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    /// Interleaved values, at the model's rate.
    Rows(&'a [f32]),
    /// A gap in time. The next row comes this many rows' worth after the very first.
    Gap(f64),
}

impl Live {
    /// Reads just enough of `pipe` to tell its form. `options` must be [for a
    /// model](OpenOptions::for_model) of a signal. Messages call it `name`.
    pub fn open(name: &str, pipe: impl Read + 'static, options: &OpenOptions) -> Result<Self> {
        let (name, mut pipe, mut bytes) = (Path::new(name), BufReader::new(pipe), Vec::new());
        let Some(signal) = options.expected.cut.map(|cut| cut.signal) else {
            return Err(Error::file(name, "is for a model of sound or of a sensor's log"));
        };
        let rate = options.wanted_rate().filter(|_| signal.rate > 0.0).unwrap_or(0.0);
        pipe.by_ref().take(4).read_to_end(&mut bytes).in_file(name)?;
        let (own, source) = if is_wav(&bytes) {
            let sound = Sound::of_pipe(Box::new(Cursor::new(bytes).chain(pipe))).in_file(name)?;
            let least = options.expected.reading.recorded_hz.map_or(rate, f64::from);
            if signal.log_mel.is_none() || signal.channels > 1 {
                return Err(Error::file(name, "is sound, but the model takes a sensor's log"));
            } else if f64::from(sound.rate) < FULL_BAND * least {
                let cause = format!(
                    "has a rate of {} Hz, so it lacks the high tones of a model at {least} Hz",
                    sound.rate
                );
                return Err(Error::file(name, cause));
            }
            (sound.rate.into(), Source::Sound(sound.into()))
        } else {
            let rows = signal.span_samples().clamp(HEAD_ROWS[0], HEAD_ROWS[1]);
            let head =
                Head::read(name, (&mut pipe, &mut bytes), rows, &options.clone().without_labels())?;
            let own = head.rate.filter(|&own| join::differs(own, rate)).unwrap_or(rate);
            (own, Source::Log(head.into(), Box::new(Cursor::new(bytes).chain(pipe))))
        };
        if own != rate {
            rates::check(own, rate).in_file(name)?;
        }
        Ok(Self { name: name.into(), rates: [own, rate], channels: signal.channels, source })
    }

    /// What messages call it.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// The first rows of a log, and what they were taken to mean.
    pub fn head(&self) -> Option<&Dataset> {
        if let Source::Log(head, _) = &self.source { Some(&head.data) } else { None }
    }

    /// Gives `take` each piece as soon as it has come, up to the end of the pipe.
    pub fn each(self, mut take: impl FnMut(Piece) -> Result<()>) -> Result<()> {
        let Self { name, rates: [own, rate], channels, source } = self;
        let fresh = || Converter::new(own, rate, channels, Vec::new());
        let mut converter = fresh();
        let mut pass = |rows: &[f32], gap: Option<f64>| {
            if let Some(start) = gap {
                take(Piece::Rows(&std::mem::replace(&mut converter, fresh()).finish()?))?;
                take(Piece::Gap(if own == rate { start } else { start * rate / own }))?;
            }
            converter.write(rows)?;
            take(Piece::Rows(&converter.out)).map(|()| converter.out.clear())
        };
        match source {
            Source::Sound(mut sound) => {
                while let Some(block) = sound.next_block().in_file(&name)? {
                    pass(block, None)?;
                }
            }
            Source::Log(head, bytes) => head.each(bytes, pass)?,
        }
        take(Piece::Rows(&converter.finish()?))
    }
}

impl Head {
    /// Adds lines to `bytes`, until they have about this many whole rows.
    fn read(
        name: &Path,
        (pipe, bytes): (&mut impl BufRead, &mut Vec<u8>),
        rows: usize,
        options: &OpenOptions,
    ) -> Result<Self> {
        let (mut pipe, mut lines, mut wanted) = (pipe.take(MOST_HEAD_BYTES), 0, rows);
        loop {
            let has_ended = pipe.read_until(b'\n', bytes).in_file(name)? == 0;
            lines += 1;
            let is_last = has_ended || lines == MOST_HEAD_LINES;
            if lines < wanted && !is_last {
                continue;
            }
            // A chip's boot messages may come first.
            match Self::of(name, bytes, options) {
                Ok(head) if head.times.len() < rows && !is_last => {
                    wanted += rows - head.times.len()
                }
                Err(_) if !is_last => wanted += HEAD_ROWS[0],
                outcome => return outcome,
            }
        }
    }

    fn of(name: &Path, bytes: &[u8], options: &OpenOptions) -> Result<Self> {
        let mut file = NamedTempFile::new().in_file(std::env::temp_dir())?;
        file.write_all(bytes).in_file(std::env::temp_dir())?;
        let item = Item::of(&File::copy_of(name, file.path()));
        let meaning =
            Interpretation { path: name.into(), kind: Kind::Logs, count: 1, ..<_>::default() };
        let mut tables = [logs::tables(&item, options)?];
        let sensors = channels::sensors(&tables, false, &mut meaning.clone(), options)?;
        let table = tables[0].remove(0).1;
        let (columns, mut times) = (sensors[0].columns(&table)?, Vec::new());
        each_reading(&table, table.rows()?, &columns, options, |reading| {
            times.push(reading.time);
            Ok(())
        })?;
        let rate =
            Log::read(name, &table, &columns, &Spool::new()?, options)?.rate.or(options.rate_hz);
        let listing = Listing { root: name.into(), items: vec![item], labelled_by: None };
        let data = logs::load(&listing, &|item| logs::tables(item, options), meaning, options)?;
        Ok(Self { table, columns, data, rate, times, options: options.clone(), _file: file })
    }

    /// Gives `take` each row of `bytes`, and after a gap the rows' worth of time since the first.
    fn each(
        &self,
        bytes: Box<dyn Read>,
        mut take: impl FnMut(&[f32], Option<f64>) -> Result<()>,
    ) -> Result<()> {
        let (is_gap, mut timer) = (gap_test(&self.times), Timer::default());
        self.times.iter().for_each(|&time| timer.add(time));
        let (usual, mut last, mut steps, mut rows) = (timer.finish().step, self.times[0], 0.0, 0.0);
        let pass = each_reading(
            &self.table,
            self.table.rows_of(bytes)?,
            &self.columns,
            &self.options,
            |it| {
                let step = it.time - std::mem::replace(&mut last, it.time);
                let follows_gap = usual > 0.0 && is_gap(step);
                // A clock that starts again has not gone back in time.
                steps += if follows_gap && step < 0.0 { 1.0 } else { step / usual };
                let start = if self.columns.clock.is_some() { steps } else { rows };
                rows += 1.0;
                take(&it.values, follows_gap.then_some(start))
            },
        );
        pass.map(drop)
    }
}
