//! The model file: a header, the stages, the weights, the class names, notes and a checksum.
//!
//! `docs/format.md` gives the layout. This module reads and writes all but the weights.

use byteorder::{ByteOrder, LittleEndian as LE};

use super::architecture::MAX_STAGES;
use crate::error::require;
use crate::storage::total;
use crate::{Activation, Architecture, Error, Pool, Resize, Shape, Stage};

const MAGIC: &[u8; 4] = b"STMG";
const VERSION: u16 = 1;
const HEADER_BYTES: usize = 40;
const STAGE_BYTES: usize = 28;
const CHECKSUM_BYTES: usize = 4;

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

/// The arithmetic that a file's weights are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Floats.
    F32,
    /// Integers only.
    Int8,
}

/// What a file says about its model, apart from the weights and text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    /// The model's shape.
    pub architecture: Architecture,
    /// The arithmetic of its weights.
    pub precision: Precision,
    /// Whether scores are the mean over the image and its mirror image.
    pub mirror_vote: bool,
    /// How other sizes are brought to the input.
    pub resize: Resize,
}

/// An intact model file, read in place.
#[derive(Clone, Copy, Debug)]
pub struct File<'a> {
    /// The description.
    pub header: Header,
    /// The weights, whose layout depends on the precision.
    pub weights: &'a [u8],
    /// The trainer's own record. Inference does not read it.
    pub notes: &'a [u8],
    names: &'a [u8],
}

impl<'a> File<'a> {
    /// Checks the checksum and every size and code.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        if !bytes.starts_with(MAGIC) {
            return Err(Error::Damaged("it does not start with \"STMG\""));
        }
        let truncated = Error::Damaged("it is truncated");
        let head = bytes.first_chunk::<HEADER_BYTES>().ok_or(truncated)?;
        let version = LE::read_u16(&head[4..]);
        if version > VERSION {
            return Err(Error::NewerFormat(version));
        }
        let number = |index: usize| LE::read_u32(&head[12 + 4 * index..]) as usize;
        let stage_count = usize::from(head[7]);
        let sections = [weights_offset(stage_count), number(4), number(5), number(6)];
        let (content, checksum) = bytes.split_at_checked(total(&sections)).ok_or(truncated)?;
        match checksum.len() {
            ..CHECKSUM_BYTES => return Err(truncated),
            CHECKSUM_BYTES if LE::read_u32(checksum) == crc32fast::hash(content) => {}
            CHECKSUM_BYTES => return Err(Error::Damaged("its checksum does not match")),
            _ => return Err(Error::Damaged("it is longer than its header says")),
        }

        let impossible = Error::Damaged("its header describes an impossible model");
        let mut stages = heapless::Vec::<Stage, MAX_STAGES>::new();
        for record in content[HEADER_BYTES..].chunks_exact(STAGE_BYTES).take(stage_count) {
            stages.push(read_stage(record).ok_or(impossible)?).map_err(|_| impossible)?;
        }
        let input = Shape::new(number(0), number(1), number(2));
        if version == 0 || head[9] > 1 {
            return Err(impossible);
        }
        let header = Header {
            architecture: Architecture::new(input, &stages, number(3)).map_err(|_| impossible)?,
            precision: decode(PRECISIONS, head[6]).ok_or(impossible)?,
            mirror_vote: head[9] == 1,
            resize: decode(RESIZES, head[8]).ok_or(impossible)?,
        };
        let (weights, text) = content[sections[0]..].split_at(sections[1]);
        let (names, notes) = text.split_at(sections[2]);
        let file = Self { header, weights, notes, names };
        let read =
            file.class_names().fold((0, 0), |(n, bytes), name| (n + 1, bytes + 2 + name.len()));
        if read != (header.architecture.classes(), names.len()) {
            return Err(Error::Damaged("its class names do not match its classes"));
        }
        Ok(file)
    }

    /// The name of each class, in the order of the scores.
    pub fn class_names(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let mut rest = self.names;
        core::iter::from_fn(move || {
            let (length, after) = rest.split_first_chunk::<2>()?;
            let (name, after) = after.split_at_checked(LE::read_u16(length).into())?;
            rest = after;
            core::str::from_utf8(name).ok()
        })
    }
}

/// A file about to be written.
#[derive(Clone, Copy, Debug)]
pub struct Draft<'a> {
    /// The description.
    pub header: Header,
    /// The size of the weights.
    pub weight_bytes: usize,
    /// One name for each class.
    pub class_names: &'a [&'a str],
    /// The trainer's own record.
    pub notes: &'a [u8],
}

impl Draft<'_> {
    fn sections<'n>(&self, class_names: impl Iterator<Item = &'n str>) -> [usize; 5] {
        let names = class_names.map(|name| 2 + name.len()).sum();
        let head = weights_offset(self.header.architecture.stages().len());
        [head, self.weight_bytes, names, self.notes.len(), CHECKSUM_BYTES]
    }

    /// The size of the file.
    pub fn bytes(&self) -> usize {
        total(&self.sections(self.class_names.iter().copied()))
    }

    /// Writes the file to the start of `out`, and returns its size. `fill` gets the weights' place,
    /// zeroed.
    pub fn write(&self, out: &mut [u8], fill: impl FnOnce(&mut [u8])) -> Result<usize, Error> {
        self.write_with_names(self.class_names.iter().copied(), out, fill)
    }

    /// [`Draft::write`] for a caller that has no slice of the names.
    pub(crate) fn write_with_names<'n>(
        &self,
        class_names: impl Iterator<Item = &'n str> + Clone,
        out: &mut [u8],
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<usize, Error> {
        let Header { architecture, precision, mirror_vote, resize } = self.header;
        let sections = self.sections(class_names.clone());
        let (needed, given, named) = (total(&sections), out.len(), class_names.clone().count());
        require!(named == architecture.classes(), "classes", "need one name each");
        let short = |name: &str| u16::try_from(name.len()).is_ok();
        require!(class_names.clone().all(short), "class names", "must be under 64 KiB each");
        require!(u32::try_from(needed).is_ok(), "the model", "must be under 4 GiB");
        let out = out.get_mut(..needed).ok_or(Error::Storage { needed, given })?;
        out.fill(0);
        let [head, weights, mut names, notes, _] = crate::storage::carve(out, sections);

        head[..4].copy_from_slice(MAGIC);
        LE::write_u16(&mut head[4..], VERSION);
        head[6] = encode(PRECISIONS, precision);
        head[7] = architecture.stages().len() as u8;
        head[8] = encode(RESIZES, resize);
        head[9] = mirror_vote.into();
        let Shape { height, width, channels } = architecture.input();
        let classes = architecture.classes();
        let numbers = [height, width, channels, classes, sections[1], sections[2], sections[3]];
        LE::write_u32_into(&numbers.map(|number| number as u32), &mut head[12..HEADER_BYTES]);
        let records = head[HEADER_BYTES..].chunks_exact_mut(STAGE_BYTES);
        architecture.stages().iter().zip(records).for_each(|(stage, out)| write_stage(stage, out));

        fill(weights);
        for name in class_names {
            let (record, rest) = names.split_at_mut(2 + name.len());
            LE::write_u16(record, name.len() as u16);
            record[2..].copy_from_slice(name.as_bytes());
            names = rest;
        }
        notes.copy_from_slice(self.notes);
        let (content, checksum) = out.split_at_mut(needed - CHECKSUM_BYTES);
        LE::write_u32(checksum, crc32fast::hash(content));
        Ok(needed)
    }
}

/// The size of a file with no notes, whose class names have `name_bytes` bytes in all.
pub(crate) const fn file_bytes(
    stages: usize,
    weight_bytes: usize,
    classes: usize,
    name_bytes: usize,
) -> usize {
    total(&[weights_offset(stages), weight_bytes, 2 * classes, name_bytes, CHECKSUM_BYTES])
}

/// The weights start on a cache line of the file.
const fn weights_offset(stages: usize) -> usize {
    (HEADER_BYTES + stages * STAGE_BYTES).next_multiple_of(64)
}

fn read_stage(record: &[u8]) -> Option<Stage> {
    let short = |index: usize| usize::from(LE::read_u16(&record[12 + 2 * index..]));
    let (epsilon, flags) = (LE::read_f32(&record[8..]), record[27]);
    (flags < 16).then_some(Stage {
        filters: LE::read_u32(record) as usize,
        projection: LE::read_u32(&record[4..]) as usize,
        contrast_epsilon: (epsilon.to_bits() != 0).then_some(epsilon),
        patch: short(0),
        stride: short(1),
        padding: short(2),
        window: short(3),
        grid: [short(4), short(5)],
        smoothing: record[24].into(),
        activation: decode(ACTIVATIONS, record[25])?,
        pool: decode(POOLS, record[26])?,
        sign_split: flags & 1 != 0,
        square_root: flags & 2 != 0,
        unit_length: flags & 4 != 0,
        keep_contrast: flags & 8 != 0,
    })
}

fn write_stage(stage: &Stage, record: &mut [u8]) {
    LE::write_u32_into(&[stage.filters as u32, stage.projection as u32], &mut record[..8]);
    LE::write_f32(&mut record[8..], stage.contrast_epsilon.unwrap_or(0.0));
    let Stage { patch, stride, padding, window, grid: [rows, columns], .. } = *stage;
    let shorts = [patch, stride, padding, window, rows, columns].map(|value| value as u16);
    LE::write_u16_into(&shorts, &mut record[12..24]);
    record[24] = stage.smoothing as u8;
    record[25] = encode(ACTIVATIONS, stage.activation);
    record[26] = encode(POOLS, stage.pool);
    record[27] = u8::from(stage.sign_split)
        | u8::from(stage.square_root) << 1
        | u8::from(stage.unit_length) << 2
        | u8::from(stage.keep_contrast) << 3;
}

fn decode<T: Copy, const N: usize>(values: [T; N], code: u8) -> Option<T> {
    values.get(usize::from(code)).copied()
}

fn encode<T: PartialEq, const N: usize>(values: [T; N], value: T) -> u8 {
    values.iter().take_while(|&other| *other != value).count() as u8
}
