//! An int8 model, read in place.

use super::parts;
use super::pass::{self, Kept, Pass};
#[cfg(not(target_os = "none"))]
use super::prepared::Prepared;
use super::sample::Sample;
use crate::error::{check_length, const_try};
use crate::model::file::{File, Precision, Tag};
use crate::model::plan::{held_feature_bytes, int8_buffers};
use crate::ops::convolution::int8::limits;
use crate::ops::convolution::int8::requantisation::Requantisations;
use crate::ops::convolution::int8::table::Table;
use crate::ops::convolution::int8::weights::Weights;
use crate::ops::distance;
use crate::ops::distance::layout::NoveltyHead;
use crate::ops::hidden::int8::Int8Hidden;
use crate::ops::levels::{LEVEL_UNIT, SPREAD_UNIT};
use crate::simd::ints::Half;
use crate::storage::{bytes_for, split_scratch, total};
use crate::{Architecture, Backend, ChannelScale, Error, Image, Prediction, Resize};

/// A checked view of an int8 model file. It copies nothing, and the bytes may have any alignment.
///
/// From bytes to scores it uses integers only, and gives the same bits on every target. Float
/// pixels are first rounded to bytes, as [`Self::input_scales`] describes.
#[derive(Clone, Copy, Debug)]
pub struct Int8Model<'a> {
    file: File<'a>,
    hidden: Option<Int8Hidden<'a>>,
    novelty: Option<NoveltyHead<'a>>,
    score_scale: f32,
    /// `None` for scalars.
    pub(super) backend: Option<Backend>,
    /// A pointer, so that a model which is known at compile time links only its own code.
    pub(super) pass: Pass,
    #[cfg(not(target_os = "none"))]
    pub(super) prepared: Option<Prepared<'a>>,
}

impl<'a> Int8Model<'a> {
    /// Checks the file's version, checksum and sizes, and that no input can overflow a sum.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::check(bytes).and_then(|()| Self::of_checked(bytes))
    }

    // Out of line, so that its temporaries share the stack with those of a pass.
    #[inline(never)]
    fn check(bytes: &[u8]) -> Result<(), Error> {
        let parsed = File::parse(bytes);
        let file = parsed.as_ref().map_err(|error| *error)?;
        if file.header.precision != Precision::Int8 {
            return Err(Error::WrongPrecision);
        }
        limits::check(&file.header.architecture)
            .map_err(|_| Error::damaged("its stages are too wide for int8"))?;
        Weights::check(file)?;
        // A chip leaves that head to be checked when it is asked, so that a program which never
        // asks saves the code.
        if !cfg!(target_os = "none") {
            NoveltyHead::of(file)?.map_or(Ok(()), |it| distance::int8::check(&it, &file.header))?;
        }
        Ok(())
    }

    /// That of a file which has passed those checks.
    #[inline(never)]
    pub(crate) fn of_checked(bytes: &'a [u8]) -> Result<Self, Error> {
        let parsed = File::read(bytes, false);
        let file = parsed.as_ref().map_err(|error| *error)?;
        Self::of_file::<{ parts::ALL }>(file, Backend::default())
    }

    /// One that has the code of these [`parts`].
    #[inline(always)]
    pub(super) const fn of_file<const PARTS: u32>(
        file: &File<'a>,
        backend: Backend,
    ) -> Result<Self, Error> {
        Ok(Self {
            novelty: const_try!(NoveltyHead::of(file)),
            hidden: const_try!(Int8Hidden::of(file)),
            score_scale: match file.weights.linear.first_chunk() {
                Some(&scale) => f32::from_le_bytes(scale),
                None => 1.0,
            },
            file: *file,
            backend: Some(backend),
            pass: pass::run::<PARTS>,
            #[cfg(not(target_os = "none"))]
            prepared: None,
        })
    }

    /// The same model on another back end than the fastest. The results are the same.
    #[must_use]
    pub const fn with_backend(self, backend: Backend) -> Self {
        Self { backend: Some(backend), ..self }
    }

    /// The same model on a microcontroller's code, which checks every sum in a debug build.
    #[doc(hidden)]
    #[must_use]
    pub const fn with_scalars(self) -> Self {
        Self { backend: None, ..self }
    }

    /// The input, the stages and the number of classes.
    pub const fn architecture(&self) -> &Architecture {
        &self.file.header.architecture
    }

    /// The file that it reads.
    #[doc(hidden)]
    pub const fn file(&self) -> &File<'a> {
        &self.file
    }

    /// Its novelty head, if it has one.
    #[doc(hidden)]
    pub const fn novelty_head(&self) -> Option<NoveltyHead<'a>> {
        self.novelty
    }

    /// Its hidden head, if it has one.
    #[doc(hidden)]
    pub const fn hidden_head(&self) -> Option<Int8Hidden<'a>> {
        self.hidden
    }

    /// The linear head, and each stage's tables.
    #[doc(hidden)]
    pub fn weights(&self) -> Weights<'a> {
        Weights::of(&self.file)
    }

    /// What each stage reads and gives.
    #[doc(hidden)]
    pub fn requantisations(&self) -> Requantisations<'_> {
        Requantisations::of(&self.file)
    }

    /// One weight of one of the first stage's filters, for `stmg-host` to draw.
    #[doc(hidden)]
    pub fn first_filter_weight(&self, row: usize, filter: usize) -> i8 {
        let (geometry, classes) = (self.architecture().geometry(0), self.architecture().classes());
        let tables = self.weights().take(&geometry);
        tables.get(Table::Filters)[Table::Filters.index(&geometry, classes, [row, filter])]
    }

    /// The name of each class, in the order of the scores.
    pub fn class_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.file.class_names()
    }

    /// Whether scores are the mean over the image and its mirror image, at twice the work.
    pub const fn mirror_vote(&self) -> bool {
        self.file.header.mirror_vote
    }

    /// How the training images were brought to the input's size.
    pub const fn resize(&self) -> Resize {
        self.file.header.resize
    }

    /// The exact scratch that the methods below take.
    pub const fn scratch_bytes(&self) -> usize {
        self.assessing_bytes().saturating_add(self.held_feature_bytes())
    }

    /// The part of that in which a head of values or of objects holds all the features.
    #[doc(hidden)]
    pub const fn held_feature_bytes(&self) -> usize {
        let holds =
            self.file.section(Tag::VALUES).is_some() || self.file.section(Tag::OBJECTS).is_some();
        if holds { held_feature_bytes(self.architecture()) } else { 0 }
    }

    /// The rest of the scratch, and that part.
    pub(crate) fn with_room_for_features<'s>(
        &self,
        scratch: &'s mut [u8],
    ) -> Result<(&'s mut [u8], &'s mut [i16]), Error> {
        let (scratch, own) = split_scratch(scratch, self.assessing_bytes(), self.scratch_bytes())?;
        Ok((
            scratch,
            &mut bytemuck::pod_align_to_mut::<u8, i16>(own).1[..self.architecture().features()],
        ))
    }

    /// That of a pass and of any novelty head.
    pub(super) const fn assessing_bytes(&self) -> usize {
        let pass = self.pass_bytes();
        let Some(head) = &self.novelty else { return pass };
        pass.saturating_add(head.layout().scratch_bytes(Precision::Int8, self.architecture()))
    }

    /// That of a pass alone.
    pub(super) const fn pass_bytes(&self) -> usize {
        bytes_for(total(&self.buffers()))
    }

    pub(super) const fn buffers(&self) -> [usize; 7] {
        let hidden = if let Some(head) = self.hidden_head() { total(&head.buffers) } else { 0 };
        int8_buffers(self.architecture(), hidden, self.prepared_words())
    }

    /// The scratch that prepared filters add to the stages' own.
    const fn prepared_words(&self) -> usize {
        #[cfg(not(target_os = "none"))]
        if let Some(prepared) = &self.prepared {
            return total(&prepared.buffers);
        }
        0
    }

    /// What a byte of input stands for in each channel. Floats are rounded to bytes by these.
    pub fn input_scales(&self) -> impl Iterator<Item = ChannelScale> + use<'a> {
        self.file.scales.cycle().take(self.architecture().input().channels)
    }

    /// None, or for each channel the share of a sample's own baseline that its offset follows. The
    /// baseline is the channel's mean, or with one position or over 16 channels the sample's.
    pub fn baseline_shares(&self) -> impl ExactSizeIterator<Item = f32> + use<'a> {
        self.file.scales.baseline_shares()
    }

    /// The one of [`Self::input_scales`] that all channels of all samples share, if they do.
    pub fn shared_input_scale(&self) -> Option<ChannelScale> {
        self.file.scales.shared()
    }

    /// What takes a score to the f32 model's.
    pub const fn score_scale(&self) -> f32 {
        self.score_scale
    }

    /// For each feature, what takes it to the f32 model's.
    pub fn feature_scales(&self) -> impl Iterator<Item = f32> {
        let mut weights = self.weights();
        let stages = self.architecture().geometries().flat_map(move |geometry| {
            let units = weights.take(&geometry).get::<Half>(Table::FeatureUnit);
            let units = units.iter().take(geometry.stage.filters).cycle();
            let unit = |&bits: &Half| f32::from_bits(u32::from(u16::from_le_bytes(bits)) << 15);
            units.take(geometry.stage.features()).map(unit)
        });
        let each = |unit| core::iter::repeat_n(unit, self.architecture().level_features() / 2);
        stages.chain(each(LEVEL_UNIT)).chain(each(SPREAD_UNIT))
    }

    /// Writes the image's [`Architecture::features`] features, each in units of its
    /// [scale](Self::feature_scales). [`Self::extract`] gives them as floats.
    #[inline]
    pub fn features(&self, image: Image, scratch: &mut [u8], out: &mut [i16]) -> Result<(), Error> {
        check_length("feature", self.architecture().features(), out.len())?;
        let kept = Kept { first: 0, features: out, scores: false };
        (self.pass)(self, Sample::of(image), scratch, kept).map(drop)
    }

    /// Writes one score for each class. The largest wins.
    #[inline]
    pub fn scores(&self, image: Image, scratch: &mut [u8], out: &mut [i32]) -> Result<(), Error> {
        let scores = self.score(image, scratch)?;
        check_length("score", scores.len(), out.len())?;
        out.copy_from_slice(scores);
        Ok(())
    }

    /// The image's best class, or [`Error::Unknown`] if the model's novelty head says so. Only the
    /// confidence is computed in floats.
    #[inline]
    pub fn classify(&self, image: Image, scratch: &mut [u8]) -> Result<Prediction, Error> {
        if self.novelty.is_some() {
            return self.assess(image, scratch)?.known_class();
        }
        self.score(image, scratch).map(|scores| self.best_of(scores))
    }

    /// The best class. It overwrites the scores.
    pub(super) fn best_of(&self, scores: &mut [i32]) -> Prediction {
        // Measured from the best, two scores are equal as floats only if they are equal.
        let best = scores.iter().copied().max().unwrap_or(0);
        for score in &mut *scores {
            *score = bytemuck::cast(-(best.abs_diff(*score) as f32) * self.score_scale());
        }
        Prediction::from_scores(bytemuck::cast_slice(scores))
    }

    #[inline(always)]
    fn score<'s>(&self, image: Image, scratch: &'s mut [u8]) -> Result<&'s mut [i32], Error> {
        if self.architecture().classes() == 0 {
            return Err(Error::NoClassifier);
        }
        let kept = Kept { first: 0, features: &mut [], scores: true };
        (self.pass)(self, Sample::of(image), scratch, kept)
    }
}
