//! A length of signal, as users give it.

use std::fmt;
use std::str::FromStr;

use stmg_base::error::{Error, Result};

/// A length of signal. It parses from `2.5s`, `250ms`, or a whole number of rows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Length {
    /// Seconds, which need a known rate.
    Seconds(f64),
    /// The rows of a log, or the samples of a sound at the model's rate.
    Rows(usize),
}

impl Length {
    /// In rows at `rate_hz`, which is 0 if it is not known. Errors name `setting`.
    pub(super) fn rows(self, rate: f64, setting: &str) -> Result<usize> {
        let rows = match self {
            Self::Seconds(_) if rate == 0.0 => {
                let cause =
                    "is in seconds, but the data has no times; give it in rows, or `rate_hz`";
                return Err(Error::setting(setting, cause));
            }
            Self::Seconds(seconds) => (seconds * rate).round() as usize,
            Self::Rows(rows) => rows,
        };
        if rows == 0 {
            return Err(Error::setting(setting, format!("{self} is less than one row")));
        }
        Ok(rows)
    }
}

impl FromStr for Length {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_lowercase();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let seconds = number.trim().parse::<f64>().ok().filter(|&n| n > 0.0 && n.is_finite());
        let length = match unit {
            "" | "row" | "rows" => number.trim().parse().ok().filter(|&n| n > 0).map(Self::Rows),
            "s" | "sec" => seconds.map(Self::Seconds),
            "ms" => seconds.map(|thousandths| Self::Seconds(thousandths / 1000.0)),
            _ => None,
        };
        length.ok_or_else(|| "must be like 2.5s or 250ms, or a whole number of rows".into())
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Seconds(seconds) => write!(f, "{seconds}s"),
            Self::Rows(rows) => write!(f, "{rows}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seconds_need_a_unit_and_a_rate() {
        let rows = |text: &str, rate| text.parse::<Length>().ok()?.rows(rate, "span").ok();
        assert_eq!(["2.56s", "2560 ms", "128"].map(|text| rows(text, 50.0)), [Some(128); 3]);
        assert_eq!(["2.5", "0", "-1s", "1ms", "1h"].map(|text| rows(text, 50.0)), [None; 5]);
        assert_eq!([rows("2s", 0.0), rows("2", 0.0)], [None, Some(2)]);
    }
}
