"""The paper's features: 1600 filters of 6 × 6, contrast normalisation, sign split, quadrant sums.

STMG is timed as a whole process, which reads the images and writes the features. The peers are
timed on part of the images, in memory, and scaled up.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ..bench import IMAGES, Bench, Floats, Row, against_one_thread, fastest, onnx_session

FILTERS, PATCH, SIDE = 1600, 6, 27
DEPTH = PATCH * PATCH * 3
BATCHES = (1, 2, 4, 8)
PEER_IMAGES = 256


def onnx_model(batch: int) -> bytes:
    """The contrast's gain multiplies the convolution, and one product sums the quadrants."""
    rng = np.random.default_rng(0)
    half = np.arange(SIDE) >= (SIDE + 1) // 2
    floats = {
        "filters": rng.standard_normal((FILTERS, 3, PATCH, PATCH)),
        "bias": rng.standard_normal((FILTERS, 1)),
        "average": np.full((1, 3, PATCH, PATCH), 1 / DEPTH),
        "epsilon": np.array(10),
        "quadrants": np.add.outer(2 * half, half).reshape(-1, 1) == np.arange(4),
    }
    constants = [numpy_helper.from_array(v.astype(np.float32), k) for k, v in floats.items()]
    constants.append(numpy_helper.from_array(np.array([batch, -1, SIDE * SIDE]), "flat"))
    nodes: list[NodeProto] = []

    def node(operator: str, *inputs: str) -> str:
        nodes.append(helper.make_node(operator, inputs, [f"{operator}{len(nodes)}"]))
        return str(nodes[-1].output[0])

    mean = node("Conv", "images", "average")
    mean_square = node("Conv", node("Mul", "images", "images"), "average")
    variance = node("Sub", mean_square, node("Mul", mean, mean))
    gain = node("Reciprocal", node("Sqrt", node("Add", variance, "epsilon")))
    responses = node("Reshape", node("Mul", node("Conv", "images", "filters"), gain), "flat")
    signs = [node("Relu", node(sign, "bias", responses)) for sign in ("Add", "Sub")]
    sums = [node("MatMul", outputs, "quadrants") for outputs in signs]

    images = helper.make_tensor_value_info("images", TensorProto.FLOAT, [batch, 3, 32, 32])
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in sums]
    graph = helper.make_graph(nodes, "features", [images], outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())


def onnx_runtime(bench: Bench, batch: int) -> Callable[[], object]:
    planes = np.ascontiguousarray(bench.images[:batch].transpose(0, 3, 1, 2), np.float32)
    return partial(onnx_session(onnx_model(batch), bench.threads).run, None, {"images": planes})


def bare_product(_: Bench, batch: int) -> Callable[[], object]:
    """The multiply-adds alone: no patches, contrast, activation or pooling."""
    rng = np.random.default_rng(0)
    patches = rng.standard_normal((batch * SIDE * SIDE, DEPTH), np.float32)
    filters = rng.standard_normal((DEPTH, FILTERS), np.float32)
    out: Floats = np.empty((len(patches), FILTERS), np.float32)
    return partial(np.matmul, patches, filters, out=out)


def at_best_batch(bench: Bench, peer: Callable[[Bench, int], Callable[[], object]]) -> float:
    def seconds(batch: int) -> float:
        job = peer(bench, batch)
        return fastest(lambda: [job() for _ in range(PEER_IMAGES // batch)])

    return min(map(seconds, BATCHES)) * IMAGES / PEER_IMAGES


def rows(bench: Bench) -> Iterator[Row]:
    # How well the model is trained makes no difference to its speed.
    model, few = bench.folder / "paper.stmg", bench.folder / "few.bin"
    records = bench.records.read_bytes()
    few.write_bytes(records[: len(records) // 50])
    brief = ("--patches", 10_000, "--epochs", 1, "--classifier-epochs", 1)
    bench.stmg("train", few, "--preset", "paper", "--sign-split", *brief, "--out", model)

    def extract(threads: int, copy: int, *flags: str) -> float:
        out = bench.folder / f"features-{copy}.npy"
        out.unlink(missing_ok=True)
        command = ("extract", model, bench.records, "--out", out, *flags)
        return fastest(lambda: bench.stmg(*command, threads=threads), 1)

    stmg = min(extract(bench.threads, 0) for _ in range(2))
    exact = min(extract(bench.threads, 0, "--exact") for _ in range(2))
    work = f"`stmg extract`, paper preset with sign split, {IMAGES:,} images"
    yield Row(work, "ONNX Runtime", at_best_batch(bench, onnx_runtime), stmg)
    product = at_best_batch(bench, bare_product)
    yield Row("The same", "OpenBLAS, the bare product", product, stmg)
    if bench.threads > 1:
        yield from against_one_thread(bench.threads, extract)
    yield Row("The same with `--exact`", "OpenBLAS, the bare product", product, exact)
