//! Dates and times of day, as logs write them.

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

/// Dates that are not ISO 8601's calendar date. Which of day and month comes first is not known, so
/// these only show that a cell is a date.
const DATES: [&str; 14] = [
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%Y%m%d_%H%M",
    "%Y%m%d-%H%M",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
];
/// The first two have a twelve-hour clock. The third is ISO 8601's basic form.
const TIMES: [&str; 5] = ["%I:%M:%S%.f %p", "%I:%M %p", "T%H%M%S%.f", "%H:%M:%S%.f", "%H:%M"];

/// Seconds since 1970 where the cell is ISO 8601's date and time, or else those of its time of day.
pub fn seconds(cell: &str) -> Option<f64> {
    if !cell.contains([':', '-', 'T']) {
        return None;
    }
    since_1970(cell).or_else(|| time_of_day(cell))
}

pub fn is_time_or_date(cell: &str) -> bool {
    let after_weekday = cell.split_once(", ").filter(|it| it.0.chars().all(char::is_alphabetic));
    let date = after_weekday.map_or(cell, |(_, date)| date);
    let is_date = |format| {
        BrokenDownTime::parse_prefix(format, date).is_ok_and(|(_, length)| {
            length >= "1/1/24".len() && !date[length..].starts_with(['.', '/', '-'])
        })
    };
    cell.contains(|c: char| c.is_ascii_digit())
        && (seconds(cell).is_some() || DATES.into_iter().any(is_date))
}

fn since_1970(cell: &str) -> Option<f64> {
    let pieces = cell.get(..4)?.parse::<u16>().ok().and_then(|_| Pieces::parse(cell).ok())?;
    at(pieces.date(), pieces.time().unwrap_or_default(), pieces.to_numeric_offset())
}

fn at(date: Date, time: Time, offset: Option<Offset>) -> Option<f64> {
    let instant = offset.unwrap_or(Offset::UTC).to_timestamp(date.to_datetime(time)).ok()?;
    Some(instant.as_duration().as_secs_f64())
}

fn time_of_day(cell: &str) -> Option<f64> {
    let start = match cell.find(':') {
        Some(colon) => cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len(),
        None => cell.find('T')?,
    };
    let (date, time) = cell.split_at(start);
    // A file's name or a label such as `take:3` is no time.
    if date.ends_with(char::is_alphabetic) && !date.ends_with('T') || date.contains('\\') {
        return None;
    }
    let mut time = time.replacen(',', ".", 1).replace('\u{202f}', " ");
    match time.match_indices(':').map(|(at, _)| at).take(3).collect::<Vec<_>>()[..] {
        // Android's loggers put a colon before the milliseconds.
        [_, _, third] if third <= "00:00:00".len() => {
            time = format!("{}.{:0>3}", &time[..third], &time[third + 1..]);
        }
        // Minutes and seconds, as a stopwatch and a spreadsheet show them.
        [_] if date.is_empty() && !time.ends_with(['m', 'M']) => time.insert_str(0, "0:"),
        _ => {}
    }
    let read = |format| {
        let (parts, length) = BrokenDownTime::parse_prefix(format, &time).ok()?;
        // A zone or a year may follow, but no reading.
        let rest = &time[length..];
        let is_whole = !rest.starts_with(':') && (rest.starts_with('.') || !rest.contains('.'));
        at(Date::constant(1970, 1, 1), parts.to_time().ok().filter(|_| is_whole)?, None)
    };
    let has_halves = time.contains(['m', 'M']);
    let formats = &TIMES[if has_halves { 0 } else { 2 }..];
    // A stopwatch runs past 24 hours.
    let elapsed = || Some(time.parse::<jiff::SignedDuration>().ok()?.as_secs_f64());
    formats.iter().copied().find_map(read).or_else(elapsed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_iso_8601_gives_the_same_instant() {
        for cell in [
            "2024-02-29 12:00:00.25",
            "2024-02-29T13:00:00,25+0100",
            "2024-02-29T13:00:00.250+01",
            "2024-02-29T06:30:00.25-05:30",
            "20240229T120000.250Z",
        ] {
            assert_eq!(seconds(cell), Some(1_709_208_000.25), "{cell}");
        }
    }

    #[test]
    fn other_forms_give_their_time_of_day() {
        for cell in [
            "13:01:02.5",
            "1/3/2024 13:01:02,5",
            "01:01:02.500PM",
            "3/1/24 1:01:02.5 pm",
            "2024-05-01 13:01:02:500",
            "2024-W09-4T13:01:02.5Z",
            "2024060T130102.5",
            "2024-05-01 13:01:02.500 UTC+02:00",
            "13:01:02.500,000",
        ] {
            assert_eq!(seconds(cell), Some(46_862.5), "{cell}");
        }
        let others = ["12:00:01 AM", "01:02.5", "25:00:00", "5 Jan 2024 10:00"].map(seconds);
        assert_eq!(others, [1.0, 62.5, 90_000.0, 36_000.0].map(Some));
    }

    #[test]
    fn readings_and_names_are_no_dates() {
        for cell in ["31.12.2024", "Fri, March 3, 2023", "20240105_1015", "2024-05-01", "9:30"] {
            assert!(is_time_or_date(cell), "{cell}");
        }
        for cell in ["-1.5", "1e-3", "20240105", "ax:12", "1.2.3", "T1", "14:07:55.020 0.1", "a-1"]
        {
            assert!(!is_time_or_date(cell), "{cell}");
        }
    }
}
