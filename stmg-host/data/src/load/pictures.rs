//! Image files: one, a flat folder, or a folder for each class.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;
use stmg_base::error::{Error, InFile, Result};
use stmg_base::statistics::quantile;
use stmg_core::{Resize, Shape};

use super::failures::for_all;
use crate::images::{Source, Value};
use crate::interpret::groups;
use crate::interpret::listing::Listing;
use crate::read::file::File;
use crate::read::picture::{self, Heading, Photo};
use crate::{Dataset, Depth, Interpretation, Objects, OpenOptions, Pixels, limits, resize};

const LARGEST_SIDE: usize = 64;
/// So many of the deep files stand for all of them.
const SURVEYED: usize = 32;
/// A deep image that keeps fewer levels than this as bytes has lost its picture.
const FEWEST_LEVELS: u8 = 16;
/// Most jobs read a photo several times. So this much is kept of those that were shrunk this far,
/// which are slow to decode and small to hold.
const KEPT_BYTES: usize = 32 << 20;
const SHRUNK: usize = 4;

pub fn load(
    listing: &Listing,
    mut meaning: Interpretation,
    options: &OpenOptions,
) -> Result<Dataset> {
    let path = &listing.root;
    let files = Vec::from_iter(listing.items.iter().map(|item| item.file().clone()));
    let headings = files.par_iter().map(|file| picture::heading(file.place()));
    let headings = for_all(paths(&files), headings.collect())?;
    let sizes: Vec<_> = headings.iter().map(|heading| heading.size).collect();
    let shape = match options.fit {
        Some((shape, _)) if matches!(shape.channels, 1 | 3) && options.expected.cut.is_none() => {
            shape
        }
        Some((shape, _)) => {
            let wanted = options.expected.cut.map_or(shape.to_string(), |_| "a signal".into());
            let cause = format!(
                "does not fit the model: images have 1 or 3 channels, and the model takes {wanted}"
            );
            return Err(Error::file(path, cause));
        }
        None => {
            let largest = options.largest_side.unwrap_or(LARGEST_SIDE);
            let (height, width) = options.size.unwrap_or_else(|| default_size(&sizes, largest));
            // A file that fails here is reported when it is read.
            let looks_grey = |(file, heading): (&File, &Heading)| {
                !heading.has_colour || Photo::open(file.place()).map_or(true, |it| it.is_grey())
            };
            let is_grey = options.grey || files.par_iter().zip(&headings).all(looks_grey);
            Shape::new(height, width, if is_grey { 1 } else { 3 })
        }
    };
    limits::check_shape(shape).in_file(path)?;
    let deep = files.iter().zip(&headings).filter(|(_, heading)| heading.is_deep);
    let depth = depth(&Vec::from_iter(deep.map(|it| it.0)), files.len(), options)?;
    let method = resize::method(options);
    if options.fit.is_some_and(|(_, resize)| resize == Resize::None) && options.resize.is_none() {
        check_nothing_is_cropped(&files, &sizes, shape)?;
    }
    let labels = listing.labels(&mut meaning, options)?;
    let room =
        KEPT_BYTES / shape.values() / if depth == Depth::Byte { 1 } else { size_of::<f32>() };
    let kept = vec![OnceLock::new(); room.min(files.len())];
    let mut dataset =
        Dataset::new(meaning, Photos { files, sizes: sizes.clone(), shape, method, depth, kept });
    let is_native = sizes.iter().all(|&size| size == (shape.height, shape.width));
    if !is_native || options.size.is_some() || options.resize.is_some() {
        dataset.resize = method;
    }
    dataset.depth = Some(depth);
    dataset.is_resizable = options.size.is_none() && options.fit.is_none();
    dataset.labels = labels;
    dataset.groups = groups::of_files(&listing.names(), path, options)?;
    if listing.has_objects() {
        let (kept, spare): (Vec<_>, _) =
            (0..sizes.len()).partition(|&at| listing.items[at].objects.is_some());
        let each = listing
            .items
            .iter()
            .zip(sizes)
            .filter_map(|(it, size)| Some((it.objects.as_ref()?, size)));
        dataset.objects = Some(Objects::of(&Vec::from_iter(each))?.into());
        dataset.meaning.labels.clone_from(&listing.labelled_by);
        dataset.set_aside(spare, kept);
    }
    Ok(dataset)
}

fn paths(files: &[File]) -> impl Iterator<Item = &std::path::Path> {
    files.iter().map(|file| file.path.as_path())
}

/// A model with no method of resizing would keep only the centre of other proportions.
fn check_nothing_is_cropped(files: &[File], sizes: &[(usize, usize)], input: Shape) -> Result<()> {
    let is_cropped = |&(height, width): &(usize, usize)| {
        let ratio = height as f64 * input.width as f64 / (width as f64 * input.height as f64);
        ratio.max(1.0 / ratio) > resize::SAME_PROPORTIONS
    };
    let Some(at) = sizes.iter().position(is_cropped) else { return Ok(()) };
    let (height, width) = sizes[at];
    Err(files[at].error(format!(
        "is {width} wide and {height} high, but the model takes {input}, and would crop its edges \
         away. Give it those proportions, or train the model again"
    )))
}

/// The model's depth, or else the commonest among `count` files, unless that ruins some.
fn depth(deep: &[&File], count: usize, options: &OpenOptions) -> Result<Depth> {
    let step = deep.len().div_ceil(SURVEYED).max(1);
    let surveyed = deep.par_iter().step_by(step).filter_map(|&file| {
        let photo = Photo::open(file.place()).ok().filter(|photo| photo.depth != Depth::Byte)?;
        let (depth, bytes) = (photo.depth, photo.bytes());
        Some((file, depth, bytes.iter().max()? - bytes.iter().min()? < FEWEST_LEVELS))
    });
    let mut surveyed: Vec<_> = surveyed.collect();
    surveyed.sort_by_key(|&(_, depth, _)| depth);
    let depth = match surveyed.get(surveyed.len() / 2) {
        _ if options.fit.is_some() && options.expected.depth != Depth::Own => {
            options.expected.depth
        }
        Some(&(_, depth, _)) if 2 * surveyed.len() * step >= count => depth,
        _ => Depth::Byte,
    };
    let ruined = surveyed.iter().find(|&&(.., is_ruined)| is_ruined && depth == Depth::Byte);
    let Some((file, own, _)) = ruined else { return Ok(depth) };
    Err(file.error(format!(
        "has {} bits and little contrast on that scale, so it is nearly blank in the 8 bits of the \
         training images. Convert it as those were, or leave it out with `exclude`",
        own.bits()
    )))
}

/// The median aspect ratio, at the median long side or `largest` if that is less.
fn default_size(sizes: &[(usize, usize)], largest: usize) -> (usize, usize) {
    let median = |measure: fn(f64, f64) -> f64| {
        let values = sizes.iter().map(|&(height, width)| measure(height as f64, width as f64));
        quantile(values, 0.5).unwrap_or(1.0)
    };
    let aspect = median(|height, width| width / height);
    let long = median(f64::max).min(largest as f64);
    let side = |share: f64| (long * share.min(1.0)).round().max(1.0) as usize;
    (side(1.0 / aspect), side(aspect))
}

struct Photos {
    files: Vec<File>,
    sizes: Vec<(usize, usize)>,
    shape: Shape,
    method: Resize,
    depth: Depth,
    /// The bytes of some of the first samples.
    kept: Vec<OnceLock<Box<[u8]>>>,
}

impl Photos {
    fn decode<T: Value + bytemuck::Pod>(
        &self,
        range: Range<usize>,
        values_of: impl Fn(Photo) -> Vec<T> + Sync,
    ) -> Result<Vec<T>> {
        let files = &self.files[range.clone()];
        let pixels = limits::buffer(files.len() * self.shape.values());
        let mut pixels = pixels.map_err(|cause| Error::setting("size", cause))?;
        let samples = files.par_iter().zip(pixels.par_chunks_mut(self.shape.values()));
        let decoded = samples.zip(range).map(|((file, sample), index)| {
            let kept = self.kept.get(index);
            if let Some(bytes) = kept.and_then(OnceLock::get) {
                bytemuck::cast_slice_mut(sample).copy_from_slice(bytes);
                return Ok(());
            }
            Photo::open(file.place()).map(|photo| {
                let own = photo.shape;
                resize::fit_one(&values_of(photo), own, self.shape, self.method, sample);
                if let Some(kept) = kept.filter(|_| own.values() >= SHRUNK * sample.len()) {
                    kept.get_or_init(|| bytemuck::cast_slice(sample).into());
                }
            })
        });
        for_all(paths(files), decoded.collect()).map(|_| pixels)
    }
}

impl Source for Photos {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn len(&self) -> usize {
        self.files.len()
    }

    fn read(&self, range: Range<usize>) -> Result<Pixels> {
        match self.depth {
            Depth::Byte => self.decode(range, Photo::bytes).map(Pixels::U8),
            deep => self.decode(range, |photo| photo.floats(deep)).map(Pixels::F32),
        }
    }

    fn own_size(&self, index: usize) -> (usize, usize) {
        self.sizes[index]
    }

    fn name(&self, index: usize) -> Option<String> {
        self.files.get(index).map(|file| file.path.display().to_string())
    }
}

#[cfg(test)]
#[test]
fn the_default_size_follows_the_median() {
    assert_eq!(default_size(&[(28, 49); 3], 64), (28, 49));
    assert_eq!(default_size(&[(3000, 4000), (400, 300), (600, 800)], 64), (48, 64));
    assert_eq!(default_size(&[(20, 10), (40, 20), (900, 900)], 64), (40, 20));
    assert_eq!(default_size(&[(1, 1000)], 32), (1, 32));
}
