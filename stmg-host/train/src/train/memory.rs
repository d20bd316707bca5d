//! Planning a job's memory before any of its work.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use stmg_core::Architecture;

use super::augment::Viewing;
use super::classify::coding::Coding;
use super::classify::hidden::MOST_SHARDS;
use super::network::{LayerShape, SHARD, training_bytes};
use super::{Targets, TrainOptions};
use crate::recipe::{Learner, Recipe, StageRecipe};
use stmg_base::error::{Error, Result};
use stmg_core::internal::{Geometry, padded};
use stmg_data::{Dataset, Pixels};

/// What no setting changes much: chunks of features, and the sample that a link is learned from.
const OVERHEAD: f64 = 100e6;
/// The bytes for each pair of a patch's values, in whitening's sums and its eigenvectors.
const WHITENING_BYTES: f64 = 48.0;
/// The bytes for each feature in the classifier's preconditioner, and for each weight.
const PRECONDITIONER_BYTES: f64 = 3.0 * 192.0 * 4.0;
const WEIGHT_BYTES: f64 = 24.0;

/// The memory that a job on some data may take.
pub(crate) struct Memory {
    free: f64,
    /// The bytes of one value of a sample.
    value: f64,
}

/// One step's share of the peak, and how to lower it.
struct Need {
    bytes: f64,
    setting: String,
    what: String,
    remedy: &'static str,
}

impl Memory {
    pub fn for_data(data: &Dataset) -> Result<Self> {
        let value = if matches!(data.read(0..0)?.pixels(), Pixels::U8(_)) { 1.0 } else { 4.0 };
        Ok(Self { free: free_bytes().map_or(f64::INFINITY, |bytes| bytes as f64), value })
    }

    /// Refuses a job whose largest step would not fit beside its samples.
    pub fn check(
        &self,
        data: &Dataset,
        recipe: &Recipe,
        model: &Architecture,
        options: &TrainOptions,
    ) -> Result<()> {
        let samples = Need {
            bytes: data.len() as f64 * model.input().values() as f64 * self.value,
            setting: "size".into(),
            what: format!("{} samples of {}", data.len(), model.input()),
            remedy: "`size`, or train on fewer",
        };
        let pictures = data.len() + options.unlabelled.as_ref().map_or(0, Dataset::len);
        let stages = model.geometries().zip(&recipe.stages).filter(|_| options.from.is_none());
        let mut steps: Vec<_> = stages
            .enumerate()
            .flat_map(|(at, (shape, stage))| of_stage(at, &shape, stage, pictures))
            .collect();
        match Targets::of(data) {
            Targets::Classes(_) => steps.push(of_classifier(data, recipe, model)),
            Targets::None => {}
        }
        let largest = steps.iter().max_by(|a, b| a.bytes.total_cmp(&b.bytes));
        let peak = OVERHEAD + samples.bytes + largest.map_or(0.0, |step| step.bytes);
        let limit = if peak > self.free {
            format!("{} is free", gigabytes(self.free))
        } else if Vec::<u8>::new().try_reserve_exact(peak as usize).is_err() {
            // A limit on the address space shows only in asking. Untouched memory costs nothing.
            "the system grants less".into()
        } else {
            return Ok(());
        };
        let Need { setting, what, remedy, .. } =
            largest.filter(|step| step.bytes > samples.bytes).unwrap_or(&samples);
        let peak = gigabytes(peak);
        let cause =
            format!("the job needs {peak} of memory for {what}, but {limit}; lower {remedy}");
        Err(Error::setting(setting, cause))
    }
}

/// The stage's need, under the setting that is most to blame.
fn of_stage(index: usize, shape: &Geometry, stage: &StageRecipe, pictures: usize) -> Option<Need> {
    let count = stage.patches_among(pictures.saturating_mul(shape.positions.iter().product()));
    let (depth, filters) =
        (padded(stage.learned_depth(shape.depth)) as f64, padded(stage.filters) as f64);
    // Sparse filtering's L-BFGS keeps a history of whole sets of filters.
    let sets = if stage.learner == Learner::SparseFiltering { 32.0 } else { 6.0 };
    let parts = [
        (count as f64 * (4.0 * depth + 16.0), "patches", "`patches`"),
        (f64::from(stage.whiten) * depth * depth * WHITENING_BYTES, "patch", "`patch`"),
        (4.0 * (sets * depth + 3.0 * shape.depth as f64) * filters, "filters", "`filters`"),
        (stage.batch.min(count) as f64 * 4.0 * (depth + filters), "batch", "`batch`"),
    ];
    let &(_, key, remedy) = parts.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Need {
        bytes: parts.iter().map(|part| part.0).sum(),
        setting: format!("stage[{index}].{key}"),
        what: format!("stage {}'s {count} patches of {} values", index + 1, shape.depth),
        remedy,
    })
}

fn of_classifier(data: &Dataset, recipe: &Recipe, model: &Architecture) -> Need {
    if let count @ 1.. = recipe.classifier.layers.len() {
        let shards = recipe.classifier.layer_batch.div_ceil(SHARD);
        return Need {
            bytes: training_bytes(&LayerShape::of_stages(model, count), shards),
            setting: "classifier.layers".into(),
            what: "the pooled head".into(),
            remedy: "`layers`, `layer_batch` or `size`",
        };
    }
    let (viewing, width) = (Viewing::of(data, recipe), padded(Coding::width_of(model)) as f64);
    let rows = data.len() * viewing.views();
    let fitting = PRECONDITIONER_BYTES + WEIGHT_BYTES * padded(model.classes()) as f64;
    let hidden = recipe
        .hidden_layout(model)
        .ok()
        .flatten()
        .map_or(0.0, |it| training_bytes(&LayerShape::of_hidden_head(&it), MOST_SHARDS));
    if hidden > width * rows as f64 {
        return Need {
            bytes: hidden + width * (rows as f64 + fitting),
            setting: "classifier.hidden".into(),
            what: "the hidden head".into(),
            remedy: "`hidden` or `grid`",
        };
    }
    Need {
        bytes: hidden + width * (rows as f64 + fitting),
        setting: "filters".into(),
        what: format!("{rows} rows of {} features", model.features()),
        remedy: match viewing.augmented {
            0 | 1 => "`filters` or `grid`",
            _ => "`filters`, `grid` or `copies`",
        },
    }
}

/// What the system has to spare, within any limit of the container or the control group.
fn free_bytes() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let pid = sysinfo::get_current_pid().ok()?;
    let this = ProcessesToUpdate::Some(&[pid]);
    system.refresh_processes_specifics(this, false, ProcessRefreshKind::nothing().without_tasks());
    let own = system.process(pid).and_then(|process| process.cgroup_limits());
    // A group's own count of free memory takes the page cache for used.
    let group = own.or(system.cgroup_limits()).map(|it| it.total_memory.saturating_sub(it.rss));
    let spare = if cfg!(target_os = "linux") {
        system.available_memory() + system.free_swap()
    } else {
        // Other systems grow their swap on demand.
        system.total_memory()
    };
    (system.total_memory() > 0).then(|| spare.min(group.unwrap_or(u64::MAX)))
}

fn gigabytes(bytes: f64) -> String {
    format!("{:.1} GB", bytes / 1e9)
}
