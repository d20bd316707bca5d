//! `stmg.train`.

use std::path::PathBuf;

use pyo3::prelude::*;
use stmg_host::data::{self, OpenOptions};
use stmg_host::{Budget, Head, Recipe, RecipeSource, Resize, Trained, Trainer, TrainingData};

use crate::job::{Job, value_error};
use crate::model::{Model, detection, events, object_score, value_scores};
use crate::options::{Options, invalid};
use crate::rows::record;
use crate::source::Source;

/// Gives the model, and what is known about it under the keys of the command's JSON.
#[pyfunction]
pub fn train<'py>(
    py: Python<'py>,
    source: Source,
    options: Options<'py>,
) -> PyResult<(Model, Bound<'py, PyAny>)> {
    let job = Job::new(&options)?;
    let mut trainer = trainer(&options, &job)?;
    let others: [Option<Source>; 2] = [options.take("test")?, options.take("unlabelled")?];
    options.finish()?;
    if matches!(source, Source::Path(_)) {
        // A search may open all of the data again, at another size.
        trainer.test = path_of("test", others[0].as_ref())?;
        trainer.unlabelled = path_of("unlabelled", others[1].as_ref())?;
    }
    let trained = job.run(py, || {
        let data = match &source {
            Source::Path(path) => trainer.open(path)?,
            array => open_arrays(&trainer, array, &others)?,
        };
        let parts = [&data.train].into_iter().chain(&data.test).chain(&data.unlabelled);
        parts.for_each(|part| job.tell_of(part));
        trainer.train(data).inspect(|trained| job.warn(trained.warnings.clone()))
    })?;
    let summary = summary(py, &trained)?;
    Ok((Model(trained.model), summary))
}

fn path_of(name: &str, source: Option<&Source>) -> PyResult<Option<PathBuf>> {
    match source {
        Some(Source::Path(path)) => Ok(Some(path.clone())),
        Some(_) => Err(invalid(name, "must be a path, as the training data is")),
        None => Ok(None),
    }
}

fn open_arrays(
    trainer: &Trainer,
    train: &Source,
    [test, unlabelled]: &[Option<Source>; 2],
) -> stmg_host::Result<TrainingData> {
    let mut data = TrainingData::from(train.open(&trainer.open_options(), data::open_train)?);
    let mut like = OpenOptions::like(trainer.data.clone(), &data.train);
    data.unlabelled = unlabelled.as_ref().map(|it| it.open(&like, data::open_train)).transpose()?;
    like.labels.clone_from(&trainer.test_labels);
    data.test = test.as_ref().map(|it| it.open(&like, data::open_test)).transpose()?;
    Ok(data)
}

fn trainer(options: &Options, job: &Job) -> PyResult<Trainer> {
    let mut trainer = Trainer::default();
    trainer.data = options.reading(&job.monitor)?;
    trainer.data.size = options.take("size")?;
    trainer.data.resize =
        options.choose("resize", &[("crop", Resize::Crop), ("stretch", Resize::Stretch)])?;
    trainer.test_labels = options.take("test_labels")?;
    trainer.recipe = recipe(options)?;
    trainer.budget.flash = options.parse("flash", Budget::bytes)?;
    trainer.budget.ram = options.parse("ram", Budget::bytes)?;
    trainer.head = options.choose("head", &[("keep", Head::Keep), ("new", Head::New)])?;
    trainer.novelty = options.take("novelty")?.unwrap_or(false);
    trainer.no_novelty = options.take("no_novelty")?.unwrap_or(false);
    trainer.false_alarms = options.take("false_alarms")?;
    trainer.budget.instructions = options.parse("instructions", Budget::count)?;
    (trainer.classes, trainer.period) = (options.take("classes")?, options.take("period")?);
    trainer.data.events = options.take("events")?;
    trainer.options.false_events = options.parse("false_events", Trainer::rate_of_events)?;
    trainer.options.seed = options.take("seed")?.unwrap_or(0);
    trainer.options.flagged = options.take("flagged")?;
    trainer.options.from = options.take::<Py<Model>>("from_model")?.map(|it| it.get().0.clone());
    (trainer.options.run, trainer.options.monitor) = (job.run, job.monitor.clone());
    for (name, value) in options.take::<Vec<(String, String)>>("settings")?.unwrap_or_default() {
        trainer.overrides.set(&name, value).map_err(value_error)?;
    }
    Ok(trainer)
}

fn recipe(options: &Options) -> PyResult<RecipeSource> {
    let recipe = match (options.take::<PathBuf>("recipe")?, options.take::<String>("preset")?) {
        (Some(_), Some(_)) => return Err(invalid("recipe", "cannot go with `preset`")),
        (None, None) => return Ok(RecipeSource::Auto),
        (None, Some(name)) if name == "auto" => return Ok(RecipeSource::Auto),
        (None, Some(name)) => Recipe::preset(&name),
        (Some(path), None) => Recipe::open(path),
    };
    recipe.map(RecipeSource::Given).map_err(value_error)
}

fn summary<'py>(py: Python<'py>, trained: &Trained) -> PyResult<Bound<'py, PyAny>> {
    let held_out = trained
        .held_out
        .iter()
        .map(|it| (it.sample, it.label, it.class, it.confidence, it.label_confidence));
    Ok(record!(py, {
        "recipe": trained.recipe.to_string(),
        "class_counts": &trained.class_counts,
        "augment": &trained.augmentations,
        "dead_filters": trained.dead_filters,
        "penalty": trained.penalty,
        "train_accuracy": trained.train_accuracy,
        "validation_accuracy": trained.estimate.map(|it| it.accuracy),
        "validation_interval": trained.estimate.map(|it| <(f64, f64)>::from(it.interval)),
        "validation_events": events(py, trained.estimate.and_then(|it| it.events))?,
        "test_events": events(py, trained.test.as_ref().and_then(|it| it.events))?,
        "validation_values": value_scores(&trained.held_out_values),
        "test_values": value_scores(trained.test_values.as_deref().unwrap_or_default()),
        "validation_objects": trained.held_out_objects.as_ref().map(|it| object_score(py, it)).transpose()?,
        "test_objects": trained.test_objects.as_ref().map(|it| object_score(py, it)).transpose()?,
        "scenes": trained.estimate.map(|it| it.scenes),
        "test_accuracy": trained.test.as_ref().map(|it| it.accuracy),
        "int8_accuracy": trained.int8.as_ref().and_then(|it| it.int8_accuracy),
        "detection": trained.detection.as_ref().map(|it| detection(py, it)).transpose()?,
        "least_normal": trained.normality.as_ref().map_or(&[][..], |it| &it.least_normal),
        "held_out": Vec::from_iter(held_out),
    }))
}
