"""The jobs of jobs.py without STMG: by the network of network.py, and by a random forest."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import network
import numpy as np
import soundfile
from numpy.typing import NDArray
from PIL import Image
from signals import forest

Floats = NDArray[np.float64]
# A case is one sample, or all the windows of a clip, with its label. Channels come first.
Cases = Iterator[tuple[list[Floats], str]]

# As STMG gives them to a pooled head: a spectrogram's bands and frames.
BANDS, WORD_FRAMES, STEADY_FRAMES = 24, 32, 50
# The windows of a log overlap this many times more in training, which stands for shifting them.
OVERLAP = 8


def photos(folder: Path, size: tuple[int, int]) -> Cases:
    for path in sorted(folder.glob("*/*")):
        photo = Image.open(path).convert("RGB").resize(size, Image.Resampling.BILINEAR)
        yield [np.asarray(photo, float).transpose(2, 0, 1)], path.parent.name


def records(file: Path) -> NDArray[np.uint8]:
    """CIFAR-10's: a label, and then three planes."""
    return np.fromfile(file, np.uint8).reshape(-1, 1 + 3 * 32 * 32)


def small_photos(file: Path) -> Cases:
    return (([it[1:].reshape(3, 32, 32).astype(float)], str(it[0])) for it in records(file))


def clips(folder: Path) -> Iterator[tuple[int, Floats, str]]:
    for path in sorted(folder.glob("*/*")):
        samples, rate = soundfile.read(path, dtype="int16")
        yield rate, samples.astype(float), path.parent.name


def spectrograms(folder: Path, is_steady: bool) -> Cases:
    """A word's window is centred on it. A steady sound has many, which keep their loudness."""
    for rate, samples, label in clips(folder):
        frames = STEADY_FRAMES if is_steady else WORD_FRAMES
        span, power = (frames - 1) * rate // 50 + rate * 32 // 1000, samples**2
        if is_steady:
            samples = np.pad(samples, (0, max(span - len(samples), 0)))
            cut = np.lib.stride_tricks.sliding_window_view(samples, span)[:: span // 2]
            windows = cut[cut.std(1) >= cut.std(1).max() / 10]
        else:
            centre = int(np.average(np.arange(len(samples)), weights=power))
            windows = np.pad(samples, span // 2 + 1)[None, centre : centre + span]
        levels = [10 * np.log10(forest.mel(rate, it, BANDS, rate // 50) + 1e-12) for it in windows]
        floors = [-20 if is_steady else it.max() - 50 for it in levels]
        yield [(it - low).clip(0)[None] for it, low in zip(levels, floors, strict=True)], label


def logs(folder: Path, hop: int) -> Cases:
    return (([window.T[:, None]], label) for window, label in forest.windows(folder, hop))


class Kind(NamedTuple):
    read: Callable[[Path], Cases]
    jitter: network.Jitter
    grid: network.Pair


KINDS = {
    "hand-signs": Kind(lambda it: photos(it, (24, 24)), network.retaken, (2, 2)),
    "meter-digits": Kind(lambda it: photos(it, (18, 32)), network.retaken, (2, 2)),
    "cifar-10": Kind(small_photos, network.retaken, (2, 2)),
    "digit-recordings": Kind(lambda it: spectrograms(it, False), network.rerecorded, (2, 2)),
    "everyday-sounds": Kind(lambda it: spectrograms(it, True), network.rerecorded, (1, 2)),
    "motion": Kind(lambda it: logs(it, forest.HOP), network.reworn, (1, 1)),
}


def end_to_end(name: str, train: Path, test: Path) -> float:
    (read, jitter, grid), overlap = KINDS[name], OVERLAP if name == "motion" else 1
    cases = logs(train, forest.HOP // overlap) if overlap > 1 else read(train)
    known, labels = zip(*((it, label) for case, label in cases for it in case), strict=True)
    classes, indices = np.unique(labels, return_inverse=True)
    new, truth = zip(*read(test), strict=True)
    arrays = np.array(known, np.float32), indices, np.concatenate(new, dtype=np.float32)
    scores = network.scores(*arrays, jitter, grid, overlap)
    sums = np.add.reduceat(scores, np.cumsum([0, *map(len, new[:-1])]))
    return float(np.mean(classes[sums.argmax(1)] == truth))


def trees(name: str, data: Path) -> float:
    """A forest reads the pixels that the network does, or a clip's MFCCs."""

    def samples(folder: Path) -> forest.Samples:
        if name == "everyday-sounds":
            return ((forest.sound_features(rate, it), label) for rate, it, label in clips(folder))
        return ((case[0].ravel(), label) for case, label in KINDS[name].read(folder))

    return forest.accuracy(samples, data)
