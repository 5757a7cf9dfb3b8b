"""Writing files."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from warpglass.errors import InputError

_PREFIX = ".warpglass-"


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a file of the same name to write, which takes the place of `path` once it is whole.

    A device or pipe is written directly.
    """
    try:
        if path.exists() and not path.is_file():
            yield path
            return
        target = path.resolve()
        with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=target.parent) as folder:
            yield Path(folder, path.name)
            Path(folder, path.name).replace(target)
    except OSError as error:
        if error.filename and _PREFIX not in str(error.filename):
            raise  # of some other file, which it names
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def write_file(path: Path, text: str) -> None:
    """Writes the whole file or leaves the old one."""
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="replace")
