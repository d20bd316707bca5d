"""The runtimes that a user would give an ONNX export to, each on one thread."""

import importlib
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from onnxruntime import quantization

from .bench import Floats, onnx_session

# From a batch of images to their scores, or without classes to the first output.
Scorer = Callable[[Floats], Floats]
# From a model's file and the size of its batches.
Runtime = Callable[[Path, int], Scorer]


def onnx_runtime(model: Path, _: int) -> Scorer:
    session = onnx_session(model.read_bytes(), threads=1)
    has_scores = any(it.name == "scores" for it in session.get_outputs())
    return lambda images: session.run(["scores"] if has_scores else None, {"images": images})[0]


def openvino_core() -> Any:
    # Importing OpenVINO reports to Intel, unless this module cannot be found.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    return importlib.import_module("openvino").Core()


def has_bf16() -> bool:
    return "BF16" in openvino_core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def openvino(model: Path, batch: int, precision: str = "f32") -> Scorer:
    core = openvino_core()
    graph = core.read_model(model)
    graph.reshape([batch, *list(graph.input().partial_shape)[1:]])
    settings = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
    request = core.compile_model(
        graph, "CPU", {**settings, "INFERENCE_PRECISION_HINT": precision}
    ).create_infer_request()
    output = "scores" if any("scores" in it.names for it in graph.outputs) else 0
    return lambda images: request.infer(images, share_inputs=True)[output]


class Calibration:
    def __init__(self, images: Floats) -> None:
        self.feeds = ({"images": image[None]} for image in images)

    def get_next(self) -> Any:
        return next(self.feeds, None)


def quantised(model: Path, images: Floats) -> list[Path]:
    """ONNX Runtime's static int8: of the products alone, and of every operator that it knows."""
    # It warns of each tensor that it leaves alone.
    logging.disable(logging.WARNING)
    ready = model.with_suffix(".ready.onnx")
    quantization.quant_pre_process(model, ready)
    files = []
    for name, operators in {"products": ["Conv", "Gemm"], "all": None}.items():
        files.append(model.with_suffix(f".{name}.onnx"))
        quantization.quantize_static(
            ready,
            files[-1],
            Calibration(images),
            op_types_to_quantize=operators,
            per_channel=True,
            # Without VNNI its products saturate on weights of 8 bits.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
    return files
