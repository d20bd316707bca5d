"""Paths, arrays and frames, in the form that the native module reads."""

import io
import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

Path: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Path | ArrayLike
"""Whatever the command reads, or an array or a frame with a sample in each row."""
Labelled: TypeAlias = Data | tuple[ArrayLike, ArrayLike]
"""The same, or a pair of samples and labels."""


class Options(TypedDict, total=False):
    """The command's flags for reading data and for computing."""

    label_column: str | int | None
    group_by: Path | None
    exclude: str | Sequence[str] | None
    layout: str | None
    grey: bool
    span: str | int | None
    hop: str | int | None
    rate_hz: float | None
    train_split: bool
    threads: int | None
    backend: str | None
    exact: bool
    progress: bool | None


@dataclass(frozen=True)
class Lent:
    """An array as the header of an NPY file and a view of its bytes."""

    name: str
    header: bytes
    values: NDArray[np.uint8]
    size: int
    labels: list[str] | None
    groups: list[str] | None
    columns: list[str]


Source: TypeAlias = Path | Lent


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def source(
    data: Any,
    options: dict[str, Any],
    labels: Any = None,
    groups: Any = None,
    *,
    columns: Sequence[str] = (),
    name: str = "X",
) -> Source:
    """A frame gives up the columns that `options` names, and is ordered as `columns`."""
    if is_path(data):
        if groups is not None or not (labels is None or is_path(labels)):
            raise ValueError("labels and groups of a path are files: give `labels` or `group_by`")
        options["labels"] = labels
        return os.fspath(data)  # type: ignore[no-any-return]
    if options.get("exclude"):
        raise ValueError("exclude: is for paths; drop the rows or columns first")
    names = column_names(data)
    given = {"label_column": labels, "group_by": groups}
    for option in given:
        if (column := options.get(option)) is not None:
            if column not in names:
                raise ValueError(f"{option}: {name} has no column {column!r}")
            given[option] = data[column]
            names.remove(column)
    if names and columns:
        own = {folded(it): it for it in names}
        if missing := [column for column in columns if folded(column) not in own]:
            raise ValueError(f"{name}: lacks the model's columns {', '.join(missing)}")
        names = [column if column in names else own[folded(column)] for column in columns]
    if names != column_names(data):
        data = data[names]
    header, values = as_npy(numbers(data, name))
    labels, groups = (None if it is None else as_names(it, key) for key, it in given.items())
    return Lent(name, header, values, values.size, labels, groups, names)


def beside(data: Any, options: dict[str, Any], columns: Sequence[str], name: str) -> Source | None:
    """Data beside a job's main data: a path, an array, a frame, or a pair with labels."""
    if data is None:
        return None
    data, labels = data if isinstance(data, tuple) and len(data) == 2 else (data, None)
    if is_path(data) and labels is not None:
        raise ValueError(f"{name}: a pair must hold arrays, not paths")
    column = options.get("label_column")
    own = {"label_column": column} if column in column_names(data) else {}
    return source(data, own, labels, columns=columns, name=name)


def folded(name: str) -> str:
    """A column's name as a model keeps it."""
    return name.strip().lower()


def column_names(data: object) -> list[str]:
    names = list(getattr(data, "columns", ()))
    return names if all(isinstance(name, str) for name in names) else []


def numbers(data: Any, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(data)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as cause:
        raise ValueError(f"{name}: is not an array of numbers: {cause}") from None
    if array.size == 0:
        raise ValueError(f"{name}: holds no samples")
    return array


def as_npy(array: NDArray[Any]) -> tuple[bytes, NDArray[np.uint8]]:
    """Only an array with gaps in it is copied."""
    if not array.flags.forc:
        array = np.ascontiguousarray(array)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    return header.getvalue(), array.ravel(order="A").view(np.uint8)


def as_names(labels: Any, option: str) -> list[str]:
    """Labels as a model file spells them: 3.0 is "3", as in a file of labels."""
    noun = "groups" if option == "group_by" else "labels"
    array = np.asarray(labels)
    if array.ndim != 1:
        raise ValueError(f"{noun}: must be one for each sample, but the shape is {array.shape}")
    names = []
    for at, label in enumerate(array.tolist()):
        if label is None or (not isinstance(label, str) and str(label) in ("nan", "<NA>", "NaT")):
            raise ValueError(f"{noun}: sample {at} has none")
        if isinstance(label, float) and label.is_integer():
            label = int(label)
        elif isinstance(label, float) and noun == "labels":
            raise ValueError(f"labels: {label} of sample {at} is not a whole number")
        text = label.decode() if isinstance(label, bytes) else str(label)
        names.append(unicodedata.normalize("NFC", text))
    return names
