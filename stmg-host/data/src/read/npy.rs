//! NumPy's NPY files.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use npyz::{DType, Endianness, NpyFile, NpyHeader, TypeChar, TypeStr};
use stmg_base::error::{Error, InFile, Result};

use super::array::{Array, ArrayHeader, Kind, Number, Storage, check_length};
use super::axes::Axes;
use crate::{Labels, limits};

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// The header of a plain array is about a hundred bytes.
const HEADER_BYTES: usize = 1024;

pub fn labels(file: &super::file::File) -> Result<Labels> {
    let npy = Npy::open(&file.path, file.open()?)?;
    match npy.item.type_char() {
        TypeChar::UnicodeStr | TypeChar::ByteStr => npy.strings().map(Labels::from_names),
        _ => {
            let axes = Axes::usual(npy.dimensions()).in_file(&file.path)?;
            npy.array(axes)?.labels()
        }
    }
}

/// A file whose header has been read.
pub struct Npy<'a, F> {
    path: &'a Path,
    file: F,
    header: NpyHeader,
    item: TypeStr,
}

impl<'a, F: Storage> Npy<'a, F> {
    pub fn open(path: &'a Path, mut file: F) -> Result<Self> {
        check_header(path, &mut file)?;
        file.rewind().in_file(path)?;
        let header = NpyHeader::from_reader(&mut file).map_err(|cause| {
            let cause = cause.to_string();
            let cause = cause.lines().next().unwrap_or("");
            Error::file(path, format!("has no valid NPY header: {cause}"))
        })?;
        match header.dtype() {
            DType::Plain(item) if !item.uses_pickled_array() => {
                Ok(Self { path, file, header, item })
            }
            _ => Err(Error::file(
                path,
                "holds Python objects or records; save it with .astype(float), or labels with .astype(str)",
            )),
        }
    }

    pub fn dimensions(&self) -> &[u64] {
        self.header.shape()
    }

    pub fn array(mut self, axes: Axes) -> Result<Array> {
        let (kind, bytes) = match (self.item.type_char(), self.item.size_field() as usize) {
            (TypeChar::Uint | TypeChar::Bool, bytes @ (1 | 2 | 4 | 8)) => (Kind::Unsigned, bytes),
            (TypeChar::Int, bytes @ (1 | 2 | 4 | 8)) => (Kind::Signed, bytes),
            (TypeChar::Float, bytes @ (2 | 4 | 8)) => (Kind::Float, bytes),
            _ => {
                let item = self.item;
                let cause =
                    format!("holds the type {item}, not integers or floats of up to 64 bits");
                return Err(Error::file(self.path, cause));
            }
        };
        let number = Number { kind, bytes, big_endian: self.item.endianness() == Endianness::Big };
        let is_fortran = self.header.order() == npyz::Order::Fortran;
        let start = self.file.stream_position().in_file(self.path)?;
        let layout = ArrayHeader::with_axes(self.header.shape(), axes, number, start, is_fortran);
        Array::new(self.path, self.file, layout.in_file(self.path)?)
    }
}

impl Npy<'_, File> {
    fn strings(self) -> Result<Vec<String>> {
        let Self { path, mut file, header, item } = self;
        if !matches!(header.shape(), [_] | [_, 1] | [1, _]) {
            let cause =
                format!("has the shape {:?}, not one label for each sample", header.shape());
            return Err(Error::file(path, cause));
        }
        let bytes = limits::array_bytes(header.shape(), item.num_bytes().unwrap_or(usize::MAX));
        let claimed = file.stream_position().in_file(path)? + bytes.in_file(path)?;
        check_length(claimed, file.metadata().in_file(path)?.len()).in_file(path)?;
        NpyFile::with_header(header, BufReader::new(file)).into_vec().in_file(path)
    }
}

/// The parser trusts a header: it allocates the length stated, takes exponential time over nested
/// brackets, and multiplies the dimensions unchecked.
fn check_header(path: &Path, file: impl Read) -> Result<()> {
    let mut head = Vec::new();
    file.take(HEADER_BYTES as u64).read_to_end(&mut head).in_file(path)?;
    let text = match head.strip_prefix(MAGIC) {
        Some([1, _, a, b, rest @ ..]) => rest.get(..u16::from_le_bytes([*a, *b]).into()),
        Some([_, _, a, b, 0, 0, rest @ ..]) => rest.get(..u16::from_le_bytes([*a, *b]).into()),
        _ => None,
    };
    let text = text.ok_or("is truncated, or not a plain NPY array").in_file(path)?;
    let text = String::from_utf8_lossy(text);
    if text.matches(['(', '[', '{']).count() > 3 {
        return Err(Error::file(path, "holds records; save a plain array of numbers"));
    }
    let shape = text.split(['(', ')']).nth(1).unwrap_or_default();
    let mut sizes = shape.split(',').filter_map(|size| size.trim().parse::<u64>().ok());
    match sizes.try_fold(1u64, |product, size| product.checked_mul(size.max(1))) {
        Some(_) => Ok(()),
        None => Err(Error::file(path, format!("claims a shape of ({shape}), past every limit"))),
    }
}
