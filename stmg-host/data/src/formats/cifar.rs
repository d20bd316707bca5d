//! The binary versions of CIFAR-10 and CIFAR-100: label bytes, then three planes of 32 × 32.

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};

use stmg_core::Shape;

use super::{Candidate, Part, Parts, lower_name, photos, with_labels};
use crate::array::{Array, Layout, Number, Order};
use crate::dataset::Source;
use crate::{Dataset, Labels, Pixels, text};
use stmg_base::error::{Error, InFile, Result};

const SHAPE: Shape = Shape::new(32, 32, 3);

struct Variant {
    title: &'static str,
    /// How many values each label byte has. The last byte is the class.
    label_ranges: &'static [u8],
    names_file: &'static str,
    standard_names: &'static str,
}

const CIFAR_10: Variant = Variant {
    title: "CIFAR-10",
    label_ranges: &[10],
    names_file: "batches.meta.txt",
    standard_names: "airplane automobile bird cat deer dog frog horse ship truck",
};

const CIFAR_100: Variant = Variant {
    title: "CIFAR-100",
    label_ranges: &[20, 100],
    names_file: "fine_label_names.txt",
    standard_names: "apple aquarium_fish baby bear beaver bed bee beetle bicycle bottle bowl boy \
        bridge bus butterfly camel can castle caterpillar cattle chair chimpanzee clock cloud \
        cockroach couch crab crocodile cup dinosaur dolphin elephant flatfish forest fox girl \
        hamster house kangaroo keyboard lamp lawn_mower leopard lion lizard lobster man \
        maple_tree motorcycle mountain mouse mushroom oak_tree orange orchid otter palm_tree pear \
        pickup_truck pine_tree plain plate poppy porcupine possum rabbit raccoon ray road rocket \
        rose sea seal shark shrew skunk skyscraper snail snake spider squirrel streetcar \
        sunflower sweet_pepper table tank telephone television tiger tractor train trout tulip \
        turtle wardrobe whale willow_tree wolf woman worm",
};

pub(super) fn find(candidate: &Candidate) -> Result<Option<Parts>> {
    let (train, test) = if candidate.is_file() {
        let is_records =
            lower_name(candidate.path).ends_with(".bin") && !photos::is_image(candidate.path);
        (is_records.then(|| vec![candidate.path.into()]), None)
    } else {
        let batches = candidate.entries.iter().filter(|entry| is_batch(&lower_name(entry)));
        let batches = Some(batches.cloned().collect::<Vec<_>>()).filter(|files| !files.is_empty());
        let named = |wanted: &str| candidate.entry(|name| name == wanted).map(|file| vec![file]);
        (
            batches.or_else(|| named("train.bin")),
            named("test_batch.bin").or_else(|| named("test.bin")),
        )
    };
    let part = |files: Vec<PathBuf>| {
        Part::new(place(&files).into(), move |options| with_labels(open(&files)?, None, options))
    };
    Ok(Parts { train: train.map(part), test: test.map(part), ..Parts::default() }.if_any())
}

/// The one file, or the folder of several.
fn place(files: &[PathBuf]) -> &Path {
    match files {
        [file] => file,
        _ => files[0].parent().unwrap_or(&files[0]),
    }
}

fn is_batch(name: &str) -> bool {
    let number = name.strip_prefix("data_batch_").and_then(|rest| rest.strip_suffix(".bin"));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

fn open(files: &[PathBuf]) -> Result<Dataset> {
    let first = &files[0];
    let name = lower_name(first);
    if is_batch(&name) || name == "test_batch.bin" {
        return CIFAR_10.open(files);
    }
    let size = fs::metadata(first).in_file(first)?.len();
    match [CIFAR_10, CIFAR_100].map(|variant| size.is_multiple_of(variant.record_bytes())) {
        [true, false] => CIFAR_10.open(files),
        [false, true] => CIFAR_100.open(files),
        // Only the right reading finds valid labels all the way through.
        [true, true] => match (CIFAR_10.open(files), CIFAR_100.open(files)) {
            (Ok(_), Ok(_)) => Err(Error::file(
                first,
                "could be CIFAR-10 or CIFAR-100; if it is CIFAR-10, name it data_batch_1.bin",
            )),
            (Err(_), Ok(dataset)) => Ok(dataset),
            (result, Err(_)) => result,
        },
        [false, false] => Err(Error::file(
            first,
            format!(
                "is truncated or of another format: {size} bytes are not whole records of CIFAR-10 \
                 (3073 bytes) or CIFAR-100 (3074), and STL-10 files are named like train_X.bin"
            ),
        )),
    }
}

impl Variant {
    fn record_bytes(&self) -> u64 {
        (self.label_ranges.len() + SHAPE.values()) as u64
    }

    fn open(&self, files: &[PathBuf]) -> Result<Dataset> {
        let names_file = files[0].with_file_name(self.names_file);
        let classes = text::class_names(&names_file, self.standard_names)?;
        let (mut batches, mut indices) = (Vec::new(), Vec::new());
        for file in files {
            let array = self.records(file)?;
            indices.extend(self.classes_of(&array.prefixes()?, classes.len()).in_file(file)?);
            batches.push((file.clone(), array));
        }
        let path = place(files);
        let labels = Labels::checked(classes, indices).in_file(&names_file)?;
        let mut dataset = Dataset::new(path, Batches(batches));
        dataset.is_cifar = true;
        dataset.add_files(files.iter().chain([&names_file]));
        dataset.labelled(labels, path)
    }

    fn records(&self, path: &Path) -> Result<Array> {
        let file = File::open(path).in_file(path)?;
        let (size, record) = (file.metadata().in_file(path)?.len(), self.record_bytes());
        if !size.is_multiple_of(record) {
            let title = self.title;
            let cause = format!(
                "is truncated or not {title}: {size} bytes are not whole records of {record}"
            );
            return Err(Error::file(path, cause));
        }
        let order = Order::Records { prefix: self.label_ranges.len() };
        let layout = Layout::of(&[size / record, 3, 32, 32], Number::BYTE, 0, order);
        Array::new(path, file, layout.in_file(path)?)
    }

    /// Checks the label bytes. A file of names may list more or fewer classes than the standard.
    fn classes_of(&self, label_bytes: &[u8], classes: usize) -> Result<Vec<u32>, String> {
        let mut ranges: Vec<usize> = self.label_ranges.iter().map(|&range| range.into()).collect();
        let last = ranges.len() - 1;
        ranges[last] = classes;
        for (record, labels) in label_bytes.chunks(ranges.len()).enumerate() {
            if let Some((label, range)) =
                labels.iter().zip(&ranges).find(|&(&l, &r)| usize::from(l) >= r)
            {
                let title = self.title;
                return Err(format!(
                    "label {label} of {title} record {record} is out of range for {range} classes"
                ));
            }
        }
        Ok(label_bytes.chunks(ranges.len()).map(|labels| labels[last].into()).collect())
    }
}

/// Several files, read as one.
struct Batches(Vec<(PathBuf, Array)>);

impl Source for Batches {
    fn shape(&self) -> Shape {
        SHAPE
    }

    fn len(&self) -> usize {
        self.0.iter().map(|(_, array)| array.len()).sum()
    }

    fn read(&self, range: Range<usize>) -> Result<Pixels> {
        let mut pixels = Vec::with_capacity(range.len() * SHAPE.values());
        let mut first = 0;
        for (_, array) in &self.0 {
            let within = |index: usize| index.saturating_sub(first).min(array.len());
            pixels.extend(array.bytes(within(range.start)..within(range.end))?);
            first += array.len();
        }
        Ok(Pixels::U8(pixels))
    }

    fn name(&self, mut index: usize) -> Option<String> {
        for (path, array) in &self.0 {
            if index < array.len() {
                return Some(format!("{}#{index}", path.display()));
            }
            index -= array.len();
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Folder, assert_fails, names};
    use crate::{OpenOptions, open_test};

    /// Red is 200 plus the column, green 100 plus the row, and blue 30 plus the class.
    fn record(labels: &[u8]) -> Vec<u8> {
        let red = (0..1024).map(|at| 200 + (at % 32) as u8);
        let green = (0..1024).map(|at| 100 + (at / 32) as u8);
        let blue = [30 + labels[labels.len() - 1]; 1024];
        labels.iter().copied().chain(red).chain(green).chain(blue).collect()
    }

    #[test]
    fn a_folder_joins_its_batches_and_interleaves_the_planes() {
        let folder = Folder::new();
        folder.write("data_batch_1.bin", [record(&[0]), record(&[3])].concat());
        folder.write("data_batch_2.bin", [record(&[9]), record(&[1])].concat());
        let splits = folder.splits().unwrap();
        assert!(splits.test.is_none());
        assert_eq!(names(&splits.train), ["airplane", "cat", "truck", "automobile"]);
        assert!(splits.train.sample_name(3).ends_with("data_batch_2.bin#1"));
        let Pixels::U8(pixels) = splits.train.read(1..3).unwrap().pixels else { panic!() };
        assert_eq!(pixels.len(), 2 * 3072);
        assert_eq!(pixels[(2 * 32 + 5) * 3..][..3], [205, 102, 33]);
        assert_eq!(pixels[3072..][..3], [200, 100, 39]);
        assert_fails(splits.train.read(3..5), &["out of range"]);
    }

    #[test]
    fn names_come_from_the_file_beside_the_records() {
        let folder = Folder::new();
        folder.write("batches.meta.txt", "\u{feff}on\r\noff\r\n\r\n");
        assert_eq!(names(&folder.open("test_batch.bin", record(&[1])).unwrap()), ["off"]);
        assert_eq!(names(&open_test(folder.path(), &OpenOptions::default()).unwrap()), ["off"]);
        assert_fails(folder.splits(), &["test split only"]);
    }

    #[test]
    fn cifar_100_has_its_fine_classes() {
        let folder = Folder::new();
        folder.write("train.bin", [record(&[4, 0]), record(&[13, 99])].concat());
        folder.write("test.bin", record(&[1, 30]));
        let splits = folder.splits().unwrap();
        assert_eq!(names(&splits.train), ["apple", "worm"]);
        assert_eq!(names(&splits.test.unwrap()), ["dolphin"]);
    }

    #[test]
    fn a_size_that_suits_both_is_settled_by_the_labels() {
        let folder = Folder::new();
        assert_eq!(folder.open("a.bin", record(&[3]).repeat(3074)).unwrap().len(), 3074);
        assert_eq!(folder.open("a.bin", record(&[3, 3]).repeat(3073)).unwrap().len(), 3073);
        assert_fails(folder.open("a.bin", vec![0; 3073 * 3074]), &["CIFAR-10 or CIFAR-100"]);
    }

    #[test]
    fn damage_is_named() {
        let folder = Folder::new();
        assert_fails(folder.open("a.bin", []), &["a.bin", "empty"]);
        assert_fails(folder.open("a.bin", &record(&[1])[..3000]), &["a.bin", "truncated"]);
        assert_fails(
            folder.open("a.bin", [record(&[1]), record(&[10])].concat()),
            &["label 10", "record 1"],
        );
        assert_fails(folder.open("data_batch_1.bin", record(&[1, 1])), &["not CIFAR-10"]);
        folder.write("data_batch_1.bin", []);
        assert_fails(folder.splits(), &["data_batch_1.bin", "empty"]);
    }
}
