"""Reads the kernel launches that `warpglass profile` recorded."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from warpglass.errors import InputError
from warpglass.kernel_names import demangle
from warpglass.limits import require_piece
from warpglass.profile.gpu_file import Times

_FIRST_LINE = b"#launches\t1\n"
_PIECE_BYTES = 64 << 20


@dataclass(frozen=True)
class Kernel:
    device_uuid: str
    grid: str
    block: str
    name: str


@dataclass
class Launches:
    """In order of start. Times are CUPTI's."""

    kernels: list[Kernel]
    start: Times
    end: Times
    kernel: Times  # index into `kernels`
    replay: Times  # the same number for the kernels of one replay of a graph; -1 outside graphs

    def where(self, wanted: np.typing.NDArray[np.bool_]) -> "Launches":
        return Launches(self.kernels, self.start[wanted], self.end[wanted], self.kernel[wanted], self.replay[wanted])

    def on_device(self, uuid: str) -> "Launches":
        return self.where(np.array([kernel.device_uuid == uuid for kernel in self.kernels], bool)[self.kernel])


def _whole_lines(path: Path) -> Iterator[bytes]:
    """A piece at a time, since a long profile's list may pass the limit on what is held whole."""
    with path.open("rb") as file:
        if not _FIRST_LINE.startswith(file.read(len(_FIRST_LINE))):
            raise InputError(f"{path} is not a list of launches of format 1")
        rest = b""
        while piece := file.read(_PIECE_BYTES):
            require_piece(len(rest) + len(piece), path)
            lines, _, rest = (rest + piece).rpartition(b"\n")
            yield lines


def read_launches(folder: Path | None) -> Launches:
    numbers: dict[Kernel, int] = {}
    parts = [np.zeros((0, 4), np.int64)]
    for process, path in enumerate(sorted(folder.glob("*.launches")) if folder else []):
        shared: list[int] = []
        try:
            for data in _whole_lines(path):
                for line in re.findall(rb"(?m)^#kernel\t\d+\t(.*)", data):
                    shared.append(
                        numbers.setdefault(Kernel(*line.decode(errors="replace").split("\t", 3)), len(numbers))
                    )
                if shared and re.search(rb"(?m)^\d", data):
                    start, end, kernel, _, graph, call = np.loadtxt(io.BytesIO(data), np.int64, ndmin=2).T
                    replay = np.where(graph != 0, process << 32 | call, -1)
                    parts.append(np.column_stack([start, end, np.array(shared)[kernel], replay]))
        except (ValueError, TypeError, IndexError, OverflowError):
            raise InputError(f"{path} is damaged") from None
    rows = np.concatenate(parts)
    return Launches(list(numbers), *rows[np.argsort(rows[:, 0], kind="stable")].T)


def short_name(kernel: Kernel) -> str:
    """Without namespaces, return type and parameters. Template arguments stay, since they tell kernels apart."""
    name = re.sub(r"^void |(\w+|\(anonymous namespace\))::", "", demangle(kernel.name))
    return re.sub(r"\([^()]*\)$", "", name)[:120]
