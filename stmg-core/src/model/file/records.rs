//! The small records of a file: the input's, each stage's, and lists of names.

use byteorder::{ByteOrder, LittleEndian as LE};

use super::{Header, IMPOSSIBLE, Precision};
use crate::error::require;
use crate::model::architecture::MAX_STAGES;
use crate::{Activation, Architecture, Axis, Error, Pool, Resize, Shape, Stage};

pub(super) const INPUT_BYTES: usize = 16;
/// The part of a stage's record that version 1 has too.
pub(super) const SQUARE_STAGE_BYTES: usize = 28;
pub(super) const STAGE_BYTES: usize = 40;

/// A value's code in the file is its place in one of these.
const PRECISIONS: [Precision; 2] = [Precision::F32, Precision::Int8];
const RESIZES: [Resize; 3] = [Resize::None, Resize::Crop, Resize::Stretch];
const POOLS: [Pool; 2] = [Pool::Sum, Pool::Max];
const ACTIVATIONS: [Activation; 5] = [
    Activation::Relu,
    Activation::Sigmoid,
    Activation::Tanh,
    Activation::SoftAbs,
    Activation::SquaredRelu,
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

/// The model whose stages have these records, of `size` bytes each.
pub(super) fn read_stages(
    input: Shape,
    records: &[u8],
    size: usize,
    classes: usize,
) -> Result<Architecture, Error> {
    let mut stages = heapless::Vec::<Stage, MAX_STAGES>::new();
    for record in records.chunks(size) {
        let stage = if record.len() == size { read_stage(record) } else { None };
        stages.push(stage.ok_or(IMPOSSIBLE)?).map_err(|_| IMPOSSIBLE)?;
    }
    Architecture::checked::<false>(input, &stages, classes).map_err(|_| IMPOSSIBLE)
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
    let mut stage = Stage::new(1, LE::read_u32(common) as usize).with_axes(axes);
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
    let ([y, x], [rows, columns]) = (stage.axes(), stage.grid);
    let (common, own) = record.split_at_mut(SQUARE_STAGE_BYTES);
    write_shorts([y.patch, y.stride, y.padding, y.window, rows, columns], &mut common[12..24]);
    write_shorts([x.patch, x.stride, x.padding, x.window, y.dilation, x.dilation], own);
}

/// A list of names: for each, a length and that many bytes of UTF-8. It ends at the first fault.
#[derive(Clone, Copy, Debug)]
pub struct Names<'a>(&'a [u8]);

impl<'a> Names<'a> {
    /// The names in these bytes.
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// Their number, if the bytes are names and nothing else. A chip leaves their UTF-8 to be
    /// checked when they are read, so that a program which reads none saves that code.
    pub fn whole_count(mut self) -> Option<usize> {
        let mut count = 0;
        while !self.0.is_empty() {
            let name = self.next_bytes()?;
            if !cfg!(target_os = "none") {
                core::str::from_utf8(name).ok()?;
            }
            count += 1;
        }
        Some(count)
    }

    fn next_bytes(&mut self) -> Option<&'a [u8]> {
        let (length, after) = self.0.split_first_chunk::<2>()?;
        let name;
        (name, self.0) = after.split_at_checked(LE::read_u16(length).into())?;
        Some(name)
    }

    /// The size of a list of these names.
    pub fn bytes<'n>(names: impl Iterator<Item = &'n str>) -> usize {
        names.map(|name| 2 + name.len()).sum()
    }
}

impl<'a> Iterator for Names<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        core::str::from_utf8(self.next_bytes()?).ok()
    }
}

/// Writes a list of names to the [`Names::bytes`] bytes of `out`.
pub fn write_names<'n>(
    names: impl Iterator<Item = &'n str>,
    mut out: &mut [u8],
) -> Result<(), Error> {
    for name in names {
        require!(u16::try_from(name.len()).is_ok(), "names", "must be under 64 KiB each");
        let (record, rest) = out.split_at_mut(2 + name.len());
        LE::write_u16(record, name.len() as u16);
        record[2..].copy_from_slice(name.as_bytes());
        out = rest;
    }
    Ok(())
}
