"""The estimators keep scikit-learn's rules, and learn."""

import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pytest
import stmg
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import stripes, tones

pytestmark = pytest.mark.filterwarnings("ignore::stmg.StmgWarning")

SMALL: dict[str, Any] = {"preset": "tiny", "filters": 16, "settings": {"patches": 2000}}
# A search for the recipe would take most of the time, and changes nothing that is checked.
FOR_VECTORS: dict[str, Any] = {"preset": "paper", "filters": 16, "epochs": 1, "n_jobs": 1}
FOR_VECTORS["settings"] = {"patches": 500}
FOR_NUMBERS: dict[str, Any] = {**FOR_VECTORS, "filters": 64}
FOR_NUMBERS["settings"] = {"patches": 500, "levels": True}


ESTIMATORS = [
    stmg.Features(**FOR_VECTORS),
    stmg.Regressor(**FOR_NUMBERS),
    stmg.Classifier(**FOR_VECTORS),
    # Two checks want some training samples called unknown, which at 1% is a matter of luck.
    stmg.Novelty(false_alarms=0.1, **FOR_VECTORS),
]


@parametrize_with_checks(ESTIMATORS)  # type: ignore[untyped-decorator]
def test_scikit_learns_checks(estimator: object, check: Callable[[object], None]) -> None:
    check(estimator)


@pytest.mark.parametrize("learner", ["stmg", "sparse-filtering", "omp1"])
def test_features_feed_a_pipeline(learner: str) -> None:
    pipeline = make_pipeline(stmg.Features(learner=learner, **SMALL), LogisticRegression())
    pipeline.fit(*stripes(45), features__unlabelled=stripes(30, 2)[0])
    assert pipeline.score(*stripes(30, 1)) > 0.9
    assert f'learner = "{learner}"' in pipeline[0].model_.training.recipe


def test_a_classifier_can_be_searched_and_pickled() -> None:
    search = GridSearchCV(stmg.Classifier(**SMALL), {"filters": [1, (8, 16)]}, cv=2)
    copy = pickle.loads(pickle.dumps(search.fit(*stripes(60)).best_estimator_))
    images = stripes(9, 1)[0]
    assert search.best_params_ == {"filters": (8, 16)}
    assert np.array_equal(copy.predict_proba(images), search.predict_proba(images))


def test_novelty_learns_from_good_samples_alone() -> None:
    (good, names), (images, kinds) = stripes(180), stripes(90, 1)
    novelty = stmg.Novelty(false_alarms=0.05, **SMALL).fit(good[names == "across"])
    is_unknown = pickle.loads(pickle.dumps(novelty)).predict(images) == -1
    assert is_unknown[kinds == "across"].mean() < 0.2 and is_unknown[kinds == "down"].mean() > 0.9


def test_signals_keep_their_own_labels() -> None:
    classifier = stmg.Classifier(layout="ntc", **SMALL)
    assert cross_val_score(classifier, *tones(24), cv=2).min() > 0.9


def test_labels_that_sort_differently_as_text_keep_their_columns() -> None:
    images, names = stripes(45)
    labels = np.select([names == "across", names == "down"], ["9", "10"], "2")
    classifier = stmg.Classifier(**SMALL).fit(images, labels)
    assert list(classifier.classes_) == ["10", "2", "9"] != classifier.model_.classes
    assert classifier.score(images, labels) == 1


def test_unlabelled_samples_and_groups_reach_training() -> None:
    classifier = stmg.Classifier(**SMALL).set_params(settings={"patches": 2000, "folds": 2})
    plain = classifier.fit(*stripes(60)).model_
    grouped = classifier.fit(*stripes(60), groups=np.arange(60) // 15).model_
    assert plain.training and grouped.training
    assert plain.training.scenes != grouped.training.scenes == 4
    more = classifier.fit(*stripes(60), unlabelled=stripes(30, 1)[0]).model_
    assert not np.array_equal(more.transform(stripes(3)[0]), plain.transform(stripes(3)[0]))


def test_frames_go_in_and_come_out() -> None:
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=["a", "b", "c"])
    features = stmg.Features(**FOR_VECTORS).set_output(transform="pandas")
    assert features.fit_transform(frame).shape == (40, features.model_.n_features)
    assert features.model_.columns == ["a", "b", "c"]


def test_a_frames_ids_are_no_features() -> None:
    values = np.random.default_rng(0).normal(size=(60, 2))
    frame = pd.DataFrame({"id": np.arange(60), "a": values[:, 0], "b": values[:, 1]})
    fitted = stmg.Classifier(**FOR_VECTORS).fit(frame, values[:, 0] > 0)
    other_ids = frame.assign(id=frame["id"] + 5000)
    np.testing.assert_array_equal(fitted.predict_proba(frame), fitted.predict_proba(other_ids))


def test_minus_one_means_no_label_unless_it_is_one_of_two_classes() -> None:
    images, names = stripes(60)
    labels = np.unique(names, return_inverse=True)[1]
    blank = stmg.Classifier(**SMALL).fit(images, np.where(np.arange(60) < 30, labels, -1))
    apart = stmg.Classifier(**SMALL).fit(images[:30], labels[:30], unlabelled=images[30:])
    assert list(blank.classes_) == [0, 1, 2]
    assert np.array_equal(blank.predict_proba(images), apart.predict_proba(images))
    assert list(stmg.Classifier(**SMALL).fit(images, np.where(labels, 1, -1)).classes_) == [-1, 1]


def test_targets_follow_algorithm_1_and_filters_can_be_read() -> None:
    rng = np.random.default_rng(0)
    patches, filters = rng.normal(size=(50, 7)), rng.normal(size=(10, 7))
    unit = [it / np.linalg.norm(it, axis=1, keepdims=True) for it in (patches, filters)]
    cosines = unit[0] @ unit[1].T
    inhibitor, expected = np.zeros(10), np.zeros((50, 10))
    for row, own in zip((cosines - cosines.min()) / np.ptp(cosines), expected, strict=True):
        own[np.argsort(inhibitor - row)[:2]] = 1
        inhibitor += own / (0.2 * 50)
    assert np.array_equal(stmg.targets(patches, filters), expected)
    assert np.array_equal(
        stmg.targets(patches, filters, winners=1, inhibition=0).argmax(1), cosines.argmax(1)
    )
    with pytest.raises(ValueError, match="one width"):
        stmg.targets(patches, filters.T)

    images = rng.integers(0, 255, (40, 8, 8), np.uint8)
    learned = stmg.Features(preset="paper", filters=5, patch=3, settings={"patches": 500})
    assert learned.fit(images).components_.shape == (5, 9)
