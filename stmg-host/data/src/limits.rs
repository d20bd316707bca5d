//! The largest inputs that are accepted. `docs/data.md` states them.

use stmg_core::Shape;

/// Samples in one file.
const SAMPLES: u64 = 100_000_000;
/// Values in one sample.
const SAMPLE_VALUES: usize = 1 << 24;
/// Bytes in one array.
const ARRAY_BYTES: u64 = 32 << 30;
/// Bytes of a file that has to be unpacked or parsed whole.
pub(super) const UNPACKED_BYTES: u64 = 2 << 30;
/// Bytes and files in an archive, unpacked.
pub(super) const ARCHIVE_BYTES: u64 = 8 << 30;
pub(super) const ARCHIVE_FILES: usize = 1_000_000;
/// Bytes of a recording in JSON or CBOR, which is held in memory.
pub(super) const JSON_BYTES: u64 = 256 << 20;
/// A file of boxes, which is held in memory.
pub(super) const ANNOTATION_BYTES: u64 = 1 << 30;
pub(super) const FOLDER_DEPTH: usize = 1000;
/// Pixels in one image file.
pub(super) const PHOTO_PIXELS: u64 = 1 << 28;
/// Bytes of one image, as a file and decoded.
pub(super) const PHOTO_BYTES: u64 = 1 << 30;

pub(super) fn check_shape(shape: Shape) -> Result<(), String> {
    match shape.values() {
        0 => Err(format!("a sample of {shape} is empty")),
        1..=SAMPLE_VALUES => Ok(()),
        _ => Err(format!("a sample of {shape} is past the limit of {SAMPLE_VALUES} values")),
    }
}

/// The bytes that an array takes, with the samples along its first dimension.
pub(super) fn array_bytes(dimensions: &[u64], item_bytes: usize) -> Result<u64, String> {
    let bytes = dimensions.iter().fold(item_bytes as u64, |bytes, &n| bytes.saturating_mul(n));
    match dimensions.first() {
        None => Err("holds a single value, not an array".into()),
        Some(_) if bytes == 0 => Err("is empty: it holds no samples".into()),
        Some(&count) if count > SAMPLES => {
            Err(format!("claims {count} samples, past the limit of {SAMPLES}"))
        }
        Some(_) if bytes > ARRAY_BYTES => Err(format!(
            "claims a shape of {dimensions:?}, past the limit of {} GiB",
            ARRAY_BYTES >> 30
        )),
        Some(_) => Ok(bytes),
    }
}

/// A zeroed buffer, or an error where a plain allocation would abort.
pub(super) fn buffer<T: Clone + Default>(len: usize) -> Result<Vec<T>, String> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(len).map_err(|_| {
        format!("there is not enough memory for {} MiB of it", (len >> 20) * size_of::<T>())
    })?;
    buffer.resize(len, T::default());
    Ok(buffer)
}
