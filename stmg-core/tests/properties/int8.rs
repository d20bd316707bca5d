//! Int8 models give the reference's bits on every back end, whatever their weights and input.

use proptest::prelude::*;
use stmg_core::internal::hidden::{HiddenLayer, HiddenLayout, HiddenTable};
use stmg_core::internal::int8::{Linear, Products, Requantisations, Table, write_weights};
use stmg_core::internal::{Draft, Geometry, Header, Precision, Section, Tag};
use stmg_core::{
    Activation, Architecture, Backend, ChannelScale, Error, Image, Int8Model, Layout, Model,
};
use stmg_core::{Resize, Shape, Stage};

use crate::instructions::{EXECUTED, modelled};
use crate::reference::hidden::{self, Int8Layer};
use crate::reference::int8::{self as reference, Map, Requantisation, Tables};
use crate::reference::matrix;
use crate::specimen::{self, CLASS_NAMES, architectures};
use crate::support::{Poisoned, Random, seeded, sizes};

const SCALE: ChannelScale = ChannelScale::new(0.5, -3.0);
const SCORE_SHIFT: u32 = 3;
const CLASS_BIAS: [i32; 3] = [-70_000, 9, i32::MAX];

#[derive(Clone, Copy, PartialEq)]
pub enum Values {
    /// Of sizes that seldom saturate, so that every low bit shows in the result.
    Ordinary,
    /// At one end or the other of what a file may hold.
    Extreme,
}

pub fn draw(values: Values, [low, high]: [i64; 2], random: &mut Random) -> i64 {
    match values {
        Values::Ordinary => {
            (random.between(low as f64, high as f64 + 1.0).floor() as i64).min(high)
        }
        Values::Extreme => [low, high][usize::from(random.between(0.0, 1.0) < 0.5)],
    }
}

fn tables(geometry: &Geometry, classes: usize, values: Values, random: &mut Random) -> Tables {
    let (contrast, column) = (geometry.stage.contrast_epsilon.is_some(), geometry.cells[1] as i64);
    let range = |name| match (name, values) {
        (Table::Filters | Table::Classifier | Table::Projection, _) => [-128, 127],
        (Table::ColumnMix, _) => [-32_767 / column, 32_767 / column],
        (Table::RowMix, _) => [-2047, 2047],
        (Table::Epsilon, Values::Ordinary) => [1, 5000],
        (Table::ResponseShift, Values::Ordinary) if contrast => [11, 14],
        (Table::ResponseShift, Values::Ordinary) => [0, 7],
        (Table::CellShift | Table::MixShift, Values::Ordinary) => [11, 15],
        (Table::ProjectionShift, Values::Ordinary) => [5, 10],
        (Table::Slope, Values::Ordinary) => [1, 300],
        (_, Values::Ordinary) => [-3000, 5000],
        (Table::Epsilon, _) => [1, 1 << 60],
        (Table::ProjectionBias, _) => [1 - (1 << 30), (1 << 30) - 1],
        _ if name.width() == 1 => [0, 30],
        _ => [-32_768, 32_767],
    };
    let mut fill = |name: Table| {
        matrix(name.size(geometry, classes), |_, _| draw(values, range(name), random))
    };
    let mut tables: Tables = Table::ALL.into_iter().map(|name| (name, fill(name))).collect();
    if contrast {
        let filters = tables.get_mut(&Table::Filters).unwrap();
        for filter in 0..geometry.stage.filters {
            let mut excess: i64 = filters.iter().map(|row| row[filter]).sum();
            for row in &mut *filters {
                let lowered = (row[filter] - excess).clamp(-128, 127);
                (excess, row[filter]) = (excess - (row[filter] - lowered), lowered);
            }
        }
    }
    tables
}

pub struct Specimen {
    architecture: Architecture,
    mirror_vote: bool,
    stages: Vec<Tables>,
    /// Each stage's, in a file of version 3.
    stored: Option<Vec<Requantisation>>,
    /// Classes × level features.
    level_weights: Vec<Vec<i32>>,
    /// Those of a hidden head, and the one that gives its scores.
    layers: Vec<Int8Layer>,
}

impl Specimen {
    pub fn new(architecture: Architecture, values: Values, random: &mut Random) -> Self {
        let stage = |geometry| tables(&geometry, architecture.classes(), values, random);
        let stages = architecture.geometries().map(stage).collect();
        let size = [architecture.classes(), architecture.level_features()];
        let level_weights = matrix(size, |_, _| draw(values, [-9000, 9000], random) as i32);
        let mirror_vote = random.between(0.0, 1.0) < 0.3;
        Self { architecture, mirror_vote, stages, stored: None, level_weights, layers: Vec::new() }
    }

    /// With limits of a byte, or just past one, or as wide as can be.
    fn requantised(self, values: Values, random: &mut Random) -> Self {
        let range = if values == Values::Extreme { [-32_768, 32_767] } else { [64, 4000] };
        let own = |(index, stage): (usize, &Stage)| {
            let next = (stage.projection > 0).then(|| self.architecture.geometry(index + 1));
            let limits = [127, 127, 128, next.as_ref().map_or(0, reference::input_limit)];
            let limit = limits[draw(Values::Ordinary, [0, 3], random) as usize];
            (limit, (0..stage.projection).map(|_| draw(values, range, random)).collect())
        };
        Self {
            stored: Some(self.architecture.stages().iter().enumerate().map(own).collect()),
            ..self
        }
    }

    fn requantisation_section(&self) -> Option<Vec<u8>> {
        let (stored, tree) = (self.stored.as_ref()?, self.architecture.tree());
        let mut bytes = vec![0; Requantisations::bytes(tree)];
        let multiplier = |stage: usize, channel: usize| stored[stage].1[channel] as i16;
        Requantisations::write(tree, &mut bytes, |stage| stored[stage].0 as i32, multiplier);
        Some(bytes)
    }

    fn with_hidden_head(self, widths: &[usize], values: Values, random: &mut Random) -> Self {
        let layout = HiddenLayout::new(&self.architecture, widths).unwrap();
        let [halves, shifts] = match values {
            Values::Ordinary => [[-1000, 3000], [7, 10]],
            Values::Extreme => [[-32_768, 32_767], [-128, 127]],
        };
        let layer = |shape: HiddenLayer| {
            let mut each =
                |range| (0..shape.channels).map(|_| draw(values, range, random)).collect();
            let (gains, biases, shifts) = (each(halves), each(halves), each(shifts));
            let weights =
                matrix([shape.depth(), shape.width], |_, _| draw(values, [-128, 127], random));
            Int8Layer { gains, biases, shifts, weights }
        };
        let layers = layout.layers().chain([layout.last()]).map(layer).collect();
        Self { layers, level_weights: Vec::new(), ..self }
    }

    fn hidden_section(&self) -> Option<Vec<u8>> {
        let widths: Vec<_> = self.layers.iter().skip(1).map(|layer| layer.gains.len()).collect();
        let layout = HiddenLayout::new(&self.architecture, &widths).ok()?;
        let mut section = vec![0; layout.int8_bytes()];
        layout.write_int8(&mut section, |table, layer, row, column| match table {
            HiddenTable::Gain => self.layers[layer].gains[row],
            HiddenTable::Bias => self.layers[layer].biases[row],
            HiddenTable::Shift => self.layers[layer].shifts[row],
            HiddenTable::Weights => self.layers[layer].weights[row][column],
        });
        Some(section)
    }

    pub fn file(&self) -> Vec<u8> {
        let Self { architecture, mirror_vote, ref stages, .. } = *self;
        let (precision, resize, classes) = (Precision::Int8, Resize::None, architecture.classes());
        let (scale, hidden) = (SCALE.to_le_bytes(), self.hidden_section());
        let mut sections = vec![Section { tag: Tag::SCALES, bytes: &scale }];
        sections.extend(hidden.as_ref().map(|bytes| Section { tag: Tag::INT8_HIDDEN, bytes }));
        let limits = self.requantisation_section();
        sections.extend(limits.as_ref().map(|bytes| Section { tag: Tag::REQUANTISATION, bytes }));
        let draft = Draft {
            header: Header { architecture, precision, mirror_vote, resize },
            class_names: &CLASS_NAMES[..classes],
            sections: &sections,
        };
        let value = |stage: usize, name, row: usize, at: usize| stages[stage][&name][row][at];
        let mut file = vec![0; draft.bytes()];
        let (bias, level_weights) = (&CLASS_BIAS[..classes], &self.level_weights.concat());
        let head = &Linear { score_scale: 1e-3, score_shift: SCORE_SHIFT, bias, level_weights };
        draft.write(&mut file, |out| write_weights(&architecture, out, head, value)).unwrap();
        file
    }

    fn picture(&self, values: Values, random: &mut Random) -> Map {
        let Shape { height, width, channels } = self.architecture.input();
        matrix([height, width], |_, _| {
            (0..channels).map(|_| draw(values, [0, 255], random)).collect()
        })
    }

    /// Returns the features.
    fn assert_matches_reference(&self, picture: &Map, alignment: usize) -> Vec<i64> {
        let mut views = vec![picture.clone()];
        if self.mirror_vote {
            views.push(picture.iter().map(|row| row.iter().rev().cloned().collect()).collect());
        }
        let features = |view| {
            reference::features(&self.architecture, &self.stages, self.stored.as_deref(), view)
        };
        let views: Vec<_> = views.iter().map(features).collect();
        let score = |class: usize| {
            let sums = views.iter().map(|view| {
                if !self.layers.is_empty() {
                    return hidden::sums(&self.architecture, &view.concat(), &self.layers)[class];
                }
                let levels = view[self.stages.len()].iter().zip(&self.level_weights[class]);
                let levels: i64 = levels.map(|(level, &weight)| level * i64::from(weight)).sum();
                reference::class_sum(&self.stages, view, class) + levels
            });
            let score = sums.sum::<i64>().div_euclid((views.len() as i64) << SCORE_SHIFT);
            (score + i64::from(CLASS_BIAS[class])).clamp(i32::MIN.into(), i32::MAX.into()) as i32
        };
        let (features, scores) = (views[0].concat(), [0, 1, 2].map(score));

        let (file, pixels) = (Poisoned::copy_of(&self.file(), alignment), bytes_of(picture));
        let model = Int8Model::parse(&file).unwrap();
        let image =
            Image::new(&pixels[..], self.architecture.input(), Layout::Interleaved).unwrap();
        let check = |name: &str, model: Int8Model| {
            let mut scratch = Poisoned::new(model.scratch_bytes(), alignment + 1);
            let (mut our_features, mut our_scores) = (vec![-1; features.len()], [0; 3]);
            model.features(image, &mut scratch, &mut our_features).unwrap();
            model.scores(image, &mut scratch, &mut our_scores).unwrap();
            let wrong = our_features.iter().zip(&features).position(|(&a, &b)| i64::from(a) != b);
            assert_eq!((wrong, our_scores), (None, scores), "{name}");
            let best = scores.iter().position(|score| Some(score) == scores.iter().max());
            assert_eq!(Some(model.classify(image, &mut scratch).unwrap().class), best, "{name}");
        };
        check("scalars", model.with_scalars());
        Backend::available().for_each(|to| check(to.name(), model.with_backend(to)));
        let real = Backend::available().map(|to| (to.name(), Products::of(to)));
        for (name, products) in real.chain(modelled()) {
            let mut filters = Poisoned::new(model.prepared_bytes(&products), alignment);
            model.write_prepared(&products, &mut filters).unwrap();
            check(&format!("{name}, prepared"), model.with_prepared(&products, &filters).unwrap());
        }
        features
    }
}

fn bytes_of(picture: &Map) -> Vec<u8> {
    picture.iter().flatten().flatten().map(|&value| value as u8).collect()
}

fn small(classes: usize) -> Specimen {
    let mut first = Stage::new(3, 20);
    first.set_window(2);
    first.projection = 6;
    let stages = [first, Stage::new(2, 5)];
    let architecture = Architecture::new(Shape::new(10, 12, 3), &stages, classes).unwrap();
    Specimen::new(architecture, Values::Ordinary, &mut Random(1))
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_back_end_gives_the_bits_of_the_reference(
        architecture in (1..=4usize).prop_flat_map(architectures),
        seed: u64,
        alignment in 0..64usize,
    ) {
        let random = &mut Random(seed);
        for values in [Values::Ordinary, Values::Extreme] {
            let specimen = Specimen::new(architecture, values, random);
            let picture = specimen.picture(values, random);
            specimen.assert_matches_reference(&picture, alignment);
            if architecture.stages().len() > 1 {
                specimen.requantised(values, random).assert_matches_reference(&picture, alignment);
            }
        }
    }
}

#[test]
fn a_limit_that_could_overflow_a_sum_is_refused() {
    let widest = reference::input_limit(&small(3).architecture.geometry(1));
    for (limit, is_sound) in [(0, false), (1, true), (widest, true), (widest + 1, false)] {
        let file = Specimen { stored: Some(vec![(limit, vec![1; 6])]), ..small(3) }.file();
        assert_eq!((file[4], Int8Model::parse(&file).is_ok()), (3, is_sound), "{limit}");
    }
    assert_eq!(small(3).file()[4], 2);
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn so_does_a_hidden_head(
        architecture in (1..=3usize).prop_flat_map(architectures),
        widths in prop::collection::vec(sizes(33), 1..=3),
        seed: u64,
    ) {
        let random = &mut Random(seed);
        for values in [Values::Ordinary, Values::Extreme] {
            let specimen = Specimen::new(architecture, values, random);
            let specimen = specimen.with_hidden_head(&widths, values, random);
            specimen.assert_matches_reference(&specimen.picture(values, random), seed as usize % 64);
        }
    }
}

/// The second stage pools cells of 2 × 2 straight into its grid, and the first has a coarser one.
#[test]
fn a_hidden_head_on_grids_wider_than_a_strip_matches() {
    let (mut first, mut second, random) = (Stage::new(2, 5), Stage::new(2, 17), &mut Random(3));
    first.set_window(1);
    (first.projection, first.grid) = (12, [3, 4]);
    (second.grid, second.contrast_epsilon, second.sign_split) = ([5, 14], None, true);
    let plain = Architecture::new(Shape::new(12, 30, 2), &[first, second], 3).unwrap();
    assert_eq!(plain.geometry(1).axes.map(|axis| axis.window), [2, 2]);
    let specimen = Specimen::new(plain.with_levels().unwrap(), Values::Ordinary, random);
    let specimen = specimen.with_hidden_head(&[9, 35, 4], Values::Ordinary, random);
    specimen.assert_matches_reference(&specimen.picture(Values::Ordinary, random), 0);
}

#[test]
fn a_hidden_head_that_does_not_fit_its_section_is_refused() {
    let specimen = small(3).with_hidden_head(&[4, 5], Values::Ordinary, &mut Random(1));
    let (file, sound) = (specimen.file(), specimen.hidden_section().unwrap());
    let wider = [&[17, 0], &sound[2..]].concat();
    for section in [&sound[..sound.len() - 4], &sound[..8], &wider] {
        let file = specimen::with_section(&file, Tag::INT8_HIDDEN, section);
        assert!(matches!(Int8Model::parse(&file), Err(Error::Damaged(_))));
    }
}

/// A stage that passes pixels on to `channels`, and then one that a desktop cuts into tiles.
fn tiled(input: Shape, channels: usize, patch: usize, random: &mut Random) -> Specimen {
    let (mut first, mut second) = (Stage::new(1, 5), Stage::new(patch, 35));
    first.set_window(1);
    (first.contrast_epsilon, first.projection) = (None, channels);
    second.set_window(2);
    second.set_padding(patch - 2);
    second.contrast_epsilon = None;
    (second.sign_split, second.grid) = (true, [1, 1]);
    let architecture = Architecture::new(input, &[first, second], 3).unwrap();
    Specimen { mirror_vote: false, ..Specimen::new(architecture, Values::Ordinary, random) }
}

/// The modelled instructions that it takes to check a picture.
fn instructions_for(specimen: &Specimen, picture: &Map) -> usize {
    EXECUTED.set(0);
    specimen.assert_matches_reference(picture, 0);
    EXECUTED.get()
}

#[test]
fn tiles_take_fewer_products_and_only_maps_of_bytes() {
    let random = &mut Random(8);
    for (patch, channels, width) in [(2, 12, 36), (2, 17, 15), (3, 13, 135), (3, 32, 5)] {
        let mut specimen = tiled(Shape::new(7, width, 1), channels, patch, random);
        let picture = specimen.picture(Values::Ordinary, random);
        let wide = instructions_for(&specimen, &picture);
        specimen.stored = Some(vec![(127, vec![1 << 14; channels]), (0, Vec::new())]);
        assert!(instructions_for(&specimen, &picture) < wide, "{patch} × {patch} × {channels}");
    }
}

#[test]
fn cells_and_rows_wider_than_a_strip_match() {
    let random = &mut Random(2);
    for (window, grid) in [(0, [1, 1]), (0, [2, 3]), (1, [2, 2]), (4, [2, 3]), (13, [1, 2])] {
        let (mut first, mut second) = (Stage::new(2, 17), Stage::new(2, 9));
        first.set_window(1);
        (first.projection, first.smoothing) = (18, 3);
        second.set_window(window);
        (second.grid, second.contrast_epsilon) = (grid, None);
        let architecture = Architecture::new(Shape::new(19, 72, 1), &[first, second], 3).unwrap();
        let specimen = Specimen::new(architecture, Values::Ordinary, random);
        let picture = specimen.picture(Values::Ordinary, random);
        let features = specimen.assert_matches_reference(&picture, 0);
        assert!(features.iter().filter(|&&value| value > 0 && value < 32_767).count() > 20);
    }
}

/// Every term of every sum has the same sign and the largest size.
#[test]
fn the_deepest_sums_do_not_overflow() {
    for activation in [Activation::Relu, Activation::SquaredRelu, Activation::SoftAbs] {
        for (byte, weight) in [(0, -128), (0, 127), (255, -128), (255, 127)] {
            let (mut first, mut second) = (Stage::new(2, 272), Stage::new(3, 272));
            for stage in [&mut first, &mut second] {
                stage.set_window(1);
                (stage.contrast_epsilon, stage.grid) = (None, [1, 1]);
                (stage.activation, stage.sign_split) = (activation, true);
            }
            first.projection = 40;
            let architecture = Architecture::new(Shape::new(5, 5, 8), &[first, second], 3).unwrap();
            let mut specimen = Specimen::new(architecture, Values::Extreme, &mut Random(3));
            for (name, values) in specimen.stages.iter_mut().flatten() {
                let top = values.iter().flatten().map(|value| value.abs()).min().unwrap_or(0);
                values.iter_mut().flatten().for_each(|value| match name {
                    Table::Filters | Table::Projection | Table::Classifier => *value = weight,
                    _ if name.width() == 1 => *value = 0,
                    _ => *value = top,
                });
            }
            specimen.assert_matches_reference(&matrix([5, 5], |_, _| vec![byte; 8]), 0);
        }
    }
}

/// The patch that is its own filter meets the bound of Cauchy and Schwarz.
#[test]
fn the_largest_patch_that_matches_its_filter_does_not_overflow() {
    let mut stage = Stage::new(256, 1);
    (stage.grid, stage.keep_contrast, stage.sign_split) = ([1, 1], true, true);
    let architecture = Architecture::new(Shape::new(256, 256, 1), &[stage], 3).unwrap();
    let mut specimen = Specimen::new(architecture, Values::Ordinary, &mut Random(4));
    specimen.stages[0].insert(Table::Filters, matrix([65_536, 1], |at, _| [-127, 127][at % 2]));
    specimen.stages[0].insert(Table::Epsilon, vec![vec![1, 1]]);
    for pair in [[0, 255], [255, 0], [0, 1], [0, 0]] {
        specimen.assert_matches_reference(&matrix([256, 256], |_, x| vec![pair[x % 2]]), 0);
    }
}

#[test]
fn every_square_root_is_exact() {
    let mut stage = Stage::new(1, 128);
    (stage.contrast_epsilon, stage.square_root, stage.grid) = (None, true, [1, 256]);
    let architecture = Architecture::new(Shape::new(1, 256, 1), &[stage], 3).unwrap();
    let mut specimen = Specimen::new(architecture, Values::Ordinary, &mut Random(5));
    specimen.stages[0].extend([
        (Table::Filters, vec![vec![1; 128]]),
        (Table::ResponseShift, vec![vec![0; 128]]),
        (Table::Bias, matrix([1, 128], |_, filter| 128 + 256 * filter as i64)),
        (Table::CellShift, vec![vec![15; 128]]),
    ]);
    let mut roots = specimen.assert_matches_reference(&matrix([1, 256], |_, x| vec![x as i64]), 0);
    roots.sort_unstable();
    assert!(roots.into_iter().eq((0..32_768_i64).map(|value| (256 * value).isqrt())));
}

#[test]
fn planar_padded_and_float_pixels_give_the_same_scores() {
    let specimen = small(3);
    let (file, shape) = (specimen.file(), specimen.architecture.input());
    let model = Int8Model::parse(&file).unwrap();
    let scores = |image: Result<Image, Error>| {
        let mut scores = [0; 3];
        model.scores(image?, &mut vec![0; model.scratch_bytes()], &mut scores).map(|()| scores)
    };
    let mut picture = specimen.picture(Values::Ordinary, &mut Random(6));
    picture[0][0] = vec![0, 255, 7];
    let bytes = bytes_of(&picture);
    let expected = scores(Image::new(&bytes[..], shape, Layout::Interleaved)).unwrap();

    let planar = matrix([3 * 10, 15], |row, x| picture[row % 10][x % 12][row / 10] as u8).concat();
    assert_eq!(
        scores(Image::with_row_stride(&planar[..], shape, Layout::Planar, 15)),
        Ok(expected)
    );
    let mut floats: Vec<f32> = bytes.iter().map(|&byte| f32::from(byte) * 0.5 - 3.2).collect();
    floats[..2].copy_from_slice(&[-1e30, 1e30]);
    assert_eq!(scores(Image::new(&floats[..], shape, Layout::Interleaved)), Ok(expected));
    floats[5] = f32::NAN;
    assert_eq!(scores(Image::new(&floats[..], shape, Layout::Interleaved)), Err(Error::NotFinite));
}

#[test]
fn weights_that_could_overflow_are_refused() {
    let past_the_limits = [
        (Table::Filters, 1),
        (Table::Epsilon, 0),
        (Table::Epsilon, (1 << 60) + 1),
        (Table::ResponseShift, 31),
        (Table::CellShift, -1),
        (Table::MixShift, 31),
        (Table::ProjectionShift, 64),
        (Table::ColumnMix, 6554),
        (Table::RowMix, -2048),
        (Table::ProjectionBias, 1 << 30),
    ];
    assert!(Int8Model::parse(&small(3).file()).is_ok());
    for (name, value) in past_the_limits {
        let mut specimen = small(3);
        specimen.stages[0].get_mut(&name).unwrap().iter_mut().for_each(|row| row.fill(value));
        assert!(matches!(Int8Model::parse(&specimen.file()), Err(Error::Damaged(_))), "{name:?}");
    }
}

#[test]
fn wrong_calls_are_errors() {
    let (labelled, unlabelled) = (small(3), small(0).file());
    let (file, shape) = (labelled.file(), labelled.architecture.input());
    let floats = specimen::Specimen::new(labelled.architecture, false, &mut Random(7));
    assert_eq!(Model::parse(&file).err(), Some(Error::WrongPrecision));
    assert_eq!(Int8Model::parse(&floats.file).err(), Some(Error::WrongPrecision));

    let (model, pixels) = (Int8Model::parse(&file).unwrap(), vec![9; shape.values()]);
    let image = Image::new(&pixels[..], shape, Layout::Planar).unwrap();
    let turned = Image::new(&pixels[..], Shape::new(12, 10, 3), Layout::Planar).unwrap();
    let (needed, scratch) = (model.scratch_bytes(), &mut vec![0; model.scratch_bytes()]);
    let short = Error::Storage { needed, given: needed - 1 };
    assert_eq!(model.classify(image, &mut scratch[1..]), Err(short));
    assert!(matches!(model.classify(turned, scratch), Err(Error::Shape { .. })));
    assert!(matches!(model.scores(image, scratch, &mut [0; 2]), Err(Error::Length { .. })));
    assert!(matches!(model.features(image, scratch, &mut [0; 2]), Err(Error::Length { .. })));

    let products = &Products::of(Backend::default());
    assert!(matches!(model.write_prepared(products, &mut [0; 64]), Err(Error::Length { .. })));
    assert!(matches!(model.with_prepared(products, &[0; 64]), Err(Error::Length { .. })));

    let model = Int8Model::parse(&unlabelled).unwrap();
    assert_eq!(model.classify(image, scratch), Err(Error::NoClassifier));
    let mut features = vec![0; model.architecture().features()];
    assert_eq!(model.features(image, scratch, &mut features), Ok(()));
    assert_eq!(model.feature_scales().count(), features.len());
}
