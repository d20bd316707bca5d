//! The forward pass: from a sample through the input step and the ops, given their weights.

use crate::error::{check_length, require};
use crate::model::file::WRONG_WEIGHTS;
use crate::model::input::Scales;
use crate::model::plan::float_maps;
use crate::model::tensor::{Part, Tensor, stage_bytes};
use crate::model::tree::{Node, Tree};
use crate::ops::convolution::float::narrow::Narrow;
use crate::ops::convolution::float::tap::Tap;
use crate::ops::convolution::float::weights::{StagePass, Weights};
use crate::ops::levels;
use crate::ops::map::Map;
use crate::simd::{Simd, Word, dispatch};
use crate::storage::{bytes_for, carve, floats_in, total};
use crate::{Backend, Error, Image, Stage};

/// A tree with f32 weights, which need not make a whole model: training runs what it has.
///
/// The last stage may have a projection. Its weights are not read, and the pass ends before it.
#[derive(Clone, Copy, Debug)]
pub struct Stages<'a> {
    pub(super) tree: &'a Tree,
    pub(super) scales: Scales<'a>,
    pub(super) weights: &'a [Word],
    pub(super) has_levels: bool,
    pub(super) narrow: Option<&'a [Word]>,
    pub(super) backend: Backend,
}

/// The scratch of one pass.
pub(super) struct Buffers<'a> {
    /// The ops read and write these in turn.
    pub maps: [&'a mut [f32]; 2],
    pub work: &'a mut [f32],
}

impl<'a> Stages<'a> {
    /// `weights` are what `write_stage_weights` wrote for each stage.
    pub fn new(
        tree: &'a Tree,
        scales: Scales<'a>,
        weights: &'a [u8],
        backend: Backend,
    ) -> Result<Self, Error> {
        require!(matches!(tree.nodes(), [.., Node::Stage(_)]), "ops", "must end in a stage");
        if weights.len() != tree.geometries().map(|geometry| stage_bytes(&geometry)).sum() {
            return Err(WRONG_WEIGHTS);
        }
        let weights = weights.as_chunks().0;
        Ok(Self { tree, scales, weights, has_levels: false, narrow: None, backend })
    }

    /// The features that [`Self::run`] writes.
    pub fn features(&self) -> usize {
        let levels = if self.has_levels { 2 * self.tree.input().channels } else { 0 };
        self.tree.stages().iter().map(Stage::features).sum::<usize>() + levels
    }

    /// The exact scratch that [`Self::run`] takes.
    pub fn scratch_bytes(&self) -> usize {
        bytes_for(total(&self.buffers()))
    }

    fn buffers(&self) -> [usize; 3] {
        float_maps(self.tree, self.narrow.is_some())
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
        image.check(self.tree.input())?;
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
        let tree = self.tree;
        for (at, &node) in tree.nodes().iter().enumerate() {
            if tree.starts_branch(at) {
                self.read(image, Map::new(current, tree, at), (at == 0).then_some(&mut *features));
            }
            let is_read = at + 1 < tree.nodes().len() && !tree.starts_branch(at + 1);
            let next = is_read.then(|| Map::new(other, tree, at + 1));
            match (node, next) {
                (Node::Stage(index), next) => {
                    let (index, geometry) = (index.into(), &tree.geometry(index.into()));
                    let narrow = narrow_words.as_mut().map(|words| Narrow::take(words, geometry));
                    let weights = &Weights::take(&mut words, geometry, narrow);
                    let own;
                    (own, features) = features.split_at_mut(geometry.stage.features());
                    StagePass { index, geometry, weights }.run(s, current, next, work, own, tap);
                }
                (Node::Op(op), Some(mut next)) => {
                    let input = tree.input_of(at);
                    for y in 0..op.output(input).height {
                        op.float_row(input, current, y, next.row(y));
                    }
                    next.pad();
                }
                (Node::Op(_), None) => {}
            }
            (current, other) = (other, current);
        }
    }

    /// The input step. Any levels go to the end of `features`, which only the first branch gives.
    #[inline(always)]
    fn read(&self, image: Image, mut input: Map, features: Option<&mut [f32]>) {
        let scales = self.scales.of(&image);
        for y in 0..self.tree.input().height {
            image.read_float_row(y, input.row(y));
            scales.apply(input.row(y), self.tree.input().channels);
        }
        input.pad();
        if let Some(features) = features.filter(|_| self.has_levels) {
            let first = features.len() - 2 * self.tree.input().channels;
            levels::measure(&mut input, self.tree.input(), &mut features[first..]);
        }
    }

    /// The size of the filters in 16 bits.
    pub fn narrow_bytes(&self) -> usize {
        self.tree.geometries().map(|geometry| 4 * Narrow::words(&geometry)).sum()
    }

    /// Writes the filters in 16 bits.
    pub fn write_narrow(&self, out: &mut [u8]) -> Result<(), Error> {
        check_length("narrow filter", self.narrow_bytes(), out.len())?;
        out.fill(0);
        let (mut out, mut words) = (out.as_chunks_mut().0, self.weights);
        for geometry in self.tree.geometries() {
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
