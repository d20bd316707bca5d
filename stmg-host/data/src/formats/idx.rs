//! IDX, the format of MNIST, gzipped or not.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use byteorder::{BigEndian, ReadBytesExt};
use flate2::read::MultiGzDecoder;

use super::{Candidate, Parts, lower_name, sibling, with_labels};
use crate::array::{Array, Kind, Layout, Number, Order, check_length};
use crate::{Dataset, Labels, OpenOptions, limits};
use stmg_base::error::{Error, InFile, Result};

const GZIP: [u8; 2] = [0x1f, 0x8b];
/// Deflate cannot shrink anything by more than this factor.
const BEST_COMPRESSION: u64 = 1032;

pub(super) fn find(candidate: &Candidate) -> Result<Option<Parts>> {
    let images = |splits: &[&str]| {
        let files = candidate.entries.iter().filter(|entry| {
            let name = plain_name(entry);
            let is_split =
                splits.iter().any(|split| name.ends_with(&format!("{split}-images-idx3-ubyte")));
            is_split && !name.starts_with('.') && entry.is_file()
        });
        // The same file, packed and unpacked, is one choice.
        let mut files: Vec<_> = files.cloned().collect();
        files.dedup_by_key(|file| plain_name(file));
        if let [first, second, ..] = &files[..] {
            let (first, second) = (lower_name(first), lower_name(second));
            return Err(Error::file(
                candidate.path,
                format!("holds both {first} and {second}; give one file"),
            ));
        }
        Ok(files.pop())
    };
    let train = if is_idx(candidate) { Some(candidate.path.into()) } else { images(&["train"])? };
    let beside = candidate.entries.iter().filter(|file| plain_name(file).ends_with("-ubyte"));
    let beside = beside.cloned().collect();
    Ok(Parts::of(train, images(&["t10k", "test"])?, open).map(|parts| Parts { beside, ..parts }))
}

/// The same for `x.idx3-ubyte` and `x-idx3-ubyte.gz`.
fn plain_name(path: &Path) -> String {
    lower_name(path).trim_end_matches(".gz").replace(".idx", "-idx")
}

pub(super) fn is_idx(candidate: &Candidate) -> bool {
    let Some(Ok(file)) = candidate.is_file().then(|| File::open(candidate.path)) else {
        return false;
    };
    if candidate.head.starts_with(&GZIP) {
        magic(&mut MultiGzDecoder::new(file)).is_ok()
    } else if lower_name(candidate.path).ends_with(".bin") {
        // A headerless format can start with the same four bytes by chance.
        array(candidate.path).is_ok()
    } else {
        magic(&mut &file).is_ok()
    }
}

fn open(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    let name = plain_name(path);
    if name.contains("labels-idx1") {
        return Err(Error::file(path, "holds labels; give the file of images"));
    }
    let dataset = Dataset::new(path, array(path)?);
    let labels_name = name.replace("images", "labels").replace("idx3", "idx1");
    let is_labels =
        |other: &str| labels_name != name && plain_name(Path::new(other)) == labels_name;
    with_labels(dataset, sibling(path, is_labels), options)
}

pub(super) fn labels(path: &Path) -> Result<Labels> {
    array(path)?.labels()
}

/// The type of the values and the number of dimensions.
fn magic(reader: &mut impl Read) -> io::Result<(Number, u8)> {
    let magic = reader.read_u32::<BigEndian>()?.to_be_bytes();
    let (kind, bytes) = match magic {
        [0, 0, 0x08, 1..=4] => (Kind::Unsigned, 1),
        [0, 0, 0x09, 1..=4] => (Kind::Signed, 1),
        [0, 0, 0x0b, 1..=4] => (Kind::Signed, 2),
        [0, 0, 0x0c, 1..=4] => (Kind::Signed, 4),
        [0, 0, 0x0d, 1..=4] => (Kind::Float, 4),
        [0, 0, 0x0e, 1..=4] => (Kind::Float, 8),
        _ => return Err(io::Error::other("is not an IDX file")),
    };
    Ok((Number { kind, bytes, big_endian: true }, magic[3]))
}

fn header(reader: &mut impl Read) -> io::Result<Layout> {
    let (number, rank) = magic(reader)?;
    let dimensions = (0..rank).map(|_| reader.read_u32::<BigEndian>().map(u64::from));
    let dimensions = dimensions.collect::<io::Result<Vec<_>>>()?;
    let start = 4 + 4 * u64::from(rank);
    Layout::of(&dimensions, number, start, Order::Records { prefix: 0 }).map_err(io::Error::other)
}

fn array(path: &Path) -> Result<Array> {
    let mut file = File::open(path).in_file(path)?;
    let opened = if super::head(path)?.starts_with(&GZIP) {
        unpack(file)
    } else {
        header(&mut file).map(|layout| (file, layout))
    };
    let (file, layout) = opened.map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => Error::file(path, "is truncated"),
        _ => Error::file(path, cause),
    })?;
    Array::new(path, file, layout)
}

/// Unpacks no more than the header claims, into a nameless file, so that memory stays flat.
fn unpack(packed: File) -> io::Result<(File, Layout)> {
    let most = packed.metadata()?.len().saturating_mul(BEST_COMPRESSION);
    let mut stream = MultiGzDecoder::new(packed);
    let layout = header(&mut stream)?;
    let claimed = layout.file_bytes();
    if claimed > most {
        return Err(io::Error::other(format!(
            "is truncated: it cannot hold the {claimed} bytes that its header claims"
        )));
    }
    if claimed > limits::UNPACKED_BYTES {
        let limit = limits::UNPACKED_BYTES >> 30;
        return Err(io::Error::other(format!(
            "is past the limit of {limit} GiB for gzip; unpack it first"
        )));
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(&vec![0; layout.start as usize])?;
    io::copy(&mut stream.take(claimed - layout.start + 1), &mut file)?;
    check_length(claimed, file.stream_position()?).map_err(io::Error::other)?;
    Ok((file, layout))
}

#[cfg(test)]
mod tests {
    use stmg_core::Shape;

    use super::*;
    use crate::Pixels;
    use crate::testing::{Folder, assert_fails, names, pixels};

    fn idx(code: u8, dimensions: &[u32], data: &[u8]) -> Vec<u8> {
        let sizes = dimensions.iter().flat_map(|size| size.to_be_bytes());
        [0, 0, code, dimensions.len() as u8].into_iter().chain(sizes).chain(data.to_vec()).collect()
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn a_folder_may_mix_packed_and_unpacked_files() {
        let folder = Folder::new();
        let images = idx(8, &[2, 1, 2], &[1, 2, 3, 4]);
        folder.write("train-images-idx3-ubyte", &images);
        folder.write("train-images-idx3-ubyte.gz", gzip(&images));
        folder.write("train-labels.idx1-ubyte", idx(8, &[2], &[7, 3]));
        folder.write("t10k-images-idx3-ubyte.gz", gzip(&idx(8, &[1, 1, 2], &[5, 6])));
        folder.write("t10k-labels-idx1-ubyte.gz", gzip(&idx(8, &[1], &[7])));
        let splits = folder.splits().unwrap();
        assert_eq!(splits.train.shape(), Shape::new(1, 2, 1));
        assert_eq!(names(&splits.train), ["7", "3"]);
        let test = splits.test.unwrap();
        assert_eq!((pixels(&test), names(&test)), (Pixels::U8(vec![5, 6]), vec!["7"]));
    }

    #[test]
    fn wider_numbers_are_big_endian() {
        let dataset = Folder::new().open("any.bin", idx(0x0b, &[1, 2], &[1, 0, 255, 254])).unwrap();
        assert_eq!(pixels(&dataset), Pixels::F32(vec![256.0, -2.0]));
    }

    #[test]
    fn false_headers_and_bombs_are_refused() {
        let folder = Folder::new();
        let boast = idx(8, &[1_000_000, 28, 28], &[0; 9]);
        assert_fails(folder.open("a", &boast), &["truncated"]);
        assert_fails(folder.open("a", gzip(&boast)), &["truncated"]);
        assert_fails(folder.open("a", idx(8, &[u32::MAX; 4], &[])), &["limit"]);
        assert_fails(folder.open("a", gzip(&idx(8, &[1, 2, 2], &[0; 100_000]))), &["more than"]);
        let whole = gzip(&idx(8, &[1, 2, 2], &[1; 4]));
        assert_fails(folder.open("a", &whole[..whole.len() - 3]), &["truncated"]);
    }
}
