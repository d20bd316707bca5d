"""`stmg eval` of an int8 model, beside the runtimes on the same model's ONNX export.

STMG is timed as a whole process, which reads the model and the images. The peers are timed on part
of the images, in memory, and scaled up. All have one thread.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..bench import RECORD_BYTES, Bench, Floats, Row, fastest
from ..runtimes import Runtime, Scorer, onnx_runtime, openvino, quantised

IMAGES = 10_000
BATCHES = (1, 4, 16)
# For each preset, the images that a peer is timed on, and STMG's runs.
TIMED = {"tiny": (128, 3), "fast": (16, 1)}
# The images that accuracies are of, and those that a peer's quantiser sees.
SCORED, CALIBRATION = 512, 64


def test_records(bench: Bench) -> NDArray[np.uint8]:
    """CIFAR-10's test set, or without one the training images over again."""
    own = bench.data / "test_batch.bin" if bench.data else None
    records = np.fromfile(own if own and own.is_file() else bench.records, np.uint8)
    return np.resize(records, (IMAGES, RECORD_BYTES))


def scores(scorer: Scorer, images: Floats, batch: int) -> Floats:
    return np.concatenate([scorer(images[at : at + batch]) for at in range(0, len(images), batch)])


def at_its_best(runtime: Runtime, models: list[Path], images: Floats) -> tuple[float, Scorer, int]:
    """The seconds for each image, with the model and the batch that take the fewest."""

    def timed(model: Path, batch: int) -> tuple[float, Scorer, int]:
        scorer = runtime(model, batch)
        return fastest(partial(scores, scorer, images, batch)) / len(images), scorer, batch

    return min((timed(model, batch) for model in models for batch in BATCHES), key=lambda it: it[0])


def rows(bench: Bench) -> Iterator[Row]:
    records = test_records(bench)
    test, scored = bench.folder / "test.bin", bench.folder / "scored.bin"
    records.tofile(test)
    records[:SCORED].tofile(scored)
    planes = records[:SCORED, 1:].reshape(SCORED, 3, 32, 32)
    images = np.ascontiguousarray(planes.transpose(0, 2, 3, 1), np.float32)

    for preset, (timed, runs) in TIMED.items():
        model, int8, onnx = (bench.folder / f"{preset}.{end}" for end in ("stmg", "i8", "onnx"))
        bench.stmg("train", bench.records, "--preset", preset, "--out", model)
        bench.stmg("export", model, "--format", "int8", "--out", int8)
        bench.stmg("export", model, "--format", "onnx", "--out", onnx)
        rounded = quantised(onnx, bench.images[:CALIBRATION].astype(np.float32))
        peers: dict[str, tuple[Runtime, list[Path]]] = {
            "ONNX Runtime": (onnx_runtime, [onnx]),
            "ONNX Runtime in its own int8": (onnx_runtime, rounded),
            "OpenVINO": (openvino, [onnx]),
            "OpenVINO in that int8": (openvino, rounded),
        }

        stmg = fastest(partial(bench.stmg, "eval", int8, test, threads=1), runs)
        right = bench.stmg("eval", int8, scored)["test_accuracy"]
        work = f"`stmg eval`, `{preset}` in int8, {IMAGES:,} images, one thread ({right:.1%} right)"
        for peer, (runtime, models) in peers.items():
            seconds, scorer, batch = at_its_best(runtime, models, images[:timed])
            right = np.mean(scores(scorer, images, batch).argmax(1) == records[:SCORED, 0])
            yield Row(work, f"{peer} ({right:.1%} right)", seconds * IMAGES, stmg)
            work = "The same"
