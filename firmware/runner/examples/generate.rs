//! Writes noisy stripes in four directions, to try the tasks with no real data: `generate DIR`.
//!
//! `train.bin` and `test.bin` are in the format of CIFAR-10. The NPY files are for the `learn` task.
//! `sounds/` and `logs/` have tones of two pitches to train on, and `sound.wav` and `log.csv` a run
//! of them for the `listen` task. `faults/` is for the `watch` task.

use std::error::Error;
use std::f32::consts::{FRAC_PI_4, TAU};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use bytemuck::cast_slice;
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

const CLASSES: u8 = 4;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("usage: generate DIR")?);
    fs::create_dir_all(&folder)?;
    let mut state = 1_u32;
    let mut random = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state as f32 / u32::MAX as f32
    };
    for (split, count) in [("train", 200), ("test", 20)] {
        let labels: Vec<u8> = (0..CLASSES).cycle().take(count).collect();
        let (mut records, mut floats) = (Vec::new(), Vec::new());
        for &label in &labels {
            records.push(label);
            records.extend(stripes(label, [32, 3], &mut random).map(|x| (128.0 + 40.0 * x) as u8));
            floats.extend(stripes(label, [16, 1], &mut random));
        }
        fs::write(folder.join(format!("{split}.bin")), records)?;
        fs::write(folder.join(format!("{split}_x.npy")), npy(&[count as u64, 16, 16], floats)?)?;
        fs::write(folder.join(format!("{split}_y.npy")), npy(&[count as u64], labels)?)?;
    }
    write_signals(&folder, &mut random)?;
    write_faults(&folder.join("faults"), &mut random)
}

/// Stripes of one direction are normal. Three in four of the test's are turned from it.
fn write_faults(folder: &Path, random: &mut impl FnMut() -> f32) -> Result<(), Box<dyn Error>> {
    fs::create_dir_all(folder)?;
    let turned: Vec<u8> = (0..CLASSES).cycle().take(400).collect();
    for (split, labels) in [("train", vec![0; 600]), ("test", turned)] {
        let (count, mut floats) = (labels.len() as u64, Vec::new());
        labels.iter().for_each(|&label| floats.extend(stripes(label, [16, 1], random)));
        fs::write(folder.join(format!("{split}_x.npy")), npy(&[count, 16, 16], floats)?)?;
        fs::write(folder.join(format!("{split}_y.npy")), npy(&[count], labels)?)?;
    }
    Ok(())
}

fn write_signals(folder: &Path, random: &mut impl FnMut() -> f32) -> Result<(), Box<dyn Error>> {
    let (mut sound, mut log) = (Vec::new(), Vec::new());
    for take in 0..24 {
        let (class, pitch) = [("low", 0.4), ("high", 1.3)][take % 2];
        let mut noisy = |loudness: f32, at: usize| {
            (loudness * (pitch * at as f32).sin() + 60.0 * (random() - 0.5)) as i16
        };
        // A word fades in and out, with silence around it.
        let swell = |at: usize| (1.0 - (at as f32 / 1000.0 - 1.5).abs()).max(0.0);
        let word: Vec<_> = (0..3000).map(|at| noisy(9000.0 * swell(at), at)).collect();
        let rows: Vec<_> = (0..2 * 300).map(|at| noisy(500.0, at / 2)).collect();
        for (kind, file) in [("sounds/{}.wav", wav(&word)), ("logs/{}.csv", csv(&rows))] {
            let path = folder.join(kind.replace("{}", &format!("{class}/{take}")));
            fs::create_dir_all(path.parent().ok_or("a file has a folder")?)?;
            fs::write(path, file)?;
        }
        if take < 4 {
            sound.extend(word.into_iter().chain((0..4000).map(|at| noisy(0.0, at))));
            log.extend(rows);
        }
    }
    fs::write(folder.join("sound.wav"), wav(&sound))?;
    Ok(fs::write(folder.join("log.csv"), csv(&log))?)
}

/// One channel of 16 bits at 8 kHz.
fn wav(samples: &[i16]) -> Vec<u8> {
    let (tag, bytes) = (u32::from_le_bytes, 2 * samples.len() as u32);
    let riff = [tag(*b"RIFF"), 36 + bytes, tag(*b"WAVE")];
    let format = [tag(*b"fmt "), 16, 1 << 16 | 1, 8000, 16_000, 16 << 16 | 2, tag(*b"data"), bytes];
    [cast_slice(&riff), cast_slice(&format), cast_slice(samples)].concat()
}

/// Two channels at 50 Hz.
fn csv(samples: &[i16]) -> Vec<u8> {
    let rows = samples.chunks(2).enumerate();
    let rows = rows.map(|(at, row)| format!("{:.2},{},{}\n", at as f32 / 50.0, row[0], row[1]));
    format!("time,x,y\n{}", rows.collect::<String>()).into_bytes()
}

/// Square planes of values from −3 to 3.
fn stripes(
    label: u8,
    [side, planes]: [usize; 2],
    random: &mut impl FnMut() -> f32,
) -> impl Iterator<Item = f32> {
    let ((sin, cos), phase) = ((f32::from(label) * FRAC_PI_4).sin_cos(), TAU * random());
    (0..planes * side * side).map(move |at| {
        let (y, x) = ((at / side % side) as f32, (at % side) as f32);
        (y * sin + x * cos + phase).sin() + 4.0 * random() - 2.0
    })
}

fn npy<T: AutoSerialize>(shape: &[u64], values: Vec<T>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let options = WriteOptions::new().default_dtype().shape(shape);
    let mut writer = options.writer(&mut bytes).begin_nd()?;
    writer.extend(values)?;
    writer.finish()?;
    Ok(bytes)
}
