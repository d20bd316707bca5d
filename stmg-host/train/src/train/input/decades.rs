//! Refusing a column whose small values tell the classes apart, but are lost beside its large ones.

use itertools::Itertools;
use stmg_base::error::{Error, Result};
use stmg_data::{Dataset, Images, Pixels};

use crate::base::random::{shuffled, stream};
use crate::model::{InputStep, rounded};

/// Values within this many steps of a byte from 0 are small.
const SMALL_STEPS: f32 = 10.0;
/// The next small value in size must name this share of their classes.
const TELLING: f64 = 0.8;
/// It must then beat the model by this share of all samples, and by this many standard errors.
const LOSS: f64 = 0.03;
const STANDARD_ERRORS: f64 = 3.0;

/// `images` are all of `data`, and `answers` has a sample and the model's class for some of them.
pub(crate) fn check(
    (data, images): (&Dataset, &Images),
    input: &InputStep,
    answers: &[(usize, usize)],
) -> Result<()> {
    let (Some(labels), Pixels::F32(values)) = (data.labels(), images.pixels()) else {
        return Ok(());
    };
    let (columns, label) = (images.shape().channels, |at: usize| labels.indices()[at] as usize);
    // Equal values must not follow the order of the rows, which may be that of the classes.
    let answers =
        shuffled(answers.len(), &mut stream(0, "decades")).into_iter().map(|at| answers[at]);
    for (column, scale) in input.scales.iter().cycle().take(columns).enumerate() {
        let (value, bound) = (|at: usize| values[at * columns + column], SMALL_STEPS * scale.scale);
        let small = answers.clone().filter(|&(at, _)| value(at).abs() < bound);
        let small = small.sorted_by(|a, b| value(a.0).total_cmp(&value(b.0)));
        let [mut count, mut told, mut won, mut lost] = [0.0; 4];
        for ((before, _), (at, class)) in small.tuple_windows() {
            let [by_column, by_model] = [label(before), class].map(|it| it == label(at));
            (count, told) = (count + 1.0, told + f64::from(by_column));
            won += f64::from(by_column && !by_model);
            lost += f64::from(by_model && !by_column);
        }
        let least = (LOSS * answers.len() as f64).max(STANDARD_ERRORS * f64::sqrt(won + lost));
        if told >= TELLING * count && won - lost > least {
            let cause = format!(
                "{} runs over decades: its values under {} tell the classes apart, but are lost on \
                 a scale that reaches {}. Give its logarithm, in training and on the device",
                input.channel_name(column),
                rounded(bound),
                rounded((0..images.len()).map(|at| value(at).abs()).fold(0.0, f32::max)),
            );
            return Err(Error::file(data.path(), cause));
        }
    }
    Ok(())
}
