//! The status that each call returns.

use core::ffi::{CStr, c_char};

use stmg_core::Error;

pub(crate) type Result<T = ()> = core::result::Result<T, Status>;

macro_rules! statuses {
    ($($status:ident: $message:literal,)*) => {
        /// `stmg_status`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(i32)]
        pub(crate) enum Status { $($status),* }

        const MESSAGES: &[&CStr] = &[$($message),*];
    };
}

// The order gives the header's numbers.
statuses! {
    Ok: c"no error",
    Null: c"a pointer is null",
    Alignment: c"a pointer or a row stride is not aligned for its type",
    Overlap: c"a buffer that is written overlaps another argument",
    NotOpen: c"the model, learner, stream or resizer has not been opened",
    Storage: c"the scratch, the storage or the file's buffer is too small",
    Length: c"the pixels or the output have the wrong length",
    Shape: c"the image is not of the model's size",
    Argument: c"an option, layout, stride, class or name is impossible",
    NotFinite: c"a value is NaN or infinite",
    DamagedModel: c"the bytes are not a whole, intact model file",
    NewerFormat: c"the model needs a newer STMG",
    Precision: c"the model is int8 and the call f32, or the reverse",
    NoClassifier: c"the model was trained without labels, so it has no classifier",
    DamagedState: c"the saved state is torn, or was saved with other options",
    Order: c"the order is filters, classes, then the model; classify, then teach; and a frame's rows go from row 0",
    Internal: c"there is a bug in STMG",
    NoNovelty: c"the model has no novelty head",
    NoSignal: c"the model was not trained on sound or a sensor's log",
    Unknown: c"unknown",
    NotTeachable: c"the model was not exported with --teachable",
}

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
            Error::Unknown => Self::Unknown,
            Error::NotTeachable => Self::NotTeachable,
            _ => Self::Internal,
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn stmg_status_message(status: i32) -> *const c_char {
    MESSAGES.get(status as usize).unwrap_or(&c"an unknown status").as_ptr()
}
