//! A model as a Rust module: its bytes, its sizes as types and constants, and calls that take those.

use stmg_base::error::{Error, Result};

use crate::library::template::Context;
use crate::source::Source;

const BYTES_PER_LINE: usize = 24;

/// The text of the module. Refuses an f32 model.
pub fn module(model: &Source) -> Result<String> {
    let int8 = model.int8.ok_or_else(|| Error::setting("f32", "goes only with `format` c"))?;
    let (architecture, mut context) = (int8.architecture(), Context::default());
    let (input, signal) = (architecture.input(), model.signal.map(|(signal, _)| signal));
    context.extend([
        ("HEIGHT", input.height),
        ("WIDTH", input.width),
        ("CHANNELS", input.channels),
        ("FEATURES", architecture.features()),
        ("CLASSES", architecture.classes()),
        ("FILE_BYTES", model.bytes.len()),
        ("ADAPTER_CLASSES", model.adapter_classes.unwrap_or(0)),
    ]);
    context.extend([
        ("frames", model.takes_frames()),
        ("novelty", int8.novelty_grid().is_some()),
        ("stream", signal.is_some()),
    ]);
    context.set("VALUE", if model.is_of_bytes() { "u8" } else { "f32" });
    let literal = |text: &str| format!("{text:?}");
    context.set("CLASS_NAMES", Vec::from_iter(int8.class_names().map(literal)));
    context.set("COLUMN_NAMES", Vec::from_iter(model.column_names.iter().map(|it| literal(it))));
    let values = model.values();
    context.set("VALUES", values.map_or(0, |(head, _)| head.targets().len()));
    context.set(
        "VALUE_NAMES",
        Vec::from_iter(values.into_iter().flat_map(|(_, names)| names.map(literal))),
    );
    let objects = Vec::from_iter(int8.object_names().map(literal));
    context.set("OBJECT_CLASSES", objects.len());
    context.set("OBJECT_NAMES", objects);
    context.set("COLUMNS", model.column_names.len());
    if let Some(signal) = signal {
        let (rate, channels, span, hop) = (signal.rate, signal.channels, signal.span, signal.hop);
        context.set("SIGNAL", format!("{rate:?}, {channels}, {span}, {hop}"));
        let fields = signal.log_mel.iter().flat_map(|it| {
            let sizes = [("frame", it.frame), ("step", it.step), ("bands", it.bands)];
            let levels = [
                ("low_hz", it.low_hz),
                ("high_hz", it.high_hz),
                ("floor_db", it.floor_db),
                ("quiet_db", it.quiet_db),
            ];
            let whole = sizes.into_iter().chain(levels.map(|(name, value)| (name, value as usize)));
            let scale = format!("full_scale = {:?}", it.full_scale);
            whole
                .map(|(name, value)| format!("{name} = {value}"))
                .chain([scale, format!("is_centred = {}", it.is_centred)])
        });
        context.set("LOG_MEL", Vec::from_iter(fields));
    }
    let line = |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("\\x{byte:02x}")));
    context.set("LINES", Vec::from_iter(model.bytes.chunks(BYTES_PER_LINE).map(line)));
    Ok(context.render(include_str!("rust.jinja")))
}
