"""Measures what learned filters gain over random ones on CIFAR-10, for docs/results.md.

    python3 benches/learning.py target/release/stmg cifar-10-batches-bin

Each row changes the `tiny` preset in the ways that it names. It needs no Python packages.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

RECORD_BYTES = 1 + 32 * 32 * 3
ALL_LABELS = 5000


class Setting(NamedTuple):
    filters: tuple[int, int]
    whiten: bool = True
    labels_in_a_class: int = ALL_LABELS


WIDTHS = [(8, 16), (16, 64), (48, 256), (128, 1024)]
SETTINGS = [
    *(Setting(filters) for filters in WIDTHS),
    *(Setting(filters, whiten=False) for filters in WIDTHS),
    *(Setting((48, 256), labels_in_a_class=labels) for labels in (10, 100, 1000)),
]


def first_of_each_class(data: Path, count: int) -> bytes:
    records = b"".join(file.read_bytes() for file in sorted(data.glob("data_batch_*.bin")))
    seen: Counter[int] = Counter()
    kept = bytearray()
    for at in range(0, len(records), RECORD_BYTES):
        seen[records[at]] += 1
        if seen[records[at]] <= count:
            kept += records[at : at + RECORD_BYTES]
    return bytes(kept)


def accuracy(stmg: Path, data: Path, setting: Setting, learner: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        samples: list[str | Path] = [data]
        if setting.labels_in_a_class < ALL_LABELS:
            few = Path(folder, "few.bin")
            few.write_bytes(first_of_each_class(data, setting.labels_in_a_class))
            samples = [few, "--unlabelled", data, "--test", data]
        flags = [
            "--preset=tiny",
            f"--learner={learner}",
            f"--filters={setting.filters[0]},{setting.filters[1]}",
            f"--whiten={str(setting.whiten).lower()}",
            f"--projection={min(32, 2 * setting.filters[0])},0",
            f"--out={folder}/m.stmg",
        ]
        printed = subprocess.check_output([stmg, "train", *samples, *flags, "--json", "--quiet"])
    return float(json.loads(printed)["test_accuracy"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stmg", type=Path)
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    print("| Filters | Whitening | Labels in a class | Learned | Random | Gain |")
    print("|--:|---|--:|--:|--:|--:|")
    for setting in SETTINGS:
        learned, random = (
            accuracy(arguments.stmg, arguments.data, setting, learner)
            for learner in ("stmg", "random")
        )
        print(
            f"| {setting.filters[0]}, {setting.filters[1]} | {'yes' if setting.whiten else 'no'} "
            f"| {setting.labels_in_a_class:,} | {learned:.1%} | {random:.1%} "
            f"| {100 * (learned - random):+.1f} |",
            flush=True,
        )


main()
