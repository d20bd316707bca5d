//! Writing a file.

use byteorder::{ByteOrder, LittleEndian as LE};

use super::contents::{
    CHECKSUM_BYTES, File, HEADER_BYTES, Header, MAGIC, Precision, VERSION, WeightsOut,
};
use super::names::{Names, write_names};
use super::records::{self, INPUT_BYTES, OP_BYTES, STAGE_BYTES};
use super::section::{HEAD_BYTES, Section, Tag, room};
use crate::Error;
use crate::error::require;
use crate::model::tensor;
use crate::storage::total;

const CACHE_LINE: usize = 64;

/// A file about to be written.
#[derive(Clone, Copy, Debug)]
pub struct Draft<'a> {
    /// The description.
    pub header: Header,
    /// One name for each class.
    pub class_names: &'a [&'a str],
    /// The sections that do not follow from the header: scales, other heads, notes.
    pub sections: &'a [Section<'a>],
}

impl WeightsOut<'_> {
    /// Copies the weights of a file with the same shape and precision, which its model has checked.
    /// Those of a linear head that a hidden one replaces are left out.
    pub fn copy_from(self, file: &File) {
        if file.header.precision == Precision::Int8 {
            return crate::ops::convolution::int8::weights::copy(file, self);
        }
        self.stages.copy_from_slice(file.weights.stages);
        self.linear.copy_from_slice(file.weights.linear);
    }
}

impl Draft<'_> {
    /// The sections that follow from the header, the class names and the weights.
    pub const OWN_TAGS: [Tag; 8] = [
        Tag::INPUT,
        Tag::OPS,
        Tag::STAGES,
        Tag::LEVELS,
        Tag::FILL,
        Tag::WEIGHTS,
        Tag::LINEAR,
        Tag::CLASSES,
    ];

    /// The size of the file.
    pub fn bytes(&self) -> usize {
        self.place(self.class_names.iter().copied(), self.weight_sizes(), true).bytes()
    }

    /// Writes the file to the start of `out`, and returns its size. `fill` writes the weights.
    pub fn write(&self, out: &mut [u8], fill: impl FnOnce(WeightsOut)) -> Result<usize, Error> {
        let names = self.class_names.iter().copied();
        self.place(names.clone(), self.weight_sizes(), true).write(names, out, fill)
    }

    /// [`Draft::write`] of an f32 model on a device, which has no slice of the names and no cache.
    pub(crate) fn write_plain<'n>(
        &self,
        class_names: impl Iterator<Item = &'n str> + Clone,
        out: &mut [u8],
        fill: impl FnOnce(WeightsOut),
    ) -> Result<usize, Error> {
        let sizes = tensor::weight_sizes(&self.header.architecture);
        self.place(class_names.clone(), sizes, false).write(class_names, out, fill)
    }

    fn weight_sizes(&self) -> [usize; 2] {
        match self.header.precision {
            Precision::F32 => tensor::weight_sizes(&self.header.architecture),
            Precision::Int8 => crate::ops::convolution::int8::weights::weight_sizes(
                &self.header.architecture,
                self.are_hidden(),
            ),
        }
    }

    fn are_hidden(&self) -> bool {
        self.sections.iter().any(|section| section.tag == Tag::INT8_HIDDEN)
    }

    fn place<'n>(
        &self,
        class_names: impl Iterator<Item = &'n str>,
        [stages, linear]: [usize; 2],
        has_cache: bool,
    ) -> Placement<'_> {
        let architecture = &self.header.architecture;
        let (tree, has_classes) = (architecture.tree(), architecture.classes() > 0);
        let mut own = [
            (Tag::INPUT, Some(INPUT_BYTES)),
            (Tag::OPS, (!tree.is_plain()).then(|| OP_BYTES * tree.nodes().len())),
            (Tag::STAGES, Some(STAGE_BYTES * architecture.stages().len())),
            (Tag::LEVELS, architecture.has_levels().then_some(0)),
            (Tag::FILL, None),
            (Tag::WEIGHTS, Some(stages)),
            (Tag::FILL, None),
            (Tag::LINEAR, has_classes.then_some(linear)),
            (Tag::CLASSES, has_classes.then(|| Names::bytes(class_names))),
        ];
        let mut end = HEADER_BYTES;
        for index in 0..own.len() {
            // The linear head's int8 tables are small, and a chip's flash is dear.
            let is_worth_it = index < 5 || self.header.precision == Precision::F32;
            if own[index].0 == Tag::FILL && has_cache && is_worth_it && own[index + 1].1.is_some() {
                own[index].1 = Some(end.wrapping_add(2 * HEAD_BYTES).wrapping_neg() % CACHE_LINE);
            }
            end = end.saturating_add(own[index].1.map_or(0, room));
        }
        Placement { draft: self, own, own_end: end }
    }
}

struct Placement<'a> {
    draft: &'a Draft<'a>,
    /// The sections that follow from the header, with the size of each that is present.
    own: [(Tag, Option<usize>); 9],
    own_end: usize,
}

impl Placement<'_> {
    fn bytes(&self) -> usize {
        let others = self.draft.sections.iter().map(|section| room(section.bytes.len()));
        others.fold(self.own_end, usize::saturating_add).saturating_add(CHECKSUM_BYTES)
    }

    fn write<'n>(
        &self,
        class_names: impl Iterator<Item = &'n str> + Clone,
        out: &mut [u8],
        fill: impl FnOnce(WeightsOut),
    ) -> Result<usize, Error> {
        let (header, needed, given) = (&self.draft.header, self.bytes(), out.len());
        let named = class_names.clone().count();
        require!(named == header.architecture.classes(), "classes", "need one name each");
        require!(u32::try_from(needed).is_ok(), "the model", "must be under 4 GiB");
        let out = out.get_mut(..needed).ok_or(Error::Storage { needed, given })?;
        out.fill(0);
        let (content, checksum) = out.split_at_mut(needed - CHECKSUM_BYTES);
        let (head, mut rest) = content.split_at_mut(HEADER_BYTES);
        head[..4].copy_from_slice(MAGIC);
        // A file takes the oldest version that holds it, so that firmware in the field reads it.
        let is_requantised = self.draft.sections.iter().any(|it| it.tag == Tag::REQUANTISATION);
        let is_newest = is_requantised || !header.architecture.tree().is_plain();
        LE::write_u16(&mut head[4..], if is_newest { VERSION } else { 2 });
        head[6] = records::precision_code(header.precision);
        LE::write_u32(&mut head[8..], (needed - CHECKSUM_BYTES) as u32);

        let [input, ops, stage_records, _, _, stages, _, linear, names] =
            self.own.map(|(tag, size)| size.map_or(&mut [][..], |size| open(&mut rest, tag, size)));
        records::write_input(header, input);
        records::write_ops(header.architecture.tree(), ops);
        let stage_records = stage_records.chunks_exact_mut(STAGE_BYTES);
        for (stage, record) in header.architecture.stages().iter().zip(stage_records) {
            records::write_stage(stage, record);
        }
        write_names(class_names, names)?;
        fill(WeightsOut { stages, linear, are_hidden: self.draft.are_hidden() });
        for Section { tag, bytes } in self.draft.sections {
            open(&mut rest, *tag, bytes.len()).copy_from_slice(bytes);
        }
        LE::write_u32(checksum, crate::checksum::crc32(content));
        Ok(needed)
    }
}

/// Starts a section at the front of `rest`, and returns the place of its bytes.
fn open<'a>(rest: &mut &'a mut [u8], tag: Tag, size: usize) -> &'a mut [u8] {
    let own;
    (own, *rest) = core::mem::take(rest).split_at_mut(room(size));
    own[..4].copy_from_slice(&tag.0);
    LE::write_u32(&mut own[4..], size as u32);
    &mut own[HEAD_BYTES..][..size]
}

/// The size of what [`Draft::write_plain`] writes for one stage and no further sections, when the
/// class names have `name_bytes` bytes in all.
pub(crate) const fn plain_file_bytes(
    stage_bytes: usize,
    linear_bytes: usize,
    classes: usize,
    name_bytes: usize,
) -> usize {
    let names = room(name_bytes.saturating_add(2 * classes));
    let head = if classes == 0 { 0 } else { room(linear_bytes).saturating_add(names) };
    let fixed = HEADER_BYTES + room(INPUT_BYTES) + room(STAGE_BYTES) + CHECKSUM_BYTES;
    total(&[fixed, room(stage_bytes), head])
}
