//! The structs that a stream takes and gives.

use core::ffi::c_void;

use stmg_core::{Event, Hop, Smoothing};

/// `STMG_NO_CLASS`.
const NO_CLASS: usize = usize::MAX;

#[repr(C)]
pub(super) struct CSignal {
    pub rate: f32,
    pub channels: usize,
    pub span_samples: usize,
    pub hop_samples: usize,
    pub state_bytes: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct CSamples {
    pub values: *const c_void,
    pub count: usize,
    pub value_type: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct CResult {
    found: u32,
    confidence: f32,
    class_index: usize,
    start: u64,
    end: u64,
    novelty: f32,
    unknown: u32,
}

impl CResult {
    pub const NONE: Self = Self {
        found: 0,
        confidence: 0.0,
        class_index: NO_CLASS,
        start: 0,
        end: 0,
        novelty: 0.0,
        unknown: 0,
    };

    pub fn of_event(event: Option<Event>) -> Self {
        let Some(Event { class, confidence, novelty, unknown, start, end, .. }) = event else {
            return Self::NONE;
        };
        // A class that wins has some confidence, so none means that the model has no classes.
        let class_index = if confidence == 0.0 { NO_CLASS } else { class };
        let (novelty, unknown) = (novelty.unwrap_or(0.0), unknown.into());
        Self { found: 1, confidence, class_index, start, end, novelty, unknown }
    }

    pub fn of_hop(hop: Option<Hop>) -> Self {
        let Some(Hop { start, end, prediction, novelty, unknown, .. }) = hop else {
            return Self::NONE;
        };
        let (class_index, confidence) =
            prediction.map_or((NO_CLASS, 0.0), |best| (best.class, best.confidence));
        let (novelty, unknown) = (novelty.unwrap_or(0.0), unknown.into());
        Self { found: 1, confidence, class_index, start, end, novelty, unknown }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct CSmoothing {
    rise_db: u32,
    quiet_db: u32,
    hold: u32,
    lead: f32,
    background: usize,
}

impl From<Smoothing> for CSmoothing {
    fn from(Smoothing { rise_db, quiet_db, hold, lead, background, .. }: Smoothing) -> Self {
        Self { rise_db, quiet_db, hold, lead, background: background.unwrap_or(NO_CLASS) }
    }
}

impl CSmoothing {
    /// The struct has no pause, so a stream keeps its own.
    pub fn over(self, mut to: Smoothing) -> Smoothing {
        let from = self;
        (to.rise_db, to.quiet_db) = (from.rise_db, from.quiet_db);
        (to.hold, to.lead) = (from.hold, from.lead);
        to.background = (from.background != NO_CLASS).then_some(from.background);
        to
    }
}
