"""Calls the rules that the commands have in C++ (src/python_calls), so that none is written twice."""

import ctypes
import functools
import json
import os
from pathlib import Path
from typing import Any

import warpglass
from warpglass.errors import InputError

_LIBRARY = "libwarpglass-python-calls.so"


def _folders() -> list[Path]:
    """Of a wheel, of `cmake --install`, and of a checkout's builds."""
    package = Path(__file__).resolve().parent
    folders = [*(Path(folder, "_tools", "bin") for folder in warpglass.__path__), package.parent / "bin"]
    if executable := os.environ.get("WARPGLASS_EXECUTABLE"):
        folders.append(Path(executable).parent)
    return [*folders, Path(os.environ.get("WARPGLASS_BUILD_DIR") or package.parents[1] / "build" / "release")]


@functools.cache
def _entry() -> Any:
    for folder in _folders():
        if (folder / _LIBRARY).exists():
            function = ctypes.CDLL(str(folder / _LIBRARY)).warpglass_call
            function.argtypes, function.restype = [ctypes.c_char_p] * 2, ctypes.c_char_p
            return function
    raise InputError(f"{_LIBRARY} is missing; run `make build`, or install the package again")


def call(function: str, *arguments: object) -> Any:
    request = json.dumps(arguments, ensure_ascii=False).encode(errors="replace")
    reply = json.loads(_entry()(function.encode(), request))
    if "error" in reply:
        raise InputError(reply["error"])
    return reply["value"]
