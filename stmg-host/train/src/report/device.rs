//! What the model takes on a chip, and the parts of that.

use maud::{Markup, html};

use super::format::{Section, brief, grouped, percent, tile};
use crate::model::{ChipCost, Model};
use stmg_core::internal::int8;

/// The clock of a common Cortex-M4, which takes at least a cycle for each instruction.
const CLOCK_HZ: f64 = 64e6;

/// Each part of the flash, and of the RAM, with its bytes.
fn parts(model: &Model, cost: &ChipCost) -> Option<[Vec<(&'static str, usize)>; 2]> {
    let sizes = model.int8_footprint()?;
    let input = if sizes.stream_bytes > 0 { "stream" } else { "sample" };
    let ram = vec![
        ("scratch", sizes.scratch_bytes),
        (input, sizes.ram_bytes() - sizes.scratch_bytes),
        ("stack", cost.ram_bytes - sizes.ram_bytes()),
    ];
    Some([vec![("model", cost.model_bytes), ("code", cost.code_bytes)], ram])
}

fn total(parts: &[(&str, usize)]) -> usize {
    parts.iter().map(|&(_, bytes)| bytes).sum()
}

fn count(instructions: u64) -> String {
    match instructions {
        ..1_000_000 => grouped(instructions.next_multiple_of(1000)),
        _ => format!("{}\u{a0}million", brief(instructions as f64 / 1e6)),
    }
}

/// For the first screen.
pub(super) fn summary(model: &Model) -> Markup {
    let Some((cost, [flash, ram])) =
        model.chip_cost().and_then(|it| Some((it, parts(model, &it)?)))
    else {
        return html! { p.alert { b { "It fits no chip:" } " it is too large for int8." } };
    };
    let memory = |title, parts: &[(&str, usize)]| {
        let names = Vec::from_iter(parts.iter().map(|&(name, _)| name));
        tile(title, &format!("{:.1}\u{a0}KiB", total(parts) as f64 / 1024.0), &names.join(" + "))
    };
    let [chip_flash, chip_ram] =
        [&flash, &ram].map(|it| grouped(total(it).div_ceil(1024).next_power_of_two()));
    let each = if model.signal().is_some() { "a window" } else { "a sample" };
    html! {
        .tiles.chip {
            (memory("Flash", &flash))
            (memory("RAM", &ram))
            (tile("Instructions", &count(cost.instructions), each))
        }
        p.fit {
            b { "It fits a Cortex\u{2011}M4 with " (chip_flash) "\u{a0}KiB of flash and " (chip_ram) "\u{a0}KiB of RAM" }
            ", before your own firmware. At 64\u{a0}MHz "
            @match cost.instructions_per_second.map(|all| all as f64 / CLOCK_HZ) {
                Some(load @ 1.0..) => { b.wrong { "it cannot keep up" } ": it needs " (brief(load * 64.0)) "\u{a0}MHz or more." }
                Some(load) => { "the stream takes " (percent(load.max(0.001))) " of the time, or more." }
                None => { (each) " takes " (brief(1e3 * cost.instructions as f64 / CLOCK_HZ)) "\u{a0}ms, or more." }
            }
        }
    }
}

pub(super) fn section(model: &Model) -> Section {
    let cost = model.chip_cost();
    let body = html! {
        @if let Some((cost, parts)) = cost.and_then(|it| Some((it, parts(model, &it)?))) {
            p.note { "In int8, exported as plain C for a Cortex\u{2011}M4. The code and the stack are upper bounds." }
            .columns {
                @for (title, parts) in ["Flash", "RAM"].into_iter().zip(&parts) {
                    table.list.sum {
                        tr { th { (title) } th.number { "Bytes" } }
                        @for &(name, bytes) in parts { tr { td { (name) } td.number { (grouped(bytes)) } } }
                        tr { td { b { "total" } } td.number { b { (grouped(total(parts))) } } }
                    }
                }
            }
            p.note.after {
                "One answer takes about " (count(cost.instructions)) " instructions"
                @if model.header().mirror_vote { ", with its mirror image" }
                @if let Some(all) = cost.instructions_per_second { ", and the stream up to " (count(all)) " a second" }
                ". The Rust or C library in the export's place has about " (grouped(cost.library_bytes)) " bytes of code."
                @if !model.is_int8() {
                    @let float = model.footprint();
                    " In f32 the model is " (grouped(float.flash_bytes)) " bytes, and needs "
                    (grouped(float.ram_bytes())) " of RAM beside the stack."
                }
            }
        } @else if let Err(cause) = int8::check(model.architecture()) {
            p.note { "This model has no int8 form: " (cause) "." }
        }
    };
    Section::new("On a chip", body)
}
