//! `cargo bench`: each kernel on each back end. An element of throughput is a multiply-add.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use stmg_benches::{Workload, chip, conv_pool, learning, peak, sparse_filtering, top_k};
use stmg_core::Backend;

fn bench(criterion: &mut Criterion, group: &str, id: &str, mut workload: Workload) {
    let mut group = criterion.benchmark_group(group);
    group.sampling_mode(SamplingMode::Flat);
    if workload.multiply_adds > 0 {
        group.throughput(Throughput::Elements(workload.multiply_adds));
    }
    group.bench_function(BenchmarkId::from_parameter(id), |bencher| {
        bencher.iter_custom(|runs| (0..runs).map(|_| (workload.run)()).sum());
    });
}

fn main() {
    let criterion = &mut Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    for backend in Backend::available() {
        let kernels = peak::workloads(backend).into_iter().chain(learning::workloads(backend));
        let models = conv_pool::workloads(backend).into_iter().chain(chip::int8(backend));
        for workload in kernels.chain(models).chain([sparse_filtering::workload(backend)]) {
            bench(criterion, workload.name, backend.name(), workload);
        }
    }
    for workload in chip::inputs() {
        bench(criterion, workload.name, "any", workload);
    }
    for k in [4, 320] {
        let group = format!("top-{k} of {} rows", top_k::ROWS);
        for backend in Backend::available() {
            bench(criterion, &group, backend.name(), top_k::workload(backend, k));
        }
        top_k::peers(k).into_iter().for_each(|peer| bench(criterion, &group, peer.name, peer));
    }
    criterion.final_summary();
}
