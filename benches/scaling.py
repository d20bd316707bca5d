"""Measures how the time and the peak memory of each command grow at 10 times the images.

    python3 benches/scaling.py target/release/stmg [--images N] [--preset NAME]

The images are generated, as CIFAR-10 records. It needs Linux or macOS, and no Python packages.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

GROWTH = 10
CLASSES = 10
PIXELS = 32 * 32 * 3
# The unit of ru_maxrss.
RSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def write_images(path: Path, count: int) -> None:
    """Noise, in which each class has a darker band of its own."""
    generator = random.Random(0)
    darker = bytes(value // 4 for value in range(256))
    band = PIXELS // CLASSES
    with path.open("wb") as file:
        for index in range(count):
            label = index % CLASSES
            pixels = bytearray(generator.randbytes(PIXELS))
            own = slice(label * band, (label + 1) * band)
            pixels[own] = pixels[own].translate(darker)
            file.write(bytes([label]) + pixels)


def measure(command: list[str | Path]) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([*command, "--quiet"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command[1]} failed")
    seconds = time.perf_counter() - started
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * RSS_BYTES / 1e6)


def measure_all(stmg: Path, preset: str, count: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as name:
        data, model = Path(name, "data_batch_1.bin"), Path(name, "model.stmg")
        write_images(data, count)
        commands: dict[str, list[str | Path]] = {
            "train": [data, "--preset", preset, "--out", model],
            "predict": [model, data, "--format", "csv"],
            "eval": [model, data],
            "extract": [model, data, "--out", Path(name, "features.npy")],
        }
        return {verb: measure([stmg.resolve(), verb, *rest]) for verb, rest in commands.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description="How time and memory grow with the images.")
    parser.add_argument("stmg", type=Path, help="the built command")
    parser.add_argument("--images", type=int, default=5000, help="the smaller count (5000)")
    parser.add_argument("--preset", default="tiny", help="the recipe to train (tiny)")
    arguments = parser.parse_args()
    counts = (arguments.images, GROWTH * arguments.images)
    small, large = (measure_all(arguments.stmg, arguments.preset, count) for count in counts)
    print(f"From {counts[0]:,} to {counts[1]:,} images:\n")
    print("| Command | Time, s | Processor time, s | Peak memory, MB |\n|---|---|---|---|")
    for verb in small:
        pairs = zip(small[verb], large[verb], (2, 2, 0), strict=True)
        cells = (f"{a:.{digits}f} → {b:.{digits}f} ({b / a:.1f} ×)" for a, b, digits in pairs)
        print(f"| `{verb}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
