//! Samples as pictures, at the size that the model sees.

use image::{Rgb, RgbImage, imageops};
use maud::{Markup, html};

use super::format::{data_url, percent};
use super::signals::sound;
use super::tally::{Case, SHOWN, Tally};
use stmg_base::error::Result;
use stmg_data::{Dataset, Images, Pixels};

/// The longest side of a stored picture, and the most points of a vector's line.
const LARGEST_SIDE: u32 = 192;
const MOST_POINTS: usize = 512;

/// The closest calls of data without labels. With labels, it is for a tally with no mistakes.
pub(super) fn cases(tally: &Tally, data: &Dataset, names: &[String]) -> Result<Markup> {
    let caption = |case: &Case| {
        html! {
            @let chosen = &names[case.prediction.class];
            span title=(chosen) { (chosen) }
            small { (percent(case.prediction.confidence.into())) " sure" }
        }
    };
    let (title, note) = match data.labels() {
        None => ("Closest calls", "The samples that the model is least sure of."),
        Some(_) => ("Worst mistakes", "The model made no mistakes on this data."),
    };
    section(title, note, data, tally.cases.iter().map(|case| (case.index, caption(case))))
}

/// Samples from all over the data, for a model that has no answers to show.
pub(super) fn spread(data: &Dataset) -> Result<Markup> {
    let indices = (0..data.len()).step_by(data.len().div_ceil(SHOWN).max(1));
    let note = "The model has no classifier: it turns samples like these into features.";
    section("Samples", note, data, indices.map(|index| (index, html! {})))
}

fn section(
    title: &str,
    note: &str,
    data: &Dataset,
    samples: impl Iterator<Item = (usize, Markup)>,
) -> Result<Markup> {
    Ok(html! {
        section {
            h2 { (title) }
            p.note { (note) }
            .gallery.wide[data.signal().is_some()] {
                @for (index, caption) in samples {
                    @let name = data.sample_name(index);
                    figure {
                        (picture(data, index)?)
                        figcaption {
                            (caption)
                            small.file title=(name) { bdi { (name) } }
                        }
                    }
                }
            }
        }
    })
}

pub(super) fn picture(data: &Dataset, index: usize) -> Result<Markup> {
    Ok(html! { (drawing(data, index)?) (sound(data, index)?) })
}

pub(super) fn drawing(data: &Dataset, index: usize) -> Result<Markup> {
    if data.windowed().is_some() {
        return super::signals::drawing(data, index);
    }
    let (shape, image) = (data.shape(), data.read(index..index + 1)?);
    if shape.height * shape.width == 1 {
        return Ok(line(&stretched(&floats(&image))));
    }
    let mut picture = photo(&image);
    let (width, height) = picture.dimensions();
    if let shrink @ 2.. = width.max(height).div_ceil(LARGEST_SIDE) {
        picture = imageops::thumbnail(&picture, width.div_ceil(shrink), height.div_ceil(shrink));
    }
    Ok(html! { img alt=(format!("Sample {index}")) src=(data_url(&picture)); })
}

/// One image, at its own size.
pub(super) fn photo(image: &Images) -> RgbImage {
    let levels = match image.pixels() {
        Pixels::U8(bytes) => bytes.clone(),
        Pixels::F32(floats) => stretched(floats),
    };
    let shape = image.shape();
    let channels = if shape.channels >= 3 { [0, 1, 2] } else { [0; 3] };
    let (width, height) = (shape.width as u32, shape.height as u32);
    RgbImage::from_fn(width, height, |x, y| {
        let pixel = &levels[(y * width + x) as usize * shape.channels..];
        Rgb(channels.map(|channel| pixel[channel]))
    })
}

pub(super) fn floats(images: &Images) -> Vec<f32> {
    match images.pixels() {
        Pixels::U8(bytes) => bytes.iter().map(|&byte| byte.into()).collect(),
        Pixels::F32(floats) => floats.clone(),
    }
}

/// Values on any scale, spread from black to white.
fn stretched<T: Copy + Into<f64>>(values: &[T]) -> Vec<u8> {
    let values = values.iter().map(|&value| value.into());
    let low = values.clone().fold(f64::INFINITY, f64::min);
    let span = values.clone().fold(f64::MIN_POSITIVE, |span, value| span.max(value - low));
    values.map(|value| (255.0 * ((value - low) / span)).round() as u8).collect()
}

fn line(levels: &[u8]) -> Markup {
    let points = levels.iter().enumerate().step_by(levels.len().div_ceil(MOST_POINTS));
    let points: String =
        points.map(|(x, level)| format!("{x},{0} {1},{0} ", 255 - level, x + 1)).collect();
    html! {
        svg role="img" viewBox=(format!("0 -20 {} 295", levels.len())) preserveAspectRatio="none" {
            polyline points=(points) {}
        }
    }
}

#[cfg(test)]
#[test]
fn any_scale_is_stretched_and_a_flat_sample_is_black() {
    assert_eq!(stretched(&[-20.0f32, -18.0, -10.0]), [0, 51, 255]);
    assert_eq!(stretched(&[f32::MIN, f32::MAX]), [0, 255]);
    assert_eq!(stretched(&[7u8; 2]), [0, 0]);
}
