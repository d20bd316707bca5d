//! The accuracy under what a real camera does to pictures.

use maud::html;
use stmg_core::Prediction;

use super::classes::bar;
use super::format::{Section, grouped};
use crate::base::random::{shuffled, stream};
use crate::model::{Overlap, Runner};
use crate::train::augment::are_pictures;
use crate::train::augment::camera::{Camera, Shot};
use stmg_base::error::Result;
use stmg_data::Dataset;

/// Each disturbance is tried on at most this many samples, and values.
const MOST_SAMPLES: usize = 1000;
const MOST_VALUES: usize = 1 << 26;
/// A drop in accuracy that is marked.
const LARGE_DROP: f64 = 0.05;

/// The accuracy on pictures that were changed in one way.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Disturbance {
    /// The change, in words.
    pub name: &'static str,
    /// From 0 to 1.
    pub accuracy: f64,
    /// The samples that it was tried on.
    pub samples: usize,
}

/// Each disturbance, and whether it needs colour.
fn shots() -> [(&'static str, Shot, bool); 10] {
    let plain = Shot::default();
    [
        ("As they are", plain, false),
        ("Green + 4 of 255", Shot { offsets: [0.0, 4.0, 0.0], ..plain }, true),
        ("Warmer light, by 7%", Shot { stops: [0.1, 0.0, -0.1], ..plain }, true),
        ("Cut to RGB565", Shot { is_565: true, ..plain }, true),
        ("Half as bright", Shot { stops: [-1.0; 3], ..plain }, false),
        ("Brighter by 23%", Shot { stops: [0.3; 3], ..plain }, false),
        ("Moved by 8%", Shot { shift: [0.08, 0.0], ..plain }, false),
        ("Tilted by 8°", Shot { tilt_degrees: 8.0, ..plain }, false),
        ("Noise of 3 in 255", Shot { noise: 3.0, ..plain }, false),
        ("Blurred over 3 × 3 pixels", Shot { blur: 1.0, ..plain }, false),
    ]
}

/// Nothing, unless the data is labelled pictures. The first entry is for the unchanged ones.
pub(super) fn measure(
    runner: &Runner,
    data: &Dataset,
    overlap: &Overlap,
) -> Result<Vec<Disturbance>> {
    let names = runner.model().class_names();
    if names.is_empty() || data.labels().is_none() || data.is_empty() || !are_pictures(data) {
        return Ok(Vec::new());
    }
    let labels = runner.model().labels_of(data)?;
    let mut places = shuffled(data.len(), &mut stream(0, "disturbances"));
    places.retain(|&place| (labels[place] as usize) < names.len() && overlap.counts(place));
    places.truncate((MOST_VALUES / data.shape().values()).clamp(1, MOST_SAMPLES));
    let images = data.gather(&places)?;
    let (camera, all) = (Camera::new(&images), Vec::from_iter(0..places.len()));
    let shots = shots().into_iter().filter(|shot| !shot.2 || data.shape().channels == 3);
    let bar = runner.context().monitor.bar("Disturbing", shots.clone().count());
    let measure = |(name, shot, _): (&'static str, Shot, bool)| {
        // Moves and tilts go each way in turn.
        let changed = camera.retake(&all, |at| {
            let [along, across] = shot.shift;
            let sign = if at % 2 == 0 { 1.0 } else { -1.0 };
            let shift = if at % 4 < 2 { [sign * along, across] } else { [across, sign * along] };
            let shot = Shot { shift, tilt_degrees: sign * shot.tilt_degrees, ..shot };
            (shot, stream(at as u64, "noise"))
        })?;
        let scores = runner.scores(&changed)?;
        let is_right = |&(scores, &place): &(&[f32], &usize)| {
            Prediction::from_scores(scores).class == labels[place] as usize
        };
        let right = scores.chunks_exact(names.len()).zip(&places).filter(is_right).count();
        bar.advance(1)?;
        Ok(Disturbance { name, accuracy: right as f64 / all.len() as f64, samples: all.len() })
    };
    shots.map(measure).collect()
}

pub(super) fn section(disturbances: &[Disturbance]) -> Option<Section> {
    let plain = disturbances.first()?;
    let body = html! {
        p.note {
            "The accuracy on " (grouped(plain.samples)) " samples, changed as another camera or "
            "another day might change them, at the size that the model sees. Training with "
            code { "--augment jitter" } " mends a drop, unless the change is what tells the classes apart."
        }
        .scroll { table.list {
            tr { th { "Pictures" } th { "Accuracy" } th.number { "Points" } }
            @for (at, row) in disturbances.iter().enumerate() {
                @let change = row.accuracy - plain.accuracy;
                tr {
                    td { (row.name) }
                    (bar(Some(row.accuracy)))
                    td.number.wrong[change < -LARGE_DROP] {
                        @if at > 0 { (format!("{:+.1}", 100.0 * change)) }
                    }
                }
            }
        } }
    };
    Some(Section::new("Another camera or light", body))
}
