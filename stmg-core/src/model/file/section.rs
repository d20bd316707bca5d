//! Sections: a tag, a length, and that many bytes.

use crate::Error;

/// The tag and the length.
pub(super) const HEAD_BYTES: usize = 8;

/// The name of a section. If it starts with a small letter, a reader that does not know it may
/// skip it. Otherwise the model cannot run without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tag(pub [u8; 4]);

impl Tag {
    /// The size of a sample, how other sizes are brought to it, and whether it is also mirrored.
    pub const INPUT: Self = Self(*b"INPT");
    /// A scale and an offset for each channel.
    pub const SCALES: Self = Self(*b"SCAL");
    /// The share of a sample's own baseline that each channel's offset follows.
    pub const BASELINE: Self = Self(*b"BASE");
    /// The least and the greatest value that an f32 model's first stage reads.
    pub const BOUNDS: Self = Self(*b"BNDS");
    /// The name of each channel.
    pub const CHANNEL_NAMES: Self = Self(*b"name");
    /// The range of each channel in training.
    pub const SEEN: Self = Self(*b"seen");
    /// How a stream of samples is cut into inputs.
    pub const SIGNAL: Self = Self(*b"SIGN");
    /// How the results of a stream's windows become events.
    pub const EVENTS: Self = Self(*b"evnt");
    /// Each op and what it reads, unless the model is one branch of stages.
    pub const OPS: Self = Self(*b"TREE");
    /// The limit and the multipliers of each map that an int8 stage gives.
    pub const REQUANTISATION: Self = Self(*b"RQNT");
    /// The settings of each stage.
    pub const STAGES: Self = Self(*b"STAG");
    /// The stages' weights.
    pub const WEIGHTS: Self = Self(*b"WGHT");
    /// Empty: each channel's level and spread are features.
    pub const LEVELS: Self = Self(*b"LEVL");
    /// The name of each class.
    pub const CLASSES: Self = Self(*b"CLAS");
    /// The linear head's weights.
    pub const LINEAR: Self = Self(*b"LINE");
    /// The hidden head, whose scores an f32 model gives in place of the linear head's.
    pub const HIDDEN: Self = Self(*b"hidn");
    /// The hidden head of an int8 model, whose linear head then has no weights.
    pub const INT8_HIDDEN: Self = Self(*b"HIDN");
    /// The novelty head.
    pub const NOVELTY: Self = Self(*b"novl");
    /// The label that the training samples had, in a model with that head and no classifier.
    pub const NORMAL: Self = Self(*b"good");
    /// What an [`Adapter`](crate::Adapter) knows of the training data.
    pub const ANCHORS: Self = Self(*b"anch");
    /// The head that gives numbers, and their names.
    pub const VALUES: Self = Self(*b"vals");
    /// See [`Self::VALUES`].
    pub const VALUE_NAMES: Self = Self(*b"vnam");
    /// The head that finds objects, and the names of their classes.
    pub const OBJECTS: Self = Self(*b"objs");
    /// See [`Self::OBJECTS`].
    pub const OBJECT_NAMES: Self = Self(*b"onam");
    /// The trainer's own record.
    pub const NOTES: Self = Self(*b"note");
    /// Zeros that bring the next section's bytes to a cache line.
    pub const FILL: Self = Self(*b"fill");

    /// The sections that may not be skipped, and that this release knows, in the order of [`Parts`].
    const UNDERSTOOD: [Self; 13] = [
        Self::INPUT,
        Self::STAGES,
        Self::SCALES,
        Self::WEIGHTS,
        Self::LINEAR,
        Self::CLASSES,
        Self::OPS,
        Self::BASELINE,
        Self::BOUNDS,
        Self::LEVELS,
        Self::INT8_HIDDEN,
        Self::SIGNAL,
        Self::REQUANTISATION,
    ];

    /// Whether a reader that does not know the section may do without it.
    pub const fn may_be_skipped(self) -> bool {
        self.0[0].is_ascii_lowercase()
    }

    const fn is(self, other: Self) -> bool {
        u32::from_le_bytes(self.0) == u32::from_le_bytes(other.0)
    }
}

/// The bytes of each section that a model may need.
pub(super) type Parts<'a> = [Option<&'a [u8]>; Tag::UNDERSTOOD.len()];

/// One section of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    /// Its name.
    pub tag: Tag,
    /// What it holds.
    pub bytes: &'a [u8],
}

/// The room that a section takes: the next one starts on a word.
pub(crate) const fn room(bytes: usize) -> usize {
    bytes.saturating_add(HEAD_BYTES + 3) & !3
}

/// The sections of a file, one after the other.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sections<'a>(&'a [u8]);

impl<'a> Sections<'a> {
    pub(super) const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    #[inline(never)]
    pub(super) const fn get(mut self, tag: Tag) -> Option<&'a [u8]> {
        while let Some(section) = self.pop() {
            if section.tag.is(tag) {
                return Some(section.bytes);
            }
        }
        None
    }

    /// Refuses sections that do not fill the file, and one that is needed but unknown or repeated.
    pub(super) const fn find_parts(mut self, parts: &mut Parts<'a>) -> Result<(), Error> {
        while let Some(Section { tag, bytes }) = self.pop() {
            let mut at = 0;
            while at < parts.len() && !Tag::UNDERSTOOD[at].is(tag) {
                at += 1;
            }
            if at == parts.len() && !tag.may_be_skipped() {
                return Err(Error::UnknownSection(tag.0));
            } else if at < parts.len() && parts[at].replace(bytes).is_some() {
                return Err(Error::damaged("it has a section twice"));
            }
        }
        if self.0.is_empty() { Ok(()) } else { Err(Error::damaged("a section runs past its end")) }
    }

    const fn pop(&mut self) -> Option<Section<'a>> {
        let Some((&[a, b, c, d, length @ ..], rest)) = self.0.split_first_chunk::<HEAD_BYTES>()
        else {
            return None;
        };
        let length = u32::from_le_bytes(length) as usize;
        let (Some((bytes, _)), Some((_, later))) =
            (rest.split_at_checked(length), self.0.split_at_checked(room(length)))
        else {
            return None;
        };
        self.0 = later;
        Some(Section { tag: Tag([a, b, c, d]), bytes })
    }
}

impl<'a> Iterator for Sections<'a> {
    type Item = Section<'a>;

    fn next(&mut self) -> Option<Section<'a>> {
        self.pop()
    }
}
