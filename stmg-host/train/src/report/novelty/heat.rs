//! Where the novelty lies: over a picture, or along a recording.

use std::fs;
use std::path::Path;

use image::imageops::{self, FilterType};
use image::{GrayImage, Luma, Rgb, RgbImage};

use crate::base::plot::Chart;
use crate::model::picture::png;
use crate::model::{Model, Runner};
use crate::report::gallery;
use stmg_base::error::Result;
use stmg_base::folder::OutputFolder;
use stmg_base::output::{npy_f32_writer, spare};
use stmg_data::{Dataset, Images};

/// Names the heat maps in a folder, by which the next ones tell them from the user's files.
const LIST: &str = ".stmg-heat-maps";

/// The novelty at which a place starts to glow, and that at which it is wholly red.
const GLOW: [f32; 2] = [0.7, 1.2];
const OPACITY: f32 = 0.6;
const MOST_POINTS: usize = 600;
const MOST_NAME_CHARACTERS: usize = 40;

/// Whether its places lie over a picture.
pub(super) fn suits(model: &Model) -> bool {
    model.novelty_layout().is_some_and(|layout| layout.places() > 1)
}

/// Each image under its heat map.
pub(super) fn overlays(runner: &Runner, images: &Images) -> Result<Vec<RgbImage>> {
    let maps = runner.heat_maps(images)?;
    let each = maps.chunks_exact(runner.places()?).enumerate();
    Ok(each.map(|(at, map)| overlay(runner.model(), &images.select(&[at]), map)).collect())
}

fn overlay(model: &Model, image: &Images, map: &[f32]) -> RgbImage {
    // Within a tight budget, the places are only the first of the stage's cells.
    let stage = model.architecture().stages().iter().find(|stage| stage.features() > 0);
    let [rows, columns] = stage.map_or([1, 1], |stage| stage.grid.map(|side| side as u32));
    let glow = GrayImage::from_fn(columns, rows, |x, y| {
        let novelty = map.get((y * columns + x) as usize).unwrap_or(&0.0);
        Luma([(255.0 * (novelty - GLOW[0]) / (GLOW[1] - GLOW[0])) as u8])
    });
    let mut picture = gallery::photo(image);
    let glow = imageops::resize(&glow, picture.width(), picture.height(), FilterType::Triangle);
    for (Rgb(pixel), &Luma([glow])) in picture.pixels_mut().zip(glow.pixels()) {
        let glow = f32::from(glow) / 255.0;
        let (colour, opacity) =
            ([255.0, 220.0 * (1.0 - glow), 0.0], OPACITY * (2.0 * glow).min(1.0));
        for (value, colour) in pixel.iter_mut().zip(colour) {
            *value = (f32::from(*value) * (1.0 - opacity) + colour * opacity) as u8;
        }
    }
    picture
}

/// The most novel window and a chart, for each recording that has several windows.
pub(super) fn recordings(data: &Dataset, scores: &[f32]) -> Vec<(usize, Chart)> {
    let Some(windowed) = data.windowed() else { return Vec::new() };
    let recordings = &windowed.recordings;
    let point = |sample: usize| {
        let (place, half) = (&windowed.places.get(sample), windowed.cut.signal.span_samples() / 2);
        let rows = recordings.at(place).0.start + (place.first + half as isize) as f64;
        [recordings.time(rows), scores[sample].into()]
    };
    let chart = |samples: std::ops::Range<usize>| {
        // Files of different classes often have the same name.
        let path = &recordings.names[windowed.recording(samples.start)];
        let name = path.strip_prefix(data.path()).ok().filter(|it| it.file_name().is_some());
        let name = name.map(Path::as_os_str).or(path.file_name());
        let worst = samples.clone().max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        let all: Vec<_> = samples.map(point).collect();
        let highest =
            |points: &[[f64; 2]]| points.iter().copied().max_by(|a, b| a[1].total_cmp(&b[1]));
        let unit = if recordings.rate > 0.0 { "Seconds" } else { "Rows" };
        let chart = Chart::new(&name.unwrap_or_default().to_string_lossy(), unit, "Novelty")
            .with_line("novelty", all.chunks(all.len().div_ceil(MOST_POINTS)).filter_map(highest))
            .with_line("threshold", [all[0], all[all.len() - 1]].map(|[time, _]| [time, 1.0]));
        (worst.unwrap_or(0), chart)
    };
    windowed.by_recording().filter(|samples| samples.len() > 1).map(chart).collect()
}

/// A number keeps files of one name apart, and nothing of the name can leave the folder.
fn file_name(number: usize, name: &str, extension: &str) -> String {
    let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
    let plain = stem.chars().map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' });
    format!("{number:05}_{}.{extension}", String::from_iter(plain.take(MOST_NAME_CHARACTERS)))
}

impl Runner<'_> {
    /// Writes `heat_maps.npy`, of samples × rows × columns, into `folder`. Beside it go a PNG for
    /// each picture, or an SVG for each recording. They replace all earlier ones at once. Gives the
    /// number of files.
    pub fn write_heat_maps(&self, data: &Dataset, folder: impl AsRef<Path>) -> Result<usize> {
        let (places, folder, model) = (self.places()?, folder.as_ref(), self.model());
        let spared = |name: &str| {
            let path = folder.join(name);
            data.spare(&path).and_then(|()| spare(&path, [&model.path().into()]))
        };
        let (mut output, mut names) = (OutputFolder::create(folder)?, Vec::new());
        let list = output.file(LIST)?;
        let mut create = |name: &str| {
            names.push(name.to_owned());
            spared(name).and_then(|()| output.file(name))
        };
        let [rows, columns] = model.novelty_grid().unwrap_or_default();
        let mut array = npy_f32_writer(create("heat_maps.npy")?, &[data.len(), rows, columns])?;
        let mut scores = Vec::new();
        self.stream("Drawing", data, |samples, images| {
            let maps = self.heat_maps(images)?;
            if data.windowed().is_some() {
                scores.extend(self.novelty(images)?);
            } else if suits(model) {
                for (at, (sample, map)) in samples.zip(maps.chunks_exact(places)).enumerate() {
                    let picture = overlay(model, &images.select(&[at]), map);
                    let file = create(&file_name(sample, &data.sample_name(sample), "png"))?;
                    file.write_all_and_commit(&png(&picture))?;
                }
            }
            array.write_rows(&maps)
        })?;
        for (number, (_, chart)) in recordings(data, &scores).iter().enumerate() {
            let file = create(&file_name(number, &chart.title, "svg"))?;
            file.write_all_and_commit(chart.svg().as_bytes())?;
        }
        array.commit()?;
        list.write_all_and_commit(names.join("\n").as_bytes())?;
        let earlier = fs::read_to_string(folder.join(LIST)).unwrap_or_default();
        let is_outdated = |name: &&str| {
            Path::new(name).file_name() == Some(name.as_ref()) && spared(name).is_ok()
        };
        output.commit(&Vec::from_iter(earlier.lines().filter(is_outdated).map(String::from)))?;
        Ok(names.len())
    }
}
