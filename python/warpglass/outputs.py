"""Keeps a command's outputs from harming its inputs, or each other."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from warpglass.errors import InputError, plain_message


def is_same_file(a: Path, b: Path) -> bool:
    """Through any link, and whether or not they exist yet."""
    if os.path.exists(a) and os.path.exists(b):
        return os.path.isfile(a) and os.path.samefile(a, b)
    return os.path.realpath(a) == os.path.realpath(b)


def refuse_overwrite(option: str, output: Path | None, inputs: Iterable[Path]) -> None:
    if output and (path := next((path for path in inputs if is_same_file(output, path)), None)):
        raise InputError(f"{option} would overwrite the input {path}; name another file")


def require_writable(path: Path) -> None:
    """For the start of long work, whose result would otherwise be lost."""
    is_device = path.exists() and not path.is_file()
    folder = os.path.dirname(os.path.realpath(path))
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not is_device and not os.path.isdir(folder):
        raise InputError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(path if is_device else folder, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


def write_each(writers: Iterable[Callable[[], object]]) -> None:
    """Runs them all, and then reports those that failed."""
    messages = []
    for write in writers:
        try:
            write()
        except (InputError, OSError, ModuleNotFoundError) as error:
            messages.append(plain_message(error))
    if messages:
        raise InputError("\n  ".join(dict.fromkeys(messages)))
