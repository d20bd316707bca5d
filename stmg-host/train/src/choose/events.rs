//! The job of brief events: whether the data is of those, and the plan for them.

use stmg_base::error::{Error, Result};
use stmg_data::Dataset;
use stmg_data::signal::{BACKGROUND, Cut};

use super::candidates::OF_OTHER_HEADS;
use super::{Trainer, TrainingData};
use crate::train::events;

impl Trainer {
    /// Cuts the data for a window that slides, if its classes are brief events amid background.
    pub(super) fn cut_for_events(&self, data: &mut TrainingData) -> Result<()> {
        let has_other_head = OF_OTHER_HEADS.iter().any(|it| self.overrides.has(it))
            && !self.overrides.asks_for_layers();
        let (is_open, asked) =
            (self.may_search() && !has_other_head && !self.asks_for_novelty(), self.data.events);
        if let Some(all) = data
            .train
            .windowed()
            .filter(|_| is_open && asked != Some(false) && data.train.labels().is_some())
            && let Some(cut) = Cut::for_events(&all.recordings, all.asked, asked == Some(true))?
        {
            self.options.monitor.say(format_args!("For a stream: {cut}"));
            *data = data.clone().recut(cut)?;
        }
        let aim = self.options.false_events;
        let name = if aim.is_some() { "false_events" } else { "events" };
        match events::of(&data.train).map(|it| it.cut.signal.rate) {
            _ if aim.is_some_and(|it| !(it > 0.0 && it.is_finite())) => {
                Err(Error::setting(name, "must be above 0"))
            }
            Some(_) if self.asks_for_novelty() => Err(Error::setting(
                "novelty",
                "is not for brief events, whose background stands for all else",
            )),
            Some(0.0) if aim.is_some() => {
                Err(Error::setting(name, "needs logs with times, or `rate_hz`"))
            }
            None if aim.is_some() || asked == Some(true) => Err(Error::setting(
                name,
                format!(
                    "is for brief events in sound or logs, with label tracks or a class {BACKGROUND:?}, and with no `preset`, `recipe`, `novelty` or other head"
                ),
            )),
            _ => Ok(()),
        }
    }

    /// Reads a rate such as `2/h`, as so many an hour.
    pub fn rate_of_events(text: &str) -> Result<f64, String> {
        let (count, unit) = text.split_once('/').unwrap_or((text, "h"));
        let hours = match unit.trim() {
            "min" | "minute" => Some(1.0 / 60.0),
            "h" | "hour" => Some(1.0),
            "d" | "day" => Some(24.0),
            _ => None,
        };
        let rate = count.trim().parse::<f64>().ok().zip(hours).map(|(count, hours)| count / hours);
        rate.filter(|&it| it > 0.0 && it.is_finite())
            .ok_or_else(|| "must be like 2/h, 1/min or 5/day".into())
    }
}

/// Whether the data has been cut so.
pub(super) fn are_in(data: &Dataset) -> bool {
    events::of(data).is_some()
}
