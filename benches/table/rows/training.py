"""A step of training the `tiny` preset's pooled head, beside the same step in PyTorch.

Both shift and mirror each image, run the frozen stage, and take Muon's step on the layers. STMG's
time is the difference between two runs of the command, so that it holds the steps alone.
"""

import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from network import JITTER, SMOOTHING, Head, Optimiser, warped
from torch import Tensor
from torch.nn import functional

from ..bench import Bench, Row, fastest
from ..runtimes import has_bf16

STEPS = 10, 210


def cells(images: Tensor, filters: Tensor) -> Tensor:
    """Contrast normalisation, both signs, 2 × 2 sums and a root. The filters sum to zero."""
    images = functional.pad(images, (1, 1, 1, 1), "replicate")
    moments = torch.cat([images.mean(1, keepdim=True), images.square().mean(1, keepdim=True)], 1)
    mean, square = functional.avg_pool2d(moments, 3, 1).split(1, 1)
    gain = (square - mean.square() + 10).rsqrt_().sqrt_()
    responses = functional.conv2d(images.contiguous(memory_format=torch.channels_last), filters)
    responses *= gain
    # The negative part is the positive one less the whole, so only one ReLU is needed.
    whole = functional.avg_pool2d(responses, 2)
    positive = functional.avg_pool2d(responses.relu_(), 2)
    return torch.cat([positive, (positive - whole).relu_()], 1).sqrt_()


def pytorch(bench: Bench, preset: dict[str, Any], dtype: torch.dtype) -> Callable[[], None]:
    inputs, layers, pooling = (
        [int(it) for it in preset[key].split(",")]
        for key in ("layer_inputs", "layers", "layer_pooling")
    )
    head = Head(10, 2 * preset["filters"], inputs, layers, (1, 1), pooling=pooling)
    head.to(memory_format=torch.channels_last)
    optimiser, filters = Optimiser(head, 1000), torch.randn(preset["filters"], 3, 3, 3)
    images = torch.from_numpy(bench.images).permute(0, 3, 1, 2)
    labels, count = torch.from_numpy(bench.labels.astype("int64")), preset["layer_batch"]

    def step() -> None:
        batch = torch.randint(len(images), (count,))
        views = images[batch].float()
        views[::2] = views[::2].flip(3)
        views = warped(views, [0.1 * JITTER] * 2, torch.zeros(count, 1))
        with torch.autocast("cpu", torch.bfloat16, enabled=dtype == torch.bfloat16):
            scores = head(cells(views, filters))
        functional.cross_entropy(
            scores.float(), labels[batch], label_smoothing=SMOOTHING
        ).backward()
        optimiser.step()

    return step


def rows(bench: Bench) -> Iterator[Row]:
    torch.set_num_threads(bench.threads)
    recipe, model = bench.recipe("tiny"), bench.folder / "m.stmg"
    preset = tomllib.loads(recipe.read_text())["many_labels"]
    train = partial(bench.stmg, "train", bench.records, "--recipe", recipe, "--out", model)
    short, long = (fastest(partial(train, "--layer-steps", steps), 2) for steps in STEPS)
    forms = {"f32": torch.float32} | ({"bf16": torch.bfloat16} if has_bf16() else {})
    seconds, name = min(
        (fastest(pytorch(bench, preset, it), 20), name) for name, it in forms.items()
    )
    work = f"A step of training `tiny`'s head on {preset['layer_batch']} images, with their views"
    yield Row(work, f"PyTorch in {name}", seconds, (long - short) / (STEPS[1] - STEPS[0]))
