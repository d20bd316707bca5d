"""Sparse filtering's objective and gradient on whitened patches, from the same weights."""

import sys
from collections.abc import Iterator

import numpy as np

from ..bench import Bench, Floats, Row, fastest
from ..patches import DEPTH, whitened_patches, write_padded

PATCHES, FILTERS = 50_000, 1600
EPSILON = np.float32(1e-8)


def numpy_objective(patches: Floats, weights: Floats, work: Floats) -> tuple[float, Floats]:
    """The loss and its gradient. The three large arrays are made once, and worked on in place."""
    responses, outputs, features = work
    np.matmul(patches, weights, out=responses)
    np.square(responses, out=outputs)
    outputs += EPSILON
    gains = 1 / np.sqrt(outputs.sum(0) + EPSILON)
    np.sqrt(outputs, out=outputs)
    slopes = np.divide(responses, outputs, out=responses)
    scaled = np.multiply(outputs, gains, out=outputs)
    inverse_lengths = 1 / np.sqrt(np.einsum("ij,ij->i", scaled, scaled) + EPSILON)
    losses = scaled.sum(1) * inverse_lengths

    back = np.multiply(scaled, (-losses * inverse_lengths**2)[:, None], out=features)
    back += inverse_lengths[:, None]
    scaled *= np.einsum("ij,ij->j", back, scaled)
    back -= scaled
    back *= slopes
    return float(losses.sum(dtype=np.float64)), patches.T @ back * gains


def rows(bench: Bench) -> Iterator[Row]:
    patches = whitened_patches(bench.images, PATCHES).values
    weights = np.random.default_rng(1).standard_normal((DEPTH, FILTERS), np.float32)
    files = bench.folder / "patches.f32", bench.folder / "weights.f32"
    write_padded(patches, files[0])
    weights.tofile(files[1])
    stmg = bench.measure("sparse-filtering", *files, bench.threads)

    work = np.empty((3, PATCHES, FILTERS), np.float32)
    loss, gradient = numpy_objective(patches, weights, work)
    error = np.linalg.norm(gradient.ravel() - stmg["gradient"]) / np.linalg.norm(gradient)
    if not (abs(stmg["loss"] - loss) < 1e-4 * loss and error < 1e-2):
        sys.exit(f"the two disagree: losses of {stmg['loss']} and {loss}, gradients by {error}")
    seconds = fastest(lambda: numpy_objective(patches, weights, work), 5)
    name = f"Sparse filtering's objective and gradient, {PATCHES:,} patches × {FILTERS} filters"
    yield Row(name, "float32 numpy, in place", seconds, stmg["seconds"])
