//! Times the core for `benches/run`, and prints one JSON object. `STMG_BACKEND` picks the back end.

use std::error::Error;
use std::time::{Duration, Instant};
use std::{env, fs};

use stmg_benches::learning::{self, PATCHES, SIZE, STRIDE};
use stmg_benches::{Workload, aligned, conv_pool, filters, model, peak, sparse_filtering, top_k};
use stmg_core::Backend;

const USAGE: &str = "usage: stmg-measure backend | kernels | top-k K | model FILE WAY COUNT \
                     | epoch PATCHES WEIGHTS K RATE THREADS | filters PATCHES COUNT EPOCHS THREADS \
                     | sparse-filtering PATCHES WEIGHTS THREADS";

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// Each key, with its value as JSON.
type Report = Vec<(&'static str, String)>;

fn main() -> Result<()> {
    let backend = match env::var("STMG_BACKEND") {
        Ok(name) => Backend::available().find(|backend| backend.name() == name),
        Err(_) => Some(Backend::default()),
    };
    let backend = backend.ok_or("STMG_BACKEND is not a back end of this CPU")?;
    let arguments: Vec<_> = env::args().skip(1).collect();
    let report = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["backend"] => vec![("backend", format!("\"{backend}\""))],
        ["kernels"] => kernels(backend),
        ["top-k", k] => top_k(backend, k.parse()?),
        ["model", file, way, count] => {
            let work = model::classify(backend, read(file)?, way == "narrow", count.parse()?)?;
            vec![("multiply_adds", work.to_string())]
        }
        ["epoch", patches, weights, k, rate, threads] => {
            let (patches, weights, rule) =
                (read(patches)?, read(weights)?, (k.parse()?, rate.parse()?));
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.parse()?).build()?;
            pool.install(|| epoch(backend, patches, weights, rule))?
        }
        ["filters", patches, count, epochs, threads] => {
            let (patches, sizes) = (read(patches)?, [count.parse()?, epochs.parse()?]);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.parse()?).build()?;
            let start = Instant::now();
            let weights = pool.install(|| filters::learn(backend, patches, sizes))?;
            let seconds = start.elapsed().as_secs_f64();
            vec![("seconds", seconds.to_string()), ("weights", format!("{weights:?}"))]
        }
        ["sparse-filtering", patches, weights, threads] => {
            let (patches, weights) = (read(patches)?, read(weights)?);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.parse()?).build()?;
            let (seconds, loss, gradient) =
                pool.install(|| sparse_filtering::evaluate(backend, patches, weights))?;
            let gradient = format!("{gradient:?}");
            vec![
                ("seconds", seconds.to_string()),
                ("loss", loss.to_string()),
                ("gradient", gradient),
            ]
        }
        _ => return Err(USAGE.into()),
    };
    let entries: Vec<_> = report.iter().map(|(key, value)| format!("\"{key}\": {value}")).collect();
    println!("{{{}}}", entries.join(", "));
    Ok(())
}

/// A file of raw values.
fn read<T: bytemuck::Pod>(path: &str) -> Result<&'static [T]> {
    let bytes = fs::read(path).map_err(|cause| format!("{path}: {cause}"))?;
    let values = aligned(bytes.len().div_ceil(size_of::<T>()));
    bytemuck::cast_slice_mut(values)[..bytes.len()].copy_from_slice(&bytes);
    Ok(values)
}

/// The seconds of each workload's fastest run. They take turns, so a slow spell hits them alike.
fn fastest(workloads: &mut [Workload]) -> Vec<f64> {
    let mut best = vec![Duration::MAX; workloads.len()];
    for _ in 0..5 {
        for (workload, best) in workloads.iter_mut().zip(&mut best) {
            let start = Instant::now();
            while start.elapsed() < Duration::from_millis(100) {
                *best = (workload.run)().min(*best);
            }
        }
    }
    best.iter().map(Duration::as_secs_f64).collect()
}

fn kernels(backend: Backend) -> Report {
    let kernels = peak::workloads(backend).into_iter().chain(learning::workloads(backend));
    let mut kernels: Vec<_> = kernels.chain(conv_pool::workloads(backend)).collect();
    let entry = |(seconds, kernel): (f64, &Workload)| {
        (kernel.name, format!("[{seconds}, {}]", kernel.multiply_adds))
    };
    fastest(&mut kernels).into_iter().zip(&kernels).map(entry).collect()
}

/// Seconds for one row.
fn top_k(backend: Backend, k: usize) -> Report {
    let mut ways: Vec<_> =
        top_k::peers(k).into_iter().chain([top_k::workload(backend, k)]).collect();
    let per_row = fastest(&mut ways).into_iter().map(|seconds| seconds / top_k::ROWS as f64);
    per_row.zip(&ways).map(|(seconds, way)| (way.name, seconds.to_string())).collect()
}

/// One epoch over padded patches, from weights of values × filters.
fn epoch(
    backend: Backend,
    patches: &[f32],
    weights: &[f32],
    rule: (usize, f32),
) -> std::result::Result<Report, stmg_core::Error> {
    let weight = |value, filter| weights[value * SIZE.filters + filter];
    let mut stmg = learning::learner(backend, rule, weight);
    stmg.join = |first, second| _ = rayon::join(first, second);
    let (start, mut loss) = (Instant::now(), 0.0);
    for batch in patches[..PATCHES * STRIDE].chunks(SIZE.batch * STRIDE) {
        loss += stmg.step(batch, STRIDE)? / (PATCHES / SIZE.batch) as f32;
    }
    Ok(vec![("seconds", start.elapsed().as_secs_f64().to_string()), ("loss", loss.to_string())])
}
