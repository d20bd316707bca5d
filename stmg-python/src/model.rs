//! A model, and the jobs that run it on data.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use stmg_host::data::{self, Dataset, OpenOptions};
use stmg_host::{
    Compared, Detection, EventScore, ExportOptions, Format, ObjectScore, Per, Result, Runner,
    ValueScore,
};

use crate::job::{Job, value_error};
use crate::options::Options;
use crate::rows::{Rows, record};
use crate::source::Source;

type Record<'py> = PyResult<Bound<'py, PyAny>>;
type Split = fn(&Path, &OpenOptions) -> Result<Dataset>;
/// A row, its name, and the class and confidence of a model with a classifier.
type Suggested = (usize, String, Option<usize>, Option<f32>);

/// A file, a start and an end, any class with its confidence, and whether it is unknown.
type Found = (String, f64, f64, Option<String>, f32, bool);

type Seen = (usize, [f32; 2], f32);

#[pyclass(module = "stmg._native", frozen)]
pub struct Model(pub stmg_host::Model);

impl Model {
    /// Opens the data as the model needs it, and runs `work` on it as a job.
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        (source, split): (&Source, Split),
        options: &Options,
        work: impl FnOnce(&Runner, &Dataset, &OpenOptions) -> Result<T> + Send,
    ) -> PyResult<T> {
        let job = Job::new(options)?;
        let reading = options.reading(&job.monitor)?.for_model(&self.0);
        let split =
            if options.take("train_split")? == Some(true) { data::open_train } else { split };
        options.finish()?;
        let work = || {
            let data = source.open(&reading, split)?;
            job.tell_of(&data);
            let runner = self.0.runner(&job.run)?.monitored(&job.monitor);
            work(&runner, &data, &reading).inspect(|_| job.warn(runner.warnings()))
        };
        if matches!(source, Source::Picture(_)) {
            job.run_here(py, work)
        } else {
            job.run(py, work)
        }
    }

    fn test<T: Send>(
        &self,
        py: Python<'_>,
        source: &Source,
        options: &Options,
        work: impl FnOnce(&Runner, &Dataset) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.run(py, (source, data::open_test), options, |runner, data, _| work(runner, data))
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        stmg_host::Model::from_bytes(bytes).map(Self).map_err(value_error)
    }

    fn __getnewargs__(&self) -> (&[u8],) {
        (self.0.bytes(),)
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| stmg_host::Model::open(path)).map(Self).map_err(value_error)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(value_error)
    }

    fn describe<'py>(&self, py: Python<'py>) -> Record<'py> {
        let (model, input) = (&self.0, self.0.architecture().input());
        Ok(record!(py, {
            "classes": model.class_names(),
            "values": model.value_names(),
            "objects": model.object_names(),
            "columns": model.column_names(),
            "input_shape": (input.height, input.width, input.channels),
            "input_text": input.to_string(),
            "is_signal": model.signal().is_some(),
            "has_novelty": model.novelty_grid().is_some(),
            "n_features": model.architecture().features(),
            "multiply_adds": model.multiply_adds(),
            "flash_bytes": model.int8_footprint().map(|it| it.flash_bytes),
            "ram_bytes": model.int8_footprint().map(|it| it.ram_bytes()),
        }))
    }

    fn filters(&self) -> PyResult<Rows> {
        let values = self.0.filters().map_err(value_error)?;
        Ok(Rows { width: values.len() / self.0.architecture().stages()[0].filters, values })
    }

    fn names(&self, py: Python<'_>, source: Source, options: Options) -> PyResult<Vec<String>> {
        self.test(py, &source, &options, |_, data| Ok(data.case_names()))
    }

    fn features(&self, py: Python<'_>, source: Source, options: Options) -> PyResult<Rows> {
        let values = self.test(py, &source, &options, |runner, data| runner.case_features(data))?;
        Ok(Rows { values, width: self.0.architecture().features() })
    }

    fn scores(&self, py: Python<'_>, source: Source, options: Options) -> PyResult<Rows> {
        let values = self.test(py, &source, &options, |runner, data| runner.case_scores(data))?;
        Ok(Rows { values, width: self.0.class_names().len() })
    }

    /// The best class of each, or `None` where it is unknown.
    fn classes(
        &self,
        py: Python<'_>,
        source: Source,
        options: Options,
    ) -> PyResult<Vec<Option<usize>>> {
        let mut all = Vec::new();
        self.test(py, &source, &options, |runner, data| {
            runner.case_rankings(data, 1, |_, best| {
                all.extend(best.iter().map(|it| (!it.unknown).then_some(it.class)));
                Ok(())
            })
        })?;
        Ok(all)
    }

    fn novelty(&self, py: Python<'_>, source: Source, options: Options) -> PyResult<Rows> {
        let values = self.test(py, &source, &options, |runner, data| runner.case_novelty(data))?;
        Ok(Rows { values, width: 1 })
    }

    fn events(&self, py: Python<'_>, source: Source, options: Options) -> PyResult<Vec<Found>> {
        let mut all = Vec::new();
        self.test(py, &source, &options, |runner, data| {
            runner.timeline(data, Per::Event, |it| {
                let class = self
                    .0
                    .class_names()
                    .get(it.answer.class)
                    .filter(|_| !it.answer.unknown)
                    .cloned();
                all.push((
                    it.file.display().to_string(),
                    it.start,
                    it.end,
                    class,
                    it.answer.confidence,
                    it.answer.unknown,
                ));
                Ok(())
            })
        })?;
        Ok(all)
    }

    /// For each sample: each target's value and the ends of its interval, and then 1 if it is unknown.
    fn measure(&self, py: Python<'_>, source: Source, options: Options) -> PyResult<Rows> {
        let mut values = Vec::new();
        self.test(py, &source, &options, |runner, data| {
            runner.measure(data, |it| {
                let each = it.values.iter().zip(&it.intervals);
                values.extend(each.flat_map(|(&value, &[low, high])| [value, low, high]));
                values.push(it.unknown.into());
                Ok(())
            })
        })?;
        Ok(Rows { values, width: 3 * self.0.value_names().len() + 1 })
    }

    fn evaluate_values(
        &self,
        py: Python<'_>,
        source: Source,
        options: Options,
    ) -> PyResult<Vec<Scored>> {
        Ok(value_scores(
            &self.test(py, &source, &options, |runner, data| runner.evaluate_values(data))?,
        ))
    }

    /// For each picture, each object's class, x and y in its own pixels, and confidence.
    fn find(&self, py: Python<'_>, source: Source, options: Options) -> PyResult<Vec<Vec<Seen>>> {
        let mut all = Vec::new();
        self.test(py, &source, &options, |runner, data| {
            runner.find(data, |seen| {
                all.push(
                    seen.objects
                        .iter()
                        .map(|it| (it.class, seen.pixels(it), it.confidence))
                        .collect(),
                );
                Ok(())
            })
        })?;
        Ok(all)
    }

    fn evaluate_objects<'py>(
        &self,
        py: Python<'py>,
        source: Source,
        options: Options,
    ) -> Record<'py> {
        object_score(
            py,
            &self.test(py, &source, &options, |runner, data| runner.evaluate_objects(data))?,
        )
    }

    fn detect<'py>(&self, py: Python<'py>, source: Source, options: Options) -> Record<'py> {
        detection(py, &self.test(py, &source, &options, |runner, data| runner.detect(data))?)
    }

    fn evaluate<'py>(&self, py: Python<'py>, source: Source, options: Options) -> Record<'py> {
        let found = self.test(py, &source, &options, |runner, data| runner.evaluate(data))?;
        Ok(record!(py, {
            "accuracy": found.accuracy,
            "balanced_accuracy": found.balanced_accuracy(),
            "samples": found.samples(),
            "events": events(py, found.events)?,
            "per_class": Vec::from_iter(found.classes.iter().map(|it| (&it.name, it.accuracy()))),
        }))
    }

    fn suggest(
        &self,
        py: Python<'_>,
        source: Source,
        options: Options,
    ) -> PyResult<Vec<Suggested>> {
        let count = options.take("count")?.unwrap_or(0);
        let pool = (&source, data::open_unlabelled as Split);
        let found = self.run(py, pool, &options, |runner, data, _| runner.suggest(data, count))?;
        let rows = found.into_iter().map(|it| {
            let (class, confidence) = it.answer.map(|it| (it.class, it.confidence)).unzip();
            (it.index, it.name, class, confidence)
        });
        Ok(rows.collect())
    }

    fn report<'py>(&self, py: Python<'py>, source: Source, options: Options) -> Record<'py> {
        let (out, train) = (options.take::<PathBuf>("out")?, options.take::<Source>("train")?);
        let page =
            self.run(py, (&source, data::open_test), &options, |runner, data, reading| {
                let mut reading = reading.clone();
                (reading.labels, reading.group_by) = (None, None);
                let train = match (&train, &source) {
                    (Some(train), _) => Some(train.open(&reading, data::open_train)?),
                    (None, Source::Path(path)) => data::open_beside_test(path, &reading),
                    (None, _) => None,
                };
                match out {
                    Some(out) => runner.write_report(data, train.as_ref(), out),
                    None => runner.report(data, train.as_ref()),
                }
            })?;
        let disturbances = page.disturbances.iter().map(|it| (it.name, it.accuracy));
        Ok(record!(py, {
            "html": &page.html,
            "accuracy": page.accuracy,
            "disturbances": Vec::from_iter(disturbances),
        }))
    }

    fn export<'py>(&self, py: Python<'py>, out: PathBuf, options: Options) -> Record<'py> {
        let (job, mut export) = (Job::new(&options)?, ExportOptions::default());
        let formats = [
            ("int8", Format::Int8),
            ("c", Format::C),
            ("onnx", Format::Onnx),
            ("library", Format::Library),
            ("rust", Format::Rust),
        ];
        export.format = options.choose("format", &formats)?.unwrap_or_default();
        (export.name, export.f32) = (options.take("name")?, options.take("f32")? == Some(true));
        export.teachable = options.take("teachable")?;
        (export.run, export.monitor) = (job.run, job.monitor.clone());
        let (test, reading) = (options.take::<Source>("test")?, options.reading(&job.monitor)?);
        options.finish()?;
        let exported = job.run(py, || {
            let reading = reading.for_model(&self.0);
            export.test = test.map(|test| test.open(&reading, data::open_test)).transpose()?;
            self.0.export(out, &export).inspect(|it| job.warn(it.warnings.clone()))
        })?;
        Ok(record!(py, {
            "file_bytes": exported.file_bytes,
            "flash_bytes": exported.footprint.map(|it| it.flash_bytes),
            "ram_bytes": exported.footprint.map(|it| it.ram_bytes()),
            "f32_accuracy": exported.int8.as_ref().and_then(|it| it.f32_accuracy),
            "int8_accuracy": exported.int8.as_ref().and_then(|it| it.int8_accuracy),
        }))
    }
}

pub fn events(py: Python<'_>, score: Option<EventScore>) -> PyResult<Option<Bound<'_, PyAny>>> {
    let Some(score) = score else { return Ok(None) };
    Ok(Some(record!(py, {
        "events_expected": score.expected,
        "events_caught": score.caught,
        "false_events": score.false_events,
        "false_events_per_hour": score.false_per_hour(),
        "event_delay": score.delay(),
    })))
}

/// A target, its samples, its mean error, a guess's, and the share within their interval.
type Scored = (String, usize, f64, f64, f64);

pub fn value_scores(scores: &[ValueScore]) -> Vec<Scored> {
    scores
        .iter()
        .map(|it| (it.name.clone(), it.samples, it.mean_error, it.guess_error, it.coverage))
        .collect()
}

pub fn object_score<'py>(py: Python<'py>, score: &ObjectScore) -> Record<'py> {
    let classes = score
        .classes
        .iter()
        .map(|it| (&it.name, it.expected, it.found, it.false_objects, it.f1(), it.count_error));
    Ok(record!(py, {
        "object_f1": score.f1(),
        "count_error": score.count_error(),
        "samples": score.samples,
        "classes": Vec::from_iter(classes),
    }))
}

pub fn detection<'py>(py: Python<'py>, found: &Detection) -> Record<'py> {
    let defects = found.defects.iter().map(|it| (&it.name, it.samples, it.detected, it.auroc));
    Ok(record!(py, {
        "auroc": found.auroc,
        "detected": found.detected,
        "false_alarms": found.false_alarms,
        "pixel_auroc": found.masks.map(|it| it.pixel_auroc),
        "located": found.masks.map(|it| it.located),
        "defects": Vec::from_iter(defects),
    }))
}

/// Each model comes with its own view of the same data, since it may read other columns.
#[pyfunction]
pub fn compare<'py>(
    py: Python<'py>,
    entries: Vec<(Py<Model>, Source)>,
    options: Options,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let job = Job::new(&options)?;
    let reading = options.reading(&job.monitor)?;
    options.finish()?;
    let comparison = job.run(py, || {
        let (mut runners, mut data) = (Vec::new(), Vec::new());
        for (model, source) in &entries {
            let model = &model.get().0;
            data.push(source.open(&reading.clone().for_model(model), data::open_test)?);
            runners.push(model.runner(&job.run)?.monitored(&job.monitor));
        }
        let comparison = stmg_host::compare(&Vec::from_iter(runners.iter().zip(&data)))?;
        runners.iter().for_each(|runner| job.warn(runner.warnings()));
        Ok(comparison)
    })?;
    let row = |model: &Compared| {
        Ok(record!(py, {
            "accuracy": model.accuracy,
            "flash_bytes": model.footprint.flash_bytes,
            "ram_bytes": model.footprint.ram_bytes(),
            "multiply_adds": model.multiply_adds,
            "p_value": model.p_value,
            "worse": model.is_worse(),
        }))
    };
    comparison.models.iter().map(row).collect()
}
