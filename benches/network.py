"""The control for a pooled head: the same network in PyTorch, trained end to end on the labels.

A learned layer stands for the frozen stage. The widths are the widest that STMG takes, and the
steps, the batches, the optimiser and the kinds and strengths of jitter are STMG's own.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

Pair = tuple[int, int]
Jitter = Callable[[Tensor], Tensor]

# What 32 frozen filters give with their signs split, what each layer reads, and its filters.
CELLS, INPUTS, LAYERS = 64, (16, 32, 32), (32, 64, 96)
BATCH, JITTER, SMOOTHING = 32, 0.75, 0.1


def normalised(channels: int, width: int, patch: Pair, pooling: Pair = (1, 1)) -> list[nn.Module]:
    padding = (patch[0] // 2, patch[1] // 2)
    convolution = nn.Conv2d(channels, width, patch, padding=padding, bias=False)
    pools = [nn.MaxPool2d(pooling)] if pooling != (1, 1) else []
    return [convolution, *pools, nn.BatchNorm2d(width)]


class Head(nn.Sequential):  # type: ignore[misc]
    """The pooled head, from a batch of maps of cells to scores. A log's maps have one row."""

    def __init__(
        self,
        classes: int,
        channels: int = CELLS,
        inputs: Sequence[int] = INPUTS,
        layers: Sequence[int] = LAYERS,
        grid: Pair = (2, 2),
        is_log: bool = False,
        pooling: Sequence[int] = (2, 2),
    ) -> None:
        patch, modules = (1, 5) if is_log else (3, 3), []
        for read, filters, side in zip(inputs, layers, [*pooling, 1], strict=True):
            modules += normalised(channels, read, (1, 1))
            modules += normalised(read, filters, patch, (1 if is_log else side, side))
            modules.append(nn.ReLU(inplace=True))
            channels = filters
        scores = nn.Linear(channels * math.prod(grid), classes)
        super().__init__(*modules, nn.AdaptiveAvgPool2d(grid), nn.Flatten(), scores)


class Network(nn.Sequential):  # type: ignore[misc]
    """That head after a learned first layer. `shape` is a sample's channels, height and width."""

    def __init__(self, shape: Sequence[int], classes: int, grid: Pair = (2, 2)) -> None:
        channels, height, width = shape
        is_log, side = height == 1, 5 if channels == 1 else 3
        patch, window = ((1, 9), (1, width // 32)) if is_log else ((side, side), (2, 2))
        first = [*normalised(channels, CELLS, patch), nn.ReLU(inplace=True), nn.AvgPool2d(window)]
        super().__init__(*first, Head(classes, grid=grid, is_log=is_log))


class Optimiser:
    """Muon for the convolutions, which keep their length, and Adam for the rest."""

    def __init__(self, network: nn.Module, steps: int) -> None:
        self.filters = [it for it in network.parameters() if it.ndim == 4]
        self.velocities = [torch.zeros_like(it) for it in self.filters]
        self.adam = torch.optim.Adam([it for it in network.parameters() if it.ndim < 4])
        self.rates = iter(np.linspace(min(3.4 / math.sqrt(steps), 0.25), 0, steps, endpoint=False))

    def step(self) -> None:
        rate = float(next(self.rates))
        self.adam.param_groups[0]["lr"] = rate / 16
        self.adam.step()
        self.adam.zero_grad()
        for filters, velocity in zip(self.filters, self.velocities, strict=True):
            velocity.mul_(0.8).add_(filters.grad)
            turn = orthogonalised(filters.grad.add_(velocity, alpha=0.8).flatten(1))
            filters.data.mul_(math.sqrt(min(turn.shape)) / filters.data.norm())
            filters.data.sub_(turn.reshape(filters.shape), alpha=rate)
            filters.grad = None


def orthogonalised(matrix: Tensor) -> Tensor:
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


def within(most: float, *shape: int) -> Tensor:
    return most * (2 * torch.rand(shape) - 1)


def warped(batch: Tensor, shift: Sequence[float], zoom: Tensor, degrees: float = 0) -> Tensor:
    """`shift` is the most, in shares of the width and height. `zoom` is each sample's own."""
    count, _, height, width = batch.shape
    angle = within(math.radians(degrees), count)
    sine, cosine = angle.sin(), angle.cos()
    turn = torch.stack([cosine, -sine * height / width, sine * width / height, cosine], 1)
    moved = within(2, count, 2, 1) * torch.tensor(shift)[:, None]
    affine = torch.cat([turn.view(count, 2, 2) * zoom.exp()[:, :, None], moved], 2)
    places = functional.affine_grid(affine, batch.shape, align_corners=False)
    return functional.grid_sample(batch, places, padding_mode="border", align_corners=False)


def retaken(photos: Tensor) -> Tensor:
    """Values are from 0 to 255."""
    count, zoom = len(photos), within(0.2 * JITTER, len(photos), 1)
    photos = warped(photos, [0.1 * JITTER] * 2, zoom, 12 * JITTER)
    blurred = functional.avg_pool2d(photos, 3, 1, 1, count_include_pad=False)
    photos = photos.lerp(blurred, ((torch.rand(count, 1, 1, 1) - 0.65) / 0.47).clamp(min=0))
    gain = 2 ** (within(0.65, count, 1, 1, 1) - 0.35) * (1 + within(0.07, count, 3, 1, 1))
    noise = within(3, count, 3, 1, 1) + within(3, count, 1, 1, 1) * torch.randn_like(photos)
    return (gain * photos + noise).clamp(0, 255)


def rerecorded(spectrograms: Tensor) -> Tensor:
    """Rows are frames, and values are decibels over a floor."""
    count, _, _, bands = spectrograms.shape
    top = spectrograms.amax((2, 3), keepdim=True)
    zoom = within(0.2 * JITTER, count, 1) * torch.tensor([0, 1])
    views = warped(spectrograms, [0.75 * JITTER / bands, 0.12 * JITTER], zoom)
    is_heard = views > 0.1
    views += is_heard * within(12 * JITTER, count, 1, 1, 1) * torch.linspace(0, 1, bands)
    views += is_heard * (top - views.amax((2, 3), keepdim=True))
    noise = top - 52.5 + within(27.5, count, 1, 1, 1) + within(4, *views.shape)
    return views.maximum(noise).clamp(min=0)


def reworn(windows: Tensor) -> Tensor:
    """Channels come in threes, along x, y and z."""
    count, channels, _, span = windows.shape
    windows = warped(windows, [0.0, 0.0], within(0.15 * JITTER, count, 1))
    swings = windows - windows.mean(3, keepdim=True)
    noise = within(0.05, count, channels, 1, 1) * swings.std(3, keepdim=True)
    windows += within(0.1, count, channels, 1, 1) * swings + noise * torch.randn_like(windows)
    angles = within(0.2 * JITTER, count, 1, 3, 3).triu(1)
    turn = torch.linalg.matrix_exp(angles - angles.mT)
    return (turn @ windows.view(count, -1, 3, span)).view(windows.shape)


def scores(
    known: NDArray[np.float32],
    labels: NDArray[np.intp],
    new: NDArray[np.float32],
    jitter: Jitter,
    grid: Pair,
    overlap: int = 1,
) -> NDArray[np.float32]:
    """Of `new`, by a network that learns from `known`, in which `overlap` samples count as one."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    samples, targets = torch.from_numpy(known), torch.from_numpy(labels)
    deviation, mean = torch.std_mean(samples, (0, 2, 3), keepdim=True)
    network = Network(known.shape[1:], int(labels.max()) + 1, grid)
    network.to(memory_format=torch.channels_last)

    def run(batch: Tensor) -> Tensor:
        return network(((batch - mean) / deviation).contiguous(memory_format=torch.channels_last))

    steps = min(max(int(56 * math.sqrt(len(known) / overlap)), 500), 6000)
    optimiser = Optimiser(network, steps)
    passes = [torch.randperm(len(known)) for _ in range(steps * BATCH // len(known) + 1)]
    for batch in torch.cat(passes).split(BATCH)[:steps]:
        found = run(jitter(samples[batch]))
        functional.cross_entropy(found, targets[batch], label_smoothing=SMOOTHING).backward()
        optimiser.step()
    network.eval()
    with torch.no_grad():
        return np.concatenate([run(batch) for batch in torch.from_numpy(new).split(256)])
