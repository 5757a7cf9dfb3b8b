"""A report: the run's time by layer and by kernel, then a section for each launch."""

from collections import defaultdict
from collections.abc import Callable

from warpglass.markup import Html, bar, page, panel, table, tag
from warpglass.report.kernel_section import kernel_section
from warpglass.report.limit import find_limit
from warpglass.report.listing import instruction_count
from warpglass.report.wording import BLUE, counted, duration
from warpglass.results import Kernel, Run, ratio

# A browser takes seconds over more rows than this.
MOST_LISTED_INSTRUCTIONS = 20_000
_FEWEST_ROWS = 10


def _time(kernels: list[Kernel]) -> float:
    return sum(kernel.nanoseconds for kernel in kernels)


def _link(kernel: Kernel, text: str) -> Html:
    return tag("a", text, href=f"#k{kernel.index}")


def _time_by(title: str, kernels: list[Kernel], key: Callable[[Kernel], tuple[str, str]]) -> Html:
    """`key` gives what tells groups apart, and a label. A group leads to its longest launch."""
    groups = defaultdict(list)
    for kernel in kernels:
        groups[key(kernel)].append(kernel)
    total, most = _time(kernels), max(map(_time, groups.values()))
    rows = []
    for (_, label), group in sorted(groups.items(), key=lambda item: -_time(item[1])):
        longest, time = max(group, key=lambda kernel: kernel.nanoseconds), _time(group)
        figures = [f"{len(group):,}", duration(time), f"{ratio(time, total):.1%}", bar((ratio(time, most), BLUE))]
        rows.append([_link(longest, label), *figures])
    listed = table([title, "launches", "time", "share", ""], rows, "tnnnw")
    return panel(f"Time by {title}", tag("div", listed, class_="scroll"), wide=title == "layer")


def _launches(kernels: list[Kernel]) -> Html:
    most = max(kernel.nanoseconds for kernel in kernels)
    rows = (
        [
            str(kernel.index),
            _link(kernel, kernel.short_name),
            kernel.layer,
            find_limit(kernel).name,
            duration(kernel.nanoseconds),
            bar((ratio(kernel.nanoseconds, most), BLUE)),
        ]
        for kernel in kernels
    )
    layer = "layer" if any(kernel.layer for kernel in kernels) else ""
    listed = table(["", "kernel", layer, "limited by", "time", ""], rows, "ntttnw")
    return panel("Launches in order", tag("div", listed, class_="scroll"), wide=True)


def _overview(kernels: list[Kernel]) -> Html:
    panels = []
    if len(kernels) > 1:
        panels.append(_time_by("kernel", kernels, lambda kernel: (kernel.name, kernel.short_name)))
        panels.append(_time_by("limit", kernels, lambda kernel: ("", find_limit(kernel).name)))
    if any(kernel.layer for kernel in kernels):
        panels.append(_time_by("layer", kernels, lambda kernel: (kernel.layer, kernel.layer or "(no layer)")))
    if len(kernels) > 1:
        panels.append(_launches(kernels))
    return tag("div", *panels, class_="panels")


def _rows_allowed(kernels: list[Kernel]) -> dict[int, int]:
    """The launches that take longest get whole listings while rows are left."""
    allowed: dict[int, int] = {}
    spare = MOST_LISTED_INSTRUCTIONS - _FEWEST_ROWS * len(kernels)
    for kernel in sorted(kernels, key=lambda kernel: -kernel.nanoseconds):
        more = max(0, instruction_count(kernel) - _FEWEST_ROWS)
        more *= more <= spare or not allowed
        allowed[kernel.index] = _FEWEST_ROWS + more
        spare -= more
    return allowed


def run_page(run: Run, title: str) -> str:
    kernels = run.kernels
    gaps = sum(kernel.parameter("launch.gap") for kernel in kernels)
    summary = (
        f"{counted(len(kernels), 'launch')} simulated on {run.document['gpu']}"
        f"{', each with cold caches' if run.document.get('cold') else ''}: {duration(_time(kernels))} in kernels"
        f"{f', {duration(_time(kernels) + gaps)} back to back' if len(kernels) > 1 else ''}."
    )
    failures = (
        tag("p", f"[{failure['index']}] {failure['name']} failed: {failure['error']}", class_="failure")
        for failure in run.failures
    )
    allowed = _rows_allowed(kernels)
    sections = (kernel_section(kernel, allowed[kernel.index]) for kernel in kernels)
    return page(title, tag("p", summary), *failures, _overview(kernels), *sections)
