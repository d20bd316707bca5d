//! One pass of an int8 model over a sample.

use bytemuck::cast_slice_mut;
use heapless::VecView;

use super::chain::Chain;
use super::parts;
use super::sample::Sample;
use super::sink::Sink;
use crate::model::tree::{HAS_TREES, MAX_STAGES};
use crate::ops::convolution::int8::outputs::Factors;
use crate::ops::convolution::int8::run::Run;
use crate::ops::convolution::int8::strip::Work;
use crate::ops::hidden::int8::Layers;
use crate::ops::levels::Levels;
use crate::simd::ints::{BLOCK, Chip, Ints, STRIP};
use crate::simd::with_token;
use crate::storage::{carve, floats_in, total};
use crate::{Error, Int8Model};

/// Whether the portable back end has real vectors on this target.
const HAS_VECTORS: bool =
    cfg!(any(target_feature = "sse2", target_feature = "neon", target_feature = "simd128"));

/// A strip's responses, cells and patches, the ops' rows, and the levels' sums.
type Buffers<'a> = [&'a mut [i32]; 5];

#[repr(align(64))]
struct CacheLines<T>(T);

/// What a pass gives.
pub(super) struct Kept<'a> {
    /// The index of the first of `features`.
    pub first: usize,
    pub features: &'a mut [i16],
    pub scores: bool,
}

pub(super) type Pass =
    for<'s> fn(&Int8Model, Sample, &'s mut [u8], Kept) -> Result<&'s mut [i32], Error>;

/// Gives any class scores, and keeps the features of the sample as it is.
#[inline(never)]
pub(super) fn run<'s, const PARTS: u32>(
    model: &Int8Model,
    mut sample: Sample,
    scratch: &'s mut [u8],
    mut kept: Kept,
) -> Result<&'s mut [i32], Error> {
    let (architecture, buffers) = (model.architecture(), model.buffers());
    sample.image.check_shape(architecture.input())?;
    sample.check()?;
    let [responses, cells, patches, stages, layers, scores, levels] =
        carve(cast_slice_mut(floats_in(scratch, total(&buffers))?), buffers);
    let scores = if kept.scores { scores } else { &mut scores[..0] };
    scores.fill(0);
    let mirrors = u32::from(kept.scores && model.mirror_vote());
    for _ in 0..1 << mirrors {
        let hidden = model.hidden_head().filter(|_| PARTS & parts::HIDDEN != 0 && kept.scores);
        let mut sink = Sink {
            first: kept.first,
            features: core::mem::take(&mut kept.features),
            sums: cast_slice_mut(scores),
            hidden: hidden.map(|head| Layers::new(&head, architecture, layers)),
        };
        let (buffers, sink) = ([&mut *responses, cells, patches, stages, levels], &mut sink);
        // A stage's run takes some 400 bytes of a chip's stack, so there is room for few to spare.
        match architecture.stages().len() {
            ..=2 => model.view_with::<PARTS, 2>(&sample, buffers, sink),
            3 | 4 => model.view_with::<PARTS, 4>(&sample, buffers, sink),
            5 => model.view_with::<PARTS, 5>(&sample, buffers, sink),
            _ => model.view_with::<PARTS, MAX_STAGES>(&sample, buffers, sink),
        }
        sample.image = sample.image.mirrored();
    }
    // Each score takes the place of half of a sum that has been read already.
    let (linear, classes) = (model.weights().linear, scores.len() / 2);
    for (class, &bias) in linear.bias[..classes].iter().enumerate() {
        let sum = cast_slice_mut::<_, i64>(scores)[class];
        let score = sum >> (linear.score_shift + mirrors);
        let score = score + i64::from(i32::from_le_bytes(bias));
        scores[class] = score.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
    }
    Ok(&mut scores[..classes])
}

impl Int8Model<'_> {
    #[inline(never)]
    fn view_with<'r, const PARTS: u32, const STAGES: usize>(
        &'r self,
        sample: &Sample,
        buffers: Buffers<'r>,
        sink: &mut Sink,
    ) {
        let runs = &mut heapless::Vec::<_, STAGES>::new();
        match self.backend {
            Some(backend) if HAS_VECTORS && PARTS == parts::ALL => {
                with_token!(backend, |s| self.stream(s, sample, buffers, runs, sink));
            }
            _ => self.stream(Chip::<PARTS>, sample, buffers, runs, sink),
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
        let scales = sample.scales(&self.file().scales);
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
                        if is_first && s.has(parts::LEVELS) {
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
        if s.has(parts::LEVELS) {
            let count = (shape.height * shape.width) as u64;
            let offset = self.architecture().features() - levels.features();
            sink.take_levels(&levels, offset, count, self.weights().linear.level_weights);
        }
        sink.finish(s, runs.len(), work.responses);
    }

    #[inline(never)]
    fn start_runs<'r>(&'r self, memory: &mut &'r mut [i32], runs: &mut VecView<Run<'r>>) {
        let architecture = self.architecture();
        let (mut weights, mut features) = (self.weights(), 0);
        for (index, requantisation) in self.requantisations().enumerate() {
            let geometry = architecture.geometry(index);
            // Apart, so that a run and the geometries are not on the stack together.
            Chip::<0>.run_apart(|| {
                let stage = (geometry, weights.take(&geometry), requantisation);
                // There is room for every stage.
                let _ = runs.push(Run::new(stage, [index, features], memory));
            });
            features += geometry.stage.features();
        }
    }
}
