//! Teaching a trained model from a few samples, with the core's code that a chip's adapter runs. The
//! outcome is a change to the linear head, so the model is like any other.

mod anchors;

use stmg_core::Prediction;
use stmg_core::internal::{Anchors, Lessons, Slot, write_weights};

pub(crate) use anchors::anchored;
use anchors::{features_of, with_anchors};

use super::refuse;
use crate::base::matrix::Matrix;
use crate::base::options::Context;
use crate::base::random::{shuffled, stream};
use crate::model::{Classifier, ClassifierNotes, Model, Notes, labels_among};
use stmg_base::error::{InFile, Result};
use stmg_base::statistics::quantile;
use stmg_data::{Dataset, Images};

/// A mean gains nothing from more samples.
const MOST_SAMPLES: usize = 256;
/// A class whose samples come this near to unknown gets a normal of its own.
const NEARLY_UNKNOWN: f32 = 0.9;

/// What teaching did to a model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Taught {
    /// The classes that it did not have. They follow its own.
    pub new_classes: Vec<String>,
    /// Its accuracy beforehand, on the samples of its own classes, if there were any.
    pub accuracy_before: Option<f64>,
}

/// A model that has been taught, whose novelty head is still the old one.
pub(crate) struct Pupil {
    pub model: Model,
    pub taught: Taught,
    /// The mean features of each class that the novelty head hardly knows.
    strangers: Vec<Vec<f32>>,
    /// The greatest novelty of any of their samples.
    novelty: f32,
}

/// `images` are all of `data`, which has labels.
pub(crate) fn teach(
    old: &Model,
    (data, images): (&Dataset, &Images),
    context: &Context,
) -> Result<Pupil> {
    refuse::scale(&old.input_for(data)?, data, images, context)?;
    let anchors = Anchors::parse(old.anchor_bytes()?, old.architecture()).in_file(old.path())?;
    let (own, width, head) = (anchors.classes, anchors.width(), Classifier::of(old)?);
    let given = data.labels().map_or(&[][..], |labels| labels.classes());
    let new_classes =
        Vec::from_iter(given.iter().filter(|it| !head.class_names.contains(it)).cloned());
    let names = [&head.class_names[..], &new_classes].concat();
    let (labels, mut members) = (labels_among(data, &names)?, vec![Vec::new(); names.len()]);
    for sample in shuffled(images.len(), &mut stream(0, "teaching")) {
        let members = &mut members[labels[sample] as usize];
        members.extend((members.len() < MOST_SAMPLES).then_some(sample));
    }

    let [mut saved, mut pulls, mut work] =
        Lessons::buffers(width, own, names.len()).map(|it| vec![0.0; it]);
    let mut lessons = Lessons::new(anchors, &mut saved, &mut pulls);
    let (mut answers, mut strangers, mut novelty) = (Vec::new(), Vec::new(), 0.0_f32);
    for (class, members) in members.iter().enumerate().filter(|it| !it.1.is_empty()) {
        let images = images.select(members);
        let mut features = features_of(old, &images, context)?;
        for (features, scores) in features.each_row().zip(head.scores(&features).each_row()) {
            let mut sample = [&vec![0.0; width], scores, &[0.0]].concat();
            anchors.sketch(features.iter().copied(), &mut sample);
            lessons.add(class, &sample);
            answers.extend((class < own).then(|| Prediction::from_scores(scores).class == class));
        }
        if old.novelty_grid().is_some() {
            let found = old.runner_in(context)?.novelty(&images)?;
            let usual = quantile(found, 0.8).unwrap_or(0.0);
            strangers.extend((usual > NEARLY_UNKNOWN).then(|| features.centre()));
            novelty = novelty.max(usual);
        }
    }
    lessons.solve(&mut work);

    // Scores are linear in the point, and the point in the features.
    let scores = |point: &[f32]| {
        let mut scores = vec![0.0; names.len()];
        lessons.scores(point, &mut scores);
        scores
    };
    let (origin, mut point) = (scores(&vec![0.0; width + own]), vec![0.0; width + own]);
    let mut of_point = Matrix::zeros(width + own, names.len());
    for (at, row) in of_point.each_row_mut().enumerate() {
        point[at] = 1.0;
        row.iter_mut()
            .zip(scores(&point))
            .zip(&origin)
            .for_each(|((to, it), origin)| *to = it - origin);
        point[at] = 0.0;
    }
    let mut weights =
        head.weights.times(&of_point.select_rows(&Vec::from_iter(width..width + own)));
    for ((feature, row), &gain) in weights.each_row_mut().enumerate().zip(anchors.gains()) {
        let slopes = row.iter_mut().zip(&of_point[feature % width]);
        slopes.for_each(|(weight, slope)| *weight += Anchors::gain_of(gain) * slope);
    }
    let centre = Vec::from_iter(anchors.centre());
    let bias = scores(&Vec::from_iter(centre.iter().map(|it| -it).chain(head.bias)));
    let model =
        with_head(old, images, Classifier { class_names: names.clone(), weights, bias, ..head })?;

    // A later lesson must keep the new classes too.
    let mut points = Matrix::zeros(names.len(), width + names.len());
    for (class, row) in points.each_row_mut().enumerate() {
        let value =
            |at| if class < own { anchors.value(class, at) } else { lessons.mean(class)[at] };
        let point = Vec::from_iter((0..width + own).map(value));
        row.copy_from_slice(&[&point[..width], &scores(&point)].concat());
    }
    let model = with_anchors(&model, anchors.temperature, (anchors.gains(), &centre), &points)?;
    let right = answers.iter().filter(|&&is_right| is_right).count();
    let accuracy_before = (!answers.is_empty()).then(|| right as f64 / answers.len() as f64);
    Ok(Pupil { model, taught: Taught { new_classes, accuracy_before }, strangers, novelty })
}

/// The model with another head, which has been taught by these images.
fn with_head(old: &Model, images: &Images, head: Classifier) -> Result<Model> {
    let (float, mut input, notes) = (old.float()?, old.input().clone(), old.notes());
    input.set_background(&head.class_names);
    if !input.least.is_empty() {
        input.take_in(images);
    }
    let mut outline = old.outline_with(&input);
    let architecture = old.architecture().with_classes(head.class_names.len())?;
    (outline.header.architecture, outline.class_names) = (architecture, head.class_names);
    // The estimate was that of the old head.
    let kept = |it: &ClassifierNotes| {
        let ClassifierNotes { penalty, train_accuracy, samples, .. } = *it;
        ClassifierNotes {
            losses: it.losses.clone(),
            penalty,
            train_accuracy,
            samples,
            ..<_>::default()
        }
    };
    let fingerprints = notes.fingerprints.as_ref().map(|it| it.and(images));
    let classifier = notes.classifier.as_ref().map(kept);
    outline.sections.push(Notes { classifier, fingerprints, ..notes.clone() }.section());
    outline.to_model(old.path(), |out| {
        write_weights(&architecture, out, |slot, row, column| match slot {
            Slot::Stage(..) => float.tensor(slot).get(row, column),
            Slot::Classifier => head.weights[column][row],
            Slot::ClassifierBias => head.bias[column],
        });
    })
}

impl Pupil {
    /// The model, with a novelty head that knows what it was taught: by more normals, if the model
    /// then `fits`, and else by a higher threshold.
    pub fn acquainted(&self, fits: impl Fn(&Model) -> bool) -> Result<Model> {
        let found = self.model.novelty().zip(self.model.notes().novelty);
        let Some((mut head, notes)) = found.filter(|_| !self.strangers.is_empty()) else {
            return Ok(self.model.clone());
        };
        let (layout, mut wider) = (head.layout, head.clone());
        let normals = head.normals.chunks(layout.modes).enumerate().flat_map(|(place, own)| {
            let places = if layout.is_shared { 0..layout.places() } else { place..place + 1 };
            let moved = move |features: &Vec<f32>| {
                let value = |at| {
                    places
                        .clone()
                        .map(move |place| features[layout.first + place * layout.width + at])
                };
                let mean = Vec::from_iter(
                    (0..layout.width).map(|at| value(at).sum::<f32>() / places.len() as f32),
                );
                let distance = |normal: &[f32]| -> f32 {
                    let terms = mean.iter().zip(normal).zip(&normal[layout.width..]);
                    terms.map(|((value, mean), gain)| ((value - mean) * gain).powi(2)).sum()
                };
                // It varies as the nearest old class does.
                let nearest = own.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
                [&mean, &nearest.unwrap_or(&own[0])[layout.width..]].concat()
            };
            own.iter().cloned().chain(self.strangers.iter().map(moved))
        });
        (wider.normals, wider.layout.modes) =
            (normals.collect(), layout.modes + self.strangers.len());
        let model = self.model.with_novelty(&wider, None, notes)?;
        if fits(&model) {
            return Ok(model);
        }
        head.threshold *= self.novelty / NEARLY_UNKNOWN;
        self.model.with_novelty(&head, None, notes)
    }
}
