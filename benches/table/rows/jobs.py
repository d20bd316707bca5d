"""Numbers, objects and defects: each job's default model in int8, beside the fastest runtime.

Both take one frame at a time from Python, on one thread, as from a camera. The peers run the ONNX
export, with all its outputs. The row also gives the time that training took.
"""

import importlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..bench import Bench, Row
from .int8 import each_image, peers

FRAMES, PICTURES, SIDE = 16, 200, 96
# For each job: its data among the real sets, their flags, and the model's method.
JOBS = {
    "Numbers": ("meter-pointers/train.csv", ["--values=reading", "--period=10"], "measure"),
    "Objects": ("blood-cells", [], "find"),
    "Defects": ("solar-cells/train", [], "novelty"),
}


def generated(folder: Path) -> dict[str, Path]:
    """A bright spot in noise. Its x is the number, and it is the object."""
    rng, (ys, xs) = np.random.default_rng(0), np.mgrid[:SIDE, :SIDE] + 0.5
    (folder / "good").mkdir(parents=True)
    numbers, points = "file,reading\n", "file,x,y\n"
    for at, (x, y) in enumerate(rng.uniform(8, SIDE - 8, (PICTURES, 2))):
        pixels = rng.uniform(60, 120, xs.shape) + 100 * (np.hypot(xs - x, ys - y) < 6)
        header = f"P5 {SIDE} {SIDE} 255\n".encode()
        (folder / f"good/{at}.pgm").write_bytes(header + pixels.astype(np.uint8).tobytes())
        numbers += f"{at}.pgm,{10 * x / SIDE}\n"
        points += f"{at}.pgm,{x},{y}\n"
    (folder / "numbers.csv").write_text(numbers)
    (folder / "points.csv").write_text(points)
    names = "numbers.csv", "points.csv", "good"
    return {job: folder / name for job, name in zip(JOBS, names, strict=True)}


def rows(bench: Bench) -> Iterator[Row]:
    own = {} if bench.jobs else generated(bench.folder / "jobs")
    for job, (name, flags, method) in JOBS.items():
        model, int8, onnx = (bench.folder / f"m.{it}" for it in ("stmg", "int8", "onnx"))
        data = bench.jobs / name if bench.jobs else own[job]
        wanted = [*flags, "--novelty"] if job == "Defects" else flags
        seconds = bench.stmg("train", data, *wanted, "--out", model)["seconds"]
        bench.stmg("export", model, "--format", "int8", "--out", int8)
        bench.stmg("export", model, "--format", "onnx", "--out", onnx)
        loaded = importlib.import_module("stmg").load(int8)
        frames = np.random.default_rng(0).integers(0, 256, (FRAMES, *loaded.input_shape), np.uint8)
        floats = frames.astype(np.float32)
        best = min(peers(onnx, floats, floats, [1]), key=lambda it: it.seconds)
        ours = each_image(getattr(loaded, method), frames, 1)
        height, width, _ = loaded.input_shape
        work = f"{job} in a frame of {width} × {height}, trained in {seconds:.0f} s"
        yield Row(work, best.name, best.seconds, ours)
