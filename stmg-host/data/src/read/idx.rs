//! IDX, the format of MNIST, gzipped or not.

use std::fs;
use std::io::{self, Read, Seek, Write};

use byteorder::{BigEndian, ReadBytesExt};
use flate2::read::MultiGzDecoder;
use stmg_base::error::Result;

use super::array::{Array, ArrayHeader, Kind, Number, check_length};
use super::file::File;
use crate::limits;

const GZIP: [u8; 2] = [0x1f, 0x8b];
/// Deflate cannot shrink anything by more than this factor.
const BEST_COMPRESSION: u64 = 1032;

pub fn is_idx(file: &File) -> bool {
    let (Ok(head), Ok(mut bytes)) = (file.head(), file.open()) else { return false };
    if head.starts_with(&GZIP) {
        magic(&mut MultiGzDecoder::new(bytes)).is_ok()
    } else if file.lower_name().ends_with(".bin") {
        // A headerless format can start with the same four bytes by chance.
        array(file).is_ok()
    } else {
        magic(&mut bytes).is_ok()
    }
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

fn header(reader: &mut impl Read) -> io::Result<ArrayHeader> {
    let (number, rank) = magic(reader)?;
    let dimensions = (0..rank).map(|_| reader.read_u32::<BigEndian>().map(u64::from));
    let dimensions = dimensions.collect::<io::Result<Vec<_>>>()?;
    let start = 4 + 4 * u64::from(rank);
    ArrayHeader::of(&dimensions, number, start).map_err(io::Error::other)
}

pub fn array(file: &File) -> Result<Array> {
    let mut bytes = file.open()?;
    let opened = if file.head()?.starts_with(&GZIP) {
        unpack(bytes)
    } else {
        header(&mut bytes).map(|layout| (bytes, layout))
    };
    let (bytes, layout) = opened.map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => file.error("is truncated"),
        _ => file.error(cause),
    })?;
    Array::new(&file.path, bytes, layout)
}

/// Unpacks no more than the header claims, into a nameless file, so that memory stays flat.
fn unpack(packed: fs::File) -> io::Result<(fs::File, ArrayHeader)> {
    let most = packed.metadata()?.len().saturating_mul(BEST_COMPRESSION);
    let mut stream = MultiGzDecoder::new(packed);
    let layout = header(&mut stream)?;
    let claimed = layout.file_bytes();
    if claimed > most {
        let cause =
            format!("is truncated: it cannot hold the {claimed} bytes that its header claims");
        return Err(io::Error::other(cause));
    }
    if claimed > limits::UNPACKED_BYTES {
        let limit = limits::UNPACKED_BYTES >> 30;
        let cause = format!("is past the limit of {limit} GiB for gzip; unpack it first");
        return Err(io::Error::other(cause));
    }
    let mut file = tempfile::tempfile()?;
    file.write_all(&vec![0; layout.start as usize])?;
    io::copy(&mut stream.take(claimed - layout.start + 1), &mut file)?;
    check_length(claimed, file.stream_position()?).map_err(io::Error::other)?;
    Ok((file, layout))
}
