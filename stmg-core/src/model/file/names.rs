//! Lists of names.

use byteorder::{ByteOrder, LittleEndian as LE};

use crate::Error;
use crate::error::{const_some, require};

/// A list of names: for each, a length and that many bytes of UTF-8. It ends at the first fault.
#[derive(Clone, Copy, Debug)]
pub struct Names<'a>(&'a [u8]);

impl<'a> Names<'a> {
    /// The names in these bytes.
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// Their number, if the bytes are names and nothing else. A chip leaves their UTF-8 to be
    /// checked when they are read, so that a program which reads none saves that code.
    pub const fn whole_count(mut self) -> Option<usize> {
        let mut count = 0;
        while !self.0.is_empty() {
            let name = const_some!(self.next_bytes());
            if !cfg!(target_os = "none") && core::str::from_utf8(name).is_err() {
                return None;
            }
            count += 1;
        }
        Some(count)
    }

    const fn next_bytes(&mut self) -> Option<&'a [u8]> {
        let (&length, after) = const_some!(self.0.split_first_chunk());
        let name;
        (name, self.0) = const_some!(after.split_at_checked(u16::from_le_bytes(length) as usize));
        Some(name)
    }

    /// The size of a list of these names.
    pub fn bytes<'n>(names: impl Iterator<Item = &'n str>) -> usize {
        names.map(|name| 2 + name.len()).sum()
    }
}

impl<'a> Iterator for Names<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        core::str::from_utf8(self.next_bytes()?).ok()
    }
}

/// Writes a list of names to the [`Names::bytes`] bytes of `out`.
pub fn write_names<'n>(
    names: impl Iterator<Item = &'n str>,
    mut out: &mut [u8],
) -> Result<(), Error> {
    for name in names {
        require!(u16::try_from(name.len()).is_ok(), "names", "must be under 64 KiB each");
        let (record, rest) = out.split_at_mut(2 + name.len());
        LE::write_u16(record, name.len() as u16);
        record[2..].copy_from_slice(name.as_bytes());
        out = rest;
    }
    Ok(())
}
