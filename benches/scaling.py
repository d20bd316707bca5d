"""Times each job on generated data of each kind, and on 10 times as much.

    python3 benches/scaling.py target/release/stmg [--kinds photos,sound] [--preset NAME]

It needs Linux or macOS, and no Python packages. If this Python has `stmg`, it is timed too. The
command only parses and prints around the Rust library, so its times are the library's.
"""

import argparse
import importlib.util
import json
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
from functools import partial
from pathlib import Path
from typing import NamedTuple

GROWTH = 10
CLASSES = 4
SIDE = 32
SOUND_HZ = 8000
LOG_HZ = 50
COLUMNS = 16
# The unit of ru_maxrss.
RSS_BYTES = 1 if sys.platform == "darwin" else 1024
DARKER = bytes(value // 4 for value in range(256))


# The command's jobs, in a process of their own. It prints the seconds of each.
IN_PYTHON = """
import json, sys, time, warnings, stmg
warnings.simplefilter("ignore")
data, out, settings = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
jobs = {
    "train": lambda: stmg.train(data, **settings).save(f"{out}/python.stmg"),
    "predict": lambda: stmg.load(f"{out}/python.stmg").predict(data),
    "extract": lambda: stmg.load(f"{out}/python.stmg").transform(data),
    "report": lambda: stmg.load(f"{out}/python.stmg").report(data, out=f"{out}/python.html"),
    "export": lambda: stmg.load(f"{out}/python.stmg").export(f"{out}/python.h", "c"),
}
for name, job in jobs.items():
    started = time.perf_counter()
    job()
    print(name, time.perf_counter() - started)
"""


class Kind(NamedTuple):
    smaller: int
    # What is counted, in the table's words.
    unit: str
    # Writes that many to a new file or folder.
    write: Callable[[Path, int], None]
    is_table: bool = False


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def write_photo(path: Path, label: int, generator: random.Random, side: int = SIDE) -> None:
    """Noise, in which each class has a darker band of its own."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    def row(y: int) -> bytes:
        pixels = generator.randbytes(3 * side)
        return b"\0" + (pixels.translate(DARKER) if y * CLASSES // side == label else pixels)

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(b"".join(map(row, range(side))), 0)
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


def write_folders(
    suffix: str, write: Callable[[Path, int, random.Random], None], data: Path, files: int
) -> None:
    generator = random.Random(0)
    for index in range(files):
        folder = data / f"class-{index % CLASSES}"
        folder.mkdir(parents=True, exist_ok=True)
        write(folder / f"{index}.{suffix}", index % CLASSES, generator)


def write_table(path: Path, rows: int, classes: int = CLASSES) -> None:
    """Each class is a cloud around a centre of its own."""
    generator = random.Random(0)
    centres = [[generator.gauss(0, 1) for _ in range(COLUMNS)] for _ in range(classes)]
    labels = [row % classes for row in range(rows)]
    generator.shuffle(labels)
    with path.open("w") as file:
        print(*(f"v{column}" for column in range(COLUMNS)), "label", sep=",", file=file)
        for label in labels:
            values = (f"{generator.gauss(centre, 0.7):.3f}" for centre in centres[label])
            print(*values, f"class-{label}", sep=",", file=file)


def write_classes(path: Path, classes: int) -> None:
    write_table(path, 20 * classes, classes)


KINDS = {
    "photos": Kind(1000, "photos of 32 × 32", partial(write_folders, "png", write_photo)),
    "camera": Kind(
        8, "photos of 1024 × 1024", partial(write_folders, "png", partial(write_photo, side=1024))
    ),
    "sound": Kind(200, "seconds of sound", partial(write_folders, "wav", write_sound)),
    "logs": Kind(20, "minutes of logs", partial(write_folders, "csv", write_log)),
    "rows": Kind(4000, "rows of a table", write_table, is_table=True),
    "classes": Kind(20, "classes of 20 rows", write_classes, is_table=True),
}


def measure(command: list[str | Path]) -> Cost:
    with tempfile.TemporaryFile("w+") as messages:
        started = time.perf_counter()
        process = subprocess.Popen([*command, "-q"], stdout=subprocess.DEVNULL, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            messages.seek(0)
            sys.exit(f"{command[1]} failed: {messages.read()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * RSS_BYTES / 1e6)


def measure_all(
    stmg: Path, preset: str, kind: Kind, count: int
) -> tuple[dict[str, Cost], dict[str, float]]:
    """What each job costs the command, and its seconds in Python."""
    with tempfile.TemporaryDirectory() as name:
        data, model = Path(name, "data.csv" if kind.is_table else "data"), Path(name, "model.stmg")
        kind.write(data, count)
        # Both sizes must get the same model, so a preset's heads for many labels are off. No preset
        # is meant for a table, which gets the search.
        settings = {} if kind.is_table else {"preset": preset, "hidden": "none", "layers": "none"}
        flags = [f"--{key}={value}" for key, value in settings.items()]
        commands: dict[str, list[str | Path]] = {
            "inspect": [data],
            "train": [data, *flags, "--out", model],
            "predict": [model, data, "--format", "csv"],
            "eval": [model, data],
            "extract": [model, data, "--out", Path(name, "features.npy")],
            "report": [model, data, "--out", Path(name, "report.html")],
            "export": [model, "--format", "c", "--out", Path(name, "model.h")],
        }
        costs = {verb: measure([stmg.resolve(), verb, *rest]) for verb, rest in commands.items()}
        if importlib.util.find_spec("stmg") is None:
            return costs, {}
        script = [sys.executable, "-c", IN_PYTHON, str(data), name, json.dumps(settings)]
        lines = subprocess.check_output(script, text=True).splitlines()
        return costs, {verb: float(seconds) for verb, seconds in map(str.split, lines)}


def growth(small: float, large: float, digits: int = 2) -> str:
    return f"{small:.{digits}f} → {large:.{digits}f} ({large / small:.1f} ×)"


def main() -> None:
    parser = argparse.ArgumentParser(description="How time and memory grow with the data.")
    add = parser.add_argument
    add("stmg", type=Path, help="the built command")
    add("--kinds", type=lambda text: text.split(","), default=list(KINDS), help=",".join(KINDS))
    add("--images", type=int, default=KINDS["photos"].smaller, help="the smaller count of photos")
    add("--preset", default="tiny", help="the recipe to train (tiny)")
    arguments = parser.parse_args()
    if unknown := set(arguments.kinds) - set(KINDS):
        parser.error(f"--kinds has {', '.join(unknown)}, but the kinds are {', '.join(KINDS)}")
    kinds = KINDS | {"photos": KINDS["photos"]._replace(smaller=arguments.images)}
    print("| Data | Command | Time, s | Processor time, s | Peak memory, MB | Time in Python, s |")
    print("|---|---|---|---|---|---|")
    for kind in map(kinds.__getitem__, arguments.kinds):
        counts = (kind.smaller, GROWTH * kind.smaller)
        runs = [measure_all(arguments.stmg, arguments.preset, kind, count) for count in counts]
        (small, large), python = (costs for costs, _ in runs), [times for _, times in runs]
        data = f"{counts[0]:,} → {counts[1]:,} {kind.unit}"
        for verb in small:
            cells = list(map(growth, small[verb], large[verb], (2, 2, 0)))
            cells.append(growth(python[0][verb], python[1][verb]) if verb in python[0] else "")
            print(f"| {data} | `{verb}` | {' | '.join(cells)} |", flush=True)
            data = ""


if __name__ == "__main__":
    main()
