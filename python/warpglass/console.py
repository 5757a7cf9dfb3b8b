"""A command's standard output and error. Trouble with them must not cost it its files."""

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from typing import Any, TextIO

from warpglass.errors import InputError
from warpglass.tables import printable


class _Descriptor(io.FileIO):
    """Keeps the first error to itself, and drops all that follows."""

    error: OSError | None = None

    def write(self, data: Any, /) -> int:
        if not self.error:
            try:
                return super().write(data)
            except OSError as error:
                self.error = error
        return len(data)


@contextlib.contextmanager
def _reopened(stream: TextIO | None) -> Iterator[tuple[TextIO, _Descriptor]]:
    """Python has no stream for a descriptor that was closed at its start."""
    raw = _Descriptor(stream.fileno(), "w", closefd=False) if stream else _Descriptor(os.devnull, "w")
    encoding = stream.encoding if stream else "utf-8"
    with io.TextIOWrapper(io.BufferedWriter(raw), encoding, "backslashreplace", line_buffering=True) as text:
        yield text, raw


@contextlib.contextmanager
def tolerant_stderr() -> Iterator[None]:
    with _reopened(sys.stderr) as (text, _), contextlib.redirect_stderr(text):
        yield


@contextlib.contextmanager
def tolerant_stdout() -> Iterator[None]:
    """A reader that has left, as `head` does, is no fault. Any other error is raised once the work is done."""
    with _reopened(sys.stdout) as (text, raw), contextlib.redirect_stdout(text):
        yield
    if raw.error and not isinstance(raw.error, BrokenPipeError):
        raise InputError(f"cannot write the standard output: {raw.error.strerror}")


def warn(message: str) -> None:
    print(printable(f"warpglass: warning: {message}"), file=sys.stderr)
