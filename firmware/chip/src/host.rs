//! The runner, as a task sees it through semihosting.

use core::ffi::CStr;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use semihosting::fd::{AsFd, OwnedFd};
use semihosting::sys::arm_compat::{OpenMode, sys_open, sys_read_orig, sys_write_orig};

use crate::{counter, stop};

/// The task's input and output, and its count of instructions.
pub struct Host {
    input: OwnedFd,
    output: OwnedFd,
    instructions: u64,
}

impl Host {
    pub(crate) fn connect() -> Self {
        let input = open(c"input", OpenMode::RDONLY_BINARY);
        Self { input, output: open(c"output", OpenMode::WRONLY_TRUNC_BINARY), instructions: 0 }
    }

    /// Fills `values` with the next part of `Job::input`. Returns false at its end.
    #[must_use]
    pub fn read<T: Pod>(&mut self, values: &mut [T]) -> bool {
        // The answer is the number of bytes that were not read.
        matches!(sys_read_orig(self.input.as_fd(), cast_slice_mut(values)), Ok(0))
    }

    /// Appends to `Outcome::output`.
    pub fn write<T: Pod>(&mut self, values: &[T]) {
        write(&self.output, cast_slice(values));
    }

    /// Runs `work`, and adds its instructions to `Outcome::instructions`.
    pub fn count<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let before = counter::instructions();
        // The black boxes keep the work between the two readings.
        let result = core::hint::black_box(core::hint::black_box(work)());
        self.instructions += counter::instructions() - before;
        result
    }

    /// What has been counted so far.
    pub fn instructions(&self) -> u64 {
        self.instructions
    }

    pub(crate) fn finish(self, ram_bytes: usize, flash_bytes: usize) {
        let measures = [self.instructions, ram_bytes as u64, flash_bytes as u64];
        write(&open(c"measures", OpenMode::WRONLY_TRUNC_BINARY), cast_slice(&measures));
    }
}

fn open(name: &CStr, mode: OpenMode) -> OwnedFd {
    sys_open(name, mode).unwrap_or_else(|_| stop(c"a file cannot be opened"))
}

fn write(file: &OwnedFd, bytes: &[u8]) {
    if !matches!(sys_write_orig(file.as_fd(), bytes), Ok(0)) {
        stop(c"a file cannot be written");
    }
}
