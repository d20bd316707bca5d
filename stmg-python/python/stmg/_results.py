"""What jobs give. Accuracies and confidences run from 0 to 1.

A list of named tuples makes a table with `pandas.DataFrame`.
"""

from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple


class Doubt(NamedTuple):
    """A training sample that a classifier which never saw it gave another class."""

    sample: int
    label: str
    answer: str
    confidence: float


class Defect(NamedTuple):
    """How a novelty head did on one label that training did not have."""

    name: str
    samples: int
    detected: float
    auroc: float | None


@dataclass(frozen=True)
class Detection:
    """What `stmg eval` prints of a novelty head. A figure that the data cannot give is None."""

    auroc: float | None
    detected: float | None
    false_alarms: float | None
    defects: list[Defect]
    pixel_auroc: float | None = None
    """Of the heat maps, where the data has masks."""
    located: float | None = None
    """The share of those masks that hold the hottest place."""


def as_detection(found: dict[str, Any]) -> Detection:
    return Detection(defects=[Defect(*row) for row in found.pop("defects")], **found)


class ValueScore(NamedTuple):
    """How near one of a model's numbers came to the truth, beside always guessing the mean."""

    name: str
    samples: int
    mean_error: float
    guess_error: float
    coverage: float


class Object(NamedTuple):
    """The centre of a thing, in its picture's own pixels from the top left corner."""

    name: str
    x: float
    y: float
    confidence: float


class ObjectClass(NamedTuple):
    """How a model did on one class of object."""

    name: str
    expected: int
    found: int
    false_objects: int
    object_f1: float | None
    count_error: float


@dataclass(frozen=True)
class ObjectScore:
    """What `stmg eval` prints of objects. The first two are means over the classes."""

    object_f1: float
    count_error: float
    samples: int
    classes: list[ObjectClass]


def as_objects(found: dict[str, Any]) -> ObjectScore:
    return ObjectScore(classes=[ObjectClass(*row) for row in found.pop("classes")], **found)


class Event(NamedTuple):
    """A row of `stmg predict --per event`, in seconds. One that is unknown has no answer."""

    file: str
    start: float
    end: float
    answer: str | None
    confidence: float
    unknown: bool


@dataclass(frozen=True)
class EventScore:
    """How a model's events compare with the labels of some streams."""

    events_expected: int
    events_caught: int
    false_events: int
    false_events_per_hour: float | None
    event_delay: float | None


def as_events(found: dict[str, Any] | None) -> EventScore | None:
    return None if found is None else EventScore(**found)


@dataclass(frozen=True)
class Training:
    """What `stmg train` prints. A figure that the run did not measure is None."""

    recipe: str = field(repr=False)
    class_counts: dict[str, int]
    augment: list[str]
    dead_filters: int
    penalty: float | None
    train_accuracy: float | None
    validation_accuracy: float | None
    validation_interval: tuple[float, float] | None
    scenes: int | None
    test_accuracy: float | None
    int8_accuracy: float | None
    detection: Detection | None
    least_normal: list[tuple[str, float]] = field(repr=False)
    """The name and the novelty of the training samples that look least normal."""
    doubts: list[Doubt] = field(repr=False)
    """The labels to check, the least believed first."""
    validation_events: EventScore | None = None
    test_events: EventScore | None = None
    validation_values: list[ValueScore] = field(default_factory=list)
    test_values: list[ValueScore] = field(default_factory=list)
    validation_objects: ObjectScore | None = None
    test_objects: ObjectScore | None = None


@dataclass(frozen=True)
class Evaluation:
    """What `stmg eval` prints. Only uneven classes have a balanced accuracy."""

    accuracy: float
    balanced_accuracy: float | None
    samples: int
    per_class: dict[str, float | None]
    events: EventScore | None = None
    """Where the model is tested by its events. The other figures then count those."""


@dataclass(frozen=True)
class Exported:
    """What `stmg export` prints."""

    file_bytes: int
    flash_bytes: int | None
    ram_bytes: int | None
    f32_accuracy: float | None
    int8_accuracy: float | None


@dataclass(frozen=True)
class Report:
    """The page of `stmg report`. A notebook shows it."""

    html: str = field(repr=False)
    accuracy: float | None
    disturbances: dict[str, float]

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 640px; border: 0"
        # Links to its sections would otherwise lead to the notebook's own address.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return f'<iframe sandbox style="{style}" srcdoc="{escape(page)}"></iframe>'


class Suggestion(NamedTuple):
    """A sample to label: its row or its file, and the model's answer if it has classes."""

    sample: int
    name: str
    answer: str | None
    confidence: float | None


class Compared(NamedTuple):
    """A row of `stmg compare`. All of it is of the model as it was given, f32 or int8."""

    model: str
    accuracy: float
    flash_bytes: int
    ram_bytes: int
    multiply_adds: int
    p_value: float | None
    """How often chance alone would put it so far from the best. The best has none."""
    worse: bool
    """Whether it is behind the best by more than chance."""
