"""What every row of the table works with."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
IMAGES = 5000
RECORD_BYTES = 1 + 3 * 32 * 32

Floats = NDArray[np.float32]


class Row(NamedTuple):
    work: str
    peer: str
    peer_seconds: float
    stmg_seconds: float


@dataclass
class Bench:
    # Removed at the end of the run.
    folder: Path
    threads: int
    # CIFAR-10 records, or none to generate some.
    data: Path | None
    # Folders of the UCR archive, or none to generate some sets.
    series: Path | None
    # The folder with the real sets of `rows/jobs.py`, or none to generate some.
    jobs: Path | None
    # Where the presets' models are kept from run to run.
    models: Path
    # Programs that are built already, by name.
    programs: dict[str, Path]

    def stmg(self, *arguments: object, threads: int | None = None) -> Any:
        """Runs the `stmg` command, and returns its JSON."""
        flags = ("--json", "--quiet", "--threads", threads or self.threads)
        return json.loads(output_of(self.program("stmg-host", "stmg"), *arguments, *flags))

    def measure(self, *arguments: object) -> Any:
        """Runs src/main.rs, and returns its JSON."""
        return json.loads(output_of(self.program("stmg-benches", "stmg-measure"), *arguments))

    def program(self, package: str, name: str, kind: str = "--bin") -> Path:
        if name not in self.programs:
            build = ("cargo", "build", "--release", "--locked", "-p", package, kind, name)
            lines = output_of(*build, "--message-format=json-render-diagnostics").splitlines()
            built = [json.loads(line).get("executable") for line in lines]
            self.programs[name] = Path(next(filter(None, built)))
        return self.programs[name]

    def recipe(self, preset: str) -> Path:
        """The preset as it is with many labels, however few there are."""
        text = output_of(self.program("stmg-host", "stmg"), "recipe", preset)
        (self.folder / "recipe.toml").write_text(re.sub(r"at_least = \d+", "at_least = 1", text))
        return self.folder / "recipe.toml"

    def model(self, preset: str) -> Path:
        """That of all the data. Generated images give one of the same shape, briefly trained."""
        if self.data is None:
            model, recipe = self.folder / f"{preset}.stmg", self.recipe(preset)
            self.stmg("train", self.records, "--recipe", recipe, "--layer-steps=20", "--out", model)
        elif not (model := self.models / f"{preset}.stmg").exists():
            self.models.mkdir(parents=True, exist_ok=True)
            self.stmg("train", self.data, "--preset", preset, "--out", model)
        return model

    @cached_property
    def records(self) -> Path:
        """A CIFAR-10 file of IMAGES images."""
        if self.data is None:
            records = generated_records()
        else:
            file = self.data / "data_batch_1.bin" if self.data.is_dir() else self.data
            if not file.is_file() or file.stat().st_size < IMAGES * RECORD_BYTES:
                sys.exit(f"{file} must hold at least {IMAGES} CIFAR-10 records")
            records = np.fromfile(file, np.uint8, IMAGES * RECORD_BYTES)
        records.tofile(self.folder / "images.bin")
        return self.folder / "images.bin"

    @cached_property
    def images(self) -> NDArray[np.uint8]:
        """The same images, as image × row × column × channel."""
        planes = np.fromfile(self.records, np.uint8).reshape(IMAGES, RECORD_BYTES)[:, 1:]
        return np.ascontiguousarray(planes.reshape(IMAGES, 3, 32, 32).transpose(0, 2, 3, 1))

    @cached_property
    def labels(self) -> NDArray[np.uint8]:
        return np.fromfile(self.records, np.uint8)[::RECORD_BYTES]


def generated_records() -> NDArray[np.uint8]:
    """Noise whose spectrum falls as a photograph's does, with a wave of its own for each class."""
    rng, labels = np.random.default_rng(0), np.arange(IMAGES) % 10
    frequency = np.hypot(np.fft.fftfreq(32)[:, None], np.fft.rfftfreq(32)) + 0.03
    noise = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((IMAGES, 3, 32, 32))) / frequency)
    waves = np.sin(np.arange(32) * (1 + labels[:, None, None, None]) * 0.25)
    pixels = (128 + 40 * noise / noise.std() + 25 * waves).clip(0, 255).reshape(IMAGES, -1)
    return np.column_stack([labels, pixels]).astype(np.uint8)


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(words, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"failed: {' '.join(words)}")
    return result.stdout


def fastest(job: Callable[[], object], repeats: int = 3) -> float:
    """The seconds of the fastest of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def against_one_thread(threads: int, seconds: Callable[[int, int], float]) -> list[Row]:
    """`seconds(threads, copy)` runs a process. Several at once show what the cores can give.

    A shared machine's pace drifts, so the threads are compared within one turn: the median one.
    """
    turns = []
    for _ in range(3):
        with ThreadPoolExecutor(threads) as pool:
            apart = max(pool.map(seconds, [1] * threads, range(threads))) / threads
        turns.append((apart, seconds(threads, 0), seconds(1, 0)))
    peers = {
        "STMG on one thread": [(alone, together) for _, together, alone in turns],
        f"{threads} processes of one thread, for each job": [turn[:2] for turn in turns],
    }
    return [
        Row("The same", peer, *sorted(pairs, key=lambda pair: pair[0] / pair[1])[1])
        for peer, pairs in peers.items()
    ]


def onnx_session(model: bytes, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
