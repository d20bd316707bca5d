"""The presets in int8, beside the fastest runtime on the same model's ONNX export.

`stmg eval` is timed as a whole process, which reads the model and the images. The peers are timed
on part of the images, in memory, and scaled up. All have one thread.
"""

import importlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bench import RECORD_BYTES, Bench, Floats, Row, fastest, output_of
from ..runtimes import Runtime, Scorer, has_bf16, onnx_runtime, openvino, quantised

IMAGES = 10_000
BATCHES = (1, 4, 16)
# For each preset, the images that a peer is timed on, and STMG's runs.
TIMED = {"tiny": (256, 3), "fast": (32, 1), "accurate": (32, 1)}
# The images that accuracies are of, and those that a peer's quantiser sees.
SCORED, CALIBRATION = 512, 64


class Timed(NamedTuple):
    """A runtime with one form of the model, and one size of batch."""

    seconds: float
    name: str
    scorer: Scorer
    batch: int


def test_records(bench: Bench) -> NDArray[np.uint8]:
    """CIFAR-10's test set, or without one the training images over again."""
    own = bench.data / "test_batch.bin" if bench.data else None
    records = np.fromfile(own if own and own.is_file() else bench.records, np.uint8)
    return np.resize(records, (IMAGES, RECORD_BYTES))


def scores(scorer: Scorer, images: NDArray[Any], batch: int) -> NDArray[np.float32]:
    return np.concatenate([scorer(images[at : at + batch]) for at in range(0, len(images), batch)])


def each_image(scorer: Scorer, images: NDArray[Any], batch: int) -> float:
    batches = [images[at : at + batch] for at in range(0, len(images), batch)]
    return fastest(lambda: list(map(scorer, batches))) / len(images)


def peers(
    onnx: Path, images: Floats, calibration: Floats, batches: Sequence[int]
) -> Iterator[Timed]:
    forms: list[tuple[str, Runtime, Path]] = [
        ("ONNX Runtime in f32", onnx_runtime, onnx),
        ("OpenVINO in f32", openvino, onnx),
    ]
    if has_bf16():
        forms.append(("OpenVINO in bf16", partial(openvino, precision="bf16"), onnx))
    for file in quantised(onnx, calibration):
        forms.append(("ONNX Runtime in int8", onnx_runtime, file))
        forms.append(("OpenVINO in int8", openvino, file))
    for name, runtime, file in forms:
        for batch in batches:
            scorer = runtime(file, batch)
            yield Timed(each_image(scorer, images, batch), name, scorer, batch)


def rows(bench: Bench) -> Iterator[Row]:
    records = test_records(bench)
    test, scored = bench.folder / "test.bin", bench.folder / "scored.bin"
    records.tofile(test)
    records[:SCORED].tofile(scored)
    planes = records[:SCORED, 1:].reshape(SCORED, 3, 32, 32)
    pixels = np.ascontiguousarray(planes.transpose(0, 2, 3, 1))
    images, camera = pixels.astype(np.float32), bench.program("stmg-host", "camera", "--example")
    calibration = bench.images[:CALIBRATION].astype(np.float32)

    for preset, (count, runs) in TIMED.items():
        model, int8, onnx = bench.model(preset), bench.folder / "m.int8", bench.folder / "m.onnx"
        bench.stmg("export", model, "--format", "int8", "--out", int8)
        bench.stmg("export", model, "--format", "onnx", "--out", onnx)
        timed = sorted(peers(onnx, images[:count], calibration, BATCHES), key=lambda it: it.seconds)
        best, single = timed[0], next(it for it in timed if it.batch == 1)

        stmg = fastest(partial(bench.stmg, "eval", int8, test, threads=1), runs)
        own = bench.stmg("eval", int8, scored)["test_accuracy"]
        right = np.mean(scores(best.scorer, images, best.batch).argmax(1) == records[:SCORED, 0])
        work = f"`{preset}` in int8, an image in memory ({own:.1%} right)"
        rust = min(float(output_of(camera, int8, scored)) for _ in range(3))
        yield Row(work, f"{best.name} ({right:.1%} right)", best.seconds, rust)
        yield Row(f"`stmg eval` of {IMAGES:,}", best.name, best.seconds * IMAGES, stmg)
        yield Row("One at a time, from Rust", single.name, single.seconds, rust)
        python = each_image(importlib.import_module("stmg").load(int8).scores, pixels[:count], 1)
        yield Row("The same from Python", single.name, single.seconds, python)
