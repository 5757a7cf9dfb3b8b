"""Tells whether an input, a configuration file or the simulator has changed."""

import hashlib
import os
from pathlib import Path


def _files(path: Path) -> list[Path]:
    if path.name == "launch.json":
        return _files(path.parent)
    if path.name.startswith("kernelslist"):
        return [path, *sorted(path.parent.glob("kernel-*"))]
    if not path.is_dir():
        return [path]
    walk = os.walk(path, followlinks=True)
    return sorted(Path(folder, name) for folder, _, names in walk for name in names if not name.startswith("."))


def stamp(path: Path) -> str:
    """Cheap, and different after any write."""
    total = hashlib.sha256()
    for file in _files(path):
        status = file.stat() if file.exists() else None
        total.update(repr((file, status and (status.st_size, status.st_mtime_ns, status.st_ctime_ns))).encode())
    return total.hexdigest()[:32]


def _content_digest(path: Path) -> str:
    total = hashlib.sha256()
    for file in _files(path):
        total.update(os.fsencode(os.path.relpath(file, path)))
        if file.is_file() and os.access(file, os.R_OK):
            with file.open("rb") as content:
                while piece := content.read(1 << 20):
                    total.update(piece)
    return total.hexdigest()[:32]


class Fingerprints:
    """Digests of content. A path whose stamp is as it was is not read again."""

    def __init__(self, earlier: dict[str, list[str]]) -> None:
        self._earlier = earlier
        self.taken: dict[str, list[str]] = {}  # stamp and digest, by path

    def digest(self, path: Path) -> str:
        if str(path) not in self.taken:
            now, (before, digest) = stamp(path), self._earlier.get(str(path), ("", ""))
            self.taken[str(path)] = [now, digest if now == before else _content_digest(path)]
        return self.taken[str(path)][1]
