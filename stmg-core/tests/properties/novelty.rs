//! The novelty head matches its reference, and gives the class of the plain pass beside it.

use proptest::prelude::*;
use stmg_core::internal::Tag;
use stmg_core::internal::novelty::NoveltyLayout;
use stmg_core::{Architecture, Backend, Error, Image, Int8Model, Layout, Model, Shape, Stage};

use crate::int8::{self, Values, draw};
use crate::reference::novelty::{Normal, distances, float_distance, int8_distance};
use crate::specimen::{self, Specimen, architectures, with_section};
use crate::support::{Poisoned, Random, assert_close, seeded};

fn layout(model: &Architecture, random: &mut Random) -> NoveltyLayout {
    let features = model.features();
    let mut up_to = |most: usize| draw(Values::Ordinary, [1, most as i64], random) as usize;
    let rows = up_to(features.min(3));
    let grid = [rows, up_to((features / rows).min(4))];
    let places = grid[0] * grid[1];
    let width = up_to((features / places).min(70));
    let first = up_to(features - places * width + 1) - 1;
    let (modes, directions, worst) = (up_to(3), up_to(4) - 1, up_to(places));
    let (is_shared, span) = (up_to(2) == 1, places * (width + 1));
    let is_painted = model.classes() == 0
        && span <= features
        && model.level_features() <= places * width
        && up_to(3) > 1;
    let first = if is_painted { features - span } else { first };
    NoveltyLayout { first, width, grid, modes, directions, worst, is_shared, is_painted }
}

/// `value` is asked for a mean (0), a gain (1), a pull (2) or a weight (3).
fn normals<T>(layout: &NoveltyLayout, mut value: impl FnMut(usize) -> T) -> Vec<Normal<T>> {
    let mut normal = |index: usize| {
        let [means, gains] = [0, 1].map(|kind| (0..layout.width).map(|_| value(kind)).collect());
        let direction = |_| (value(2), (0..layout.width).map(|_| value(3)).collect());
        let directions = (0..layout.directions).map(direction).collect();
        Normal { shift: [12, 0, 30][index % 3], means, gains, directions }
    };
    (0..layout.normals()).map(&mut normal).collect()
}

/// Each value of a normal, after its kind.
fn in_order<T: Copy>(normal: &Normal<T>) -> Vec<(usize, T)> {
    let mut values: Vec<_> = normal.means.iter().map(|&mean| (0, mean)).collect();
    values.extend(normal.gains.iter().map(|&gain| (1, gain)));
    for (pull, weights) in &normal.directions {
        values.push((2, *pull));
        values.extend(weights.iter().map(|&weight| (3, weight)));
    }
    values
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn floats_match_the_reference(shape in (1..=2usize).prop_flat_map(architectures), seed: u64) {
        let random = &mut Random(seed);
        let architecture = shape.with_classes(seed as usize % 2 * 3).unwrap();
        let plain = Specimen::new(architecture, seed & 2 == 0, random);
        let layout = layout(&architecture, random);
        let normals = normals(&layout, |_| random.between(-0.5, 0.5));
        let values = normals.iter().flat_map(in_order).map(|(_, value)| value as f32);
        let mut head = layout.head(8_f32.to_le_bytes()).to_vec();
        head.extend(values.chain(layout.is_painted.then_some(0.75)).flat_map(f32::to_le_bytes));
        let file = Poisoned::copy_of(&with_section(&plain.file, Tag::NOVELTY, &head), 1);

        let picture = specimen::picture(architecture.input(), 0, random);
        let pixels = specimen::bytes_of(&picture);
        let image = Image::new(&pixels[..], architecture.input(), Layout::Interleaved).unwrap();
        for backend in Backend::available() {
            let model = Model::parse(&file).unwrap().with_backend(backend);
            let features = specimen::features_of(&model, &picture, 0);
            let features: Vec<f64> = features.into_iter().map(f64::from).collect();
            let (places, total) = distances(&layout, &normals, (&features, architecture.level_features()), float_distance, |it| 0.75 * it.max(0.0));
            let (mut scratch, mut map) = (Poisoned::new(model.scratch_bytes(), 3), vec![0.0; places.len()]);
            let found = model.heat_map(image, &mut scratch, &mut map).unwrap();
            let scaled: Vec<_> = places.iter().map(|at| at * layout.worst as f64 / 8.0).collect();
            assert_close(&map, &scaled, 1e-4, "heat map");
            assert_close(&[found.novelty], &[total / 8.0], 1e-4, "novelty");
            assert_eq!(found.unknown, found.novelty > 1.0);
            assert_eq!(model.classify(image, &mut scratch), answer(found));
            assert!(matches!(model.assess(image, &mut scratch[1..]), Err(Error::Storage { .. })));
        }
    }

    #[test]
    fn integers_give_the_bits_of_the_reference(
        shape in (1..=2usize).prop_flat_map(architectures),
        seed: u64,
    ) {
        let random = &mut Random(seed);
        let architecture = shape.with_classes(seed as usize % 2 * 3).unwrap();
        let plain = int8::Specimen::new(architecture, Values::Ordinary, random).file();
        let pixels = specimen::bytes_of(&specimen::picture(architecture.input(), 0, random));
        let image = Image::new(&pixels[..], architecture.input(), Layout::Interleaved).unwrap();
        let (model, mut features) = (Int8Model::parse(&plain).unwrap(), vec![0; architecture.features()]);
        model.features(image, &mut vec![0; model.scratch_bytes()], &mut features).unwrap();
        let features: Vec<i64> = features.into_iter().map(i64::from).collect();

        let ordinary = [[0, 3000], [0, 2000], [-(1 << 21), 1 << 21], [-128, 127]];
        let extreme = [[-32_768, 32_767], [-32_768, 32_767], [-(1 << 31), (1 << 31) - 1], [-128, 127]];
        for (values, ranges) in [(Values::Ordinary, ordinary), (Values::Extreme, extreme)] {
            let layout = layout(&architecture, random);
            let normals = normals(&layout, |kind| draw(values, ranges[kind], random));
            let (gain, levels) = (draw(values, [0, 65_535], random), architecture.level_features());
            let (places, total) = distances(&layout, &normals, (&features, levels), int8_distance, |it| it.max(0) * gain / 512);
            let threshold = (total as i32 - (seed >> 1 & 1) as i32).max(1);
            let mut head = layout.head(threshold.to_le_bytes()).to_vec();
            for normal in &normals {
                head.extend([normal.shift as u8, 0]);
                for (kind, value) in in_order(normal) {
                    head.extend(&value.to_le_bytes()[..[2, 2, 4, 1][kind]]);
                }
            }
            head.extend(&gain.to_le_bytes()[..4 * usize::from(layout.is_painted)]);
            let file = Poisoned::copy_of(&with_section(&plain, Tag::NOVELTY, &head), 1);
            let model = Int8Model::parse(&file).unwrap();
            for model in [model, model.with_scalars()] {
                let (mut scratch, mut map) = (Poisoned::new(model.scratch_bytes(), 3), vec![0.0; places.len()]);
                assert_eq!(i64::from(model.novelty_total(image, &mut scratch).unwrap()), total);
                let found = model.heat_map(image, &mut scratch, &mut map).unwrap();
                let scaled = |at: &i64| (at * layout.worst as i64) as f32 / threshold as f32;
                assert_eq!(map, places.iter().map(scaled).collect::<Vec<_>>());
                assert_eq!(found.unknown, total > threshold.into());
                assert_eq!(model.classify(image, &mut scratch), answer(found));
            }
        }
    }
}

#[test]
fn an_impossible_head_is_refused_and_a_missing_one_named() {
    let architecture = Architecture::new(Shape::new(6, 6, 1), &[Stage::new(3, 2)], 0).unwrap();
    let plain = Specimen::new(architecture, false, &mut Random(1));
    let opens = |layout: NoveltyLayout, threshold: f32, normal_bytes: usize| {
        let head = [&layout.head(threshold.to_le_bytes())[..], &vec![0; normal_bytes]].concat();
        Model::parse(&with_section(&plain.file, Tag::NOVELTY, &head)).is_ok()
    };
    let good = NoveltyLayout::single(8, 0);
    assert!(opens(good, 1.0, 64));
    assert!(!opens(good, 1.0, 60) && !opens(NoveltyLayout { first: 1, ..good }, 1.0, 64));
    let painted = |width| NoveltyLayout { is_painted: true, ..NoveltyLayout::single(width, 0) };
    assert!(
        opens(painted(7), 1.0, 60) && !opens(painted(6), 1.0, 52) && !opens(painted(8), 1.0, 68)
    );
    assert!(!opens(NoveltyLayout { worst: 2, ..good }, 1.0, 64));
    assert!(!opens(NoveltyLayout { modes: 0, ..good }, 1.0, 0));
    assert!([0.0, -1.0, f32::NAN, f32::INFINITY].iter().all(|&wrong| !opens(good, wrong, 64)));
    let image = Image::new(&[0_u8; 36][..], architecture.input(), Layout::Interleaved).unwrap();
    assert_eq!(plain.model().assess(image, &mut [0; 9000]), Err(Error::NoNovelty));
}

/// What `classify` must say of a sample with this assessment.
fn answer(found: stmg_core::Assessment) -> Result<stmg_core::Prediction, Error> {
    let best = found.prediction.ok_or(Error::NoClassifier)?;
    if found.unknown { Err(Error::Unknown) } else { Ok(best) }
}
