//! Image files: one, a flat folder, or a folder for each class.

mod decode;
mod folders;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use stmg_core::{Resize, Shape};

use super::{Candidate, Parts};
use crate::data::dataset::Source;
use crate::data::{Dataset, OpenOptions, Pixels, limits, resize};
use crate::error::{Error, InFile, Result};
use decode::Photo;
pub(super) use decode::is_image;

const LARGEST_SIDE: usize = 64;
/// How many undecodable files one message names.
const NAMED: usize = 20;

pub(super) fn find(candidate: &Candidate) -> Result<Option<Parts>> {
    let [train, test] = if candidate.is_file() {
        [is_image(candidate.path).then(|| candidate.path.into()), None]
    } else {
        folders::splits(candidate.path)?
    };
    Ok(Parts::of(train, test, |path, options| open(path, options)))
}

fn open(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    let (files, labels) = folders::list(path)?;
    let sizes = for_all(&files, files.par_iter().map(|file| decode::size(file)).collect())?;
    let shape = match options.fit {
        Some((shape, _)) if matches!(shape.channels, 1 | 3) => shape,
        Some((shape, _)) => {
            let cause = format!(
                "does not fit the model: images have 1 or 3 channels, and the model takes {shape}"
            );
            return Err(Error::file(path, cause));
        }
        None => {
            let largest = options.largest_side.unwrap_or(LARGEST_SIDE);
            let (height, width) = options.size.unwrap_or_else(|| default_size(&sizes, largest));
            // A file that fails here is reported when it is read.
            let is_grey = files
                .par_iter()
                .all(|file| Photo::open(file).map_or(true, |photo| photo.is_grey()));
            Shape::new(height, width, if is_grey { 1 } else { 3 })
        }
    };
    limits::check_shape(shape).in_file(path)?;
    let method = resize::method(options);
    let is_native = sizes.iter().all(|&size| size == (shape.height, shape.width));
    let mut dataset = Dataset::new(path, Photos { files, shape, method });
    if !is_native || options.size.is_some() || options.resize.is_some() {
        dataset.resize = method;
    }
    match labels {
        Some(labels) => dataset.labelled(labels, path),
        None => Ok(dataset),
    }
}

/// Every file's result, or one error that names the files that failed, so that one run finds them.
fn for_all<T>(files: &[PathBuf], results: Vec<Result<T, String>>) -> Result<Vec<T>> {
    let mut failures = files
        .iter()
        .zip(&results)
        .filter_map(|(file, result)| Some((file, result.as_ref().err()?)));
    let Some((first, cause)) = failures.next() else {
        return Ok(results.into_iter().flatten().collect());
    };
    let mut lines = vec![cause.clone()];
    lines.extend(
        failures
            .by_ref()
            .take(NAMED - 1)
            .map(|(file, cause)| format!("{}: {cause}", file.display())),
    );
    if let more @ 1.. = failures.count() {
        lines.push(format!("and {more} more images"));
    }
    Err(Error::file(first, lines.join("\n")))
}

/// The median aspect ratio, at the median long side or `largest` if that is less.
fn default_size(sizes: &[(usize, usize)], largest: usize) -> (usize, usize) {
    let median = |measure: fn(f64, f64) -> f64| {
        let mut values: Vec<_> =
            sizes.iter().map(|&(height, width)| measure(height as f64, width as f64)).collect();
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or(1.0)
    };
    let aspect = median(|height, width| width / height);
    let long = median(f64::max).min(largest as f64);
    let side = |share: f64| (long * share.min(1.0)).round().max(1.0) as usize;
    (side(1.0 / aspect), side(aspect))
}

struct Photos {
    files: Vec<PathBuf>,
    shape: Shape,
    method: Resize,
}

impl Photos {
    fn decode_into(&self, file: &Path, sample: &mut [u8]) -> Result<(), String> {
        let Photo { shape, mut values } = Photo::open(file)?;
        if (shape.height, shape.width) != (self.shape.height, self.shape.width) {
            values = resize::resample(&values, shape, self.shape, self.method);
        }
        for (to, from) in sample.chunks_mut(self.shape.channels).zip(values.chunks(shape.channels))
        {
            match (to, from) {
                (to, &[grey]) => to.fill(grey),
                ([grey], &[r, g, b]) => *grey = luma(r, g, b),
                (to, from) => to.copy_from_slice(from),
            }
        }
        Ok(())
    }
}

/// The weights of ITU-R BT.601, which JPEG and camera sensors use for their own grey.
fn luma(r: u8, g: u8, b: u8) -> u8 {
    ((299 * u32::from(r) + 587 * u32::from(g) + 114 * u32::from(b) + 500) / 1000) as u8
}

impl Source for Photos {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn len(&self) -> usize {
        self.files.len()
    }

    fn read(&self, range: Range<usize>) -> Result<Pixels> {
        let files = &self.files[range];
        let pixels = limits::buffer(files.len() * self.shape.values());
        let mut pixels = pixels.map_err(|cause| Error::setting("--size", cause))?;
        let samples = files.par_iter().zip(pixels.par_chunks_mut(self.shape.values()));
        for_all(files, samples.map(|(file, sample)| self.decode_into(file, sample)).collect())?;
        Ok(Pixels::U8(pixels))
    }

    fn name(&self, index: usize) -> Option<String> {
        self.files.get(index).map(|file| file.display().to_string())
    }
}
