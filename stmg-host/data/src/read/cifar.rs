//! The binary versions of CIFAR-10 and CIFAR-100: label bytes, then three planes of 32 × 32.

use std::ops::Range;
use std::path::PathBuf;

use stmg_base::error::{InFile, Result};
use stmg_core::Shape;

use super::array::{Array, ArrayHeader, Number};
use super::file::File;
use super::text;
use crate::images::Source;
use crate::{Labels, Pixels};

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

/// The images of some files, and their classes.
pub struct Records {
    pub images: Batches,
    pub labels: Labels,
    pub names_file: Option<File>,
}

pub fn is_batch(name: &str) -> bool {
    let number = name.strip_prefix("data_batch_").and_then(|rest| rest.strip_suffix(".bin"));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

pub fn open(files: &[File]) -> Result<Records> {
    let first = &files[0];
    let name = first.lower_name();
    if is_batch(&name) || name == "test_batch.bin" {
        return CIFAR_10.open(files);
    }
    let size = first.size()?;
    match [CIFAR_10, CIFAR_100].map(|variant| size.is_multiple_of(variant.record_bytes())) {
        [true, false] => CIFAR_10.open(files),
        [false, true] => CIFAR_100.open(files),
        // Only the right reading finds valid labels all the way through.
        [true, true] => match (CIFAR_10.open(files), CIFAR_100.open(files)) {
            (Ok(_), Ok(_)) => Err(first.error(
                "could be CIFAR-10 or CIFAR-100; if it is CIFAR-10, name it data_batch_1.bin",
            )),
            (Err(_), Ok(records)) => Ok(records),
            (result, Err(_)) => result,
        },
        [false, false] => Err(first.error(format!(
            "is truncated or of another format: {size} bytes are not whole records of CIFAR-10 \
                 (3073 bytes) or CIFAR-100 (3074), and STL-10 files are named like train_X.bin"
        ))),
    }
}

impl Variant {
    fn record_bytes(&self) -> u64 {
        (self.label_ranges.len() + SHAPE.values()) as u64
    }

    fn open(&self, files: &[File]) -> Result<Records> {
        let (classes, names_file) =
            text::class_names(&files[0], self.names_file, self.standard_names)?;
        let (mut batches, mut indices) = (Vec::new(), Vec::new());
        for file in files {
            let array = self.records(file)?;
            indices.extend(self.classes_of(&array.prefixes()?, classes.len()).in_file(&file.path)?);
            batches.push((file.path.clone(), array));
        }
        let named_in = &names_file.as_ref().unwrap_or(&files[0]).path;
        let labels = Labels::checked(classes, indices).in_file(named_in)?;
        Ok(Records { images: Batches(batches), labels, names_file })
    }

    fn records(&self, file: &File) -> Result<Array> {
        let (size, record, title) = (file.size()?, self.record_bytes(), self.title);
        if !size.is_multiple_of(record) {
            return Err(file.error(format!(
                "is truncated or not {title}: {size} bytes are not whole records of {record}"
            )));
        }
        let layout = ArrayHeader::of(&[size / record, 3, 32, 32], Number::BYTE, 0);
        let layout = ArrayHeader { prefix: self.label_ranges.len(), ..layout.in_file(&file.path)? };
        Array::new(&file.path, file.open()?, layout)
    }

    /// Checks the label bytes. A file of names may list more or fewer classes than the standard.
    fn classes_of(&self, label_bytes: &[u8], classes: usize) -> Result<Vec<u32>, String> {
        let mut ranges: Vec<usize> = self.label_ranges.iter().map(|&range| range.into()).collect();
        let last = ranges.len() - 1;
        ranges[last] = classes;
        for (at, (&label, &range)) in label_bytes.iter().zip(ranges.iter().cycle()).enumerate() {
            if usize::from(label) >= range {
                let (title, record) = (self.title, at / ranges.len());
                return Err(format!(
                    "label {label} of {title} record {record} is out of range for {range} classes"
                ));
            }
        }
        Ok(label_bytes.chunks(ranges.len()).map(|labels| labels[last].into()).collect())
    }
}

/// Several files, read as one.
pub struct Batches(Vec<(PathBuf, Array)>);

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
