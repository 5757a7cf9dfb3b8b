"""What a kernel's instructions did, one by one or summed by source line."""

import functools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from warpglass.errors import InputError
from warpglass.files import read_bytes
from warpglass.markup import Html, tag
from warpglass.result_parts import KernelResult, Source

_COUNTS = (
    "executions",
    "threads",
    "requests",
    "sectors",
    "excess_sectors",
    "l1_hit_sectors",
    "wavefronts",
    "conflicts",
)
_LOAD = re.compile(r"(@\S+ +)?LD")  # only these can hit in L1
# A results file may come from anyone, so it cannot put just any file of this machine on a page.
_SOURCE_SUFFIXES = (".cu", ".cuh", ".h", ".hpp", ".cpp", ".cc", ".inl", ".py")


@dataclass
class Line:
    """An instruction, or all those of a source line."""

    text: str = ""
    offset: int = 0
    source: Source | None = None
    counts: Counter[str] = field(default_factory=Counter)
    stalls: Counter[str] = field(default_factory=Counter)

    @property
    def stall_cycles(self) -> int:
        return self.stalls.total()

    def add(self, other: "Line") -> None:
        self.counts.update(other.counts)
        self.stalls.update(other.stalls)


def instructions(kernel: KernelResult) -> list[Line]:
    code = kernel.document["code"]
    lines = [Line(str(text), int(offset)) for text, offset in zip(code["text"], code["offset"], strict=True)]
    for name in filter(code.__contains__, _COUNTS):
        for line, count in zip(lines, code[name], strict=True):
            line.counts[name] = int(count)
    for line in lines:
        if _LOAD.match(line.text):
            line.counts["load_sectors"] = line.counts["sectors"]
    for reason, column in code["stall_cycles"].items():
        for line, cycles in zip(lines, column, strict=True):
            if cycles:
                line.stalls[reason] = int(cycles)
    for line, file, number in zip(lines, code.get("file", ()), code.get("line", ()), strict=False):
        if number:
            line.source = str(code["files"][file]), int(number)
    return lines


def by_source(lines: Iterable[Line]) -> dict[Source, Line]:
    """In the order of the source."""
    sums: dict[Source, Line] = {}
    for line in lines:
        if line.source:
            sums.setdefault(line.source, Line(source=line.source)).add(line)
    return {source: sums[source] for source in sorted(sums)}


@functools.lru_cache(maxsize=64)
def _lines_of(path: Path, written_at: int) -> list[str]:
    """The time is part of the key, since a notebook outlives edits of its kernels."""
    return read_bytes(path).decode("utf-8-sig", "replace").split("\n")


def source_text(source: Source) -> str:
    path, number = Path(source[0]), source[1]
    try:
        if path.suffix not in _SOURCE_SUFFIXES or not path.is_file():
            return ""
        return "".join(_lines_of(path, path.stat().st_mtime_ns)[number - 1 : number]).strip()
    except (InputError, OSError, ValueError):
        return ""


def source_place(source: Source) -> str:
    return f"{Path(source[0]).name}:{source[1]}"


def source_label(source: Source, **attributes: str) -> Html:
    text = f"{source_place(source)}  {source_text(source)}".rstrip()
    return tag("a", text, class_="source", title=text, **attributes)
