"""Training, loading and comparing models."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._data import Data, Labelled, Options, Path, beside, source
from ._listener import job
from ._model import Model
from ._results import Compared, Doubt, Training, ValueScore, as_detection, as_events, as_objects


def load(path: Path) -> Model:
    """Reads and checks a model file, f32 or int8."""
    return Model(_native.Model.open(path))


def train(
    data: Data,
    labels: Path | ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    unlabelled: Data | None = None,
    test: Labelled | None = None,
    test_labels: Path | None = None,
    preset: str | None = None,
    recipe: Path | None = None,
    from_model: Model | Path | None = None,
    head: Literal["keep", "new"] | None = None,
    size: int | tuple[int, int] | None = None,
    resize: Literal["crop", "stretch"] | None = None,
    flash: int | str | None = None,
    ram: int | str | None = None,
    novelty: bool = False,
    no_novelty: bool = False,
    false_alarms: float | None = None,
    classes: bool | None = None,
    period: float | None = None,
    events: bool | None = None,
    false_events: float | str | None = None,
    instructions: int | str | None = None,
    flagged: ArrayLike | None = None,
    seed: int = 0,
    **settings: Any,
) -> Model:
    """Does what `stmg train` does, and for a seed gives the same file.

    Args:
        data: Whatever the command reads, or an array or a frame with a sample in each row.
        labels: One for each row. With none, the model has features and no classes.
        groups: The person, machine or day of each row. Validation never splits a group.
        unlabelled: More samples with no label, for the filters and any pooled head.
        test: Labelled data that takes no part in any choice: a path, or a pair of arrays.
        from_model: Keep this model's filters, and teach its classifier.
        head: Whether that classifier is kept. By default the data decides.
        size: One side, or the height and the width.
        flash, ram: The most bytes on a chip, such as 65536 or "64K".
        novelty: Learn what is normal, so that the model can say "unknown".
        false_alarms: The share of good samples that it may say so of: 0.01 by default.
        classes: Whether labels that are numbers are classes. By default the data decides.
        period: What the values wrap around at.
        events: Whether the classes are brief events amid background. By default the data decides.
        false_events: The false ones that their threshold is set for, such as "2/h".
        no_novelty: Leave out a classifier's "unknown".
        instructions: The most for one sample on a Cortex-M4, such as "5M".
        flagged: For sparse filtering's disentangling, whether each sample is flagged.
        settings: The command's other flags, such as `layout="ntc"`, `threads=2`, `folds=5` or
            `filters=(32, 128)`.
    """
    options = {key: settings.pop(key) for key in Options.__annotations__ if key in settings}
    kept = None if from_model is None else as_model(from_model)
    with job(options, logs=True) as own:
        main = source(data, own, labels, groups)
        own |= {
            "unlabelled": beside(unlabelled, "unlabelled"),
            "test": beside(test, "test"),
            "test_labels": test_labels,
            "preset": preset,
            "recipe": recipe,
            "from_model": kept._native if kept else None,
            "head": head,
            "size": size if size is None else tuple(np.broadcast_to(size, 2).tolist()),
            "resize": resize,
            "flash": flash,
            "ram": ram,
            "instructions": instructions,
            "flagged": flagged if flagged is None else np.asarray(flagged, bool).tolist(),
            "novelty": novelty,
            "no_novelty": no_novelty,
            "false_alarms": false_alarms,
            "classes": classes,
            "period": period,
            "events": events,
            "false_events": false_events,
            "seed": seed,
            "settings": [(key, spelled(it)) for key, it in settings.items() if it is not None],
        }
        native, found = _native.train(main, own)
    model = Model(native)
    model.training = training(found, model.classes)
    return model


def compare(
    data: Data,
    models: Sequence[Model | Path] | Mapping[str, Model | Path],
    labels: Path | ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    **options: Unpack[Options],
) -> list[Compared]:
    """Sets models side by side on labelled data, and says which are worse by more than chance."""
    if isinstance(models, Mapping):
        named = list(models.items())
    else:
        named = [(str(at if isinstance(it, Model) else it), it) for at, it in enumerate(models)]
    with job(options) as own:
        entries = [
            (model._native, source(data, own, labels, groups))
            for model in (as_model(it) for _, it in named)
        ]
        rows = _native.compare(entries, own)
    return [Compared(name, **row) for (name, _), row in zip(named, rows, strict=True)]


def as_model(model: Model | Path) -> Model:
    return model if isinstance(model, Model) else load(model)


def spelled(value: object) -> str:
    """A setting as its flag takes it."""
    if isinstance(value, list | tuple | np.ndarray):
        return ",".join(map(spelled, value))
    return str(value).lower()


def training(found: dict[str, Any], classes: list[str]) -> Training:
    wrong = [row for row in found.pop("held_out") if row[1] != row[2]]
    wrong.sort(key=lambda row: row[4] / row[3])
    doubts = [Doubt(at, classes[label], classes[best], sure) for at, label, best, sure, _ in wrong]
    counts = dict(zip(classes, found.pop("class_counts"), strict=True))
    found["detection"] = found["detection"] and as_detection(found["detection"])
    for key in "validation_events", "test_events":
        found[key] = as_events(found[key])
    for key in "validation_values", "test_values":
        found[key] = [ValueScore(*row) for row in found[key]]
    for key in "validation_objects", "test_objects":
        found[key] = found[key] and as_objects(found[key])
    return Training(**found, class_counts=counts, doubts=doubts)
