"""Writing files."""

import os
from pathlib import Path

from warpglass.errors import InputError


def write_file(path: Path, text: str) -> None:
    """Writes the whole file or leaves the old one. A device or pipe is written directly."""
    is_stream = path.exists() and not path.is_file()
    target = path if is_stream else path.resolve()
    partial = target if is_stream else target.with_name(f".{target.name[:100]}.{os.getpid()}")
    try:
        partial.write_text(text, encoding="utf-8", errors="replace")
        if not is_stream:
            partial.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if not is_stream and partial.exists():
            partial.unlink()
