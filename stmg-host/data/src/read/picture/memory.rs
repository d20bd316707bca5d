//! The memory that the pictures being decoded may take together.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::limits::PHOTO_BYTES;

static RESERVED: Mutex<u64> = Mutex::new(0);
static RELEASED: Condvar = Condvar::new();

/// Its holder must not wait for other threads, or call `rayon`, which may hand it another picture.
pub struct Reservation(u64);

impl Reservation {
    /// Waits until the other pictures leave room. One that is larger than the room goes alone.
    pub fn of(bytes: u64) -> Result<Self, String> {
        let mut reserved = RESERVED.lock().unwrap_or_else(PoisonError::into_inner);
        while *reserved > 0 && (*reserved + bytes > PHOTO_BYTES || !can_have(*reserved + bytes)) {
            reserved = RELEASED.wait(reserved).unwrap_or_else(PoisonError::into_inner);
        }
        if *reserved == 0 && !can_have(bytes) {
            return Err(format!(
                "cannot be decoded: there is not enough memory for {} MiB",
                bytes >> 20
            ));
        }
        *reserved += bytes;
        Ok(Self(bytes))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        *RESERVED.lock().unwrap_or_else(PoisonError::into_inner) -= self.0;
        RELEASED.notify_all();
    }
}

/// The decoders abort where an allocation fails, so it is tried first. No page of it is touched.
fn can_have(bytes: u64) -> bool {
    let mut trial = Vec::<u8>::new();
    let is_granted = usize::try_from(bytes).is_ok_and(|it| trial.try_reserve_exact(it).is_ok());
    // The compiler may remove an allocation that is never used.
    std::hint::black_box(trial);
    is_granted
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    use super::*;

    #[test]
    fn large_pictures_take_turns_and_an_impossible_one_is_an_error() {
        let is_busy = AtomicBool::new(false);
        let decode = || {
            let _held = Reservation::of(PHOTO_BYTES / 2 + 1).unwrap();
            assert!(!is_busy.swap(true, SeqCst));
            std::thread::sleep(std::time::Duration::from_millis(5));
            is_busy.store(false, SeqCst);
        };
        std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(decode)));
        assert!(Reservation::of(1 << 62).err().unwrap().contains("not enough memory"));
    }
}
