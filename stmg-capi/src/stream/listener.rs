//! A stream of either precision, or of an adapter.

use stmg_core::internal::Checked;
use stmg_core::{Adapter, Error, Event, Hop, Int8Model, Model, Reading, Scorer, Stream};

use crate::status::Result;

/// The samples that are still to be taken.
pub(super) enum Samples<'a> {
    I16(&'a [i16]),
    F32(&'a [f32]),
}

/// How far one call goes.
pub(super) enum Until<'a> {
    Hop,
    Event,
    /// The next window's features, and whether there was one.
    Features(&'a mut [f32], &'a mut u32),
}

type Found = (Option<Hop>, Option<Event>);

/// Runs the model. As a pointer that only one precision's `start` names, it lets the linker drop
/// the other's kernels.
pub(super) type Advance = fn(&mut Listener, &mut Samples, &mut [u8], Until) -> Result<Found>;

pub(super) enum Listener {
    F32(Stream<'static, Checked<'static, Model<'static>>>),
    Int8(Stream<'static, Checked<'static, Int8Model<'static>>>),
    Adapted(Stream<'static, Adapter<'static>>),
}

/// `either!(listener, |stream| …)` does the same to any kind of stream.
macro_rules! either {
    ($listener:expr, |$stream:ident| $body:expr) => {
        match $listener {
            Listener::F32($stream) => $body,
            Listener::Int8($stream) => $body,
            Listener::Adapted($stream) => $body,
        }
    };
}
pub(super) use either;

/// The [`Advance`] of one kind of stream.
macro_rules! advance_of {
    ($kind:ident) => {
        |listener, samples, scratch, until| match listener {
            Listener::$kind(stream) => listener::advance(stream, samples, scratch, until),
            _ => Err(Status::Internal),
        }
    };
}
pub(super) use advance_of;

pub(super) fn advance<M: Scorer>(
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
        Until::Features(out, found) => {
            *found = stream.extract(samples, scratch, out)?.into();
            Ok((None, None))
        }
    }
}
