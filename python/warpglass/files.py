"""Reading text as people save it, and writing files whole."""

import contextlib
import io
import math
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from warpglass.errors import InputError
from warpglass.limits import require_piece

_PREFIX = ".warpglass-"
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # the last decodes any bytes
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
    """In any encoding that editors and spreadsheets save."""
    from charset_normalizer import from_bytes  # reports do without it

    # A sample of one character leaves the choice to whichever encoding decodes the whole file, the first preferred.
    return str(from_bytes(read_bytes(path), 1, 1, math.inf, cp_isolation=_ENCODINGS).best())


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
