//! Samples and labels from NPY files, in the form that the chip reads.

use std::fs::File;
use std::io::{self, BufReader, Seek};
use std::path::Path;

use npyz::{DType, Deserialize, NpyFile, NpyHeader, Order};
use stmg_core::Shape;

use crate::Result;

/// Interleaved samples of one shape.
pub struct Samples {
    pub shape: Shape,
    /// 1 for bytes, 4 for floats.
    pub value_bytes: usize,
    pub bytes: Vec<u8>,
}

impl Samples {
    pub fn read(path: &Path) -> Result<Self> {
        in_file(path, || {
            let array = Array::open(path)?;
            let shape = match *array.shape.as_slice() {
                [_, values] => Shape::new(1, 1, values),
                [_, height, width] => Shape::new(height, width, 1),
                [_, height, width, channels] => Shape::new(height, width, channels),
                _ => return Err("must have the shape (samples, height, width[, channels])".into()),
            };
            if array.kind == "u1" {
                return Ok(Self { shape, value_bytes: 1, bytes: array.values(|byte| byte)? });
            }
            let floats: Vec<_> = array.numbers()?.into_iter().map(|value| value as f32).collect();
            if let Some(at) = floats.iter().position(|value| !value.is_finite()) {
                let sample = at / shape.values();
                return Err(format!("sample {sample} holds a NaN or an infinity").into());
            }
            Ok(Self { shape, value_bytes: 4, bytes: bytemuck::cast_slice(&floats).into() })
        })
    }

    /// The same samples as floats.
    pub fn widen(&mut self) {
        if self.value_bytes == 1 {
            self.bytes = self.bytes.iter().flat_map(|&b| f32::from(b).to_le_bytes()).collect();
            self.value_bytes = 4;
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.shape.values() * self.value_bytes)
    }
}

/// One whole number for each of `count` samples.
pub fn labels(path: &Path, count: usize) -> Result<Vec<i64>> {
    in_file(path, || {
        let labels = Array::open(path)?.numbers()?;
        if labels.len() != count {
            return Err(format!("has {} labels for {count} samples", labels.len()).into());
        }
        if labels.iter().any(|label| label.fract() != 0.0) {
            return Err("has labels that are not whole numbers".into());
        }
        Ok(labels.into_iter().map(|label| label as i64).collect())
    })
}

fn in_file<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    Ok(read().map_err(|cause| format!("{}: {cause}", path.display()))?)
}

struct Array {
    file: NpyFile<BufReader<File>>,
    shape: Vec<usize>,
    /// NumPy's type code with no byte order, such as `f4`.
    kind: String,
}

impl Array {
    fn open(path: &Path) -> Result<Self> {
        let mut reader = BufReader::new(File::open(path)?);
        let header = NpyHeader::from_reader(&mut reader)?;
        let DType::Plain(item) = header.dtype() else { return Err("holds records".into()) };
        if header.order() == Order::Fortran {
            return Err("is in Fortran order: save numpy.ascontiguousarray of it".into());
        }
        let present = reader.get_ref().metadata()?.len() - reader.stream_position()?;
        match header.shape().iter().fold(item.size_field(), |bytes, &n| bytes.saturating_mul(n)) {
            0 => return Err("is empty".into()),
            claimed if claimed > present => return Err("is truncated".into()),
            _ => {}
        }
        let shape = header.shape().iter().map(|&length| length as usize).collect();
        let kind = item.to_string()[1..].into();
        Ok(Self { file: NpyFile::with_header(header, reader), shape, kind })
    }

    fn numbers(self) -> Result<Vec<f64>> {
        match self.kind.as_str() {
            "b1" => self.values::<bool, _>(f64::from),
            "u1" => self.values::<u8, _>(f64::from),
            "u2" => self.values::<u16, _>(f64::from),
            "u4" => self.values::<u32, _>(f64::from),
            "u8" => self.values(|value: u64| value as f64),
            "i1" => self.values::<i8, _>(f64::from),
            "i2" => self.values::<i16, _>(f64::from),
            "i4" => self.values::<i32, _>(f64::from),
            "i8" => self.values(|value: i64| value as f64),
            "f4" => self.values::<f32, _>(f64::from),
            "f8" => self.values::<f64, _>(f64::from),
            other => Err(format!("holds the type {other}, not integers, f4 or f8").into()),
        }
    }

    fn values<T: Deserialize, U>(self, convert: fn(T) -> U) -> Result<Vec<U>> {
        Ok(self.file.data()?.map(|value| value.map(convert)).collect::<io::Result<_>>()?)
    }
}
