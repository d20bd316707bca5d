"""From sets of labelled series to models, beside aeon's MiniRocket with ridge regression.

STMG is the whole command with its search. MiniRocket is compiled beforehand, and fits arrays.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

from ..bench import Bench, Row, fastest


def generated(folder: Path) -> Iterator[Path]:
    """Noisy pulses, whose width is their class."""
    rng = np.random.default_rng(0)
    for count, steps in (30, 128), (100, 256), (400, 96):
        labels, time = np.arange(count) % 3, np.linspace(0, 1, steps)
        pulses = np.abs(time - rng.uniform(0.3, 0.7, (count, 1))) < 0.1 + 0.05 * labels[:, None]
        file = folder / f"pulses{count}_TRAIN.tsv"
        values = np.column_stack([labels, pulses + 0.3 * rng.standard_normal(pulses.shape)])
        np.savetxt(file, values, "%g", "\t")
        yield file


def rows(bench: Bench) -> Iterator[Row]:
    files = sorted(bench.series.glob("*/*_TRAIN.tsv") if bench.series else generated(bench.folder))
    theirs = ours = 0.0
    for file in files:
        table = np.nan_to_num(np.loadtxt(file))
        peer = MiniRocketClassifier(random_state=0, n_jobs=bench.threads)
        theirs += fastest(partial(peer.fit, table[:, 1:], table[:, 0]))
        ours += fastest(partial(bench.stmg, "train", file, "--out", bench.folder / "m.stmg"))
    work = f"From a set of series to a model, the mean of {len(files)} sets"
    yield Row(work, "MiniRocket with ridge regression", theirs / len(files), ours / len(files))
