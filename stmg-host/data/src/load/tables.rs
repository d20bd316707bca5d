//! One table, which may hold a sample in each row, a series in each row, or a log.

use stmg_base::error::Result;

use super::{arrays, log, logs, rows, series};
use crate::interpret::bundles::{Bundle, is_of_ucr};
use crate::interpret::columns::{self, Columns};
use crate::interpret::listing::{Item, Listing, Loose};
use crate::interpret::order::STREAM_HZ;
use crate::interpret::roles::Setting;
use crate::interpret::{labelling, tracks};
use crate::read::file::{File, Format};
use crate::read::table::Table;
use crate::read::tree::Folder;
use crate::signal::FEWEST_ROWS;
use crate::{Dataset, Interpretation, Kind, OpenOptions};

pub fn of_file(bundle: &Bundle, meaning: Interpretation, options: &OpenOptions) -> Result<Dataset> {
    let (file, labels) = (&bundle.files[0], arrays::labels_file(bundle, options)?);
    // With a file of labels, the column that was asked for is one of that file's.
    let table = columns::open(file, options.label_column.as_deref().filter(|_| labels.is_none()))?;
    let folder = Folder::of(file.clone());
    let loose = Loose::new(&folder, Kind::Logs, &[Format::Sheet, Format::Text, Format::Other]);
    let listing = |meaning: &mut _| labelling::listing(&folder, &loose, meaning, options);
    load(&table, labels.as_ref(), listing, meaning, options)
}

pub fn of_frame(table: &Table, meaning: Interpretation, options: &OpenOptions) -> Result<Dataset> {
    let items = vec![Item::named(table.path.clone(), Vec::new())];
    let listing = Listing { root: table.path.clone(), items, labelled_by: None };
    load(table, None, |_| Ok(listing), meaning, options)
}

fn load(
    table: &Table,
    labels: Option<&File>,
    listing: impl FnOnce(&mut Interpretation) -> Result<Listing>,
    meaning: Interpretation,
    options: &OpenOptions,
) -> Result<Dataset> {
    if holds_series(table, options) {
        return series::of_table(table, labels, meaning, options);
    }
    let as_rows = |meaning| rows::load(table, labels, meaning, options);
    let as_log = |mut meaning| {
        let listing = listing(&mut meaning)?;
        let meaning = Interpretation { kind: Kind::Logs, count: 1, ..meaning };
        logs::load(&listing, &|_| Ok(vec![(String::new(), table.clone())]), meaning, options)
    };
    let is_track =
        |file| tracks::read(file, options.label_column.as_deref()).is_ok_and(|it| it.is_some());
    match options.kind {
        Some(Kind::Rows) => as_rows(meaning),
        _ if labels.is_some_and(is_track) => as_log(meaning),
        // A label for each row, or a layout, makes it an array.
        _ if labels.is_some() || options.layout.is_some() => as_rows(meaning),
        _ if options.kind == Some(Kind::Logs) || options.wants_windows() || table.is_capture() => {
            as_log(meaning)
        }
        _ if options.fit.is_some() || !has_fast_clock(table, options) => as_rows(meaning),
        _ => {
            let log = as_log(meaning.clone())?;
            // A log may have flawed lines, which a table may not.
            if log.windowed().is_some() { Ok(log) } else { as_rows(meaning).or(Ok(log)) }
        }
    }
}

/// The UCR archive's tables have no header, and a series after each class.
fn holds_series(table: &Table, options: &OpenOptions) -> bool {
    let is_wide = !table.has_header() && table.width > FEWEST_ROWS;
    match (options.kind, options.expected.cut) {
        (Some(kind), _) => kind == Kind::Series,
        (None, Some(cut)) => is_wide && options.wants_windows() && cut.signal.channels == 1,
        (None, None) => is_wide && options.fit.is_none() && is_of_ucr(&table.path),
    }
}

fn has_fast_clock(table: &Table, options: &OpenOptions) -> bool {
    let columns = Columns::of(table, Setting { options, is_log: false, has_other_labels: true });
    let rate = columns.ok().and_then(|columns| log::rate_of_head(table, columns.clock?, options));
    rate.is_some_and(|rate| rate > 0.99 * STREAM_HZ)
}
