//! Runs int8 models of any shape, which arrive one after the other.
#![no_std]
#![no_main]

use bytemuck::cast_slice_mut;
use stmg_core::{Image, Int8Model, Layout};
use stmg_firmware::{Error, Host, constant, task};

task!(generated);

/// The input is a file's length, the file and an image, and so on. The output is each one's features
/// and scores.
fn generated(host: &mut Host) -> Result<(), Error> {
    let (mut memory, mut length) = ([0_i32; constant!("WORDS")], [0_u32]);
    let mut offset = 0;
    while host.read(&mut length) {
        // A file may have any alignment.
        offset = (offset + 1) % 4;
        let (file, rest) = memory.split_at_mut(length[0] as usize / 4 + 2);
        let file = &mut cast_slice_mut(file)[offset..][..length[0] as usize];
        assert!(host.read(file));
        // Borrowed, so that the stack holds the model's view once.
        let parsed = Int8Model::parse(file);
        let model = parsed.as_ref().map_err(Clone::clone)?;
        let architecture = model.architecture();
        let (scores, rest) = rest.split_at_mut(architecture.classes());
        let (features, rest) = cast_slice_mut::<_, i16>(rest).split_at_mut(architecture.features());
        let (pixels, scratch) =
            cast_slice_mut::<_, u8>(rest).split_at_mut(architecture.input().values());
        assert!(host.read(pixels));
        let image = Image::new(&*pixels, architecture.input(), Layout::Interleaved)?;
        model.features(image, scratch, features)?;
        host.write(features);
        if !scores.is_empty() {
            host.count(|| model.scores(image, scratch, scores))?;
            host.write(scores);
        }
    }
    Ok(())
}
