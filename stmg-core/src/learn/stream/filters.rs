//! Learning filters from one unlabelled sample at a time.

use super::options::Plan;
use super::state::Progress;
use crate::kernels::contrast::normalise_contrast;
use crate::learn::rule::Rule;
use crate::learn::stmg::{Dimensions, Stmg};
use crate::simd::padded;
use crate::storage::carve;
use crate::{Error, Image, Shape};

/// The length that a filter starts with. A winner's response is pulled toward 1.
const FIRST_LENGTH: f32 = 0.01;
/// A stream has no epoch, so the inhibitor rises as it would in an epoch of this many patches.
const INHIBITOR_PATCHES: usize = 4096;
/// The filters move, so the size of their responses is averaged over only the latest batches.
const RESPONSE_MEMORY: u64 = 256;

/// All that STMG carries from one sample to the next.
pub(super) struct Filters<'a> {
    /// Filters × patch values.
    pub weights: &'a mut [f32],
    bias: &'a mut [f32],
    /// The inhibitor: each filter's wins, less the fewest of any.
    wins: &'a mut [i32],
    plan: &'a Plan,
}

impl<'a> Filters<'a> {
    pub fn new(plan: &'a Plan, memory: &'a mut [f32]) -> Self {
        let [weights, bias, wins] = carve(memory, plan.filter_state());
        Self { weights, bias, wins: bytemuck::cast_slice_mut(wins), plan }
    }

    pub fn randomise(&mut self, progress: &mut Progress) {
        // A uniform value from −1 to 1 has variance 1/3.
        let size = FIRST_LENGTH * libm::sqrtf(3.0 / self.plan.dimensions.patch as f32);
        self.weights.fill_with(|| size * (progress.random_below(1 << 16) as f32 / 32_768.0 - 1.0));
    }

    /// Takes the sample's steps. If one fails, the filters stay as they were. `scales` has a scale
    /// and an offset for each channel, or is empty.
    pub fn learn(
        &mut self,
        image: Image,
        scales: &[f32],
        progress: &mut Progress,
        work: &mut [f32],
    ) -> Result<(), Error> {
        let Plan { options, dimensions, .. } = *self.plan;
        let [storage, sample, patches] = carve(work, self.plan.filter_work());
        let Shape { width, channels, .. } = options.input;
        for (y, row) in sample.chunks_exact_mut(width * channels).enumerate() {
            image.read_float_row(y, row);
        }
        for (value, [scale, offset]) in sample.iter_mut().zip(scales.as_chunks().0.iter().cycle()) {
            *value = (*value - offset) / scale;
        }
        let rule = Rule { rate: options.rate, ..Rule::new(1, INHIBITOR_PATCHES) };
        let mut stmg = Stmg::new(dimensions, rule, bytemuck::cast_slice_mut(storage))?;
        self.each_value(&mut stmg, |own, stmg| *stmg = *own);
        stmg.inhibitor.wins().copy_from_slice(self.wins);

        let taken = u64::from(progress.unlabelled) * options.batches_per_sample as u64;
        for number in (taken + 1..).take(options.batches_per_sample) {
            let variance = self.draw_patches(sample, progress, patches);
            progress.patch_variance += (variance - progress.patch_variance) / number as f32;
            let power = step(&mut stmg, dimensions, patches, progress.contrast_epsilon())?;
            let weight = 1.0 / number.min(RESPONSE_MEMORY) as f32;
            progress.response_power += (power - progress.response_power) * weight;
        }
        let mut finite = progress.is_sound();
        self.each_value(&mut stmg, |_, stmg| finite &= stmg.is_finite());
        if !finite {
            return Err(Error::NotFinite);
        }

        self.each_value(&mut stmg, |own, stmg| *own = *stmg);
        // Only differences decide who wins, and these stay small in a stream of any length.
        let wins = stmg.inhibitor.wins();
        let fewest = wins.iter().copied().min().unwrap_or(0);
        self.wins.iter_mut().zip(wins).for_each(|(own, wins)| *own = wins.wrapping_sub(fewest));
        Ok(())
    }

    /// Writes what scales each filter to length 1.
    pub fn inverse_lengths(&self, out: &mut [f32]) {
        for (filter, out) in self.weights.chunks_exact(self.plan.dimensions.patch).zip(out) {
            *out = 1.0 / libm::sqrtf(squares(filter).max(f32::MIN_POSITIVE));
        }
    }

    /// Visits each weight and bias, here and in `stmg`.
    fn each_value(&mut self, stmg: &mut Stmg, mut visit: impl FnMut(&mut f32, &mut f32)) {
        let filters = self.weights.chunks_exact_mut(self.plan.dimensions.patch);
        for (filter, (weights, bias)) in filters.zip(&mut *self.bias).enumerate() {
            visit(bias, stmg.bias(filter));
            for (value, weight) in weights.iter_mut().enumerate() {
                visit(weight, stmg.weight(value, filter));
            }
        }
    }

    /// Fills the batch from random places of the sample. Returns the mean variance of a patch.
    fn draw_patches(&self, sample: &[f32], progress: &mut Progress, patches: &mut [f32]) -> f32 {
        let Plan { options, dimensions: Dimensions { patch: depth, batch, .. }, .. } = *self.plan;
        let positions = self.plan.positions();
        let Shape { width, channels, .. } = options.input;
        let mut variance = 0.0;
        for patch in patches.chunks_exact_mut(padded(depth)) {
            let [top, left] = positions.map(|count| progress.random_below(count) * options.stride);
            let (patch, padding) = patch.split_at_mut(depth);
            padding.fill(0.0);
            for (y, row) in
                patch.chunks_exact_mut(usize::from(self.plan.patch_width) * channels).enumerate()
            {
                row.copy_from_slice(&sample[((top + y) * width + left) * channels..][..row.len()]);
            }
            let mean = patch.iter().sum::<f32>() / depth as f32;
            variance += patch.iter().map(|x| (x - mean) * (x - mean)).sum::<f32>() / depth as f32;
        }
        variance / batch as f32
    }
}

/// One step on raw patches. Returns the mean squared response of the filters at length 1.
fn step(
    stmg: &mut Stmg,
    Dimensions { patch: depth, filters, batch }: Dimensions,
    patches: &mut [f32],
    epsilon: f32,
) -> Result<f32, Error> {
    let stride = padded(depth);
    normalise_contrast(stmg.backend, patches, depth, stride, epsilon);
    // At a length near 1, one rate suits patches of every size.
    let shrink = 1.0 / libm::sqrtf(depth as f32);
    patches.iter_mut().for_each(|value| *value *= shrink);

    let range = stmg.respond(patches, stride)?;
    let mut power = 0.0;
    for (index, patch) in patches.chunks_exact(stride).enumerate() {
        let cosines = (0..filters).map(|filter| stmg.similarity(index, filter));
        power += cosines.map(|cosine| cosine * cosine).sum::<f32>() * squares(patch);
    }
    stmg.generate_targets(range);
    if !stmg.descend(patches, stride).is_finite() {
        return Err(Error::NotFinite);
    }
    Ok(power * depth as f32 / (batch * filters) as f32)
}

fn squares(values: &[f32]) -> f32 {
    values.iter().map(|value| value * value).sum()
}
