//! The binary version of STL-10: three planes of 96 × 96, column by column, with labels apart.

use std::fs::{self, File};
use std::path::Path;

use super::{Candidate, Part, Parts, lower_name, sibling, with_labels};
use crate::array::{Array, Layout, Number, Order};
use crate::{Dataset, Labels, OpenOptions, text};
use stmg_base::error::{Error, InFile, Result};

const SIDE: usize = 96;
const IMAGE_BYTES: u64 = (3 * SIDE * SIDE) as u64;
const STANDARD_NAMES: &str = "airplane bird car cat deer dog horse monkey ship truck";

/// The files have no header, so only the name tells them from a truncated file of another kind.
pub(super) fn find(candidate: &Candidate) -> Result<Option<Parts>> {
    let is_images = candidate.is_file() && lower_name(candidate.path).ends_with("_x.bin");
    let train = candidate.entry(|name| name == "train_x.bin");
    let train = train.or_else(|| is_images.then(|| candidate.path.into()));
    let test = candidate.entry(|name| name == "test_x.bin");
    let unlabelled = candidate.entry(|name| name == "unlabeled_x.bin");
    let unlabelled =
        unlabelled.map(|file| Part::new(file.clone(), move |options| open(&file, options)));
    let beside = candidate.entries.iter().filter(|file| lower_name(file).ends_with("_y.bin"));
    let beside = beside.cloned().collect();
    Ok(Parts::of(train, test, open).map(|parts| Parts { unlabelled, beside, ..parts }))
}

fn open(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    let file = File::open(path).in_file(path)?;
    let size = file.metadata().in_file(path)?.len();
    if !size.is_multiple_of(IMAGE_BYTES) {
        let cause = format!(
            "is truncated or not STL-10: {size} bytes are not whole images of {IMAGE_BYTES}"
        );
        return Err(Error::file(path, cause));
    }
    let dimensions = [size / IMAGE_BYTES, 3, SIDE as u64, SIDE as u64];
    let layout =
        Layout::of(&dimensions, Number::BYTE, 0, Order::Records { prefix: 0 }).in_file(path)?;
    let layout = Layout { strides: [1, SIDE, SIDE * SIDE], ..layout };
    let dataset = Dataset::new(path, Array::new(path, file, layout)?);
    let labels_name = lower_name(path).replace("_x.bin", "_y.bin");
    with_labels(dataset, sibling(path, |name| name == labels_name), options)
}

/// One byte a label, counted from 1.
pub(super) fn labels(path: &Path) -> Result<Labels> {
    let classes = text::class_names(&path.with_file_name("class_names.txt"), STANDARD_NAMES)?;
    let size = fs::metadata(path).in_file(path)?.len();
    crate::limits::array_bytes(&[size], 1).in_file(path)?;
    let bytes = fs::read(path).in_file(path)?;
    let valid = 1..=classes.len();
    if let Some(sample) = bytes.iter().position(|&label| !valid.contains(&label.into())) {
        let (label, last) = (bytes[sample], classes.len());
        let cause =
            format!("label {label} of STL-10 sample {sample} is out of the range 1 to {last}");
        return Err(Error::file(path, cause));
    }
    Labels::checked(classes, bytes.iter().map(|&label| u32::from(label) - 1).collect())
        .in_file(path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Pixels;
    use crate::testing::{Folder, assert_fails, names, pixels};

    /// Red is the row, green the column, and blue 7.
    fn image() -> Vec<u8> {
        let plane = |value: fn(usize) -> usize| (0..SIDE * SIDE).map(move |at| value(at) as u8);
        plane(|at| at % SIDE).chain(plane(|at| at / SIDE)).chain(plane(|_| 7)).collect()
    }

    #[test]
    fn columns_become_rows_and_labels_count_from_one() {
        let folder = Folder::new();
        folder.write("train_X.bin", image().repeat(2));
        folder.write("train_y.bin", [1, 10]);
        folder.write("test_X.bin", image());
        folder.write("test_y.bin", [8]);
        let splits = folder.splits().unwrap();
        assert_eq!(names(&splits.train), ["airplane", "truck"]);
        assert_eq!(names(&splits.test.unwrap()), ["monkey"]);
        let Pixels::U8(pixels) = pixels(&splits.train) else { panic!() };
        assert_eq!(pixels[(2 * SIDE + 5) * 3..][..3], [2, 5, 7]);
        assert!(folder.open("unlabeled_X.bin", image()).unwrap().labels().is_none());
        assert_eq!(folder.splits().unwrap().unlabelled.unwrap().len(), 1);
    }

    #[test]
    fn is_never_confused_with_cifar() {
        let folder = Folder::new();
        assert_fails(folder.open("train_X.bin", [0; 3073]), &["not STL-10"]);
        assert_fails(folder.open("cut.bin", image()), &["truncated", "train_X.bin"]);
        folder.write("train_y.bin", [0]);
        assert_fails(folder.open("train_X.bin", image()), &["train_y.bin", "label 0"]);
    }
}
