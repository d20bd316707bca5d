//! Seeded int8 models of every kind: the fuzzer's, with each input step that a file can have.

use stmg_core::internal::int8::{self, Linear, Requantisations, Table};
use stmg_core::internal::novelty::NoveltyLayout;
use stmg_core::internal::{Draft, File, Header, Names, Precision, Section, Tag, write_names};
use stmg_core::{
    Architecture, ChannelScale, Int8Model, LogMel, Pool, Resize, Shape, Signal, Smoothing, Stage,
};
use stmg_generate::{CLASS_NAMES, Choices, model_file};

pub const THRESHOLD: i32 = 1 << 15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Bytes,
    Floats,
    Motion,
    Sound,
}

/// `None` if the seed gives too much work.
pub fn generate(kind: Kind, choices: &mut Choices) -> Option<Vec<u8>> {
    let mut bytes = vec![0; 40_000];
    let length = model_file(choices, Precision::Int8, &mut bytes)?;
    let file = File::parse(&bytes[..length]).unwrap();
    let architecture = file.header.architecture;
    let most = if matches!(kind, Kind::Motion | Kind::Sound) { 5000 } else { 300_000 };
    if architecture.multiply_adds() > most {
        return None;
    }
    let mut step = input_step(kind, architecture.input(), architecture.classes(), choices);
    if choices.from(0, 2) == 0 {
        step.push((Tag::NOVELTY, novelty_head(&architecture, choices)));
    }
    let header = Header { resize: choices.one_of(&[Resize::Crop, Resize::Stretch]), ..file.header };
    let dropped = [Tag::SCALES, Tag::BASELINE, Tag::NOVELTY];
    Some(rewritten(&file, header, &CLASS_NAMES[..architecture.classes()], &dropped, &step))
}

fn rewritten(
    file: &File,
    header: Header,
    class_names: &[&str],
    dropped: &[Tag],
    added: &[(Tag, Vec<u8>)],
) -> Vec<u8> {
    let kept = file
        .sections()
        .filter(|it| !dropped.contains(&it.tag) && !Draft::OWN_TAGS.contains(&it.tag));
    let sections: Vec<_> =
        kept.chain(added.iter().map(|(tag, bytes)| Section { tag: *tag, bytes })).collect();
    let draft = Draft { header, class_names, sections: &sections };
    let mut out = vec![0; draft.bytes()];
    draft.write(&mut out, |weights| weights.copy_from(file)).unwrap();
    Int8Model::parse(&out).unwrap();
    out
}

/// The released model of objects, made to count the least peak, so that noise has many. Its names would
/// end a comment or a string.
pub fn objects() -> Vec<u8> {
    let file = File::parse(include_bytes!("../../fixtures/jobs/objects.stmg")).unwrap();
    let head = [1e-9_f32.to_bits(), 1, 3].map(u32::to_le_bytes).concat();
    let own = ["*/ \\", "\"??/"].into_iter();
    let mut names = vec![0; Names::bytes(own.clone())];
    write_names(own, &mut names).unwrap();
    let added = [(Tag::OBJECTS, head), (Tag::OBJECT_NAMES, names)];
    rewritten(&file, file.header, &[], &[Tag::OBJECTS, Tag::OBJECT_NAMES], &added)
}

/// The released model of values, with a seeded novelty head.
pub fn values(choices: &mut Choices) -> Vec<u8> {
    let file = File::parse(include_bytes!("../../fixtures/jobs/values.stmg")).unwrap();
    let head = (Tag::NOVELTY, novelty_head(&file.header.architecture, choices));
    rewritten(&file, file.header, &[], &[Tag::NOVELTY], &[head])
}

/// A stage with contrast, and then layers that read bytes, as in a pooled head. With `is_extreme` the
/// weights are the largest that can be packed.
pub fn pooled(count: usize, is_extreme: bool, choices: &mut Choices) -> Vec<u8> {
    let stage = |index: usize| {
        let (is_first, is_last) = (index == 0, index == count - 1);
        let mut stage = Stage::new(3, [12, 20, 16][index % 3]);
        let window = if index < 2 { 2 } else { usize::from(!is_last) };
        stage.axes.iter_mut().for_each(|axis| (axis.padding, axis.window) = (1, window));
        (stage.keep_contrast, stage.sign_split, stage.square_root) = (is_first, is_first, is_first);
        stage.contrast_epsilon = is_first.then_some(10.0);
        stage.pool = if is_first || is_last { Pool::Sum } else { Pool::Max };
        stage.grid = [usize::from(is_first || is_last); 2];
        stage.projection = if is_last { 0 } else { [16, 30, 48, 5][index % 4] };
        stage
    };
    let stages = Vec::from_iter((0..count).map(stage));
    let architecture = Architecture::new(Shape::new(12, 16, 3), &stages, 3).unwrap();
    let mut limits = vec![0; Requantisations::bytes(architecture.tree())];
    let multiplier = |_, _| choices.random(1000, 4000) as i16;
    Requantisations::write(architecture.tree(), &mut limits, |_| 127, multiplier);
    let (precision, resize) = (Precision::Int8, Resize::Crop);
    let draft = Draft {
        header: Header { architecture, precision, mirror_vote: false, resize },
        class_names: &CLASS_NAMES[..3],
        sections: &[Section { tag: Tag::REQUANTISATION, bytes: &limits }],
    };
    let value = |stage, table, row: usize, column: usize| match table {
        // With contrast, a filter must sum to zero.
        Table::Filters if stage == 0 => {
            [1, -1, 0][row % 3] * ((row / 3 * 89 + column * 57) % 128) as i64
        }
        Table::Filters if is_extreme => [-127, 127][column % 3 % 2],
        Table::Filters | Table::Projection | Table::Classifier => choices.random(-127, 127),
        Table::ResponseShift if stage == 0 => 17,
        Table::ResponseShift => 5 + 3 * i64::from(is_extreme),
        Table::CellShift => 15,
        Table::MixShift | Table::ProjectionShift => 10,
        Table::Bias | Table::ProjectionBias => choices.random(-500, 500),
        _ => choices.random(1000, 2000),
    };
    let linear = Linear { score_scale: 1e-4, score_shift: 0, bias: &[0; 3], level_weights: &[] };
    let mut file = vec![0; draft.bytes()];
    draft.write(&mut file, |out| int8::write_weights(&architecture, out, &linear, value)).unwrap();
    file
}

fn input_step(
    kind: Kind,
    shape: Shape,
    classes: usize,
    choices: &mut Choices,
) -> Vec<(Tag, Vec<u8>)> {
    let mut sections = Vec::new();
    if matches!(kind, Kind::Floats | Kind::Motion) {
        let count = choices.one_of(&[1, shape.channels, shape.channels]);
        let scale = |_| {
            let scale = choices.one_of(&[0.3, 1.0, 7.7, 130.0]);
            ChannelScale::new(scale, scale * (50.0 * choices.float() - 128.0)).to_le_bytes()
        };
        sections.push((Tag::SCALES, (0..count).flat_map(scale).collect()));
    }
    if kind == Kind::Floats && choices.flag() {
        let shares = (0..shape.channels).flat_map(|_| (choices.float() * 0.9).to_le_bytes());
        sections.push((Tag::BASELINE, shares.collect()));
    }
    let signal = match kind {
        Kind::Bytes | Kind::Floats => return sections,
        Kind::Motion => {
            let span = shape.height * shape.width;
            Signal::new(
                50.0,
                shape.channels,
                span,
                choices.one_of(&[span.div_ceil(3), span, span + 5]),
            )
        }
        Kind::Sound => {
            let mut log_mel = LogMel::new(8000);
            (log_mel.frame, log_mel.bands) = (choices.one_of(&[16, 64, 256]), shape.width);
            log_mel.step = choices.one_of(&[7, 16, 20]);
            (log_mel.floor_db, log_mel.full_scale) = (choices.one_of(&[50, 90]), 9000.0);
            log_mel.is_centred = choices.from(0, 2) == 0;
            Signal::new(8000.0, shape.channels, shape.height, choices.from(1, 3))
                .with_log_mel(log_mel)
        }
    };
    let is_of_bursts = kind == Kind::Sound && choices.from(0, 3) > 0;
    let mut smoothing = if is_of_bursts { Smoothing::BURSTS } else { Smoothing::CHANGES };
    (smoothing.hold, smoothing.lead) = (choices.from(1, 3) as u32, choices.one_of(&[0.0, 0.01]));
    smoothing.background = choices.one_of(&[None, None, classes.checked_sub(1)]);
    if !is_of_bursts && classes > 1 && choices.from(0, 1) > 0 {
        (smoothing.hold, smoothing.pause) =
            (choices.one_of(&[1, 2, 4]), choices.from(1, 40) as u32);
    }
    sections.extend([
        (Tag::SIGNAL, signal.record().to_vec()),
        (Tag::EVENTS, smoothing.record().to_vec()),
    ]);
    sections
}

/// It reads the last features, among which the levels are, or some before them.
fn novelty_head(model: &Architecture, choices: &mut Choices) -> Vec<u8> {
    let features = model.features();
    let grid = if features < 6 { [1, 1] } else { choices.one_of(&[[1, 1], [2, 3]]) };
    let width = choices.from(1, 40.min(features / (grid[0] * grid[1])));
    let mut layout = NoveltyLayout { grid, ..NoveltyLayout::single(width, choices.from(0, 2)) };
    layout.first = (features - layout.features()) / choices.from(1, 2);
    (layout.modes, layout.is_shared) = (choices.from(1, 2), choices.flag());
    layout.worst = choices.from(1, layout.places());
    let spare = (features - layout.features()).checked_sub(layout.places());
    if let Some(first) = spare.filter(|_| {
        model.classes() == 0
            && model.level_features() <= layout.features()
            && width.is_multiple_of(2)
    }) {
        (layout.first, layout.is_painted) = (first, true);
    }
    let mut bytes = layout.head(THRESHOLD.to_le_bytes()).to_vec();
    for _ in 0..layout.normals() {
        bytes.extend([choices.one_of(&[12, 16, 18]), 0]);
        bytes.extend((0..4 * width).map(|_| choices.byte()));
        for _ in 0..layout.directions {
            bytes.extend(choices.one_of(&[i32::MIN, 3_000_000, 500_000]).to_le_bytes());
            bytes.extend((0..width).map(|_| choices.byte()));
        }
    }
    if layout.is_painted {
        bytes.extend([choices.byte(), choices.byte(), 0, 0]);
    }
    bytes
}
