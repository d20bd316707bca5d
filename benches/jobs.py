"""Prints the tables of jobs in docs/results.md: with all labels, with few, and from a pile.

    python3 benches/jobs.py target/release/stmg DATA [ROW ...]

docs/results.md says what DATA holds. The controls need torch, scikit-learn, Pillow and soundfile,
and the row `series` needs aeon, for MiniRocket.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import peers

BUDGET = ("--flash", "96K", "--ram", "32K")
DRAWS = range(3)
Word = str | Path | int
Figures = list[float]


class Bench(NamedTuple):
    stmg: Path
    data: Path
    scratch: Path

    def run(self, *words: Word) -> dict[str, Any]:
        """The command's JSON, with the processor's seconds."""
        command = [str(word) for word in (self.stmg, *words, "--json", "--quiet", "--threads", 1)]
        before = os.times().children_user
        reply = json.loads(subprocess.check_output(command))
        return {**reply, "seconds": os.times().children_user - before}

    def train(self, test: Path, *words: Word) -> dict[str, Any]:
        """The accuracy is on `test`, which training never sees."""
        model, small = self.scratch / "m.stmg", self.scratch / "m.int8"
        reply = self.run("train", *words, "--out", model)
        self.run("export", model, "--format", "int8", "--out", small)
        f32, int8 = (self.run("eval", it, test)["test_accuracy"] for it in (model, small))
        return {**reply, "f32": f32, "int8": int8}

    def control(self, main: dict[str, Any], test: Path, *words: Word) -> float:
        """The same job with one setting changed. A pooled head is not chosen again."""
        layers = ",".join(map(str, main["chosen"]["layers"]))
        same = ("--layers", layers, "--folds", 0) if layers else ("--layers", "none")
        self.run("train", *words, *same, "--out", self.scratch / "c.stmg")
        return float(self.run("eval", self.scratch / "c.stmg", test)["test_accuracy"])

    def folder(self, name: str, files: Iterable[tuple[Path, str]] = ()) -> Path:
        """A new folder, with a copy of each file under the name beside it."""
        root = self.scratch / name
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir()
        for file, place in files:
            (root / place).parent.mkdir(exist_ok=True)
            shutil.copyfile(file, root / place)
        return root

    def pile(self, files: list[Path]) -> Path:
        return self.folder("pile", ((it, f"{at}{it.suffix}") for at, it in enumerate(files)))

    def labelled(self, files: Iterable[Path]) -> Path:
        return self.folder("few", ((it, f"{it.parent.name}/{it.name}") for it in files))


def means(rows: Iterable[Figures]) -> Figures:
    return [fmean(column) for column in zip(*rows, strict=True)]


def labelled(bench: Bench, name: str, flags: tuple[str, ...] = ()) -> Figures:
    words: tuple[Word, ...] = (bench.data / name / "train", *flags)
    test = bench.data / name / "test"
    main = bench.train(test, *words)
    control = bench.control(main, test, *words, "--learner", "random")
    others = peers.end_to_end(name, test.with_name("train"), test), peers.trees(name, test.parent)
    return [main["f32"], main["int8"], control, *others, main["seconds"]]


def series(bench: Bench) -> Figures:
    from aeon.classification.convolution_based import MiniRocketClassifier

    def one(folder: Path) -> Figures:
        train, test = (next(folder.glob(f"*_{split}.tsv")) for split in ("TRAIN", "TEST"))
        main, chip, control = (
            bench.run("train", train, "--test", test, *flags, "--out", bench.scratch / "m.stmg")
            for flags in ((), BUDGET, ("--learner", "random"))
        )
        known, new = (np.nan_to_num(np.loadtxt(it)) for it in (train, test))
        peer = MiniRocketClassifier(random_state=0).fit(known[:, 1:], known[:, 0])
        theirs = peer.score(new[:, 1:], new[:, 0])
        return [
            main["test_accuracy"],
            chip["int8_accuracy"],
            control["test_accuracy"],
            theirs,
            main["seconds"],
        ]

    return means(map(one, sorted((bench.data / "series").iterdir())))


def few_files(bench: Bench, name: str, draw: random.Random, each: int) -> tuple[Path, Path]:
    kept: list[Path] = []
    rest: list[Path] = []
    for folder in sorted((bench.data / name / "train").iterdir()):
        files = sorted(folder.iterdir())
        draw.shuffle(files)
        kept, rest = kept + files[:each], rest + files[each:]
    draw.shuffle(rest)
    return bench.labelled(kept), bench.pile(rest)


def few_people(bench: Bench, name: str, draw: random.Random, each: int) -> tuple[Path, Path]:
    """The first log of some people keeps its last column, which has the labels."""
    logs = sorted((bench.data / name / "train").iterdir())
    firsts = sorted({log.name.split("_")[0]: log for log in logs[::-1]}.values())
    kept, pile = draw.sample(firsts, each), bench.folder("pile")
    for log in sorted(set(logs) - set(kept)):
        rows = (row.rpartition(",")[0] for row in log.read_text().splitlines())
        (pile / log.name).write_text("\n".join(rows) + "\n")
    return bench.folder("few", ((log, log.name) for log in kept)), pile


def with_the_rest(bench: Bench, name: str, labels: Path, pile: Path, test: Path) -> Figures:
    words = (labels, "--unlabelled", pile, *BUDGET)
    alone, main = bench.train(test, labels, *BUDGET), bench.train(test, *words)
    changes = ("--layer-inhibition", "0"), ("--learner", "random")
    controls = [bench.control(main, test, *words, *change) for change in changes]
    network = peers.end_to_end(name, labels, test)
    return [alone["f32"], main["f32"], main["int8"], *controls, network, main["seconds"]]


def few(bench: Bench, name: str, each: int) -> Figures:
    split, test = few_people if name == "motion" else few_files, bench.data / name / "test"
    draws = (split(bench, name, random.Random(seed), each) for seed in DRAWS)
    return means(with_the_rest(bench, name, *draw, test) for draw in draws)


def few_cifar(bench: Bench, each: int) -> Figures:
    """One draw: the first images of each class keep their labels."""
    folder = bench.data / "cifar-10-batches-bin"
    records = np.concatenate([peers.records(it) for it in sorted(folder.glob("data_batch_*"))])
    kept = np.sort([np.flatnonzero(records[:, 0] == it)[:each] for it in range(10)], None)
    labels, pile = bench.scratch / "few.bin", bench.scratch / "rest.npy"
    records[kept].tofile(labels)
    np.save(pile, np.delete(records, kept, 0)[:, 1:].reshape(-1, 3, 32, 32))
    return with_the_rest(bench, "cifar-10", labels, pile, folder / "test_batch.bin")


def from_pile(bench: Bench, name: str, count: int) -> Figures:
    files = sorted((bench.data / name / "train").glob("*/*"))
    random.Random(0).shuffle(files)
    pile, model, test = bench.pile(files), bench.scratch / "pile.stmg", bench.data / name / "test"
    seconds = bench.run("train", pile, *BUDGET, "--out", model)["seconds"]
    asked = bench.run("suggest", model, pile, "--count", count)["suggestions"]
    labels = bench.labelled(files[int(Path(row["file"]).stem)] for row in asked)
    alone = bench.train(test, labels, "--from", model)
    main = bench.train(test, labels, "--from", model, "--unlabelled", pile)
    return [alone["f32"], main["f32"], main["int8"], seconds + main["seconds"]]


# Each gives accuracies, and then seconds.
ROWS: dict[str, Callable[[Bench], Figures]] = {
    "hands": partial(labelled, name="hand-signs"),
    "hands-chip": partial(labelled, name="hand-signs", flags=BUDGET),
    "meters": partial(labelled, name="meter-digits"),
    "meters-chip": partial(labelled, name="meter-digits", flags=BUDGET),
    "sounds": partial(labelled, name="everyday-sounds"),
    "series": series,
    "few-hands": partial(few, name="hand-signs", each=2),
    "few-meters": partial(few, name="meter-digits", each=5),
    "few-words": partial(few, name="digit-recordings", each=3),
    "few-motion": partial(few, name="motion", each=2),
    "few-cifar": partial(few_cifar, each=100),
    "pile-hands": partial(from_pile, name="hand-signs", count=20),
    "pile-words": partial(from_pile, name="digit-recordings", count=30),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stmg", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", metavar="row", help=", ".join(ROWS))
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no row {', '.join(unknown)}: there are {', '.join(ROWS)}")
    for name in arguments.rows or ROWS:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(arguments.stmg.resolve(), arguments.data.resolve(), Path(scratch))
            *shares, seconds = ROWS[name](bench)
        cells = [
            f"`{name}`",
            *(f"{share:.1%}" for share in shares),
            f"{seconds:.{int(seconds < 10)}f} s",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
