//! How far a network's views stray from their samples.

use rand::Rng;
use stmg_core::Shape;

use crate::base::random::Random;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Strength {
    /// 1 is about the most that leaves a sample's class plain to see.
    pub jitter: f32,
    /// The share of a signal's time, and of its bands, that is masked. A picture gets no mask: that
    /// may hide the one stroke or finger that tells its class.
    pub mask: f32,
    /// Tells apart the views that two strengths make of one sample in one pass.
    pub(super) name: &'static str,
}

impl Strength {
    pub fn of_labelled(jitter: f64) -> Self {
        Self { jitter: jitter as f32, mask: 0.0, name: "" }
    }

    /// The view that gives a target, and the one that is pulled toward it.
    pub fn pair(jitter: f64) -> [Self; 2] {
        let jitter = jitter as f32;
        [
            Self { jitter: 0.6 * jitter, mask: 0.0, name: " mild" },
            Self { jitter: 1.33 * jitter, mask: 0.225 * jitter, name: " strong" },
        ]
    }
}

/// Gives a random run of the rows, and then of the columns, each channel's mean. `shares` are their sizes.
pub(super) fn mask(values: &mut [f32], shape: Shape, shares: [f32; 2], random: &mut Random) {
    let Shape { height, width, channels } = shape;
    let [rows, columns] = [(height, shares[0]), (width, shares[1])].map(|(side, share)| {
        let centre: f32 = random.random();
        let [from, to] = [-0.5, 0.5].map(|it| ((centre + it * share) * side as f32) as usize);
        from..to
    });
    for channel in (0..channels).filter(|_| !rows.is_empty() || !columns.is_empty()) {
        let mean =
            values[channel..].iter().step_by(channels).sum::<f32>() / (height * width) as f32;
        for (at, value) in values[channel..].iter_mut().step_by(channels).enumerate() {
            if rows.contains(&(at / width)) || columns.contains(&(at % width)) {
                *value = mean;
            }
        }
    }
}
