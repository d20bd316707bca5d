//! Text in any encoding, a line at a time.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::LazyLock;

use chardetng::EncodingDetector;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex_lite::Regex;
use stmg_base::error::{InFile, Result};

use super::file::File;
use crate::limits;

/// Stands for a line of noise, such as a serial port gives at another baud rate.
pub const GARBLED: &str = "\u{fffd}";
const BLOCK: usize = 1 << 16;
/// So many blocks that are not ASCII tell the encoding.
const TELLING_BLOCKS: usize = 2;
/// UTF-16 has fewer zero bytes in a row than this.
const FEWEST_ZEROS: u64 = 4;
static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("the pattern is valid"));

/// The first bytes of a file or a pipe, in UTF-8 or, with a byte order mark, UTF-16.
pub fn read_text(path: &Path, bytes: u64) -> Result<String> {
    let file = std::fs::File::open(path).in_file(path)?.take(bytes);
    io::read_to_string(DecodeReaderBytesBuilder::new().strip_bom(true).build(file)).in_file(path)
}

/// A text file, without the zero bytes that a logger's card leaves after it.
#[derive(Clone)]
pub struct Text {
    pub file: File,
    length: u64,
    encoding: &'static Encoding,
    pub ends_in_zeros: bool,
}

impl Text {
    pub fn open(file: &File) -> Result<Self> {
        let (mut bytes, size) = (file.open()?, file.size()?);
        let length = without_zeros(&mut bytes, size).in_file(&file.path)?;
        if length > limits::UNPACKED_BYTES {
            let limit = limits::UNPACKED_BYTES >> 30;
            return Err(file.error(format!("is past the limit of {limit} GiB for text; use NPY")));
        }
        let mut bytes = bytes.take(length);
        let blocks = std::iter::from_fn(|| {
            let mut block = Vec::with_capacity(BLOCK.min(length as usize));
            let read = bytes.by_ref().take(BLOCK as u64).read_to_end(&mut block);
            read.is_ok_and(|count| count > 0).then_some(block)
        });
        let mut detector = EncodingDetector::new();
        for block in blocks.filter(|block| !block.is_ascii()).take(TELLING_BLOCKS) {
            detector.feed(&block, false);
        }
        let encoding = detector.guess(None, true);
        Ok(Self { file: file.clone(), length, encoding, ends_in_zeros: length < size })
    }

    pub fn lines(&self) -> Result<Lines> {
        Ok(self.lines_of(self.file.open()?.take(self.length)))
    }

    /// Those of other bytes in its encoding.
    pub fn lines_of(&self, bytes: impl Read + 'static) -> Lines {
        let mut decoder = DecodeReaderBytesBuilder::new();
        let decoder = decoder.encoding(Some(self.encoding)).bom_override(true).strip_bom(true);
        let text = BufReader::new(Box::new(decoder.build(bytes)) as Box<dyn Read>);
        Lines { text, line: Vec::new(), follows_return: false, number: 0 }
    }

    /// Each line that is not blank, trimmed, with its number.
    pub fn each_line(&self, mut take: impl FnMut(&str) -> Result<(), String>) -> Result<()> {
        let mut lines = self.lines()?;
        while let Some(line) = lines.next().in_file(&self.file.path)? {
            let line = line.trim();
            let taken = match line {
                "" => Ok(()),
                GARBLED => Err("has zero bytes or control codes, and is not text".into()),
                line => take(line),
            };
            taken.map_err(|cause| self.file.error(format!("line {}: {cause}", lines.number)))?;
        }
        Ok(())
    }
}

/// The length up to the last whole line, if the file runs into zeros. It is left at its start.
fn without_zeros(file: &mut std::fs::File, size: u64) -> io::Result<u64> {
    let mut length = end_of_last(file, size, |byte| byte != 0)?;
    if size - length < FEWEST_ZEROS {
        return file.rewind().map(|()| size);
    }
    // The power went within the last line.
    length = end_of_last(file, length, |byte| matches!(byte, b'\n' | b'\r'))?;
    let mut mark = [0; 2];
    file.rewind().and_then(|()| file.read_exact(&mut mark))?;
    file.rewind().map(|()| length + u64::from(mark == [0xff, 0xfe]))
}

/// The place after the last byte before `end` that is wanted, or 0.
fn end_of_last(
    file: &mut std::fs::File,
    mut end: u64,
    is_wanted: impl Fn(u8) -> bool,
) -> io::Result<u64> {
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
        (end, size) = (start, 1 << 20);
    }
    Ok(0)
}

/// Lines that end in any way, without a terminal's colours.
pub struct Lines {
    text: BufReader<Box<dyn Read>>,
    line: Vec<u8>,
    follows_return: bool,
    /// Of the last line, from 1.
    pub number: u64,
}

impl Lines {
    pub fn next(&mut self) -> io::Result<Option<&str>> {
        let (mut has_zeros, mut has_controls) = (false, false);
        self.line.clear();
        loop {
            let block = self.text.fill_buf()?;
            if block.is_empty() && self.line.is_empty() && !has_zeros {
                return Ok(None);
            }
            let plain = block.iter().position(|&byte| byte < b' ' && byte != b'\t');
            let (plain, control) = plain.map_or((block.len(), None), |at| (at, Some(block[at])));
            self.line.extend(&block[..plain]);
            self.text.consume(plain + usize::from(control.is_some()));
            let follows_return =
                std::mem::replace(&mut self.follows_return, control == Some(b'\r'));
            match control {
                Some(b'\n') if follows_return && plain == 0 => {}
                Some(b'\n' | b'\r') => break,
                None if plain == 0 => break,
                Some(0) => has_zeros = true,
                // The end of a file under DOS.
                Some(0x1a) | None => {}
                Some(code) => {
                    self.line.push(code);
                    has_controls = true;
                }
            }
        }
        self.number += 1;
        if has_controls {
            self.line =
                COLOUR.replace_all(&String::from_utf8_lossy(&self.line), "").bytes().collect();
        }
        // In noise, a stray quote would take in the lines below.
        let is_noise =
            has_controls && self.line.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
        Ok(Some(
            str::from_utf8(&self.line).ok().filter(|_| !has_zeros && !is_noise).unwrap_or(GARBLED),
        ))
    }
}

/// The lines that are not blank, trimmed.
pub fn lines(file: &File) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    let keep = |line: &str| {
        lines.push(line.into());
        Ok(())
    };
    Text::open(file)?.each_line(keep).map(|()| lines)
}

/// The class names in the file of this name beside `file`, or else the words of `standard`.
pub fn class_names(file: &File, name: &str, standard: &str) -> Result<(Vec<String>, Option<File>)> {
    match file.siblings(|other| other == name).pop() {
        Some(names) => Ok((lines(&names)?, Some(names))),
        None => Ok((standard.split(' ').map(String::from).collect(), None)),
    }
}
