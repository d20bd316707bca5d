"""What the scikit-learn estimators share: their parameters, and the call of `stmg.train`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, cast

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ._data import Named, Options, Path, column_names
from ._jobs import train
from ._model import Model

# The library checks that values are finite as it reads them, which saves a pass.
CHECKS = {"allow_nd": True, "ensure_all_finite": False}
PARAMETERS = """

    `X` has a sample in each row: vectors (n, values), images (n, height, width[, channels]) or,
    with `layout`, signals. Parameters that are None are left to the recipe.

    Parameters
    ----------
    preset : "auto", "tiny", "fast", "accurate" or "paper". By default, `auto`.
    recipe : a TOML file, in place of a preset.
    learner : "stmg", "sparse-filtering", "omp1", "epls", "patches" or "random".
    filters, patch, epochs : one value, or one for each stage.
    layout : what each dimension of `X` is, such as "nchw", or "ntc" for signals.
    flash, ram : the most bytes on a chip, such as 65536 or "64K".
    settings : any other argument of `stmg.train`, such as {"folds": 5}.
    random_state : the command's `--seed`.
    n_jobs : threads. By default, one for each core.
    progress : whether to show it. By default, in a notebook or a terminal.

    Attributes
    ----------
    model_ : the `stmg.Model`, to save, export or report on.
    components_ : a row for each filter of the first stage, with any whitening folded in.
    """


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator):  # type: ignore[misc]
    preset: str | None = None
    recipe: Path | None = None
    learner: str | Sequence[str] | None = None
    filters: int | Sequence[int] | None = None
    patch: int | str | Sequence[int | str] | None = None
    epochs: int | Sequence[int] | None = None
    layout: str | None = None
    flash: int | str | None = None
    ram: int | str | None = None
    settings: Mapping[str, Any] | None = None
    random_state: int | np.random.RandomState | None = 0
    n_jobs: int | None = None
    progress: bool | None = None
    model_: Model = field(init=False)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__ == f"{__package__}._estimators":
            cls.__doc__ = f"{cls.__doc__}{PARAMETERS}"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    @property
    def components_(self) -> NDArray[np.float32]:
        check_is_fitted(self, "model_")
        return self.model_.filters()

    def _options(self) -> Options:
        """Those that hold for training and for running alike."""
        settings = self.settings or {}
        threads = None if self.n_jobs is None else effective_n_jobs(self.n_jobs)
        own = {"layout": self.layout, "threads": threads, "progress": self.progress}
        options = {key: settings[key] for key in Options.__annotations__ if key in settings}
        return cast(Options, options | {key: it for key, it in own.items() if it is not None})

    def _train(self, given: ArrayLike, checked: ArrayLike, **data: Any) -> None:
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        names = ("preset", "recipe", "learner", "filters", "patch", "epochs", "flash", "ram")
        arguments = {name: getattr(self, name) for name in names} | {"seed": seed}
        arguments |= {**(self.settings or {}), **self._options(), **data}
        # Each row gets an answer, and the classes are those of `y` alone.
        arguments["exact_labels"] = True
        if column_names(given):
            arguments |= {"kind": "rows"} | ({} if "labels" in data else {"labels_from": "none"})
        # A frame's names go into the model, so that the command finds its columns in a CSV file.
        model = train(given if column_names(given) else checked, **arguments)
        if model.is_signal and np.ndim(checked) == 2 and "t" not in (self.layout or ""):
            raise ValueError(
                "an estimator gives one answer for each row, and cannot cut rows into windows: "
                "give (n, time, channels) with `layout`, or use `stmg.train`"
            )
        self.model_ = model

    def _checked(self, X: ArrayLike) -> Any:
        check_is_fitted(self, "model_")
        checked = validate_data(self, X, reset=False, **CHECKS)
        # The model may have left out a column, such as an id.
        names = list(getattr(self, "feature_names_in_", ()))
        return Named(names, checked) if names else checked
