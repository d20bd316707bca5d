//! Moving a picture: posed, shifted, tilted and zoomed, with the edge repeated.

use stmg_core::Shape;
use wide::f32x4;

use super::pose::Pose;

/// The weights of four pixels on the Catmull-Rom curve, as a polynomial in the distance from the
/// second. Straight lines would blur every view, so that the sharp originals became the odd ones out.
const CURVE: [[f32; 4]; 4] =
    [[-0.5, 1.5, -1.5, 0.5], [1.0, -2.5, 2.0, -0.5], [-0.5, 0.0, 0.5, 0.0], [0.0, 1.0, 0.0, 0.0]];

/// [`Shot`](super::camera::Shot) describes each field. The default changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Warp {
    pub pose: Pose,
    pub shift: [f32; 2],
    pub tilt_degrees: f32,
    pub zoom: [f32; 2],
}

impl Warp {
    pub fn apply(&self, mut values: Vec<f32>, shape: Shape) -> Vec<f32> {
        if *self == Self::default() {
            return values;
        }
        let Shape { height, width, channels } = shape;
        let (planes, pitch) = (padded_planes(&values, shape), width + 3);
        let last = [width, height].map(|side| (side - 1) as f32);
        let (sine, cosine) = self.tilt_degrees.to_radians().sin_cos();
        let shrink = self.zoom.map(|zoom| (-zoom).exp());
        let across = self.pose.source([cosine * shrink[0], -sine * shrink[0]]);
        let down = self.pose.source([sine * shrink[1], cosine * shrink[1]]);
        let left = -last[0] / 2.0 - self.shift[0] * width as f32;
        for (y, row) in values.chunks_exact_mut(width * channels).enumerate() {
            let y = y as f32 - last[1] / 2.0 - self.shift[1] * height as f32;
            let start = [0, 1].map(|at| last[at] / 2.0 + left * across[at] + y * down[at]);
            for (x, pixel) in (0_i32..).zip(row.chunks_exact_mut(channels)) {
                let (column, weights) = taps(start[0] + x as f32 * across[0], last[0]);
                let (row, of_rows) = taps(start[1] + x as f32 * across[1], last[1]);
                let [w0, w1, w2, w3] = of_rows.to_array().map(f32x4::splat);
                let mut at = row * pitch + column;
                for value in pixel {
                    let square = &planes[at..at + 3 * pitch + 4];
                    let four = |y: usize| {
                        f32x4::from_array(
                            square[y * pitch..].first_chunk().copied().unwrap_or_default(),
                        )
                    };
                    let columns = (w0 * four(0) + w1 * four(1)) + (w2 * four(2) + w3 * four(3));
                    *value = (weights * columns).reduce_add();
                    at += (height + 3) * pitch;
                }
            }
        }
        values
    }
}

/// Each channel alone, with one copy of the edge before it and two after.
fn padded_planes(values: &[f32], Shape { height, width, channels }: Shape) -> Vec<f32> {
    let mut planes = vec![0.0; channels * (height + 3) * (width + 3)];
    let rows = (0..channels).flat_map(|channel| (0..height + 3).map(move |y| (channel, y)));
    for ((channel, y), out) in rows.zip(planes.chunks_exact_mut(width + 3)) {
        let row = &values[(y.clamp(1, height) - 1) * width * channels..][..width * channels];
        out[1..].iter_mut().zip(row.chunks_exact(channels)).for_each(|(to, it)| *to = it[channel]);
        (out[0], out[width + 1], out[width + 2]) = (out[1], out[width], out[width]);
    }
    planes
}

/// The first of the four padded pixels around a position, and their weights.
#[inline(always)]
fn taps(position: f32, last: f32) -> (usize, f32x4) {
    let position = f32x4::splat(position).fast_max(f32x4::ZERO).fast_min(f32x4::splat(last));
    let whole = position.fast_trunc_int();
    let ([a, b, c, d], t) = (CURVE.map(f32x4::from_array), position - whole.round_float());
    (whole.to_array()[0] as usize, ((a * t + b) * t + c) * t + d)
}
