//! What a model costs to store and to run.

use super::instruction_costs::{Work, cost};
use super::{Footprint, Model, instructions};
use stmg_core::internal::{Plan, Precision, int8};
use stmg_export::{Heads, VALUE_CODE_BYTES, code_bytes, object_code_bytes};

/// About the code of a firmware in Rust that classifies, and of one that listens. `.ci/cross` checks both.
const CODE_BYTES: [usize; 2] = [32 << 10, 49 << 10];

/// About the instructions for each weight of a head of values.
pub(crate) const VALUE_WEIGHT: usize = 10;
/// And for each cell of each map of objects.
pub(crate) const PEAK_CELL: usize = 30;

/// What the core's feature `trees` adds to that.
const TREES_BYTES: usize = 1300;

/// All that a model's int8 form takes on a Cortex-M4, with the code built for size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChipCost {
    /// The exported file.
    pub model_bytes: usize,
    /// The most that the export in plain C takes beside that.
    pub code_bytes: usize,
    /// About the code of the Rust or C library, for firmware that takes one in the export's place.
    pub library_bytes: usize,
    /// The scratch, the sample or the stream, and the stack.
    pub ram_bytes: usize,
    /// An estimate for one sample or window, with its mirror image and its novelty where they count.
    pub instructions: u64,
    /// An estimate for a stream of known rate, with its front end, if the model never rests.
    pub instructions_per_second: Option<u64>,
}

impl ChipCost {
    /// The most flash of the export in plain C, code included. A budget bounds this.
    pub fn flash_bytes(&self) -> usize {
        self.model_bytes + self.code_bytes
    }
}

impl Model {
    /// What it takes on a chip, unless it is too large for int8.
    pub fn chip_cost(&self) -> Option<ChipCost> {
        let (footprint, signal) = (self.int8_footprint()?, self.signal());
        let head = self.any_value_head();
        let weights = head.map_or(0, |it| it.rows().count() * self.architecture().features());
        let classes = self.object_names().len();
        let peaks = usize::from(classes > 0) * PEAK_CELL * self.architecture().features();
        let each = self.chip_work().instructions() + (VALUE_WEIGHT * weights + peaks) as f64;
        let stream = signal.filter(|signal| signal.rate > 0.0).map(|signal| {
            (each + instructions::of_hop(&signal).instructions()) * f64::from(signal.rate)
                / signal.hop_samples() as f64
        });
        let (hidden, novelty) = (self.hidden_layout().is_some(), self.novelty_layout().is_some());
        Some(ChipCost {
            model_bytes: footprint.flash_bytes,
            code_bytes: code_bytes(self.architecture(), Heads { hidden, novelty }, signal)
                + head.map_or(0, |_| VALUE_CODE_BYTES)
                + object_code_bytes(classes),
            library_bytes: CODE_BYTES[usize::from(signal.is_some())]
                + if self.architecture().tree().is_plain() { 0 } else { TREES_BYTES },
            ram_bytes: footprint.ram_bytes() + footprint.stack_bytes(self.architecture()),
            instructions: each as u64,
            instructions_per_second: stream.map(|all| all as u64),
        })
    }

    /// The turns of each step for one sample, or for one hop with its front end. The steps' costs
    /// are fitted to these.
    #[doc(hidden)]
    pub fn chip_turns(&self) -> Vec<(&'static str, f64)> {
        (self.chip_work() + self.signal().as_ref().map_or(Work::NONE, instructions::of_hop)).turns()
    }

    fn chip_work(&self) -> Work {
        let is_signal = self.signal().is_some();
        let pass = instructions::of_pass(self.architecture(), self.hidden_layout(), is_signal);
        cost(pass, &[1 + usize::from(self.header().mirror_vote)])
            + self.novelty_layout().as_ref().map_or(Work::NONE, instructions::of_head)
    }

    /// Whether the weights are integers, and not floats.
    pub fn is_int8(&self) -> bool {
        self.header().precision == Precision::Int8
    }

    /// The multiply-adds for one sample's class, with its mirror image where that votes.
    pub fn multiply_adds(&self) -> u64 {
        self.multiply_adds_of_view() << u8::from(self.header().mirror_vote)
    }

    /// The multiply-adds of one pass, through the head that gives the answer.
    #[doc(hidden)]
    pub fn multiply_adds_of_view(&self) -> u64 {
        let (architecture, hidden) = (self.architecture(), self.hidden_layout());
        Plan { architecture, hidden, novelty: None }.multiply_adds()
    }

    /// What it takes on a device as it is.
    pub fn footprint(&self) -> Footprint {
        Footprint::of(&self.outline(), self.input())
    }

    /// What it takes in int8, unless it is too large for that.
    pub fn int8_footprint(&self) -> Option<Footprint> {
        int8::check(self.architecture()).ok()?;
        Some(Footprint::of(&self.int8_outline(), self.input()))
    }
}
