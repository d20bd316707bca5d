//! Data from Python: a path, a frame, or an array that stays where it is.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PySlice;
use stmg_host::data::{
    self, Annotations, Cells, Dataset, Frame, Images, Labels, OpenOptions, Pixels,
};
use stmg_host::{Result, Shape};

#[derive(FromPyObject)]
pub enum Source {
    Picture(Picture),
    Lent(Lent),
    Path(PathBuf),
}

/// A `_data.Picture`.
#[derive(FromPyObject)]
pub struct Picture {
    pixels: PyBackedBytes,
    shape: [usize; 3],
}

/// A `_data.Lent`.
#[derive(FromPyObject)]
pub struct Lent {
    name: String,
    samples: Samples,
    labels: Option<Vec<String>>,
    groups: Option<Vec<String>>,
}

#[derive(FromPyObject)]
enum Samples {
    /// A `_data.Npy`.
    Array {
        header: Vec<u8>,
        #[pyo3(from_py_with = shared)]
        values: Arc<Py<PyAny>>,
        size: usize,
    },
    Frame(#[pyo3(from_py_with = frame)] Frame),
}

/// From pairs of a name and either an array of doubles or a list of strings.
fn frame(columns: &Bound<'_, PyAny>) -> PyResult<Frame> {
    let mut frame = Frame::default();
    for (name, cells) in columns.extract::<Vec<(String, Bound<PyAny>)>>()? {
        let cells = match PyBuffer::<f64>::get(&cells) {
            Ok(numbers) => Cells::Numbers(numbers.to_vec(columns.py())?),
            Err(_) => Cells::Text(cells.extract()?),
        };
        frame.push(&name, cells);
    }
    Ok(frame)
}

fn shared(value: &Bound<'_, PyAny>) -> PyResult<Arc<Py<PyAny>>> {
    Ok(Arc::new(value.clone().unbind()))
}

impl Source {
    /// `split` picks the part of a path's data.
    pub fn open(
        &self,
        options: &OpenOptions,
        split: fn(&Path, &OpenOptions) -> Result<Dataset>,
    ) -> Result<Dataset> {
        let Lent { name, samples, labels, groups } = match self {
            Self::Path(path) => return split(path, options),
            Self::Picture(Picture { pixels, shape: [height, width, channels] }) => {
                let shape = Shape::new(*height, *width, *channels);
                return Dataset::in_memory(
                    "X",
                    Images::new(shape, Pixels::U8(pixels.to_vec()))?,
                    None,
                );
            }
            Self::Lent(lent) => lent,
        };
        let mut annotations = Annotations::default();
        annotations.labels = labels.as_ref().map(Labels::from_names);
        annotations.groups = groups.as_ref().map(Labels::from_names);
        match samples {
            Samples::Frame(frame) => data::open_frame(name, frame.clone(), annotations, options),
            Samples::Array { header, values, size } => {
                let (header, values) = (header.clone(), values.clone());
                let file = NpyFile { len: header.len() + size, header, values, position: 0 };
                data::open_npy(name, file, annotations, options)
            }
        }
    }
}

/// An array's bytes, read as the NPY file that it would be saved as. A read holds the GIL while it
/// copies one block, so no Python code can change the block under it.
struct NpyFile {
    header: Vec<u8>,
    values: Arc<Py<PyAny>>,
    len: usize,
    position: usize,
}

impl Read for NpyFile {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = match self.position.checked_sub(self.header.len()) {
            None => (&self.header[self.position..]).read(out)?,
            Some(start) => {
                let count = out.len().min(self.len.saturating_sub(self.position));
                Python::attach(|py| {
                    let block = PySlice::new(py, start as isize, (start + count) as isize, 1);
                    let block = PyBuffer::<u8>::get(&self.values.bind(py).get_item(block)?)?;
                    block.copy_to_slice(py, &mut out[..count])
                })?;
                count
            }
        };
        self.position += count;
        Ok(count)
    }
}

impl Seek for NpyFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(step) => (self.len as u64).checked_add_signed(step),
            SeekFrom::Current(step) => (self.position as u64).checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)? as usize;
        Ok(self.position as u64)
    }
}
