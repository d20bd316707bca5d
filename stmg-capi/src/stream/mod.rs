//! Running a model on a stream of samples.

mod listener;
mod records;

use listener::{Advance, Listener, Samples, Until, advance_of, either};
use records::{CResult, CSamples, CSignal, CSmoothing};
use stmg_core::internal::signal::read_signal;
use stmg_core::{Adapter, Int8Model, Model, Stream};

use crate::adapter::CAdapter;
use crate::arguments::{Arguments, Region, copy_of, guarded};
use crate::handle::{Handle, Opaque};
use crate::image::{F32, I16};
use crate::model::{CModel, View};
use crate::status::{Result, Status};

type CStream = Handle<Opened>;

struct Opened {
    listener: Listener,
    advance: Advance,
    /// The handle of its model or its adapter.
    owner: *const (),
    /// It was given values at the start, so that no call has to do that again.
    scratch: *mut [u8],
}

impl Opaque for Opened {
    type Struct = [u64; 80];
    const TAG: usize = u32::from_le_bytes(*b"strm") as usize;
}

fn describe(view: &View) -> Result<CSignal> {
    let file = &view.file()?;
    let (signal, classes) = (read_signal(file)?.0, file.header.architecture.classes());
    let state_bytes = match view {
        View::F32(_) => Stream::<Model>::state_bytes,
        View::Int8(_) => Stream::<Int8Model>::state_bytes,
    };
    Ok(CSignal {
        rate: signal.rate,
        channels: signal.channels,
        span_samples: signal.span_samples(),
        hop_samples: signal.hop_samples(),
        state_bytes: state_bytes(&signal, classes),
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_describe_signal(model: *const CModel, signal: *mut CSignal) -> Status {
    // SAFETY: the header's contract.
    guarded(|arguments| unsafe {
        let (model, signal) = (Handle::get(model, arguments)?, arguments.out(signal)?);
        signal.write(describe(model)?);
        Ok(())
    })
}

/// Exports a function that starts a stream on one precision of model.
macro_rules! start {
    ($name:ident, $precision:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            stream: *mut CStream,
            model: *const CModel,
            state: *mut u8,
            state_bytes: usize,
            scratch: *mut u8,
            scratch_bytes: usize,
        ) -> Status {
            // SAFETY: the header's contract, by which all three outlive the stream.
            unsafe {
                Handle::open(stream, (state, state_bytes), |arguments| {
                    let view = Handle::get(model, arguments)?;
                    let View::$precision(own) = view else { return Err(Status::Precision) };
                    let memory = arguments.buffer(state, state_bytes)?;
                    let scratch = prepared(arguments, (scratch, scratch_bytes), own.scratch_bytes)?;
                    let memory = memory.zeroed(describe(view)?.state_bytes);
                    Ok(Opened {
                        listener: Listener::$precision(Stream::new(own, memory)?),
                        advance: advance_of!($precision),
                        owner: model.cast(),
                        scratch,
                    })
                })
            }
        }
    };
}

start!(stmg_f32_stream_start, F32);
start!(stmg_int8_stream_start, Int8);

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_adapter_stream_start(
    stream: *mut CStream,
    adapter: *mut CAdapter,
    state: *mut u8,
    state_bytes: usize,
    scratch: *mut u8,
    scratch_bytes: usize,
) -> Status {
    // SAFETY: the header's contract, by which all three outlive the stream.
    unsafe {
        Handle::open(stream, (state, state_bytes), |arguments| {
            let own = Handle::get(adapter, arguments)?;
            let needed = Stream::<Adapter>::state_bytes(&own.model().signal()?, own.classes());
            let memory = arguments.buffer(state, state_bytes)?.zeroed(needed);
            Ok(Opened {
                scratch: prepared(
                    arguments,
                    (scratch, scratch_bytes),
                    own.model().scratch_bytes(),
                )?,
                listener: Listener::Adapted(Stream::new(own, memory)?),
                advance: advance_of!(Adapted),
                owner: adapter.cast_const().cast(),
            })
        })
    }
}

/// The `needed` bytes of a stream's scratch, with values.
///
/// # Safety
/// The scratch keeps the header's contract.
unsafe fn prepared(
    arguments: &mut Arguments,
    (scratch, bytes): (*mut u8, usize),
    needed: usize,
) -> Result<*mut [u8]> {
    // SAFETY: the caller's promise is passed on.
    if unsafe { arguments.buffer(scratch, bytes) }?.zeroed(needed).len() < needed {
        return Err(Status::Storage);
    }
    Ok(core::ptr::slice_from_raw_parts_mut(scratch, needed))
}

/// Runs `body` on an open stream whose model is still open.
///
/// # Safety
/// `stream` keeps the header's contract.
unsafe fn with(
    stream: *mut CStream,
    body: impl FnOnce(&mut Opened, &mut Arguments) -> Result,
) -> Status {
    guarded(|arguments| {
        // SAFETY: the caller's promise is passed on.
        let opened = unsafe { Handle::get_mut(stream, arguments) }?;
        // SAFETY: by the same promise, the owner is still in its place.
        unsafe {
            match opened.listener {
                Listener::Adapted(_) => CAdapter::get(opened.owner.cast(), arguments).map(drop),
                _ => CModel::get(opened.owner.cast(), arguments).map(drop),
            }
        }?;
        body(opened, arguments)
    })
}

/// Moves `samples` past what was taken, even after an error. Gives the window and the event.
///
/// # Safety
/// `samples` and the stream's scratch keep the header's contract.
unsafe fn advance(
    opened: &mut Opened,
    arguments: &mut Arguments,
    samples: *mut CSamples,
    until: Until,
) -> Result<[CResult; 2]> {
    // SAFETY: the caller's promise is passed on.
    let place = unsafe { arguments.out(samples) }?;
    // SAFETY: as above: the caller has filled the struct.
    let CSamples { values, count, value_type } = unsafe { place.assume_init() };
    // SAFETY: as above.
    let mut rest = unsafe {
        match value_type {
            I16 => Samples::I16(arguments.slice(values.cast(), count)?),
            F32 => Samples::F32(arguments.slice(values.cast(), count)?),
            _ => return Err(Status::Argument),
        }
    };
    arguments.claim(Region::of(opened.scratch.cast::<u8>(), opened.scratch.len())?, true)?;
    // SAFETY: the scratch has had values since the start, and overlaps no other argument.
    let scratch = unsafe { &mut *opened.scratch };
    let found = (opened.advance)(&mut opened.listener, &mut rest, scratch, until);
    let (left, size) = match rest {
        Samples::I16(rest) => (rest.len(), size_of::<i16>()),
        Samples::F32(rest) => (rest.len(), size_of::<f32>()),
    };
    let values = values.wrapping_byte_add((count - left) * size);
    place.write(CSamples { values, count: left, value_type });
    found.map(|(hop, event)| [CResult::of_hop(hop), CResult::of_event(event)])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_stream_push(
    stream: *mut CStream,
    samples: *mut CSamples,
    window: *mut CResult,
    event: *mut CResult,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        with(stream, |opened, arguments| {
            let window = arguments.out(window)?.write(CResult::NONE);
            let event = arguments.out(event)?.write(CResult::NONE);
            [*window, *event] = advance(opened, arguments, samples, Until::Hop)?;
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_stream_next_event(
    stream: *mut CStream,
    samples: *mut CSamples,
    event: *mut CResult,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        with(stream, |opened, arguments| {
            let event = arguments.out(event)?.write(CResult::NONE);
            [_, *event] = advance(opened, arguments, samples, Until::Event)?;
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_stream_extract(
    stream: *mut CStream,
    samples: *mut CSamples,
    features: *mut f32,
    count: usize,
    found: *mut u32,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        with(stream, |opened, arguments| {
            let found = arguments.out(found)?.write(0);
            let features = arguments.buffer(features, count)?.zeroed(count);
            advance(opened, arguments, samples, Until::Features(features, found)).map(drop)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_stream_finish(stream: *mut CStream, event: *mut CResult) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        with(stream, |opened, arguments| {
            let event = arguments.out(event)?;
            event.write(CResult::of_event(either!(&mut opened.listener, |it| it.finish())));
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_stream_set_unit(
    stream: *mut CStream,
    channel: usize,
    unit: f32,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        with(stream, |opened, _| {
            either!(&mut opened.listener, |it| it.set_unit(channel, unit)).map_err(Status::from)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_stream_smoothing(stream: *mut CStream, out: *mut CSmoothing) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        with(stream, |opened, arguments| {
            arguments.out(out)?.write(either!(&opened.listener, |it| it.smoothing()).into());
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn stmg_stream_set_smoothing(
    stream: *mut CStream,
    smoothing: *const CSmoothing,
) -> Status {
    // SAFETY: the header's contract.
    unsafe {
        let smoothing = copy_of(smoothing);
        with(stream, |opened, _| {
            Ok(either!(&mut opened.listener, |it| it
                .set_smoothing(smoothing?.over(it.smoothing())))?)
        })
    }
}
