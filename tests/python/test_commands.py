"""The package gives the files and the answers that the command gives."""

import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import stmg
from support import COMMAND, SMALL, SMALL_FLAGS, command, save, stripes, tones


def same_file(a: str, b: str) -> bool:
    return Path(a).read_bytes() == Path(b).read_bytes()


def test_a_seed_gives_one_file_from_a_path_or_an_array() -> None:
    save("a", stripes(60))
    save("b", stripes(30, 1))
    flags = f"{SMALL_FLAGS} --seed 3 --folds 3 --flash 64K"
    told = command(f"train a_x.npy --test b_x.npy {flags} --out m.stmg")
    options: Any = SMALL | {"folds": 3, "flash": "64K"}
    from_path = stmg.train("a_x.npy", test=Path("b_x.npy"), seed=3, **options)
    from_array = stmg.train(*stripes(60), test=stripes(30, 1), seed=3, **options)
    for model in from_path, from_array:
        model.save("own.stmg")
        assert same_file("own.stmg", "m.stmg")
        for key in "test_accuracy", "validation_accuracy", "int8_accuracy", "penalty":
            assert getattr(model.training, key) == told[key]
    assert bytes(stmg.train(*stripes(60), seed=4, **options)) != bytes(from_path)


def test_a_model_answers_and_writes_as_the_commands_do(model: stmg.Model) -> None:
    images, labels = stripes(30, 1)
    labels[0] = "down"
    save("b", (images, labels))
    model.save("m.stmg")
    model = stmg.load("m.stmg")

    command("extract m.stmg b_x.npy --out f.npy")
    assert np.array_equal(model.transform(images), np.load("f.npy"))
    rows = pd.DataFrame(command("predict m.stmg b_x.npy")["predictions"])
    assert list(model.predict(images)) == list(rows["class"])
    assert model.names("b_x.npy") == list(rows["file"])
    assert np.allclose(model.predict_proba(images).max(axis=1), rows["confidence"], atol=0.005)
    assert model.evaluate(images, labels).accuracy == 29 / 30
    picks = command("suggest m.stmg b_x.npy --count 4")["suggestions"]
    assert [f"b_x.npy#{it.sample}" for it in model.suggest(images, 4)] == [p["file"] for p in picks]

    command("report m.stmg b_x.npy --train b_x.npy --out a.html")
    assert model.report("b_x.npy", train="b_x.npy", out="b.html").accuracy == 29 / 30
    assert same_file("a.html", "b.html")
    forms: Any = ["c", "onnx", "int8"]
    for form in forms:
        told = command(f"export m.stmg --format {form} --out q.a")
        assert model.export("q.b", form).file_bytes == told["file_bytes"]
        assert same_file("q.a", "q.b")
    told = command("compare b_x.npy m.stmg q.a")["models"]
    for own, row in zip(stmg.compare(images, [model, "q.a"], labels), told, strict=True):
        assert (own.accuracy, own.p_value) == (row["test_accuracy"], row["p_value"])


def test_signals_are_read_as_the_command_reads_them() -> None:
    save("a", tones(40))
    command(f"train a_x.npy --layout ntc --span 32 {SMALL_FLAGS} --out m.stmg")
    model = stmg.train(*tones(40), layout="ntc", span=32, **SMALL)
    assert bytes(model) == Path("m.stmg").read_bytes()
    signals, periods = tones(6, 1, steps=200)
    assert list(model.predict(signals, layout="ntc")) == list(periods.astype(str))
    assert model.transform(signals, layout="ntc").shape == (6, model.n_features)


def test_novelty_is_the_commands() -> None:
    images, names = stripes(90)
    good = images[names == "across"], names[names == "across"]
    save("a", good)
    save("b", stripes(30, 1))
    told = command(f"train a_x.npy --test b_x.npy {SMALL_FLAGS} --false-alarms 5% --out m.stmg")
    model = stmg.train(*good, test=stripes(30, 1), false_alarms=0.05, **SMALL)
    assert bytes(model) == Path("m.stmg").read_bytes()
    found = model.detect(*stripes(30, 1))
    assert model.training and model.training.detection == found
    assert (found.auroc, found.detected) == (told["auroc"], told["detected"])
    rows = pd.DataFrame(command("predict m.stmg b_x.npy")["predictions"])
    assert np.allclose(model.novelty("b_x.npy"), rows["novelty"], atol=1e-4)


def test_a_frames_columns_are_found_by_name() -> None:
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=["a", "b", "c"])
    frame["kind"] = np.where(frame["a"] > 0, "up", "down")
    model = stmg.train(frame, label_column="kind", filters=16, patches=2000)
    model.save("m.stmg")
    frame[["c", "a", "b"]].to_csv("t.csv", index=False)
    rows = command("predict m.stmg t.csv")["predictions"]
    answers = model.predict(frame[["kind", "b", "c", "a"]])
    assert list(answers) == [row["class"] for row in rows]
    assert np.mean(answers == frame["kind"]) > 0.9
    with pytest.raises(ValueError, match='has no column "b", which the training data has'):
        model.predict(frame[["a", "c"]])


def test_a_frame_and_its_table_agree_on_names_in_any_case() -> None:
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["Temp", "RH"])
    frame["Kind"] = np.where(frame["Temp"] > 0, "up", "down")
    frame.to_csv("t.csv", index=False)
    small: dict[str, Any] = {"label_column": "Kind", "filters": 16, "patches": 2000}
    of_frame, of_table = stmg.train(frame, **small), stmg.train("t.csv", **small)
    assert of_frame.columns == of_table.columns == ["temp", "rh"]
    assert list(of_table.predict(frame[["RH", "Temp"]])) == list(of_frame.predict("t.csv"))
    assert stmg.train(frame.assign(Timestamp=np.arange(60) * 7), **small).columns == ["temp", "rh"]
    assert "timestamp" in stmg.train(frame.assign(Timestamp=frame["RH"]), **small).columns


def test_the_command_keeps_its_exit_status() -> None:
    lines = ["--version", "eval none.stmg x", "--nonsense"]
    runs = [subprocess.run([COMMAND, *line.split()], capture_output=True) for line in lines]
    assert [run.returncode for run in runs] == [0, 1, 2]
    assert runs[0].stdout.split() == [b"stmg", stmg.__version__.encode()]
