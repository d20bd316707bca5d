//! The small records of a file: the input's, each op's and each stage's.

use byteorder::{ByteOrder, LittleEndian as LE};

use super::contents::{Header, IMPOSSIBLE, Precision};
use crate::error::const_some;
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

const fn decode<T: Copy, const N: usize>(values: [T; N], code: u8) -> Option<T> {
    if (code as usize) < N { Some(values[code as usize]) } else { None }
}

#[inline(always)]
const fn short(bytes: &[u8], at: usize) -> usize {
    u16::from_le_bytes([bytes[at], bytes[at + 1]]) as usize
}

#[inline(always)]
pub(super) const fn word(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]) as usize
}

fn encode<T: PartialEq, const N: usize>(values: [T; N], value: T) -> u8 {
    values.iter().take_while(|&other| *other != value).count() as u8
}

pub(super) const fn read_precision(code: u8) -> Option<Precision> {
    decode(PRECISIONS, code)
}

pub(super) fn precision_code(precision: Precision) -> u8 {
    encode(PRECISIONS, precision)
}

/// The size, the resize method and the mirror's vote.
pub(super) const fn read_input(record: &[u8]) -> Option<(Shape, Resize, bool)> {
    if record.len() != INPUT_BYTES || record[1] > 1 {
        return None;
    }
    let shape = Shape::new(word(record, 4), word(record, 8), word(record, 12));
    Some((shape, const_some!(decode(RESIZES, record[0])), record[1] == 1))
}

pub(super) fn write_input(header: &Header, record: &mut [u8]) {
    let Shape { height, width, channels } = header.architecture.input();
    (record[0], record[1]) = (encode(RESIZES, header.resize), header.mirror_vote.into());
    LE::write_u32_into(&[height, width, channels].map(|size| size as u32), &mut record[4..]);
}

/// Adds these `ops` to an empty tree. Their stages have these records of `size` bytes each. A file with no
/// list of ops is one branch of its stages.
#[inline(never)]
pub(super) const fn read_ops(
    tree: &mut Tree,
    ops: &[u8],
    (mut stages, size): (&[u8], usize),
) -> Result<(), Error> {
    let ops = if HAS_TREES { ops } else { &[] };
    let mut unread = ops;
    while !stages.is_empty() {
        let at = tree.nodes().len();
        let mut op = &[0, at as u8, 0, 0];
        if !ops.is_empty() {
            (op, unread) = const_some!(unread.split_first_chunk::<OP_BYTES>(), IMPOSSIBLE);
        }
        let pushed = match *op {
            [_, source, ..] if source != source_of(tree, at) => Err(IMPOSSIBLE),
            [0, ..] => {
                let record;
                (record, stages) = const_some!(stages.split_at_checked(size), IMPOSSIBLE);
                tree.push_stage::<false>(const_some!(read_stage(record), IMPOSSIBLE))
            }
            [code, _, settings @ ..] => {
                tree.push::<false>(const_some!(Op::read(code, settings), IMPOSSIBLE))
            }
        };
        if pushed.is_err() {
            return Err(IMPOSSIBLE);
        }
    }
    if unread.is_empty() { Ok(()) } else { Err(IMPOSSIBLE) }
}

/// 0 for the input, and ops count from 1.
const fn source_of(tree: &Tree, at: usize) -> u8 {
    if tree.starts_branch(at) { 0 } else { at as u8 }
}

pub(super) fn write_ops(tree: &Tree, out: &mut [u8]) {
    for (at, (node, record)) in tree.nodes().iter().zip(out.as_chunks_mut().0).enumerate() {
        let (code, [first, second]) =
            if let Node::Op(op) = node { op.stored() } else { (0, [0; 2]) };
        *record = [code, source_of(tree, at), first, second];
    }
}

#[inline(always)]
const fn read_axis(bytes: &[u8], at: usize, dilation: usize) -> Axis {
    let (patch, stride) = (short(bytes, at), short(bytes, at + 2));
    Axis { patch, stride, padding: short(bytes, at + 4), dilation, window: short(bytes, at + 6) }
}

const fn read_stage(record: &[u8]) -> Option<Stage> {
    let (common, own) = const_some!(record.split_first_chunk::<SQUARE_STAGE_BYTES>());
    let (epsilon, flags) = (word(common, 8) as u32, common[27]);
    let mut stage = Stage::new(1, word(common, 0));
    stage.axes = match own.first_chunk::<{ STAGE_BYTES - SQUARE_STAGE_BYTES }>() {
        Some(own) => [read_axis(common, 12, short(own, 8)), read_axis(own, 0, short(own, 10))],
        None => [read_axis(common, 12, 1); 2],
    };
    stage.projection = word(common, 4);
    stage.contrast_epsilon = if epsilon == 0 { None } else { Some(f32::from_bits(epsilon)) };
    (stage.grid, stage.smoothing) = ([short(common, 20), short(common, 22)], common[24] as usize);
    stage.activation = const_some!(decode(ACTIVATIONS, common[25]));
    stage.pool = const_some!(decode(POOLS, common[26]));
    [stage.sign_split, stage.square_root, stage.unit_length, stage.keep_contrast] =
        [flags & 1 != 0, flags & 2 != 0, flags & 4 != 0, flags & 8 != 0];
    if flags < 16 { Some(stage) } else { None }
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
