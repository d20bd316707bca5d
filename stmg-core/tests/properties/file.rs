//! The model file.

use proptest::prelude::*;
use stmg_core::internal::File;
use stmg_core::{Architecture, Error, Model, Resize, Shape, Stage};

use crate::reference::matrix;
use crate::specimen::{CLASS_NAMES, Specimen, architectures, features_of, picture};
use crate::support::{Poisoned, Random, seeded};

fn small_file() -> Vec<u8> {
    let architecture = Architecture::new(Shape::new(5, 4, 1), &[Stage::new(2, 3)], 3).unwrap();
    Specimen::new(architecture, false, &mut Random(0)).file
}

/// The file with one byte replaced, and a checksum to match.
fn edited(file: &[u8], at: usize, value: u8) -> Vec<u8> {
    let mut content = file[..file.len() - 4].to_vec();
    content[at] = value;
    content.extend(crc32fast::hash(&content).to_le_bytes());
    content
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn what_is_written_is_read_at_any_alignment(
        architecture in (1..=3usize).prop_flat_map(architectures),
        vote: bool,
        alignment in 0..64usize,
    ) {
        let specimen = Specimen::new(architecture, vote, &mut Random(0));
        let file = Poisoned::copy_of(&specimen.file, alignment);
        let model = Model::parse(&file).unwrap();
        assert_eq!(model.architecture(), &architecture);
        assert_eq!((model.mirror_vote(), model.resize()), (vote, Resize::Crop));
        assert!(model.class_names().eq(CLASS_NAMES));
        assert_eq!(File::parse(&file).unwrap().notes, b"notes");
        for (&slot, expected) in &specimen.weights {
            let tensor = model.tensor(slot);
            assert_eq!(&matrix(tensor.size(), |i, j| f64::from(tensor.get(i, j))), expected);
        }
    }
}

#[test]
fn a_file_of_any_other_length_is_refused() {
    let mut file = small_file();
    for length in 4..file.len() {
        assert_eq!(Model::parse(&file[..length]).unwrap_err(), Error::Damaged("it is truncated"));
    }
    assert!(matches!(Model::parse(&[]), Err(Error::Damaged(_))));
    file.push(0);
    assert!(matches!(Model::parse(&file), Err(Error::Damaged(_))));
}

#[test]
fn any_flipped_bit_is_noticed() {
    let file = small_file();
    for bit in 0..8 * file.len() {
        let mut damaged = file.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(Model::parse(&damaged).is_err(), "bit {bit}");
    }
}

#[test]
fn a_newer_format_or_another_precision_is_named() {
    let file = small_file();
    assert_eq!(Model::parse(&edited(&file, 4, 2)).unwrap_err(), Error::NewerFormat(2));
    assert_eq!(Model::parse(&edited(&file, 6, 1)).unwrap_err(), Error::WrongPrecision);
}

#[test]
fn a_wrong_header_with_a_right_checksum_is_refused_or_runs() {
    let (file, mut refused) = (small_file(), 0);
    for (at, value) in (0..68).flat_map(|at| [0, 1, 2, 3, 5, 8, 17, 255].map(|value| (at, value))) {
        match Model::parse(&edited(&file, at, value)) {
            Ok(model) if model.architecture().input().values() < 10_000 => {
                let picture = picture(model.architecture().input(), 0, &mut Random(0));
                let features = features_of(&model, &picture, 0);
                assert!(features.iter().all(|value| value.is_finite()), "byte {at} = {value}");
            }
            Ok(_) => {}
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 300, "{refused}");
}
