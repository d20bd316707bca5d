//! Measuring what a model loses in int8, and finding out why.

use stmg_core::ChannelScale;

use crate::base::options::Context;
use crate::base::random::{sampled, stream};
use crate::model::{InputStep, Int8Check, Model, Runner, image_at, labels_among};
use stmg_base::error::Result;
use stmg_base::statistics::quantile;
use stmg_data::{Dataset, Images, Labels, Pixels};

/// A loss of more than this share of the samples is a warning.
const MOST_LOSS: f64 = 0.02;
/// A model that loses more than this is not for a chip.
const REFUSED_LOSS: f64 = 0.03;
/// Fewer lost samples than this may be ties that fell the other way, whatever their share.
const FEWEST_LOST: f64 = 3.0;
/// Without labels, an error of more than this share of the features' spread is.
const MOST_FEATURE_ERROR: f64 = 0.25;
/// Training's own measure takes as many samples as this many multiply-adds pay for.
const WORK: u64 = 50_000_000_000;
const TRAINING_SAMPLES: [u64; 2] = [50, 2000];
/// The features are compared on this many samples, and on no more values than this.
const COMPARED: usize = 256;
const COMPARED_VALUES: usize = 1 << 23;
/// Where accuracy gives the verdict, the features only have to show the cause.
const COMPARED_FOR_CAUSE: usize = 32;
/// A channel is cut off if more than this share of its values lies outside the bytes' range.
const OFTEN_CLAMPED: f32 = 0.05;

impl Int8Check {
    /// The loss and its cause, if it is too large to put on a chip.
    pub(crate) fn refusal(&self) -> Option<&str> {
        let is_too_large = |(float, int8): (f64, f64)| {
            let loss = float - int8;
            loss > REFUSED_LOSS + 1e-9 && (loss * self.samples as f64).round() >= FEWEST_LOST
        };
        let figures = [
            self.f32_accuracy.zip(self.int8_accuracy),
            self.f32_auroc.zip(self.int8_auroc),
            self.object_f1,
        ];
        self.warning.as_deref().filter(|_| figures.into_iter().flatten().any(is_too_large))
    }
}

impl Model {
    /// The check on `data`, or without any the one that training made.
    pub(crate) fn measure_int8(
        &self,
        data: Option<&Dataset>,
        context: &Context,
    ) -> Result<Option<Int8Check>> {
        data.map_or(Ok(self.notes().int8.clone()), |data| self.check_int8(data, context).map(Some))
    }

    /// Runs this f32 model and its int8 form on the data.
    fn check_int8(&self, data: &Dataset, context: &Context) -> Result<Int8Check> {
        let int8 = self.float().and_then(|_| self.to_int8())?;
        let (float_runner, int8_runner) =
            (self.runner_in(context)?, int8.runner_in(&context.muted())?);
        let (float, rounded) = match Quality::of(&float_runner, data)? {
            Some(float) => (float, Quality::of(&int8_runner, data)?.unwrap_or_default()),
            // With nothing to score, one pass gives the data's warnings.
            None => {
                float_runner.stream("Checking", data, |_, _| Ok(())).map(|()| <_>::default())?
            }
        };
        let size = self.architecture().features() + data.shape().values();
        let most = if float.accuracy.is_some() { COMPARED_FOR_CAUSE } else { COMPARED };
        let count = most.min(COMPARED_VALUES / size).max(2);
        let images = data.gather(&sampled(data.len(), count, &mut stream(0, "int8")))?;
        let exact = float_runner.features(&images)?;
        let error_of = |features: &[f32]| relative_error(&exact, features, images.len());
        let feature_error = error_of(&int8_runner.features(&images)?);

        let object_f1 = float.object_f1.zip(rounded.object_f1);
        let loss = match (float.accuracy.zip(rounded.accuracy), float.auroc.zip(rounded.auroc)) {
            _ if object_f1.is_some() => loss_of("F1", object_f1),
            (None, None) => (feature_error > MOST_FEATURE_ERROR).then(|| {
                format!("int8 moves the features by {:.0}% of their spread", 100.0 * feature_error)
            }),
            (accuracies, aurocs) => loss_of("accuracy", accuracies).or(loss_of("AUROC", aurocs)),
        };
        let mut warning = None;
        if let Some(loss) = loss {
            // The input is to blame if rounding it alone does half of the harm.
            let rounding = Rounding::of(int8.input(), &images)?;
            let is_input =
                error_of(&float_runner.features(&rounding.images)?) > feature_error / 2.0;
            let cause = if is_input { rounding.cause(int8.input()) } else { WEIGHTS.into() };
            warning = Some(format!("{loss}: {cause}"));
        }
        Ok(Int8Check {
            samples: float.samples.unwrap_or(data.len()),
            is_on_training_data: false,
            f32_accuracy: float.accuracy,
            int8_accuracy: rounded.accuracy,
            f32_auroc: float.auroc,
            int8_auroc: rounded.auroc,
            object_f1,
            feature_error,
            warning,
        })
    }

    /// The same model with a check on some of its training data in its notes, so that an export
    /// can give it without the data. A model that has no int8 form is left as it is.
    pub(crate) fn with_int8_checked(self, data: &Dataset, context: &Context) -> Result<Self> {
        if self.int8_footprint().is_none() || self.notes().ranges.is_none() {
            return Ok(self);
        }
        let count = (WORK / self.multiply_adds()).clamp(TRAINING_SAMPLES[0], TRAINING_SAMPLES[1]);
        let count = (count as usize).min(8 * COMPARED_VALUES / data.shape().values()).max(2);
        let chosen = sampled(data.len(), count, &mut stream(0, "int8"));
        let labels = labels_among(data, self.class_names()).ok().map(|all| {
            Labels::new(self.class_names().into(), chosen.iter().map(|&at| all[at]).collect())
        });
        let sample = Dataset::in_memory("training", data.gather(&chosen)?, labels.transpose()?)?
            .with_objects(data.objects().map(|it| it.select(&chosen)));
        let check = self.check_int8(&sample, &context.muted()).ok();
        context.monitor.check()?;
        let mut notes = self.notes().clone();
        notes.int8 = check.map(|check| Int8Check { is_on_training_data: true, ..check });
        self.with_notes(&notes)
    }
}

/// How one form of a model does on the data, as far as its heads and the labels can tell.
#[derive(Default)]
struct Quality {
    /// Those that the accuracy counts.
    samples: Option<usize>,
    accuracy: Option<f64>,
    auroc: Option<f64>,
    object_f1: Option<f64>,
}

impl Quality {
    fn of(runner: &Runner, data: &Dataset) -> Result<Option<Self>> {
        // Both forms must count the same samples, and only one knows those of training.
        let (model, none) = (runner.model(), &crate::model::Overlap::default());
        match data.labels() {
            _ if data.objects().is_some() && !model.object_names().is_empty() => Ok(Some(Self {
                object_f1: Some(runner.beside_the_marks(data, none)?.0.f1()),
                ..Self::default()
            })),
            Some(_) if !model.class_names().is_empty() => {
                let found = runner.evaluate_without(data, none)?;
                let (samples, accuracy) = (Some(found.samples()), Some(found.accuracy));
                Ok(Some(Self {
                    samples,
                    accuracy,
                    auroc: found.detection.and_then(|it| it.auroc),
                    object_f1: None,
                }))
            }
            Some(_) if model.novelty_grid().is_some() => Ok(Some(Self {
                auroc: runner.detect_without(data, none)?.auroc,
                ..Self::default()
            })),
            _ => Ok(None),
        }
    }
}

/// `figures` are those of f32 and of int8.
fn loss_of(what: &str, figures: Option<(f64, f64)>) -> Option<String> {
    let loss = figures.map(|(float, int8)| float - int8).filter(|&it| it > MOST_LOSS + 1e-9)?;
    Some(format!("int8 loses {:.1} points of {what}", 100.0 * loss))
}

const WEIGHTS: &str = "the input's bytes are fine enough, but the classes rest on differences that \
                       8-bit weights blur. More samples or a larger `penalty` make them sturdier";

/// Both have a row for each of `count` samples. Each feature counts by its own spread, as it does
/// for a head.
fn relative_error(exact: &[f32], other: &[f32], count: usize) -> f64 {
    let width = exact.len() / count.max(1);
    let mut sums = vec![[0.0; 3]; width];
    for (exact_row, other) in exact.chunks(width.max(1)).zip(other.chunks(width.max(1))) {
        for (at, [sum, squares, errors]) in sums.iter_mut().enumerate() {
            let moved = f64::from(exact_row[at] - exact[at]);
            (*sum, *squares) = (*sum + moved, *squares + moved * moved);
            *errors += f64::from(exact_row[at] - other[at]).powi(2);
        }
    }
    let scatter = |[sum, squares, _]: &[f64; 3]| squares - sum * sum / count as f64;
    let floor = 0.01 * sums.iter().map(scatter).sum::<f64>() / width as f64;
    let shares = sums.iter().map(|sums| sums[2] / (scatter(sums) + floor));
    if floor > 0.0 { (shares.sum::<f64>() / width as f64).sqrt() } else { 0.0 }
}

impl InputStep {
    /// The values that these samples' bytes stand for, if they are floats that this step takes to bytes.
    pub(crate) fn rounded(&self, images: &Images) -> Result<Option<Images>> {
        let is_scaled = !self.seen.is_empty() && matches!(images.pixels(), Pixels::F32(_));
        is_scaled.then(|| Ok(Rounding::of(self, images)?.images)).transpose()
    }
}

/// What the bytes of an int8 model make of some samples.
struct Rounding {
    /// The values that the bytes stand for.
    images: Images,
    /// For each channel, each value in steps of a byte before it is rounded and clamped.
    steps: Vec<Vec<f32>>,
}

impl Rounding {
    fn of(input: &InputStep, images: &Images) -> Result<Self> {
        let (shape, bytes) = (images.shape(), input.scale_bytes());
        let (scales, mut values) = (bytes.view(shape.channels)?, Vec::new());
        let mut steps = vec![Vec::new(); shape.channels];
        for sample in 0..images.len() {
            let own = scales.of(&image_at(images, sample));
            for at in sample * shape.values()..(sample + 1) * shape.values() {
                let scale @ ChannelScale { scale: step, offset, .. } = own.get(at % shape.channels);
                let (byte, exact) = match images.pixels() {
                    Pixels::U8(all) => (all[at], all[at].into()),
                    Pixels::F32(all) => (scale.to_byte(all[at]), scale.apply(all[at])),
                };
                values.push(offset + step * f32::from(byte));
                steps[at % shape.channels].push(exact);
            }
        }
        Ok(Self { images: Images::new(shape, Pixels::F32(values))?, steps })
    }

    /// Names the channel that fares worst.
    fn cause(&self, input: &InputStep) -> String {
        let places = input.shape.height * input.shape.width;
        let clamped = |steps: &Vec<f32>| {
            steps.iter().filter(|step| !(-0.5..=255.5).contains(*step)).count() as f32
                / steps.len() as f32
        };
        let worst = self.steps.iter().map(clamped).enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((channel, share)) = worst.filter(|worst| worst.1 > OFTEN_CLAMPED) {
            return format!(
                "{:.0}% of the values of {} lie outside the range that its bytes cover. Train on \
                 data with the same range",
                100.0 * share,
                input.channel_name(channel),
            );
        }
        // A vector's channel varies from sample to sample, and any other's within each.
        let usual_span = |steps: &Vec<f32>| match places {
            1 => middle_half(steps),
            _ => quartile(&steps.chunks(places).map(middle_half).collect::<Vec<_>>(), 2),
        };
        let spans = self.steps.iter().map(usual_span).enumerate().filter(|span| span.1 > 0.0);
        let (channel, span) = spans.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let (name, advice) =
            (input.channel_name(channel), "Take a logarithm or a difference first");
        match (places, input.seen.is_empty()) {
            (_, true) => format!(
                "all channels share one scale, on which {name} spans {span:.1} of a byte's 256 \
                 steps. Train the model again, which gives each its own"
            ),
            (1, _) => format!(
                "half of the values of {name} lie within {span:.1} of a byte's 256 steps, since a \
                 few large ones set its scale. {advice}"
            ),
            _ => format!(
                "within a sample, {name} varies by {span:.1} of a byte's 256 steps, since its \
                 baseline or its peaks take the rest. {advice}"
            ),
        }
    }
}

fn middle_half(values: &[f32]) -> f32 {
    quartile(values, 3) - quartile(values, 1)
}

fn quartile(values: &[f32], quarters: usize) -> f32 {
    quantile(values.iter().copied(), quarters as f64 / 4.0).unwrap_or(0.0)
}
