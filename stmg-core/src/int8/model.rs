//! An int8 model, read in place.

use bytemuck::cast_slice_mut;

use super::limits::{self, PIXEL_CENTRE};
use super::outputs::Factors;
use super::scratch;
use super::sink::Sink;
use super::stage::{Run, feed};
use super::strip::Work;
use super::table::Table;
use super::weights::{Tables, Weights};
use crate::error::check_length;
use crate::model::architecture::MAX_STAGES;
use crate::model::file::{File, Precision};
use crate::simd::Token;
use crate::simd::ints::scalar::Scalar;
use crate::simd::ints::{BLOCK, Half, Ints, STRIP};
use crate::storage::{carve, floats_in, total};
use crate::{Architecture, Backend, Error, Image, Pixels, Prediction, Resize};

/// Whether the portable back end has real vectors on this target.
const HAS_VECTORS: bool =
    cfg!(any(target_feature = "sse2", target_feature = "neon", target_feature = "simd128"));

#[repr(align(64))]
struct CacheLines<T>(T);

/// A checked view of an int8 model file. It copies nothing, and the bytes may have any alignment.
///
/// From bytes to scores it uses integers only, and gives the same bits on every target. Float
/// pixels are first rounded to bytes, as [`Self::input_scale`] describes.
#[derive(Clone, Copy, Debug)]
pub struct Int8Model<'a> {
    file: File<'a>,
    weights: Weights<'a>,
    /// `None` for scalars.
    backend: Option<Backend>,
    /// Whether bytes of input are values of the training data, as floats are.
    bytes_are_values: bool,
}

impl<'a> Int8Model<'a> {
    /// Checks the file's version, checksum and sizes, and that no input can overflow a sum.
    // Out of line, like `stream` and `start_runs`, so that their temporaries share the stack.
    #[inline(never)]
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let file = File::parse(bytes)?;
        if file.header.precision != Precision::Int8 {
            return Err(Error::WrongPrecision);
        }
        limits::check(&file.header.architecture)
            .map_err(|_| Error::Damaged("its stages are too wide for int8"))?;
        let weights = Weights::parse(file.weights, &file.header.architecture)?;
        Ok(Self { file, weights, backend: Some(Backend::default()), bytes_are_values: false })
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

    /// The same model, reading a byte of input as the f32 model does: as the value itself.
    #[doc(hidden)]
    #[must_use]
    pub fn with_bytes_as_values(self) -> Self {
        Self { bytes_are_values: (self.input_scale(), self.input_offset()) != (1.0, 0.0), ..self }
    }

    /// The input, the stages and the number of classes.
    pub const fn architecture(&self) -> &Architecture {
        &self.file.header.architecture
    }

    /// One weight of one of the first stage's filters, for `stmg-host` to draw.
    #[doc(hidden)]
    pub fn first_filter_weight(&self, row: usize, filter: usize) -> i8 {
        let (geometry, classes) = (self.architecture().geometry(0), self.architecture().classes());
        let tables = Tables::take(&mut { self.weights.stages }, &geometry, classes);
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
        self.architecture().int8_scratch_bytes()
    }

    /// A byte of input stands for `input_offset + byte · input_scale` in the training data. For a
    /// model that was trained on bytes, the scale is 1 and the offset 0.
    pub const fn input_scale(&self) -> f32 {
        self.weights.scales.input_scale
    }

    /// What the byte 0 stands for in the training data.
    pub const fn input_offset(&self) -> f32 {
        self.weights.scales.input_offset
    }

    /// What takes a score to the f32 model's.
    pub const fn score_scale(&self) -> f32 {
        self.weights.scales.score_scale
    }

    /// For each feature, what takes it to the f32 model's.
    pub fn feature_scales(&self) -> impl Iterator<Item = f32> {
        let (mut bytes, classes) = (self.weights.stages, self.architecture().classes());
        self.architecture().geometries().flat_map(move |geometry| {
            let units =
                Tables::take(&mut bytes, &geometry, classes).get::<Half>(Table::FeatureUnit);
            let units = units.iter().take(geometry.stage.filters).cycle();
            let unit = |&bits: &Half| f32::from_bits(u32::from(u16::from_le_bytes(bits)) << 15);
            units.take(geometry.stage.features()).map(unit)
        })
    }

    /// Writes the image's [`Architecture::features`] features.
    pub fn features(&self, image: Image, scratch: &mut [u8], out: &mut [i16]) -> Result<(), Error> {
        check_length("feature", self.architecture().features(), out.len())?;
        let [responses, cells, patches, stages, _] = self.prepare(image, scratch)?;
        self.extract(image, [responses, cells, patches, stages], &mut Sink::Features(out));
        Ok(())
    }

    /// Writes one score for each class. The largest wins.
    pub fn scores(&self, image: Image, scratch: &mut [u8], out: &mut [i32]) -> Result<(), Error> {
        let scores = self.score(image, scratch)?;
        check_length("score", scores.len(), out.len())?;
        out.copy_from_slice(scores);
        Ok(())
    }

    /// The image's best class. Only its confidence is computed in floats.
    pub fn classify(&self, image: Image, scratch: &mut [u8]) -> Result<Prediction, Error> {
        let scores = self.score(image, scratch)?;
        // Measured from the best, two scores are equal as floats only if they are equal.
        let best = scores.iter().copied().max().unwrap_or(0);
        for score in &mut *scores {
            *score = bytemuck::cast(-(best.abs_diff(*score) as f32) * self.score_scale());
        }
        Ok(Prediction::from_scores(bytemuck::cast_slice(scores)))
    }

    fn prepare<'s>(
        &self,
        image: Image,
        scratch: &'s mut [u8],
    ) -> Result<[&'s mut [i32]; 5], Error> {
        image.check_shape(self.architecture().input())?;
        if !image.is_finite() {
            return Err(Error::NotFinite);
        }
        let buffers = scratch::buffers(self.architecture());
        Ok(carve(cast_slice_mut(floats_in(scratch, total(&buffers))?), buffers))
    }

    fn score<'s>(&self, image: Image, scratch: &'s mut [u8]) -> Result<&'s mut [i32], Error> {
        let classes = self.architecture().classes();
        if classes == 0 {
            return Err(Error::NoClassifier);
        }
        let [responses, cells, patches, stages, scores] = self.prepare(image, scratch)?;
        scores.fill(0);
        let mirrors = u32::from(self.mirror_vote());
        for view in [image, image.mirrored()].into_iter().take(1 << mirrors) {
            let mut sink = Sink::Sums(cast_slice_mut(scores));
            self.extract(view, [responses, cells, patches, stages], &mut sink);
        }
        // Each score takes the place of half of a sum that has been read already.
        for (class, &bias) in self.weights.class_bias.iter().enumerate() {
            let sum = cast_slice_mut::<_, i64>(scores)[class];
            let score = sum >> (self.weights.scales.score_shift + mirrors);
            let score = score + i64::from(i32::from_le_bytes(bias));
            scores[class] = score.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        }
        Ok(&mut scores[..classes])
    }

    fn extract(&self, image: Image, buffers: [&mut [i32]; 4], sink: &mut Sink) {
        match self.backend.map(|backend| backend.0) {
            #[cfg(target_arch = "x86_64")]
            Some(Token::Avx512Vnni(s)) => self.stream(s, image, buffers, sink),
            #[cfg(target_arch = "x86_64")]
            Some(Token::Avx512(s)) => self.stream(s, image, buffers, sink),
            #[cfg(target_arch = "x86_64")]
            Some(Token::Avx2(s)) => self.stream(s, image, buffers, sink),
            Some(Token::Portable(s)) if HAS_VECTORS => self.stream(s, image, buffers, sink),
            _ => self.stream(Scalar, image, buffers, sink),
        }
    }

    #[inline(never)]
    fn stream<S: Ints>(
        &self,
        s: S,
        image: Image,
        [responses, cells, patches, memory]: [&mut [i32]; 4],
        sink: &mut Sink,
    ) {
        let mut runs = heapless::Vec::new();
        self.start_runs(memory, &mut runs);
        // Scratch is sized for a chip, which takes one block at a time. A desktop has stack to spare.
        let mut two_blocks = CacheLines([[[0; BLOCK]; STRIP]; 2]);
        let mut work = Work {
            responses: if S::BLOCKS > 1 { &mut two_blocks.0 } else { cast_slice_mut(responses) },
            cells: cast_slice_mut(cells),
            patches: cast_slice_mut(patches),
            factors: [Factors::NONE; STRIP],
        };
        for y in 0..image.shape().height {
            let first = &mut runs[0];
            self.read_row(image, y, first.window.next_row(&first.geometry));
            feed(s, &mut runs, &mut work, sink);
        }
    }

    #[inline(never)]
    fn start_runs<'r>(
        &'r self,
        mut memory: &'r mut [i32],
        runs: &mut heapless::Vec<Run<'r>, MAX_STAGES>,
    ) {
        let architecture = self.architecture();
        let (mut bytes, mut features) = (self.weights.stages, 0);
        for (index, geometry) in architecture.geometries().enumerate() {
            let tables = Tables::take(&mut bytes, &geometry, architecture.classes());
            // An architecture has no more stages than this holds.
            let _ = runs.push(Run::new((geometry, tables), [index, features], &mut memory));
            features += geometry.stage.features();
        }
    }

    fn read_row(&self, image: Image, y: usize, out: &mut [i16]) {
        let centred = |byte: u8| i16::from(byte) - PIXEL_CENTRE as i16;
        let rounded =
            |value: f32| centred(((value - self.input_offset()) / self.input_scale() + 0.5) as u8);
        match image.pixels {
            Pixels::U8(values) if self.bytes_are_values => {
                image.read_row(values, y, out, |byte| rounded(byte.into()));
            }
            Pixels::U8(values) => image.read_row(values, y, out, centred),
            Pixels::F32(values) => image.read_row(values, y, out, rounded),
        }
    }
}
