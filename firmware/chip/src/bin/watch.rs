//! Watches a normal stream until it knows what is normal, and then scores what follows.
#![no_std]
#![no_main]

use stmg_core::{Image, Layout, Shape, Watcher, WatcherOptions};
use stmg_firmware::{Error, Host, constant, task};

const OPTIONS: WatcherOptions = {
    let input = Shape::new(constant!("HEIGHT"), constant!("WIDTH"), constant!("CHANNELS"));
    let mut options = WatcherOptions::new(input);
    options.filters = constant!("FILTERS");
    options.filter_samples = constant!("FILTER_SAMPLES") as u32;
    options.normal_samples = constant!("NORMAL_SAMPLES") as u32;
    options.threshold_samples = constant!("THRESHOLD_SAMPLES") as u32;
    options.false_alarms = f32::from_bits(constant!("FALSE_ALARM_BITS") as u32);
    options
};
/// The runner has checked the options. Without it, `Watcher::new` refuses them.
const STORAGE_BYTES: usize = if let Ok(bytes) = OPTIONS.storage_bytes() { bytes } else { 0 };

task!(watch);

/// The input is samples of floats. The output is the novelty of each that it did not learn from.
fn watch(host: &mut Host) -> Result<(), Error> {
    let mut storage = [0; STORAGE_BYTES];
    let mut sample = [0.0_f32; OPTIONS.input.values()];
    let mut watcher = Watcher::new(&OPTIONS, &mut storage)?;
    while host.read(&mut sample) {
        let image = Image::new(&sample[..], OPTIONS.input, Layout::Interleaved)?;
        if let Some(found) = host.count(|| watcher.watch(image))? {
            host.write(&[found.novelty]);
        }
    }
    host.write(watcher.model()?);
    Ok(())
}
