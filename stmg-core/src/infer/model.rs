//! An f32 model, read in place.

use super::classifier::{Prediction, add_scores};
use super::map::Map;
use super::narrow::Narrow;
use super::scratch;
use super::stage::{self, Weights};
use crate::error::check_length;
use crate::model::file::{File, Precision};
use crate::model::tensor::{Part, Slot, Tensor, slots, weight_bytes};
use crate::simd::{Simd, Word, dispatch};
use crate::storage::{bytes_for, carve, floats_in, total};
use crate::{Architecture, Backend, Error, Image, Resize};

/// A checked view of an f32 model file. It copies nothing, and the bytes may have any alignment.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    file: File<'a>,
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
        if file.weights.len() != weight_bytes(&file.header.architecture) {
            return Err(Error::Damaged("its weights do not match its stages"));
        }
        Ok(Self { file, narrow: None, backend: Backend::default() })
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

    /// The exact scratch that the methods below take.
    pub const fn scratch_bytes(&self) -> usize {
        bytes_for(total(&self.buffers()))
    }

    /// Writes the image's [`Architecture::features`] features.
    pub fn features(&self, image: Image, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error> {
        check_length("feature", self.architecture().features(), out.len())?;
        let [first, second, work, ..] = self.prepare(image, scratch)?;
        self.extract(image, [first, second, work], out);
        Ok(())
    }

    /// Writes one score for each class. Their softmax gives the probabilities.
    pub fn scores(&self, image: Image, scratch: &mut [u8], out: &mut [f32]) -> Result<(), Error> {
        let scores = self.score(image, scratch)?;
        check_length("score", scores.len(), out.len())?;
        out.copy_from_slice(scores);
        Ok(())
    }

    /// The image's best class.
    pub fn classify(&self, image: Image, scratch: &mut [u8]) -> Result<Prediction, Error> {
        self.score(image, scratch).map(Prediction::from_scores)
    }

    const fn buffers(&self) -> [usize; 5] {
        scratch::buffers(self.architecture(), self.narrow.is_some())
    }

    fn prepare<'s>(
        &self,
        image: Image,
        scratch: &'s mut [u8],
    ) -> Result<[&'s mut [f32]; 5], Error> {
        image.check_shape(self.architecture().input())?;
        if !image.is_finite() {
            return Err(Error::NotFinite);
        }
        let buffers = self.buffers();
        Ok(carve(floats_in(scratch, total(&buffers))?, buffers))
    }

    fn score<'s>(&self, image: Image, scratch: &'s mut [u8]) -> Result<&'s [f32], Error> {
        if self.architecture().classes() == 0 {
            return Err(Error::NoClassifier);
        }
        let [first, second, work, features, scores] = self.prepare(image, scratch)?;
        let features = &mut features[..self.architecture().features()];
        let (weights, bias) = (self.tensor(Slot::Classifier), self.tensor(Slot::ClassifierBias));
        scores.iter_mut().enumerate().for_each(|(class, score)| *score = bias.get(0, class));
        let views = &[image, image.mirrored()][..1 + usize::from(self.mirror_vote())];
        for &view in views {
            self.extract(view, [first, second, work], features);
            let share = 1.0 / views.len() as f32;
            dispatch!(self.backend, |s| add_scores(s, weights, features, share, scores));
        }
        Ok(scores)
    }

    fn extract(&self, image: Image, buffers: [&mut [f32]; 3], features: &mut [f32]) {
        dispatch!(self.backend, |s| self.run_stages(s, image, buffers, features));
    }

    #[inline(always)]
    fn run_stages<S: Simd>(
        &self,
        s: S,
        image: Image,
        [mut current, mut other, work]: [&mut [f32]; 3],
        mut features: &mut [f32],
    ) {
        let architecture = self.architecture();
        let mut input = Map::new(current, &architecture.geometry(0));
        for y in 0..image.shape().height {
            image.read_float_row(y, input.row(y));
        }
        input.pad();

        let mut words = self.file.weights.as_chunks().0;
        // Only a host prepares narrow filters, so firmware leaves that code out of its flash.
        let mut narrow_words = self.narrow.filter(|_| !cfg!(target_os = "none"));
        for (index, geometry) in architecture.geometries().enumerate() {
            let narrow = narrow_words.as_mut().map(|words| Narrow::take(words, &geometry));
            let weights = Weights::take(&mut words, &geometry, narrow);
            let is_last = geometry.stage.projection == 0;
            let next = (!is_last).then(|| Map::new(other, &architecture.geometry(index + 1)));
            let (own, later) = features.split_at_mut(geometry.stage.features());
            stage::run(s, (&geometry, &weights), current, next, work, own);
            (current, other, features) = (other, current, later);
        }
    }
}

/// For `stmg-host`; not covered by the promise of compatibility.
#[doc(hidden)]
impl<'a> Model<'a> {
    /// One of the model's matrices, or an empty one if it has no such stage.
    pub fn tensor(&self, slot: Slot) -> Tensor<'a> {
        let mut words = self.file.weights.as_chunks().0;
        let mut tensors =
            slots(self.architecture()).map(|(at, size)| (at, Tensor::take(&mut words, size)));
        tensors.find(|&(at, _)| at == slot).map(|(_, tensor)| tensor).unwrap_or_default()
    }

    /// The size of the filters in 16 bits.
    pub fn narrow_bytes(&self) -> usize {
        self.architecture().geometries().map(|geometry| 4 * Narrow::words(&geometry)).sum()
    }

    /// Writes the filters in 16 bits.
    pub fn write_narrow(&self, out: &mut [u8]) -> Result<(), Error> {
        check_length("narrow filter", self.narrow_bytes(), out.len())?;
        out.fill(0);
        let mut out = out.as_chunks_mut().0;
        for (index, geometry) in self.architecture().geometries().enumerate() {
            Narrow::write(&geometry, self.tensor(Slot::Stage(index, Part::Filters)), out);
            out = &mut out[Narrow::words(&geometry)..];
        }
        Ok(())
    }

    /// The same model on the narrow path, with the filters that `write_narrow` wrote. It takes
    /// more scratch.
    pub fn with_narrow(self, filters: &'a [u8]) -> Result<Self, Error> {
        check_length("narrow filter", self.narrow_bytes(), filters.len())?;
        Ok(Self { narrow: Some(filters.as_chunks().0), ..self })
    }
}
