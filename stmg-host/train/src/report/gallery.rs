//! Samples as pictures, at the size that the model sees.

use image::{Rgb, RgbImage, imageops};
use maud::{Markup, html};

use super::format::{data_url, file};
use super::signals::Signals;
use super::tally::SHOWN;
use stmg_base::error::Result;
use stmg_data::{Dataset, Images, Pixels};

/// The longest side of a stored picture, and the most points of a vector's line.
const LARGEST_SIDE: u32 = 192;
const MOST_POINTS: usize = 512;

/// The samples of a data set, drawn to one scale.
pub(super) struct Gallery<'a> {
    pub data: &'a Dataset,
    pub signals: Option<Signals<'a>>,
}

impl<'a> Gallery<'a> {
    pub fn of(data: &'a Dataset) -> Result<Self> {
        Ok(Self { data, signals: Signals::of(data)? })
    }

    /// Other data, on the same scale.
    pub fn beside(&self, data: &'a Dataset) -> Self {
        Self { data, signals: self.signals.as_ref().and_then(|own| own.beside(data)) }
    }

    /// How many samples a section may show. Long clips make a large page.
    pub fn room(&self) -> usize {
        self.signals.as_ref().map_or(SHOWN, |signals| signals.room().min(SHOWN))
    }

    /// Samples with their captions.
    pub fn figures(&self, samples: impl Iterator<Item = (usize, Markup)>) -> Result<Markup> {
        Ok(html! {
            .gallery.wide[self.signals.is_some()] {
                @for (index, caption) in samples {
                    figure {
                        (self.whole(index)?)
                        figcaption { (caption) (file(&self.data.case_name(index))) }
                    }
                }
            }
        })
    }

    /// A sample, or the whole clip that it is a window of, with its axes and its sound.
    pub fn whole(&self, index: usize) -> Result<Markup> {
        self.signals.as_ref().map_or_else(|| drawing(self.data, index), |it| it.plot(index))
    }

    /// A sample alone, with no text.
    pub fn bare(&self, index: usize) -> Result<Markup> {
        self.signals.as_ref().map_or_else(|| drawing(self.data, index), |it| it.bare(index))
    }
}

fn drawing(data: &Dataset, index: usize) -> Result<Markup> {
    let (shape, image) = (data.shape(), data.read(index..index + 1)?);
    if shape.height * shape.width == 1 {
        return Ok(line(&stretched(&floats(&image))));
    }
    Ok(shrunk(photo(&image), &format!("Sample {index}")))
}

pub(super) fn shrunk(mut picture: RgbImage, text: &str) -> Markup {
    let (width, height) = picture.dimensions();
    if let shrink @ 2.. = width.max(height).div_ceil(LARGEST_SIDE) {
        picture = imageops::thumbnail(&picture, width.div_ceil(shrink), height.div_ceil(shrink));
    }
    html! { img alt=(text) src=(data_url(&picture)); }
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
