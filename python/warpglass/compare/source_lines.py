"""Where in a kernel two runs differ: by source line, or by instruction if the code is the same and has no lines."""

import difflib
from collections.abc import Iterator

from warpglass.compare.pairing import Pair
from warpglass.compare.table import Table
from warpglass.report.code import Line, by_source, instructions, source_place, source_text
from warpglass.report.distinct import grouped
from warpglass.report.wording import counted
from warpglass.result_parts import KernelResult, Source

_MOST_KERNELS, _MOST_LINES, _LONGEST_TEXT = 3, 10, 60
_COUNTS = {"executions": "executions", "excess_sectors": "excess sectors", "conflicts": "conflicts"}

Row = tuple[str, Line, Line]  # a label, then A and B


def _cycles(line: Line) -> int:
    """Those in which a warp waited at the line, or issued it."""
    return line.stall_cycles + line.counts["executions"]


def _matched(a: list[Source], b: list[Source]) -> Iterator[tuple[Source | None, Source | None]]:
    """As a diff does, since an edit moves the lines below it. Lines that were changed in place pair up too."""
    before, after = ([source_text(source) or source_place(source) for source in side] for side in (a, b))
    matcher = difflib.SequenceMatcher(None, before, after, autojunk=False)
    for _, a_start, a_end, b_start, b_end in matcher.get_opcodes():
        old, new = a[a_start:a_end], b[b_start:b_end]
        if len(old) == len(new):
            yield from zip(old, new, strict=True)
        else:
            yield from [*((source, None) for source in old), *((None, source) for source in new)]


def _label(a: Source | None, b: Source | None) -> str:
    places = [source_place(source) for source in (a, b) if source]
    only = "" if a and b else f" (only in {'A' if a else 'B'})"
    return f"{' -> '.join(dict.fromkeys(places))}{only}  {source_text(b or a or ('', 0))[:_LONGEST_TEXT]}".rstrip()


def _rows(a: list[Line], b: list[Line]) -> tuple[str, list[Row]]:
    """What a row is, and the rows."""
    old, new = by_source(a), by_source(b)
    if old and new:
        matches = _matched(list(old), list(new))
        return "source line", [(_label(x, y), old[x] if x else Line(), new[y] if y else Line()) for x, y in matches]
    sides = [grouped(lines, lambda line: f"{line.offset:04x}  {line.text[:_LONGEST_TEXT]}") for lines in (a, b)]
    if sides[0].keys() != sides[1].keys():
        return "", []
    rows = [(label, Line(), Line()) for label in sides[0]]
    for label, *sums in rows:
        for side, summed in zip(sides, sums, strict=True):
            for line in side[label]:
                summed.add(line)
    return "instruction", rows


def _table(pairs: list[Pair]) -> Table:
    def lines(kernels: Iterator[KernelResult]) -> list[Line]:
        return [line for kernel in kernels for line in instructions(kernel)]

    what, rows = _rows(lines(pair.a for pair in pairs), lines(pair.b for pair in pairs))
    changed = [(label, a, b) for label, a, b in rows if _cycles(a) != _cycles(b) or a.counts != b.counts]
    changed = sorted(changed, key=lambda row: -abs(_cycles(row[2]) - _cycles(row[1])))[:_MOST_LINES]

    counts = [name for name in _COUNTS if any(a.counts[name] != b.counts[name] for _, a, b in changed)]
    # Results of version 0.1 count no accesses, which is not the same as counting none.
    if not all("threads" in kernel.document["code"] for pair in pairs for kernel in (pair.a, pair.b)):
        counts = [name for name in counts if name == "executions"]
    cells = [
        [
            label,
            f"{_cycles(a):,}",
            f"{_cycles(b):,}",
            f"{_cycles(b) - _cycles(a):+,}",
            *(f"{a.counts[name]:,} -> {b.counts[name]:,}" for name in counts),
        ]
        for label, a, b in changed
    ]
    title = f"Warp cycles by {what} in {pairs[0].label}"
    title += f" and {counted(len(pairs) - 1, 'other launch')}" * (len(pairs) > 1)
    return Table(title, [what, "A", "B", "change", *(_COUNTS[name] for name in counts)], cells)


def source_tables(pairs: list[Pair]) -> list[Table]:
    """For the kernels whose time changed most, over their launches that have detail on both sides."""
    kernels = grouped(pairs, lambda pair: (pair.a.name, pair.b.name)).values()
    tables: list[Table] = []
    for group in sorted(kernels, key=lambda group: -abs(sum(x.a.time_ns - x.b.time_ns for x in group))):
        detailed = [pair for pair in group if pair.a.has_code and pair.b.has_code]
        if len(tables) < _MOST_KERNELS and any(pair.a.document["code"] != pair.b.document["code"] for pair in detailed):
            tables += [table for table in [_table(detailed)] if table.rows]
    return tables
