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
    let job = |index, [own, _]: [&mut [f32]; 2]| job(index, own);
    map_pairs(join, (first_index, [memory, &mut []]), [chunk, 0], &job, merge)
}

/// The same on two memories, which have as many chunks.
pub(crate) fn map_pairs<R: Send + Default>(
    join: Join,
    (first_index, [one, other]): (usize, [&mut [f32]; 2]),
    chunks: [usize; 2],
    job: &(impl Fn(usize, [&mut [f32]; 2]) -> R + Sync),
    merge: fn(R, R) -> R,
) -> R {
    let half = one.len().div_ceil(chunks[0]) / 2;
    if half == 0 {
        return job(first_index, [one, other]);
    }
    let (one, other) = (one.split_at_mut(half * chunks[0]), other.split_at_mut(half * chunks[1]));
    let (mut a, mut b) = (R::default(), R::default());
    join(
        &mut || a = map_pairs(join, (first_index, [one.0, other.0]), chunks, job, merge),
        &mut || b = map_pairs(join, (first_index + half, [one.1, other.1]), chunks, job, merge),
    );
    merge(a, b)
}
