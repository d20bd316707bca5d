"""Fits the costs behind `stmg inspect`'s estimate of a Cortex-M4's instructions.

    python3 benches/instructions.py target/release/stmg [--write]

It trains models of random recipes on generated data, counts their instructions on the emulated
`m4`, and fits each step's cost by non-negative least squares on the relative error. Run it after a
change to the int8 code or to the steps. It needs scipy.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import wave
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

ROOT = Path(__file__).resolve().parents[1]
COSTS = ROOT / "stmg-host/train/src/model/instruction_costs.rs"
COST = re.compile(r"^    (\w+) = ([\d.]+),$", re.MULTILINE)
KINDS = ("pictures", "pictures", "pictures", "log", "sound")
SAMPLES = 40
FOLDS = 10

Floats = NDArray[np.float64]
Keys = dict[str, Any]


def stage(draw: Random, kind: str, is_first: bool, is_last: bool) -> Keys:
    """A stage's keys. Each step of the estimate needs recipes that take it, and some that don't."""
    # The presets' encoders come oftenest, so that the fit is closest for them.
    usual: Keys = {"encoder": "threshold" if is_first else "squared-threshold"}
    others: list[Keys] = [
        {"encoder": "threshold"},
        {"encoder": "squared-threshold"},
        {"encoder": "threshold", "pool": "max"},
        {"learner": "stmg", "activation": "sigmoid", "epochs": 1},
        {"learner": "sparse-filtering", "iterations": 1},
    ]
    patches = [4, 8, 16] if kind == "log" else [3, 3, 4, 5, 6]
    window = draw.choice([2, 2, 2, 3, 4] + [0, 0] * is_last)
    return {
        "learner": "random",
        "patches": 500,
        "filters": draw.choice([8, 16, 16, 32, 48, 64] if is_first else [16, 32, 64, 128, 256]),
        "patch": draw.choice(patches if is_first else [1, 2, 2, 3]),
        "stride": draw.choice([1, 1, 2]) if is_first else 1,
        "contrast_epsilon": 10 * (draw.random() < (0.8 if is_first else 0.1)),
        "keep_contrast": draw.random() < 0.7,
        "sign_split": draw.random() < 0.85,
        "window": window,
        "grid": draw.randint(1, 5),
        "blur": 0.5 if kind == "pictures" and window else 0,
        "square_root": draw.random() < 0.7,
        "smoothing": 0 if is_last or kind == "log" else draw.randint(0, 2),
        "projection": 0 if is_last else draw.choice([8, 16, 32, 48]),
    } | draw.choice([usual] * 7 + others)


def recipe(draw: Random, kind: str) -> str:
    count = draw.randint(1, 2)
    stages = [stage(draw, kind, at == 0, at == count - 1) for at in range(count)]
    classifier: Keys = {"epochs": 1}
    if kind == "pictures" and draw.random() < 0.3:
        widths = [draw.choice([16, 32, 48, 64]) for _ in range(draw.randint(1, 3))]
        classifier |= {"hidden": widths, "hidden_epochs": 1}
        stages[-1] |= {"window": 0, "grid": draw.randint(3, 7), "blur": 0}
    tables = [("", {"levels": kind == "log"}), *(("[[stage]]", keys) for keys in stages)]
    return "".join(
        "\n".join([title, *(f"{key} = {json.dumps(value)}" for key, value in keys.items()), ""])
        for title, keys in [*tables, ("[classifier]", classifier)]
    )


def write_data(
    draw: Random, kind: str, classes: int, folder: Path
) -> tuple[list[str | Path], bytes]:
    """Returns the arguments that name the data, and a sample of it for the board."""
    noise = np.random.default_rng(draw.getrandbits(32))
    labels = np.arange(SAMPLES) % classes
    if kind == "sound":
        rate = draw.choice([2000, 4000, 8000, 11025, 16000])
        clips = noise.normal(0, 0.1, (SAMPLES, rate))
        for at, (label, clip) in enumerate(zip(labels, clips, strict=True)):
            (folder / str(label)).mkdir(exist_ok=True)
            with wave.open(str(folder / f"{label}/{at}.wav"), "wb") as file:
                file.setparams((1, 2, rate, 0, "NONE", ""))
                file.writeframes((clip * 2**15).astype("<i2").tobytes())
        span = draw.choice([300, 500, 800])
        cut = [f"--span={span}ms", f"--hop={span // draw.randint(1, 2)}ms"]
        return [folder, *cut], clips[:3].astype("<f4").tobytes()
    np.save(folder / "y.npy", labels)
    files: list[str | Path] = [folder / "x.npy", "--labels", folder / "y.npy"]
    if kind == "log":
        span = draw.choice([64, 128, 256])
        logs = noise.normal(0, 1, (SAMPLES, span, draw.choice([1, 2, 3, 6]))).astype("<f4")
        np.save(folder / "x.npy", logs)
        cut = [f"--span={span}", f"--hop={span // draw.choice([1, 2, 8])}"]
        return [*files, "--layout=ntc", "--rate-hz=50", *cut], logs[:3].tobytes()
    side = draw.choice([16, 24, 32, 48])
    # Sums of noise are smooth, as photos are. A root's work depends a little on its value.
    walks = noise.normal(0, 2, (SAMPLES, side, side, draw.choice([1, 3]))).cumsum(1).cumsum(2)
    pictures = (128 + walks).clip(0, 255).astype(np.uint8)
    np.save(folder / "x.npy", pictures)
    return [*files, "--layout=nhwc"], pictures[0].tobytes()


def make_model(stmg: Path, seed: int, out: Path) -> bool:
    """Writes an int8 model and its sample, unless `stmg` refuses the recipe for this data."""
    draw, kind = Random(seed), KINDS[seed % len(KINDS)]
    # One class gives a novelty head with more directions than a classifier's has.
    classes = draw.choice([1, 2, 2, 4, 4, 10, 10])
    with tempfile.TemporaryDirectory() as data:
        arguments, sample = write_data(draw, kind, classes, Path(data))
        out.with_suffix(".sample").write_bytes(sample)
        settings, floats = out.with_suffix(".toml"), out.with_suffix(".f32")
        settings.write_text(recipe(draw, kind))
        novelty = ["--novelty"] * (classes == 1 or draw.random() < 0.15)
        commands: list[list[str | Path]] = [
            ["train", *arguments, *novelty, "--recipe", settings, "--out", floats],
            ["export", floats, "--format=int8", "--out", out],
        ]
        for command in commands:
            done = subprocess.run([stmg, *command, "-q", "--threads=1"], capture_output=True)
            if done.returncode:
                print(f"Model {seed}: {done.stderr.decode().strip()}", file=sys.stderr)
                return False
    return True


def fit(shares: Floats) -> Floats:
    """The costs that bring each row, a model's turns over its instructions, nearest to 1."""
    lengths = np.linalg.norm(shares, axis=0).clip(1e-30)
    return np.asarray(nnls(shares / lengths, np.ones(len(shares)))[0] / lengths)


def errors(ratios: Floats) -> str:
    median, most, worst = np.quantile(abs(ratios - 1), [0.5, 0.95, 1])
    return f"median {median:.1%}, 95% within {most:.1%}, worst {worst:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stmg", type=Path)
    parser.add_argument("--models", type=int, default=300, help="how many recipes to draw")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the models for another run")
    parser.add_argument("--write", action="store_true", help=f"put the costs in {COSTS.name}")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = arguments.keep or Path(name)
        folder.mkdir(parents=True, exist_ok=True)
        paths = {seed: folder / f"{seed}.stmg" for seed in range(arguments.models)}
        models = [
            path
            for seed, path in paths.items()
            if path.exists() or make_model(arguments.stmg, seed, path)
        ]
        printed = subprocess.check_output([ROOT / "firmware/run", "m4", "count", *models])
    report, source = json.loads(printed.splitlines()[-1]), COSTS.read_text()
    before = {step: float(cost) for step, cost in COST.findall(source)}
    turns = np.array([[model[step] for step in before] for model in report["turns"]])
    shares = turns / np.array(report["instructions"])[:, None]
    users = dict(zip(before, (turns > 0).sum(axis=0), strict=True))
    if rare := [step for step, count in users.items() if count < 5]:
        sys.exit(f"too few models take {', '.join(rare)}: draw more, or add recipes that do")
    if np.linalg.matrix_rank(shares / np.linalg.norm(shares, axis=0), 1e-9) < len(before):
        sys.exit("some steps always come in one proportion: add recipes that tell them apart")

    after = {step: float(f"{cost:.3g}") for step, cost in zip(before, fit(shares), strict=True)}
    print("| Step | Models | Before | Fitted |\n|---|--:|--:|--:|")
    for step in before:
        print(f"| {step} | {users[step]} | {before[step]:g} | {after[step]:g} |")
    folds = np.arange(len(shares)) // len(KINDS) % FOLDS
    held_out = [shares[folds == fold] @ fit(shares[folds != fold]) for fold in range(FOLDS)]
    print(f"\nThe error on {len(shares)} models")
    print("Before:", errors(shares @ np.array(list(before.values()))))
    print("Fitted, each held out:", errors(np.concatenate(held_out)))
    if arguments.write:
        COSTS.write_text(COST.sub(lambda line: f"    {line[1]} = {after[line[1]]},", source))


if __name__ == "__main__":
    main()
