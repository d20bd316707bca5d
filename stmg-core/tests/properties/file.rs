//! The model file.

use proptest::prelude::*;
use stmg_core::internal::{Draft, File, Section, Tag};
use stmg_core::{Architecture, ChannelScale, Error, Model, Resize, Shape, Stage};

use crate::reference::inference::features;
use crate::reference::matrix;
use crate::specimen::{CLASS_NAMES, Specimen, architectures, features_of, picture};
use crate::support::{Poisoned, Random, assert_close, seeded};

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
    assert_eq!(Model::parse(&edited(&file, 4, 4)).unwrap_err(), Error::NewerFormat(4));
    assert_eq!(Model::parse(&edited(&file, 6, 1)).unwrap_err(), Error::WrongPrecision);
}

#[test]
fn a_wrong_header_with_a_right_checksum_is_refused_or_runs() {
    let (file, mut refused) = (small_file(), 0);
    for (at, value) in (0..128).flat_map(|at| [0, 1, 2, 3, 5, 8, 17, 255].map(|value| (at, value)))
    {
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

/// The same model with these sections.
fn with_sections(file: &[u8], sections: &[Section]) -> Vec<u8> {
    let file = File::parse(file).unwrap();
    let draft = Draft { header: file.header, class_names: &CLASS_NAMES, sections };
    let mut out = vec![0; draft.bytes()];
    draft.write(&mut out, |weights| weights.copy_from(&file)).unwrap();
    out
}

#[test]
fn an_unknown_section_is_skipped_only_if_it_says_so() {
    let (file, picture) = (small_file(), picture(Shape::new(5, 4, 1), 0, &mut Random(0)));
    let with = |tag: &[u8; 4]| with_sections(&file, &[Section { tag: Tag(*tag), bytes: b"later" }]);
    let features = |file: &[u8]| features_of(&Model::parse(file).unwrap(), &picture, 0);
    assert_eq!(features(&with(b"next")), features(&file));
    assert_eq!(File::parse(&with(b"next")).unwrap().section(Tag(*b"next")), Some(&b"later"[..]));
    assert_eq!(Model::parse(&with(b"NEXT")).unwrap_err(), Error::UnknownSection(*b"NEXT"));
    assert_eq!(Model::parse(&with(b"STAG")).unwrap_err(), Error::Damaged("it has a section twice"));
}

#[test]
fn the_weights_start_on_a_cache_line() {
    let bytes = small_file();
    for tag in [Tag::WEIGHTS, Tag::LINEAR] {
        let section = File::parse(&bytes).unwrap().section(tag).unwrap();
        assert_eq!((section.as_ptr().addr() - bytes.as_ptr().addr()) % 64, 0);
    }
}

#[test]
fn each_channel_is_scaled_before_the_stages_and_the_levels() {
    let architecture = Architecture::new(Shape::new(6, 7, 2), &[Stage::new(3, 5)], 3).unwrap();
    let architecture = architecture.with_levels().unwrap();
    let specimen = Specimen::new(architecture, false, &mut Random(1));
    let with = |scales: &[(f32, f32)]| {
        let scales = scales.iter().map(|&(scale, offset)| ChannelScale::new(scale, offset));
        let bytes: Vec<u8> = scales.flat_map(ChannelScale::to_le_bytes).collect();
        with_sections(&specimen.file, &[Section { tag: Tag::SCALES, bytes: &bytes }])
    };
    let picture = picture(architecture.input(), 0, &mut Random(2));
    let scaled =
        matrix([6, 7], |y, x| vec![(picture[y][x][0] - 100.0) / 4.0, picture[y][x][1] * 2.0]);
    let file = with(&[(4.0, 100.0), (0.5, 0.0)]);
    let ours = features_of(&Model::parse(&file).unwrap(), &picture, 0);
    assert_close(&ours, &features(&architecture, &specimen.weights, &scaled), 1e-4, "scaled");
    for wrong in [&[(0.0, 0.0)][..], &[(1.0, f32::NAN)], &[(1.0, 0.0); 3]] {
        assert!(matches!(Model::parse(&with(wrong)), Err(Error::Damaged(_))));
    }
}
