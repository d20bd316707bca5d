"""Runs each NAME.onnx in a folder on ONNX Runtime, and compares it with the core's NAME.json."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

# As a share of an output's largest value. A square root near zero magnifies f32's rounding.
TOLERANCE = 2e-4
# Of a value that wraps around. The core's table of sines is flat over a few steps at a match's top.
STEP = 1e-3
TURN = 2048 * STEP


def largest_error(path: Path) -> float:
    """Checks the file and its class names, and returns how far its outputs are from the core's."""
    onnx.checker.check_model(path, full_check=True)
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    if classes != expected["classes"]:
        sys.exit(f"{path.name}: the classes are {classes}, not {expected['classes']}")

    wanted = {"features": np.array(expected["features"])}
    if classes:
        wanted["scores"] = np.array(expected["scores"])
    if expected["novelty"]:
        wanted |= {name: np.array(expected[name]) for name in ("novelty", "heat_map")}
    images = np.array(expected["images"], np.float32)
    given = session.get_inputs()[0]
    images = images.reshape(-1, *given.shape[1:])
    errors = []
    for batch in (1, len(images)):
        names = [output.name for output in session.get_outputs()]
        found = dict(zip(names, session.run(None, {given.name: images[:batch]}), strict=True))
        for name, values in wanted.items():
            np.testing.assert_equal(found[name].shape, values[:batch].shape)
            errors.append(np.abs(found[name] - values[:batch]).max() / max(1, np.abs(values).max()))
        if expected["values"]:
            angles, plain = np.array(expected["values"][:batch]).T
            errors.append(np.abs(found["values"][:, 1] - plain).max() / max(1e3, *np.abs(plain)))
            apart = (found["values"][:, 0] - angles + TURN / 2) % TURN - TURN / 2
            np.testing.assert_array_less(np.abs(apart), 3.5 * STEP)
        for at, objects in enumerate(expected["objects"][:batch]):
            maps = np.stack([found[name][at] for name in ("confidence", "x", "y")], axis=1)
            np.testing.assert_equal(
                found["counts"][at], np.bincount([int(it[0]) for it in objects])
            )
            errors.append(np.abs(maps[maps[:, 0] > 0] - np.array(objects)[:, 1:]).max())
        if "novelty" in wanted:
            np.testing.assert_equal(found["unknown"], found["novelty"] > 1)
        if classes:
            odds = np.exp(found["scores"] - found["scores"].max(axis=1, keepdims=True))
            errors.append(np.abs(found["probabilities"] - odds / odds.sum(1, keepdims=True)).max())
    error = float(np.max(errors))
    if not error <= TOLERANCE:
        sys.exit(f"{path.name}: off by {error:.2g} with {expected['stages']}")
    return error


def main() -> None:
    errors = [largest_error(path) for path in sorted(Path(sys.argv[1]).glob("*.onnx"))]
    if not errors:
        sys.exit(f"{sys.argv[1]} holds no models")
    print(
        f"ONNX Runtime {onnxruntime.__version__} agrees on {len(errors)} models: "
        f"median error {np.median(errors):.1e}, largest {max(errors):.1e}"
    )


if __name__ == "__main__":
    main()
