"""Measures `suggest` and the list of doubtful labels on real photos, for docs/improving.md.

    python benches/improving.py DATA SEEDS

DATA has `train/` and `test/`, each with a folder for each class. It needs `pip install . pillow`.
"""

import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import stmg
from numpy.typing import NDArray
from PIL import Image

SIDE = 32
LABELS = 50
SWAPPED = 0.05

Photos = tuple[NDArray[np.uint8], NDArray[np.str_]]


def read(folder: Path) -> Photos:
    files = sorted(folder.glob("*/*"))
    opened = (Image.open(file).convert("RGB") for file in files)
    images = [image.resize((SIDE, SIDE), Image.Resampling.BILINEAR) for image in opened]
    return np.array(images), np.array([file.parent.name for file in files])


def labelling(base: stmg.Model, train: Photos, test: Photos, seed: int) -> dict[str, float]:
    """The test accuracy after each way of choosing labels."""
    (images, labels), classes = train, np.unique(train[1])
    order = np.random.default_rng(seed).permutation(len(images))
    each = LABELS // len(classes)
    first = np.concatenate([order[labels[order] == name][:each] for name in classes])
    pool = order[~np.isin(order, first)]

    def trained(*parts: NDArray[Any]) -> stmg.Model:
        chosen = np.concatenate(parts)
        return stmg.train(images[chosen], labels[chosen], from_model=base, seed=seed)

    model = trained(first)
    least_confident = model.predict_proba(images[pool]).max(axis=1).argsort()[:LABELS]
    suggested = [it.sample for it in model.suggest(images[pool], LABELS)]
    covering = [it.sample for it in base.suggest(images[order], LABELS)]
    models = {
        f"{LABELS} at random": trained(order[:LABELS]),
        f"{LABELS} suggested with no classifier": trained(order[covering]),
        f"{len(first)} to start from, even over the classes": model,
        f"…and {LABELS} at random": trained(first, pool[:LABELS]),
        f"…and the {LABELS} least confident": trained(first, pool[least_confident]),
        f"…and {LABELS} suggested": trained(first, pool[suggested]),
    }
    return {name: model.evaluate(*test).accuracy for name, model in models.items()}


def swaps_found(base: stmg.Model, train: Photos, seed: int) -> float:
    """The share of swapped labels that are in a list of doubts twice as long."""
    random, labels = np.random.default_rng(seed), train[1].copy()
    swapped = random.permutation(len(labels))[: round(SWAPPED * len(labels))]
    for at in swapped:
        labels[at] = random.choice(np.setdiff1d(train[1], labels[at]))
    training = stmg.train(train[0], labels, from_model=base, folds=5, seed=seed).training
    assert training
    listed = [doubt.sample for doubt in training.doubts[: 2 * len(swapped)]]
    return float(np.isin(swapped, listed).mean())


def row(name: str, shares: list[float]) -> str:
    return f"| {name} | {np.mean(shares):.1%} | {min(shares):.1%} to {max(shares):.1%} |"


def main(data: Path, seeds: int) -> None:
    warnings.simplefilter("ignore", stmg.StmgWarning)
    train, test = read(data / "train"), read(data / "test")
    base = stmg.train(train[0], preset="tiny", filters=(32, 128), progress=False)
    runs = [labelling(base, train, test, seed) for seed in range(seeds)]
    print(f"| Labels | Test accuracy | Over {seeds} seeds |\n|---|--:|--:|")
    for name in runs[0]:
        print(row(name, [run[name] for run in runs]))
    gains = [
        100 * (run[f"…and {LABELS} suggested"] - run[f"…and {LABELS} at random"]) for run in runs
    ]
    print("\nPoints that suggesting gained over random, by seed:", np.round(gains, 1))
    found = [swaps_found(base, train, seed) for seed in range(min(seeds, 5))]
    print(f"| Swapped labels found | {np.mean(found):.1%} | {min(found):.1%} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2])) if len(sys.argv) == 3 else sys.exit(__doc__)
