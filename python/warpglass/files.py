"""Reading text as people save it, and writing files whole."""

import codecs
import contextlib
import io
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from warpglass.errors import InputError
from warpglass.limits import require_piece

_PREFIX = ".warpglass-"
_LOG_BYTES = 16 << 20


def read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        require_piece(os.fstat(file.fileno()).st_size, path)
        # A pipe or a device does not tell its size.
        content = io.BytesIO()
        while piece := file.read(1 << 20):
            require_piece(content.tell() + len(piece), path)
            content.write(piece)
    return content.getvalue()


def read_text(path: Path) -> str:
    data = read_bytes(path)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def read_log(path: Path) -> list[str]:
    """The lines of what a program printed. Of a very long log, only the last."""
    with path.open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - _LOG_BYTES))
        return file.read(_LOG_BYTES).decode(errors="replace").splitlines()


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a file of the same name to write, which takes the place of `path` once it is whole.

    A device or pipe is written directly.
    """
    try:
        if path.exists() and not path.is_file():
            yield path
            return
        target = Path(os.path.realpath(path))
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
