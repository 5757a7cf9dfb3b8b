"""A sweep's page: for each input, plots against each parameter, and every run with its state."""

from collections import Counter
from collections.abc import Callable

from warpglass.markup import Html, bar, key, note, page, panel, scrolling, table_of_used_columns, tag
from warpglass.report.distinct import grouped
from warpglass.report.wording import GREY, PALETTE, counted, duration, energy, power, scaled
from warpglass.result_parts import Total, ratio
from warpglass.sweep.collect import NOT_RUN, Cell
from warpglass.sweep.line_plot import Series, line_plot
from warpglass.sweep.tidy_table import Settings

_MOST_RUNS = 200
_MOST_FAILURES = 10
_COLOURED_KERNELS = 6
_FIGURES: list[tuple[str, Callable[[Total], float | None], Callable[[float], str]]] = [
    ("Time", lambda total: total.time_ns, duration),
    ("Energy", lambda total: total.energy_j, energy),
]

Point = dict[str, str]  # the values of the parameters that vary


def _has_failed(cell: Cell) -> bool:
    return not cell.is_whole and cell.flaw != NOT_RUN


def _points(cells: list[Cell], settings: Settings) -> list[Point]:
    """A parameter that only another grid sets has the GPU's own value, which any finished run like it knows."""
    given = [settings[cell.configuration] for cell in cells]
    names = dict.fromkeys(name for values in given for name in values)
    own: dict[tuple[str, str], str] = {}
    for cell, values in zip(cells, given, strict=True):
        known = cell.run.parameters
        own |= {(values["gpu"], name): known[name] for name in names if name in known and name not in values}
    points = [{name: x.get(name) or own.get((x["gpu"], name), "default") for name in names} for x in given]
    varied = [name for name in names if len({point[name] for point in points}) > 1]
    return [{name: point[name] for name in varied} for point in points]


def _counts(counter: str, line: dict[str, Cell]) -> Series:
    """Of the runs whose policies have that counter."""
    return {
        value: cell.run.count(counter)
        for value, cell in line.items()
        if cell.is_whole and counter in cell.run.policy_counters
    }


def _plots(cells: list[Cell], points: list[Point], parameter: str) -> list[Html]:
    by_others: dict[str, dict[str, Cell]] = {}
    for cell, point in zip(cells, points, strict=True):
        if cell.is_whole or _has_failed(cell):
            others = ", ".join(f"{name}={value}" for name, value in point.items() if name != parameter)
            by_others.setdefault(others, {})[point[parameter]] = cell
    names = [name for name, line in by_others.items() if len(line) > 1]
    remark = Html()
    if len(names) > len(PALETTE):
        remark = note(f"These are {len(PALETTE)} of {len(names):,} lines, evenly chosen; totals.csv has all.")
        names = [names[at * (len(names) - 1) // (len(PALETTE) - 1)] for at in range(len(PALETTE))]
    panels = []
    for title, figure_of, wording in _FIGURES:
        lines: dict[str, Series] = {
            name: {value: figure_of(x.run.total) if x.is_whole else None for value, x in by_others[name].items()}
            for name in names
        }
        if any(figure for line in lines.values() for figure in line.values()):
            panels.append(panel(f"{title} against {parameter}", line_plot(parameter, lines, wording), remark))
    for counter in dict.fromkeys(name for cell in cells for name in cell.run.policy_counters):
        lines = {name: _counts(counter, by_others[name]) for name in names}
        if lines := {name: line for name, line in lines.items() if len(line) > 1}:
            plot = line_plot(parameter, lines, lambda count: scaled(count, ""))
            panels.append(panel(f"{counter} against {parameter}", plot, remark))
    return panels


def _runs(cells: list[Cell], points: list[Point]) -> Html:
    # If not all fit, none that failed makes way for one that is whole.
    kept = sorted(sorted(range(len(cells)), key=lambda at: not _has_failed(cells[at]))[:_MOST_RUNS])
    times = {at: cells[at].time_by_kernel() for at in kept if cells[at].is_whole}
    longest = [name for name, _ in sum(times.values(), Counter[str]()).most_common(_COLOURED_KERNELS)]
    most = max((max(cells[at].run.total.time_ns, kernels.total()) for at, kernels in times.items()), default=0)
    first = cells[min(times)].run.total.time_ns if times else 0

    def figures(at: int) -> list[str]:
        cell, total = cells[at], cells[at].run.total
        if not cell.is_whole:
            state = tag("b", f"failed: {cell.flaw}", class_="bad") if _has_failed(cell) else NOT_RUN
            return [*[""] * 5, state]
        pieces = [(ratio(times[at][name], most), colour) for name, colour in zip(longest, PALETTE, strict=False)]
        rest = max(0.0, ratio(total.time_ns, most) - sum(share for share, _ in pieces))
        return [
            duration(total.time_ns),
            f"±{total.sampling_error:.1%}" if total.sampling_error else "",
            f"{ratio(first, total.time_ns):.3f}×",
            energy(total.energy_j),
            power(total.power_w),
            tag("div", bar(*pieces, (rest, GREY)), class_="full"),
        ]

    names = list(points[0]) or ["configuration"]
    rows = [[*(points[at].values() or [cells[at].configuration]), *figures(at)] for at in kept]
    header = [*names, "time", "sampling", "speed-up", "energy", "power", "time by kernel"]
    remark = "Speed-ups are over the first run that is whole."
    if len(kept) < len(cells):
        remark += f" These are {len(kept):,} of {len(cells):,} runs; totals.csv has all."
    keys = [key(colour, name) for name, colour in zip(longest, PALETTE, strict=False)]
    listed = scrolling(table_of_used_columns(header, rows, "t" * len(names) + "nnnnne"))
    return panel("Runs", listed, *keys, key(GREY, "other kernels, gaps and copies"), note(remark), wide=True)


def _input_section(name: str, cells: list[Cell], settings: Settings) -> Html:
    points = _points(cells, settings)
    panels = [plot for parameter in points[0] for plot in _plots(cells, points, parameter)]
    fixed = [f"{key}={value}" for key, value in settings[cells[0].configuration].items() if key not in points[0]]
    left_out = {what: count for cell in cells for what, count in cell.run.left_out.items()}
    lacks = "; ".join(f"{count:,} {what}" for what, count in left_out.items())
    return tag(
        "section",
        tag("h2", name),
        note(f"Every run has {', '.join(fixed)}.") if fixed else "",
        note(f"Left out of the totals: {lacks}.") if lacks else "",
        tag("div", *panels, _runs(cells, points), class_="panels"),
    )


def _failures(failed: list[Cell]) -> list[str]:
    """A line for each input and reason."""
    lines = []
    for (name, reason), cells in grouped(failed, lambda cell: (cell.input, cell.flaw)).items():
        others = f" and {counted(len(cells) - 1, 'other')}" * (len(cells) > 1)
        lines.append(f"{name} failed on {cells[0].configuration}{others}: {reason}")
    return lines if len(lines) <= _MOST_FAILURES else [*lines[:_MOST_FAILURES], "`warpglass status` lists the rest."]


def sweep_page(cells: list[Cell], settings: Settings, title: str) -> str:
    failed = list(filter(_has_failed, cells))
    waiting = sum(not cell.is_whole for cell in cells) - len(failed)
    inputs = grouped(cells, lambda cell: cell.input)
    summary = f"{counted(len(cells), 'run')} of {counted(len(inputs), 'input')}"
    summary += f"; {len(failed):,} failed" * bool(failed) + f"; {waiting:,} {NOT_RUN}" * bool(waiting)
    failures = _failures(failed)
    return page(
        title,
        tag("p", f"{summary}. A time is GPU time from start to end, with copies and gaps."),
        tag("p", "\n".join(failures), class_="failure") if failures else "",
        *(_input_section(name, group, settings) for name, group in inputs.items()),
    )
