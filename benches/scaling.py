"""Measures how the time and the peak memory of each command grow with 10 times the data.

    python3 benches/scaling.py target/release/stmg [--kinds photos,sound] [--preset NAME]

The data is generated. It needs Linux or macOS, and no Python packages.
"""

import argparse
import math
import os
import random
import struct
import subprocess
import sys
import tempfile
import time
import wave
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

GROWTH = 10
CLASSES = 4
SIDE = 32
SOUND_HZ = 8000
LOG_HZ = 50
# The unit of ru_maxrss.
RSS_BYTES = 1 if sys.platform == "darwin" else 1024
DARKER = bytes(value // 4 for value in range(256))


class Kind(NamedTuple):
    files: int
    # What a file is called in the table.
    unit: str
    suffix: str
    write: Callable[[Path, int, random.Random], None]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def write_photo(path: Path, label: int, generator: random.Random) -> None:
    """Noise, in which each class has a darker band of its own."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    def row(y: int) -> bytes:
        pixels = generator.randbytes(3 * SIDE)
        return b"\0" + (pixels.translate(DARKER) if y * CLASSES // SIDE == label else pixels)

    header = b"IHDR" + struct.pack(">IIBBBBB", SIDE, SIDE, 8, 2, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(b"".join(map(row, range(SIDE))), 0)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, pixels, b"IEND"))))


def write_sound(path: Path, label: int, generator: random.Random) -> None:
    """A second of faint noise, with a burst at a pitch of the class's own."""
    step = 2 * math.pi * 400 * (1 + label) * generator.uniform(0.9, 1.1) / SOUND_HZ
    start, length = generator.randrange(SOUND_HZ // 8, SOUND_HZ // 2), SOUND_HZ // 3
    samples = [byte - 128 for byte in generator.randbytes(SOUND_HZ)]
    for at in range(length):
        samples[start + at] += int(9000 * math.sin(math.pi * at / length) * math.sin(step * at))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SOUND_HZ, 0, "NONE", ""))
        file.writeframes(struct.pack(f"<{SOUND_HZ}h", *samples))


def write_log(path: Path, label: int, generator: random.Random) -> None:
    """A minute of an accelerometer that swings at a pace of the class's own."""
    step = 2 * math.pi * (1 + label) * generator.uniform(0.9, 1.1) / LOG_HZ

    def row(at: int) -> str:
        axes = (300 * math.sin(step * at + axis) + 200 * generator.random() for axis in range(3))
        return f"{at * 1000 // LOG_HZ},{','.join(f'{value:.0f}' for value in axes)}\n"

    path.write_text("time_ms,ax,ay,az\n" + "".join(map(row, range(60 * LOG_HZ))))


KINDS = {
    "photos": Kind(2000, "photos", "png", write_photo),
    "sound": Kind(400, "seconds of sound", "wav", write_sound),
    "logs": Kind(40, "minutes of logs", "csv", write_log),
}


def measure(command: list[str | Path]) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([*command, "--quiet"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command[1]} failed")
    seconds = time.perf_counter() - started
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * RSS_BYTES / 1e6)


def measure_all(stmg: Path, preset: str, kind: Kind, files: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as name:
        data, model, generator = Path(name, "data"), Path(name, "model.stmg"), random.Random(0)
        for index in range(files):
            folder = data / f"class-{index % CLASSES}"
            folder.mkdir(parents=True, exist_ok=True)
            kind.write(folder / f"{index}.{kind.suffix}", index % CLASSES, generator)
        commands: dict[str, list[str | Path]] = {
            # Both sizes must get the same model, so a preset's hidden head for many labels is off.
            "train": [data, "--preset", preset, "--hidden", "none", "--out", model],
            "predict": [model, data, "--format", "csv"],
            "eval": [model, data],
            "extract": [model, data, "--out", Path(name, "features.npy")],
        }
        return {verb: measure([stmg.resolve(), verb, *rest]) for verb, rest in commands.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description="How time and memory grow with the data.")
    add = parser.add_argument
    add("stmg", type=Path, help="the built command")
    add("--kinds", type=lambda text: text.split(","), default=list(KINDS), help=",".join(KINDS))
    add("--images", type=int, default=KINDS["photos"].files, help="the smaller count of photos")
    add("--preset", default="tiny", help="the recipe to train (tiny)")
    arguments = parser.parse_args()
    if unknown := set(arguments.kinds) - set(KINDS):
        parser.error(f"--kinds has {', '.join(unknown)}, but the kinds are {', '.join(KINDS)}")
    kinds = KINDS | {"photos": KINDS["photos"]._replace(files=arguments.images)}
    print("| Data | Command | Time, s | Processor time, s | Peak memory, MB |")
    print("|---|---|---|---|---|")
    for kind in map(kinds.__getitem__, arguments.kinds):
        counts = (kind.files, GROWTH * kind.files)
        small, large = (measure_all(arguments.stmg, arguments.preset, kind, n) for n in counts)
        data = f"{counts[0]:,} → {counts[1]:,} {kind.unit}"
        for verb in small:
            pairs = zip(small[verb], large[verb], (2, 2, 0), strict=True)
            cells = (f"{a:.{digits}f} → {b:.{digits}f} ({b / a:.1f} ×)" for a, b, digits in pairs)
            print(f"| {data} | `{verb}` | {' | '.join(cells)} |", flush=True)
            data = ""


if __name__ == "__main__":
    main()
