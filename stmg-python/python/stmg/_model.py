"""A trained model, and what the commands do with one."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._data import Data, Labelled, Options, Path, Source, as_picture, beside, source
from ._listener import job
from ._results import (
    Detection,
    Evaluation,
    Event,
    Exported,
    Object,
    ObjectScore,
    Report,
    Suggestion,
    Training,
    ValueScore,
    as_detection,
    as_events,
    as_objects,
)

T = TypeVar("T")

ALL: Options = {"labels_from": "none"}
"""A method that needs no labels reads every sample."""


class Model:
    """A model file in memory, from `stmg.train` or `stmg.load`.

    Its methods give one row for each sample, each window of a log, or each clip. They read the
    test split of a path that has one, as the commands do.
    """

    def __init__(self, native: _native.Model, training: Training | None = None) -> None:
        self._native = native
        about = native.describe()
        self.training = training
        """What training found, for a model that was not loaded from a file."""
        self.classes: list[str] = about["classes"]
        self.values: list[str] = about["values"]
        """The name of each number that it gives."""
        self.objects: list[str] = about["objects"]
        """The name of each class of object that it finds."""
        self.columns: list[str] = about["columns"]
        self.input_shape: tuple[int, int, int] = about["input_shape"]
        self.is_signal: bool = about["is_signal"]
        self.has_novelty: bool = about["has_novelty"]
        self.n_features: int = about["n_features"]
        self.multiply_adds: int = about["multiply_adds"]
        self.flash_bytes: int | None = about["flash_bytes"]
        """Of the int8 form, unless it is too large to have one. So is `ram_bytes`."""
        self.ram_bytes: int | None = about["ram_bytes"]

    def __repr__(self) -> str:
        shape = self._native.describe()["input_text"]
        heads = f"{len(self.classes)} classes" + (" and novelty" if self.has_novelty else "")
        return f"<stmg.Model: {shape} to {self.n_features} features, {heads}>"

    def __bytes__(self) -> bytes:
        return self._native.__getnewargs__()[0]

    def save(self, path: Path) -> None:
        """Writes the file whole, or leaves an earlier one as it was."""
        self._native.save(path)

    def filters(self) -> NDArray[np.float32]:
        """A row for each filter of the first stage, with any whitening folded in."""
        return np.asarray(self._native.filters())

    def names(self, data: Data, **options: Unpack[Options]) -> list[str]:
        """The file, window or row that each row of the other methods stands for."""
        return self._run(self._native.names, data, ALL | options)

    def transform(self, data: Data, **options: Unpack[Options]) -> NDArray[np.float32]:
        """The features."""
        return np.asarray(self._each(self._native.features, data, options))

    def scores(self, data: Data, **options: Unpack[Options]) -> NDArray[np.float32]:
        """The score of each of `classes`."""
        return np.asarray(self._each(self._native.scores, data, options))

    def predict_proba(self, data: Data, **options: Unpack[Options]) -> NDArray[np.float64]:
        """The probability of each of `classes`."""
        return softmax(self.scores(data, **options))

    def predict(self, data: Data, **options: Unpack[Options]) -> NDArray[np.str_]:
        """The name of the best class, or "unknown" where `novelty` is above 1."""
        best = self._each(self._native.classes, data, options)
        return np.array(["unknown" if at is None else self.classes[at] for at in best])

    def novelty(self, data: Data, **options: Unpack[Options]) -> NDArray[np.float32]:
        """How far each sample is from those of training. Above 1, it is unknown."""
        return np.asarray(self._each(self._native.novelty, data, options), np.float32).ravel()

    def measure(
        self, data: Data, *, hides_unknown: bool = True, **options: Unpack[Options]
    ) -> NDArray[np.float32]:
        """For each sample and each of `values`: the number, and the low and the high end of its
        interval. All three are NaN for an unknown sample."""
        rows = np.asarray(self._each(self._native.measure, data, options))
        values = np.where(hides_unknown & (rows[:, -1:] > 0), np.float32("nan"), rows[:, :-1])
        return values.reshape(-1, len(self.values), 3)

    def evaluate_values(
        self, data: Data, labels: Path | ArrayLike | None = None, **options: Unpack[Options]
    ) -> list[ValueScore]:
        """How near each of `values` comes to the truth."""
        found = self._run(self._native.evaluate_values, data, options, labels)
        return [ValueScore(*row) for row in found]

    def find(self, data: Data, **options: Unpack[Options]) -> list[list[Object]]:
        """The objects in each picture."""
        return [
            [Object(self.objects[at], x, y, confidence) for at, (x, y), confidence in own]
            for own in self._each(self._native.find, data, options)
        ]

    def evaluate_objects(
        self, data: Path, labels: Path | None = None, **options: Unpack[Options]
    ) -> ObjectScore:
        """How well it finds the objects that boxes or points mark."""
        return as_objects(self._run(self._native.evaluate_objects, data, options, labels))

    def events(self, data: Data, **options: Unpack[Options]) -> list[Event]:
        """What happens in recordings, and when, as a chip's stream would give it."""
        return [Event(*row) for row in self._run(self._native.events, data, ALL | options)]

    def detect(
        self, data: Data, labels: Path | ArrayLike | None = None, **options: Unpack[Options]
    ) -> Detection:
        """How well `novelty` tells the labels of training, or "good", from all others."""
        return as_detection(self._run(self._native.detect, data, options, labels))

    def evaluate(
        self, data: Data, labels: Path | ArrayLike | None = None, **options: Unpack[Options]
    ) -> Evaluation:
        """The accuracy on labelled data."""
        found = self._run(self._native.evaluate, data, options, labels)
        found["events"] = as_events(found["events"])
        return Evaluation(per_class=dict(found.pop("per_class")), **found)

    def suggest(self, data: Data, count: int = 20, **options: Unpack[Options]) -> list[Suggestion]:
        """The unlabelled samples most worth labelling, the most useful first."""
        found = self._run(self._native.suggest, data, {**options, "count": count})
        return [
            Suggestion(sample, name, None if best is None else self.classes[best], confidence)
            for sample, name, best, confidence in found
        ]

    def report(
        self,
        data: Data,
        labels: Path | ArrayLike | None = None,
        *,
        out: Path | None = None,
        train: Labelled | None = None,
        **options: Unpack[Options],
    ) -> Report:
        """One page on the model and its mistakes, each beside the nearest samples of `train`."""
        near = beside(train, "train")
        page = self._run(self._native.report, data, {**options, "out": out, "train": near}, labels)
        return Report(disturbances=dict(page.pop("disturbances")), **page)

    def export(
        self,
        out: Path,
        format: Literal["int8", "c", "onnx", "library", "rust"] = "int8",
        *,
        name: str | None = None,
        f32: bool = False,
        teachable: int | None = None,
        test: Labelled | None = None,
        **options: Unpack[Options],
    ) -> Exported:
        """Writes the model for a device or another runtime. `test` measures what int8 loses."""
        with job({**options, "format": format, "name": name, "f32": f32}) as own:
            own |= {"teachable": teachable, "test": beside(test, "test")}
            return Exported(**self._native.export(out, own))

    def _each(
        self, method: Callable[[Source, dict[str, Any]], T], data: Data, options: Options
    ) -> T:
        picture = None if options or self.is_signal else as_picture(data, self.input_shape)
        if picture is None:
            return self._run(method, data, ALL | options)
        return method(picture, {})

    def _run(
        self,
        method: Callable[[Source, dict[str, Any]], T],
        data: Data,
        options: Mapping[str, Any],
        labels: object = None,
    ) -> T:
        with job(options) as own:
            return method(source(data, own, labels), own)


def softmax(scores: NDArray[Any]) -> NDArray[np.float64]:
    odds: NDArray[np.float64] = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=np.float64)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
