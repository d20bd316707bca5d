//! A paired test: how often luck alone would put one model so far ahead of another.

use rand::Rng;

use crate::base::random::stream;

/// Up to this many differences, every choice of signs is tried. With more, so many random ones are.
const MOST_EXACT: usize = 15;
const DRAWS: usize = 1 << MOST_EXACT;

/// The two-sided p-value of a sign-flip test on independent differences. Where each is ±1, this is
/// McNemar's exact test.
pub(super) fn by_chance(differences: impl Iterator<Item = f64>) -> f64 {
    let differences: Vec<_> = differences.filter(|&difference| difference != 0.0).collect();
    let reach = differences.iter().sum::<f64>().abs() - 1e-9;
    let (is_exact, mut random) = (differences.len() <= MOST_EXACT, stream(0, "chance"));
    let reaches = |draw: &usize| {
        let mut sum = 0.0;
        for part in differences.chunks(u64::BITS as usize) {
            let signs: u64 = if is_exact { *draw as u64 } else { random.random() };
            let signed = part
                .iter()
                .enumerate()
                .map(|(at, difference)| f64::from_bits(difference.to_bits() ^ (signs >> at) << 63));
            sum += signed.sum::<f64>();
        }
        sum.abs() >= reach
    };
    // The signs that were seen count as a draw, so that the answer is never 0.
    let seen = usize::from(!is_exact);
    ((0..DRAWS).filter(reaches).count() + seen) as f64 / (DRAWS + seen) as f64
}

#[cfg(test)]
#[test]
fn single_samples_give_the_binomial_tail() {
    let p = |wins, losses| by_chance([vec![1.0; wins], vec![-1.0; losses]].concat().into_iter());
    assert_eq!([p(0, 0), p(3, 3), p(5, 0), p(1, 9)], [1.0, 1.0, 2.0 / 32.0, 22.0 / 1024.0]);
    // 2 P(X ≤ 40) for 100 tosses of a coin.
    assert!((p(60, 40) - 0.0569).abs() < 0.005, "{}", p(60, 40));
}
