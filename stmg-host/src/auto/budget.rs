//! The flash and RAM that a model's int8 form may take.

use stmg_core::Architecture;
use stmg_core::internal::Precision;

use crate::error::Error;
use crate::export::Footprint;

/// The stack that int8 inference takes on the three boards, rounded up.
const STACK_BYTES: usize = 4096;

/// Limits in bytes: of the file, and of the scratch, one image and the stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Budget {
    pub flash: Option<usize>,
    pub ram: Option<usize>,
}

impl Budget {
    pub fn admits(&self, model: &Architecture, class_names: &[String]) -> bool {
        self.excess(model, class_names) <= 1.0
    }

    /// The largest ratio of a need to its limit.
    fn excess(&self, model: &Architecture, class_names: &[String]) -> f64 {
        let needs = needs(model, class_names).into_iter().zip([self.flash, self.ram]);
        needs.filter_map(|(need, limit)| Some(need as f64 / limit? as f64)).fold(0.0, f64::max)
    }

    /// Says what the one of `models` that comes closest to fitting needs.
    pub fn refusal(&self, what: &str, models: &[Architecture], class_names: &[String]) -> Error {
        let excess = |model| self.excess(model, class_names);
        let closest = models.iter().min_by(|a, b| excess(a).total_cmp(&excess(b)));
        let [flash, ram] = closest.map_or([0; 2], |model| needs(model, class_names));
        let flag = if self.flash.is_some_and(|limit| flash > limit) { "--flash" } else { "--ram" };
        let cause = format!("is too small: {what} needs {flash} bytes of flash and {ram} of RAM");
        Error::setting(flag, cause)
    }
}

fn needs(model: &Architecture, class_names: &[String]) -> [usize; 2] {
    let footprint = Footprint::of(model, class_names, Precision::Int8);
    [footprint.flash_bytes, footprint.ram_bytes() + STACK_BYTES]
}
