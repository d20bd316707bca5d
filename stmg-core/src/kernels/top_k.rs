//! The k largest of a row, without sorting it.
//!
//! Counting the scores above a threshold is one vector compare for each 16 scores. So the
//! threshold is found by a search, and only the few scores next to it are looked at one by one.

use super::{IS_CHIP, PANEL};
use crate::simd::{MAX_LANES, Simd};

/// The search stops with this many scores undecided: ranking them is cheaper than another pass.
const UNDECIDED: usize = 8;

/// After this many passes the search only bisects, which ends however the scores are spread.
const GUESSES: usize = 6;

/// Up to this many winners need no search.
const FEW: usize = MAX_LANES / 2;

/// One panel of a row of scores. Scores past the row's end are `-∞`.
pub(crate) type Scores = [f32; PANEL];

/// A threshold, and how many scores reach it.
#[derive(Clone, Copy)]
struct Cut {
    value: f32,
    count: usize,
}

/// Sets one bit of `winners` for each of the `k` largest of `length` scores. Ties go to the lower
/// index. Returns a threshold near the last winner's score: a good `guess` for a similar row.
#[inline(always)]
pub(crate) fn top_k<S: Simd>(
    s: S,
    (scores, length): (&[Scores], usize),
    k: usize,
    guess: f32,
    winners: &mut [u64],
) -> f32 {
    if !IS_CHIP && k <= FEW && top_few(s, scores, k, winners) {
        return guess;
    }
    let (low, high) = bracket(s, (scores, length), k, guess);
    if low.count == k {
        for (scores, winners) in scores.iter().zip(winners) {
            *winners = bits_from(s, scores, low.value);
        }
        return low.value;
    }

    let mut open_places = k - high.count;
    // If the search left more, no float lies between the cuts: those scores are all equal.
    let tied = low.count > high.count + UNDECIDED;
    let mut undecided = heapless::Vec::<(f32, usize), UNDECIDED>::new();
    for (panel, (scores, winners)) in scores.iter().zip(&mut *winners).enumerate() {
        *winners = bits_from(s, scores, high.value);
        let mut between = bits_from(s, scores, low.value) & !*winners;
        while between != 0 {
            let lane = between.trailing_zeros() as usize;
            between &= between - 1;
            if !tied {
                // There is room: the two counts say how many scores lie between the cuts.
                let _ = undecided.push((scores[lane], panel * PANEL + lane));
            } else if open_places > 0 {
                *winners |= 1 << lane;
                open_places -= 1;
            }
        }
    }
    for &(score, index) in &undecided {
        let ahead =
            |&&(rival, at): &&(f32, usize)| (rival > score) | ((rival == score) & (at < index));
        let wins = undecided.iter().filter(ahead).count() < open_places;
        winners[index / PANEL] |= u64::from(wins) << (index % PANEL);
    }
    low.value * 0.5 + high.value * 0.5
}

/// Deals the scores into 16 hands. The `k`-th best of the hands' best is reached by `k` scores and
/// seldom by many more. Returns whether it was so.
#[inline(always)]
fn top_few<S: Simd>(s: S, scores: &[Scores], k: usize, winners: &mut [u64]) -> bool {
    let mut bests = [f32::MIN; MAX_LANES];
    for lane in (0..MAX_LANES).step_by(S::LANES) {
        let mut best = s.splat(f32::MIN);
        for panel in scores {
            let at = |deal: usize| &panel[deal * MAX_LANES + lane..];
            let (a, b) = (s.max(s.load(at(0)), s.load(at(1))), s.max(s.load(at(2)), s.load(at(3))));
            best = s.max(best, s.max(a, b));
        }
        s.store(best, &mut bests[lane..]);
    }
    let mut threshold = f32::MIN;
    for best in bests {
        let is_enough = k == 1 || bits_from(s, &bests, best).count_ones() as usize >= k;
        threshold = if is_enough & (best > threshold) { best } else { threshold };
    }
    let mut count = 0;
    for (scores, winners) in scores.iter().zip(&mut *winners) {
        *winners = bits_from(s, scores, threshold);
        count += winners.count_ones() as usize;
    }
    if !(k..=k + UNDECIDED).contains(&count) {
        return false;
    }
    for _ in k..count {
        // Of equal scores, the last is the weakest.
        let (mut weakest, mut lowest) = (0, f32::INFINITY);
        for (panel, (scores, &(mut left))) in scores.iter().zip(&*winners).enumerate() {
            while left != 0 {
                let lane = left.trailing_zeros() as usize;
                left &= left - 1;
                if scores[lane] <= lowest {
                    (weakest, lowest) = (panel * PANEL + lane, scores[lane]);
                }
            }
        }
        winners[weakest / PANEL] &= !(1 << (weakest % PANEL));
    }
    true
}

/// A cut that `k` or more scores reach, and a higher one that fewer reach, with little between.
#[inline(always)]
fn bracket<S: Simd>(
    s: S,
    (scores, length): (&[Scores], usize),
    k: usize,
    guess: f32,
) -> (Cut, Cut) {
    let (smallest, largest) = range(s, scores);
    let mut low = Cut { value: smallest, count: length };
    let mut high = Cut { value: largest.next_up(), count: 0 };
    let (mut guess, mut passes) = (guess, 0);
    while low.count > k && low.count > high.count + UNDECIDED {
        let is_between = |value: f32| low.value < value && value < high.value;
        let middle = low.value * 0.5 + high.value * 0.5;
        let value = if passes < GUESSES && is_between(guess) { guess } else { middle };
        if !is_between(value) {
            break;
        }
        let cut = Cut { value, count: count_from(s, scores, value) };
        (low, high) = if cut.count >= k { (cut, high) } else { (low, cut) };
        // Aiming a little past k brings the other cut close too.
        let aim = k as f32 + if cut.count >= k { -1.5 } else { 1.0 };
        (guess, passes) = (interpolate(low, high, aim), passes + 1);
    }
    (low, high)
}

/// The threshold that about `count` scores reach. On a bell curve, the root of a count is near
/// enough to a straight line.
#[inline(always)]
fn interpolate(low: Cut, high: Cut, count: f32) -> f32 {
    let root = |count: f32| libm::sqrtf(count.max(0.0));
    let (top, bottom) = (root(high.count as f32), root(low.count as f32));
    high.value + (low.value - high.value) * (root(count) - top) / (bottom - top)
}

/// The smallest and largest score, padding aside.
#[inline(always)]
fn range<S: Simd>(s: S, scores: &[Scores]) -> (f32, f32) {
    let (mut low, mut high) = (s.splat(f32::MAX), s.splat(f32::MIN));
    let Some((last, full)) = scores.split_last() else { return (0.0, 0.0) };
    for panel in full {
        // Each panel starts a chain of its own, so that the chains overlap.
        let (mut panel_low, mut panel_high) = (s.load(panel), s.load(panel));
        for vector in panel[S::LANES..].chunks_exact(S::LANES) {
            panel_low = s.min(panel_low, s.load(vector));
            panel_high = s.max(panel_high, s.load(vector));
        }
        (low, high) = (s.min(low, panel_low), s.max(high, panel_high));
    }
    for vector in last.chunks_exact(S::LANES) {
        let vector = s.load(vector);
        low = s.min(low, s.select(s.at_least(vector, s.splat(f32::MIN)), vector, low));
        high = s.max(high, vector);
    }
    let (mut smallest, mut largest) = (f32::MAX, f32::MIN);
    for (&low, &high) in s.lanes(low, 0.0).iter().zip(&s.lanes(high, 0.0)).take(S::LANES) {
        smallest = if low < smallest { low } else { smallest };
        largest = if high > largest { high } else { largest };
    }
    (smallest, largest)
}

#[inline(always)]
fn count_from<S: Simd>(s: S, scores: &[Scores], threshold: f32) -> usize {
    let mut counts = [s.zero(); 4];
    for vectors in scores.as_flattened().chunks_exact(4 * S::LANES) {
        for (count, vector) in counts.iter_mut().zip(vectors.chunks_exact(S::LANES)) {
            let reached = s.at_least(s.load(vector), s.splat(threshold));
            *count = s.sub_int(*count, s.select(reached, s.splat_int(-1), s.zero()));
        }
    }
    let [a, b, c, d] = counts;
    s.sum_lanes(s.int_to_float(s.add_int(s.add_int(a, b), s.add_int(c, d)))) as usize
}

#[inline(always)]
fn bits_from<S: Simd, const N: usize>(s: S, scores: &[f32; N], threshold: f32) -> u64 {
    let mut bits = 0;
    for (v, vector) in scores.chunks_exact(S::LANES).enumerate() {
        let reached = s.mask_bits(s.at_least(s.load(vector), s.splat(threshold)));
        bits |= u64::from(reached) << (v * S::LANES);
    }
    bits
}
