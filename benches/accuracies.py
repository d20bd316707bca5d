"""Reruns the accuracies in the docs, and prints the documented figure in brackets beside each.

    python3 benches/accuracies.py target/release/stmg DATA [STUDY ...]

docs/results.md says what DATA holds. With no STUDY it runs them all, which takes hours. Some need
scikit-learn and Pillow, `suggest` and `estimators` need `pip install .`, and `padim` needs
huggingface_hub and safetensors. `series` needs aeon.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

BENCHES = Path(__file__).resolve().parent
CIFAR = "cifar-10-batches-bin"
# A percentage, a count of words, or an AUROC or a KL.
FIGURE = re.compile(r"[\d.]+%|^\d+ right|^[01]\.\d{3,4}$")

Lines = Iterator[str]


class Bench(NamedTuple):
    stmg: Path
    data: Path
    scratch: Path

    def lines(self, command: str) -> Lines:
        """What a command prints. Its words may have {stmg}, {data}, {cifar} and {python}."""
        names = {**self._asdict(), "cifar": self.data / CIFAR, "python": sys.executable}
        words = [word.format_map(names) for word in command.split()]
        with subprocess.Popen(words, cwd=BENCHES, stdout=subprocess.PIPE, text=True) as process:
            yield from (line.rstrip() for line in process.stdout or ())
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, words)

    def json(self, arguments: str) -> Any:
        return json.loads("".join(self.lines(f"{{stmg}} {arguments} --json --quiet")))

    def to_int8(self, model: str) -> str:
        self.json(f"export {model} --format int8 --out {model}.int8")
        return f"{model}.int8"


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def presets(bench: Bench, preset: str) -> Lines:
    def share(model: str, flag: str = "") -> str:
        return f"{bench.json(f'eval {model} {{cifar}} {flag}')['test_accuracy']:.2%}"

    own, random = "{scratch}/m", "{scratch}/r"
    bench.json(f"train {{cifar}} --preset {preset} --out {own}")
    bench.json(f"train {{cifar}} --preset {preset} --learner random --out {random}")
    alone = "" if preset == "tiny" else share(own, "--no-mirror-vote")
    yield row(f"`{preset}`", share(own), alone, share(random), share(bench.to_int8(own)))


def chip(bench: Bench) -> Lines:
    *_, last = bench.lines("../firmware/run m4 learn {data}/spoken-digits")
    accuracy = json.loads(last)["test_accuracy"]
    yield row("`m4 learn spoken-digits`", "", "", "", "", f"{accuracy:.1%} test accuracy")


REPRODUCE = "{stmg} --quiet reproduce --out {scratch}"
DIGITS = REPRODUCE + " sparse-filtering {data}/spoken-digits"
JOBS = "{python} jobs.py {stmg} {data}"
NOVELTY = "{python} -m novelty {stmg} {data}"
# The page, and a command or a function that prints rows of that page's tables.
STUDIES: dict[str, tuple[str, str | Callable[[Bench], Lines]]] = {
    "fast": ("results#The presets", lambda bench: presets(bench, "fast")),
    "accurate": ("results#The presets", lambda bench: presets(bench, "accurate")),
    "tiny": ("results#The presets", lambda bench: presets(bench, "tiny")),
    "learning": ("results#Where learned filters pay", "{python} learning.py {stmg} {cifar}"),
    "jobs": ("results#All the labels", JOBS + " hands hands-chip meters meters-chip sounds"),
    "series": ("results#Series", JOBS + " series"),
    "few": ("results#Few labels", JOBS + " few-hands few-meters few-words few-motion few-cifar"),
    "pile": ("results#From a pile", JOBS + " pile-hands pile-words"),
    "table1": ("results#Table 1", REPRODUCE + " table1 {cifar}"),
    "table2": ("results#Table 2", REPRODUCE + " table2 {cifar}"),
    "table3": ("results#Table 3", REPRODUCE + " table3 {cifar}"),
    "sparse-cifar": ("sparse-filtering#CIFAR-10", REPRODUCE + " sparse-filtering {cifar}"),
    "sparse-digits": ("sparse-filtering#Spoken digits", DIGITS),
    "disentangling": (
        "sparse-filtering#Disentangling speakers",
        DIGITS + " --groups {data}/spoken-digits/train_speaker.npy --flagged 0,1,2",
    ),
    "suggest": ("improving#Results", "{python} improving.py {data}/hand-signs 20"),
    "sound": ("sound#Results", "{python} -m signals {stmg} digits {data}/digit-recordings"),
    "motion": ("motion#Results", "{python} -m signals {stmg} motion {data}/motion"),
    "solar": ("novelty#Results", NOVELTY + " solar"),
    "padim": ("novelty#Results", NOVELTY + " padim"),
    "strangers": ("novelty#Results", NOVELTY + " hands"),
    "new-activity": ("novelty#Results", NOVELTY + " motion"),
    "chip-watch": ("novelty#Results", NOVELTY + " chip"),
    "chip-learn": ("device#Measured", chip),
    "estimators": ("python#Beside scikit-learn", "{python} estimators.py {cifar}"),
    "peers": ("speed#Beside the peers", "./run {cifar} --rows int8,k_means"),
}


def cells(line: str) -> list[str]:
    return [cell.strip(" *") for cell in line.split("|")[1:-1]] if line.startswith("|") else []


def documented(place: str) -> list[list[str]]:
    """The rows of the tables under one heading of one page."""
    page, heading = place.split("#")
    text = (BENCHES.parent / f"docs/{page}.md").read_text(encoding="utf-8")
    section = re.search(rf"^##+ {re.escape(heading)}.*?(?=^##|\Z)", text, re.M | re.S)
    if not section:
        sys.exit(f"docs/{page}.md has no heading {heading!r}")
    return [found for line in section[0].splitlines() if (found := cells(line))]


def name_of(found: list[str]) -> list[str]:
    """What tells a row from the others: its first cell and any in words, without their figures."""
    words = [cell for cell in found[1:] if cell[:1].isalpha()]
    return [FIGURE.sub("", cell) for cell in [found[0], *words]]


def beside(line: str, rows: list[list[str]]) -> str:
    """The line with the figures of the first of `rows` that has its name, which is used up."""
    found = cells(line)
    if not any(FIGURE.search(cell) for cell in found):
        return line
    known = next((it for it in rows if name_of(it) == name_of(found)), None)
    if not known:
        return f"{line} not in the docs"
    rows.remove(known)
    for at, (cell, old) in enumerate(zip(found, known, strict=False)):
        if cell and re.search(r"\d", old) and (at or cell != old):
            found[at] += f" [{old}]"
    return row(*found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stmg", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("studies", nargs="*", metavar="study", help=", ".join(STUDIES))
    arguments = parser.parse_args()
    if unknown := set(arguments.studies) - set(STUDIES):
        parser.error(f"no study {', '.join(unknown)}: there are {', '.join(STUDIES)}")
    tables = {name: documented(place) for name, (place, _) in STUDIES.items()}
    failed = []
    for name in arguments.studies or STUDIES:
        place, study = STUDIES[name]
        print(f"\n## {name}: docs/{place.replace('#', '.md, ')}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(arguments.stmg.resolve(), arguments.data.resolve(), Path(scratch))
            if not isinstance(study, str):
                print(row(*tables[name][0]))
            try:
                for line in bench.lines(study) if isinstance(study, str) else study(bench):
                    print(beside(line, tables[name]), flush=True)
            except subprocess.CalledProcessError:
                failed.append(name)
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
