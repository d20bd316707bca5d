//! A watcher keeps its rate of false alarms, finds faults, and survives a power cut.

use stmg_core::{Error, Image, Layout, Model, Shape, Watcher, WatcherOptions};

use crate::support::{Poisoned, Random};

const SHAPE: Shape = Shape::new(1, 48, 2);

fn options() -> WatcherOptions {
    let mut options = WatcherOptions::new(SHAPE);
    (options.filter_samples, options.normal_samples, options.threshold_samples) = (40, 120, 200);
    options.false_alarms = 0.05;
    options
}

/// A hum of this period on two channels of very different units.
fn window(period: f64, random: &mut Random) -> Vec<f32> {
    let phase = random.between(0.0, 1.0);
    let value = |at: usize| {
        let wave = (((at / 2) as f64 / period + phase) * std::f64::consts::TAU).sin();
        let noisy = wave + random.between(-0.3, 0.3);
        [1000.0 + 50.0 * noisy, 0.01 * noisy][at % 2] as f32
    };
    (0..SHAPE.values()).map(value).collect()
}

fn image(values: &[f32]) -> Image<'_> {
    Image::new(values, SHAPE, Layout::Interleaved).unwrap()
}

#[test]
fn another_pitch_at_the_same_level_raises_alarms_and_the_usual_one_seldom() {
    let (options, random) = (options(), &mut Random(1));
    let mut storage = Poisoned::new(options.storage_bytes().unwrap(), 1);
    let mut watcher = Watcher::new(&options, &mut storage).unwrap();
    assert!(matches!(watcher.model(), Err(Error::OutOfOrder(_))));
    for _ in 0..watcher.samples_left() {
        assert_eq!(watcher.watch(image(&window(12.0, random))), Ok(None));
    }
    let mut alarms = |period| {
        let mut is_alarm =
            || watcher.watch(image(&window(period, random))).unwrap().unwrap().unknown;
        (0..400).filter(|_| is_alarm()).count()
    };
    let [usual, other] = [12.0, 6.0].map(&mut alarms);
    assert!((4..=45).contains(&usual) && other == 400, "{usual} and {other} of 400");

    let (sample, file) = (window(6.0, random), watcher.model().unwrap().to_vec());
    let model = Model::parse(&file).unwrap();
    let found = model.assess(image(&sample), &mut vec![0; model.scratch_bytes()]).unwrap();
    assert_eq!(watcher.watch(image(&sample)), Ok(Some(found)));
}

#[test]
fn power_cuts_and_refused_samples_change_nothing() {
    let (options, random) = (options(), &mut Random(2));
    let bytes = options.storage_bytes().unwrap();
    let mut storage = vec![0; bytes];
    let mut steady = Watcher::new(&options, &mut storage).unwrap();
    let mut saved = steady.save().to_vec();
    assert_eq!(Ok(saved.len()), options.state_bytes());
    for step in 0..steady.samples_left() as usize + 2 {
        let (sample, mut storage) = (window(12.0, random), Poisoned::new(bytes, step % 4));
        storage[..saved.len()].copy_from_slice(&saved);
        let mut cut = match step % 2 {
            0 => Watcher::resume(&options, &mut storage, &saved).unwrap(),
            _ => Watcher::resume_in_place(&options, &mut storage).unwrap(),
        };
        assert_eq!(cut.watch(image(&[f32::NAN; 96])), Err(Error::NotFinite));
        assert_eq!(cut.watch(image(&sample)), steady.watch(image(&sample)));
        saved = cut.save().to_vec();
    }
    assert_eq!(saved, steady.save());

    let mut other = options;
    other.seed = 1;
    assert!(matches!(Watcher::resume(&other, &mut storage, &saved), Err(Error::DamagedState(_))));
    saved[200] ^= 1;
    assert!(matches!(Watcher::resume(&options, &mut storage, &saved), Err(Error::DamagedState(_))));
}

#[test]
fn a_stream_that_never_moved_alarms_when_it_does() {
    let mut storage = vec![0; options().storage_bytes().unwrap()];
    let mut watcher = Watcher::new(&options(), &mut storage).unwrap();
    while watcher.watch(image(&[0.0; 96])).unwrap().is_none() {}
    assert!(!watcher.watch(image(&[0.0; 96])).unwrap().unwrap().unknown);
    assert!(watcher.watch(image(&window(12.0, &mut Random(3)))).unwrap().unwrap().unknown);
}
