//! NumPy's NPY files.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use npyz::{DType, Endianness, NpyFile, NpyHeader, TypeChar, TypeStr};

use super::{Candidate, Parts, lower_name, pairs, with_labels};
use crate::array::{Array, Kind, Layout, Number, Order, Storage, check_length};
use crate::axes::Axes;
use crate::{Dataset, Labels, OpenOptions, limits};
use stmg_base::error::{Error, InFile, Result};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// The header of a plain array is about a hundred bytes.
const HEADER_BYTES: usize = 1024;

fn is_npy(path: &Path) -> bool {
    lower_name(path).ends_with(".npy")
}

/// One file, or a folder with names that leave no doubt, such as `train_x.npy`.
pub(super) fn find(candidate: &Candidate) -> Result<Option<Parts>> {
    if candidate.is_file() {
        let file = candidate.head.starts_with(MAGIC).then(|| candidate.path.into());
        return Ok(Parts::of(file, None, open));
    }
    pairs::find(candidate, is_npy, |name| name.split.is_some() && name.is_marked, open)
}

/// A folder of arrays under any names.
pub(super) fn find_any(candidate: &Candidate) -> Result<Option<Parts>> {
    pairs::find(candidate, is_npy, |_| true, open)
}

fn open(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    let dataset = samples(path, File::open(path).in_file(path)?, options)?;
    with_labels(dataset, pairs::labels_beside(path, is_npy), options)
}

pub(crate) fn samples(path: &Path, file: impl Storage, options: &OpenOptions) -> Result<Dataset> {
    let npy = Npy::open(path, file)?;
    if let [count] = npy.header.shape() {
        let cause = format!(
            "has one dimension, like labels; if it is one sample, reshape it to (1, {count})"
        );
        return Err(Error::file(path, cause));
    }
    let is_open = options.layout.is_none() && options.fit.is_none();
    let doubt = Axes::doubt(npy.header.shape()).filter(|_| is_open);
    let mut dataset = Dataset::new(path, npy.array(options.layout.as_deref())?);
    doubt.into_iter().for_each(|doubt| dataset.warn(format_args!("{} {doubt}", path.display())));
    Ok(dataset)
}

pub(super) fn labels(path: &Path) -> Result<Labels> {
    let npy = Npy::open(path, File::open(path).in_file(path)?)?;
    match npy.item.type_char() {
        TypeChar::UnicodeStr | TypeChar::ByteStr => npy.strings().map(Labels::from_names),
        _ => npy.array(None)?.labels(),
    }
}

/// A file whose header has been read.
struct Npy<'a, F> {
    path: &'a Path,
    file: F,
    header: NpyHeader,
    item: TypeStr,
}

impl<'a, F: Storage> Npy<'a, F> {
    fn open(path: &'a Path, mut file: F) -> Result<Self> {
        check_header(path, &mut file)?;
        file.rewind().in_file(path)?;
        let header = NpyHeader::from_reader(&mut file).map_err(|cause| {
            let cause = cause.to_string();
            Error::file(
                path,
                format!("has no valid NPY header: {}", cause.lines().next().unwrap_or("")),
            )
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

    fn array(mut self, letters: Option<&str>) -> Result<Array> {
        let (kind, bytes) = match (self.item.type_char(), self.item.size_field() as usize) {
            (TypeChar::Uint | TypeChar::Bool, bytes @ (1 | 2 | 4 | 8)) => (Kind::Unsigned, bytes),
            (TypeChar::Int, bytes @ (1 | 2 | 4 | 8)) => (Kind::Signed, bytes),
            (TypeChar::Float, bytes @ (2 | 4 | 8)) => (Kind::Float, bytes),
            _ => {
                let cause = format!(
                    "holds the type {}, not integers or floats of up to 64 bits",
                    self.item
                );
                return Err(Error::file(self.path, cause));
            }
        };
        let number = Number { kind, bytes, big_endian: self.item.endianness() == Endianness::Big };
        let order = match self.header.order() {
            npyz::Order::C => Order::Records { prefix: 0 },
            npyz::Order::Fortran => Order::Fortran,
        };
        let start = self.file.stream_position().in_file(self.path)?;
        let axes = Axes::of(self.header.shape(), letters).in_file(self.path)?;
        let layout = Layout::with_axes(self.header.shape(), axes, number, start, order)
            .in_file(self.path)?;
        Array::new(self.path, self.file, layout)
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

#[cfg(test)]
mod tests {
    use stmg_core::Shape;

    use super::*;
    use crate::testing::{Folder, assert_fails, names, pixels};
    use crate::{Pixels, open_test};

    fn ordered(item: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        let text =
            format!("{{'descr': '{item}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
        [MAGIC, &[1, 0, text.len() as u8, 0], text.as_bytes(), data].concat()
    }

    fn npy(item: &str, shape: &str, data: &[u8]) -> Vec<u8> {
        ordered(item, "False", shape, data)
    }

    fn floats(values: &[f32]) -> Vec<u8> {
        values.iter().flat_map(|value| value.to_le_bytes()).collect()
    }

    #[test]
    fn every_type_and_byte_order_gives_the_same_values() {
        let folder = Folder::new();
        for (item, data) in [
            ("|i1", vec![254, 3]),
            (">i2", vec![255, 254, 0, 3]),
            ("<i8", [(-2i64).to_le_bytes(), 3i64.to_le_bytes()].concat()),
            ("<f2", vec![0, 0xc0, 0, 0x42]),
            ("<f4", floats(&[-2.0, 3.0])),
            (">f8", [(-2f64).to_be_bytes(), 3f64.to_be_bytes()].concat()),
        ] {
            let dataset = folder.open("a.npy", npy(item, "1, 2", &data)).unwrap();
            assert_eq!(dataset.shape(), Shape::new(1, 1, 2));
            assert_eq!(pixels(&dataset), Pixels::F32(vec![-2.0, 3.0]), "{item}");
        }
    }

    #[test]
    fn every_memory_order_gives_the_same_images() {
        // Enough samples for several blocks.
        let sizes = [25_000, 5, 6, 3];
        let value = |[n, y, x, c]: [usize; 4]| ((n * 90 + y * 18 + x * 3 + c) % 251) as u8;
        let stored = |fastest_first: [usize; 4]| -> Vec<u8> {
            let item = |mut at: usize| {
                let mut index = [0; 4];
                for axis in fastest_first {
                    (index[axis], at) = (at % sizes[axis], at / sizes[axis]);
                }
                value(index)
            };
            (0..sizes.iter().product()).map(item).collect()
        };
        let expected = Pixels::U8(stored([3, 2, 1, 0])[90 * 7..].to_vec());
        for (fortran, shape, axes) in [
            ("False", "25000, 5, 6, 3", [3, 2, 1, 0]),
            ("True", "25000, 5, 6, 3", [0, 1, 2, 3]),
            ("False", "25000, 3, 5, 6", [2, 1, 3, 0]),
            ("True", "25000, 3, 5, 6", [0, 3, 1, 2]),
        ] {
            let dataset =
                Folder::new().open("a", ordered("|u1", fortran, shape, &stored(axes))).unwrap();
            assert_eq!(dataset.shape(), Shape::new(5, 6, 3));
            assert!(dataset.read(7..25_000).unwrap().pixels == expected, "{fortran} {shape}");
        }
    }

    #[test]
    fn labels_come_in_many_forms() {
        let folder = Folder::new();
        let data = folder.write("data.npy", npy("|u1", "3, 1, 1", &[0; 3]));
        let with = |name: &str, labels: &[u8]| {
            let labels = Some(folder.write(name, labels));
            open_test(&data, &OpenOptions { labels, ..Default::default() })
        };
        for (name, labels) in [
            ("y", &npy("|u1", "3,", &[2, 0, 1])[..]),
            ("y", &npy("|u1", "1, 3", &[2, 0, 1])),
            ("y", &npy("<f4", "3, 1", &floats(&[2.0, 0.0, 1.0]))),
            ("y", &npy("|b1", "3, 3", &[0, 0, 1, 1, 0, 0, 0, 1, 0])),
            ("y", &npy("<U1", "3,", b"2\0\0\x000\0\0\x001\0\0\0")),
            ("y", &npy("|S2", "3,", b"2\x000\x001\0")),
            ("y", &[0, 0, 8, 1, 0, 0, 0, 3, 2, 0, 1]),
            ("y.txt", b"2.0e+00\r\n0.0e+00\r\n1.0e+00\r\n\r\n"),
            ("y.txt", b"label\n2\n0\n1"),
            ("y.csv", b"2\n0\n1\n"),
            ("y.csv", b"id,digit\n7,2\n8,0\n9,1\n"),
        ] {
            assert_eq!(names(&with(name, labels).unwrap()), ["2", "0", "1"], "{labels:?}");
        }
        assert_fails(with("y", b"a\nb\n"), &["2 labels", "3 samples"]);
        assert_fails(with("y", &npy("<f4", "3,", &floats(&[0.0, 0.5, 1.0]))), &["0.5", "sample 1"]);
        assert_fails(with("y", &npy("|u1", "3, 2", &[1; 6])), &["one-hot"]);
        assert_fails(with("y.csv", b"a,b\n1,2\n3,4\n5,6\n"), &["`label_column`"]);
    }

    #[test]
    fn a_folder_needs_no_flag_and_its_splits_must_agree() {
        let folder = Folder::new();
        folder.write("train_x.npy", npy("|u1", "2, 2, 1", &[0; 4]));
        folder.write("train_y.npy", npy("|u1", "2,", &[10, 9]));
        folder.write("X_test.npy", npy("|u1", "1, 2, 1", &[0; 2]));
        folder.write("y_test.npy", npy("|u1", "1,", &[10]));
        let splits = folder.splits().unwrap();
        assert_eq!(splits.train.labels().unwrap().classes(), ["9", "10"]);
        assert_eq!(names(&splits.test.unwrap()), ["10"]);
        folder.write("X_test.npy", npy("|u1", "1, 1, 2", &[0; 2]));
        assert_fails(folder.splits(), &["X_test.npy", "does not fit"]);
    }

    #[test]
    fn damage_is_named() {
        let folder = Folder::new();
        let open = |bytes: &[u8]| folder.open("a.npy", bytes);
        let nan = open(&npy("<f4", "3, 1", &floats(&[0.0, 1.0, f32::NAN]))).unwrap();
        assert_fails(nan.read(1..3), &["a.npy", "sample 2", "NaN"]);
        assert_fails(open(&npy("<f4", "1000, 1000", &[0; 8])), &["truncated"]);
        assert_fails(open(&npy("<f4", "4294967296, 4294967296, 9", &[])), &["limit"]);
        assert_fails(open(&npy("<f4", "0, 3", &[])), &["empty"]);
        assert_fails(open(&npy("|O", "1, 1", &[])), &["objects"]);
        assert_fails(open(&npy("<c8", "1, 1", &[0; 8])), &["<c8"]);
        assert_fails(open(b"\x93NUMPY\x02\0\xff\xff\xff\xff{"), &["truncated"]);
    }
}
