//! An int8 model, read in place.

use bytemuck::cast_slice_mut;
use heapless::VecView;

use super::chain::Chain;
#[cfg(not(target_os = "none"))]
use super::prepared::Prepared;
use super::sample::Sample;
use super::sink::Sink;
use crate::error::check_length;
use crate::model::file::{File, Precision};
use crate::model::plan::int8_buffers;
use crate::model::tree::{HAS_TREES, MAX_STAGES};
use crate::ops::convolution::int8::limits;
use crate::ops::convolution::int8::outputs::Factors;
use crate::ops::convolution::int8::requantisation::Requantisations;
use crate::ops::convolution::int8::run::Run;
use crate::ops::convolution::int8::strip::Work;
use crate::ops::convolution::int8::table::Table;
use crate::ops::convolution::int8::weights::Weights;
use crate::ops::distance;
use crate::ops::distance::layout::NoveltyHead;
use crate::ops::hidden::int8::{Int8Hidden, Layers};
use crate::ops::levels::{LEVEL_UNIT, Levels, SPREAD_UNIT};
use crate::simd::ints::{BLOCK, Chip, Half, Ints, STRIP};
use crate::simd::with_token;
use crate::storage::{bytes_for, carve, floats_in, total};
use crate::{Architecture, Backend, ChannelScale, Error, Image, Prediction, Resize};

/// Whether the portable back end has real vectors on this target.
const HAS_VECTORS: bool =
    cfg!(any(target_feature = "sse2", target_feature = "neon", target_feature = "simd128"));

/// A strip's responses, cells and patches, the ops' rows, and the levels' sums.
type Buffers<'a> = [&'a mut [i32]; 5];

#[repr(align(64))]
struct CacheLines<T>(T);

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
    backend: Option<Backend>,
    #[cfg(not(target_os = "none"))]
    pub(super) prepared: Option<Prepared<'a>>,
}

impl<'a> Int8Model<'a> {
    /// Checks the file's version, checksum and sizes, and that no input can overflow a sum.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::check(bytes).and_then(|()| Self::of_checked(bytes))
    }

    // Out of line, like `stream` and `start_runs`, so that their temporaries share the stack.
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
        Ok(Self {
            novelty: NoveltyHead::of(file)?,
            hidden: Int8Hidden::of(file)?,
            score_scale: Weights::of(file).linear.score_scale,
            file: *file,
            backend: Some(Backend::default()),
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
        let pass = self.pass_bytes();
        let Some(head) = &self.novelty else { return pass };
        pass.saturating_add(head.layout().scratch_bytes(Precision::Int8, self.architecture()))
    }

    /// The part of that which is not the novelty head's.
    pub(super) const fn pass_bytes(&self) -> usize {
        bytes_for(total(&self.buffers()))
    }

    const fn buffers(&self) -> [usize; 7] {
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

    /// Writes the image's [`Architecture::features`] features.
    pub fn features(&self, image: Image, scratch: &mut [u8], out: &mut [i16]) -> Result<(), Error> {
        check_length("feature", self.architecture().features(), out.len())?;
        let sample = &Sample::of(image);
        let [responses, cells, patches, stages, _, _, levels] = self.prepare(sample, scratch)?;
        let mut sink = Sink { first: 0, features: out, sums: &mut [], hidden: None };
        self.extract(sample, [responses, cells, patches, stages, levels], &mut sink);
        Ok(())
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

    fn prepare<'s>(
        &self,
        sample: &Sample,
        scratch: &'s mut [u8],
    ) -> Result<[&'s mut [i32]; 7], Error> {
        sample.image.check_shape(self.architecture().input())?;
        sample.check()?;
        let buffers = self.buffers();
        Ok(carve(cast_slice_mut(floats_in(scratch, total(&buffers))?), buffers))
    }

    #[inline(always)]
    fn score<'s>(&self, image: Image, scratch: &'s mut [u8]) -> Result<&'s mut [i32], Error> {
        if self.architecture().classes() == 0 {
            return Err(Error::NoClassifier);
        }
        self.run(Sample::of(image), scratch, (0, &mut []))
    }

    /// Gives any class scores, and fills `features` with the image's own from index `first` on.
    #[inline(never)]
    pub(super) fn run<'s>(
        &self,
        mut sample: Sample,
        scratch: &'s mut [u8],
        (first, mut features): (usize, &mut [i16]),
    ) -> Result<&'s mut [i32], Error> {
        let classes = self.architecture().classes();
        let [responses, cells, patches, stages, layers, scores, levels] =
            self.prepare(&sample, scratch)?;
        scores.fill(0);
        let mirrors = u32::from(self.mirror_vote());
        for _ in 0..1 << mirrors {
            let features = core::mem::take(&mut features);
            let hidden =
                self.hidden_head().map(|head| Layers::new(&head, self.architecture(), layers));
            let mut sink = Sink { first, features, sums: cast_slice_mut(scores), hidden };
            self.extract(&sample, [responses, cells, patches, stages, levels], &mut sink);
            sample.image = sample.image.mirrored();
        }
        // Each score takes the place of half of a sum that has been read already.
        let linear = self.weights().linear;
        for (class, &bias) in linear.bias.iter().enumerate() {
            let sum = cast_slice_mut::<_, i64>(scores)[class];
            let score = sum >> (linear.score_shift + mirrors);
            let score = score + i64::from(i32::from_le_bytes(bias));
            scores[class] = score.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        }
        Ok(&mut scores[..classes])
    }

    /// A stage's run takes some 400 bytes of a chip's stack, so there is room for few to spare.
    fn extract<'r>(&'r self, sample: &Sample, buffers: Buffers<'r>, sink: &mut Sink) {
        match self.architecture().stages().len() {
            ..=2 => self.extract_with::<2>(sample, buffers, sink),
            3 | 4 => self.extract_with::<4>(sample, buffers, sink),
            5 => self.extract_with::<5>(sample, buffers, sink),
            _ => self.extract_with::<MAX_STAGES>(sample, buffers, sink),
        }
    }

    #[inline(never)]
    fn extract_with<'r, const STAGES: usize>(
        &'r self,
        sample: &Sample,
        buffers: Buffers<'r>,
        sink: &mut Sink,
    ) {
        let runs = &mut heapless::Vec::<_, STAGES>::new();
        match self.backend {
            Some(backend) if HAS_VECTORS => {
                with_token!(backend, |s| self.stream(s, sample, buffers, runs, sink));
            }
            _ => self.stream(Chip, sample, buffers, runs, sink),
        }
    }

    #[inline(never)]
    fn stream<'r, S: Ints>(
        &'r self,
        s: S,
        sample: &Sample,
        [responses, cells, patches, mut memory, levels]: Buffers<'r>,
        runs: &mut VecView<Run<'r>>,
        sink: &mut Sink,
    ) {
        self.start_runs(&mut memory, runs);
        // Scratch is sized for a chip, which takes one block at a time. A desktop has stack to spare.
        let mut two_blocks = CacheLines([[[0; BLOCK]; STRIP]; 2]);
        let mut work = Work {
            responses: if S::BLOCKS > 1 { &mut two_blocks.0 } else { cast_slice_mut(responses) },
            cells: cast_slice_mut(cells),
            patches: cast_slice_mut(patches),
            factors: [Factors::NONE; STRIP],
        };
        let (mut levels, shape) = (Levels::new(levels), sample.image.shape());
        let scales = sample.scales(&self.file.scales);
        let tree = self.architecture().tree();
        match () {
            #[cfg(not(target_os = "none"))]
            () if let Some(prepared) = &self.prepared
                && S::WIDTH > 1 =>
            {
                let input = (sample, scales.as_ref(), &mut levels);
                prepared.run(s, (tree, runs), input, (memory, work.responses), sink);
            }
            () => {
                if HAS_TREES {
                    memory.fill(0);
                }
                for y in 0..shape.height {
                    let mut chain = Chain { tree, at: 0, stages: runs, memory };
                    loop {
                        let (is_first, row) = (chain.at == 0, chain.next_row());
                        sample.read_row(scales.as_ref(), y, row);
                        if is_first {
                            levels.add_row(row);
                        }
                        chain.feed(s, &mut work, sink);
                        if !chain.next_branch() {
                            break;
                        }
                    }
                }
            }
        }
        let count = (shape.height * shape.width) as u64;
        let offset = self.architecture().features() - levels.features();
        sink.take_levels(&levels, offset, count, self.weights().linear.level_weights);
        sink.finish(s, runs.len(), work.responses);
    }

    #[inline(never)]
    fn start_runs<'r>(&'r self, memory: &mut &'r mut [i32], runs: &mut VecView<Run<'r>>) {
        let architecture = self.architecture();
        let (mut weights, mut features) = (self.weights(), 0);
        for (index, requantisation) in self.requantisations().enumerate() {
            let geometry = architecture.geometry(index);
            // Apart, so that a run and the geometries are not on the stack together.
            Chip.run_apart(|| {
                let stage = (geometry, weights.take(&geometry), requantisation);
                // There is room for every stage.
                let _ = runs.push(Run::new(stage, [index, features], memory));
            });
            features += geometry.stage.features();
        }
    }
}
