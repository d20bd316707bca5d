//! A model's anchors: what it keeps of its training data, so that it can be taught without it.

use rayon::prelude::*;
use stmg_core::Image;
use stmg_core::internal::{Anchors, Tag};

use crate::base::matrix::Matrix;
use crate::base::options::Context;
use crate::base::random::{shuffled, stream};
use crate::model::seen::mix;
use crate::model::{Classifier, Model, image_at};
use stmg_base::error::Result;
use stmg_data::{Images, Labels};

/// The samples that a class's mean is taken over.
const SAMPLES: usize = 32;
const MOST_VALUES: usize = 1 << 24;
/// This share of the mean variance is added to each feature's.
const VARIANCE_FLOOR: f32 = 0.01;
/// The mean of a class leads the next class by this many temperatures. With less, the owner's
/// samples would count for more, and the model's knowledge for less.
const MARGIN: f32 = 3.5;
const LEAST_TEMPERATURE: f32 = 0.25;
/// Anchors and the work of teaching grow with the square of the classes.
const MOST_CLASSES: usize = 1000;

/// The same model with anchors, if its head is linear. `images` have these labels.
pub(crate) fn anchored(
    model: &Model,
    images: &Images,
    labels: &Labels,
    context: &Context,
) -> Result<Model> {
    let classes = model.class_names().len();
    if !model.hidden_widths().is_empty() || classes > MOST_CLASSES {
        return Ok(model.clone());
    }
    let (head, mut members) = (Classifier::of(model)?, vec![Vec::new(); classes]);
    let most = (MOST_VALUES / (classes * head.weights.rows())).clamp(2, SAMPLES);
    for sample in shuffled(images.len(), &mut stream(0, "anchors")) {
        let own = &mut members[labels.indices()[sample] as usize];
        own.extend((own.len() < most).then_some(sample));
    }
    let mut features = features_of(model, &images.select(&members.concat()), context)?;
    let (mut means, mut first) = (Matrix::zeros(classes, features.columns()), 0);
    for (members, mean) in members.iter().zip(means.each_row_mut()).filter(|it| !it.0.is_empty()) {
        mean.copy_from_slice(
            &features.select_rows(&Vec::from_iter(first..first + members.len())).centre(),
        );
        first += members.len();
    }
    features.centre();
    let squares = features.column_squares();
    let floor = VARIANCE_FLOOR * squares.iter().sum::<f32>() / squares.len() as f32;
    // A feature counts by how much the head makes of it, and by how little it varies.
    let gain = |((feature, weights), squares): ((u64, &[f32]), &f32)| {
        let mean = weights.iter().sum::<f32>() / classes as f32;
        let spread = weights.iter().map(|weight| (weight - mean).powi(2)).sum::<f32>();
        let size = (spread / (squares + floor)).powf(0.25);
        if mix(feature + 1) & 1 == 0 { size } else { -size }
    };
    let gains = Vec::from_iter((0..).zip(head.weights.each_row()).zip(&squares).map(gain));
    let width = Anchors::width_for(model.architecture());
    let sketches = |features: &Matrix, gains: &[f32]| {
        Matrix::from_fn(features.rows(), width, |row, at| {
            (at..gains.len()).step_by(width).map(|at| features[row][at] * gains[at]).sum()
        })
    };
    let all = sketches(&features, &gains);
    let deviation = (all.column_squares().iter().sum::<f32>() / all.rows() as f32).sqrt();
    if !deviation.is_normal() {
        return Ok(model.clone());
    }
    let bytes = Vec::from_iter(gains.iter().map(|gain| Anchors::gain_byte(gain / deviation)));
    let sketches = sketches(&means, &Vec::from_iter(bytes.iter().map(|&it| Anchors::gain_of(it))));
    let present = Vec::from_iter((0..classes).filter(|&class| !members[class].is_empty()));
    let (centre, scores) = (sketches.select_rows(&present).centre(), head.scores(&means));
    let margin = |&class: &usize| {
        let others = (0..classes).filter(|&other| other != class);
        scores[class][class] - others.map(|other| scores[class][other]).fold(f32::MIN, f32::max)
    };
    let temperature = present.iter().map(margin).sum::<f32>() / present.len() as f32 / MARGIN;
    // A class with no samples is sure of itself, and so holds nothing in place.
    let points =
        Matrix::from_fn(classes, width + classes, |class, at| match at.checked_sub(width) {
            None if members[class].is_empty() => 0.0,
            None => sketches[class][at] - centre[at],
            Some(other) if members[class].is_empty() => 1e9 * f32::from(other == class),
            Some(other) => scores[class][other],
        });
    with_anchors(model, temperature.max(LEAST_TEMPERATURE), (&bytes, &centre), &points)
}

pub(super) fn with_anchors(
    model: &Model,
    temperature: f32,
    sketching: (&[u8], &[f32]),
    points: &Matrix,
) -> Result<Model> {
    let mut section = vec![0; Anchors::bytes(model.architecture())];
    Anchors::write(temperature, sketching, &Vec::from_iter(points.each_row()), &mut section);
    model.changed(|outline| outline.set_section(Tag::ANCHORS, section))
}

/// What the linear head reads of each image: with the mirror's vote, the mean of both views.
pub(super) fn features_of(model: &Model, images: &Images, context: &Context) -> Result<Matrix> {
    let (runner, width) = (model.runner_in(context)?, model.architecture().features());
    let views: &[fn(Image) -> Image] =
        if model.header().mirror_vote { &[|it| it, |it| it.mirrored()] } else { &[|it| it] };
    let mut values = vec![0.0; images.len() * width];
    for view in views {
        let add = |features: &[f32], row: &mut [f32]| {
            row.iter_mut().zip(features).for_each(|(sum, it)| *sum += it / views.len() as f32);
        };
        runner.take_features(|at| view(image_at(images, at)), values.par_chunks_mut(width), add)?;
    }
    Ok(Matrix::from_fn(images.len(), width, |row, at| values[row * width + at]))
}
