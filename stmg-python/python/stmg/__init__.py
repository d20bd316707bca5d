"""Learn features from photos, sound and motion without labels, for a desktop or a chip."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._listener import StmgWarning
from ._native import __version__

if TYPE_CHECKING:
    from ._algorithms import targets
    from ._estimators import Classifier, Features, Novelty, Regressor
    from ._jobs import compare, load, train
    from ._model import Model
    from ._results import (
        Compared,
        Defect,
        Detection,
        Doubt,
        Evaluation,
        Event,
        EventScore,
        Exported,
        Object,
        ObjectClass,
        ObjectScore,
        Report,
        Suggestion,
        Training,
        ValueScore,
    )

__all__ = [
    "Classifier",
    "Compared",
    "Defect",
    "Detection",
    "Doubt",
    "Evaluation",
    "Event",
    "EventScore",
    "Exported",
    "Features",
    "Model",
    "Novelty",
    "Object",
    "ObjectClass",
    "ObjectScore",
    "Regressor",
    "Report",
    "StmgWarning",
    "Suggestion",
    "Training",
    "ValueScore",
    "__version__",
    "compare",
    "load",
    "targets",
    "train",
]

if not TYPE_CHECKING:
    # The command starts through this package too, and should not wait for scikit-learn.
    def __getattr__(name: str) -> object:
        if name in __all__:
            for module in ("._results", "._algorithms", "._jobs", "._estimators"):
                if found := getattr(import_module(module, __name__), name, None):
                    return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
