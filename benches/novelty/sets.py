"""The real sets as arrays, and as the folders that `stmg` and `firmware/run` take."""

import csv
import itertools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.float32]

SPAN, HOP = 128, 64
CIFAR_IMAGES = 500
BLANK_LEVELS = range(0, 256, 15)


def photos(folder: Path, side: int, mode: str) -> tuple[Floats, NDArray[np.str_]]:
    """The images in a folder of classes, from 0 to 1, and their classes."""
    files = sorted(folder.glob("*/*.*"))
    images = [Image.open(file).convert(mode).resize((side, side)) for file in files]
    return np.divide(np.array(images), 255, dtype=np.float32), np.array(
        [file.parent.name for file in files]
    )


def windows(folder: Path) -> tuple[Floats, NDArray[np.str_]]:
    """The windows that lie within one label. Logs have a time, the channels, and a label."""
    found, labels = [], []
    for path in sorted(folder.glob("*.csv")):
        rows = list(csv.reader(path.read_text().splitlines()))[1:]
        for label, run in itertools.groupby(rows, key=lambda row: row[-1]):
            values = np.array([row[1:-1] for row in run], np.float32)
            for first in range(0, len(values) - SPAN + 1 if label else 0, HOP):
                found.append(values[first : first + SPAN])
                labels.append(label)
    return np.array(found), np.array(labels)


def logs_without(activity: str, folder: Path, out: Path) -> Path:
    """Copies of the logs without the rows of one activity, or those between activities."""
    out.mkdir()
    for path in folder.glob("*.csv"):
        lines = path.read_text().splitlines()
        kept = [line for line in lines if line.rsplit(",", 1)[1] not in (activity, "")]
        (out / path.name).write_text("\n".join(kept) + "\n")
    return out


def with_strangers(folder: Path, cifar: Path, out: Path) -> Path:
    """The classes of `folder`, beside CIFAR-10's first test images and blank frames."""
    for file in folder.glob("*/*.*"):
        (out / file.parent.name).mkdir(parents=True, exist_ok=True)
        (out / file.parent.name / file.name).write_bytes(file.read_bytes())
    records = np.fromfile(cifar / "test_batch.bin", np.uint8).reshape(-1, 3073)[:CIFAR_IMAGES]
    strangers = {
        "cifar": list(records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)),
        "blank": [np.full((32, 32, 3), level, np.uint8) for level in BLANK_LEVELS],
    }
    for name, images in strangers.items():
        (out / name).mkdir()
        for index, image in enumerate(images):
            Image.fromarray(image).save(out / name / f"{index}.png")
    return out
