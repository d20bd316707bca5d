//! The newest values of a stream, in one piece.

/// A buffer that fills up, and then drops its oldest `step` values to fill up again.
#[derive(Debug)]
pub(super) struct Sliding<'a, T> {
    pub values: &'a mut [T],
    step: usize,
    filled: usize,
    /// The values to pass over, when the step is longer than the buffer.
    gap: usize,
}

impl<'a, T: Copy> Sliding<'a, T> {
    pub fn new(values: &'a mut [T], step: usize) -> Self {
        Self { values, step, filled: 0, gap: 0 }
    }

    pub fn clear(&mut self) {
        (self.filled, self.gap) = (0, 0);
    }

    pub fn is_full(&self) -> bool {
        self.filled == self.values.len()
    }

    /// The place of the next `count` values, unless they fall in a gap. `count` divides the length
    /// and the step.
    #[inline(always)]
    pub fn next(&mut self, count: usize) -> Option<&mut [T]> {
        if self.is_full() {
            self.slide();
        }
        if self.gap > 0 {
            self.gap -= count;
            return None;
        }
        self.filled += count;
        Some(&mut self.values[self.filled - count..self.filled])
    }

    /// Adds one value, and returns whether that fills the buffer.
    #[inline(always)]
    pub fn push(&mut self, value: T) -> bool {
        if let Some(place) = self.next(1) {
            place[0] = value;
        }
        self.is_full()
    }

    /// Adds again the value from `distance` before, and returns whether the buffer had it. If not,
    /// it adds `blank`.
    pub fn repeat(&mut self, distance: usize, blank: T) -> bool {
        if self.next(1).is_none() {
            return true;
        }
        let at = self.filled - 1;
        self.values[at] = at.checked_sub(distance).map_or(blank, |from| self.values[from]);
        at >= distance
    }

    #[inline(never)]
    fn slide(&mut self) {
        let dropped = self.step.min(self.values.len());
        self.values.copy_within(dropped.., 0);
        (self.filled, self.gap) = (self.filled - dropped, self.step - dropped);
    }
}
