//! The forward pass: from a sample through the input step and the stages, given their weights.

use super::levels;
use super::map::Map;
use super::narrow::Narrow;
use super::scratch;
use super::stage::{StagePass, Weights};
use super::tap::Tap;
use crate::error::{check_length, require};
use crate::model::file::WRONG_WEIGHTS;
use crate::model::geometry::Geometry;
use crate::model::input::Scales;
use crate::model::tensor::{Part, Tensor, stage_bytes};
use crate::simd::{Simd, Word, dispatch};
use crate::storage::{bytes_for, carve, floats_in, total};
use crate::{Backend, Error, Image, Shape, Stage};

/// Stages with f32 weights, which need not make a whole model: training runs those that it has.
///
/// The last stage may have a projection. Its weights are not read, and the pass ends before it.
#[derive(Clone, Copy, Debug)]
pub struct Stages<'a> {
    pub(super) input: Shape,
    pub(super) scales: Scales<'a>,
    pub(super) stages: &'a [Stage],
    pub(super) weights: &'a [Word],
    pub(super) has_levels: bool,
    pub(super) narrow: Option<&'a [Word]>,
    pub(super) backend: Backend,
}

/// The scratch of one pass.
pub(super) struct Buffers<'a> {
    /// The stages read and write these in turn.
    pub maps: [&'a mut [f32]; 2],
    pub work: &'a mut [f32],
}

impl<'a> Stages<'a> {
    /// Checks that the stages fit together. `weights` are what `write_stage_weights` wrote for each.
    pub fn new(
        input: Shape,
        scales: Scales<'a>,
        stages: &'a [Stage],
        weights: &'a [u8],
        backend: Backend,
    ) -> Result<Self, Error> {
        require!(!stages.is_empty(), "stages", "must number at least 1");
        let (mut map, mut bytes) = (input, 0_usize);
        for &stage in stages {
            let geometry = Geometry::new(map, stage)?;
            (map, bytes) = (geometry.output(), bytes.saturating_add(stage_bytes(&geometry)));
        }
        if weights.len() != bytes {
            return Err(WRONG_WEIGHTS);
        }
        let weights = weights.as_chunks().0;
        Ok(Self { input, scales, stages, weights, has_levels: false, narrow: None, backend })
    }

    /// The sizes of each stage.
    pub fn geometries(&self) -> impl Iterator<Item = Geometry> + use<'a> {
        self.stages.iter().scan(self.input, |map, &stage| {
            Geometry::new(*map, stage).ok().inspect(|geometry| *map = geometry.output())
        })
    }

    /// The features that [`Self::run`] writes.
    pub fn features(&self) -> usize {
        let levels = if self.has_levels { 2 * self.input.channels } else { 0 };
        self.stages.iter().map(Stage::features).sum::<usize>() + levels
    }

    /// The exact scratch that [`Self::run`] takes.
    pub fn scratch_bytes(&self) -> usize {
        bytes_for(total(&self.buffers()))
    }

    fn buffers(&self) -> [usize; 3] {
        self.geometries().enumerate().fold([0; 3], |lengths, (index, geometry)| {
            scratch::with_stage(lengths, index, &geometry, self.narrow.is_some())
        })
    }

    /// Writes the image's features, and shows `tap` each row that a stage makes on the way.
    pub fn run(
        &self,
        image: Image,
        scratch: &mut [u8],
        features: &mut [f32],
        tap: Tap,
    ) -> Result<(), Error> {
        check_length("feature", self.features(), features.len())?;
        image.check(self.input)?;
        let lengths = self.buffers();
        let [first, second, work] = carve(floats_in(scratch, total(&lengths))?, lengths);
        self.pass(image, &mut Buffers { maps: [first, second], work }, features, tap);
        Ok(())
    }

    /// [`Self::run`] on an image that has been checked.
    pub(super) fn pass(&self, image: Image, buffers: &mut Buffers, features: &mut [f32], tap: Tap) {
        dispatch!(self.backend, |s| self.pass_on(s, image, buffers, features, tap));
    }

    #[inline(always)]
    fn pass_on<S: Simd>(
        &self,
        s: S,
        image: Image,
        Buffers { maps: [first, second], work }: &mut Buffers,
        mut features: &mut [f32],
        tap: Tap,
    ) {
        let (mut current, mut other) = (&mut **first, &mut **second);
        let mut words = self.weights;
        // Only a host prepares narrow filters, so firmware leaves that code out of its flash.
        let mut narrow_words = self.narrow.filter(|_| !cfg!(target_os = "none"));
        let mut geometries = self.geometries().enumerate().peekable();
        while let Some((index, geometry)) = geometries.next() {
            if index == 0 {
                self.read(image, Map::new(current, &geometry), features);
            }
            let narrow = narrow_words.as_mut().map(|words| Narrow::take(words, &geometry));
            let weights = Weights::take(&mut words, &geometry, narrow);
            let next = geometries.peek().map(|(_, reader)| Map::new(other, reader));
            let (own, later) = features.split_at_mut(geometry.stage.features());
            let pass = StagePass { index, geometry: &geometry, weights: &weights };
            pass.run(s, current, next, work, own, tap);
            (current, other, features) = (other, current, later);
        }
    }

    /// The input step. Any levels go to the end of `features`.
    #[inline(always)]
    fn read(&self, image: Image, mut input: Map, features: &mut [f32]) {
        let scales = self.scales.of(&image);
        for y in 0..self.input.height {
            image.read_float_row(y, input.row(y));
            scales.apply(input.row(y), self.input.channels);
        }
        input.pad();
        if self.has_levels {
            let first = features.len() - 2 * self.input.channels;
            levels::measure(&mut input, self.input, &mut features[first..]);
        }
    }

    /// The size of the filters in 16 bits.
    pub fn narrow_bytes(&self) -> usize {
        self.geometries().map(|geometry| 4 * Narrow::words(&geometry)).sum()
    }

    /// Writes the filters in 16 bits.
    pub fn write_narrow(&self, out: &mut [u8]) -> Result<(), Error> {
        check_length("narrow filter", self.narrow_bytes(), out.len())?;
        out.fill(0);
        let (mut out, mut words) = (out.as_chunks_mut().0, self.weights);
        for geometry in self.geometries() {
            let filters = Tensor::take(&mut { words }, Part::Filters.size(&geometry));
            Narrow::write(&geometry, filters, out);
            out = &mut out[Narrow::words(&geometry)..];
            words = &words[stage_bytes(&geometry) / 4..];
        }
        Ok(())
    }

    /// The same stages on the narrow path, with the filters that `write_narrow` wrote. They take
    /// more scratch.
    pub fn with_narrow(self, filters: &'a [u8]) -> Result<Self, Error> {
        check_length("narrow filter", self.narrow_bytes(), filters.len())?;
        Ok(Self { narrow: Some(filters.as_chunks().0), ..self })
    }
}
