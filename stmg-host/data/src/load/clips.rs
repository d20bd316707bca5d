//! Giving recordings their groups and labels. Each labelled part of one becomes a clip of its own.

use itertools::Itertools;
use stmg_base::error::Result;
use stmg_base::statistics::quantile;

use crate::interpret::listing::{Item, Listing};
use crate::interpret::words::{is_background_name, is_no_event_name, is_normal_name};
use crate::interpret::{classes, groups};
use crate::read::track::Span;
use crate::signal::{BACKGROUND, Mark, Marked, Placing, Recordings, Run, Stretch, envelope};
use crate::{Interpretation, Labels, OpenOptions};

/// A label may end this many seconds, or this share, after its recording, as rounding makes it.
const OVERRUN: (f64, f64) = (0.1, 0.01);

/// So many labelled parts show whether they are events.
const SURVEYED: usize = 200;

/// How a recording's rows are timed.
pub struct Clock {
    /// The rows a second in its file.
    pub own_rate: Option<f64>,
    /// The same of the rows as they are now, or 0.
    pub rate: f64,
    /// The seconds that its file shows at the first row.
    pub origin: Option<f64>,
}

/// The recordings with the groups that the user has named, and cut into clips where they have tracks,
/// or events in a column of labels.
pub fn annotated<'a>(
    mut recordings: Recordings,
    listing: &'a Listing,
    (clock, has_column): (impl Fn(usize) -> Clock, bool),
    meaning: &mut Interpretation,
    options: &OpenOptions,
) -> Result<Recordings> {
    if recordings.groups.is_empty()
        && let Some(groups) = groups::of_files(&recordings.names, &listing.root, options)?
    {
        recordings.group(&groups);
    }
    if !listing.has_spans() && !has_column {
        return Ok(recordings);
    }
    let names = std::mem::take(&mut recordings.classes);
    let of_recording = |(stretches, item): (&[Stretch], &'a Item)| match &item.spans {
        Some(spans) => in_rows(spans, end_of(stretches), &clock(stretches[0].recording)).map(Some),
        None => Ok((!listing.has_spans()).then(|| of_runs(stretches, &names))),
    };
    let tracks: Vec<_> = recordings.each().zip(&listing.items).map(of_recording).try_collect()?;
    let is_of_events = are_events(&recordings, &tracks, listing.has_spans(), options)?;
    if !listing.has_spans() && !is_of_events {
        return Ok(Recordings { classes: names, ..recordings });
    }
    let mut spans = listing.items.iter().flat_map(|item| item.spans.iter().flatten());
    if let Some(span) = spans.find(|it| is_of_events && it.label.is_empty()) {
        return Err(
            span.error("has no label, so its events could be neither caught nor false; name it")
        );
    }
    let own_name = options.expected.classes.iter().find(|it| is_background_name(it));
    let rest = if is_of_events { own_name.map_or(BACKGROUND, String::as_str) } else { "" };
    let (mut clips, mut wholes) = (Vec::new(), Vec::new());
    for ((stretches, item), track) in recordings.each().zip(&listing.items).zip(tracks) {
        let (end, first_clip) = (end_of(stretches), clips.len());
        let is_known = track.is_some() || !item.label.is_empty();
        let parts = match track {
            Some(parts) => with_the_rest(parts, end, rest),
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
        wholes.extend(
            is_known.then(|| (item.name.clone(), stretches.to_vec(), first_clip..clips.len())),
        );
    }

    let labels = classes::of_text(clips.iter().map(|(_, label)| label));
    let labels = match listing.labelled_by.as_deref().filter(|_| listing.has_spans()) {
        Some(origin) => classes::unified(labels, origin, meaning, options)?,
        None => labels,
    };
    let sources: Vec<_> = clips.iter().map(|(clip, _)| clip.recording).collect();
    recordings.names = sources.iter().map(|&source| recordings.names[source].clone()).collect();
    let alone = |(recording, (clip, _))| Stretch { recording, ..clip };
    recordings.stretches = clips.into_iter().enumerate().map(alone).collect();
    recordings.label(&labels);
    for (name, stretches, clips) in wholes {
        let own = stretches.into_iter().map(|stretch| {
            let marks = marks_in(&stretch, &recordings.stretches[clips.clone()]);
            Marked { name: name.clone(), stretch, marks, clips: clips.clone() }
        });
        recordings.marked.extend(own);
    }
    // The clips of one recording are alike, so validation keeps them together where it can spare them.
    let files = labels.indices().iter().zip(&sources).unique().counts_by(|(&class, _)| class);
    let has_several = |(name, class): (&String, u32)| name.is_empty() || files[&class] > 1;
    let can_spare = labels.classes().iter().zip(0..).all(has_several);
    if recordings.groups.is_empty() && options.is_for_training() && can_spare {
        let files = Labels::from_names(recordings.names.iter().map(|it| it.to_string_lossy()));
        recordings.group(&files);
    }
    if !rest.is_empty() {
        meaning.note(format_args!("The time between the labels is {rest} (`events`)"));
    }
    Ok(recordings)
}

/// The row that a recording ends at.
fn end_of(stretches: &[Stretch]) -> f64 {
    stretches.last().map_or(0.0, |last| last.start + last.rows() as f64)
}

/// The parts of a recording that its column labels.
fn of_runs<'a>(stretches: &[Stretch], names: &'a [String]) -> Vec<Part<'a>> {
    let runs = stretches.iter().flat_map(|of| of.runs.iter().map(|run| (of.start, run)));
    let part = |(start, Run { rows, class, .. }): (f64, &Run)| {
        Some(([rows.start, rows.end].map(|row| start + row as f64), &*names[(*class)? as usize]))
    };
    runs.filter_map(part).filter(|(_, name)| !name.is_empty()).collect()
}

/// The clips that lie in a stretch and have a class, as its rows.
fn marks_in(stretch: &Stretch, clips: &[Stretch]) -> Vec<Mark> {
    let mark = |clip: &Stretch| {
        let first = (clip.start - stretch.start).round();
        let class = clip.runs[0].class.filter(|_| (0.0..stretch.rows() as f64).contains(&first))?;
        Some(Mark { rows: first as usize..first as usize + clip.rows(), class: class as usize })
    };
    clips.iter().filter_map(mark).collect()
}

/// Whether time with no label is background: as a model has it, in tracks of one kind of event, and
/// around brief parts that stand out from it.
fn are_events(
    recordings: &Recordings,
    tracks: &[Option<Vec<Part>>],
    are_tracks: bool,
    options: &OpenOptions,
) -> Result<bool> {
    let slides = options.expected.cut.is_some_and(|cut| cut.placing == Placing::Events);
    let has_class = options.expected.classes.iter().any(|it| is_background_name(it));
    if !options.is_for_training()
        && (are_tracks || slides || !has_class || !options.follows_training())
    {
        return Ok(slides || are_tracks && has_class);
    } else if let Some(is_told) = options.events.or(slides.then_some(true)) {
        return Ok(is_told);
    }
    let each = recordings.each().zip(tracks);
    let parts = each.flat_map(|(of, track)| track.iter().flatten().map(move |part| (of, part)));
    let parts = parts.filter(|(_, (_, name))| !name.is_empty() && !is_no_event_name(name));
    let parts = Vec::from_iter(parts);
    if parts
        .iter()
        .map(|(_, (_, name))| name)
        .all_equal_value()
        .is_ok_and(|name| are_tracks && !is_normal_name(name))
    {
        return Ok(true);
    }
    let has_empty_track = are_tracks && tracks.iter().flatten().any(Vec::is_empty);
    let is_event = |&(stretches, &([from, to], _)): &(&[Stretch], &Part)| {
        let of = &stretches[stretches.partition_point(|it| it.start <= from).saturating_sub(1)];
        let [first, end] = [from, to].map(|row| ((row - of.start) as usize).min(of.rows()));
        let is_brief = to - from <= envelope::longest_take(recordings) as f64;
        Ok(is_brief && (has_empty_track || envelope::stands_out(recordings, of, &(first..end))?))
    };
    let surveyed = parts.iter().step_by(parts.len().div_ceil(SURVEYED).max(1));
    let votes: Vec<_> = surveyed.map(is_event).collect::<Result<_>>()?;
    Ok(2 * votes.iter().filter(|&&vote| vote).count() > votes.len())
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
        let is_of_table = span.origin.0.extension().is_none_or(|it| it != "txt");
        let is_source = is_of_table
            && spans.len() == 1
            && stop > most
            && (stop - start - end).abs() <= most - end;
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
