//! Every file of a library: the header, the sources, and what each build system looks for.

use std::path::Path;

use stmg_core::{Int8Model, Resize};

use super::folder::{self, TextFile};
use super::inference::Inference;
use super::size::{Heads, code_bytes};
use super::stream::{self, StreamSizes};
use super::template::Context;
use super::{features, floats, objects, self_test, values};
use crate::c::{Prefix, literal};
use crate::source::Source;
use stmg_base::error::{Error, Result};

/// Arduino's limit.
const LONGEST_NAME: usize = 63;
/// `NAME.h` is on the include path, where it would hide one of these.
const SYSTEM_HEADERS: &str = "alloca arduino assert complex ctype endian errno fcntl features fenv \
    float inttypes limits locale malloc math memory newlib pthread sched setjmp signal stdalign \
    stdarg stdatomic stdbool stddef stdint stdio stdlib string strings tgmath threads time uchar \
    unistd wchar wctype";

/// Targets that CMake's generators keep for themselves, and ESP-IDF's own component.
const RESERVED_TARGETS: [&str; 7] = ["all", "clean", "help", "install", "main", "package", "test"];

const INTERFACE: [&str; 5] = [
    include_str!("c/interface/sample.h"),
    include_str!("c/interface/novelty.h"),
    include_str!("c/interface/frame.h"),
    include_str!("c/interface/stream.h"),
    include_str!("c/interface/end.h"),
];

const FRAME_CODE: [&str; 4] = [
    include_str!("c/bits.c"),
    include_str!("c/frame/pixels.c"),
    include_str!("c/frame/triangle.c"),
    include_str!("c/frame/resizer.c"),
];

/// A model as a folder of plain C.
pub struct Library {
    name: String,
    files: Vec<TextFile>,
    /// The flash of its tables.
    pub table_bytes: usize,
    /// The scratch of inference.
    pub scratch_bytes: usize,
    /// The state of a stream.
    pub stream_bytes: usize,
}

impl Library {
    /// Writes the folder whole or not at all, and returns the size of its files.
    pub fn write(self, folder: &Path) -> Result<usize> {
        folder::write(folder, &self.name, self.files)
    }

    /// Refuses an f32 model.
    pub fn of(model: &Source, prefix: &Prefix) -> Result<Self> {
        let name = prefix.as_str();
        check_name(name)?;
        let int8 = model.int8.ok_or_else(|| Error::setting("f32", "goes only with `format` c"))?;
        let mut context = Context::default();
        context.extend([("name", name), ("NAME", &name.to_ascii_uppercase())]);
        describe(model, &int8, &mut context);
        let signal = model.signal;
        let describe =
            |(signal, smoothing)| stream::describe(&int8, signal, smoothing, &mut context);
        let stream: StreamSizes = signal.map(describe).unwrap_or_default();
        let inference = Inference::of(&int8, stream.state_bytes, &mut context);
        self_test::describe(&int8, signal.map(|(signal, _)| signal), &mut context)?;

        let mut parts = vec![("", inference.code)];
        let mut add = |part, pieces: &[&str], context: &Context| {
            parts.push((part, context.render(&pieces.join("\n"))))
        };
        let mut table_bytes = inference.table_bytes + stream.table_bytes;
        if context.has("frames") {
            add("_frame", &FRAME_CODE, &context);
        }
        if context.has("stream") {
            add("_stream", &stream::CODE, &context);
        }
        if context.has("stream") || context.has("float_input") {
            table_bytes += floats::describe(&int8, &mut context);
            add("_floats", &[include_str!("c/floats.c")], &context);
        }
        table_bytes += values::describe(model, &mut context);
        if context.has("values") {
            add("_values", &[include_str!("c/held.c"), include_str!("c/values.c")], &context);
        }
        let object_code = objects::describe(model, &int8, &mut context);
        if context.has("objects") {
            add("_objects", &[include_str!("c/held.c"), include_str!("c/objects.c")], &context);
        }
        features::describe(&int8, &mut context);
        add("_features", &[include_str!("c/features.c")], &context);
        add("_self_test", &[include_str!("c/self_test.c")], &context);
        let signal = signal.map(|(signal, _)| signal);
        let heads = Heads { hidden: context.has("hidden"), novelty: context.has("novelty") };
        let code = code_bytes(int8.architecture(), heads, signal)
            + usize::from(context.has("values")) * values::VALUE_CODE_BYTES
            + object_code;
        context.extend([("TABLE_BYTES", table_bytes), ("CODE_BYTES", code)]);

        let start =
            context.render(&[include_str!("c/start.c"), include_str!("c/common.c")].join("\n"));
        let source = |(part, code): (&str, String)| {
            (format!("src/{name}{part}.c"), format!("{start}\n{}\n", code.trim()))
        };
        let mut files: Vec<TextFile> = parts.into_iter().map(source).collect();
        let sources: Vec<&str> = files.iter().map(|(path, _)| path.as_str()).collect();
        context.set("SOURCE_FILES", sources.join(" "));

        let sketch = format!("examples/{name}_example/{name}_example.ino");
        let interface = INTERFACE.join("\n");
        let templates = [
            (&*format!("src/{name}.h"), &*interface),
            (&format!("src/{name}_tables.h"), include_str!("c/tables.h")),
            (&sketch, include_str!("package/sketch.ino")),
            ("examples/desktop/main.c", include_str!("package/main.c")),
            ("README.md", include_str!("package/README.md")),
            ("CMakeLists.txt", include_str!("package/CMakeLists.txt")),
            ("library.properties", include_str!("package/library.properties")),
            ("library.json", include_str!("package/library.json")),
            ("idf_component.yml", include_str!("package/idf_component.yml")),
            ("zephyr/module.yml", include_str!("package/module.yml")),
            ("zephyr/CMakeLists.txt", include_str!("package/zephyr.cmake")),
        ];
        files.extend(templates.map(|(path, template)| (path.into(), context.render(template))));

        let (scratch_bytes, stream_bytes) = (inference.scratch_bytes, stream.state_bytes);
        Ok(Self { name: name.into(), files, table_bytes, scratch_bytes, stream_bytes })
    }
}

fn check_name(name: &str) -> Result<()> {
    let cause = if name.len() > LONGEST_NAME {
        format!("must have at most {LONGEST_NAME} characters")
    } else if SYSTEM_HEADERS.split(' ').any(|header| header.eq_ignore_ascii_case(name)) {
        format!("must not be {name}, since {name}.h would hide the system's header")
    } else if RESERVED_TARGETS.contains(&name) {
        format!("must not be {name}, which build systems keep for themselves")
    } else {
        return Ok(());
    };
    Err(Error::setting("name", cause))
}

/// What the header says of the input and the classes.
fn describe(model: &Source, int8: &Int8Model, context: &mut Context) {
    let (architecture, signal) = (int8.architecture(), model.signal.map(|(signal, _)| signal));
    let shape = architecture.input();
    context.extend([
        ("frames", model.takes_frames()),
        ("stretch", int8.resize() == Resize::Stretch),
        ("classes", architecture.classes() > 0),
        ("column_names", !model.column_names.is_empty()),
        ("events", false),
        ("values", false),
        ("stream", signal.is_some()),
        ("spectrogram", signal.is_some_and(|signal| signal.log_mel.is_some())),
        ("float_input", signal.is_none() && !model.is_of_bytes()),
    ]);
    context.extend([
        ("HEIGHT", shape.height),
        ("WIDTH", shape.width),
        ("CHANNELS", shape.channels),
        ("INPUT_BYTES", shape.values()),
        ("CLASSES", architecture.classes()),
        ("FEATURES", architecture.features()),
    ]);
    // A model file ends in its checksum.
    let checksum = model.bytes.last_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes));
    context.set("EXPORT_ID", format!("{checksum:#010x}UL"));

    context.set("CLASS_NAMES", Vec::from_iter(int8.class_names().map(literal)));
    context.set("COLUMN_NAMES", Vec::from_iter(model.column_names.iter().map(|it| literal(it))));
}
