"""Makes six kinds of report from generated data, and check.html, which frames and measures them.

Usage: pages.py STMG FOLDER
"""

import array
import html
import math
import random
import subprocess
import sys
import wave
from collections.abc import Callable
from pathlib import Path

NAMES = ("walking_upstairs", "standing")
SCREENS = ((320, 640), (1200, 800))
RATE = 8000
FIXTURES = Path(__file__).parents[2] / "fixtures/jobs"


def photo(path: Path, kind: int) -> None:
    phase = random.uniform(0, 7)
    waves = (math.sin(0.9 * (x, y)[kind] + phase) for y in range(24) for x in range(24))
    pixels = bytes(int(128 + 60 * it + random.uniform(-40, 40)) for it in waves)
    path.with_suffix(".pgm").write_bytes(b"P5 24 24 255\n" + pixels)


def log(path: Path, kind: int) -> None:
    rows = ["time_ms,accel_x,accel_y,accel_z,gyro_x"]
    for row in range(400):
        swing = (900, 2)[kind] * math.sin(row / 4)
        values = (round(it + random.gauss(0, 5)) for it in (swing, 0, 1000, swing / 50))
        rows.append(",".join(map(str, [20 * row, *values])))
    path.with_suffix(".csv").write_text("\n".join(rows))


def clip(path: Path, kind: int) -> None:
    tone = (math.sin((0.2, 0.9)[kind] * at) + random.uniform(-0.5, 0.5) for at in range(2 * RATE))
    with wave.open(str(path.with_suffix(".wav")), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(array.array("h", (int(4000 * it) for it in tone)).tobytes())


def trained(
    stmg: str, root: Path, write: Callable[[Path, int], None], count: int, classes: int
) -> tuple[Path, Path]:
    """The last test sample of each label is of the other kind, so that there are mistakes."""
    for split, labels, samples in (("train", classes, count), ("test", 2, 4)):
        for label in range(labels):
            folder = root / split / NAMES[label]
            folder.mkdir(parents=True)
            for at in range(samples):
                write(folder / f"take_{at}", label ^ (split == "test" and at == samples - 1))
    model = root.with_suffix(".stmg")
    quick = "--patches 2000 --flash 64K --ram 48K --layers none"
    run(stmg, "train", root, *quick.split(), "--out", model)
    return model, root


def run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)


def released(name: str) -> tuple[Path, Path]:
    return FIXTURES / f"{name}.stmg", FIXTURES / f"{name}.csv"


def main() -> None:
    stmg, work = sys.argv[1], Path(sys.argv[2])
    random.seed(0)
    frames = []
    for (model, data), shows in (
        (trained(stmg, work / "photos", photo, 12, 2), ".mistakes .pair"),
        (trained(stmg, work / "parts", photo, 40, 1), ".pair img + img,#novelty table"),
        (trained(stmg, work / "logs", log, 3, 2), ".mistakes .legend,.mistakes .times"),
        (trained(stmg, work / "clips", clip, 6, 2), ".mistakes audio,.mistakes .times"),
        (released("values"), "svg circle"),
        (released("objects"), ".objects rect,.objects circle"),
    ):
        name, path = model.stem, work / f"{model.stem}.html"
        run(stmg, "report", model, data, "--out", path)
        page = html.escape(path.read_text())
        frames += [
            f'<iframe title="{name}, {width}, {theme}" width="{width}" height="{height}" '
            f'style="color-scheme: {theme}" data-shows="{shows}" srcdoc="{page}"></iframe>'
            for width, height in SCREENS
            for theme in ("light", "dark")
        ]
    script = Path(__file__).with_name("check.js").read_text()
    head = f'<!DOCTYPE html><meta charset="utf-8"><script>{script}</script>'
    (work / "check.html").write_text("\n".join([head, '<pre id="found"></pre>', *frames]))


if __name__ == "__main__":
    main()
