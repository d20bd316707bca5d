//! Borrowing the host's threads.

/// Runs two jobs, at the same time if it can. The core cuts its work the same way whatever this
/// does, so results do not depend on the number of threads.
pub type Join = fn(&mut (dyn FnMut() + Send), &mut (dyn FnMut() + Send));

/// The [`Join`] of a machine with one thread.
pub fn one_after_the_other(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    first();
    second();
}

/// Runs `job(index, chunk)` on each chunk of `memory`, and merges the results in a fixed order.
pub(crate) fn map_chunks<R: Send + Default>(
    join: Join,
    (first_index, memory): (usize, &mut [f32]),
    chunk: usize,
    job: &(impl Fn(usize, &mut [f32]) -> R + Sync),
    merge: fn(R, R) -> R,
) -> R {
    let half = memory.len().div_ceil(chunk) / 2;
    if half == 0 {
        return job(first_index, memory);
    }
    let (left, right) = memory.split_at_mut(half * chunk);
    let (mut a, mut b) = (R::default(), R::default());
    join(&mut || a = map_chunks(join, (first_index, left), chunk, job, merge), &mut || {
        b = map_chunks(join, (first_index + half, right), chunk, job, merge);
    });
    merge(a, b)
}
