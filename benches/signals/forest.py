"""What a user would otherwise do: hand-made features and scikit-learn's random forest."""

import csv
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal, stats
from scipy.io import wavfile
from sklearn.ensemble import RandomForestClassifier

Floats = NDArray[np.float64]
Samples = Iterator[tuple[Floats, str]]

SPAN, HOP = 128, 64
BANDS, COEFFICIENTS, SEGMENTS = 26, 13, 5


def motion_features(window: Floats) -> Floats:
    """Each channel's moments and 32-point spectrum, and the correlations between channels."""
    moments = [
        window.mean(0),
        window.std(0),
        window.min(0),
        window.max(0),
        stats.skew(window),
        stats.kurtosis(window),
    ]
    spectrum = np.log1p(signal.welch(window, nperseg=64, axis=0)[1][1:])
    correlations = np.atleast_2d(np.corrcoef(window.T))[np.triu_indices(window.shape[1], 1)]
    return np.asarray(np.nan_to_num(np.concatenate([*moments, spectrum.ravel(), correlations])))


def windows(folder: Path, hop: int) -> Samples:
    """The windows that lie within one label. Logs have a time, the channels, and a label."""
    for path in sorted(folder.glob("*.csv")):
        with path.open(newline="") as file:
            rows = list(csv.reader(file))[1:]
        for label, run in itertools.groupby(rows, key=lambda row: row[-1]):
            values = np.array([row[1:-1] for row in run], dtype=float)
            for first in range(0, len(values) - SPAN + 1 if label else 0, hop):
                yield values[first : first + SPAN], label


def motion(folder: Path) -> Samples:
    return ((motion_features(window), label) for window, label in windows(folder, HOP))


def mel(rate: int, samples: Floats, bands: int, hop: int) -> Floats:
    """The power in each band, with a row for each frame of 32 ms."""
    frame = rate * 32 // 1000
    hertz, _, power = signal.spectrogram(samples, rate, "hann", frame, frame - hop)
    edges = 700 * (np.geomspace(1, 1 + rate / 1400, bands + 2) - 1)
    bank = np.array([np.interp(hertz, edges[at : at + 3], [0, 1, 0]) for at in range(bands)])
    return np.asarray(bank @ power).T


def sound_features(rate: int, samples: Floats) -> Floats:
    """The MFCCs' means in five parts of a clip, and the spread of them and of their changes."""
    power = mel(rate, samples / max(np.abs(samples).max(), 1), BANDS, rate // 100)
    rows = np.asarray(fft.dct(np.log(power + 1e-12), norm="ortho"))[:, :COEFFICIENTS]
    means = [part.mean(0) for part in np.array_split(rows, SEGMENTS)]
    return np.concatenate([rows.mean(0), *means, rows.std(0), np.diff(rows, axis=0).std(0)])


def sound(folder: Path) -> Samples:
    for path in sorted(folder.glob("*/*.wav")):
        rate, samples = wavfile.read(path)
        yield sound_features(rate, samples.astype(float)), path.parent.name


def accuracy(samples: Callable[[Path], Samples], data: Path) -> float:
    """Of 200 trees that learn from `train/`, on `test/`."""
    train, test = (tuple(zip(*samples(data / s), strict=True)) for s in ("train", "test"))
    forest = RandomForestClassifier(200, random_state=0, n_jobs=-1).fit(*train)
    return float(forest.score(*test))
