"""One epoch of STMG on whitened patches, from the same weights, at the paper's size."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray

from ..bench import Bench, Floats, Row, against_one_thread
from ..patches import DEPTH, whitened_patches, write_padded

PATCHES, BATCH, FILTERS = 400_000, 1000, 1600
# The winners, the rate and the size of the first weights.
SETTINGS = [(4, 0.5, 0.001), (320, 0.01, 0.01)]


def compete(scores: Floats, inhibitor: Floats, winners: NDArray[np.int64]) -> None:
    """Each row's winners depend on those before it, so the rows cannot be taken together."""
    k = winners.shape[1]
    rise = np.float32(FILTERS / (k * PATCHES))
    for row, own in zip(scores, winners, strict=True):
        row -= inhibitor
        own[:] = row.argpartition(-k)[-k:]
        inhibitor[own] += rise


def numpy_epoch(patches: Floats, weights: Floats, k: int, rate: float) -> float:
    """Returns the mean loss. Every large array is made once, and worked on in place."""
    bias, inhibitor = np.zeros((2, FILTERS), np.float32)
    responses, scores = np.empty((2, BATCH, FILTERS), np.float32)
    is_on, winners = np.empty((BATCH, FILTERS), bool), np.empty((BATCH, k), np.int64)
    starts, ones = np.arange(BATCH)[:, None] * FILTERS, np.ones(BATCH, np.float32)
    loss = 0.0
    for batch in patches.reshape(-1, BATCH, DEPTH):
        np.matmul(batch, weights, out=responses)
        np.multiply(responses, 1 / np.linalg.norm(weights, axis=0), out=scores)
        inverse_lengths = 1 / np.linalg.norm(batch, axis=1)
        span = (scores.max(1) * inverse_lengths).max() - (scores.min(1) * inverse_lengths).min()
        # Rescaling's offset changes no winner, so it is left out.
        scores *= (inverse_lengths / span)[:, None]
        compete(scores, inhibitor, winners)

        responses += bias
        np.greater(responses, 0, out=is_on)
        errors = np.maximum(responses, 0, out=responses)
        errors.reshape(-1)[winners + starts] -= 1
        loss += float(np.vdot(errors, errors)) / (2 * PATCHES)
        errors *= is_on
        weights -= (rate / BATCH) * (batch.T @ errors)
        bias -= (rate / BATCH) * (ones @ errors)
    return loss


def torch_epoch(patches: Floats, start: Floats, k: int, rate: float) -> float:
    """The same. The rows compete in numpy, which is quicker than a `torch.topk` for each."""
    weights, (bias, inhibitor) = torch.from_numpy(start), torch.zeros(2, FILTERS)
    responses, scores, errors = torch.empty(3, BATCH, FILTERS)
    winners, ones = torch.empty(BATCH, k, dtype=torch.int64), torch.ones(BATCH)
    less_one, loss = torch.full((BATCH, k), -1.0), 0.0
    for batch in torch.from_numpy(patches).view(-1, BATCH, DEPTH):
        torch.mm(batch, weights, out=responses)
        torch.mul(responses, weights.square().sum(0).rsqrt(), out=scores)
        inverse_lengths = batch.square().sum(1).rsqrt()
        span = (scores.amax(1) * inverse_lengths).max() - (scores.amin(1) * inverse_lengths).min()
        scores *= (inverse_lengths / span)[:, None]
        compete(scores.numpy(), inhibitor.numpy(), winners.numpy())

        outputs = responses.add_(bias).relu_()
        torch.scatter_add(outputs, 1, winners, less_one, out=errors)
        loss += float(errors.view(-1).dot(errors.view(-1))) / (2 * PATCHES)
        errors *= outputs.sign_()
        weights.addmm_(batch.T, errors, alpha=-rate / BATCH)
        bias.addmv_(errors.T, ones, alpha=-rate / BATCH)
    return loss


PEERS: dict[str, Callable[[Floats, Floats, int, float], float]] = {
    "float32 numpy with `argpartition`": numpy_epoch,
    "PyTorch": torch_epoch,
}


def seconds_of(measure: Callable[[int], dict[str, float]], threads: int, _copy: int) -> float:
    return measure(threads)["seconds"]


def rows(bench: Bench) -> Iterator[Row]:
    torch.set_num_threads(bench.threads)
    patches = whitened_patches(bench.images, PATCHES).values
    files = bench.folder / "patches.f32", bench.folder / "weights.f32"
    write_padded(patches, files[0])
    for k, rate, size in SETTINGS:
        weights = size * np.random.default_rng(1).standard_normal((DEPTH, FILTERS), np.float32)
        weights.tofile(files[1])
        measure = partial(bench.measure, "epoch", *files, k, rate)
        runs = [measure(bench.threads) for _ in range(2)]
        stmg, own_loss = min(run["seconds"] for run in runs), runs[0]["loss"]
        work = f"One STMG epoch, {PATCHES:,} patches × {FILTERS} filters, k = {k}"
        for peer, epoch in PEERS.items():
            times = []
            for _ in range(2):
                start = time.perf_counter()
                loss = epoch(patches, weights.copy(), k, rate)
                times.append(time.perf_counter() - start)
            if abs(own_loss - loss) > 0.01 * loss:
                sys.exit(f"STMG and {peer} did not learn alike: losses of {own_loss} and {loss}")
            yield Row(work, peer, min(times), stmg)
            work = "The same"
        if bench.threads > 1:
            yield from against_one_thread(bench.threads, partial(seconds_of, measure))
