"""Calls libcupti_profiler.so. ctypes releases the GIL meanwhile, and needs no build for each version of Python."""

import ctypes
import functools
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

_NAME = "libcupti_profiler.so"


class UsageError(ValueError, RuntimeError):
    """A bad configuration, or a call out of order."""


class Reply(NamedTuple):
    number: int
    text: str


def _find_library() -> str:
    package = Path(__file__).resolve().parent
    # An editable install keeps what was built in a second folder.
    folders = [*map(Path, sys.modules["cupti_profiler"].__path__), package.parents[1] / "build" / "release"]
    if chosen := os.environ.get("WARPGLASS_BUILD_DIR"):
        folders.insert(0, Path(chosen))
    return next((str(folder / _NAME) for folder in folders if (folder / _NAME).exists()), _NAME)


@functools.cache
def _entry() -> Any:
    try:
        function = ctypes.CDLL(_find_library()).cupti_profiler_python_call
    except OSError as error:
        raise RuntimeError(f"{error}; run `make build`, or set WARPGLASS_BUILD_DIR to the library's folder") from None
    text, pointer = ctypes.c_char_p, ctypes.c_void_p
    function.argtypes = [text, pointer, text, ctypes.c_size_t, pointer, pointer]
    return function


def call(operation: str, suite: int = 0, text: str | bytes = b"", number: int = 0) -> Reply:
    data = text if isinstance(text, bytes) else str.encode(text, errors="replace")
    value, reply = ctypes.c_uint64(number), ctypes.c_char_p()
    status = _entry()(operation.encode(), suite, data, len(data), ctypes.byref(value), ctypes.byref(reply))
    message = (reply.value or b"").decode(errors="replace")
    if status != 0:
        raise (UsageError if status == 1 else RuntimeError)(message)
    return Reply(value.value, message)
