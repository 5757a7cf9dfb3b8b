"""The top of a report: where the run's time goes."""

import re

from warpglass.markup import Html, bar, join, note, panel, scrolling, table, tag
from warpglass.report.advice import run_advice
from warpglass.report.distinct import DistinctKernel, grouped, time_of
from warpglass.report.limit import find_limit
from warpglass.report.links import Links
from warpglass.report.schedule import schedule
from warpglass.report.wording import BLUE, dimensions, duration, total_mark
from warpglass.result_parts import KernelResult, Total, ratio
from warpglass.results import Run

_MOST_ROWS = 200
_MOST_LAYERS = 40
_SHARED_TIME = (
    "In the total, work that overlaps shares its time equally, and a gap counts for the work that follows it."
)


def _rest(times: list[float]) -> Html:
    """Of the rows for which a table has no room."""
    rest = times[_MOST_ROWS:]
    return note(f"{len(rest):,} more take {duration(sum(rest))}; the JSON has each.") if rest else Html()


def _kernel_time_by(title: str, groups: dict[str, list[KernelResult]], links: Links) -> Html:
    names = sorted(groups, key=lambda name: -time_of(groups[name]))
    times = [time_of(groups[name]) for name in names]
    total = sum(times)
    rows = (
        [
            links.to(groups[name], name or f"(no {title})"),
            f"{len(groups[name]):,}",
            duration(time),
            f"{ratio(time, total):.1%}",
            bar((ratio(time, times[0]), BLUE)),
        ]
        for name, time in zip(names[:_MOST_ROWS], times, strict=False)
    )
    listed = table([title, "launches", "time", "of kernel time", ""], rows, "tnnnw" if title == "limit" else "ennnt")
    return panel(f"Time by {title}", scrolling(listed), _rest(times), wide=True)


def _operators(distinct: DistinctKernel) -> Html:
    if not (names := distinct.operators):
        return Html()
    return tag("div", names[0] + f" and {len(names) - 1:,} more" * (len(names) > 1), class_="note")


def _distinct_kernels(kernels: list[DistinctKernel], links: Links) -> Html:
    times = [distinct.nanoseconds for distinct in kernels]
    total = sum(times)
    rows = [
        [
            join([links.to(x.launches, x.example.short_name), _operators(x)]),
            dimensions(x.example.document["grid"]),
            find_limit(x.example).name,
            f"{len(x.launches):,}",
            duration(x.nanoseconds / len(x.launches)),
            duration(x.nanoseconds),
            f"{ratio(x.nanoseconds, total):.1%}",
            bar((ratio(x.nanoseconds, times[0]), BLUE)),
        ]
        for x in kernels[:_MOST_ROWS]
    ]
    header = ["kernel", "grid", "limited by", "launches", "each", "time", "share", ""]
    rule = note(
        "Launches are one distinct kernel if they have the same code and shape, and their work is within 10%. "
        "Shares are of the time in kernels."
    )
    listed = scrolling(table(header, rows, "ettnnnnt"))
    return panel("Time by distinct kernel", listed, _rest(times), rule, wide=True)


def _total_by(
    title: str, parts: dict[str, Total], groups: dict[str, list[KernelResult]], whole: Total, links: Links
) -> Html:
    ranked = sorted(parts.items(), key=lambda item: -item[1].time_ns)
    times = [part.time_ns for _, part in ranked]
    rows = (
        [
            links.to(groups.get(name, []), name or f"(no {title})"),
            f"{part.kernels:,}",
            duration(part.kernel_time_ns),
            duration(part.transfer_time_ns) if part.transfers else "",
            duration(part.time_ns),
            f"{ratio(part.time_ns, whole.time_ns):.1%}",
            total_mark(part),
            bar((ratio(part.time_ns, times[0]), BLUE)),
        ]
        for name, part in ranked[:_MOST_ROWS]
    )
    transfers = "in copies and memsets" if whole.transfers else ""
    listed = table([title, "launches", "in kernels", transfers, "of the total", "share", "", ""], rows, "ennnnntt")
    return panel(f"Time by {title}", scrolling(listed), _rest(times), note(_SHARED_TIME), wide=True)


def _kind_of(layer: str) -> str:
    """model.layers.7.mlp is a model.layers.*.mlp."""
    return re.sub(r"(?<![^.])\d+(?![^.])", "*", layer)


def _by_layer(run: Run, links: Links, is_excerpt: bool) -> Html:
    parts = {} if is_excerpt else run.totals_by("tags")
    is_folded = len(parts or {kernel.tag for kernel in run.kernels}) > _MOST_LAYERS
    name_of = _kind_of if is_folded else str
    groups = grouped(run.kernels, lambda kernel: name_of(kernel.tag))
    if parts:
        folded = {
            name: Total.of([parts[layer] for layer in layers]) for name, layers in grouped(parts, name_of).items()
        }
        return _total_by("layer", folded, groups, run.total, links)
    return _kernel_time_by("layer", groups, links) if any(groups) else Html()


def _by_operator(run: Run, links: Links, is_excerpt: bool) -> Html:
    groups = grouped(run.kernels, lambda kernel: kernel.operator)
    if not is_excerpt and (parts := run.totals_by("operators")):
        return _total_by("operator", parts, groups, run.total, links)
    return _kernel_time_by("operator", groups, links) if any(groups) else Html()


def overview(run: Run, distinct: list[DistinctKernel], links: Links, is_excerpt: bool) -> Html:
    """An excerpt has only some of the launches, which the run's totals do not describe."""
    kernels, transfers = run.kernels, [] if is_excerpt else run.transfers
    panels = [run_advice(run, distinct, links, is_excerpt)]
    if len(kernels) > 1:
        panels.append(_distinct_kernels(distinct, links))
    panels.append(_by_operator(run, links, is_excerpt))
    panels.append(_by_layer(run, links, is_excerpt))
    if len(distinct) > 1:
        panels.append(_kernel_time_by("limit", grouped(kernels, lambda kernel: find_limit(kernel).name), links))
    if len(kernels) > 1 or transfers:
        panels.append(schedule([*kernels, *transfers], links))
    return tag("div", *panels, class_="panels")
