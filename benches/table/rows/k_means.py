"""Filters by STMG and by faiss's spherical k-means from the same patches, and what each is worth.

Every set of filters then has the same encoder and classifier, so that only the filters differ.
"""

import time
from collections.abc import Iterator

import faiss
import numpy as np

from ..bench import IMAGES, Bench, Floats, Row
from ..patches import DEPTH, Whitened, normalised, whitened_patches, windows, write_padded

PATCHES, FILTERS = 100_000, 256
# STMG's and faiss's. The presets take two, and faiss 25 by default.
PASSES = (1, 2), (2, 2), (2, 25)
# A filter answers above this many deviations of the responses.
THRESHOLD = 1.0
PENALTY = 1.0


def features(bench: Bench, patches: Whitened, filters: Floats) -> Floats:
    """Sign split and a threshold, summed over each quadrant, and then a square root."""
    filters = filters / np.linalg.norm(filters, axis=0)
    filters /= (patches.values[:4096] @ filters).std()
    folded = patches.zca @ filters
    offset, side = patches.mean @ folded, windows(bench.images).shape[1]
    half = np.arange(side) >= (side + 1) // 2
    quadrants = (np.add.outer(2 * half, half).ravel() == np.arange(4)[:, None]).astype(np.float32)
    sums = np.empty((IMAGES, 2, 4, FILTERS), np.float32)
    for pixels, (positive, negative) in zip(windows(bench.images), sums, strict=True):
        responses = normalised(pixels) @ folded - offset
        positive[:] = quadrants @ np.maximum(responses - THRESHOLD, 0)
        negative[:] = quadrants @ np.maximum(-THRESHOLD - responses, 0)
    return np.sqrt(sums.reshape(IMAGES, -1))


def accuracy(bench: Bench, patches: Whitened, filters: Floats) -> float:
    """Of ridge regression, with each image in turn left out."""
    values = features(bench, patches, filters).astype(np.float64)
    values = (values - values.mean(0)) / (values.std(0) + 1e-6)
    gram = values.T @ values + PENALTY * values.shape[1] * np.eye(values.shape[1])
    solved = np.linalg.solve(gram, values.T)
    targets = np.eye(bench.labels.max() + 1)[bench.labels]
    errors = targets - targets.mean(0) - values @ (solved @ targets)
    leverage = np.einsum("ij,ji->i", values, solved) + 1 / IMAGES
    left_out = targets - errors / (1 - leverage[:, None])
    return float(np.mean(left_out.argmax(1) == bench.labels))


def k_means(patches: Floats, passes: int) -> tuple[float, Floats]:
    """The seconds and the filters. faiss would otherwise read only some of the patches."""
    means = faiss.Kmeans(
        DEPTH, FILTERS, niter=passes, spherical=True, max_points_per_centroid=PATCHES
    )
    start = time.perf_counter()
    means.train(patches)
    return time.perf_counter() - start, means.centroids.T


def rows(bench: Bench) -> Iterator[Row]:
    faiss.omp_set_num_threads(bench.threads)
    patches = whitened_patches(bench.images, PATCHES)
    unit = patches.values / np.sqrt(np.square(patches.values).sum(1).mean())
    file = bench.folder / "patches.f32"
    write_padded(unit, file)
    for epochs, passes in PASSES:
        runs = [bench.measure("filters", file, FILTERS, epochs, bench.threads) for _ in range(3)]
        learned = np.array(runs[0]["weights"], np.float32).reshape(DEPTH, FILTERS)
        work = (
            f"Learning {FILTERS} filters from {PATCHES:,} patches, `epochs = {epochs}`: "
            f"{accuracy(bench, patches, learned):.1%}"
        )
        seconds, filters = min((k_means(unit, passes) for _ in runs), key=lambda run: run[0])
        score = accuracy(bench, patches, filters)
        peer = f"faiss's spherical k-means, {passes} passes: {score:.1%}"
        yield Row(work, peer, seconds, min(run["seconds"] for run in runs))
