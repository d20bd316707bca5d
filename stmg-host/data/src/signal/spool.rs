//! Decoded samples in a nameless file, so that memory does not grow with the recordings.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use stmg_base::error::{Error, InFile, Result};

/// The values that are written at a time.
const BLOCK: usize = 1 << 16;

/// Any number of threads may each write a [`Track`] to it.
#[derive(Clone)]
pub(crate) struct Spool(Arc<Mutex<File>>);

impl Spool {
    pub fn new() -> Result<Self> {
        Ok(Self(Arc::new(Mutex::new(tempfile::tempfile().in_file(std::env::temp_dir())?))))
    }

    pub fn writer(&self) -> TrackWriter {
        let track = Track { spool: self.clone(), blocks: Arc::default(), values: 0..0 };
        TrackWriter { track, pending: Vec::new() }
    }

    fn with<T>(&self, job: impl FnOnce(&mut File) -> std::io::Result<T>) -> Result<T> {
        let done = job(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
        done.map_err(|cause| Error::file(std::env::temp_dir(), cause))
    }
}

/// The interleaved values of one unbroken signal.
#[derive(Clone)]
pub(crate) struct Track {
    spool: Spool,
    /// Where each block starts. All but the last are full.
    blocks: Arc<Vec<u64>>,
    /// Its values among those of the blocks.
    values: Range<usize>,
}

impl Track {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Some of its values, without copying them.
    pub fn part(&self, range: Range<usize>) -> Self {
        let values = self.values.start + range.start..self.values.start + range.end;
        Self { spool: self.spool.clone(), blocks: self.blocks.clone(), values }
    }

    pub fn read(&self, range: Range<usize>) -> Result<Vec<f32>> {
        let range = self.values.start + range.start..self.values.start + range.end;
        let mut values = vec![0.0_f32; range.len()];
        let mut at = range.start;
        while at < range.end {
            let count = (BLOCK - at % BLOCK).min(range.end - at);
            let out = &mut values[at - range.start..][..count];
            self.spool.with(|file| {
                file.seek(SeekFrom::Start(self.blocks[at / BLOCK] + 4 * (at % BLOCK) as u64))?;
                file.read_exact(bytemuck::cast_slice_mut(out))
            })?;
            at += count;
        }
        Ok(values)
    }
}

pub(crate) struct TrackWriter {
    track: Track,
    pending: Vec<f32>,
}

impl TrackWriter {
    pub fn write(&mut self, mut values: &[f32]) -> Result<()> {
        while !values.is_empty() {
            let (now, later) = values.split_at(values.len().min(BLOCK - self.pending.len()));
            self.pending.extend(now);
            if self.pending.len() == BLOCK {
                self.flush()?;
            }
            values = later;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Track> {
        self.flush().map(|()| self.track)
    }

    fn flush(&mut self) -> Result<()> {
        let start = self.track.spool.with(|file| {
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(bytemuck::cast_slice(&self.pending)).map(|()| start)
        })?;
        Arc::make_mut(&mut self.track.blocks).push(start);
        self.track.values.end += self.pending.len();
        self.pending.clear();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tracks_that_are_written_in_turns_stay_apart() {
        let spool = Spool::new().unwrap();
        let mut writers = [spool.writer(), spool.writer()];
        for first in (0..150_000).step_by(50_000) {
            for (writer, sign) in writers.iter_mut().zip([1, -1]) {
                let values = (first..first + 50_000).map(|at| (sign * at) as f32);
                writer.write(&Vec::from_iter(values)).unwrap();
            }
        }
        let [up, down] = writers.map(|writer| writer.finish().unwrap());
        assert_eq!(up.len(), 150_000);
        assert_eq!(up.read(65_535..65_537).unwrap(), [65_535.0, 65_536.0]);
        assert_eq!(down.part(70_000..150_000).read(79_999..80_000).unwrap(), [-149_999.0]);
    }
}
