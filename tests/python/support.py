"""Small generated data, and the installed command."""

import json
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

SMALL: dict[str, Any] = {"preset": "tiny", "filters": 16, "patches": 2000, "epochs": 1}
SMALL_FLAGS = "--preset tiny --filters 16 --patches 2000 --epochs 1"
COMMAND = Path(sysconfig.get_path("scripts")) / "stmg"

Samples = tuple[NDArray[Any], NDArray[Any]]


def stripes(count: int, seed: int = 0) -> Samples:
    """Noisy grey pictures of 16 × 16 bytes, the classes in turn."""
    random, kinds = np.random.default_rng(seed), np.arange(count) % 3
    bands = (np.arange(16) + random.integers(0, 8, (count, 1))) // random.integers(2, 5, (count, 1))
    rows, columns = np.broadcast_arrays(bands[:, :, None], bands[:, None, :])
    patterns = np.choose(kinds[:, None, None], [rows, columns, rows + columns]) % 2
    images = 90 * patterns + random.integers(40, 120, patterns.shape)
    return images.astype(np.uint8), np.array(["across", "down", "checks"])[kinds]


def tones(count: int, seed: int = 0, steps: int = 64) -> Samples:
    """Signals of two channels, whose class is their period."""
    random, periods = np.random.default_rng(seed), np.resize([10, 4], count)
    phases = np.arange(steps)[:, None] / periods[:, None, None] + random.random((count, 1, 2))
    return np.sin(2 * np.pi * phases) + random.normal(0, 0.2, phases.shape), periods


def save(name: str, samples: Samples) -> None:
    np.save(f"{name}_x.npy", samples[0])
    np.save(f"{name}_y.npy", samples[1])


def command(line: str) -> Any:
    done = subprocess.run([COMMAND, *line.split(), "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
