//! The input step: all that is done to a sample before the first stage.

use rayon::prelude::*;
use stmg_core::{ChannelScale, Resize, Shape, Signal, Smoothing};

use super::section::OwnedSection;
use stmg_base::error::Result;
use stmg_core::internal::{File, Names, Scales, Tag, signal, write_names};
use stmg_data::signal::{Cut, Placing};
use stmg_data::{Dataset, Depth, Images, Pixels, Reading, is_background_name};

/// The depth of the image files in training. Only the host reads it.
const DEPTH: Tag = Tag(*b"dpth");
/// What the user had to say of the tables in training, as JSON. Only the host reads it.
const READING: Tag = Tag(*b"read");
/// How faint a sample was in training. Only the host reads it.
const LEAST: Tag = Tag(*b"lest");

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct InputStep {
    pub shape: Shape,
    pub resize: Resize,
    /// None, one that all channels share, or one each.
    pub scales: Vec<ChannelScale>,
    /// None, or the share of a sample's own baseline that each channel's offset follows.
    pub baseline: Vec<f32>,
    /// What scaled values are clamped to, if training met some far from the rest.
    pub bounds: Option<[f32; 2]>,
    /// The depth that image files are brought to, if it is more than a byte.
    pub depth: Option<Depth>,
    /// One for each channel, or none: a table's columns.
    pub names: Vec<String>,
    pub reading: Reading,
    /// The least and the greatest of each channel's values in training, or none.
    pub seen: Vec<[f32; 2]>,
    /// Among the training samples: the least [`magnitude`] one, and then the least width of each of
    /// its [`Self::parts`]. An earlier release kept none.
    pub least: Vec<f32>,
    /// How a stream is cut into samples, for sound and logs.
    pub signal: Option<Signal>,
    /// How the results of a signal's windows become events.
    pub smoothing: Smoothing,
}

impl InputStep {
    /// The sections that [`Self::sections`] writes.
    pub const TAGS: [Tag; 10] = [
        Tag::SCALES,
        Tag::BASELINE,
        Tag::BOUNDS,
        DEPTH,
        Tag::CHANNEL_NAMES,
        Tag::SEEN,
        Tag::SIGNAL,
        Tag::EVENTS,
        READING,
        LEAST,
    ];

    /// Samples of this shape, read as they are.
    pub fn plain(shape: Shape) -> Self {
        Self {
            shape,
            resize: Resize::None,
            scales: Vec::new(),
            baseline: Vec::new(),
            bounds: None,
            depth: None,
            names: Vec::new(),
            reading: Reading::default(),
            seen: Vec::new(),
            least: Vec::new(),
            signal: None,
            smoothing: Smoothing::CHANGES,
        }
    }

    /// The same step with what the data says of itself: how it was resized, cut and named.
    pub fn described_by(self, data: &Dataset) -> Self {
        let depth = data.depth().filter(|&depth| depth != Depth::Byte);
        let is_of_bursts = data.windowed().is_some_and(|it| it.cut.placing == Placing::Bursts);
        let smoothing = if is_of_bursts { Smoothing::BURSTS } else { Smoothing::CHANGES };
        let (resize, names, signal) = (data.resize(), data.columns().into(), data.signal());
        Self { resize, depth, names, reading: data.reading().clone(), signal, smoothing, ..self }
    }

    /// A step that takes no less room than training on this data could make it.
    pub fn largest_for(data: &Dataset, shape: Shape) -> Self {
        let mut step = Self::plain(shape).described_by(data);
        step.seen = vec![[0.0; 2]; shape.channels];
        step.least = vec![0.0; 1 + step.parts()];
        step.smoothing.pause =
            data.windowed().is_some_and(|it| it.cut.placing == Placing::Events).into();
        if !data.holds_bytes() {
            step.scales = vec![ChannelScale::NONE; shape.channels];
            (step.baseline, step.bounds) = (vec![0.0; shape.channels], Some([0.0; 2]));
        }
        step
    }

    /// The parts of a sample that can go flat: each sensor of a series, or else the whole.
    pub fn parts(&self) -> usize {
        if self.is_series() { self.shape.channels } else { 1 }
    }

    /// Whether a sample runs in time: along its one row, or as a log's window.
    pub fn is_series(&self) -> bool {
        let Shape { height, width, .. } = self.shape;
        height * width > 1 && (height == 1 || self.signal.is_some_and(|it| it.log_mel.is_none()))
    }

    /// Makes `seen` and `least` hold for each of these samples too.
    pub fn take_in(&mut self, images: &Images) {
        let parts = self.parts();
        let least = (0..images.len()).into_par_iter().map(|at| {
            let spans = spans_of(images, at, parts);
            // A row's columns may all be alike.
            let has_width = f32::from(self.shape.values() > self.shape.channels);
            let widths = spans.iter().map(|[low, high]| has_width * (high - low).min(f32::MAX));
            Vec::from_iter([magnitude(&spans)].into_iter().chain(widths))
        });
        let least = least.chain((!self.least.is_empty()).then(|| self.least.clone()));
        let lesser = |a: Vec<f32>, b| a.into_iter().zip(b).map(|(a, b)| a.min(b)).collect();
        self.least = least.reduce_with(lesser).unwrap_or_default();
        if let Pixels::F32(values) = images.pixels() {
            widen(&mut self.seen, values);
        }
    }

    /// How recordings are cut for it.
    pub fn cut(&self) -> Option<Cut> {
        self.signal.map(|signal| Cut::of_model(signal, self.shape, &self.smoothing))
    }

    /// Among bursts and brief events, a class that is named for their absence gives no event.
    pub fn set_background(&mut self, classes: &[String]) {
        let background = classes.iter().position(|name| is_background_name(name));
        self.smoothing.background =
            background.filter(|_| self.smoothing.rise_db + self.smoothing.pause > 0);
    }

    /// A channel as messages name it.
    pub fn channel_name(&self, channel: usize) -> String {
        match self.names.get(channel) {
            Some(name) => format!("column {name:?}"),
            None if self.shape.channels == 1 => "the data".into(),
            None => format!("channel {channel}"),
        }
    }

    /// Inference needs neither names nor ranges, so those that make no sense are left out.
    pub(super) fn read(file: &File) -> Result<Self, stmg_core::Error> {
        let shape = file.header.architecture.input();
        let stream = file.section(Tag::SIGNAL).map(|_| signal::read_signal(file)).transpose()?;
        let named = stream.map_or(shape.channels, |(signal, _)| signal.channels);
        let section = |tag| file.section(tag).unwrap_or_default();
        let names = Some(Names::new(section(Tag::CHANNEL_NAMES)))
            .filter(|names| names.whole_count() == Some(named));
        let mut seen: Vec<[f32; 2]> =
            section(Tag::SEEN).chunks_exact(8).map(bytemuck::pod_read_unaligned).collect();
        let is_range = |&[low, high]: &[f32; 2]| low.is_finite() && high.is_finite() && low <= high;
        if seen.len() != shape.channels || !seen.iter().all(is_range) {
            seen.clear();
        }
        let mut step = Self {
            shape,
            resize: file.header.resize,
            scales: file.scales.stored().collect(),
            baseline: file.scales.baseline_shares().collect(),
            bounds: file.scales.bounds(),
            depth: section(DEPTH).first().and_then(|&bits| Depth::of_bits(bits)),
            names: names.into_iter().flatten().map(String::from).collect(),
            reading: serde_json::from_slice(section(READING)).unwrap_or_default(),
            seen,
            least: section(LEAST).chunks_exact(4).map(bytemuck::pod_read_unaligned).collect(),
            signal: stream.map(|(signal, _)| signal),
            smoothing: stream.map_or(Smoothing::CHANGES, |(_, smoothing)| smoothing),
        };
        if step.least.len() != 1 + step.parts() || !step.least.iter().all(|it| it.is_finite()) {
            step.least.clear();
        }
        Ok(step)
    }

    /// The scales as the core reads them.
    pub fn scale_bytes(&self) -> ScaleBytes {
        ScaleBytes([
            self.scales.iter().flat_map(|scale| scale.to_le_bytes()).collect(),
            bytemuck::cast_slice(&self.baseline).into(),
            bytemuck::cast_slice(self.bounds.as_slice()).into(),
        ])
    }

    /// All but the size and the resize method, which the header holds.
    pub fn sections(&self) -> Vec<OwnedSection> {
        let names = self.names.iter().map(String::as_str);
        let mut name_bytes = vec![0; Names::bytes(names.clone())];
        if write_names(names, &mut name_bytes).is_err() {
            // A name past 64 KiB is no name, and the columns then go by their order.
            name_bytes.clear();
        }
        let records = |signal: Signal| [signal.record().to_vec(), self.smoothing.record().to_vec()];
        let [signal, events] = self.signal.map(records).unwrap_or_default();
        let seen = bytemuck::cast_slice(&self.seen).into();
        let ScaleBytes([scales, baseline, bounds]) = self.scale_bytes();
        let depth = Vec::from_iter(self.depth.map(Depth::bits));
        let reading =
            (self.reading != Reading::default()).then(|| serde_json::to_vec(&self.reading));
        let reading = reading.and_then(Result::ok).unwrap_or_default();
        let least = bytemuck::cast_slice(&self.least).into();
        let contents =
            [scales, baseline, bounds, depth, name_bytes, seen, signal, events, reading, least];
        let sections = Self::TAGS.into_iter().zip(contents).filter(|(_, bytes)| !bytes.is_empty());
        sections.map(|(tag, bytes)| OwnedSection { tag, bytes }).collect()
    }
}

/// The least and the greatest of a sample's values: of all, or with more `parts` of each channel's.
pub(super) fn spans_of(images: &Images, sample: usize, parts: usize) -> Vec<[f32; 2]> {
    let (size, mut spans) = (images.shape().values(), vec![[f32::MAX, f32::MIN]; parts]);
    match images.pixels() {
        Pixels::U8(values) if parts == 1 => {
            let ends = |(low, high): (u8, u8), &it| (low.min(it), high.max(it));
            let (low, high) = values[sample * size..][..size].iter().fold((u8::MAX, 0), ends);
            spans[0] = [low.into(), high.into()];
        }
        Pixels::U8(values) => widen(&mut spans, &values[sample * size..][..size]),
        Pixels::F32(values) => widen(&mut spans, &values[sample * size..][..size]),
    }
    spans
}

/// Makes each span hold its values, which come round in turn.
fn widen(spans: &mut [[f32; 2]], values: &[impl Into<f32> + Copy]) {
    for values in values.chunks(spans.len().max(1)) {
        for ([low, high], &value) in spans.iter_mut().zip(values) {
            (*low, *high) = (low.min(value.into()), high.max(value.into()));
        }
    }
}

/// The largest magnitude in any of these spans.
pub(super) fn magnitude(spans: &[[f32; 2]]) -> f32 {
    spans.iter().fold(0.0, |size, &[low, high]| size.max(high).max(-low))
}

/// The sections of the scales, the baseline and the bounds.
#[derive(Clone, Debug)]
pub(crate) struct ScaleBytes([Vec<u8>; 3]);

impl ScaleBytes {
    pub fn view(&self, channels: usize) -> Result<Scales<'_>> {
        let Self([scales, baseline, bounds]) = self;
        Ok(Scales::parse([scales, baseline, bounds], channels)?)
    }
}
