"""Errors, warnings, progress, interrupts, threads and memory."""

import signal
import threading
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import stmg
from support import SMALL, save, stripes

X, Y = stripes(30)


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("sample 0 .* NaN", lambda model: model.predict(np.full((1, 16, 16), np.nan))),
        ("does not fit the model", lambda model: model.predict(X[:, :8])),
        ("same scale", lambda model: model.predict(X / 255)),
        ("dead or covered", lambda model: model.predict_proba(0 * X[:1])),
        ("one dimension", lambda model: model.predict(np.zeros(9))),
        ("at most 4 dimensions", lambda model: model.predict(np.zeros((1,) * 5))),
        ("no samples", lambda model: model.predict(X[:0])),
        ("not an array of numbers", lambda model: model.predict([[1, 2], [3]])),
        ("not integers or floats", lambda model: model.predict(X.astype(complex))),
        ("layout", lambda model: model.predict(X, layout="xyz")),
        ("threads", lambda model: model.predict(X, threads=0)),
        ("count", lambda model: model.suggest(X, -1)),
        ("no labels", lambda model: model.evaluate(X)),
        ("novelty", lambda model: model.novelty(X)),
        ("format", lambda model: model.export("m.x", "elf")),
        ("none.stmg", lambda _: stmg.load("none.stmg")),
        ("29 labels", lambda _: stmg.train(X, Y[1:])),
        ("sample 1 has none", lambda _: stmg.train(X[:2], [0, np.nan])),
        ("filtres: is not a setting", lambda _: stmg.train(X, filtres=8)),
        ("seed", lambda _: stmg.train(X, seed=-1)),
        ("flash: is too small", lambda _: stmg.train(X, Y, flash=10, **SMALL)),
        ("test: must be a path", lambda _: stmg.train("photos", test=(X, Y))),
    ],
)
def test_bad_input_is_a_value_error(
    model: stmg.Model, message: str, call: Callable[[Any], object]
) -> None:
    with pytest.raises(ValueError, match=message):
        call(model)


def test_a_report_spares_its_data(model: stmg.Model) -> None:
    save("a", (X, Y))
    before = Path("a_x.npy").read_bytes()
    with pytest.raises(ValueError, match="a_x.npy"):
        model.report("a_x.npy", out="a_x.npy")
    assert Path("a_x.npy").read_bytes() == before


def test_a_warning_points_at_the_caller(model: stmg.Model) -> None:
    with pytest.warns(stmg.StmgWarning, match="flat") as caught:
        model.transform(np.concatenate([X, 0 * X[:1]]))
    assert [warning.filename for warning in caught] == [__file__]


def test_any_memory_order_gives_the_same_features(model: stmg.Model) -> None:
    expected = model.transform(X)
    for other in np.asfortranarray(X), X.repeat(2, axis=2)[:, :, ::2]:
        assert np.array_equal(model.transform(other), expected)
    assert np.array_equal(model.transform(X.transpose(1, 2, 0), layout="hwn"), expected)
    assert np.array_equal(model.transform(X.astype(">f8")), model.transform(X.astype("<i2")))


def test_numpy_copies_neither_input_nor_output(model: stmg.Model) -> None:
    images = np.tile(X, (40, 1, 1)).astype(np.float64)
    tracemalloc.start()
    features = model.transform(images)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < min(images.nbytes, features.nbytes) / 10


def test_progress_shows_only_when_wanted(capsys: pytest.CaptureFixture[str]) -> None:
    stmg.train(X, Y, **SMALL)
    assert capsys.readouterr() == ("", "")
    stmg.train(X, Y, progress=True, **SMALL)
    assert "Stage 1" in capsys.readouterr().err


def test_other_threads_run_and_ctrl_c_stops_training() -> None:
    # The timer's thread can only send the signal if training has let go of the GIL.
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    before, start = signal.signal(signal.SIGINT, signal.default_int_handler), time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        stmg.train(X, Y, preset="tiny", patches=50_000, epochs=10_000)
    signal.signal(signal.SIGINT, before)
    assert time.monotonic() - start < 5


def test_one_frame_starts_no_thread_and_gets_its_row(model: stmg.Model) -> None:
    methods = [model.scores, model.transform, model.predict]
    rows = [method(X[:3])[1] for method in methods]
    threads = set(Path("/proc/self/task").glob("*"))
    for method, row in zip(methods, rows, strict=True):
        assert np.array_equal(method(X[1][None]), [row])
    assert set(Path("/proc/self/task").glob("*")) <= threads
