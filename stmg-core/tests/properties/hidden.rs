//! The hidden head matches its reference, and a damaged one is refused.

use proptest::prelude::*;
use stmg_core::internal::Tag;
use stmg_core::internal::hidden::HiddenLayout;
use stmg_core::{Architecture, Backend, Error, Image, Layout, Model, Shape, Stage};

use crate::reference::inference::{features, mirrored};
use crate::reference::{Matrix, hidden};
use crate::specimen::{Specimen, architectures, bytes_of, picture, with_section};
use crate::support::{Poisoned, Random, assert_close, seeded, sizes};

struct Head {
    layers: Vec<Matrix>,
    section: Vec<u8>,
}

fn head(architecture: &Architecture, widths: &[usize], random: &mut Random) -> Head {
    let layout = HiddenLayout::new(architecture, widths).unwrap();
    let shapes = layout.layers().chain([layout.last()]);
    let layers: Vec<_> = shapes
        .map(|it| random.matrix([it.depth() + 1, it.width], 2.0 / (it.depth() as f64).sqrt()))
        .collect();
    let mut section = vec![0; layout.bytes()];
    layout.write(&mut section, |layer, row, column| layers[layer][row][column] as f32);
    Head { layers, section }
}

fn check(architecture: Architecture, widths: &[usize], seed: u64) {
    let (random, vote) = (&mut Random(seed), seed.is_multiple_of(2));
    let plain = Specimen::new(architecture, vote, random);
    let head = head(&architecture, widths, random);
    let picture = picture(architecture.input(), 0, random);
    let [own, other] = [picture.clone(), if vote { mirrored(&picture) } else { picture.clone() }]
        .map(|view| features(&architecture, &plain.weights, &view))
        .map(|features| hidden::scores(&architecture, &features, &head.layers));
    let expected: Vec<_> = own.iter().zip(other).map(|(a, b)| (a + b) / 2.0).collect();

    let file = Poisoned::copy_of(&with_section(&plain.file, Tag::HIDDEN, &head.section), 1);
    let pixels = bytes_of(&picture);
    let image = Image::new(&pixels[..], architecture.input(), Layout::Interleaved).unwrap();
    for backend in Backend::available() {
        let model = Model::parse(&file).unwrap().with_backend(backend);
        let (mut scratch, mut out) = (Poisoned::new(model.scratch_bytes(), 1), [f32::NAN; 3]);
        model.scores(image, &mut scratch, &mut out).unwrap();
        assert_close(&out, &expected, 1e-3, backend);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn scores_match_the_reference(
        architecture in (1..=2usize).prop_flat_map(architectures),
        widths in prop::collection::vec(sizes(65), 1..=3),
        seed: u64,
    ) {
        check(architecture, &widths, seed);
    }
}

#[test]
fn a_grid_wider_than_a_patch_matches_the_reference() {
    let mut stage = Stage::new(2, 5);
    stage.grid = [6, 7];
    check(Architecture::new(Shape::new(14, 15, 1), &[stage], 3).unwrap(), &[9, 70, 4], 0);
}

#[test]
fn a_head_that_does_not_fit_its_section_is_refused() {
    let architecture = Architecture::new(Shape::new(5, 4, 1), &[Stage::new(2, 3)], 3).unwrap();
    let plain = Specimen::new(architecture, false, &mut Random(0));
    let sound = head(&architecture, &[4, 5], &mut Random(1)).section;
    let with_width = |layer: usize, width: u16| {
        [&sound[..2 * layer], &width.to_le_bytes(), &sound[2 * layer + 2..]].concat()
    };
    let cut = [sound[..sound.len() - 4].to_vec(), sound[..8].to_vec()];
    for section in [with_width(0, 0), with_width(0, u16::MAX), with_width(3, 1)].iter().chain(&cut)
    {
        let file = with_section(&plain.file, Tag::HIDDEN, section);
        assert!(matches!(Model::parse(&file), Err(Error::Damaged(_))));
    }
}
