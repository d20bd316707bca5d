"""One epoch of STMG on whitened patches, from the same weights, at the paper's size."""

import sys
import time
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..bench import Bench, Floats, Row

PATCHES, BATCH, FILTERS, DEPTH = 400_000, 1000, 1600, 108
# The core takes rows that are padded to whole vectors.
STRIDE = 112
# The winners, the rate and the size of the first weights.
SETTINGS = [(4, 0.5, 0.001), (320, 0.01, 0.01)]


def whitened_patches(bench: Bench) -> Floats:
    rng, windows = np.random.default_rng(0), sliding_window_view(bench.images, (6, 6), (1, 2))
    places = tuple(rng.integers(0, size, PATCHES) for size in windows.shape[:3])
    patches = windows[places].reshape(PATCHES, DEPTH).astype(np.float32)
    patches -= patches.mean(1, keepdims=True)
    patches /= np.sqrt(patches.var(1, keepdims=True) + 10)
    patches -= patches.mean(0)
    values, vectors = np.linalg.eigh(patches.T @ patches / (PATCHES - 1))
    return np.asarray(patches @ (vectors / np.sqrt(values.clip(0) + 0.1) @ vectors.T), np.float32)


def numpy_epoch(patches: Floats, weights: Floats, k: int, rate: float) -> float:
    """Returns the mean loss. Every large array is made once, and worked on in place."""
    bias, inhibitor = np.zeros((2, FILTERS), np.float32)
    responses, scores = np.empty((2, BATCH, FILTERS), np.float32)
    is_on, winners = np.empty((BATCH, FILTERS), bool), np.empty((BATCH, k), np.intp)
    starts, ones = np.arange(BATCH)[:, None] * FILTERS, np.ones(BATCH, np.float32)
    rise, loss = np.float32(FILTERS / (k * PATCHES)), 0.0
    for batch in patches.reshape(-1, BATCH, DEPTH):
        np.matmul(batch, weights, out=responses)
        np.multiply(responses, 1 / np.linalg.norm(weights, axis=0), out=scores)
        inverse_lengths = 1 / np.linalg.norm(batch, axis=1)
        span = (scores.max(1) * inverse_lengths).max() - (scores.min(1) * inverse_lengths).min()
        # Rescaling's offset changes no winner, so it is left out.
        scores *= (inverse_lengths / span)[:, None]
        for row, own in zip(scores, winners, strict=True):
            row -= inhibitor
            own[:] = row.argpartition(-k)[-k:]
            inhibitor[own] += rise

        responses += bias
        np.greater(responses, 0, out=is_on)
        errors = np.maximum(responses, 0, out=responses)
        errors.reshape(-1)[winners + starts] -= 1
        loss += float(np.vdot(errors, errors)) / (2 * PATCHES)
        errors *= is_on
        weights -= (rate / BATCH) * (batch.T @ errors)
        bias -= (rate / BATCH) * (ones @ errors)
    return loss


def rows(bench: Bench) -> Iterator[Row]:
    patches = whitened_patches(bench)
    files = bench.folder / "patches.f32", bench.folder / "weights.f32"
    np.pad(patches, [(0, 0), (0, STRIDE - DEPTH)]).tofile(files[0])
    for k, rate, size in SETTINGS:
        weights = size * np.random.default_rng(1).standard_normal((DEPTH, FILTERS), np.float32)
        weights.tofile(files[1])
        runs = [bench.measure("epoch", *files, k, rate, bench.threads) for _ in range(2)]
        times = []
        for _ in runs:
            start = time.perf_counter()
            loss = numpy_epoch(patches, weights.copy(), k, rate)
            times.append(time.perf_counter() - start)
        if abs(runs[0]["loss"] - loss) > 0.01 * loss:
            sys.exit(f"the two did not learn alike: losses of {runs[0]['loss']} and {loss}")
        work = f"One STMG epoch, {PATCHES:,} patches × {FILTERS} filters, k = {k}"
        stmg = min(run["seconds"] for run in runs)
        yield Row(work, "float32 numpy with `argpartition`", min(times), stmg, 3)
