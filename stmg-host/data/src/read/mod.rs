//! Readers: bytes in, and tables, pictures or recordings out. None says what they mean.

pub mod archive;
pub mod picture;
pub mod sound;

/// Whether a file's extension is in a list with spaces between.
fn has_extension(path: &std::path::Path, list: &str) -> bool {
    path.extension()
        .is_some_and(|own| list.split(' ').any(|listed| own.eq_ignore_ascii_case(listed)))
}
