"""The top of a report: where the run's time goes, and when each launch, copy and memset ran."""

from collections import defaultdict
from collections.abc import Callable

from warpglass.markup import Html, bar, note, panel, table, tag
from warpglass.report.limit import find_limit
from warpglass.report.wording import BLUE, ORANGE, duration, scaled, total_mark
from warpglass.results import Kernel, Run, Total, Transfer, ratio

_THINNEST_BAR = 0.002


def kernel_time(kernels: list[Kernel]) -> float:
    return sum(kernel.nanoseconds for kernel in kernels)


def _link(kernels: list[Kernel], text: str) -> str:
    """To the longest of the launches."""
    longest = max(kernels, key=lambda kernel: kernel.nanoseconds, default=None)
    return tag("a", text, href=f"#k{longest.index}") if longest else text


def _grouped(kernels: list[Kernel], key: Callable[[Kernel], str]) -> dict[str, list[Kernel]]:
    groups = defaultdict(list)
    for kernel in kernels:
        groups[key(kernel)].append(kernel)
    return groups


def _kernel_time_by(title: str, groups: list[tuple[str, list[Kernel]]], wide: bool = False) -> Html:
    times = [kernel_time(group) for _, group in groups]
    total, most = sum(times), max(times)
    rows = []
    for time, (label, group) in sorted(zip(times, groups, strict=True), key=lambda item: -item[0]):
        figures = [f"{len(group):,}", duration(time), f"{ratio(time, total):.1%}", bar((ratio(time, most), BLUE))]
        rows.append([_link(group, label), *figures])
    listed = table([title, "launches", "time", "share", ""], rows, "tnnnw")
    return panel(f"Time by {title}", tag("div", listed, class_="scroll"), wide=wide)


def _total_by(title: str, parts: dict[str, Total], groups: dict[str, list[Kernel]], whole: Total) -> Html:
    most = max(part.nanoseconds for part in parts.values())
    rows = (
        [
            _link(groups.get(name, []), name or f"(no {title})"),
            f"{part.kernels:,}",
            duration(part.kernel_nanoseconds),
            duration(part.transfer_nanoseconds) if part.transfers else "",
            duration(part.nanoseconds),
            f"{ratio(part.nanoseconds, whole.nanoseconds):.1%}",
            total_mark(part),
            bar((ratio(part.nanoseconds, most), BLUE)),
        ]
        for name, part in sorted(parts.items(), key=lambda item: -item[1].nanoseconds)
    )
    transfers = "in copies and memsets" if whole.transfers else ""
    listed = table([title, "launches", "in kernels", transfers, "of the total", "share", "", ""], rows, "tnnnnntw")
    rule = "In the total, work that overlaps shares its time equally, and a gap counts for the work that follows it."
    return panel(f"Time by {title}", tag("div", listed, class_="scroll"), note(rule), wide=True)


def _in_order(nodes: list[Kernel | Transfer]) -> Html:
    first = min(node.start_ns for node in nodes)
    span = max(node.end_ns for node in nodes) - first

    def row(node: Kernel | Transfer) -> list[str]:
        if isinstance(node, Kernel):
            index, name, limit, colour = str(node.index), _link([node], node.short_name), find_limit(node).name, BLUE
        else:
            index, name, limit, colour = "", f"{node.name}, {scaled(node.bytes, 'B')}", "", ORANGE
        before, width = ratio(node.start_ns - first, span), max(ratio(node.nanoseconds, span), _THINNEST_BAR)
        place = [str(node.stream), duration(node.start_ns), duration(node.nanoseconds)]
        return [index, name, node.layer, limit, *place, bar((before, "transparent"), (width, colour))]

    layer = "layer" if any(node.layer for node in nodes) else ""
    header = ["", "work", layer, "limited by", "stream", "start", "time", ""]
    listed = table(header, map(row, sorted(nodes, key=lambda node: node.start_ns)), "ntttnnnw")
    return panel("Work in order of start", tag("div", listed, class_="scroll"), wide=True)


def overview(run: Run, is_excerpt: bool) -> Html:
    """An excerpt has only some of the launches, which the run's totals do not describe."""
    kernels, panels = run.kernels, []
    if len(kernels) > 1:
        by_name = _grouped(kernels, lambda kernel: kernel.name).values()
        panels.append(_kernel_time_by("kernel", [(group[0].short_name, group) for group in by_name]))
        panels.append(_kernel_time_by("limit", [*_grouped(kernels, lambda kernel: find_limit(kernel).name).items()]))
    for title, key, groups in (
        ("operator", "operators", _grouped(kernels, lambda kernel: kernel.operator)),
        ("layer", "tags", _grouped(kernels, lambda kernel: kernel.layer)),
    ):
        if not is_excerpt and (parts := run.totals_by(key)):
            panels.append(_total_by(title, parts, groups, run.total))
        elif any(groups):
            labelled = [(name or f"(no {title})", group) for name, group in groups.items()]
            panels.append(_kernel_time_by(title, labelled, wide=True))
    transfers = [] if is_excerpt else run.transfers
    if len(kernels) > 1 or transfers:
        panels.append(_in_order([*kernels, *transfers]))
    return tag("div", *panels, class_="panels")
