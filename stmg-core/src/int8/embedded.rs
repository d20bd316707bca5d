//! A model that is known at compile time, as `stmg export --format rust` writes it.

use super::parts;
use crate::model::file::{File, Precision, Tag};
use crate::{Backend, Error, Int8Model};

impl<'a> Int8Model<'a> {
    /// The parts of the library that this file needs, for [`Self::embedded`].
    pub const fn parts_of(file: &[u8]) -> u32 {
        let file = or_panic(File::embedded(file));
        parts::of(&file.header.architecture, file.section(Tag::INT8_HIDDEN).is_some())
    }

    /// Reads an exported file at compile time, and links only the code that it needs. `PARTS` is
    /// [`Self::parts_of`] the same file. It trusts the weights, so a file that arrives at run time
    /// is for [`Self::parse`].
    ///
    /// # Panics
    /// If the file is no int8 model, or needs other parts. In a `static`, that does not compile.
    pub const fn embedded<const PARTS: u32>(file: &'a [u8]) -> Self {
        assert!(Self::parts_of(file) & !PARTS == 0, "the model needs other parts");
        let file = &or_panic(File::embedded(file));
        assert!(matches!(file.header.precision, Precision::Int8), "the model is not int8");
        or_panic(Self::of_file::<PARTS>(file, Backend::PORTABLE))
    }
}

const fn or_panic<T: Copy>(result: Result<T, Error>) -> T {
    match result {
        Ok(value) => value,
        Err(Error::UnknownSection([b'T', b'R', b'E', b'E'])) => {
            panic!("the model needs the feature `trees` of stmg-core")
        }
        Err(Error::NewerFormat(_) | Error::UnknownSection(_)) => {
            panic!("the model needs a newer stmg-core")
        }
        Err(_) => panic!("the model's file is damaged: export it again"),
    }
}
