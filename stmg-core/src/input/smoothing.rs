//! The settings that turn the results of successive windows into events.

use crate::error::require;
use crate::{Error, Signal};

/// How the results of successive windows become events.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Smoothing {
    /// If not 0, an event is a burst of sound: its level rises this far over the noise floor, and
    /// falls again. It needs a spectrogram. With 0, an event is a change of class, or of
    /// whether it is unknown, if that lasts longer than a window.
    pub rise_db: u32,
    /// A burst must come within this of a full-scale sine.
    pub quiet_db: u32,
    /// A change of class must last this many windows. With a pause, scores are a running mean over
    /// about this many: 1, 2, 4 or 8.
    pub hold: u32,
    /// The best score must lead the next by this: the logarithm of the odds between the two.
    /// This is the threshold.
    pub lead: f32,
    /// The class that gives no event, such as noise or rest.
    pub background: Option<usize>,
    /// If not 0, an event is a peak of a class's lead, whatever the loudness. The model then rests
    /// for this many samples.
    pub pause: u32,
}

impl Smoothing {
    /// For words, knocks and calls: one event for each, and none for silence or steady noise.
    pub const BURSTS: Self = Self { rise_db: 8, ..Self::CHANGES };
    /// For activities and the states of a machine: an event when another class takes over.
    pub const CHANGES: Self =
        Self { rise_db: 0, quiet_db: 70, hold: 2, lead: 0.0, background: None, pause: 0 };

    /// Refuses settings that are impossible, or that do not suit the signal and the classes.
    pub const fn check(&self, signal: &Signal, classes: usize) -> Result<(), Error> {
        require!(self.rise_db <= 120, "rise_db", "must be at most 120");
        require!(self.rise_db == 0 || signal.log_mel.is_some(), "rise_db", "needs a spectrogram");
        require!(self.quiet_db <= 120, "quiet_db", "must be at most 120");
        require!(self.hold >= 1, "hold", "must be at least 1");
        if self.pause > 0 {
            require!(self.rise_db == 0 && classes > 1, "pause", "needs classes, and no rise_db");
            require!(matches!(self.hold, 1 | 2 | 4 | 8), "hold", "must be 1, 2, 4 or 8");
        }
        require!(self.lead >= 0.0 && self.lead.is_finite(), "lead", "must not be negative");
        if let Some(class) = self.background {
            require!(class < classes, "background", "must be one of the classes");
        }
        Ok(())
    }

    /// [`Self::lead`] in integer scores, each of which is worth `score_scale`.
    #[doc(hidden)]
    pub fn whole_lead(&self, score_scale: f32) -> u32 {
        (self.lead / score_scale) as u32
    }
}
