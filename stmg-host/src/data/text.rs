//! Text files in UTF-8 or, with a byte order mark, UTF-16.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::limits;
use crate::error::{Error, InFile, Result};

pub(super) const NOT_UNICODE: &str = "is not UTF-8 or UTF-16 text; save it again as UTF-8";

/// The file as UTF-8 without a byte order mark. Other encodings pass through unchanged.
pub(super) fn open(path: &Path) -> Result<impl Read + use<>> {
    let file = File::open(path).in_file(path)?;
    if file.metadata().in_file(path)?.len() > limits::UNPACKED_BYTES {
        let limit = limits::UNPACKED_BYTES >> 30;
        return Err(Error::file(
            path,
            format!("is past the limit of {limit} GiB for text; use NPY"),
        ));
    }
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file))
}

/// The lines that are not blank, trimmed.
pub(super) fn lines(path: &Path) -> Result<Vec<String>> {
    let text = match io::read_to_string(open(path)?) {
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
