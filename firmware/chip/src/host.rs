//! The runner, as a task sees it through semihosting.

use bytemuck::Pod;
use semihosting::fs::{self, File};
use semihosting::io::{Read, Write};

use crate::{counter, stop};

/// The task's input and output, and its count of instructions.
pub struct Host {
    input: File,
    output: File,
    instructions: u64,
}

impl Host {
    pub(crate) fn connect() -> Self {
        let (Ok(input), Ok(output)) = (File::open(c"input"), File::create(c"output")) else {
            stop("the runner's files cannot be opened")
        };
        Self { input, output, instructions: 0 }
    }

    /// Fills `values` with the next part of `Job::input`. Returns false at its end.
    #[must_use]
    pub fn read<T: Pod>(&mut self, values: &mut [T]) -> bool {
        self.input.read_exact(bytemuck::cast_slice_mut(values)).is_ok()
    }

    /// Appends to `Outcome::output`.
    pub fn write<T: Pod>(&mut self, values: &[T]) {
        if self.output.write_all(bytemuck::cast_slice(values)).is_err() {
            stop("the output cannot be written");
        }
    }

    /// Runs `work`, and adds its instructions to `Outcome::instructions`.
    pub fn count<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let before = counter::instructions();
        // The black boxes keep the work between the two readings.
        let result = core::hint::black_box(core::hint::black_box(work)());
        self.instructions += counter::instructions() - before;
        result
    }

    pub(crate) fn finish(self, ram_bytes: usize, flash_bytes: usize) {
        let measures = [self.instructions, ram_bytes as u64, flash_bytes as u64];
        if fs::write(c"measures", bytemuck::bytes_of(&measures)).is_err() {
            stop("the measurements cannot be written");
        }
    }
}
