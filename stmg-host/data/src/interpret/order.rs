//! Whether the order of a log's rows matters.

use stmg_base::error::Result;

use crate::signal::{FEWEST_ROWS, Length, Recordings, longest_span, mean_and_deviation};
use crate::{Kind, OpenOptions};

/// So many runs, and so many rows of each, stand for all.
const RUNS: usize = 200;
const ROWS: usize = 2000;
const LAGS: usize = 8;
/// A correlation counts from this size, if it is also this many standard errors from 0.
const LEAST_CORRELATION: f64 = 0.1;
const STANDARD_ERRORS: f64 = 4.5;
/// Rows that come at least this fast are a sensor's stream, and not readings taken one by one.
pub const STREAM_HZ: f64 = 10.0;
/// Single rows suffice if their nearest neighbours name this share of so many rightly.
const SUFFICIENT: f64 = 0.97;
const COMPARED_ROWS: usize = 1200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The kind of data, the model or the user has settled whether it matters.
    Given(bool),
    /// Each row follows from those before.
    Felt,
    /// The rows come fast, and one alone says too little.
    Stream,
    TooShort,
    Independent,
    RowsSuffice,
}

impl Order {
    pub fn matters(self) -> bool {
        matches!(self, Self::Given(true) | Self::Felt | Self::Stream)
    }

    /// What was decided and why, if there was something to decide.
    pub fn remark(self) -> Option<String> {
        let reason = match self {
            Self::Given(_) => return None,
            Self::Felt => "each follows from those before",
            Self::Stream => "they come fast, and one alone does not tell the class",
            Self::TooShort => "few in a run have the same label",
            Self::Independent => "none follows from those before",
            Self::RowsSuffice => "one alone tells the class",
        };
        Some(if self.matters() {
            format!("The order of the rows matters: {reason} (`kind` rows takes each alone)")
        } else {
            format!(
                "The order of the rows does not matter, so each is a sample: {reason} (`kind` \
                 logs makes windows)"
            )
        })
    }
}

pub fn order(recordings: &Recordings, options: &OpenOptions) -> Result<Order> {
    if options.fit.is_some() {
        return Ok(Order::Given(options.wants_windows()));
    } else if options.kind == Some(Kind::Rows) || options.span == Some(Length::Rows(1)) {
        return Ok(Order::Given(false));
    } else if options.kind == Some(Kind::Logs) || options.wants_windows() {
        return Ok(Order::Given(true));
    } else if longest_span(recordings) < FEWEST_ROWS {
        return Ok(Order::TooShort);
    }
    Ok(match (is_felt(recordings)?, recordings.rate >= STREAM_HZ) {
        (true, true) => Order::Felt,
        (false, false) => Order::Independent,
        // Readings of a fruit's colour drift as it is turned, but that says nothing of the fruit.
        _ if rows_suffice(recordings)? => Order::RowsSuffice,
        (true, false) => Order::Felt,
        (false, true) => Order::Stream,
    })
}

/// Whether the later half of each class is known from its earlier half, a row at a time.
fn rows_suffice(recordings: &Recordings) -> Result<bool> {
    let classes = recordings.classes.len();
    if classes < 2 {
        return Ok(false);
    }
    let (mut totals, mut seen) = (vec![0; classes], vec![0; classes]);
    let runs = recordings.runs().filter_map(|(of, run)| Some((of, run, run.class? as usize)));
    runs.clone().for_each(|(_, run, class)| totals[class] += run.rows.len());
    let mut halves = [Vec::new(), Vec::new()];
    for (stretch, run, class) in runs {
        let step = totals[class].div_ceil((COMPARED_ROWS / classes).max(4));
        for (row, at) in run.rows.clone().zip(seen[class]..).filter(|(_, at)| at % step == 0) {
            halves[2 * at / totals[class]].push((class, recordings.read(stretch, row..row + 1)?));
        }
        seen[class] += run.rows.len();
    }
    let [known, asked] = halves;
    let spread = |channel: usize| {
        mean_and_deviation(known.iter().map(|(_, row)| row[channel])).1.max(f32::MIN_POSITIVE)
    };
    let spreads: Vec<_> = (0..recordings.channels).map(spread).collect();
    let is_right = |(class, row): &&(usize, Vec<f32>)| {
        let distance = |other: &[f32]| -> f32 {
            row.iter().zip(other).zip(&spreads).map(|((a, b), by)| ((a - b) / by).powi(2)).sum()
        };
        let distances = known.iter().map(|(its, other)| (distance(other), its));
        distances.min_by(|a, b| a.0.total_cmp(&b.0)).is_some_and(|(_, its)| its == class)
    };
    Ok(asked.iter().filter(is_right).count() as f64 > SUFFICIENT * asked.len() as f64)
}

/// Whether any channel, within a run of one class, correlates with its own recent past.
fn is_felt(recordings: &Recordings) -> Result<bool> {
    let runs = recordings.runs().filter(|(_, run)| run.rows.len() > LAGS);
    let step = runs.clone().count().div_ceil(RUNS).max(1);
    // For each class, channel and lag: the correlations times their rows, and the rows.
    let (classes, channels) = (recordings.classes.len().max(1), recordings.channels);
    let mut sums = vec![[(0.0, 0.0); LAGS]; classes * channels];
    for (stretch, run) in runs.step_by(step) {
        let rows = run.rows.len().min(ROWS);
        let values = recordings.read(stretch, run.rows.start..run.rows.start + rows)?;
        let sums = &mut sums[run.class.unwrap_or(0) as usize * channels..][..channels];
        for (channel, sums) in sums.iter_mut().enumerate() {
            let own = values[channel..].iter().step_by(channels).map(|&value| f64::from(value));
            for ((sum, count), correlation) in sums.iter_mut().zip(correlations(own.collect())) {
                (*sum, *count) = (*sum + correlation * rows as f64, *count + rows as f64);
            }
        }
    }
    let counts = |&(sum, rows): &(f64, f64)| {
        sum.abs() > (LEAST_CORRELATION * rows).max(STANDARD_ERRORS * rows.sqrt())
    };
    Ok(sums.iter().flatten().any(counts))
}

/// At each lag from 1. A constant has none.
fn correlations(mut values: Vec<f64>) -> Vec<f64> {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    values.iter_mut().for_each(|value| *value -= mean);
    let product = |lag: usize| values.iter().zip(&values[lag..]).map(|(a, b)| a * b).sum::<f64>();
    let power = product(0);
    // Taking off a run's own mean makes independent rows look opposed by this much.
    let bias = |lag: usize| (count - lag as f64) / (count * (count - 1.0));
    (1..=LAGS).filter(|_| power > 0.0).map(|lag| product(lag) / power + bias(lag)).collect()
}
