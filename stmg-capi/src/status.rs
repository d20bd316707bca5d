//! The status that each call returns.

use core::ffi::{CStr, c_char};

use stmg_core::Error;

pub(crate) type Result<T = ()> = core::result::Result<T, Status>;

/// `stmg_status`. The order gives the header's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub(crate) enum Status {
    Ok,
    Null,
    Alignment,
    Overlap,
    NotOpen,
    Storage,
    Length,
    Shape,
    Argument,
    NotFinite,
    DamagedModel,
    NewerFormat,
    Precision,
    NoClassifier,
    DamagedState,
    Order,
    Internal,
    NoNovelty,
    NoSignal,
}

const MESSAGES: [&CStr; Status::NoSignal as usize + 1] = [
    c"no error",
    c"a pointer is null",
    c"a pointer or a row stride is not aligned for its type",
    c"a buffer that is written overlaps another argument",
    c"the model, learner, stream or resizer has not been opened",
    c"the scratch, the storage or the file's buffer is too small",
    c"the pixels or the output have the wrong length",
    c"the image is not of the model's size",
    c"an option, layout, stride, class or name is impossible",
    c"a value is NaN or infinite",
    c"the bytes are not a whole, intact model file",
    c"the model needs a newer STMG",
    c"the model is int8 and the call f32, or the reverse",
    c"the model was trained without labels, so it has no classifier",
    c"the saved state is torn, or was saved with other options",
    c"the order is filters, classes, then the model; and a frame's rows go from row 0",
    c"there is a bug in STMG",
    c"the model has no novelty head",
    c"the model was not trained on sound or a sensor's log",
];

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Storage { .. } => Self::Storage,
            Error::Length { .. } => Self::Length,
            Error::Shape { .. } => Self::Shape,
            Error::Setting { .. } => Self::Argument,
            Error::NotFinite => Self::NotFinite,
            Error::Damaged(_) => Self::DamagedModel,
            Error::NewerFormat(_) | Error::UnknownSection(_) => Self::NewerFormat,
            Error::WrongPrecision => Self::Precision,
            Error::NoClassifier => Self::NoClassifier,
            Error::DamagedState(_) => Self::DamagedState,
            Error::OutOfOrder(_) => Self::Order,
            Error::NoNovelty => Self::NoNovelty,
            Error::NoSignal => Self::NoSignal,
            _ => Self::Internal,
        }
    }
}

/// Runs the body of an exported function. No panic gets past it.
pub(crate) fn guarded(body: impl FnOnce() -> Result) -> Status {
    #[cfg(not(target_os = "none"))]
    let body = || {
        let body = std::panic::AssertUnwindSafe(body);
        std::panic::catch_unwind(body).unwrap_or(Err(Status::Internal))
    };
    body().err().unwrap_or(Status::Ok)
}

#[unsafe(no_mangle)]
extern "C" fn stmg_status_message(status: i32) -> *const c_char {
    MESSAGES.get(status as usize).unwrap_or(&c"an unknown status").as_ptr()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(guarded(|| panic!("a bug")), Status::Internal);
        assert_eq!(guarded(|| Err(Error::NotFinite.into())), Status::NotFinite);
    }
}
