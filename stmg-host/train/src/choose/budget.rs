//! The flash, RAM and work that a model's int8 form may take.

use stmg_core::{Architecture, Resize};

use super::events;
use super::pooled::has_few_labels;
use crate::model::{Footprint, InputStep, Model, Outline, instructions};
use crate::train::Targets;
use crate::train::novelty::{HeadBudget, SECTION_BYTES};
use stmg_base::error::Error;
use stmg_base::monitor::Monitor;
use stmg_core::internal::hidden::HiddenLayout;
use stmg_core::internal::{Header, Precision, int8};
use stmg_data::Dataset;
use stmg_export::{Heads, code_bytes};

/// The instructions for each second of a stream: under a quarter of a Cortex-M4 at 64 MHz.
const USUAL_PACE: f64 = 15e6;
/// From few labels a pooled head gains too much to be left out for a pace that no one asked for.
/// This one still leaves that chip a quarter of its time.
const FEW_LABELS_PACE: f64 = 45e6;
/// A window that slides is scored many times a second, and may take about half of that chip.
const EVENTS_PACE: f64 = 30e6;

const NAMES: [&str; 3] = ["flash", "ram", "instructions"];

/// What a model's int8 form may take on a device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// The most bytes of its export in plain C as it is built, code included.
    pub flash: Option<usize>,
    /// The most bytes of its scratch, one sample or the stream, and the stack.
    pub ram: Option<usize>,
    /// The most instructions for one sample or window, as estimated for a Cortex-M4. Without it,
    /// a search for a stream's classifier keeps to 15 million a second where it can, with few
    /// labels to 45, and for brief events to 30.
    pub instructions: Option<usize>,
}

/// All that a model's needs follow from.
#[derive(Clone, Copy)]
pub(crate) struct Blueprint<'a> {
    pub architecture: &'a Architecture,
    pub hidden: Option<HiddenLayout<'a>>,
}

impl<'a> From<&'a Architecture> for Blueprint<'a> {
    fn from(architecture: &'a Architecture) -> Self {
        Self { architecture, hidden: None }
    }
}

impl<'a> From<&'a Model> for Blueprint<'a> {
    fn from(model: &'a Model) -> Self {
        Self { architecture: model.architecture(), hidden: model.hidden_layout() }
    }
}

impl Budget {
    /// Reads a size such as `64K`. K and M are powers of two, as in a chip's data sheet.
    pub fn bytes(text: &str) -> Result<usize, String> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let shift = match unit.to_lowercase().as_str() {
            "" | "b" => Some(0),
            "k" | "kb" | "kib" => Some(10),
            "m" | "mb" | "mib" => Some(20),
            _ => None,
        };
        let size = number.trim().parse::<f64>().ok().zip(shift);
        let size = size.map(|(number, shift)| (number * f64::from(1 << shift)) as usize);
        size.filter(|&size| size > 0).ok_or_else(|| "must be like 65536, 64K or 1M".into())
    }

    /// Reads a count such as `2.5M`. K, M and G are powers of ten, as in a clock's rate.
    pub fn count(text: &str) -> Result<usize, String> {
        let units = [(['k', 'K'], 1e3), (['m', 'M'], 1e6), (['g', 'G'], 1e9)];
        let scaled =
            units.iter().find_map(|&(letters, unit)| Some((text.strip_suffix(letters)?, unit)));
        let (number, unit) = scaled.unwrap_or((text, 1.0));
        let count = number.trim().parse::<f64>().map(|number| (number * unit) as usize);
        count
            .ok()
            .filter(|&count| count > 0)
            .ok_or_else(|| "must be like 500000, 500K or 2.5M".into())
    }

    /// What is left for one view, if the model also votes with the mirror image.
    pub(super) fn for_each_view(self, votes: bool) -> Self {
        Self { instructions: self.instructions.map(|limit| limit >> u8::from(votes)), ..self }
    }

    /// The instructions for each second of a stream, where none are given.
    pub(super) fn pace(data: &Dataset) -> f64 {
        match data.labels() {
            _ if events::are_in(data) => EVENTS_PACE,
            Some(_) if has_few_labels(data) => FEW_LABELS_PACE,
            _ => USUAL_PACE,
        }
    }

    /// A chip must keep up with its sensor, so a stream's work has a bound even if none was given.
    pub(super) fn in_real_time(self, data: &Dataset) -> Self {
        let stream = data
            .signal()
            .filter(|signal| signal.rate > 0.0 && (self.is_set() || events::are_in(data)));
        let usual = stream.map(|signal| {
            let all = Self::pace(data) * signal.hop_samples() as f64 / f64::from(signal.rate);
            // A costly front end does not starve the model.
            (all - instructions::of_hop(&signal).instructions()).max(all / 2.0) as usize
        });
        Self { instructions: self.instructions.or(usual), ..self }
    }

    /// Refuses a finished model that is over a limit. A novelty head's work is known only by then.
    /// One that fits records the budget, for a model that is trained `from` it.
    pub(super) fn sealed(&self, model: &Model) -> Result<Model, Error> {
        let needs = needs_of(model);
        if let Some(at) =
            (0..3).find(|&at| self.limits()[at].is_some_and(|limit| needs[at] > limit))
        {
            let unit = ["bytes of flash", "bytes of RAM", "instructions"][at];
            let cause = format!("is too small: the trained model takes {} {unit}", needs[at]);
            return Err(Error::setting(NAMES[at], cause));
        }
        let mut notes = model.notes().clone();
        notes.budget = Some(self.limits());
        model.with_notes(&notes)
    }

    /// The same, with those limits of the model's own training that it does not set.
    pub(super) fn or_that_of(self, model: &Model, monitor: &Monitor) -> Self {
        let mut limits = self.limits();
        for (at, kept) in model.notes().budget.into_iter().flatten().enumerate() {
            if let (None, Some(limit)) = (limits[at], kept) {
                monitor.say(format_args!("Keeping that model's limit on {}: {limit}", NAMES[at]));
                limits[at] = kept;
            }
        }
        let [flash, ram, instructions] = limits;
        Self { flash, ram, instructions }
    }

    /// The same, with each limit at least what the model takes.
    pub(super) fn raised_to(self, model: &Model) -> Self {
        let (limits, needs) = (self.limits(), needs_of(model));
        let [flash, ram, instructions] = [0, 1, 2].map(|at| limits[at].map(|it| it.max(needs[at])));
        Self { flash, ram, instructions }
    }

    fn limits(&self) -> [Option<usize>; 3] {
        [self.flash, self.ram, self.instructions]
    }

    pub(crate) fn is_set(&self) -> bool {
        *self != Self::default()
    }

    /// Whether a model of this shape, trained on this data, would fit.
    pub(crate) fn admits<'a>(&self, model: impl Into<Blueprint<'a>>, data: &Dataset) -> bool {
        let model = model.into();
        !self.is_set() || int8::check(model.architecture).is_ok() && self.excess(model, data) <= 1.0
    }

    /// What is left beside so much flash, RAM and work.
    pub(super) fn less(self, taken: [usize; 3]) -> Self {
        let limits = self.limits();
        let [flash, ram, instructions] =
            [0, 1, 2].map(|at| limits[at].map(|it| it.saturating_sub(taken[at]).max(1)));
        Self { flash, ram, instructions }
    }

    /// What a classifier may take, so that a head of some use fits beside it.
    pub(super) fn less_a_head(self) -> Self {
        let flash = self.flash.map(|bytes| bytes - (bytes / 24).min(4096));
        let instructions = self.instructions.map(|count| count - count / 16);
        Self { flash, ram: self.ram.map(|bytes| bytes - (bytes / 48).min(1024)), instructions }
    }

    /// What such a model leaves for a novelty head, whose every byte is work too. The file keeps `label`.
    pub(super) fn left_by(
        &self,
        model: Blueprint,
        data: &Dataset,
        label: Option<&str>,
    ) -> HeadBudget {
        let (limits, needs) = (self.limits(), needs(model, data));
        let [flash, ram, work] =
            [0, 1, 2].map(|at| limits[at].unwrap_or(usize::MAX).saturating_sub(needs[at]));
        let flash = flash.saturating_sub(SECTION_BYTES + label.map_or(0, str::len));
        HeadBudget { flash, ram, work: instructions::head_weights(work) }
    }

    /// The same for a finished model, whose head may add a tenth to it.
    pub(super) fn left_beside(&self, model: &Model) -> HeadBudget {
        let (limits, needs) = (self.limits(), needs_of(model));
        let [flash, ram, work] =
            [0, 1, 2].map(|at| limits[at].unwrap_or(usize::MAX).saturating_sub(needs[at]));
        let code = |novelty| {
            code_bytes(model.architecture(), Heads { hidden: false, novelty }, model.signal())
        };
        let flash = flash
            .saturating_sub(SECTION_BYTES + code(true) - code(false))
            .min((needs[0] / 10).max(4096));
        HeadBudget { flash, ram, work: instructions::head_weights(work) }
    }

    /// The largest ratio of a need to its limit.
    fn excess(&self, model: Blueprint, data: &Dataset) -> f64 {
        let needs = needs(model, data).into_iter().zip(self.limits());
        needs.filter_map(|(need, limit)| Some(need as f64 / limit? as f64)).fold(0.0, f64::max)
    }

    /// Says what the one of `models` that comes closest to fitting needs.
    pub(crate) fn refusal<'a>(
        &self,
        what: &str,
        models: impl IntoIterator<Item = impl Into<Blueprint<'a>>>,
        data: &Dataset,
    ) -> Error {
        self.refusal_with(what, (models, [0; 3]), data)
    }

    /// The same for models whose head takes so much more.
    pub(super) fn refusal_with<'a>(
        &self,
        what: &str,
        (models, head): (impl IntoIterator<Item = impl Into<Blueprint<'a>>>, [usize; 3]),
        data: &Dataset,
    ) -> Error {
        let excess = |&model: &Blueprint| self.excess(model, data);
        let closest =
            models.into_iter().map(Into::into).min_by(|a, b| excess(a).total_cmp(&excess(b)));
        let own = closest.map_or([0; 3], |model| needs(model, data));
        let needs @ [flash, ram, work] = [0, 1, 2].map(|at| own[at] + head[at]);
        let is_over = |at: &usize| self.limits()[*at].is_some_and(|limit| needs[*at] > limit);
        let is_set = |at: &usize| self.limits()[*at].is_some();
        let name = NAMES[(0..3).find(is_over).or((0..3).find(is_set)).unwrap_or(1)];
        let cause = match closest.map(|model| int8::check(model.architecture)) {
            Some(Err(cause)) => format!("cannot be met: {what} has no int8 form, since {cause}"),
            _ if name == "instructions" => {
                format!("is too small: {what} needs about {work} for each pass over a sample")
            }
            _ if self.instructions.is_some() => format!(
                "is too small with these `instructions`: the model that comes closest needs {flash} \
                 bytes of flash, {ram} of RAM and about {work} instructions"
            ),
            _ => format!(
                "is too small: {what} needs {flash} bytes of flash with its code, and {ram} of RAM"
            ),
        };
        Error::setting(name, cause)
    }
}

fn needs_of(model: &Model) -> [usize; 3] {
    model
        .chip_cost()
        .map_or([0; 3], |it| [it.flash_bytes(), it.ram_bytes, it.instructions as usize])
}

fn needs(Blueprint { architecture: model, hidden }: Blueprint, data: &Dataset) -> [usize; 3] {
    let (architecture, precision) = (*model, Precision::Int8);
    let header = Header { architecture, precision, mirror_vote: false, resize: Resize::None };
    let class_names = Targets::of(data).names().into();
    let input = InputStep::largest_for(data, model.input());
    let mut outline = Outline { header, class_names, sections: input.sections() };
    outline.blank_int8(hidden);
    outline.note_silence(data);
    let footprint = Footprint::of(&outline, &input);
    let work =
        instructions::of_pass(model, hidden, data.signal().is_some()).instructions() as usize;
    // A novelty head's tables are fitted to the room that is left, so its code is counted here.
    let heads = Heads { hidden: hidden.is_some(), novelty: true };
    let flash = footprint.flash_bytes + code_bytes(model, heads, data.signal());
    [flash, footprint.ram_bytes() + footprint.stack_bytes(model), work]
}
