//! The flash and RAM that the model takes on a device.

use maud::{Markup, html};
use stmg_core::internal::{Precision, int8};

use super::grouped;
use crate::export::Footprint;
use crate::model::Model;

pub(super) fn memory(model: &Model) -> Markup {
    let architecture = model.architecture();
    let refusal = int8::check(architecture).err();
    let forms = [
        refusal.is_none().then_some(("int8", Precision::Int8)),
        (model.header().precision == Precision::F32).then_some(("f32", Precision::F32)),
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
                @for (name, precision) in forms.into_iter().flatten() {
                    @let sizes = Footprint::of(architecture, model.class_names(), precision);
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
