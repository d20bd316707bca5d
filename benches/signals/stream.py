"""Clips joined into one recording, and how well its events match them."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.io import wavfile

WORDS = 100
PAUSE_SECONDS = (0.5, 1.5)
# Under the clips' median power.
NOISE_DB = 30


class Word(NamedTuple):
    label: str
    start: float
    end: float


def join(folder: Path, out: Path) -> list[Word]:
    """Writes clips from these class folders in a random order, with pauses and white noise."""
    random = np.random.default_rng(0)
    paths = sorted(folder.glob("*/*.wav"))
    parts, powers, words, length = [], [], [], 0
    for at in random.permutation(len(paths))[:WORDS]:
        rate, clip = wavfile.read(paths[at])
        pause = np.zeros(int(rate * random.uniform(*PAUSE_SECONDS)))
        parts += [pause, clip]
        powers.append(np.var(clip))
        length += len(pause) + len(clip)
        words.append(Word(paths[at].parent.name, (length - len(clip)) / rate, length / rate))
    samples = np.concatenate([*parts, np.zeros(rate)])
    samples += random.normal(0, np.sqrt(np.median(powers) / 10 ** (NOISE_DB / 10)), len(samples))
    wavfile.write(out, rate, samples.clip(-32768, 32767).round().astype(np.int16))
    return words


def score(words: list[Word], events: list[dict[str, Any]]) -> tuple[int, int]:
    """The words with just one event, of their class; and the events that are no word's first."""
    right = found = 0
    for word in words:
        middles = ((event["class"], (event["start"] + event["end"]) / 2) for event in events)
        own = [label for label, at in middles if word.start - 0.2 <= at <= word.end + 0.2]
        right += own == [word.label]
        found += bool(own)
    return right, len(events) - found
