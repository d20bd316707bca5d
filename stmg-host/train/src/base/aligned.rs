//! A buffer that starts on a cache line, so that no vector load straddles two.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

const CACHE_LINE: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Aligned<T> {
    values: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Pod> Aligned<T> {
    pub fn zeroed(len: usize) -> Self {
        let values = vec![T::zeroed(); len + CACHE_LINE / size_of::<T>()];
        let start = values.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        Self { values, start, len }
    }

    /// Gives it this length, in the same memory if that has room. Its values are then arbitrary.
    pub fn set_len(&mut self, len: usize) {
        if self.start + len > self.values.len() {
            *self = Self::zeroed(len);
        }
        self.len = len;
    }

    pub fn copy_of(values: &[T]) -> Self {
        let mut copy = Self::zeroed(values.len());
        copy.copy_from_slice(values);
        copy
    }
}

impl<T: Pod> Clone for Aligned<T> {
    fn clone(&self) -> Self {
        Self::copy_of(self)
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values[self.start..self.start + self.len]
    }
}

impl<T> DerefMut for Aligned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[self.start..self.start + self.len]
    }
}
