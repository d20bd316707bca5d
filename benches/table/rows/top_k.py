"""The k winners among 1600 filters for one patch, with the inhibitor's update."""

from collections.abc import Iterator

import numpy as np

from ..bench import Bench, Row, fastest

ROWS, FILTERS = 256, 1600


def rows(bench: Bench) -> Iterator[Row]:
    scores = 0.5 + 0.1 * np.random.default_rng(0).standard_normal((ROWS, FILTERS), np.float32)
    for k in (4, 320):
        # numpy sorts all the rows in one call, and is spared the inhibitor.
        argsort = fastest(scores.argsort, 100) / ROWS
        times = bench.measure("top-k", k)
        stmg, work = times["stmg"], f"Top-k of {FILTERS} with the inhibitor, k = {k}, one thread"
        yield Row(work, "numpy's `argsort`", argsort, stmg)
        yield Row("The same", "Rust's `sort_unstable`", times["sort_unstable"], stmg)
        yield Row("The same", "`select_nth_unstable`", times["select_nth_unstable"], stmg)
