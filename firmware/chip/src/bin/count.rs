//! Counts the instructions of int8 models of any kind, which arrive one after the other.
#![no_std]
#![no_main]

use bytemuck::cast_slice_mut;
use stmg_core::{Image, Int8Model, Layout, Stream};
use stmg_firmware::{Error, Host, constant, task};

task!(count);

/// The input is the lengths of a file and of its sample, the two of them, and so on. The sample is
/// an image of bytes, or two hops' worth of floats. The output is the count so far after each.
fn count(host: &mut Host) -> Result<(), Error> {
    let (mut memory, mut lengths) = ([0_i32; constant!("WORDS")], [0_u32; 2]);
    while host.read(&mut lengths) {
        let [file_bytes, sample_bytes] = lengths.map(|length| length as usize);
        let (file, rest) = memory.split_at_mut(file_bytes.div_ceil(4));
        let (sample, rest) = rest.split_at_mut(sample_bytes.div_ceil(4));
        let file = &mut cast_slice_mut::<_, u8>(file)[..file_bytes];
        let sample = &mut cast_slice_mut::<_, u8>(sample)[..sample_bytes];
        assert!(host.read(file) && host.read(sample));
        let model = Int8Model::parse(file)?;
        let (scores, rest) = rest.split_at_mut(model.architecture().classes());
        let (scratch, state) = cast_slice_mut::<_, u8>(rest).split_at_mut(model.scratch_bytes());
        if model.signal().is_ok() {
            let mut stream = Stream::new(&model, state)?;
            let mut samples = &*cast_slice_mut::<_, f32>(sample);
            // The first hop has a whole window to fill.
            stream.push(&mut samples, scratch)?;
            assert!(host.count(|| stream.push(&mut samples, scratch))?.is_some());
        } else {
            let image = Image::new(&*sample, model.architecture().input(), Layout::Interleaved)?;
            match model.novelty_grid() {
                Some(_) => host.count(|| model.assess(image, scratch).map(drop))?,
                None => host.count(|| model.scores(image, scratch, scores))?,
            }
        }
        host.write(&[host.instructions()]);
    }
    Ok(())
}
