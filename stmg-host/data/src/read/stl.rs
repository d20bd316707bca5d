//! The binary version of STL-10: three planes of 96 × 96, column by column, with labels apart.

use stmg_base::error::{InFile, Result};

use super::array::{Array, ArrayHeader, Number};
use super::file::File;
use super::text;
use crate::{Labels, limits};

const SIDE: usize = 96;
const IMAGE_BYTES: u64 = (3 * SIDE * SIDE) as u64;
const STANDARD_NAMES: &str = "airplane bird car cat deer dog horse monkey ship truck";

pub fn array(file: &File) -> Result<Array> {
    let size = file.size()?;
    if !size.is_multiple_of(IMAGE_BYTES) {
        return Err(file.error(format!(
            "is truncated or not STL-10: {size} bytes are not whole images of {IMAGE_BYTES}"
        )));
    }
    let dimensions = [size / IMAGE_BYTES, 3, SIDE as u64, SIDE as u64];
    let layout = ArrayHeader::of(&dimensions, Number::BYTE, 0);
    let layout = ArrayHeader { strides: [1, SIDE, SIDE * SIDE], ..layout.in_file(&file.path)? };
    Array::new(&file.path, file.open()?, layout)
}

/// One byte a label, counted from 1.
pub fn labels(file: &File) -> Result<Labels> {
    let (classes, _) = text::class_names(file, "class_names.txt", STANDARD_NAMES)?;
    limits::array_bytes(&[file.size()?], 1).in_file(&file.path)?;
    let bytes = std::fs::read(file.place()).in_file(&file.path)?;
    let valid = 1..=classes.len();
    if let Some(sample) = bytes.iter().position(|&label| !valid.contains(&label.into())) {
        let (label, last) = (bytes[sample], classes.len());
        return Err(file.error(format!(
            "label {label} of STL-10 sample {sample} is out of the range 1 to {last}"
        )));
    }
    let indices = bytes.iter().map(|&label| u32::from(label) - 1).collect();
    Labels::checked(classes, indices).in_file(&file.path)
}
