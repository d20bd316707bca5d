"""Prints the tables of docs/novelty.md.

    cd benches
    python3 -m novelty ../target/release/stmg DATA [solar padim hands motion chip]

DATA holds `solar-cells`, `hand-signs`, `motion` and `cifar-10-batches-bin`. It needs Pillow and
scikit-learn, and for `padim` also huggingface_hub and safetensors.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

from . import sets
from .sets import Floats

ROWS = ("solar", "padim", "hands", "motion", "chip")
RAW_SIDE = 64
SHARES = ("detected", "false_alarms")
Json = dict[str, Any]


def on_raw_input(train: Floats, test: Floats, is_new: NDArray[np.bool_]) -> list[float]:
    """The AUROC of an isolation forest, and of the distance to the nearest training sample."""
    train, test = train.reshape(len(train), -1), test.reshape(len(test), -1)
    forest = -IsolationForest(random_state=0).fit(train).score_samples(test)
    nearest = NearestNeighbors(n_neighbors=1).fit(train).kneighbors(test)[0][:, 0]
    return [float(roc_auc_score(is_new, scores)) for scores in (forest, nearest)]


def show(name: str, own: Json, others: list[float]) -> None:
    shares = [f"{own[key]:.1%}" for key in SHARES]
    areas = ["" if np.isnan(area) else f"{area:.3f}" for area in others]
    print("|", " | ".join([name, f"{own['auroc']:.3f}", *shares, *areas]), "|", flush=True)


class Bench:
    def __init__(self, stmg: Path, data: Path, folder: Path, flags: list[str]) -> None:
        self.stmg, self.data, self.folder, self.flags = stmg.resolve(), data, folder, flags

    def run(self, *arguments: str | Path) -> Json:
        command = [self.stmg, *arguments, *self.flags, "--json", "--quiet"]
        return dict(json.loads(subprocess.check_output(command)))

    def both(self, train: Path, test: Path, *budget: str) -> tuple[Json, float]:
        """How `auto`'s model does, and the AUROC of its recipe with random filters."""
        model, random, recipe = (self.folder / name for name in ("m.stmg", "r.stmg", "r.toml"))
        reply = self.run("train", train, *budget, "--out", model)
        recipe.write_text(self.run("inspect", model)["recipe"])
        same = [f"--size={reply['chosen']['width']}x{reply['chosen']['height']}"]
        if "signal" in reply:
            same = [f"--{key}={reply['signal'][f'{key}_samples']}" for key in ("span", "hop")]
        # The head does not depend on the classifier, so that one needs no augmentation.
        same += ["--learner=random", "--novelty", "--augment=none", *budget]
        # A recipe paints no defects, and for a detector `auto` has no search that could differ.
        same += ["--recipe", str(recipe)] if reply["classes"] else []
        self.run("train", train, *same, "--out", random)
        results = []
        for path in (model, random):
            small = path.with_suffix(".int8")
            self.run("export", path, "--format", "int8", "--out", small)
            results.append(self.run("eval", small if budget else path, test))
        sizes = self.run("inspect", model)["int8" if budget else "f32"]
        print(f"<!-- {sizes} {results[0]['per_defect']} -->")
        return results[0], results[1]["auroc"]

    def cells(self, side: int) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        (train, _), (test, labels) = (
            sets.photos(self.data / "solar-cells" / split, side, "L") for split in ("train", "test")
        )
        return train, test, labels != "good"

    def solar(self) -> None:
        cells, raw = self.data / "solar-cells", on_raw_input(*self.cells(RAW_SIDE))
        for budget in ("", "--flash 96K --ram 48K"):
            own, random = self.both(cells / "train", cells, *budget.split())
            show(
                f"The same in int8, `{budget}`" if budget else "`solar-cells`", own, [random, *raw]
            )

    def padim(self) -> None:
        from . import padim

        train, test, is_defect = self.cells(padim.SIDE)
        scores, size = padim.scores(train, test)
        name = "PaDiM on `timm/resnet18.a1_in1k`, at 224 × 224 with 100 channels, untuned"
        print(f"| {name} | {roc_auc_score(is_defect, scores):.3f} | {size:,} |")

    def hands(self) -> None:
        hands, cifar = self.data / "hand-signs", self.data / "cifar-10-batches-bin"
        mixed = sets.with_strangers(hands / "test", cifar, self.folder / "mixed")
        (train, known), (test, labels) = (
            sets.photos(folder, RAW_SIDE, "RGB") for folder in (hands / "train", mixed)
        )
        own, random = self.both(hands / "train", mixed)
        name = "`hand-signs` against 500 CIFAR-10 images and 18 blank frames"
        show(name, own, [random, *on_raw_input(train, test, ~np.isin(labels, known))])

    def motion(self) -> None:
        logs = self.data / "motion"
        (train, known), (test, labels) = (sets.windows(logs / it) for it in ("train", "test"))
        owns, others = [], []
        for activity in np.unique(known):
            rest = sets.logs_without(activity, logs / "train", self.folder / f"no-{activity}")
            own, random = self.both(rest, logs / "test", "--flash=32K", "--ram=16K")
            raw = on_raw_input(train[known != activity], test, labels == activity)
            owns.append(own)
            others.append([random, *raw])
            show(f"`motion` without {activity}", own, others[-1])
        means = {key: np.mean([own[key] for own in owns]) for key in ("auroc", *SHARES)}
        show("The mean of those six", means, list(np.mean(others, axis=0)))

    def chip(self) -> None:
        logs = self.data / "motion"
        (train, known), (test, labels) = (sets.windows(logs / it) for it in ("train", "test"))
        train, is_new = train[known == "walking"], labels != "walking"
        for name, array in (("train_x", train), ("test_x", test), ("test_y", is_new.astype(int))):
            np.save(self.folder / name, array)
        command = [Path(__file__).parents[2] / "firmware/run", "m4", "watch", self.folder]
        own = json.loads(subprocess.check_output([str(it) for it in command]).splitlines()[-1])
        print(f"<!-- {own} -->")
        name = "`motion`'s walking against the rest, learned on `m4`"
        show(name, own, [np.nan, *on_raw_input(train, test, is_new)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stmg", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", choices=ROWS)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    flags = [f"--threads={arguments.threads}"] if arguments.threads else []
    print("| Data | AUROC | Detected | False alarms | Random filters | Forest | Neighbours |")
    for row in arguments.rows or ROWS:
        with tempfile.TemporaryDirectory() as folder:
            getattr(Bench(arguments.stmg, arguments.data, Path(folder), flags), row)()


if __name__ == "__main__":
    main()
