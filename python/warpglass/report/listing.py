"""A kernel's SASS with executions and stall cycles, and the same by source line."""

import functools
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from warpglass.errors import InputError
from warpglass.files import read_text
from warpglass.markup import Html, bar, join, note, table, tag
from warpglass.report.wording import stall_colour
from warpglass.results import Kernel, ratio

_HOTTEST = 5
# A results file may come from anyone, so it cannot put just any file of this machine on a page.
_SOURCE_SUFFIXES = (".cu", ".cuh", ".h", ".hpp", ".cpp", ".cc", ".inl", ".py")


@dataclass
class Line:
    """An instruction, or all those of a source line."""

    text: str
    offset: int = 0
    executions: int = 0
    source: tuple[str, int] | None = None
    stalls: Counter[str] = field(default_factory=Counter)

    @property
    def stall_cycles(self) -> int:
        return self.stalls.total()


def instruction_count(kernel: Kernel) -> int:
    return len(kernel.document.get("code", {}).get("offset", ()))


def _instructions(kernel: Kernel) -> list[Line]:
    code = kernel.document["code"]
    columns = zip(code["text"], code["offset"], code["executions"], strict=True)
    lines = [Line(str(text), int(offset), int(executions)) for text, offset, executions in columns]
    for reason, column in code["stall_cycles"].items():
        for line, cycles in zip(lines, column, strict=True):
            if cycles:
                line.stalls[reason] = int(cycles)
    for line, file, number in zip(lines, code.get("file", ()), code.get("line", ()), strict=False):
        if number:
            line.source = str(code["files"][file]), int(number)
    return lines


@functools.cache
def _source_text(file: str) -> list[str]:
    path = Path(file)
    try:
        return read_text(path).split("\n") if path.suffix in _SOURCE_SUFFIXES and path.is_file() else []
    except (InputError, OSError, ValueError):
        return []


def _source(file: str, number: int) -> Html:
    text = "".join(_source_text(file)[number - 1 : number]).strip()
    return tag("span", f"{Path(file).name}:{number}  {text}".rstrip(), class_="source", title=file)


def _figures(line: Line, total: int, most: int) -> list[str]:
    reasons = line.stalls.most_common()
    pieces = bar(*((cycles / most, stall_colour(reason)) for reason, cycles in reasons))
    breakdown = ", ".join(f"{reason} {cycles:,}" for reason, cycles in reasons)
    return [
        f"{line.executions:,}",
        f"{line.stall_cycles:,}",
        f"{ratio(line.stall_cycles, total):.1%}",
        pieces,
        tag("span", reasons[0][0], title=breakdown) if reasons else "",
    ]


def _hottest(lines: list[Line], count: int) -> list[Line]:
    return sorted(lines, key=lambda line: -line.stall_cycles)[:count]


_FIGURES = ["executions", "stall cycles", "share", "", "mostly"]


def _by_source(lines: list[Line], total: int) -> Html:
    sums: dict[tuple[str, int], Line] = {}
    for line in lines:
        if line.source:
            summed = sums.setdefault(line.source, Line(_source(*line.source)))
            summed.executions += line.executions
            summed.stalls += line.stalls
    if not sums:
        return Html()
    hottest = _hottest(list(sums.values()), 2 * _HOTTEST)
    rows = ([line.text, *_figures(line, total, hottest[0].stall_cycles)] for line in hottest)
    return tag("div", table(["source line", *_FIGURES], rows, "tnnnwt"), class_="code")


def listing(kernel: Kernel, most_rows: int) -> Html:
    if not instruction_count(kernel):
        return note(kernel.why_no_detail)
    lines = _instructions(kernel)
    total = sum(line.stall_cycles for line in lines)
    kept = _hottest(lines, most_rows)
    figures = functools.partial(_figures, total=total, most=kept[0].stall_cycles)
    rows: list[list[str]] = []
    source = None
    for line in sorted(kept, key=lambda line: line.offset):
        if line.source and line.source != source:
            rows.append(["", _source(*line.source), *[""] * len(_FIGURES)])
        source = line.source
        address = tag("a", f"{line.offset:04x}", id=f"k{kernel.index}-{line.offset:x}")
        rows.append([address, line.text, *figures(line)])
    worst = (
        [tag("a", f"{line.offset:04x}", href=f"#k{kernel.index}-{line.offset:x}"), line.text, *figures(line)]
        for line in kept[:_HOTTEST]
    )
    remark = "A wait counts for the instruction that it holds up. Code that never ran is left out."
    if len(kept) < len(lines):
        remark += f" These are the {len(kept):,} of {len(lines):,} instructions that stall most;"
        remark += f" `warpglass report --kernels {kernel.index}` lists all."
    return join(
        [
            _by_source(lines, total),
            tag("div", table(["offset", "stalls most", *_FIGURES], worst, "ttnnnwt"), class_="code")
            if len(kept) > 2 * _HOTTEST
            else "",
            tag("div", table(["offset", "SASS", *_FIGURES], rows, "ttnnnwt"), class_="code scroll"),
            note(remark),
        ]
    )
