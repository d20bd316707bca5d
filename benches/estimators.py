"""Times the Python package beside the command, and beside scikit-learn's dictionary learners.

It needs `pip install .`, and CIFAR-10's binary files.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import stmg
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import MiniBatchDictionaryLearning
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

PATCH = 6
STRIDE = 2
THRESHOLD = 0.5
# One layer on vectors as they are, with the learning settings of the `tiny` preset.
RECIPE = """[[stage]]
patch = 1
grid = 1
contrast_epsilon = 0
whiten = false
unit_patches = true
winners = 1
either_sign = true
inhibition = 0.3
rate = 0.3
initial_size = 0.002
batch = 128
encoder = "threshold"
threshold = 0
sign_split = true
"""

Array = NDArray[Any]


def read(folder: Path, pattern: str, count: int) -> tuple[Array, Array]:
    files = sorted(folder.glob(pattern))
    records = np.concatenate([np.fromfile(file, np.uint8) for file in files]).reshape(-1, 3073)
    images = records[:count, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
    return np.ascontiguousarray(images), records[:count, 0]


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def time_transform(images: Array, preset: str, folder: Path) -> None:
    features = stmg.Features(preset=preset, progress=False).fit(images)
    features.model_.save(folder / "m.stmg")
    np.save(folder / "x.npy", images)
    command = [sys.executable, "-m", "stmg", "extract", "m.stmg", "x.npy", "--out", "f.npy", "-q"]
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    jobs: list[Callable[[], object]] = [
        lambda: features.transform(images),
        lambda: run(command),
        lambda: run([*command[:3], "--version"]),
    ]
    # They take turns, so that a busy moment does not fall on one alone.
    own, whole, start = np.min([[seconds(job) for job in jobs] for _ in range(5)], axis=0)
    assert np.array_equal(features.transform(images), np.load(folder / "f.npy"))
    print(f"`transform` of {len(images)} images: {own:.3f} s, which is", end=" ")
    print(f"{own / (whole - start):.2f} of `stmg extract` less its start\n")


def patches(images: Array) -> Array:
    """Images × rows × columns × values, each patch at the same contrast."""
    views = sliding_window_view(images, (PATCH, PATCH), axis=(1, 2))[:, ::STRIDE, ::STRIDE]
    values = views.reshape(*views.shape[:3], -1).astype(np.float32)
    values -= values.mean(axis=-1, keepdims=True)
    return np.asarray(values / np.sqrt(values.var(axis=-1, keepdims=True) + 10))


def pooled(images: Array, mean: Array, filters: Array) -> Array:
    """The one encoder that every dictionary gets: a threshold each way, over four quarters."""
    rows = []
    for part in np.array_split(images, len(images) // 100 + 1):
        responses = (patches(part) - mean) @ filters
        half = responses.shape[1] // 2
        quarters = responses.reshape(len(part), 2, half, 2, half, -1)
        signs = [np.maximum(sign * quarters - THRESHOLD, 0).mean(axis=(2, 4)) for sign in (1, -1)]
        rows.append(np.sqrt(np.concatenate(signs, axis=-1)).reshape(len(part), -1))
    return np.concatenate(rows)


def filters_of(features: stmg.Features, width: int) -> Array:
    """With no threshold, the two signs of a filter's response differ by its product."""
    signs = features.transform(np.eye(width)) - features.transform(np.zeros((1, width)))
    return np.transpose(np.subtract(*np.split(signs, 2, axis=1)))


def compare_learners(
    train: tuple[Array, Array], test: tuple[Array, Array], count: int, filters: int, folder: Path
) -> None:
    random = np.random.default_rng(0)
    every = patches(train[0][:2000]).reshape(-1, 3 * PATCH * PATCH)
    some = random.choice(every, count, replace=False)
    mean, (values, vectors) = some.mean(axis=0), np.linalg.eigh(np.cov(some.T))
    whitening = ((vectors / np.sqrt(values + 0.1)) @ vectors.T).astype(np.float32)
    white = (some - mean) @ whitening

    (folder / "r.toml").write_text(f"{RECIPE}patches = {count}\n")
    own = stmg.Features(recipe=folder / "r.toml", filters=filters, epochs=2, progress=False)
    k_means = MiniBatchKMeans(filters, max_iter=2, random_state=0)
    sparse = MiniBatchDictionaryLearning(filters, max_iter=2, random_state=0)
    times = [seconds(partial(learner.fit, white)) for learner in (own, k_means, sparse)]
    dictionaries = {
        "stmg.Features": filters_of(own, len(mean)),
        "MiniBatchKMeans": k_means.cluster_centers_,
        "MiniBatchDictionaryLearning": sparse.components_,
        "Random directions": random.standard_normal((filters, len(mean)), np.float32),
    }
    print("| Learner | `fit` | Against STMG | Test accuracy |\n|---|--:|--:|--:|")
    for (name, atoms), spent in zip(dictionaries.items(), [*times, 0.0], strict=True):
        folded = whitening @ (atoms / np.linalg.norm(atoms, axis=1, keepdims=True)).T
        ridge = make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(1, 4, 7)))
        ridge.fit(pooled(train[0], mean, folded), train[1])
        accuracy = ridge.score(pooled(test[0], mean, folded), test[1])
        print(f"| {name} | {spent:.2f} s | {spent / times[0]:.1f} × | {accuracy:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cifar", type=Path)
    parser.add_argument("--images", type=int, default=5000, help="to train on, and to test on")
    parser.add_argument("--patches", type=int, default=100_000)
    parser.add_argument("--filters", type=int, default=256)
    parser.add_argument("--preset", default="fast", help="of the model that transforms")
    flags = parser.parse_args()
    warnings.simplefilter("ignore", stmg.StmgWarning)
    train = read(flags.cifar, "data_batch_*.bin", flags.images)
    test = read(flags.cifar, "test_batch.bin", flags.images)
    with tempfile.TemporaryDirectory() as folder:
        time_transform(train[0], flags.preset, Path(folder))
        compare_learners(train, test, flags.patches, flags.filters, Path(folder))


if __name__ == "__main__":
    main()
