//! A model as a C header: its bytes, its sizes as constants, and its class names.

use std::path::Path;

use stmg_core::{Adapter, ChannelScale, Int8Model, Stream};

use crate::source::Source;
use stmg_base::error::{Error, Result};
use stmg_core::internal::Precision;

const BYTES_PER_LINE: usize = 16;

/// What starts every name in a header: a C identifier.
#[derive(Clone, Debug)]
pub struct Prefix(String);

impl Prefix {
    /// Refuses a name that C would not take.
    pub fn new(name: &str) -> Result<Self> {
        let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_identifier {
            return Err(Error::setting("name", "must be a letter, then letters, digits or _"));
        }
        if name.eq_ignore_ascii_case("stmg") {
            return Err(Error::setting("name", "must not be stmg, which the library uses"));
        }
        Ok(Self(name.into()))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// The file's name, made into an identifier.
    pub fn of_file(path: &Path) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        Self::new(&name).unwrap_or_else(|_| Self(format!("model_{name}")))
    }
}

/// Everything in the header is `static` or has the prefix, so any number of models can be linked
/// into one program. It is valid C99 and C++.
pub fn header(model: &Source, Prefix(name): &Prefix) -> String {
    let (architecture, precision) = (&model.file.header.architecture, model.file.header.precision);
    let (upper, input) = (name.to_ascii_uppercase(), architecture.input());
    let sizes = [
        ("MODEL_BYTES", model.bytes.len()),
        ("SCRATCH_BYTES", model.scratch_bytes),
        ("HEIGHT", input.height),
        ("WIDTH", input.width),
        ("CHANNELS", input.channels),
        ("FEATURES", architecture.features()),
        ("CLASSES", architecture.classes()),
    ];
    let sizes = Vec::from_iter(
        sizes.into_iter().chain(model.values().map(|(head, _)| ("VALUES", head.targets().len()))),
    );
    let kind = if precision == Precision::Int8 { "int8" } else { "f32" };
    let mut text = format!(
        "/* An {kind} model, written by `stmg export`. Each source file that uses {name}_model\n \
         * gets a copy of its own, so use it in one. */\n\
         #ifndef {upper}_STMG_MODEL_H\n#define {upper}_STMG_MODEL_H\n\n#include <stdint.h>\n\n"
    );
    text.extend(sizes.into_iter().map(|(key, value)| format!("#define {upper}_{key} {value}\n")));
    if let Some((signal, _)) = &model.signal {
        let adapted = |classes| Stream::<Adapter>::state_bytes(signal, classes);
        let bytes = model.adapter_classes.map_or(model.stream_bytes, adapted);
        text += &format!("#define {upper}_STATE_BYTES {bytes}\n");
    }
    if let Some(classes) = model.adapter_classes {
        let sizes = [
            ("CLASSES", classes),
            ("BYTES", Adapter::storage_bytes(architecture, classes)),
            ("SAVED_BYTES", Adapter::state_bytes(architecture, classes)),
        ];
        text.extend(sizes.map(|(key, value)| format!("#define {upper}_ADAPTER_{key} {value}\n")));
    }
    text.extend(model.int8.map(|int8| input_scales(&int8, name)));
    if let names @ [_, ..] = model.column_names {
        text += &format!("\nstatic const char *const {name}_channel_names[{}] = {{\n", names.len());
        text.extend(names.iter().map(|name| format!("    {},\n", literal(name))));
        text += "};\n";
    }
    if architecture.classes() > 0 {
        text += &format!("\nstatic const char *const {name}_class_names[{upper}_CLASSES] = {{\n");
        text.extend(model.file.class_names().map(|name| format!("    {},\n", literal(name))));
        text += "};\n";
    }
    if let Some((head, names)) = model.objects() {
        text += &format!("\n#define {upper}_OBJECT_CLASSES {}\n", head.reaches().len());
        text +=
            &format!("static const char *const {name}_object_names[{upper}_OBJECT_CLASSES] = {{\n");
        text.extend(names.map(|name| format!("    {},\n", literal(name))));
        text += "};\n";
    }
    text += &format!(
        "\n/* Any alignment works, but whole words load faster. */\n\
         #ifdef __GNUC__\n__attribute__((aligned(4)))\n#endif\n\
         static const uint8_t {name}_model[{upper}_MODEL_BYTES] = {{\n"
    );
    for line in model.bytes.chunks(BYTES_PER_LINE) {
        text += "   ";
        text.extend(line.iter().map(|byte| format!(" 0x{byte:02x},")));
        text += "\n";
    }
    text + "};\n\n#endif\n"
}

/// What a byte of input stands for: two constants, or where the channels differ, tables.
fn input_scales(model: &Int8Model, name: &str) -> String {
    let upper = name.to_ascii_uppercase();
    if let Some(ChannelScale { scale, offset, .. }) = model.shared_input_scale() {
        return format!(
            "\n/* A byte of input stands for OFFSET + byte * SCALE in the training data. */\n\
             #define {upper}_INPUT_SCALE {scale:?}f\n#define {upper}_INPUT_OFFSET ({offset:?}f)\n"
        );
    }
    let table = |key: &str, values: Vec<f32>| {
        let values: String = values.iter().map(|value| format!("    {value:?}f,\n")).collect();
        format!("static const float {name}_{key}[{upper}_CHANNELS] = {{\n{values}}};\n")
    };
    let mut text = String::from(
        "\n/* A channel's byte stands for offset + byte * scale in the training data. Given floats,\n \
         * the library makes the bytes itself. */\n",
    );
    text += &table("input_scales", model.input_scales().map(|it| it.scale).collect());
    text += &table("input_offsets", model.input_scales().map(|it| it.offset).collect());
    if model.baseline_shares().len() > 0 {
        text += "/* This share of the sample's own baseline adds to the offset. */\n";
        text += &table("baseline_shares", model.baseline_shares().collect());
    }
    text
}

/// A string literal of plain ASCII that holds exactly the UTF-8 bytes of `text`.
pub(super) fn literal(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        // An escaped `?` cannot be part of a trigraph.
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        // Unlike a hexadecimal escape, this ends after three digits.
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
