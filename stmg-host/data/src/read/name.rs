//! What tells a file's format and label before it is read: its name, and its first bytes.

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

/// A file's name. macOS stores "é" as two code points and other systems as one; both are one name.
/// A name is too short to show its encoding, so bytes that are not UTF-8 are written as in a URL.
pub fn of_name(name: &OsStr) -> String {
    let chunks = name.as_encoded_bytes().utf8_chunks().map(|chunk| {
        composed(chunk.valid())
            + &String::from_iter(chunk.invalid().iter().map(|it| format!("%{it:02X}")))
    });
    chunks.collect()
}

pub fn composed(text: &str) -> String {
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}

/// The first bytes of a file.
pub fn head(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut head = Vec::new();
    fs::File::open(path)?.take(64).read_to_end(&mut head).map(|_| head)
}

/// The last part of a path, as text.
pub fn name(path: &Path) -> String {
    of_name(path.file_name().unwrap_or_default())
}

/// The same without its extension.
pub fn stem(path: &Path) -> String {
    of_name(path.file_stem().unwrap_or_default())
}

pub fn lower_name(path: &Path) -> String {
    name(path).to_lowercase()
}

/// Whether a file's extension is in a list with spaces between.
pub fn has_extension(path: &Path, list: &str) -> bool {
    path.extension().is_some_and(|own| list.split(' ').any(|it| own.eq_ignore_ascii_case(it)))
}
