"""scikit-learn estimators over `stmg.train`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    OutlierMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils import _safe_indexing
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from ._base import CHECKS, Estimator
from ._data import as_names, column_names
from ._model import softmax


class Features(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    """Learns features without labels."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        *,
        unlabelled: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learns filters from `X` and `unlabelled`. It never reads `y`."""
        self._train(X, validate_data(self, X, **CHECKS), unlabelled=unlabelled, groups=groups)
        self._n_features_out = self.model_.n_features
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """A row of features for each sample."""
        X = self._checked(X)
        return self.model_.transform(X, **self._options())


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Learns features without labels, and then a classifier on them."""

    classes_: NDArray[Any]

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        unlabelled: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """It learns from `unlabelled` too, and from the rows whose `y` is -1 beside two or more
        other classes. Validation never splits one of `groups`."""
        checked, y = validate_data(self, X, y, **CHECKS)
        y = np.asarray(y)
        is_blank = y == -1
        if is_blank.any() and len(set(y[~is_blank])) > 1:
            if unlabelled is not None:
                raise ValueError("y: has -1 for no label, so `unlabelled` cannot be given too")
            rows = X if column_names(X) else checked
            unlabelled, X = _safe_indexing(rows, is_blank), _safe_indexing(rows, ~is_blank)
            groups = None if groups is None else np.asarray(groups)[~is_blank]
            checked, y = checked[~is_blank], np.array(y[~is_blank].tolist())
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("y: has one class only; `stmg.Novelty` learns from good samples alone")
        self._train(X, checked, labels=y, classes=True, unlabelled=unlabelled, groups=groups)
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """The score of each of `classes_`; for two classes, the second's lead."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """The probability of each of `classes_`."""
        return softmax(self._scores(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The best class of each sample."""
        best = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _scores(self, X: ArrayLike) -> NDArray[np.float64]:
        X = self._checked(X)
        # The model has its own order of the classes: "9" before "10".
        order = [self.model_.classes.index(name) for name in as_names(self.classes_, "labels")]
        return self.model_.scores(X, **self._options())[:, order].astype(np.float64)


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Learns features without labels, and then a number from them.

    `period` is what the number wraps around at, if it does."""

    period: float | None = None

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        unlabelled: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """`unlabelled` is for the filters. Validation never splits one of `groups`."""
        checked, y = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2, **CHECKS)
        labels = [repr(float(it)) for it in np.asarray(y)]
        head = {"classes": False, "period": self.period}
        self._train(X, checked, labels=labels, unlabelled=unlabelled, groups=groups, **head)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """The number of each sample, known or not."""
        X = self._checked(X)
        found = self.model_.measure(X, hides_unknown=False, **self._options())
        return found[:, 0, 0].astype(np.float64)


@dataclass(kw_only=True, eq=False, repr=False)
class Novelty(OutlierMixin, Estimator):  # type: ignore[misc]
    """Learns what is normal from good samples alone.

    `false_alarms` is the share of new good samples that it may call unknown."""

    false_alarms: float = 0.01

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        *,
        unlabelled: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """All of `X` counts as good, and `y` is never read. `unlabelled` is for the filters."""
        head = {"novelty": True, "false_alarms": self.false_alarms}
        checked = validate_data(self, X, **CHECKS)
        self._train(X, checked, unlabelled=unlabelled, groups=groups, **head)
        self.offset_ = -1.0
        return self

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """The negative of the command's `novelty`: the higher, the more normal."""
        X = self._checked(X)
        return -self.model_.novelty(X, **self._options()).astype(np.float64)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """The same, moved so that unknown samples are below 0."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> NDArray[np.int_]:
        """1 for a normal sample, and -1 for an unknown one."""
        return np.where(self.decision_function(X) < 0, -1, 1)
