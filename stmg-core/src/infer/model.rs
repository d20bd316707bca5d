//! An f32 model, read in place.

use super::stages::{Buffers, Stages};
use crate::error::check_length;
use crate::model::file::{File, Precision, WRONG_WEIGHTS};
use crate::model::plan::float_buffers;
use crate::model::tensor::{Slot, Tensor, slots, weight_sizes};
use crate::ops::distance::layout::NoveltyHead;
use crate::ops::hidden::float;
use crate::ops::hidden::layout::{HiddenHead, HiddenLayout};
use crate::ops::linear::{Prediction, add_scores};
use crate::simd::{Word, dispatch};
use crate::storage::{bytes_for, carve, floats_in, total};
use crate::{Architecture, Backend, ChannelScale, Error, Image, Resize};

/// A checked view of an f32 model file. It copies nothing, and the bytes may have any alignment.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    file: File<'a>,
    hidden: Option<HiddenHead<'a>>,
    novelty: Option<NoveltyHead<'a>>,
    narrow: Option<&'a [Word]>,
    backend: Backend,
}

impl<'a> Model<'a> {
    /// Checks the file's version, checksum and sizes.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let file = File::parse(bytes)?;
        if file.header.precision != Precision::F32 {
            return Err(Error::WrongPrecision);
        }
        let sizes = [file.weights.stages.len(), file.weights.linear.len()];
        if sizes != weight_sizes(&file.header.architecture) {
            return Err(WRONG_WEIGHTS);
        }
        NoveltyHead::of(&file)?.map_or(Ok(()), |head| head.check(&file.header))?;
        Self::of_checked(bytes)
    }

    /// That of a file which has passed those checks.
    pub(crate) fn of_checked(bytes: &'a [u8]) -> Result<Self, Error> {
        let file = File::read(bytes, false)?;
        Ok(Self {
            file,
            hidden: HiddenHead::of(&file)?,
            novelty: NoveltyHead::of(&file)?,
            narrow: None,
            backend: Backend::default(),
        })
    }

    /// The same model on another back end than the fastest.
    #[must_use]
    pub const fn with_backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// The input, the stages and the number of classes.
    pub const fn architecture(&self) -> &Architecture {
        &self.file.header.architecture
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

    /// The scale of each channel. The model applies them itself, to bytes and floats alike.
    pub fn input_scales(&self) -> impl Iterator<Item = ChannelScale> + use<'a> {
        self.file.scales.cycle().take(self.architecture().input().channels)
    }

    /// The exact scratch that the methods below take.
    pub const fn scratch_bytes(&self) -> usize {
        let Some(head) = &self.novelty else { return self.pass_bytes() };
        self.pass_bytes() + head.layout().scratch_bytes(Precision::F32, self.architecture())
    }

    /// Writes the image's [`Architecture::features`] features.
    pub fn features(&self, image: Image, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error> {
        check_length("feature", self.architecture().features(), out.len())?;
        let [first, second, work, ..] = self.prepare(image, scratch)?;
        self.stages().pass(image, &mut Buffers { maps: [first, second], work }, out, &mut |_| {});
        check_finite(out)
    }

    /// Writes one score for each class. Their softmax gives the probabilities.
    pub fn scores(&self, image: Image, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error> {
        let scores = self.score(image, scratch, &mut |_| {})?;
        check_length("score", scores.len(), out.len())?;
        out.copy_from_slice(scores);
        Ok(())
    }

    /// The image's best class, or [`Error::Unknown`] if the model's novelty head says so.
    pub fn classify(&self, image: Image, scratch: &mut [u8]) -> Result<Prediction, Error> {
        if self.novelty.is_some() {
            return self.assess(image, scratch)?.known_class();
        }
        self.score(image, scratch, &mut |_| {}).map(Prediction::from_scores)
    }

    /// The scratch of all but the novelty head.
    pub(super) const fn pass_bytes(&self) -> usize {
        bytes_for(total(&self.buffers()))
    }

    pub(super) const fn backend(&self) -> Backend {
        self.backend
    }

    const fn buffers(&self) -> [usize; 5] {
        let architecture = self.architecture();
        let hidden =
            if let Some(head) = &self.hidden { Some(head.layout(architecture)) } else { None };
        float_buffers(architecture, hidden, self.narrow.is_some())
    }

    fn prepare<'s>(
        &self,
        image: Image,
        scratch: &'s mut [u8],
    ) -> Result<[&'s mut [f32]; 5], Error> {
        image.check(self.architecture().input())?;
        let buffers = self.buffers();
        Ok(carve(floats_in(scratch, total(&buffers))?, buffers))
    }

    /// `see` is shown the features of the image as it is.
    pub(super) fn score<'s>(
        &self,
        image: Image,
        scratch: &'s mut [u8],
        see: &mut dyn FnMut(&[f32]),
    ) -> Result<&'s [f32], Error> {
        if self.architecture().classes() == 0 {
            return Err(Error::NoClassifier);
        }
        let [first, second, work, features, scores] = self.prepare(image, scratch)?;
        let features = &mut features[..self.architecture().features()];
        let (weights, bias) = (self.tensor(Slot::Classifier), self.tensor(Slot::ClassifierBias));
        for (class, score) in scores.iter_mut().enumerate() {
            *score = if self.hidden.is_some() { 0.0 } else { bias.get(0, class) };
        }
        let views = &[image, image.mirrored()][..1 + usize::from(self.mirror_vote())];
        let mut buffers = Buffers { maps: [first, second], work };
        for (index, &view) in views.iter().enumerate() {
            self.stages().pass(view, &mut buffers, features, &mut |_| {});
            if index == 0 {
                see(features);
            }
            let share = 1.0 / views.len() as f32;
            if let Some((head, layout)) = &self.hidden_head() {
                // A ReLU would make a number of an infinite feature.
                check_finite(features)?;
                let (head, work) = ((head, layout), &mut *buffers.work);
                dispatch!(self.backend, |s| float::add_scores(
                    s, head, features, work, share, scores
                ));
            } else {
                dispatch!(self.backend, |s| add_scores(s, weights, features, share, scores));
            }
        }
        check_finite(scores)?;
        Ok(scores)
    }
}

pub(super) fn check_finite(values: &[f32]) -> Result<(), Error> {
    let are_finite = values.iter().fold(true, |all, value| all & value.is_finite());
    if are_finite { Ok(()) } else { Err(Error::NotFinite) }
}

/// For `stmg-host`; not covered by the promise of compatibility.
#[doc(hidden)]
impl<'a> Model<'a> {
    /// The file that it reads.
    pub const fn file(&self) -> &File<'a> {
        &self.file
    }

    /// Its hidden head, if it has one.
    pub fn hidden_head(&self) -> Option<(HiddenHead<'a>, HiddenLayout<'_>)> {
        self.hidden.map(|head| (head, head.layout(self.architecture())))
    }

    /// Its novelty head, if it has one.
    pub const fn novelty_head(&self) -> Option<NoveltyHead<'a>> {
        self.novelty
    }

    /// Its forward pass, up to the features.
    pub fn stages(&self) -> Stages<'_> {
        let architecture = self.architecture();
        Stages {
            tree: architecture.tree(),
            scales: self.file.scales,
            weights: self.file.weights.stages.as_chunks().0,
            has_levels: architecture.has_levels(),
            narrow: self.narrow,
            backend: self.backend,
        }
    }

    /// One of the model's matrices, or an empty one if it has no such stage.
    pub fn tensor(&self, slot: Slot) -> Tensor<'a> {
        let [mut stages, mut linear] =
            [self.file.weights.stages, self.file.weights.linear].map(|bytes| bytes.as_chunks().0);
        let mut tensors = slots(self.architecture()).map(|(at, size)| {
            let words = if matches!(at, Slot::Stage(..)) { &mut stages } else { &mut linear };
            (at, Tensor::take(words, size))
        });
        tensors.find(|&(at, _)| at == slot).map(|(_, tensor)| tensor).unwrap_or_default()
    }

    /// Whether no weight is NaN or infinite. It reads them all, so `parse` leaves it to a host.
    pub fn has_finite_weights(&self) -> bool {
        let is_finite = |all, &word: &Word| all & f32::from_le_bytes(word).is_finite();
        let normals = self.novelty.map_or(&[][..], |head| head.normals());
        let hidden = self.hidden.map_or(&[][..], |head| head.words().as_flattened());
        let sections = [self.file.weights.stages, self.file.weights.linear, hidden, normals];
        sections.iter().all(|bytes| bytes.as_chunks().0.iter().fold(true, is_finite))
    }

    /// The size of the filters in 16 bits.
    pub fn narrow_bytes(&self) -> usize {
        self.stages().narrow_bytes()
    }

    /// Writes the filters in 16 bits.
    pub fn write_narrow(&self, out: &mut [u8]) -> Result<(), Error> {
        self.stages().write_narrow(out)
    }

    /// The same model on the narrow path, with the filters that `write_narrow` wrote. It takes
    /// more scratch.
    pub fn with_narrow(self, filters: &'a [u8]) -> Result<Self, Error> {
        check_length("narrow filter", self.narrow_bytes(), filters.len())?;
        Ok(Self { narrow: Some(filters.as_chunks().0), ..self })
    }
}
