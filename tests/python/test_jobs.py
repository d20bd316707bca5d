"""Objects and numbers, with the released models."""

from pathlib import Path

import numpy as np
import pytest
import stmg

JOBS = Path(__file__).parents[2] / "fixtures/jobs"


def test_objects_are_in_the_pixels_of_a_file_or_an_array() -> None:
    model = stmg.load(JOBS / "objects.stmg")
    [found] = model.find(JOBS / "objects.pgm")
    assert [it.name for it in found] == ["disc", "square", "square"]
    assert np.abs(np.subtract([it[1:3] for it in found], [[24, 20], [8, 9], [39, 23]])).max() < 1.5
    pixels = np.frombuffer((JOBS / "objects.pgm").read_bytes()[-32 * 48 :], np.uint8)
    picture = pixels.reshape(32, 48)
    assert model.find(np.stack([picture, picture])) == [found, found]
    score = model.evaluate_objects(JOBS / "objects.csv")
    assert (score.object_f1, [it.expected for it in score.classes]) == (1, [1, 2])


def test_another_job_is_named() -> None:
    with pytest.raises(ValueError, match="objects"):
        stmg.load(JOBS / "objects.stmg").predict(JOBS / "objects.pgm")
    with pytest.raises(ValueError, match="objects"):
        stmg.load(JOBS / "painted.stmg").find(JOBS / "painted.pgm")


def test_an_unknown_sample_has_no_value_unless_it_is_asked_for() -> None:
    model, rows = stmg.load(JOBS / "values.stmg"), np.array([[0.735, 0.661, 0.98], [3, -3, 3]])
    known, unknown = model.measure(rows)[:, 0]
    assert known[1] < known[0] < known[2] and abs(known[0] - 1.35) < 0.1
    assert np.isnan(unknown).all()
    assert np.isfinite(model.measure(rows, hides_unknown=False)).all()
