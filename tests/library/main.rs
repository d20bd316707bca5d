//! `export --format library` against the core, bit for bit.
//!
//! Tests that need more than this machine's C compiler are ignored: `tests/library/run` fetches
//! their tools and runs them. `STMG_CASES=N` takes N times as many models.
#![cfg(unix)]

mod cases;
mod folders;
mod models;
mod targets;

use cases::{Case, cases, jobs, pooled};
use models::Kind;
use rayon::prelude::*;
use stmg_core::Int8Model;
use stmg_core::internal::MAX_STAGES;
use targets::{Target, command, run, sources};

/// Checks so many models of each kind that suit the target, after those that other targets take.
fn check(target: Target, skipped: usize, counts: [usize; 4], suits: fn(&Int8Model) -> bool) {
    let kinds = [Kind::Bytes, Kind::Floats, Kind::Motion, Kind::Sound].into_iter().zip(counts);
    let suits = |case: &Case| suits(&Int8Model::parse(&case.file).unwrap());
    let own = |(kind, count)| cases(kind).filter(suits).skip(skipped).take(times() * count);
    check_cases(target, &Vec::from_iter(kinds.flat_map(own)));
}

fn check_cases(target: Target, cases: &[Case]) {
    // It stays if a case fails.
    let work = tempfile::tempdir().unwrap().keep();
    cases.par_iter().for_each(|case| target.check(&case.write(&work)));
    std::fs::remove_dir_all(work).unwrap();
}

/// Builds all of a library's sources, for some models of each kind.
fn check_flash(compiler: &str) {
    let work = tempfile::tempdir().unwrap();
    let kinds = [Kind::Bytes, Kind::Floats, Kind::Motion, Kind::Sound];
    let own = kinds.into_iter().flat_map(|kind| cases(kind).take(2 * times()));
    let own = own.chain([pooled(MAX_STAGES, false)]).chain(jobs());
    let sizes = |case: &Case| {
        let folder = work.path().join(&case.name);
        let most = case.most_flash(&folder);
        let mut build = command(&format!("{compiler} -Os -r -nostdlib -I src -o all.o"), &folder);
        run(build.args(sources(&folder)).arg("-lgcc"));
        let sizes = run(&mut command("size all.o", &folder));
        let sizes = sizes.split_whitespace().filter_map(|word| word.parse::<usize>().ok());
        let built: usize = sizes.take(2).sum();
        (case.name.clone(), built, most)
    };
    let all: Vec<_> = Vec::from_iter(own).par_iter().map(sizes).collect();
    assert!(all.iter().all(|(_, built, most)| built <= most), "{all:?}");
    // Nor may the bound waste much of a budget.
    let shares = all.iter().map(|&(_, built, most)| built as f64 / most as f64);
    assert!(shares.sum::<f64>() >= 0.7 * all.len() as f64, "{all:?}");
}

fn times() -> usize {
    std::env::var("STMG_CASES").map_or(1, |text| text.parse().unwrap())
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_built_library_takes_no_more_flash_than_a_budget_counts() {
    check_flash("gcc -fno-asynchronous-unwind-tables -fno-stack-protector -fcf-protection=none");
}

#[test]
fn c_under_the_sanitisers_matches_the_core() {
    check(targets::SANITISED, 0, [12, 4, 3, 4], |_| true);
}

/// These gather their patches again after they have measured the lengths.
#[test]
fn wide_stages_with_contrast_and_unit_length_match_the_core() {
    check(targets::SANITISED, 0, [2, 0, 0, 0], |model| {
        let first = model.architecture().stages()[0];
        first.unit_length && first.contrast_epsilon.is_some() && first.filters > 16
    });
}

#[test]
fn events_that_depend_on_novelty_match_the_core() {
    check(targets::SANITISED, 0, [0, 0, 0, 2], |model| {
        model.architecture().classes() == 0 && model.novelty_grid().is_some()
    });
    check(targets::SANITISED, 0, [0, 0, 2, 0], |model| {
        model.architecture().classes() > 1 && model.novelty_grid().is_some()
    });
}

#[test]
fn brief_events_match_the_core() {
    check(targets::SANITISED, 0, [0, 0, 2, 1], |model| {
        let mut state = vec![0; 1 << 16];
        stmg_core::Stream::new(model, &mut state).is_ok_and(|it| it.smoothing().pause > 0)
    });
}

#[test]
fn hidden_heads_match_the_core() {
    check(targets::SANITISED, 0, [4, 0, 0, 0], |model| model.hidden_head().is_some());
    check(targets::SANITISED, 0, [1, 0, 0, 0], |model| {
        let head = model.hidden_head().map(|head| head.layout(model.architecture()));
        let has_places = head.and_then(|it| it.layers().nth(1)).is_some_and(|it| it.places() > 1);
        has_places && model.architecture().has_levels()
    });
}

#[test]
fn a_pooled_head_of_the_most_stages_matches_the_core() {
    check_cases(targets::SANITISED, &[pooled(MAX_STAGES, false)]);
}

#[test]
fn objects_values_and_painted_heads_match_the_core() {
    check_cases(targets::SANITISED, &jobs());
    check(targets::SANITISED, 0, [1, 1, 0, 0], |model| {
        model.novelty_head().is_some_and(|it| it.layout().is_painted)
            && model.architecture().has_levels()
    });
}

#[test]
fn optimised_cpp_matches_the_core() {
    check(targets::CPP, 4, [1, 1, 1, 1], |_| true);
}

#[test]
#[ignore = "needs the Arm compiler and QEMU"]
fn a_cortex_m4_matches_the_core() {
    check(targets::M4, 1, [3, 2, 1, 1], |_| true);
    check(targets::M4, 0, [1, 0, 0, 0], |model| model.hidden_head().is_some());
    check_cases(targets::M4, &[pooled(5, false), pooled(4, true)]);
    check_cases(targets::M4, &jobs());
    check(targets::GUARDED_M4, 0, [1, 0, 0, 0], |_| true);
    check_flash("arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -ffreestanding");
}

#[test]
#[ignore = "needs the Arm compiler and QEMU"]
fn a_cortex_m55_matches_the_core() {
    check(targets::M55, 2, [3, 1, 0, 0], |_| true);
    check(targets::M55, 1, [1, 0, 0, 0], |model| model.hidden_head().is_some());
}

#[test]
#[ignore = "needs the Arm compiler and QEMU"]
fn a_cortex_m0_matches_the_core() {
    check(targets::M0, 3, [1, 1, 0, 1], |_| true);
}

#[test]
#[ignore = "needs the RISC-V compiler and QEMU"]
fn an_rv32_core_matches_the_core() {
    check(targets::RV32, 4, [2, 1, 0, 0], |_| true);
    check_cases(targets::RV32, &[pooled(5, false)]);
}

#[test]
#[ignore = "needs the AVR compiler and simavr"]
fn an_avr_matches_the_core() {
    check(Target::Avr, 0, [2, 1, 1, 1], |model| {
        let architecture = model.architecture();
        architecture.input().values() <= 300
            && architecture.features() <= 300
            && model.scratch_bytes() <= 6000
    });
}
