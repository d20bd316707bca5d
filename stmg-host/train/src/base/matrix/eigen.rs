//! Eigenvectors of a symmetric matrix: Householder's reduction, then the implicit QR method with
//! Wilkinson's shift (Golub and Van Loan, Matrix Computations, section 8.3).
//!
//! Both multiply the eigenvector matrix from the right, so each strip of its rows takes the same
//! steps alone: in the cache, and on a thread of its own.

use rayon::prelude::*;

/// The rows in a strip.
const LANES: usize = 8;
/// The rotations that are recorded before the strips take them.
const MOST_PENDING: usize = 1 << 18;
/// The method takes about two sweeps for each eigenvalue.
const MOST_SWEEPS: usize = 30;

/// Some rows of the eigenvector matrix, column by column.
type Strip = Vec<[f64; LANES]>;

pub(super) struct Eigen {
    /// In no order.
    pub values: Vec<f64>,
    strips: Vec<Strip>,
}

/// Turns columns `column` and `column + 1`.
struct Rotation {
    column: usize,
    cos: f64,
    sin: f64,
}

impl Eigen {
    /// Takes the upper triangle: row `i` starts on the diagonal. `None` if it does not converge.
    pub fn of(mut upper: Vec<Vec<f64>>) -> Option<Self> {
        let (values, mut beside) = reduce(&mut upper);
        let firsts = (0..values.len()).into_par_iter().step_by(LANES);
        let strips = firsts.map(|first| reflected_identity(first, &upper)).collect();
        let (mut eigen, mut pending) = (Self { values, strips }, Vec::new());

        let size = eigen.values.iter().chain(&beside).fold(0.0, |most, x| x.abs().max(most));
        let is_zero = |value: &f64| value.abs() <= f64::EPSILON * size;
        for _ in 0..=MOST_SWEEPS * eigen.values.len() {
            let Some(last) = beside.iter().rposition(|value| !is_zero(value)) else {
                eigen.rotate(&mut pending);
                return Some(eigen);
            };
            let first = beside[..last].iter().rposition(is_zero).map_or(0, |at| at + 1);
            let diagonal = &mut eigen.values[first..last + 2];
            sweep(diagonal, &mut beside[first..=last], first, &mut pending);
            if pending.len() >= MOST_PENDING {
                eigen.rotate(&mut pending);
            }
        }
        None
    }

    /// One value of the eigenvector of `values[index]`.
    pub fn vector(&self, index: usize, row: usize) -> f64 {
        self.strips[row / LANES][index][row % LANES]
    }

    fn rotate(&mut self, pending: &mut Vec<Rotation>) {
        self.strips.par_iter_mut().for_each(|strip| {
            for &Rotation { column, cos, sin } in &*pending {
                let (left, right) = (strip[column], strip[column + 1]);
                strip[column] = std::array::from_fn(|at| cos * left[at] + sin * right[at]);
                strip[column + 1] = std::array::from_fn(|at| cos * right[at] - sin * left[at]);
            }
        });
        pending.clear();
    }
}

/// Returns the diagonal of a similar tridiagonal matrix, and the values beside it. Past its first
/// value, each row of `upper` is left holding the `v` of a reflection `I − v vᵀ`.
fn reduce(upper: &mut [Vec<f64>]) -> (Vec<f64>, Vec<f64>) {
    let mut beside = Vec::new();
    for step in 1..upper.len() {
        let (done, rest) = upper.split_at_mut(step);
        let v = &mut done[step - 1][1..];
        let length = dot(v, v).sqrt().copysign(v[0]);
        beside.push(-length);
        v[0] += length;
        let half_square = length * v[0];
        let gain = if half_square.is_normal() { half_square.sqrt().recip() } else { 0.0 };
        v.iter_mut().for_each(|value| *value *= gain);

        // The rest becomes `A − v wᵀ − w vᵀ`, where `w = A v − (vᵀ A v / 2) v`.
        let mut w = vec![0.0; v.len()];
        for (at, row) in rest.iter().enumerate() {
            w[at] += dot(row, &v[at..]);
            add_scaled(&mut w[at + 1..], v[at], &row[1..]);
        }
        let along = dot(v, &w) / 2.0;
        add_scaled(&mut w, -along, v);
        for (at, row) in rest.iter_mut().enumerate() {
            let (own_v, own_w) = (v[at], w[at]);
            for (value, (v, w)) in row.iter_mut().zip(v[at..].iter().zip(&w[at..])) {
                *value -= own_v * w + own_w * v;
            }
        }
    }
    (upper.iter().map(|row| row[0]).collect(), beside)
}

/// The rows from `first` on of the product of the reflections.
fn reflected_identity(first: usize, reflections: &[Vec<f64>]) -> Strip {
    let column = |column| std::array::from_fn(|lane| f64::from(first + lane == column));
    let mut strip: Strip = (0..reflections.len()).map(column).collect();
    for (step, row) in reflections.iter().enumerate() {
        let (v, columns) = (&row[1..], &mut strip[step + 1..]);
        let mut along = [0.0; LANES];
        columns.iter().zip(v).for_each(|(column, &v)| add_scaled(&mut along, v, column));
        columns.iter_mut().zip(v).for_each(|(column, &v)| add_scaled(column, -v, &along));
    }
    strip
}

/// One QR step on a block of a tridiagonal matrix that starts at column `first`.
fn sweep(diagonal: &mut [f64], beside: &mut [f64], first: usize, rotations: &mut Vec<Rotation>) {
    let last = beside.len();
    let (gap, link) = ((diagonal[last - 1] - diagonal[last]) / 2.0, beside[last - 1]);
    let shift = diagonal[last] - link * link / (gap + gap.hypot(link).copysign(gap));
    // Each rotation clears the bulge that the one before it left outside the band.
    let (mut kept, mut bulge) = (diagonal[0] - shift, beside[0]);
    for at in 0..last {
        let length = (kept * kept + bulge * bulge).sqrt();
        let (cos, sin) = if length > 0.0 { (kept / length, bulge / length) } else { (1.0, 0.0) };
        if at > 0 {
            beside[at - 1] = length;
        }
        let (a, b, c) = (diagonal[at], beside[at], diagonal[at + 1]);
        let moved = sin * (sin * (c - a) + 2.0 * cos * b);
        (diagonal[at], diagonal[at + 1]) = (a + moved, c - moved);
        beside[at] = cos * sin * (c - a) + (cos * cos - sin * sin) * b;
        kept = beside[at];
        if let Some(next) = beside.get_mut(at + 1) {
            (bulge, *next) = (sin * *next, cos * *next);
        }
        rotations.push(Rotation { column: first + at, cos, sin });
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

#[inline(always)]
fn add_scaled(to: &mut [f64], factor: f64, from: &[f64]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to += factor * from);
}
