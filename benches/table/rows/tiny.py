"""The `tiny` preset on one image at a time: the int8 core beside the model's own ONNX export."""

import sys
from collections.abc import Iterator

import numpy as np

from ..bench import Bench, Row, fastest, onnx_session

IMAGES = 100


def rows(bench: Bench) -> Iterator[Row]:
    model, int8, onnx, pixels = (
        bench.folder / f"tiny.{end}" for end in ("stmg", "i8", "onnx", "u8")
    )
    bench.stmg("train", bench.records, "--preset", "tiny", "--out", model)
    bench.stmg("export", model, "--format", "int8", "--out", int8)
    bench.stmg("export", model, "--format", "onnx", "--out", onnx)
    bench.images[:IMAGES].tofile(pixels)
    stmg = bench.measure("int8", int8, pixels)

    session = onnx_session(onnx.read_bytes(), threads=1)
    feeds = [{"images": image[None].astype(np.float32)} for image in bench.images[:IMAGES]]

    def scores() -> list[object]:
        return [session.run(["scores"], feed)[0][0] for feed in feeds]

    agreement = np.mean(np.argmax(np.array(scores()), axis=1) == stmg["classes"])
    if agreement < 0.8:
        sys.exit(f"the int8 and ONNX models agree on only {agreement:.0%} of the images")
    work = "The `tiny` int8 model, one image, one thread"
    yield Row(work, "ONNX Runtime on its export", fastest(scores, 20) / IMAGES, stmg["seconds"], 3)
