//! Arrays of numbers in a file, read a range of samples at a time. Every binary format is one.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use stmg_core::Shape;

use super::axes::Axes;
use crate::images::Source;
use crate::{Labels, Pixels, limits};
use stmg_base::error::{Error, InFile, Result};

/// How much of a file one thread reads at a time.
const BLOCK_BYTES: usize = 1 << 20;

/// The type of an array's values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    pub kind: Kind,
    /// 1, 2, 4 or 8; a float has at least 2.
    pub bytes: usize,
    pub big_endian: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
}

impl Number {
    pub const BYTE: Self = Self { kind: Kind::Unsigned, bytes: 1, big_endian: false };

    fn decode(self, bytes: &[u8]) -> f64 {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bytes = bytes[..self.bytes].iter();
        let bits = if self.big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) };
        let spare = 64 - 8 * self.bytes;
        match (self.kind, self.bytes) {
            (Kind::Unsigned, _) => bits as f64,
            (Kind::Signed, _) => ((bits << spare) as i64 >> spare) as f64,
            (Kind::Float, 2) => half::f16::from_bits(bits as u16).into(),
            (Kind::Float, 4) => f32::from_bits(bits as u32).into(),
            (Kind::Float, _) => f64::from_bits(bits),
        }
    }
}

/// Where each value of each sample lies in a file.
#[derive(Clone, Copy)]
pub struct ArrayHeader {
    pub count: usize,
    pub shape: Shape,
    pub number: Number,
    /// The values from one row, column and channel of a sample to the next.
    pub strides: [usize; 3],
    /// The bytes before the first record.
    pub start: u64,
    /// The bytes of each record ahead of its values.
    pub prefix: usize,
    /// In place of records: the first value of every sample, then the second, and so on.
    pub is_fortran: bool,
}

impl ArrayHeader {
    /// The layout of records with the usual axes for their dimensions.
    pub fn of(dimensions: &[u64], number: Number, start: u64) -> Result<Self, String> {
        Self::with_axes(dimensions, Axes::usual(dimensions)?, number, start, false)
    }

    pub fn with_axes(
        dimensions: &[u64],
        axes: Axes,
        number: Number,
        start: u64,
        is_fortran: bool,
    ) -> Result<Self, String> {
        let mut sizes = dimensions.to_vec();
        let count = sizes.remove(axes.samples);
        limits::array_bytes(&[&[count], &sizes[..]].concat(), number.bytes)?;
        let sizes: Vec<_> =
            sizes.iter().map(|&n| usize::try_from(n).unwrap_or(usize::MAX)).collect();
        let [rows, columns, channels] = axes.within.map(|place| {
            let Some(at) = place.map(|at| at - usize::from(axes.samples == 0)) else {
                return (1, 0);
            };
            let faster = if is_fortran { &sizes[..at] } else { &sizes[at + 1..] };
            (sizes[at], faster.iter().product())
        });
        let shape = Shape::new(rows.0, columns.0, channels.0);
        limits::check_shape(shape)?;
        let strides = [rows.1, columns.1, channels.1];
        // With the samples last, each memory order holds them as the other does with them first.
        let is_fortran = is_fortran == (axes.samples == 0);
        Ok(Self { count: count as usize, shape, number, strides, start, prefix: 0, is_fortran })
    }

    fn record_bytes(&self) -> usize {
        self.prefix + self.shape.values() * self.number.bytes
    }

    /// The size of the whole file.
    pub fn file_bytes(&self) -> u64 {
        self.start + self.count as u64 * self.record_bytes() as u64
    }
}

/// Refuses a file that is not as long as its header says.
pub fn check_length(claimed: u64, actual: u64) -> Result<(), String> {
    if actual < claimed {
        Err(format!("is truncated: its header claims {claimed} bytes, but it holds {actual}"))
    } else if actual > claimed {
        Err(format!("holds more than the {claimed} bytes that its header claims"))
    } else {
        Ok(())
    }
}

/// A file, or bytes in memory.
pub trait Storage: Read + Seek + Send + 'static {}

impl<T: Read + Seek + Send + 'static> Storage for T {}

/// An open file with a checked layout.
pub struct Array {
    path: PathBuf,
    file: Mutex<Box<dyn Storage>>,
    layout: ArrayHeader,
}

impl Array {
    pub fn new(path: &Path, mut file: impl Storage, layout: ArrayHeader) -> Result<Self> {
        check_length(layout.file_bytes(), file.seek(SeekFrom::End(0)).in_file(path)?)
            .in_file(path)?;
        Ok(Self { path: path.into(), file: Mutex::new(Box::new(file)), layout })
    }

    fn block_len(&self) -> usize {
        BLOCK_BYTES.div_ceil(self.layout.record_bytes())
    }

    /// The bytes of `count` samples, in the file's order.
    fn block(&self, first: usize, count: usize) -> io::Result<Vec<u8>> {
        let layout = &self.layout;
        let mut block = vec![0; count * layout.record_bytes()];
        let step = if layout.is_fortran { layout.number.bytes } else { layout.record_bytes() };
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        for (run, bytes) in (0..).zip(block.chunks_mut(count * step)) {
            let position = run * layout.count as u64 + first as u64;
            file.seek(SeekFrom::Start(layout.start + position * step as u64))?;
            file.read_exact(bytes)?;
        }
        Ok(block)
    }

    fn values<T: Clone + Default + Send>(
        &self,
        range: Range<usize>,
        decode: impl Fn(&[u8]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let ArrayHeader { shape, number, strides: [down, across, deep], prefix, .. } = self.layout;
        let mut values = limits::buffer(range.len() * shape.values()).in_file(&self.path)?;
        let blocks = values.par_chunks_mut(self.block_len() * shape.values()).enumerate();
        let decoded = blocks.try_for_each(|(index, values)| {
            let count = values.len() / shape.values();
            let block = self.block(range.start + index * self.block_len(), count)?;
            let (sample_step, value_step) = match self.layout.is_fortran {
                true => (number.bytes, count * number.bytes),
                false => (self.layout.record_bytes(), number.bytes),
            };
            for (line, values) in values.chunks_mut(shape.width * shape.channels).enumerate() {
                let (sample, row) = (line / shape.height, line % shape.height);
                let bytes = &block[sample * sample_step + prefix..];
                for (column, pixel) in values.chunks_mut(shape.channels).enumerate() {
                    for (channel, value) in pixel.iter_mut().enumerate() {
                        let at = row * down + column * across + channel * deep;
                        *value = decode(&bytes[at * value_step..]);
                    }
                }
            }
            io::Result::Ok(())
        });
        decoded.in_file(&self.path)?;
        Ok(values)
    }

    /// The samples in `range` of an array of bytes.
    pub fn bytes(&self, range: Range<usize>) -> Result<Vec<u8>> {
        self.values(range, |bytes| bytes[0])
    }

    /// The prefixes of all the records, one after another.
    pub fn prefixes(&self) -> Result<Vec<u8>> {
        let layout = &self.layout;
        let mut prefixes = Vec::new();
        for first in (0..layout.count).step_by(self.block_len()) {
            let count = self.block_len().min(layout.count - first);
            let block = self.block(first, count).in_file(&self.path)?;
            let records = block.chunks(layout.record_bytes());
            prefixes.extend(records.flat_map(|record| &record[..layout.prefix]));
        }
        Ok(prefixes)
    }

    /// The array as labels: whole numbers in one row or column, or one-hot rows.
    pub fn labels(&self) -> Result<Labels> {
        let ArrayHeader { count, shape, number, .. } = self.layout;
        if shape.height * shape.width != 1 {
            return Err(Error::file(&self.path, format!("holds images of {shape}, not labels")));
        }
        let mut numbers = self.values(0..count, |bytes| number.decode(bytes))?;
        if shape.channels > 1 && (count > 1 || hot_position(&numbers).is_some()) {
            let rows = numbers.chunks(shape.channels).enumerate().map(|(sample, row)| {
                hot_position(row).map(|position| position as f64).ok_or_else(|| {
                    format!("row {sample} is not one-hot; give one label for each sample")
                })
            });
            numbers = rows.collect::<Result<_, _>>().in_file(&self.path)?;
        }
        let is_exact = |label: &f64| label.fract() == 0.0 && label.abs() < 2f64.powi(53);
        if let Some(sample) = numbers.iter().position(|label| !is_exact(label)) {
            let label = numbers[sample];
            let cause =
                format!("label {label} of sample {sample} is not a whole number below 2^53");
            return Err(Error::file(&self.path, cause));
        }
        Ok(Labels::from_names(numbers.iter().map(|&label| (label as i64).to_string())))
    }
}

fn hot_position(row: &[f64]) -> Option<usize> {
    let zeros = row.iter().filter(|&&value| value == 0.0).count();
    row.iter().position(|&value| value == 1.0).filter(|_| zeros + 1 == row.len())
}

impl Source for Array {
    fn shape(&self) -> Shape {
        self.layout.shape
    }

    fn len(&self) -> usize {
        self.layout.count
    }

    fn read(&self, range: Range<usize>) -> Result<Pixels> {
        let number = self.layout.number;
        if (number.kind, number.bytes) == (Kind::Unsigned, 1) {
            self.bytes(range).map(Pixels::U8)
        } else {
            self.values(range, |bytes| number.decode(bytes) as f32).map(Pixels::F32)
        }
    }
}
