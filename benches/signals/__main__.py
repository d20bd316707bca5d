"""Prints the tables of docs/motion.md and docs/sound.md.

    cd benches
    python3 -m signals ../target/release/stmg motion DATA
    python3 -m signals ../target/release/stmg digits DATA

DATA has `train/` and `test/`, laid out as those pages say. It needs scipy and scikit-learn.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

from . import forest, stream

BUDGETS = {"motion": ("32K", "16K"), "digits": ("48K", "32K")}
ROWS = ("default", "int8", "speakers")


class Bench:
    def __init__(self, stmg: Path, folder: Path) -> None:
        self.stmg, self.folder = stmg.resolve(), folder

    def run(self, *arguments: str | Path) -> dict[str, Any]:
        command = [self.stmg, *arguments, "--json", "--quiet"]
        return dict(json.loads(subprocess.check_output(command)))

    def train(self, name: str, data: Path, *flags: str) -> list[Path]:
        """The model that `auto` makes, and one of the same recipe and span with random filters."""
        learned, random = self.folder / f"{name}.stmg", self.folder / f"{name}-random.stmg"
        reply = self.run("train", data, *flags, "--out", learned)
        (self.folder / f"{name}.json").write_text(json.dumps(reply))
        print(f"<!-- {name}: estimated {reply['validation_accuracy']:.1%} -->")
        recipe = self.folder / f"{name}.toml"
        recipe.write_text(self.run("inspect", learned)["recipe"])
        cut = [f"--{key}={reply['signal'][f'{key}_samples']}" for key in ("span", "hop")]
        self.run("train", data, "--recipe", recipe, *cut, "--learner=random", "--out", random)
        return [learned, random]

    def to_int8(self, model: Path) -> Path:
        small = model.with_suffix(".int8")
        self.run("export", model, "--format", "int8", "--out", small)
        return small

    def accuracies(self, models: list[Path], data: Path) -> list[float]:
        return [self.run("eval", model, data)["test_accuracy"] for model in models]

    def without(self, data: Path, speakers: list[str]) -> Path:
        """Links to the same clips, with all those of these speakers as the test."""
        root = self.folder / "-".join(speakers)
        for clip in data.glob("*/*/*.wav"):
            split = "test" if speaker(clip) in speakers else "train"
            link = root / split / clip.parent.name / clip.name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(clip.resolve())
        return root

    def print_stream(self, title: str, models: list[Path], data: Path) -> None:
        joined = self.folder / "joined.wav"
        words = stream.join(data / "test", joined)
        scores = (
            stream.score(words, self.run("predict", m, joined)["predictions"]) for m in models
        )
        cells = (f"{right} right, {false} false" for right, false in scores)
        print(f"| {title}: {len(words)} words in one stream | {' | '.join(cells)} | |")


def speaker(clip: Path) -> str:
    return clip.stem.split("_")[0]


def print_row(title: str, accuracies: list[float]) -> None:
    print(f"| {title} | {' | '.join(f'{share:.1%}' for share in accuracies)} |", flush=True)


def measure(bench: Bench, kind: str, data: Path, rows: list[str]) -> None:
    samples = forest.motion if kind == "motion" else forest.sound
    print("| | STMG | Random filters | Random forest |\n|---|--:|--:|--:|")
    if "default" in rows:
        models = bench.train("default", data)
        print_row("No flags", [*bench.accuracies(models, data), forest.accuracy(samples, data)])
        if kind == "digits":
            bench.print_stream("No flags", models, data)
    if "int8" in rows:
        flash, ram = BUDGETS[kind]
        models = bench.train("small", data, "--flash", flash, "--ram", ram)
        models = [bench.to_int8(model) for model in models]
        print_row(f"Int8, `--flash {flash} --ram {ram}`", bench.accuracies(models, data))
        if kind == "digits":
            bench.print_stream("Int8", models, data)
    if "speakers" in rows and kind == "digits":
        speakers, results = sorted({speaker(clip) for clip in data.glob("*/*/*.wav")}), []
        for first in range(0, len(speakers), 2):
            pair = speakers[first : first + 2]
            root = bench.without(data, pair)
            ours = bench.accuracies(bench.train(root.name, root), root)
            results.append([*ours, forest.accuracy(samples, root)])
            print_row(f"Never heard: {' and '.join(pair)}", results[-1])
        print_row("Never heard: the mean", [fmean(each) for each in zip(*results, strict=True)])


def main() -> None:
    parser = argparse.ArgumentParser(description="Accuracy on sound and motion, beside others.")
    parser.add_argument("stmg", type=Path, help="the built command")
    parser.add_argument("kind", choices=BUDGETS)
    parser.add_argument("data", type=Path, help="a folder with train/ and test/")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, help="only these")
    parser.add_argument("--keep", type=Path, help="a folder to leave the models in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = arguments.keep or Path(name)
        folder.mkdir(parents=True, exist_ok=True)
        measure(Bench(arguments.stmg, folder), arguments.kind, arguments.data, arguments.rows)


if __name__ == "__main__":
    main()
