//! A model as a C header: its bytes, its sizes as constants, and its class names.

use std::path::Path;

use stmg_core::internal::Precision;

use super::Footprint;
use crate::error::{Error, Result};
use crate::model::Model;

const BYTES_PER_LINE: usize = 16;

/// What starts every name in a header: a C identifier.
#[derive(Clone, Debug)]
pub(crate) struct Prefix(String);

impl Prefix {
    pub fn new(name: &str) -> Result<Self> {
        let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_identifier {
            return Err(Error::setting("--name", "must be a letter, then letters, digits or _"));
        }
        if name.eq_ignore_ascii_case("stmg") {
            return Err(Error::setting("--name", "must not be stmg, which the library uses"));
        }
        Ok(Self(name.into()))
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
pub(crate) fn header(model: &Model, Prefix(name): &Prefix) -> Result<String> {
    let (architecture, precision) = (model.architecture(), model.header().precision);
    let (upper, input) = (name.to_ascii_uppercase(), architecture.input());
    let footprint = Footprint::of(architecture, model.class_names(), precision);
    let sizes = [
        ("MODEL_BYTES", model.bytes().len()),
        ("SCRATCH_BYTES", footprint.scratch_bytes),
        ("HEIGHT", input.height),
        ("WIDTH", input.width),
        ("CHANNELS", input.channels),
        ("FEATURES", architecture.features()),
        ("CLASSES", architecture.classes()),
    ];
    let kind = if precision == Precision::Int8 { "int8" } else { "f32" };
    let mut text = format!(
        "/* An {kind} model, written by `stmg export`. Each source file that uses {name}_model\n \
         * gets a copy of its own, so use it in one. */\n\
         #ifndef {upper}_STMG_MODEL_H\n#define {upper}_STMG_MODEL_H\n\n#include <stdint.h>\n\n"
    );
    text.extend(sizes.map(|(key, value)| format!("#define {upper}_{key} {value}\n")));
    if precision == Precision::Int8 {
        let int8 = model.int8()?;
        let (scale, offset) = (int8.input_scale(), int8.input_offset());
        text += &format!(
            "\n/* A byte of input stands for OFFSET + byte * SCALE in the training data. */\n\
             #define {upper}_INPUT_SCALE {scale:?}f\n#define {upper}_INPUT_OFFSET ({offset:?}f)\n"
        );
    }
    if architecture.classes() > 0 {
        text += &format!("\nstatic const char *const {name}_class_names[{upper}_CLASSES] = {{\n");
        text.extend(model.class_names().iter().map(|name| format!("    {},\n", literal(name))));
        text += "};\n";
    }
    text += &format!(
        "\n/* Any alignment works, but whole words load faster. */\n\
         #ifdef __GNUC__\n__attribute__((aligned(4)))\n#endif\n\
         static const uint8_t {name}_model[{upper}_MODEL_BYTES] = {{\n"
    );
    for line in model.bytes().chunks(BYTES_PER_LINE) {
        text += "   ";
        text.extend(line.iter().map(|byte| format!(" 0x{byte:02x},")));
        text += "\n";
    }
    Ok(text + "};\n\n#endif\n")
}

/// A string literal of plain ASCII that holds exactly the UTF-8 bytes of `text`.
fn literal(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        // An escaped `?` cannot be part of a trigraph.
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        // Unlike a hexadecimal escape, this ends after three digits.
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
