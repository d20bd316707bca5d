"""Prints the table of docs/events.md: the events that a model in int8 catches, and its false ones.

    python3 benches/events.py target/release/stmg DATA [--seeds 3] [--learner random]

docs/results.md says what DATA holds.
"""

import argparse
import tempfile
from pathlib import Path

from owner import last_json

JOBS = {
    "gestures": (("--flash", "32K", "--ram", "16K"), ("rest.csv", "busy.csv")),
    "wake-word": (("--flash", "64K", "--ram", "32K"), ("quiet", "noisy", "followed", "none")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stmg", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    options, flags = parser.parse_known_args()
    for name, (budget, tests) in JOBS.items():
        for seed in range(options.seeds):
            with tempfile.TemporaryDirectory() as scratch:
                stmg, data = (options.stmg, "--json", "--quiet"), options.data / name
                model, int8 = Path(scratch, "f32"), Path(scratch, "int8")
                words = *budget, *flags, "--seed", seed, "--out", model
                trained = last_json(*stmg, "train", data / "train", *words)
                last_json(*stmg, "export", model, "--format", "int8", "--out", int8)
                found = [last_json(*stmg, "eval", int8, data / "test" / it) for it in tests]
            cells = (
                *(f"{it['events_caught']}, {it['false_events']}" for it in found),
                f"{trained['seconds']:.0f} s",
                f"{trained['chip']['instructions_per_second'] / 1e6:.1f}",
            )
            print(f"| `{name}` | {seed} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
