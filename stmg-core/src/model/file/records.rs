//! The small records of a file: the input's, each op's and each stage's.

use byteorder::{ByteOrder, LittleEndian as LE};

use super::contents::{Header, IMPOSSIBLE, Precision};
use crate::model::tree::{HAS_TREES, Node, Tree};
use crate::ops::list::Op;
use crate::{Activation, Axis, Error, Pool, Resize, Shape, Stage};

pub(super) const INPUT_BYTES: usize = 16;
/// The part of a stage's record that version 1 has too.
pub(super) const SQUARE_STAGE_BYTES: usize = 28;
pub(super) const STAGE_BYTES: usize = 40;
pub(super) const OP_BYTES: usize = 4;

/// A value's code in the file is its place in one of these.
const PRECISIONS: [Precision; 2] = [Precision::F32, Precision::Int8];
const RESIZES: [Resize; 3] = [Resize::None, Resize::Crop, Resize::Stretch];
const POOLS: [Pool; 2] = [Pool::Sum, Pool::Max];
const ACTIVATIONS: [Activation; 6] = [
    Activation::Relu,
    Activation::Sigmoid,
    Activation::Tanh,
    Activation::SoftAbs,
    Activation::SquaredRelu,
    Activation::HardSigmoid,
];

fn decode<T: Copy, const N: usize>(values: [T; N], code: u8) -> Option<T> {
    values.get(usize::from(code)).copied()
}

fn encode<T: PartialEq, const N: usize>(values: [T; N], value: T) -> u8 {
    values.iter().take_while(|&other| *other != value).count() as u8
}

pub(super) fn read_precision(code: u8) -> Option<Precision> {
    decode(PRECISIONS, code)
}

pub(super) fn precision_code(precision: Precision) -> u8 {
    encode(PRECISIONS, precision)
}

/// The size, the resize method and the mirror's vote.
pub(super) fn read_input(record: &[u8]) -> Option<(Shape, Resize, bool)> {
    let record: &[u8; INPUT_BYTES] = record.try_into().ok()?;
    let number = |at: usize| LE::read_u32(&record[at..]) as usize;
    let shape = Shape::new(number(4), number(8), number(12));
    Some((shape, decode(RESIZES, record[0])?, decode([false, true], record[1])?))
}

pub(super) fn write_input(header: &Header, record: &mut [u8]) {
    let Shape { height, width, channels } = header.architecture.input();
    (record[0], record[1]) = (encode(RESIZES, header.resize), header.mirror_vote.into());
    LE::write_u32_into(&[height, width, channels].map(|size| size as u32), &mut record[4..]);
}

/// Adds these `ops` to an empty tree. Their stages have these records of `size` bytes each. A file with no
/// list of ops is one branch of its stages.
pub(super) fn read_ops(
    tree: &mut Tree,
    ops: &[u8],
    (mut stages, size): (&[u8], usize),
) -> Result<(), Error> {
    let ops = if HAS_TREES { ops } else { &[] };
    let mut unread = ops;
    while !stages.is_empty() {
        let at = tree.nodes().len();
        let [code, source, settings @ ..] = match unread.split_off(..OP_BYTES) {
            Some(&[code, source, first, second]) => [code, source, first, second],
            _ if ops.is_empty() => [0, at as u8, 0, 0],
            _ => return Err(IMPOSSIBLE),
        };
        let pushed = match code {
            _ if source != source_of(tree, at) => None,
            0 => {
                stages.split_off(..size).and_then(read_stage).map(|it| tree.push_stage::<false>(it))
            }
            _ => Op::read(code, settings).map(|op| tree.push::<false>(op)),
        };
        let Some(Ok(())) = pushed else { return Err(IMPOSSIBLE) };
    }
    if unread.is_empty() { Ok(()) } else { Err(IMPOSSIBLE) }
}

/// 0 for the input, and ops count from 1.
fn source_of(tree: &Tree, at: usize) -> u8 {
    if tree.starts_branch(at) { 0 } else { at as u8 }
}

pub(super) fn write_ops(tree: &Tree, out: &mut [u8]) {
    for (at, (node, record)) in tree.nodes().iter().zip(out.as_chunks_mut().0).enumerate() {
        let (code, [first, second]) =
            if let Node::Op(op) = node { op.stored() } else { (0, [0; 2]) };
        *record = [code, source_of(tree, at), first, second];
    }
}

fn read_stage(record: &[u8]) -> Option<Stage> {
    let (common, own) = record.split_first_chunk::<SQUARE_STAGE_BYTES>()?;
    let short = |bytes: &[u8], index: usize| usize::from(LE::read_u16(&bytes[2 * index..]));
    let axis = |bytes: &[u8], dilation| {
        let [patch, stride, padding, window] = core::array::from_fn(|index| short(bytes, index));
        Axis { patch, stride, padding, dilation, window }
    };
    let axes = match own.first_chunk::<{ STAGE_BYTES - SQUARE_STAGE_BYTES }>() {
        Some(own) => [axis(&common[12..], short(own, 4)), axis(own, short(own, 5))],
        None => [axis(&common[12..], 1); 2],
    };
    let (epsilon, flags) = (LE::read_f32(&common[8..]), common[27]);
    let mut stage = Stage::new(1, LE::read_u32(common) as usize);
    stage.axes = axes;
    stage.projection = LE::read_u32(&common[4..]) as usize;
    stage.contrast_epsilon = (epsilon.to_bits() != 0).then_some(epsilon);
    (stage.grid, stage.smoothing) = ([short(common, 10), short(common, 11)], common[24].into());
    (stage.activation, stage.pool) = (decode(ACTIVATIONS, common[25])?, decode(POOLS, common[26])?);
    [stage.sign_split, stage.square_root, stage.unit_length, stage.keep_contrast] =
        [1, 2, 4, 8].map(|bit| flags & bit != 0);
    (flags < 16).then_some(stage)
}

pub(super) fn write_stage(stage: &Stage, record: &mut [u8]) {
    let write_shorts = |values: [usize; 6], out| LE::write_u16_into(&values.map(|v| v as u16), out);
    LE::write_u32_into(&[stage.filters as u32, stage.projection as u32], &mut record[..8]);
    LE::write_f32(&mut record[8..], stage.contrast_epsilon.unwrap_or(0.0));
    record[24] = stage.smoothing as u8;
    record[25] = encode(ACTIVATIONS, stage.activation);
    record[26] = encode(POOLS, stage.pool);
    record[27] = u8::from(stage.sign_split)
        | u8::from(stage.square_root) << 1
        | u8::from(stage.unit_length) << 2
        | u8::from(stage.keep_contrast) << 3;
    let ([y, x], [rows, columns]) = (stage.axes, stage.grid);
    let (common, own) = record.split_at_mut(SQUARE_STAGE_BYTES);
    write_shorts([y.patch, y.stride, y.padding, y.window, rows, columns], &mut common[12..24]);
    write_shorts([x.patch, x.stride, x.padding, x.window, y.dilation, x.dilation], own);
}
