//! Text files in UTF-8 or, with a byte order mark, UTF-16.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::limits;
use stmg_base::error::{Error, InFile, Result};

pub(super) const NOT_UNICODE: &str = "is not UTF-8 or UTF-16 text; save it again as UTF-8";
const BLOCK: u64 = 1 << 20;
/// UTF-16 has fewer zero bytes in a row than this.
const FEWEST_ZEROS: u64 = 4;

/// A text file, without the zero bytes that a logger's card leaves after it.
pub(super) struct Text<'a> {
    path: &'a Path,
    length: u64,
    has_zeros: bool,
}

impl<'a> Text<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let mut file = File::open(path).in_file(path)?;
        let size = file.metadata().in_file(path)?.len();
        let mut length = end_of_last(&mut file, size, |byte| byte != 0).in_file(path)?;
        let has_zeros = size - length >= FEWEST_ZEROS;
        if has_zeros {
            // The power went within the last line.
            length = end_of_last(&mut file, length, |byte| matches!(byte, b'\n' | b'\r'))
                .in_file(path)?;
            let mut mark = [0; 2];
            file.rewind().and_then(|()| file.read_exact(&mut mark)).in_file(path)?;
            length += u64::from(mark == [0xff, 0xfe]);
        } else {
            length = size;
        }
        if length > limits::UNPACKED_BYTES {
            let limit = limits::UNPACKED_BYTES >> 30;
            return Err(Error::file(
                path,
                format!("is past the limit of {limit} GiB for text; use NPY"),
            ));
        }
        Ok(Self { path, length, has_zeros })
    }

    /// As UTF-8 without a byte order mark. Other encodings pass through unchanged.
    pub fn read(&self) -> Result<impl Read + use<>> {
        let file = File::open(self.path).in_file(self.path)?.take(self.length);
        Ok(WithoutZeros(
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file),
        ))
    }

    pub fn warning(&self) -> Option<String> {
        let path = self.path.display();
        self.has_zeros
            .then(|| format!("{path} ends in zero bytes, and is read up to its last whole line"))
    }
}

/// The place after the last byte before `end` that is wanted, or 0.
fn end_of_last(file: &mut File, mut end: u64, is_wanted: impl Fn(u8) -> bool) -> io::Result<u64> {
    let (mut block, mut size) = (Vec::new(), 64);
    while end > 0 {
        let start = end.saturating_sub(size);
        block.resize((end - start) as usize, 0);
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut block)?;
        // This comparison of the whole block is what makes a gigabyte quick.
        let is_uniform = block[1..] == block[..block.len() - 1];
        let searched = if is_uniform { &block[block.len() - 1..] } else { &block[..] };
        if let Some(back) = searched.iter().rev().position(|&byte| is_wanted(byte)) {
            return Ok(end - back as u64);
        }
        (end, size) = (start, BLOCK);
    }
    Ok(0)
}

/// Stops at once where a parser would gather zeros into one vast cell.
struct WithoutZeros<R>(R);

impl<R: Read> Read for WithoutZeros<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(out)?;
        if out[..count].contains(&0) {
            return Err(io::Error::other(
                "has zero bytes within its text: it is damaged, or UTF-16 without a byte order mark",
            ));
        }
        Ok(count)
    }
}

/// The lines that are not blank, trimmed.
pub(super) fn lines(path: &Path) -> Result<Vec<String>> {
    let text = match io::read_to_string(Text::open(path)?.read()?) {
        Err(error) if error.kind() == ErrorKind::InvalidData => Err(Error::file(path, NOT_UNICODE)),
        text => text.in_file(path),
    }?;
    let lines = text.split(['\r', '\n']).map(str::trim);
    Ok(lines.filter(|line| !line.is_empty()).map(String::from).collect())
}

/// The class names in `file` if it exists, or else the words of `standard`.
pub(super) fn class_names(file: &Path, standard: &str) -> Result<Vec<String>> {
    if file.exists() { lines(file) } else { Ok(standard.split(' ').map(String::from).collect()) }
}

/// The first bytes of a text file.
pub fn read_text(path: &Path, bytes: u64) -> Result<String> {
    io::read_to_string(Text::open(path)?.read()?.take(bytes)).in_file(path)
}
