"""Reading text as people save it, and writing files whole."""

import codecs
import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from warpglass.errors import InputError

_PREFIX = ".warpglass-"


def read_text(path: Path) -> str:
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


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
