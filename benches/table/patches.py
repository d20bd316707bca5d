"""The patches that the learners are timed on: 6 × 6, contrast-normalised and whitened."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .bench import Floats

PATCH, DEPTH = 6, 108
# The core takes rows that are padded to whole vectors.
STRIDE = 112


class Whitened(NamedTuple):
    """`values` is `(normalised patches − mean) @ zca`."""

    values: Floats
    mean: Floats
    zca: Floats


def windows(images: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Image × row × column × the three axes of a patch."""
    rows = sliding_window_view(images, PATCH, 1)
    return sliding_window_view(rows, PATCH, 2)


def normalised(pixels: NDArray[np.uint8]) -> Floats:
    patches = pixels.reshape(-1, DEPTH).astype(np.float32)
    patches -= patches.mean(1, keepdims=True)
    patches /= np.sqrt(patches.var(1, keepdims=True) + 10)
    return patches


def whitened_patches(images: NDArray[np.uint8], count: int) -> Whitened:
    rng, every = np.random.default_rng(0), windows(images)
    patches = normalised(every[tuple(rng.integers(0, size, count) for size in every.shape[:3])])
    mean = patches.mean(0)
    patches -= mean
    values, vectors = np.linalg.eigh(patches.T @ patches / (count - 1))
    zca = np.asarray(vectors / np.sqrt(values.clip(0) + 0.1) @ vectors.T, np.float32)
    return Whitened(patches @ zca, mean, zca)


def write_padded(patches: Floats, path: Path) -> None:
    np.pad(patches, [(0, 0), (0, STRIDE - DEPTH)]).tofile(path)
