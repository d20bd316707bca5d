//! Why a sound file cannot be read, in the user's terms.

use std::io::ErrorKind;

use symphonia::core::errors::Error;

pub(super) fn unreadable(what: &str) -> String {
    format!("is {what}, which cannot be read; convert it to WAV or FLAC")
}

pub(super) fn describe(error: impl Into<Error>) -> String {
    match error.into() {
        Error::IoError(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
            "is truncated within its header".into()
        }
        Error::IoError(cause) => cause.to_string(),
        Error::Unsupported(what) => format!(
            "is not WAV, FLAC, MP3, Ogg, M4A or AIFF sound that can be read, whatever its name \
             ({what}); convert it to WAV or FLAC"
        ),
        other => format!("is damaged ({other})"),
    }
}
