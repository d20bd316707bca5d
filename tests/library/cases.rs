//! A model's export, inputs for it, and the core's results, in the order that `case.c` gives them.

use std::collections::BTreeSet;
use std::fmt::{Display, Write};
use std::fs;
use std::path::{Path, PathBuf};

use stmg_core::{
    Error, Event, Frame, Hop, Image, Int8Model, Layout, Object, Reading, Resizer, Signal, Stream,
    Windows,
};
use stmg_generate::Choices;
use stmg_host::{ExportOptions, Format, Model};

use crate::models::{self, Kind};

const UNIT: f32 = 0.37;
/// Its multiples are no whole readings.
const OFF_UNIT: f32 = 0.41;
const HOPS: usize = 40;

pub struct Case {
    pub name: String,
    pub file: Vec<u8>,
    /// What `case.c` includes, apart from the results.
    inputs: String,
    expected: Vec<i64>,
    event_classes: Vec<usize>,
    distinct_results: BTreeSet<Vec<i64>>,
}

/// Seeds are passed over unless the results depend on the input, since any code would match those.
pub fn cases(kind: Kind) -> impl Iterator<Item = Case> {
    (0..).filter_map(move |seed| {
        let choices = &mut Choices::new(&[], 4 * seed + kind as u64);
        let file = models::generate(kind, choices)?;
        let case = Case::new(format!("{kind:?}{seed}").to_uppercase(), file, kind, choices);
        let has_events = case.event_classes.len() >= 3 || seed % 32 == 0;
        let is_a_stream = matches!(kind, Kind::Motion | Kind::Sound);
        (case.distinct_results.len() >= 3 && (has_events || !is_a_stream)).then_some(case)
    })
}

/// A model of so many stages, whose later ones are the layers of a pooled head.
pub fn pooled(stages: usize, is_extreme: bool) -> Case {
    let choices = &mut Choices::new(&[], stages as u64);
    let file = models::pooled(stages, is_extreme, choices);
    let case = Case::new(format!("POOLED{stages}"), file, Kind::Bytes, choices);
    assert!(case.distinct_results.len() >= 3, "{}: the input makes no difference", case.name);
    case
}

/// A model of objects, and one of values.
pub fn jobs() -> [Case; 2] {
    let choices = &mut Choices::new(&[], 0);
    let objects = Case::new("OBJECTS".into(), models::objects(), Kind::Bytes, choices);
    assert!(objects.distinct_results.iter().any(|it| it.len() > 20), "noise has too few objects");
    [objects, Case::new("VALUES".into(), models::values(choices), Kind::Floats, choices)]
}

pub fn export(file: &[u8], name: &str, folder: &Path) -> stmg_host::Result<stmg_host::Exported> {
    let mut options = ExportOptions::default();
    (options.format, options.name) = (Format::Library, Some(name.into()));
    Model::from_bytes(file)?.export(folder, &options)
}

impl Case {
    fn new(name: String, file: Vec<u8>, kind: Kind, choices: &mut Choices) -> Self {
        let (inputs, expected, event_classes, distinct_results) = Default::default();
        let mut case =
            Self { name, file: file.clone(), inputs, expected, event_classes, distinct_results };
        let model = Int8Model::parse(&file).unwrap();
        case.add_samples(&model, choices);
        match kind {
            Kind::Bytes => case.add_frames(&model, choices),
            Kind::Floats => case.add_floats(&model, choices),
            Kind::Motion | Kind::Sound => case.add_stream(&model, choices),
        }
        case
    }

    /// Writes the export and the program that checks it. Returns the export's folder.
    pub fn write(&self, parent: &Path) -> PathBuf {
        let folder = parent.join(&self.name);
        let own = export(&self.file, &self.name, &folder).unwrap().footprint.unwrap();
        let budgeted = Model::from_bytes(&self.file).unwrap().footprint();
        assert!(own.ram_bytes() <= budgeted.ram_bytes(), "{}: {own:?} {budgeted:?}", self.name);
        let header = self.inputs.clone() + &array("int64_t", "expected", &self.expected);
        fs::write(folder.join("case.h"), header).unwrap();
        fs::write(folder.join("case.c"), include_str!("case.c").replace("MODEL", &self.name))
            .unwrap();
        folder
    }

    /// What a budget counts for its flash, less what the file pads its filters with.
    pub fn most_flash(&self, folder: &Path) -> usize {
        let tables = export(&self.file, &self.name, folder).unwrap().footprint.unwrap().flash_bytes;
        let cost = Model::from_bytes(&self.file).unwrap().chip_cost().unwrap();
        cost.code_bytes + cost.model_bytes.min(tables)
    }

    /// Noise, faint noise, and the extremes.
    fn add_samples(&mut self, model: &Int8Model, choices: &mut Choices) {
        let (shape, mut inputs) = (model.architecture().input(), Vec::new());
        for [low, high, gain] in [[0, 255, 1], [100, 103, 1], [0, 1, 255]] {
            let bytes = (0..shape.values()).map(|_| (choices.random(low, high) * gain) as u8);
            let bytes: Vec<u8> = bytes.collect();
            let image = Image::new(&bytes[..], shape, Layout::Interleaved).unwrap();
            let results = [
                results(model, image),
                job_results(model, image),
                vec![feature_digest(model, image)],
            ]
            .concat();
            self.expected.extend(&results);
            self.distinct_results.insert(results);
            inputs.extend(bytes);
        }
        self.inputs += &array("uint8_t", "inputs", &inputs);
    }

    /// Frames in each format: smaller than the input, larger, and thin.
    fn add_frames(&mut self, model: &Int8Model, choices: &mut Choices) {
        use stmg_core::PixelFormat::*;
        let shape = model.architecture().input();
        if !matches!(shape.channels, 1 | 3) || shape.height.min(shape.width) == 1 {
            return;
        }
        let pixels: Vec<u8> = (0..5000).map(|_| choices.byte()).collect();
        let (mut frames, mut storage) = (Vec::new(), vec![0; Resizer::storage_bytes(shape)]);
        let formats =
            [Grey, Rgb888, Bgr888, Rgb565Le, Rgb565Be, Yuyv, Uyvy, YuyvLimited, UyvyLimited];
        for (number, format) in formats.into_iter().enumerate().cycle().take(18) {
            let any = [choices.from(1, 45), choices.from(1, 35)];
            let [width, height] = choices.one_of(&[any, any, any, [801, 2], [2, 500]]);
            let frame = Frame::new(format, width, height);
            let stride = frame.row_bytes() + choices.one_of(&[0, 3]);
            let bytes = stride * (height - 1) + frame.row_bytes();
            let [left, top] = [width, height].map(|side| number % 2 * choices.from(0, side - 1));
            let [across, down] = [width - left, height - top]
                .map(|most| most - number % 2 * choices.from(0, most - 1));
            let frame = frame.with_row_stride(stride).with_rectangle(left, top, across, down);
            let resizer = Resizer::new(frame, shape, model.resize(), &mut storage);
            let mut resizer = resizer.unwrap();
            resizer.take_frame(&pixels[..bytes]).unwrap();
            self.expected.push(digest(resizer.bytes()));
            frames.extend([number, width, height, stride, bytes, left, top, across, down]);
        }
        self.inputs += &format!("#define HAS_FRAMES\n{}", array("uint16_t", "frames", &frames));
        self.inputs += &array("uint8_t", "frame_bytes", &pixels);
    }

    fn add_floats(&mut self, model: &Int8Model, choices: &mut Choices) {
        let shape = model.architecture().input();
        let scales: Vec<_> = model.input_scales().collect();
        let values = scales.iter().cycle().take(shape.values());
        let values = values.map(|it| it.offset + it.scale * (150.0 + 140.0 * choices.float()));
        let values: Vec<f32> = values.collect();
        let own =
            model.file().scales.of(&Image::new(&values[..], shape, Layout::Interleaved).unwrap());
        let byte = |(at, &value): (usize, &f32)| own.get(at % shape.channels).to_byte(value);
        self.expected.push(digest(&values.iter().enumerate().map(byte).collect::<Vec<_>>()));
        let literals: Vec<_> = values.iter().map(|value| format!("{value:?}f")).collect();
        self.inputs += &format!("#define HAS_FLOATS\n{}", array("float", "floats", &literals));
    }

    fn add_stream(&mut self, model: &Int8Model, choices: &mut Choices) {
        let signal = model.signal().unwrap();
        let samples = samples(&signal, choices);
        let value = |(at, &sample): (usize, &i16)| {
            let is_lost = at % 97 == 0 || (0..60).contains(&at.wrapping_sub(samples.len() / 2));
            f32::from(sample)
                * if is_lost {
                    f32::NAN
                } else if at % 3 > 0 {
                    UNIT
                } else {
                    OFF_UNIT
                }
        };
        let floats: Vec<f32> = samples.iter().enumerate().map(value).collect();
        self.inputs += &format!("#define UNIT {UNIT}f\n#define OFF_UNIT {OFF_UNIT}f\n");
        self.inputs += &array("int16_t", "samples", &samples);
        if signal.log_mel.is_none() {
            self.inputs += "#define HAS_UNITS\n";
        }
        self.add_pass(model, &samples, 1.0);
        self.add_pass(model, &floats, UNIT);
    }

    /// A `Stream` keeps its windows to itself, so `Windows` makes them again.
    fn add_pass(&mut self, model: &Int8Model, samples: &[impl Reading], unit: f32) {
        let (signal, classes) = (model.signal().unwrap(), model.architecture().classes());
        let mut state = vec![0; Stream::<Int8Model>::state_bytes(&signal, classes)];
        let (mut other_state, mut scratch) = (state.clone(), vec![0; model.scratch_bytes()]);
        let mut stream = Stream::new(model, &mut state).unwrap();
        let mut windows = Windows::for_model(model, &mut other_state).unwrap();
        for channel in (0..signal.channels).filter(|_| signal.log_mel.is_none()) {
            windows.set_unit(channel, unit).unwrap();
            stream.set_unit(channel, unit).unwrap();
        }
        let (mut for_stream, mut for_windows) = (samples, samples);
        let is_of_bursts = stream.smoothing().rise_db > 0;
        let has_events = classes > 0 || is_of_bursts && model.novelty_grid().is_some();
        if has_events {
            self.inputs += "#define HAS_EVENTS\n";
        }
        let mut hops = Vec::new();
        while windows.push(&mut for_windows) == Ok(true) {
            self.expected.push(digest(windows.values()));
            if has_events {
                let hop = stream.push(&mut for_stream, &mut scratch).unwrap().unwrap();
                hops.push(hop);
                self.add_event(hop.event, &hops);
            }
        }
        if has_events {
            self.add_event(stream.finish(), &hops);
        }
    }

    fn add_event(&mut self, event: Option<Event>, hops: &[Hop]) {
        self.expected.push(event.is_some().into());
        if let Some(Event { class, novelty, unknown, start, end, .. }) = event {
            let hop = hops.iter().find(|hop| hop.end == end).unwrap();
            assert_eq!((novelty, unknown), (hop.novelty, hop.unknown));
            self.expected.extend(hop.prediction.map(|_| class as i64));
            self.expected.extend([unknown.into(), start as i64, end as i64]);
            self.event_classes.push(class);
        }
    }
}

fn results(model: &Int8Model, image: Image) -> Vec<i64> {
    let own = class_results(model, image);
    let Some([rows, columns]) = model.novelty_grid() else { return own };
    let (scratch, mut map) = (&mut vec![0; model.scratch_bytes()], vec![0.0; rows * columns]);
    let found = model.heat_map(image, scratch, &mut map).unwrap();
    let mut results =
        vec![found.unknown.into(), model.novelty_total(image, scratch).unwrap().into()];
    // The threshold is a power of two, and the map's integers fit a float.
    results.extend(map.iter().map(|&place| (place * models::THRESHOLD as f32) as i64));
    if let Some(best) = found.prediction {
        results.extend([best.class as i64].iter().chain(&own[1..]));
        assert_eq!(own[0] as usize, if found.unknown { own.len() - 1 } else { best.class });
    }
    [results, own].concat()
}

/// Objects or values, with the bits of their floats.
fn job_results(model: &Int8Model, image: Image) -> Vec<i64> {
    let (scratch, mut results, mut value) =
        (&mut vec![0; model.scratch_bytes()], Vec::new(), [0.0]);
    let bits = |float: f32| i64::from(float.to_bits());
    let take =
        |it: Object| results.extend([it.class as i64, bits(it.x), bits(it.y), bits(it.confidence)]);
    model.objects(image, scratch, take).unwrap_or_default();
    if let found @ (Ok(()) | Err(Error::Unknown)) = model.values(image, scratch, &mut value) {
        results.extend([found.is_err().into(), bits(value[0])]);
    }
    results
}

fn feature_digest(model: &Int8Model, image: Image) -> i64 {
    let mut features = vec![0.0; model.architecture().features()];
    model.extract(image, &mut vec![0; model.scratch_bytes()], &mut features).unwrap();
    // A seeded scale may be a NaN, whose bits differ from chip to chip.
    let bits = features.iter().map(|it| if it.is_nan() { 0 } else { it.to_bits() });
    bits.fold(0_u32, |all, it| all.wrapping_mul(31).wrapping_add(it)).into()
}

fn class_results(model: &Int8Model, image: Image) -> Vec<i64> {
    let (architecture, scratch) = (model.architecture(), &mut vec![0; model.scratch_bytes()]);
    if architecture.classes() == 0 {
        return Vec::new();
    }
    let mut scores = vec![0; architecture.classes()];
    model.scores(image, scratch, &mut scores).unwrap();
    let class = model.classify(image, scratch).map_or(scores.len(), |best| best.class) as i64;
    [class].into_iter().chain(scores.into_iter().map(i64::from)).collect()
}

/// Stretches of silence, of noise at several levels, and of clipping.
fn samples(signal: &Signal, choices: &mut Choices) -> Vec<i16> {
    let hop = signal.hop_samples() * signal.channels;
    let count = (signal.span_samples() * signal.channels + HOPS * hop).min(6000);
    let mut samples = Vec::new();
    while samples.len() < count {
        let size = choices.one_of(&[0, 20, 20, 90, 900, 9000, 90_000]);
        let (centre, length) = (choices.random(-size, size) / 2, choices.from(1, 8) * hop);
        let sample = |_| (centre + choices.random(-size, size)).clamp(-32_768, 32_767) as i16;
        samples.extend((0..length).map(sample));
    }
    samples.truncate(count);
    samples
}

fn digest(bytes: &[u8]) -> i64 {
    bytes
        .iter()
        .fold(0_u32, |digest, &byte| digest.wrapping_mul(31).wrapping_add(byte.into()))
        .into()
}

fn array(kind: &str, name: &str, values: &[impl Display]) -> String {
    let mut text = format!("static const ROM {kind} {name}[] = {{");
    values.iter().for_each(|value| write!(text, "{value},").unwrap());
    text + "};\n"
}
