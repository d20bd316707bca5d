//! The novelty head: what normal features look like, read in place.
//!
//! It reads a run of the features as a grid of *places*. Each place has one or more *normals*: a
//! mean, a gain for each feature, and the directions in which good samples vary most. A place's
//! *distance* is that to its nearest normal, and a sample's total is the sum of its worst places'.
//!
//! A *painted* head also has a feature for each place from layers that have learned to see painted
//! defects. Times a gain, it adds to the place's distance. These lie before the levels, and the run
//! passes over them.

use byteorder::{ByteOrder, LittleEndian as LE};

use crate::error::const_some;
use crate::model::file::{File, Header, Precision, Tag};
use crate::storage::smaller;
use crate::{Error, Prediction};

/// The layout and the threshold.
pub const HEAD_BYTES: usize = 24;
/// The most features of a place. With [`MOST_WORST`], it keeps an int8 total within 31 bits.
pub const MOST_WIDTH: usize = 1 << 14;
/// The most places.
pub const MOST_PLACES: usize = 1 << 12;
/// The most places in a total.
pub const MOST_WORST: usize = 1 << 8;

pub(crate) const IMPOSSIBLE_HEAD: Error = Error::damaged("its novelty head is impossible");

/// How normal a sample is, and its class.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// How far the sample is from those of training, on a scale where the threshold is 1.
    pub novelty: f32,
    /// Whether it is past the threshold.
    pub unknown: bool,
    /// Its best class, if the model has a classifier. Do not rely on that of an unknown sample.
    pub prediction: Option<Prediction>,
}

impl Assessment {
    /// What `classify` answers.
    pub(crate) const fn known_class(self) -> Result<Prediction, Error> {
        match self.prediction {
            None => Err(Error::NoClassifier),
            Some(_) if self.unknown => Err(Error::Unknown),
            Some(best) => Ok(best),
        }
    }
}

/// The shape of a novelty head.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoveltyLayout {
    /// The first feature of the first place.
    pub first: usize,
    /// The features of a place.
    pub width: usize,
    /// The rows and columns of places.
    pub grid: [usize; 2],
    /// The normals of a place.
    pub modes: usize,
    /// The directions of a normal.
    pub directions: usize,
    /// The places whose distances make the total.
    pub worst: usize,
    /// Whether all places have the same normals, as in a texture.
    pub is_shared: bool,
    /// Whether each place has a feature of painted defects too.
    pub is_painted: bool,
}

impl NoveltyLayout {
    /// One normal over the first `width` features.
    pub const fn single(width: usize, directions: usize) -> Self {
        Self {
            first: 0,
            width,
            grid: [1, 1],
            modes: 1,
            directions,
            worst: 1,
            is_shared: false,
            is_painted: false,
        }
    }

    /// The number of places.
    pub const fn places(&self) -> usize {
        self.grid[0] * self.grid[1]
    }

    /// The features that it reads.
    pub const fn features(&self) -> usize {
        self.places().saturating_mul(self.width)
    }

    /// Those, and any of painted defects.
    pub const fn span(&self) -> usize {
        self.features().saturating_add(if self.is_painted { self.places() } else { 0 })
    }

    /// Of the features in its span, gives `take` each place's painted one, and then closes their gap.
    pub fn take_painted<T: Copy>(
        &self,
        span: &mut [T],
        levels: usize,
        mut take: impl FnMut(usize, T),
    ) {
        if self.is_painted {
            let first = self.features() - levels;
            span[first..]
                .iter()
                .take(self.places())
                .enumerate()
                .for_each(|(place, &it)| take(place, it));
            (first..self.features()).for_each(|at| span[at] = span[at + self.places()]);
        }
    }

    /// The normals that it stores.
    pub const fn normals(&self) -> usize {
        if self.is_shared { self.modes } else { self.modes * self.places() }
    }

    /// The size of one normal.
    pub const fn normal_bytes(&self, precision: Precision) -> usize {
        let (own, direction) = match precision {
            Precision::F32 => (8 * self.width, 4 + 4 * self.width),
            Precision::Int8 => (2 + 4 * self.width, 4 + self.width),
        };
        self.directions.saturating_mul(direction).saturating_add(own)
    }

    /// The size of the section.
    pub const fn bytes(&self, precision: Precision) -> usize {
        let gain = if self.is_painted { 4 } else { 0 };
        self.normals()
            .saturating_mul(self.normal_bytes(precision))
            .saturating_add(HEAD_BYTES + gain)
    }

    /// What it adds to a model's scratch. An f32 classifier's own holds the features already.
    pub const fn scratch_bytes(&self, precision: Precision, model: &crate::Architecture) -> usize {
        crate::storage::bytes_for(crate::storage::total(&self.buffers(precision, model)))
    }

    /// The words of the features, of one place's deviations, and of each place's distance.
    pub(crate) const fn buffers(
        &self,
        precision: Precision,
        model: &crate::Architecture,
    ) -> [usize; 3] {
        match precision {
            Precision::F32 if model.classes() > 0 => [0, self.width, self.places()],
            Precision::F32 => [model.features(), self.width, self.places()],
            Precision::Int8 => [self.span().div_ceil(2), self.width.div_ceil(2), self.places()],
        }
    }

    /// Whether it is within the limits, and reads no more than a model's `features`.
    pub const fn fits(&self, features: usize) -> bool {
        self.width >= 1
            && self.width <= MOST_WIDTH
            && self.places() <= MOST_PLACES
            && self.modes >= 1
            && self.worst >= 1
            && self.worst <= smaller(self.places(), MOST_WORST)
            && self.first.saturating_add(self.span()) <= features
    }

    /// The layout at the start of a section. It is not checked.
    pub const fn read(head: &[u8; HEAD_BYTES]) -> Self {
        const fn short(head: &[u8; HEAD_BYTES], at: usize) -> usize {
            u16::from_le_bytes([head[at], head[at + 1]]) as usize
        }
        Self {
            first: short(head, 0) | short(head, 2) << 16,
            width: short(head, 4) | short(head, 6) << 16,
            grid: [short(head, 8), short(head, 10)],
            modes: short(head, 12),
            directions: short(head, 14),
            worst: short(head, 16),
            is_shared: head[18] != 0,
            is_painted: head[19] != 0,
        }
    }

    /// The start of the section. The threshold is an `f32`, or in an int8 model an `i32`.
    pub fn head(&self, threshold: [u8; 4]) -> [u8; HEAD_BYTES] {
        let Self { first, width, grid: [rows, columns], modes, directions, worst, .. } = *self;
        let mut head = [0; HEAD_BYTES];
        LE::write_u32_into(&[first as u32, width as u32], &mut head[..8]);
        let shorts = [rows, columns, modes, directions, worst];
        LE::write_u16_into(&shorts.map(|value| value as u16), &mut head[8..18]);
        [head[18], head[19]] = [self.is_shared.into(), self.is_painted.into()];
        head[20..].copy_from_slice(&threshold);
        head
    }
}

/// A view of a file's novelty head.
#[derive(Clone, Copy, Debug)]
pub struct NoveltyHead<'a> {
    head: &'a [u8; HEAD_BYTES],
    normals: &'a [u8],
}

impl<'a> NoveltyHead<'a> {
    /// The file's head, if it has one.
    pub(crate) const fn of(file: &File<'a>) -> Result<Option<Self>, Error> {
        let Some(bytes) = file.section(Tag::NOVELTY) else { return Ok(None) };
        let (head, normals) = const_some!(bytes.split_first_chunk(), IMPOSSIBLE_HEAD);
        Ok(Some(Self { head, normals }))
    }

    /// Refuses one that does not fit the model. Nothing but its shape may be read before this.
    pub(crate) fn check(&self, header: &Header) -> Result<(), Error> {
        let (layout, model) = (self.layout(), &header.architecture);
        let ends_the_features = layout.first.saturating_add(layout.span()) == model.features()
            && model.level_features() <= layout.features()
            && model.classes() == 0;
        // A positive `f32` is a positive `i32` too.
        let is_sound = layout.fits(model.features())
            && (!layout.is_painted || ends_the_features)
            && layout.bytes(header.precision) == HEAD_BYTES + self.normals.len()
            && (1..f32::INFINITY.to_bits()).contains(&u32::from_le_bytes(self.threshold()));
        if is_sound { Ok(()) } else { Err(IMPOSSIBLE_HEAD) }
    }

    /// Its shape.
    pub const fn layout(&self) -> NoveltyLayout {
        NoveltyLayout::read(self.head)
    }

    /// The greatest total of a normal sample: an `f32`, or in an int8 model an `i32`.
    pub const fn threshold(&self) -> [u8; 4] {
        [self.head[20], self.head[21], self.head[22], self.head[23]]
    }

    /// The bytes of all normals: those of the first place, then those of the next.
    pub const fn normals(&self) -> &'a [u8] {
        match self.normals.split_last_chunk::<4>() {
            Some((normals, _)) if self.layout().is_painted => normals,
            _ => self.normals,
        }
    }

    /// The gain of a painted head's features: an `f32`, or in an int8 model a `u16` and two zeros.
    pub fn paint_gain(&self) -> [u8; 4] {
        self.normals.last_chunk().copied().unwrap_or_default()
    }

    /// Each normal of one place.
    pub(crate) fn normals_at(
        &self,
        place: usize,
        precision: Precision,
    ) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let layout = self.layout();
        let (size, own) =
            (layout.normal_bytes(precision), if layout.is_shared { 0 } else { place });
        let normals = self.normals;
        (0..layout.modes).map(move |mode| &normals[(own * layout.modes + mode) * size..][..size])
    }
}

/// The sum of the `count` largest distances, the largest first. It leaves zeros in their place.
pub fn sum_of_worst<T>(distances: &mut [T], count: usize) -> T
where
    T: Copy + Default + PartialOrd + core::ops::AddAssign,
{
    let mut sum = T::default();
    for _ in 0..count {
        let worst = distances.iter_mut().reduce(|worst, at| if *at > *worst { at } else { worst });
        sum += worst.map(core::mem::take).unwrap_or_default();
    }
    sum
}
