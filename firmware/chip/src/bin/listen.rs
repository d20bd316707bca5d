//! Streams a sensor's samples through an int8 model that lies in flash.
#![no_std]
#![no_main]

use stmg_core::{Event, Int8Model, Stream};
use stmg_firmware::{Error, Host, constant, embedded, task};

const UNITS: usize = constant!("UNITS");

task!(listen);

/// The input is each channel's unit, and then blocks, each after its length. An empty one is a gap.
fn listen(host: &mut Host) -> Result<(), Error> {
    let model = Int8Model::parse(embedded!())?;
    let mut state = [0; constant!("STATE_BYTES")];
    let mut scratch = [0; constant!("SCRATCH_BYTES")];
    let mut block = [0_i16; constant!("BLOCK")];
    let mut stream = Stream::new(&model, &mut state)?;
    let (mut unit, mut length) = ([0.0], [0_u16]);
    for channel in 0..UNITS {
        assert!(host.read(&mut unit));
        stream.set_unit(channel, unit[0])?;
    }
    while host.read(&mut length) {
        let block = &mut block[..length[0].into()];
        if block.is_empty() {
            let event = host.count(|| stream.finish());
            event.iter().for_each(|event| report(host, event, stream.scores()));
            continue;
        }
        assert!(host.read(block));
        let mut samples = &*block;
        while let Some(event) = host.count(|| stream.next_event(&mut samples, &mut scratch))? {
            report(host, &event, stream.scores());
        }
    }
    host.write(stream.scores());
    Ok(())
}

fn report(host: &mut Host, event: &Event, scores: &[i32]) {
    host.write(&[event.class as u64, event.start, event.end]);
    host.write(scores);
}
