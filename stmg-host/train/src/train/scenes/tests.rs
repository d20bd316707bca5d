use rand::Rng;
use stmg_core::Shape;

use super::Scenes;
use crate::base::random::{Random, stream};
use crate::train::Pictures;
use stmg_data::{Images, Pixels};

const SIDE: usize = 24;
const PICTURE: Shape = Shape::new(SIDE, SIDE, 1);

fn find(shape: Shape, samples: &[Vec<f32>], classes: usize, groups: Option<&[u32]>) -> Scenes {
    let images = Images::new(shape, Pixels::F32(samples.concat())).unwrap();
    let labels: Vec<_> =
        (0..samples.len()).map(|at| (at * classes / samples.len()) as u32).collect();
    Scenes::find(&Pictures::new([&images]), Some(&labels), groups)
}

fn noise(count: usize, random: &mut Random) -> Vec<f32> {
    (0..count).map(|_| random.random()).collect()
}

fn retake(scene: &[f32], gain: f32, grain: f32, random: &mut Random) -> Vec<f32> {
    scene.iter().map(|value| gain * value + grain * random.random::<f32>()).collect()
}

#[test]
fn other_exposures_are_one_scene_among_thousands() {
    let random = &mut stream(0, "test");
    let scenes: Vec<_> = (0..700).map(|_| noise(PICTURE.values(), random)).collect();
    let shots = [0.5, 1.0, 2.0].iter().flat_map(|&gain| scenes.iter().map(move |s| (s, gain)));
    let samples: Vec<_> = shots.map(|(scene, gain)| retake(scene, gain, 0.1, random)).collect();
    let found = find(PICTURE, &samples, 1, None);
    assert!((700..710).contains(&found.count()), "{}", found.count());
    assert!(found.members().iter().all(|all| all.iter().all(|at| at % 700 == all[0] % 700)));
}

#[test]
fn a_flipped_or_turned_copy_is_no_new_scene() {
    let random = &mut stream(1, "test");
    let mut samples: Vec<_> = (0..10).map(|_| noise(PICTURE.values(), random)).collect();
    samples.push(samples[0].iter().rev().copied().collect());
    samples.push((0..SIDE * SIDE).map(|at| samples[1][at % SIDE * SIDE + at / SIDE]).collect());
    assert_eq!(find(PICTURE, &samples, 1, None).indices()[9..], [9, 0, 1]);
}

#[test]
fn a_periodic_pattern_does_not_chain_its_class_together() {
    let random = &mut stream(2, "test");
    let stripes = |at: usize| {
        let (phase, step) = (random.random_range(0.0..7.0), if at < 100 { 1 } else { SIDE });
        let wave: Vec<_> =
            (0..SIDE * SIDE).map(|at| (0.9 * (at / step % SIDE) as f32 + phase).sin()).collect();
        retake(&wave, 1.0, 1.1, random)
    };
    let found = find(PICTURE, &Vec::from_iter((0..200).map(stripes)), 2, None);
    assert!(found.count() > 150 && found.cut_classes.is_empty(), "{found:?}");
}

#[test]
fn a_class_of_one_scene_is_cut_and_named_but_one_of_two_is_not() {
    let random = &mut stream(3, "test");
    let scenes = [(); 3].map(|()| noise(PICTURE.values(), random));
    let shot = |at: usize| retake(&scenes[(at / 15).saturating_sub(1)], 1.0, 0.05, random);
    let found = find(PICTURE, &Vec::from_iter((0..60).map(shot)), 2, None);
    assert_eq!(found.cut_classes, [0]);
    assert!(found.among(&Vec::from_iter(0..30)).count() >= 5);
    assert_eq!(found.among(&Vec::from_iter(30..60)).count(), 2);
}

#[test]
fn overlapping_windows_make_one_scene_of_each_recording() {
    let random = &mut stream(4, "test");
    let recordings: Vec<_> = (0..6).map(|_| noise(3 * 32 * 11, random)).collect();
    let windows = recordings.iter().flat_map(|all| all.windows(3 * 64).step_by(3 * 32));
    let samples: Vec<_> = windows.map(Vec::from).collect();
    for shape in [Shape::new(64, 3, 1), Shape::new(1, 1, 192)] {
        let found = find(shape, &samples, 2, None);
        assert!(found.indices().iter().zip(0..).all(|(&scene, at)| scene == at / 10), "{found:?}");
        let lone = find(shape, &samples, 6, None);
        assert_eq!((lone.count(), lone.cut_classes.len()), (30, 6));
    }
}

#[test]
fn overlapping_crops_make_one_scene_of_each_picture() {
    let random = &mut stream(7, "test");
    let pictures: Vec<_> = (0..8).map(|_| noise(30 * 30, random)).collect();
    let crop = |at: usize| {
        let rows = pictures[at / 3].chunks(30).skip(at % 3).take(SIDE);
        rows.flat_map(|row| &row[at % 3 * 2..][..SIDE]).copied().collect()
    };
    let found = find(PICTURE, &Vec::from_iter((0..24).map(crop)), 2, None);
    assert!(found.indices().iter().zip(0..).all(|(&scene, at)| scene == at / 3), "{found:?}");
}

#[test]
fn repeated_rows_are_duplicates_unless_chance_repeats_them() {
    let (random, shape) = (&mut stream(5, "test"), Shape::new(1, 1, 3));
    let rows: Vec<_> = (0..100).map(|_| noise(3, random)).collect();
    assert_eq!(find(shape, &rows, 2, None).count(), 100);
    let thrice: Vec<_> = (0..300).map(|at| rows[at / 3].clone()).collect();
    assert_eq!(find(shape, &thrice, 2, None).count(), 100);
    let switches: Vec<_> = rows.iter().map(|row| row.iter().map(|x| x.round()).collect()).collect();
    assert_eq!(find(shape, &switches, 2, None).count(), 100);

    let spectra: Vec<_> = (0..40).map(|_| noise(500, random)).collect();
    let retaken: Vec<_> = (0..120).map(|at| retake(&spectra[at / 3], 1.0, 0.05, random)).collect();
    assert_eq!(find(Shape::new(1, 1, 500), &retaken, 2, None).count(), 40);
}

#[test]
fn groups_join_look_alikes_and_stay_whole_in_even_folds() {
    let random = &mut stream(6, "test");
    let mut samples: Vec<_> = (0..120).map(|_| noise(PICTURE.values(), random)).collect();
    samples[1] = samples[0].clone();
    let groups: Vec<_> = (0..120).map(|at| at % 20).collect();
    let found = find(PICTURE, &samples, 2, Some(&groups));
    assert_eq!((found.count(), found.indices()[21]), (19, 0));

    let labels: Vec<_> = (0..120).map(|at| at / 60).collect();
    let mut folds = found.folds(Some(&labels), 5, random);
    assert!(folds.iter().all(|fold| fold.len() == 24));
    assert_eq!(folds.iter().map(|fold| found.among(fold).count()).sum::<usize>(), 19);
    folds.iter_mut().for_each(|fold| fold.retain(|&at| at < 60));
    assert!(folds.iter().all(|fold| fold.len() == 12));
    assert_eq!(found.held_out(Some(&labels), 0.1, random).len(), 12);

    let two = Scenes::of_groups(&[0, 1, 0, 1], Some(&[0, 0, 1, 1]));
    assert_eq!((two.folds(None, 5, random).len(), two.held_out(None, 0.1, random).len()), (2, 2));
}

#[test]
fn a_shaken_or_noisy_burst_is_one_scene() {
    const WIDE: usize = SIDE + 4;
    let random = &mut stream(7, "test");
    let scenes: Vec<_> = (0..24).map(|_| noise(WIDE * WIDE, random)).collect();
    let shot = |at: usize| {
        let corner = random.random_range(0..4) * WIDE + random.random_range(0..4);
        let rows = scenes[at / 4][corner..].chunks(WIDE).take(SIDE);
        retake(&Vec::from_iter(rows.flat_map(|row| &row[..SIDE]).copied()), 1.0, 0.5, random)
    };
    let found = find(PICTURE, &Vec::from_iter((0..96).map(shot)), 2, None);
    assert_eq!(found.indices(), Vec::from_iter((0..96).map(|at| at / 4)));
}

#[test]
fn smooth_series_are_no_copies_unless_they_were_measured_again() {
    let (random, shape) = (&mut stream(9, "test"), Shape::new(200, 1, 1));
    let mut curve = |_| {
        let [gain, ripple] = [0.8..1.2, -0.3..0.3].map(|range| random.random_range(range));
        let value = |t: f32| gain * (3.0 * t).sin() + ripple * (14.0 * t).cos();
        retake(&Vec::from_iter((0..200).map(|at| value(at as f32 / 200.0))), 1.0, 0.02, random)
    };
    let curves = Vec::from_iter((0..60).map(&mut curve));
    assert_eq!(find(shape, &curves, 2, None).count(), 60);
    let images = Images::new(shape, Pixels::F32(curves.concat())).unwrap();
    assert_eq!(super::near_duplicates(&Pictures::new([&images]), &[0; 60], 30), [0; 0]);
    let again = Vec::from_iter((0..180).map(|at| retake(&curves[at / 3], 1.1, 0.001, random)));
    assert_eq!(find(shape, &again, 2, None).count(), 60);
}

#[test]
fn short_rows_that_were_measured_again_are_one_scene() {
    let random = &mut stream(8, "test");
    let rows: Vec<_> = (0..200).map(|_| noise(3, random)).collect();
    assert_eq!(find(Shape::new(1, 1, 3), &rows, 2, None).count(), 200);
    let again: Vec<_> = (0..200).map(|at| retake(&rows[at / 5], 1.0, 0.003, random)).collect();
    assert_eq!(find(Shape::new(1, 1, 3), &again, 2, None).count(), 40);
}
