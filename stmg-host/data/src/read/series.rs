//! The `.ts` files of aeon and sktime: a header, and then a line for each series.

use stmg_base::error::Result;

use super::file::File;
use super::text::Text;

/// One line of data. NaN stands for a missing value.
pub struct Series<'a> {
    pub channels: Vec<Vec<f32>>,
    /// A class, or with `is_value` a number to be estimated.
    pub target: Option<&'a str>,
    pub is_value: bool,
}

#[derive(Default)]
struct Header {
    has_times: bool,
    has_classes: bool,
    has_values: bool,
    is_complete: bool,
}

pub fn read(file: &File, mut take: impl FnMut(Series) -> Result<(), String>) -> Result<()> {
    let mut header = Header::default();
    Text::open(file)?.each_line(|line| match line {
        _ if line.starts_with(['#', '%']) => Ok(()),
        _ if header.is_complete => take(header.series(line)?),
        _ => header.add(line),
    })
}

impl Header {
    fn add(&mut self, line: &str) -> Result<(), String> {
        let line = line.to_lowercase();
        let mut words = line.split_whitespace();
        let (key, is_true) = (words.next().unwrap_or_default(), words.next() == Some("true"));
        match key {
            "@timestamps" => self.has_times = is_true,
            "@classlabel" => self.has_classes = is_true,
            "@targetlabel" => self.has_values = is_true,
            "@data" => self.is_complete = true,
            _ if key.starts_with('@') => {}
            _ => return Err("comes before @data, but is no part of a .ts file's header".into()),
        }
        Ok(())
    }

    fn series<'a>(&self, line: &'a str) -> Result<Series<'a>, String> {
        let (values, target) = match line.rsplit_once(':') {
            _ if !self.has_classes && !self.has_values => (line.trim_end_matches(':'), None),
            Some((values, target)) => (values, Some(target.trim())),
            None => return Err("has no label after a colon".into()),
        };
        let number = |cell: &str| match cell.trim() {
            "?" => Ok(f32::NAN),
            cell => cell.parse().map_err(|_| format!("{cell:?} is not a number")),
        };
        // A time stamp has colons of its own. The values are taken in their order.
        let timed = |pairs: &str| {
            let pairs = pairs.split(')').filter(|pair| !pair.trim().is_empty());
            pairs.map(|pair| number(pair.rsplit(',').next().unwrap_or_default())).collect()
        };
        let channels: Result<_, String> = match self.has_times {
            true => values.split("):").map(timed).collect(),
            false => values.split(':').map(|it| it.split(',').map(number).collect()).collect(),
        };
        Ok(Series { channels: channels?, target, is_value: self.has_values })
    }
}
