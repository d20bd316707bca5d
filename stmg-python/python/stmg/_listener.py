"""A job's progress as a line that updates, and its warnings as Python's."""

import contextlib
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, TextIO

BAR = 20


class StmgWarning(UserWarning):
    """Something to know before relying on a model or its answers."""


class Listener:
    """The native module calls it many times a second, with what is new."""

    def __init__(self, progress: bool | None, *, logs: bool) -> None:
        in_notebook = "ipykernel" in sys.modules
        # A notebook paints standard error red.
        stream = sys.stdout if in_notebook else sys.stderr
        if progress is None:
            progress = in_notebook or (stream is not None and stream.isatty())
        self.stream: TextIO | None = stream if progress else None
        self.logs = logs
        self.shown = ""
        self.warnings: list[str] = []

    def __call__(
        self, lines: list[str], progress: tuple[str, int, int] | None, found: list[str]
    ) -> None:
        self.warnings += found
        for line in lines if self.logs else ():
            self.show("")
            self.write(f"{printable(line)}\n")
        if progress:
            step, done, total = progress
            share = done / max(total, 1)
            self.show(f"{printable(step)} [{'#' * int(BAR * share):<{BAR}}] {share:4.0%}")

    def show(self, text: str) -> None:
        if text != self.shown:
            self.write(f"\r{text:<{len(self.shown)}}" + ("" if text else "\r"))
            self.shown = text

    def write(self, text: str) -> None:
        if self.stream is not None:
            print(text, end="", file=self.stream, flush=True)


def printable(text: str) -> str:
    """Escapes what would drive a terminal, since a line may hold a file's name."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


@contextlib.contextmanager
def job(options: Mapping[str, Any], *, logs: bool = False) -> Iterator[dict[str, Any]]:
    """Yields the options for one call of the native module, and then gives its warnings."""
    own = dict(options)
    listener = own["listener"] = Listener(own.pop("progress", None), logs=logs)
    for option in "exclude", "include", "channels":
        if isinstance(own.get(option), str):
            own[option] = [own[option]]
    try:
        yield own
    finally:
        listener.show("")
    warn(listener.warnings)


def warn(found: list[str]) -> None:
    for warning in dict.fromkeys(found):
        warnings.warn(printable(warning), StmgWarning, stacklevel=frames_to_caller())


def frames_to_caller() -> int:
    """The `stacklevel` of the first frame outside this package, from `warn`."""
    own = (os.path.dirname(__file__) + os.sep, contextlib.__file__)
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_code.co_filename.startswith(own):
        frame, level = frame.f_back, level + 1
    return level
