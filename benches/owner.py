"""Prints the table of docs/teaching.md: what a few of the owner's samples do for a model in int8.

    python3 benches/owner.py target/release/stmg DATA [--board m4]

docs/results.md says what DATA holds. With a board, the chip does the teaching.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

WORDS = ("--flash", "48K", "--ram", "32K")
MOTION = ("--flash", "32K", "--ram", "16K")
# Three windows of 128 rows, one every 64.
ROWS = 256
Figures = tuple[float, ...]


def last_json(*words: object) -> dict[str, Any]:
    text = subprocess.check_output([str(word) for word in words], stderr=subprocess.DEVNULL)
    reply: dict[str, Any] = json.loads(text.splitlines()[-1])
    return reply


class Bench(NamedTuple):
    stmg: Path
    scratch: Path
    board: str | None

    def run(self, *words: object) -> dict[str, Any]:
        return last_json(self.stmg, *words, "--json", "--quiet")

    def folder(self, files: Iterable[Path]) -> Path:
        root = Path(tempfile.mkdtemp(dir=self.scratch))
        for file in files:
            place = root / (file.parent.name if file.suffix == ".wav" else "") / file.name
            place.parent.mkdir(exist_ok=True)
            place.symlink_to(file)
        return root

    def train(self, name: str, *words: object) -> Path:
        model = self.scratch / f"{name}.stmg"
        self.run("train", *words, "--out", model)
        self.run("export", model, "--format", "int8", "--teachable", "--out", int8(model))
        return model

    def accuracy(self, model: Path, test: Path) -> float:
        return float(self.run("eval", int8(model), test)["test_accuracy"])

    def taught(self, model: Path, lessons: Path, *tests: Path) -> Figures:
        """The accuracy on each test, after teaching."""
        if self.board is None:
            model = self.train("taught", lessons, "--from", model)
            return tuple(self.accuracy(model, test) for test in tests)
        board = Path(__file__).parent.parent / "firmware/run", self.board, "teach", int8(model)
        return tuple(last_json(*board, lessons, test)["test_accuracy"] for test in tests)


def int8(model: Path) -> Path:
    return model.with_suffix(".int8")


def speaker(file: Path) -> str:
    return file.stem.split("_")[0]


def first_takes(files: list[Path], count: int) -> list[Path]:
    return [file for _, own in groupby(files, lambda it: it.parent) for file in list(own)[:count]]


def speakers(bench: Bench, data: Path) -> Iterator[Figures]:
    files = sorted(data.glob("train/*/*"))
    for name in sorted(set(map(speaker, files))):
        model = bench.train("old", bench.folder(it for it in files if speaker(it) != name), *WORDS)
        own = [it for it in files if speaker(it) == name]
        lessons = first_takes(own, 3)
        tests = bench.folder(set(own) - set(lessons)), data / "test"
        before = (bench.accuracy(model, test) for test in tests)
        yield *before, *bench.taught(model, bench.folder(lessons), *tests)


def new_digits(bench: Bench, data: Path) -> Iterator[Figures]:
    files, new = sorted(data.glob("train/*/*")), ("8", "9")
    old = bench.folder(it for it in data.glob("test/*/*") if it.parent.name not in new)
    known = bench.folder(it for it in files if it.parent.name not in new)
    model = bench.train("old", known, *WORDS)
    before = bench.accuracy(model, old)
    for name in sorted(set(map(speaker, files))):
        own = [it for it in files if speaker(it) == name and it.parent.name in new]
        lessons = first_takes(own, 5)
        rest = bench.folder(set(own) - set(lessons))
        yield 0, before, *bench.taught(model, bench.folder(lessons), rest, old)


def first_windows(log: Path, out: Path) -> Path:
    """A log with only the start of the first long spell of each activity labelled."""
    header, *rows = log.read_text().splitlines()
    lines, seen = [header], {""}
    for label, group in groupby(rows, lambda row: row.rpartition(",")[2]):
        spell = list(group)
        kept = ROWS if label not in seen and len(spell) >= ROWS else 0
        seen |= {label} if kept else set()
        lines += spell[:kept] + [row.removesuffix(label) for row in spell[kept:]]
    out.write_text("\n".join(lines) + "\n")
    return out


def people(bench: Bench, data: Path) -> Iterator[Figures]:
    model = bench.train("old", data / "train", *MOTION)
    before = bench.accuracy(model, data / "test")
    for _, logs in groupby(sorted(data.glob("test/*")), speaker):
        first, *others = logs
        own, lessons = bench.folder(others), first_windows(first, bench.scratch / "lessons.csv")
        yield bench.accuracy(model, own), before, *bench.taught(model, lessons, own, data / "test")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stmg", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--board")
    options = parser.parse_args()
    jobs = (speakers, "digit-recordings"), (new_digits, "digit-recordings"), (people, "motion")
    for job, name in jobs:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(options.stmg.resolve(), Path(scratch), options.board)
            rows = list(job(bench, options.data.resolve() / name))
        own, others, own_after, others_after = zip(*rows, strict=True)
        change = min(after - before for before, after in zip(own, own_after, strict=True))
        cells = (
            f"{fmean(own):.1%} → {fmean(own_after):.1%}",
            f"{min(own_after):.1%}",
            f"{100 * change:+.1f}",
            f"{fmean(others):.1%} → {fmean(others_after):.1%}",
            f"{min(others_after):.1%}",
        )
        print(f"| `{job.__name__}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
