"""The names that the docs of a release showed. Add to them at each release, and change nothing."""

import pickle
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import stmg
from support import SMALL, stripes

TRAINED = Path(__file__).parents[2] / "fixtures/trained"
ESTIMATOR = "preset recipe learner filters patch epochs layout flash ram random_state n_jobs"


@pytest.mark.parametrize(
    ("owner", "name", "first"),
    [
        (stmg, "train", "data labels"),
        (stmg, "load", "path"),
        (stmg, "compare", "data models labels"),
        (stmg.Model, "save", "self path"),
        (stmg.Model, "transform", "self data"),
        (stmg.Model, "predict", "self data"),
        (stmg.Model, "predict_proba", "self data"),
        (stmg.Model, "scores", "self data"),
        (stmg.Model, "novelty", "self data"),
        (stmg.Model, "names", "self data"),
        (stmg.Model, "evaluate", "self data labels"),
        (stmg.Model, "detect", "self data labels"),
        (stmg.Model, "suggest", "self data count"),
        (stmg.Model, "report", "self data labels"),
        (stmg.Model, "export", "self out format"),
    ],
)
def test_functions_keep_their_first_parameters(owner: object, name: str, first: str) -> None:
    assert list(signature(getattr(owner, name)).parameters)[: len(first.split())] == first.split()


@pytest.mark.parametrize(
    ("kind", "methods", "parameters"),
    [
        (stmg.Features, "transform", ""),
        (stmg.Classifier, "predict predict_proba decision_function", ""),
        (stmg.Novelty, "predict score_samples decision_function", "false_alarms"),
    ],
)
def test_estimators_keep_their_names(kind: Any, methods: str, parameters: str) -> None:
    assert set(f"{ESTIMATOR} progress settings {parameters}".split()) <= set(kind().get_params())
    assert {"unlabelled", "groups"} <= set(signature(kind.fit).parameters)
    assert set(methods.split()) <= set(dir(kind))


@pytest.mark.filterwarnings("ignore::stmg.StmgWarning")
def test_jobs_keep_their_keywords_and_results() -> None:
    (images, labels), test = stripes(60), stripes(30, 1)
    first = stmg.train(
        images, size=(16, 16), threads=2, progress=False, learner="omp1", unlabelled=images, **SMALL
    )
    picks = first.suggest(images, count=3)
    assert len({pick.sample for pick in picks}) == 3

    groups = np.arange(60) // 6
    model = stmg.train(
        images, labels, from_model=first, groups=groups, test=test, folds=3, flash="64K", ram="32K"
    )
    assert model.training and model.training.validation_accuracy and model.training.recipe
    assert isinstance(model.training.doubts, list)
    assert model.classes == ["across", "checks", "down"]
    model.report(*test, out="report.html", train=(images, labels))
    model.export("parts.h", "c", test=test)
    assert Path("report.html").exists() and "parts_model" in Path("parts.h").read_text()
    assert len(stmg.compare(test[0], {"a": model, "b": model}, test[1])) == 2
    assert np.array_equal(pickle.loads(pickle.dumps(model)).scores(images), model.scores(images))

    classifier = stmg.Classifier(settings={"from_model": first}).fit(images, labels)
    assert isinstance(classifier.model_, stmg.Model)


@pytest.mark.parametrize("name", ["f32.stmg", "int8.stmg"])
def test_released_files_load(name: str) -> None:
    answers = stmg.load(TRAINED / "table" / name).predict(TRAINED / "table/data.csv")
    assert list(answers) == ["bolt", "nut", "washer"] * 2
    novelty = stmg.load(TRAINED / "novelty" / name).novelty(TRAINED / "novelty/data")
    assert list(novelty > 1) == [False, False, True, True]
