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
    /// How far the source moves for a pixel across, and for one down.
    fn steps(&self) -> [[f32; 2]; 2] {
        let (sine, cosine) = self.tilt_degrees.to_radians().sin_cos();
        let shrink = self.zoom.map(|zoom| (-zoom).exp());
        [[cosine * shrink[0], -sine * shrink[0]], [sine * shrink[1], cosine * shrink[1]]]
            .map(|step| self.pose.source(step))
    }

    /// Where a place goes. Both are shares of the width and the height.
    pub fn moved(&self, place: [f32; 2], shape: Shape) -> [f32; 2] {
        let (sides, [[a, b], [c, d]]) = ([shape.width as f32, shape.height as f32], self.steps());
        let [x, y] = [0, 1].map(|axis| (place[axis] - 0.5) * sides[axis] / (a * d - b * c));
        let moved = [d * x - c * y, a * y - b * x];
        [0, 1].map(|axis| 0.5 + self.shift[axis] + moved[axis] / sides[axis])
    }

    pub fn apply(&self, mut values: Vec<f32>, shape: Shape) -> Vec<f32> {
        if *self == Self::default() {
            return values;
        }
        let Shape { height, width, channels } = shape;
        let last = [width, height].map(|side| (side - 1) as f32);
        let [across, down] = self.steps();
        let left = -last[0] / 2.0 - self.shift[0] * width as f32;
        let start = |y: usize| {
            let y = y as f32 - last[1] / 2.0 - self.shift[1] * height as f32;
            [0, 1].map(|at| last[at] / 2.0 + left * across[at] + y * down[at])
        };
        if across[1] == 0.0 && down[0] == 0.0 {
            let column = |x: usize| taps(start(0)[0] + x as f32 * across[0], last[0]);
            let columns = Vec::from_iter((0..width).map(column));
            return upright(&values, shape, |y| taps(start(y)[1], last[1]), &columns);
        }
        let (planes, pitch) = (padded_planes(&values, shape), width + 3);
        for (y, row) in values.chunks_exact_mut(width * channels).enumerate() {
            let start = start(y);
            for (x, pixel) in (0_i32..).zip(row.chunks_exact_mut(channels)) {
                let (column, weights) = taps(start[0] + x as f32 * across[0], last[0]);
                let (row, of_rows) = taps(start[1] + x as f32 * across[1], last[1]);
                let [w0, w1, w2, w3] = of_rows.to_array().map(f32x4::splat);
                let mut at = row * pitch + column;
                for value in pixel {
                    let square = &planes[at..at + 3 * pitch + 4];
                    let row = |y: usize| four(&square[y * pitch..]);
                    let columns = (w0 * row(0) + w1 * row(1)) + (w2 * row(2) + w3 * row(3));
                    *value = (weights * columns).reduce_add();
                    at += (height + 3) * pitch;
                }
            }
        }
        values
    }
}

/// With no tilt, the pixels of a row share their rows, and those of a column their columns.
fn upright(
    values: &[f32],
    Shape { height, width, channels }: Shape,
    rows: impl Fn(usize) -> (usize, f32x4),
    columns: &[(usize, f32x4)],
) -> Vec<f32> {
    let length = width * channels;
    // Four channels are moved at a time, and what spills past a pixel is overwritten by the next.
    let (mut out, mut mixed) = (vec![0.0; values.len() + 4], vec![0.0; length + 3 * channels + 4]);
    for y in 0..height {
        let (first, weights) = rows(y);
        let row = |tap: usize| &values[((first + tap).clamp(1, height) - 1) * length..][..length];
        let ([a, b, c, d], [w0, w1, w2, w3]) = ([0, 1, 2, 3].map(row), weights.to_array());
        for (at, value) in mixed[channels..][..length].iter_mut().enumerate() {
            *value = (w0 * a[at] + w1 * b[at]) + (w2 * c[at] + w3 * d[at]);
        }
        for (from, to) in [(1, 0), (width, width + 1), (width, width + 2)] {
            mixed.copy_within(from * channels..(from + 1) * channels, to * channels);
        }
        for (x, (first, weights)) in columns.iter().enumerate() {
            let [w0, w1, w2, w3] = weights.to_array().map(f32x4::splat);
            for channel in (0..channels).step_by(4) {
                let pixels = &mixed[first * channels + channel..][..3 * channels + 4];
                let tap = |at: usize| four(&pixels[at * channels..]);
                let sums = (w0 * tap(0) + w1 * tap(1)) + (w2 * tap(2) + w3 * tap(3));
                out[y * length + x * channels + channel..][..4].copy_from_slice(sums.as_array());
            }
        }
    }
    out.truncate(values.len());
    out
}

#[inline(always)]
fn four(values: &[f32]) -> f32x4 {
    f32x4::from_array(values.first_chunk().copied().unwrap_or_default())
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

#[cfg(test)]
#[test]
fn an_upright_picture_moves_as_one_with_next_to_no_tilt() {
    for channels in [1, 3, 6] {
        let shape = Shape::new(5, 7, channels);
        let values = Vec::from_iter((0..shape.values()).map(|at| (at * at % 17) as f32));
        let warp = Warp { shift: [0.23, -0.31], zoom: [0.2, -0.1], ..Warp::default() };
        let tilted = Warp { tilt_degrees: 1e-5, ..warp }.apply(values.clone(), shape);
        let upright = warp.apply(values, shape);
        assert!(upright.iter().zip(tilted).all(|(a, b)| (a - b).abs() < 1e-3), "{channels}");
    }
}

#[cfg(test)]
#[test]
fn a_place_moves_with_its_pixel() {
    let shape = Shape::new(40, 40, 1);
    let spot = Vec::from_iter((0..1600).map(|at| f32::from(at == 12 * 40 + 25)));
    for pose in Pose::all(crate::recipe::Augmentations::POSES, true) {
        let warp = Warp { pose, shift: [0.1, -0.05], tilt_degrees: 20.0, zoom: [0.1, 0.1] };
        let moved = warp.apply(spot.clone(), shape);
        let brightest = (0..1600).max_by(|&a, &b| moved[a].total_cmp(&moved[b])).unwrap();
        let [x, y] = warp.moved([25.5 / 40.0, 12.5 / 40.0], shape).map(|it| 40.0 * it - 0.5);
        assert!(
            (x - (brightest % 40) as f32).hypot(y - (brightest / 40) as f32) < 0.75,
            "{pose:?}"
        );
    }
}
