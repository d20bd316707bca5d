//! Giving recordings their groups and labels. Each labelled part of one becomes a clip of its own.

use itertools::Itertools;
use stmg_base::error::Result;
use stmg_base::statistics::quantile;

use crate::interpret::listing::Listing;
use crate::interpret::words::is_normal_name;
use crate::interpret::{classes, groups};
use crate::read::track::Span;
use crate::signal::{Recordings, Stretch};
use crate::{Interpretation, Labels, OpenOptions};

/// What the time between events is called.
const BACKGROUND: &str = "background";
/// A label may end this many seconds, or this share, after its recording, as rounding makes it.
const OVERRUN: (f64, f64) = (0.1, 0.01);

/// How a recording's rows are timed.
pub struct Clock {
    /// The rows a second in its file.
    pub own_rate: Option<f64>,
    /// The same of the rows as they are now, or 0.
    pub rate: f64,
    /// The seconds that its file shows at the first row.
    pub origin: Option<f64>,
}

/// The recordings with the groups that the user has named, and cut into clips where they have tracks.
pub fn annotated(
    mut recordings: Recordings,
    listing: &Listing,
    clock: impl Fn(usize) -> Clock,
    meaning: &mut Interpretation,
    options: &OpenOptions,
) -> Result<Recordings> {
    if recordings.groups.is_empty()
        && let Some(groups) = groups::of_files(&recordings.names, &listing.root, options)?
    {
        recordings.group(&groups);
    }
    if !listing.has_spans() {
        return Ok(recordings);
    }
    let rest = name_of_the_rest(listing, options);
    let mut clips = Vec::new();
    for (stretches, item) in recordings.each().zip(&listing.items) {
        let last = &stretches[stretches.len() - 1];
        let end = last.start + last.rows() as f64;
        let parts = match &item.spans {
            Some(spans) => with_the_rest(in_rows(spans, end, &clock(last.recording))?, end, rest),
            None => vec![([0.0, end], item.label.as_str())],
        };
        for (bounds, label) in parts {
            let first = stretches.partition_point(|it| it.start + it.rows() as f64 <= bounds[0]);
            let within = |stretch: &Stretch| {
                let [first, end] =
                    bounds.map(|row| ((row - stretch.start).round() as usize).min(stretch.rows()));
                (first < end).then(|| stretch.part(first..end, recordings.channels))
            };
            let touched = stretches[first..].iter().take_while(|stretch| stretch.start < bounds[1]);
            clips.extend(touched.filter_map(within).map(|clip| (clip, label)));
        }
    }

    let labels = classes::of_text(clips.iter().map(|(_, label)| label));
    let origin = listing.labelled_by.as_deref().unwrap_or_default();
    let labels = classes::unified(labels, origin, meaning, options)?;
    let sources: Vec<_> = clips.iter().map(|(clip, _)| clip.recording).collect();
    recordings.names = sources.iter().map(|&source| recordings.names[source].clone()).collect();
    let alone = |(recording, (clip, _))| Stretch { recording, ..clip };
    recordings.stretches = clips.into_iter().enumerate().map(alone).collect();
    recordings.label(&labels);
    // The clips of one recording are alike, so validation keeps them together where it can spare them.
    let files = labels.indices().iter().zip(&sources).unique().counts_by(|(&class, _)| class);
    let has_several = |(name, class): (&String, u32)| name.is_empty() || files[&class] > 1;
    let can_spare = labels.classes().iter().zip(0..).all(has_several);
    if recordings.groups.is_empty() && options.is_for_training() && can_spare {
        let files = Labels::from_names(recordings.names.iter().map(|it| it.to_string_lossy()));
        recordings.group(&files);
    }
    if !rest.is_empty() {
        meaning.note(format_args!("The time between the labels is {BACKGROUND}"));
    }
    Ok(recordings)
}

/// Time with no label is background for a model that has that class, and for tracks of one event.
fn name_of_the_rest(listing: &Listing, options: &OpenOptions) -> &'static str {
    let spans = listing.items.iter().flat_map(|item| item.spans.iter().flatten());
    let mut names = spans.map(|span| span.label.as_str()).filter(|it| !it.is_empty());
    let is_of_events = match options.is_for_training() {
        true => names.all_equal_value().is_ok_and(|name| !is_normal_name(name)),
        false => options.expected.classes.iter().any(|class| class == BACKGROUND),
    };
    if is_of_events { BACKGROUND } else { "" }
}

type Part<'a> = ([f64; 2], &'a str);

/// The spans in the rows of a recording that ends at `end`, in order.
fn in_rows<'a>(spans: &'a [Span], end: f64, clock: &Clock) -> Result<Vec<Part<'a>>> {
    let most = end + (OVERRUN.0 * clock.rate).max(OVERRUN.1 * end);
    let rows = |span: &Span, origin: f64| match span.is_in_rows {
        true => span.bounds.map(|row| row * clock.own_rate.map_or(1.0, |own| clock.rate / own)),
        false => span.bounds.map(|seconds| (seconds - origin) * clock.rate),
    };
    let fit = |&origin: &f64| {
        spans.iter().map(|it| rows(it, origin)).all(|it| it[0] >= end - most && it[1] <= most)
    };
    // Times count from the recording's start, unless only those of its own clock fit.
    let origin = [0.0].into_iter().chain(clock.origin).find(fit).unwrap_or(0.0);
    let part = |span: &'a Span| {
        let [start, stop] = rows(span, origin);
        // UrbanSound's table says where each clip was cut from.
        let is_source = spans.len() == 1 && stop > most && (stop - start - end).abs() <= most - end;
        let cause = match span.bounds {
            _ if clock.rate == 0.0 && !span.is_in_rows => {
                "is in seconds, but the log has no times; give `rate_hz`".into()
            }
            _ if is_source => return Ok(([0.0, end], span.label.as_str())),
            [from, to] if from == to => {
                format!("marks the point {from}; give it an end, so that it has a length")
            }
            [from, to] if from > to || start < end - most || (from + to).is_nan() => {
                format!("cannot run from {from} to {to}")
            }
            [_, to] if stop > most => {
                let length = match span.is_in_rows {
                    true => format!("{end:.0} rows"),
                    false => format!("{:.2} s", end / clock.rate),
                };
                format!(
                    "ends at {to}, but its recording has {length}; a header such as end_ms names another unit"
                )
            }
            _ => return Ok(([start, stop.min(end)], span.label.as_str())),
        };
        Err(span.error(cause))
    };
    let mut parts = spans.iter().map(part).collect::<Result<Vec<_>>>()?;
    parts.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
    Ok(parts)
}

/// Adds the time between the parts, where it is no shorter than most of them.
fn with_the_rest<'a>(parts: Vec<Part<'a>>, end: f64, name: &'a str) -> Vec<Part<'a>> {
    let shortest =
        quantile(parts.iter().map(|(bounds, _)| bounds[1] - bounds[0]), 0.25).unwrap_or(0.0);
    let (mut all, mut covered) = (Vec::new(), 0.0);
    for part in parts.into_iter().map(Some).chain([None]) {
        let [next, until] = part.map_or([end; 2], |(bounds, _)| bounds);
        all.extend((next - covered >= shortest).then_some(([covered, next], name)));
        all.extend(part);
        covered = until.max(covered);
    }
    all
}
