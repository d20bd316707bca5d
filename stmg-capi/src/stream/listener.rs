//! A stream of either precision.

use stmg_core::internal::Checked;
use stmg_core::{Error, Event, Hop, Int8Model, Model, Reading, Scorer, Stream};

use crate::status::{Result, Status};

/// The samples that are still to be taken.
pub(super) enum Samples<'a> {
    I16(&'a [i16]),
    F32(&'a [f32]),
}

/// How far one call goes.
#[derive(Clone, Copy)]
pub(super) enum Until {
    Hop,
    Event,
}

type Found = (Option<Hop>, Option<Event>);

/// Runs the model. As a pointer that only one precision's `start` names, it lets the linker drop
/// the other's kernels.
pub(super) type Advance = fn(&mut Listener, &mut Samples, &mut [u8], Until) -> Result<Found>;

pub(super) enum Listener {
    F32(Stream<'static, Checked<'static, Model<'static>>>),
    Int8(Stream<'static, Checked<'static, Int8Model<'static>>>),
}

/// `either!(listener, |stream| …)` does the same to a stream of either precision.
macro_rules! either {
    ($listener:expr, |$stream:ident| $body:expr) => {
        match $listener {
            Listener::F32($stream) => $body,
            Listener::Int8($stream) => $body,
        }
    };
}
pub(super) use either;

pub(super) const ADVANCE_F32: Advance = |listener, samples, scratch, until| match listener {
    Listener::F32(stream) => advance(stream, samples, scratch, until),
    Listener::Int8(_) => Err(Status::Internal),
};

pub(super) const ADVANCE_INT8: Advance = |listener, samples, scratch, until| match listener {
    Listener::Int8(stream) => advance(stream, samples, scratch, until),
    Listener::F32(_) => Err(Status::Internal),
};

fn advance<M: Scorer>(
    stream: &mut Stream<M>,
    samples: &mut Samples,
    scratch: &mut [u8],
    until: Until,
) -> Result<Found> {
    Ok(match samples {
        Samples::I16(samples) => take(stream, samples, scratch, until),
        Samples::F32(samples) => take(stream, samples, scratch, until),
    }?)
}

fn take<M: Scorer>(
    stream: &mut Stream<M>,
    samples: &mut &[impl Reading],
    scratch: &mut [u8],
    until: Until,
) -> core::result::Result<Found, Error> {
    match until {
        Until::Hop => stream.push(samples, scratch).map(|hop| (hop, hop.and_then(|it| it.event))),
        Until::Event => stream.next_event(samples, scratch).map(|event| (None, event)),
    }
}
