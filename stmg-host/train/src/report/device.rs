//! The flash and RAM that the model takes on a device.

use maud::{Markup, html};

use super::format::grouped;
use crate::model::Model;
use stmg_core::internal::int8;

pub(super) fn memory(model: &Model) -> Markup {
    let architecture = model.architecture();
    let refusal = int8::check(architecture).err();
    let forms = [
        model.int8_footprint().map(|sizes| ("int8", sizes)),
        (!model.is_int8()).then(|| ("f32", model.footprint())),
    ];
    html! {
        section {
            h2 { "Memory on a device" }
            p.note {
                "In bytes. RAM is the scratch and one image; the library's code and the stack come on top."
                @if let Some(cause) = refusal { " This model has no int8 form: " (cause) "." }
            }
            .scroll { table.list {
                tr {
                    th { "Form" }
                    @for title in ["Flash", "RAM", "Scratch", "One image"] { th.number { (title) } }
                }
                @for (name, sizes) in forms.into_iter().flatten() {
                    tr {
                        td { (name) }
                        td.number { b { (grouped(sizes.flash_bytes)) } }
                        td.number { b { (grouped(sizes.ram_bytes())) } }
                        td.number { (grouped(sizes.scratch_bytes)) }
                        td.number { (grouped(sizes.input_bytes)) }
                    }
                }
            } }
        }
    }
}
