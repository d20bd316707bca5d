"""Paths, arrays and frames, in the form that the native module reads."""

import io
import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

Path: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Path | ArrayLike
"""Whatever the command reads, or an array or a frame with a sample in each row."""
Labelled: TypeAlias = Data | tuple[ArrayLike, ArrayLike]
"""The same, or a pair of samples and labels."""


class Options(TypedDict, total=False):
    """The command's flags for reading data and for computing."""

    kind: Literal["pictures", "sound", "logs", "rows", "series", "array"] | None
    label_column: str | int | None
    values: Sequence[str] | None
    label_pattern: str | None
    labels_from: Literal["folders", "subfolders", "names", "tracks", "objects", "none"] | None
    exact_labels: bool
    channels: str | Sequence[str] | None
    time_column: str | int | None
    time_unit: str | None
    group_by: Path | None
    exclude: str | Sequence[str] | None
    include: str | Sequence[str] | None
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
class Npy:
    """An array as the header of an NPY file and a view of its bytes."""

    header: bytes
    values: NDArray[np.uint8]
    size: int


Column: TypeAlias = tuple[str, NDArray[np.float64] | list[str]]


@dataclass(frozen=True)
class Lent:
    """An array or a frame, with what is known of its samples."""

    name: str
    samples: Npy | list[Column]
    labels: list[str] | None
    groups: list[str] | None


@dataclass(frozen=True)
class Named:
    """A frame that needs no pandas."""

    columns: Sequence[str]
    values: NDArray[Any]

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.values[:, self.columns.index(column)]


@dataclass(slots=True)
class Picture:
    """One picture that has a model's own size, and so needs no reading."""

    pixels: bytes
    shape: tuple[int, int, int]


Source: TypeAlias = Path | Lent | Picture


def as_picture(data: object, shape: tuple[int, int, int]) -> Picture | None:
    sizes = (1, *shape), (1, *shape[:2]) if shape[2] == 1 else None
    if isinstance(data, np.ndarray) and data.dtype == np.uint8 and data.shape in sizes:
        return Picture(data.tobytes(), shape)
    return None


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def source(
    data: Any, options: dict[str, Any], labels: Any = None, groups: Any = None, name: str = "X"
) -> Source:
    if is_path(data):
        if groups is not None or not (labels is None or is_path(labels)):
            raise ValueError("labels and groups of a path are files: give `labels` or `group_by`")
        options["labels"] = labels
        return os.fspath(data)  # type: ignore[no-any-return]
    columns = [(column, cells(data[column])) for column in column_names(data)]
    for option in "label_column", "exclude", "channels":
        if options.get(option) and not columns:
            raise ValueError(f"{option}: is for paths and frames, and {name} has no named columns")
    given = {"labels": labels, "groups": groups}
    labels, groups = (None if it is None else as_names(it, noun) for noun, it in given.items())
    return Lent(name, columns or as_npy(numbers(data, name)), labels, groups)


def beside(data: Any, name: str) -> Source | None:
    """Data beside a job's main data: a path, an array, a frame, or a pair with labels."""
    if data is None:
        return None
    data, labels = data if isinstance(data, tuple) and len(data) == 2 else (data, None)
    if is_path(data) and labels is not None:
        raise ValueError(f"{name}: a pair must hold arrays, not paths")
    return source(data, {}, labels, name=name)


def cells(column: Any) -> NDArray[np.float64] | list[str]:
    """A frame's column as numbers, or else as its CSV file would have it."""
    array = np.asarray(column)
    if array.ndim != 1:
        raise ValueError("a frame's columns must have different names")
    if array.dtype.kind in "biuf":
        return np.ascontiguousarray(array, np.float64)
    if array.dtype.kind == "m":
        return np.asarray(array / np.timedelta64(1, "s"), np.float64)
    texts = map(str, np.datetime_as_string(array) if array.dtype.kind == "M" else array.tolist())
    return ["" if text in ("None", "nan", "<NA>", "NaT") else text for text in texts]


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


def as_npy(array: NDArray[Any]) -> Npy:
    """Only an array with gaps in it is copied."""
    if not array.flags.forc:
        array = np.ascontiguousarray(array)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    values = array.ravel(order="A").view(np.uint8)
    return Npy(header.getvalue(), values, values.size)


def as_names(labels: Any, noun: str) -> list[str]:
    """Labels as a model file spells them: 3.0 is "3", as in a file of labels."""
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
