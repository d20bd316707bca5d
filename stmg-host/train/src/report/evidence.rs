//! Where in a sample the evidence for one class against another lay: each part is smoothed away in
//! turn, and the sample scored again.

use stmg_core::Shape;

use super::gallery::floats;
use crate::model::Runner;
use stmg_base::error::Result;
use stmg_data::{Dataset, Images, Pixels};

/// The most parts along a side of a picture, and along a series or a vector.
const PICTURE_PARTS: usize = 8;
const LINE_PARTS: usize = 32;
/// The samples that a vector's usual values are taken from.
const USUAL_FROM: usize = 256;
/// A part has full colour only if it moves the lead by this share, so that noise stays faint.
const TELLING: f32 = 0.25;

/// For each part, row by row: from −1 where it spoke for the second class to 1 for the first.
pub(super) struct Evidence {
    pub rows: usize,
    pub columns: usize,
    pub values: Vec<f32>,
}

pub(super) struct Prober<'a> {
    runner: &'a Runner<'a>,
    data: &'a Dataset,
    /// A vector is probed as one row of a grey picture.
    shape: Shape,
    /// What takes the place of a vector's values, which have no neighbours to be smoothed with.
    usual: Option<Vec<f32>>,
}

impl<'a> Prober<'a> {
    pub fn new(runner: &'a Runner<'a>, data: &'a Dataset) -> Result<Self> {
        let shape = data.shape();
        if shape.height * shape.width > 1 {
            return Ok(Self { runner, data, shape, usual: None });
        }
        let some = Vec::from_iter((0..data.len()).step_by(data.len().div_ceil(USUAL_FROM).max(1)));
        let mut usual = vec![0.0; shape.channels];
        for (at, value) in floats(&data.gather(&some)?).into_iter().enumerate() {
            usual[at % shape.channels] += value / some.len() as f32;
        }
        Ok(Self { runner, data, shape: Shape::new(1, shape.channels, 1), usual: Some(usual) })
    }

    pub fn evidence(&self, sample: usize, [first, second]: [usize; 2]) -> Result<Evidence> {
        let Shape { height, width, .. } = self.shape;
        let most = if height.min(width) == 1 { LINE_PARTS } else { PICTURE_PARTS };
        let parts = [height.min(most), width.min(most)];
        let original = self.data.read(sample..sample + 1)?;
        let values = floats(&original);
        let mut all = values.clone();
        for part in 0..parts[0] * parts[1] {
            let down = self.window(height, parts[0], part / parts[1]);
            let across = self.window(width, parts[1], part % parts[1]);
            all.extend(self.without(&values, &down, &across));
        }
        let pixels = match original.pixels() {
            Pixels::U8(_) => Pixels::U8(all.iter().map(|value| (value + 0.5) as u8).collect()),
            Pixels::F32(_) => Pixels::F32(all),
        };
        let scores = self.runner.scores(&Images::new(original.shape(), pixels)?)?;
        let mut leads =
            scores.chunks_exact(self.runner.classes()?).map(|it| it[first] - it[second]);
        let lead = leads.next().unwrap_or(0.0);
        let losses: Vec<_> = leads.map(|without| lead - without).collect();
        let least = (TELLING * lead.abs()).max(f32::MIN_POSITIVE);
        let scale = losses.iter().fold(least, |scale, loss| scale.max(loss.abs()));
        let values = losses.iter().map(|loss| loss / scale).collect();
        Ok(Evidence { rows: parts[0], columns: parts[1], values })
    }

    /// How much of each place along a side belongs to a part. A sharp edge would be evidence itself.
    fn window(&self, side: usize, parts: usize, part: usize) -> Vec<f32> {
        let weight = |at: usize| match self.usual {
            Some(_) => f32::from(at * parts / side == part),
            None => {
                let place = (at as f32 + 0.5) * parts as f32 / side as f32;
                (2.5 - 2.0 * (place - part as f32 - 0.5).abs()).clamp(0.0, 1.0)
            }
        };
        (0..side).map(weight).collect()
    }

    /// The sample with each channel drawn to its own mean within the window.
    fn without(&self, values: &[f32], down: &[f32], across: &[f32]) -> Vec<f32> {
        let channels = self.shape.channels;
        let weights = || down.iter().flat_map(|row| across.iter().map(move |column| row * column));
        let (total, mut means) = (weights().sum::<f32>(), vec![0.0; channels]);
        for (pixel, weight) in values.chunks_exact(channels).zip(weights()) {
            means.iter_mut().zip(pixel).for_each(|(mean, value)| *mean += value * (weight / total));
        }
        let mut changed = values.to_vec();
        for (at, (pixel, weight)) in changed.chunks_exact_mut(channels).zip(weights()).enumerate() {
            let targets = self.usual.as_ref().map_or(&means[..], |usual| &usual[at..]);
            for (value, target) in pixel.iter_mut().zip(targets) {
                *value = (1.0 - weight) * *value + weight * target;
            }
        }
        changed
    }
}
