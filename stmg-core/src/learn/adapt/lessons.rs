//! Changing a linear head as little as it takes to get the owner's samples right.
//!
//! Of those samples only each class's mean [point](super::anchors) is kept. The change is a logistic
//! regression on these means and the anchors, from the old scores, with a penalty on its size. It is
//! solved in the dual: each mean *pulls* on each class's score, by its product with a sample's sketch.

use super::anchors::Anchors;
use crate::storage::carve;

const PENALTY: f32 = 0.03;
/// An anchor counts as this many samples, and an owner's mean as at most these.
const ANCHOR_WEIGHT: f32 = 2.0;
const MOST_WEIGHT: u32 = 10;
const SWEEPS: usize = 100;
/// How far below the others a new class scores until it has been taught.
const ABSENT: f32 = 100.0;

/// What has been taught, in the caller's memory.
#[derive(Debug)]
pub struct Lessons<'a> {
    anchors: Anchors<'a>,
    counts: &'a mut [u32],
    /// For each class, the mean point and then the mean novelty.
    means: &'a mut [f32],
    /// For each anchor and then each class's mean, its pull on each class.
    pulls: &'a mut [f32],
}

impl<'a> Lessons<'a> {
    /// The words that are saved, those of the pulls, and those that [`Self::solve`] works in, for
    /// sketches of this width and a model with `own` of these classes.
    pub const fn buffers(width: usize, own: usize, classes: usize) -> [usize; 3] {
        let points = own + classes;
        [classes * (width + own + 2), points * classes, points * (points + classes) + classes]
    }

    /// A view of the first two of those buffers. With zeros, nothing has been taught.
    pub fn new(anchors: Anchors<'a>, saved: &'a mut [f32], pulls: &'a mut [f32]) -> Self {
        let (counts, means) =
            saved.split_at_mut(saved.len() / (anchors.width() + anchors.classes + 2));
        Self { anchors, counts: bytemuck::cast_slice_mut(counts), means, pulls }
    }

    /// The samples of each class.
    pub const fn counts(&self) -> &[u32] {
        self.counts
    }

    /// A class's mean point, and then the mean of its samples' novelty.
    pub fn mean(&self, class: usize) -> &[f32] {
        let size = self.means.len() / self.counts.len();
        &self.means[class * size..][..size]
    }

    /// Takes a sample's point, followed by its novelty. Scores change only with [`Self::solve`].
    pub fn add(&mut self, class: usize, sample: &[f32]) {
        self.counts[class] = self.counts[class].saturating_add(1);
        let share = 1.0 / self.counts[class] as f32;
        for (mean, value) in self.means[class * sample.len()..].iter_mut().zip(sample) {
            *mean += (value - *mean) * share;
        }
    }

    /// Forgets a class's samples.
    pub fn clear(&mut self, class: usize) {
        let size = self.mean(class).len();
        self.counts[class] = 0;
        self.means[class * size..][..size].fill(0.0);
    }

    /// Finds the pulls, one mean at a time.
    pub fn solve(&mut self, work: &mut [f32]) {
        let (classes, points, width) = (self.counts.len(), self.points(), self.anchors.width());
        self.pulls.fill(0.0);
        if self.counts.iter().all(|&count| count == 0) {
            return;
        }
        let [products, starts, odds] = carve(work, [points * points, points * classes, classes]);
        for (point, start) in starts.chunks_exact_mut(classes).enumerate() {
            self.start(|class| self.value(point, width + class), start);
            for other in 0..=point {
                let product =
                    (0..width).map(|at| self.value(point, at) * self.value(other, at)).sum();
                (products[point * points + other], products[other * points + point]) =
                    (product, product);
            }
        }
        for point in (0..SWEEPS).flat_map(|_| 0..points) {
            let (class, weight) = match point.checked_sub(self.anchors.classes) {
                None => (point, ANCHOR_WEIGHT),
                Some(class) if self.counts[class] == 0 => continue,
                Some(class) => (class, self.counts[class].min(MOST_WEIGHT) as f32),
            };
            let products = &products[point * points..][..points];
            for (odds, start) in odds.iter_mut().zip(&starts[point * classes..]) {
                *odds = start / self.anchors.temperature;
            }
            for (product, pulls) in products.iter().zip(self.pulls.chunks_exact(classes)) {
                odds.iter_mut().zip(pulls).for_each(|(odds, pull)| *odds += product * pull);
            }
            let best = odds.iter().fold(f32::MIN, |best, &score| best.max(score));
            odds.iter_mut().for_each(|odds| *odds = libm::expf(*odds - best));
            // The softmax's slope is at most a half, so this step never overshoots.
            let (sum, rate) =
                (odds.iter().sum::<f32>(), 1.0 / (PENALTY + weight * products[point] / 2.0));
            for (at, (pull, odds)) in
                self.pulls[point * classes..].iter_mut().zip(&*odds).enumerate()
            {
                *pull += rate * (weight * (f32::from(at == class) - odds / sum) - PENALTY * *pull);
            }
        }
    }

    /// Writes each class's score for a sample's point.
    pub fn scores(&self, sample: &[f32], out: &mut [f32]) {
        let (sketch, own) = sample.split_at(self.anchors.width());
        self.start(|class| own[class], out);
        for (point, pulls) in self.pulls.chunks_exact(out.len()).enumerate() {
            let product: f32 =
                (0..).zip(sketch).map(|(at, value)| self.value(point, at) * value).sum();
            let product = product * self.anchors.temperature;
            out.iter_mut().zip(pulls).for_each(|(score, pull)| *score += product * pull);
        }
    }

    /// The scores before any pull. A new class starts as the mean of the model's own.
    fn start(&self, own: impl Fn(usize) -> f32, out: &mut [f32]) {
        let classes = self.anchors.classes;
        let mean = (0..classes).map(&own).sum::<f32>() / classes as f32;
        for (class, score) in out.iter_mut().enumerate() {
            *score = match self.counts[class] {
                _ if class < classes => own(class),
                0 => mean - ABSENT * self.anchors.temperature,
                _ => mean,
            };
        }
    }

    const fn points(&self) -> usize {
        self.anchors.classes + self.counts.len()
    }

    fn value(&self, point: usize, at: usize) -> f32 {
        match point.checked_sub(self.anchors.classes) {
            None => self.anchors.value(point, at),
            Some(class) => self.mean(class)[at],
        }
    }
}
