"""A kernel's source lines and SASS, with their stalls and their memory accesses."""

from warpglass.markup import Html, bar, note, panel, table_of_used_columns, tag
from warpglass.report.code import Line, by_source, instructions, source_label, source_place
from warpglass.report.links import source_anchor
from warpglass.report.wording import stall_colour
from warpglass.result_parts import KernelResult, ratio

_HOTTEST = 5
_STALLS = ["executions", "active lanes", "stall cycles", "share", "", "mostly"]
_ACCESSES = ["requests", "sectors a request", "excess sectors", "L1 hits", "wavefronts", "conflicts"]
_ACCESS_NOTE = (
    "A sector is 32 bytes of global or local memory, and excess ones are beyond what a coalesced access needs. "
    "A wavefront is a cycle of shared memory, and conflicts are those that bank conflicts add."
)


def _stall_figures(line: Line, total: int, most: int) -> list[str]:
    reasons, executions = line.stalls.most_common(), line.counts["executions"]
    breakdown = ", ".join(f"{reason} {cycles:,}" for reason, cycles in reasons)
    return [
        f"{executions:,}",
        f"{ratio(line.counts['threads'], executions):.3g}" if "threads" in line.counts else "",
        f"{line.stall_cycles:,}",
        f"{ratio(line.stall_cycles, total):.1%}",
        bar(*((cycles / most, stall_colour(reason)) for reason, cycles in reasons)),
        tag("span", reasons[0][0], title=breakdown) if reasons else "",
    ]


def _access_figures(line: Line) -> list[str]:
    counts = line.counts

    def waste(part: str, whole: str) -> str:
        if not counts[part]:
            return "0" if counts[whole] else ""
        return tag("b", f"{counts[part]:,} ({ratio(counts[part], counts[whole]):.0%})", class_="bad")

    return [
        f"{counts['requests']:,}" if counts["requests"] else "",
        f"{counts['sectors'] / counts['requests']:.3g}" if counts["sectors"] and counts["requests"] else "",
        waste("excess_sectors", "sectors"),
        f"{counts['l1_hit_sectors'] / counts['load_sectors']:.0%}" if counts["load_sectors"] else "",
        f"{counts['wavefronts']:,}" if counts["wavefronts"] else "",
        waste("conflicts", "wavefronts"),
    ]


def _hottest(lines: list[Line], count: int) -> list[Line]:
    return sorted(lines, key=lambda line: -line.stall_cycles)[:count]


def _code_table(header: list[str], rows: list[list[str]], kinds: str) -> Html:
    return tag("div", table_of_used_columns(header, rows, kinds), class_="code scroll")


def _source_lines(kernel: KernelResult, lines: list[Line], most_rows: int) -> Html:
    sums = by_source(lines)
    if not sums:
        return Html()
    hottest = _hottest(list(sums.values()), most_rows)
    kept = {line.source for line in hottest} | {advice.source for advice in kernel.advice}
    total, most = sum(line.stall_cycles for line in lines), hottest[0].stall_cycles
    rows = [
        [source_label(source, id=source_anchor(kernel, source)), *_stall_figures(line, total, most)]
        for source, line in sums.items()
        if source in kept
    ]
    remark = "Stall cycles show where warps wait, which need not be the line to change; `sim --advise` finds that."
    if len(rows) < len(sums):
        remark += f" These are the {len(rows):,} of {len(sums):,} lines that stall most, or have advice."
    return panel("Source lines", _code_table(["source line", *_STALLS], rows, "ennnntt"), note(remark), wide=True)


def _most_wasteful(lines: list[Line], count: int) -> list[Line]:
    def cost(line: Line) -> tuple[int, int]:
        counts = line.counts
        return counts["excess_sectors"] + counts["conflicts"], counts["sectors"] + counts["wavefronts"]

    return sorted((line for line in lines if cost(line)[1]), key=cost, reverse=True)[:count]


def _accesses(lines: list[Line], most_rows: int) -> Html:
    every = _most_wasteful(lines, len(lines))
    if not every:
        return Html()
    summed = _most_wasteful(list(by_source(lines).values()), most_rows)
    by_line = [[source_label(x.source), *_access_figures(x)] for x in summed if x.source]
    by_instruction = [
        [f"{x.offset:04x}", x.text, source_place(x.source) if x.source else "", *_access_figures(x)]
        for x in every[:most_rows]
    ]
    remark = f" These are the {most_rows:,} of {len(every):,} instructions that waste or move most."
    return panel(
        "Memory accesses",
        _code_table(["source line", *_ACCESSES], by_line, "e" + "n" * len(_ACCESSES)) if by_line else "",
        _code_table(["offset", "SASS", "line", *_ACCESSES], by_instruction, "tet" + "n" * len(_ACCESSES)),
        note(_ACCESS_NOTE + remark * (len(every) > most_rows)),
        wide=True,
    )


def _sass(kernel: KernelResult, lines: list[Line], most_rows: int) -> Html:
    kept = _hottest(lines, most_rows)
    advised = {advice.offset for advice in kernel.advice} - {line.offset for line in kept}
    kept += [line for line in lines if line.offset in advised]
    total, most = sum(line.stall_cycles for line in lines), kept[0].stall_cycles
    rows: list[list[str]] = []
    source = None
    for line in sorted(kept, key=lambda line: line.offset):
        if line.source and line.source != source:
            rows.append(["", source_label(line.source), *[""] * len(_STALLS)])
        source = line.source
        address = tag("a", f"{line.offset:04x}", id=f"k{kernel.index}-{line.offset:x}")
        rows.append([address, line.text, *_stall_figures(line, total, most)])
    worst = [
        [tag("a", f"{x.offset:04x}", href=f"#k{kernel.index}-{x.offset:x}"), x.text, *_stall_figures(x, total, most)]
        for x in kept[:_HOTTEST]
    ]
    remark = "A wait counts for the instruction that it holds up. Code that never ran is left out."
    if len(kept) < len(lines):
        remark += f" These are the {len(kept):,} of {len(lines):,} instructions that stall most"
        remark += ", or have advice;" if advised else ";"
        remark += f" `warpglass report --kernels {kernel.index}` lists all."
    return panel(
        "Instructions",
        _code_table(["offset", "stalls most", *_STALLS], worst, "tennnntt") if len(kept) > 2 * _HOTTEST else "",
        _code_table(["offset", "SASS", *_STALLS], rows, "tennnntt"),
        note(remark),
        wide=True,
    )


def code_panels(kernel: KernelResult, most_rows: int) -> tuple[list[Html], Html]:
    """What a kernel's author reads first, and then the SASS. No table has more than about `most_rows` rows."""
    if not kernel.has_code:
        return [], panel("Instructions", note(kernel.why_no_detail), wide=True)
    lines = instructions(kernel)
    return [_source_lines(kernel, lines, most_rows), _accesses(lines, most_rows)], _sass(kernel, lines, most_rows)
