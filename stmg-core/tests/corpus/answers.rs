//! All that a model answers, through public items only.

use std::fmt::{self, Debug, Display};

use stmg_core::{Assessment, Backend, Error, Event, Image, Int8Model, Layout, Model};
use stmg_core::{Resize, Resizer, Stream};

use crate::inputs::{Random, digest};

pub enum Answer {
    Exact(String),
    /// Floats, whose last digits depend on the back end.
    Near(Vec<f32>),
    /// Bytes that a program may have reserved.
    AtMost(usize),
}

impl Display for Answer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exact(text) => write!(out, "{text}"),
            Self::Near(values) => values.iter().try_for_each(|value| write!(out, "{value:?} ")),
            Self::AtMost(bytes) => write!(out, "{bytes}"),
        }
    }
}

#[derive(Default)]
pub struct Answers(pub Vec<(String, Answer)>);

impl Answers {
    /// The model's name seeds its inputs.
    pub fn of(name: &str, file: &[u8], backend: Backend) -> Result<Self, Error> {
        let (mut out, random) = (Self::default(), &mut Random(digest(name.bytes())));
        match Int8Model::parse(file) {
            Err(Error::WrongPrecision) => {
                out.of_f32(&Model::parse(file)?.with_backend(backend), random)?;
            }
            model => {
                let model = model?.with_backend(backend);
                let shares = Vec::from_iter(model.baseline_shares());
                out.exact("units", "scores", (model.score_scale(), shares));
                out.integers("units", "features", model.feature_scales().map(f32::to_bits));
                out.of_int8(&model, random)?;
            }
        }
        Ok(out)
    }

    fn add(&mut self, input: &str, what: &str, answer: Answer) {
        self.0.push((format!("{input}: {what}"), answer));
    }

    fn exact(&mut self, input: &str, what: &str, value: impl Debug) {
        self.add(input, what, Answer::Exact(format!("{value:?}")));
    }

    /// A long list is kept as its digest.
    fn integers(&mut self, input: &str, what: &str, all: impl IntoIterator<Item: Into<i64>>) {
        let all: Vec<i64> = all.into_iter().map(Into::into).collect();
        match all.len() {
            ..=6 => self.exact(input, what, all),
            count => {
                let digest = digest(all.into_iter().flat_map(i64::to_le_bytes));
                self.add(input, what, Answer::Exact(format!("{count} with digest {digest:x}")));
            }
        }
    }

    fn bits(&mut self, input: &str, what: &str, all: Vec<f32>) {
        self.integers(input, what, all.into_iter().map(f32::to_bits));
    }

    /// A long list is kept as its length as a vector, and five sums with random signs.
    fn floats(&mut self, input: &str, what: &str, mut all: Vec<f32>) {
        if all.len() > 6 {
            let (random, wide) = (&mut Random(1), || all.iter().map(|&it| f64::from(it)));
            let mut sums = [wide().map(|it| it * it).sum::<f64>().sqrt(); 6];
            sums[1..].fill_with(|| wide().map(|it| [it, -it][random.below(2)]).sum());
            all = sums.map(|sum| sum as f32).into();
        }
        self.add(input, what, Answer::Near(all));
    }
}

/// The two kinds of model have the same methods, but no public trait.
macro_rules! answers {
    ($function:ident, $model:ty, $numbers:ident, $novelties:ident) => {
        fn $function(&mut self, model: &$model, random: &mut Random) -> Result<(), Error> {
            let of = model.architecture();
            let (shape, classes, resize) = (of.input(), of.classes(), model.resize());
            let scales = Vec::from_iter(model.input_scales().map(|it| (it.scale, it.offset)));
            self.exact("model", "input", [shape.height, shape.width, shape.channels]);
            self.exact("model", "resize and vote", (resize as u8, model.mirror_vote()));
            self.exact("model", "scales", &scales);
            self.exact("model", "classes", Vec::from_iter(model.class_names()));
            self.exact("model", "novelty grid", model.novelty_grid());
            self.add("model", "scratch", Answer::AtMost(model.scratch_bytes()));
            let scratch = &mut vec![0xA5; model.scratch_bytes()];
            let unscaled = |(at, value): (usize, f32)| {
                let (scale, offset) = scales[at % shape.channels];
                offset + scale * value
            };

            let (noise, ramps) = (random.noise(shape.values()), random.ramps(shape));
            let floats = random.floats(shape.values()).into_iter().enumerate().map(unscaled);
            let floats = Vec::from_iter(floats);
            for (input, image) in [
                ("noise", Image::new(&noise[..], shape, Layout::Interleaved)?),
                ("ramps", Image::new(&ramps[..], shape, Layout::Planar)?),
                ("floats", Image::new(&floats[..], shape, Layout::Interleaved)?),
            ] {
                let mut features = vec![Default::default(); of.features()];
                model.features(image, scratch, &mut features)?;
                self.$numbers(input, "features", features);
                if classes > 0 {
                    let mut scores = vec![Default::default(); classes];
                    model.scores(image, scratch, &mut scores)?;
                    self.$numbers(input, "scores", scores);
                    // A release gave an unknown sample its best class, which `assess` still has.
                    let best = match model.classify(image, scratch) {
                        Err(Error::Unknown) => model.assess(image, scratch)?.prediction.unwrap(),
                        other => other?,
                    };
                    self.exact(input, "class", best.class);
                    self.floats(input, "confidence", vec![best.confidence]);
                }
                if let Some([rows, columns]) = model.novelty_grid() {
                    let mut places = vec![0.0; rows * columns];
                    model.heat_map(image, scratch, &mut places)?;
                    self.$novelties(input, "heat map", places);
                    let Assessment { novelty, unknown, prediction, .. } =
                        model.assess(image, scratch)?;
                    self.$novelties(input, "novelty", vec![novelty]);
                    self.exact(input, "verdict", (unknown, prediction.map(|it| it.class)));
                }
            }

            if resize != Resize::None && [1, 3].contains(&shape.channels) {
                let (frame, pixels) = random.frame();
                let storage = &mut vec![0xA5; Resizer::storage_bytes(shape)];
                self.add("frame", "storage", Answer::AtMost(storage.len()));
                let mut resizer = Resizer::new(frame, shape, resize, storage)?;
                let mut features = vec![Default::default(); of.features()];
                model.features(resizer.take_frame(&pixels)?, scratch, &mut features)?;
                self.$numbers("frame", "features", features);
            }

            let signal = match model.signal() {
                Err(Error::NoSignal) => return Ok(()),
                signal => signal?,
            };
            let steps = [signal.channels, signal.span_samples(), signal.hop_samples()];
            self.exact("stream", "signal", (signal.rate, steps));
            if classes == 0 && model.novelty_grid().is_none() {
                return Ok(());
            }
            let state = &mut vec![0xA5; Stream::<$model>::state_bytes(&signal, classes)];
            self.add("stream", "state", Answer::AtMost(state.len()));
            let mut stream = Stream::new(model, state)?;
            let mut counts = random.recording(&signal);
            let values = counts.iter().map(|&count| f32::from(count));
            let values = match signal.log_mel {
                Some(log_mel) => Vec::from_iter(values.map(|it| it / 32768.0 * log_mel.full_scale)),
                None => values.map(|it| it / 128.0 + 128.0).enumerate().map(unscaled).collect(),
            };
            if signal.log_mel.is_none() {
                counts.iter_mut().for_each(|count| *count = *count / 2 + 8192);
                for (channel, (scale, _)) in scales.iter().enumerate() {
                    stream.set_unit(channel, scale / 64.0)?;
                }
            }

            let (mut hops, mut scores, mut novelties) = (vec![], vec![], vec![]);
            let mut events = [vec![], vec![]];
            for mut block in counts.chunks(37) {
                while let Some(hop) = stream.push(&mut block, scratch)? {
                    let class = hop.prediction.map_or(-1, |it| it.class as i64);
                    hops.extend([hop.start as i64, hop.end as i64, class, hop.unknown.into()]);
                    scores.extend_from_slice(stream.scores());
                    novelties.extend(hop.novelty);
                    events[0].extend(hop.event);
                }
            }
            events[0].extend(stream.finish());
            for mut block in values.chunks(101) {
                while let Some(event) = stream.next_event(&mut block, scratch)? {
                    events[1].push(event);
                }
            }
            events[1].extend(stream.finish());

            self.integers("i16 stream", "hops", hops);
            self.$numbers("i16 stream", "scores", scores);
            self.$novelties("i16 stream", "novelty", novelties);
            for (input, events) in ["i16 stream", "f32 stream"].into_iter().zip(events) {
                let facts = |it: &Event| (it.start, it.end, it.class, it.unknown);
                self.exact(input, "events", Vec::from_iter(events.iter().map(facts)));
                let confidences = events.iter().map(|it| it.confidence).collect();
                self.floats(input, "events' confidence", confidences);
                let novelties = events.iter().filter_map(|it| it.novelty).collect();
                self.$novelties(input, "events' novelty", novelties);
            }
            Ok(())
        }
    };
}

impl Answers {
    answers!(of_f32, Model, floats, floats);
    answers!(of_int8, Int8Model, integers, bits);
}
