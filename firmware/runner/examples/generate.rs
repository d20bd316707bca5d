//! Writes noisy stripes in four directions, to try the tasks with no real data: `generate DIR`.
//!
//! `train.bin` and `test.bin` are in the format of CIFAR-10. The NPY files are for the `learn` task.

use std::f32::consts::{FRAC_PI_4, TAU};
use std::path::PathBuf;
use std::{env, fs, io};

use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

const CLASSES: u8 = 4;

fn main() -> Result<(), Box<dyn std::error::Error>> {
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
    Ok(())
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
