"""Whole runs side by side, and what their totals lack."""

from collections.abc import Callable

from warpglass.compare.pairing import Pairing
from warpglass.compare.table import Table
from warpglass.report.wording import change, total_mark
from warpglass.result_parts import Total
from warpglass.results import Run


def _sides(pairing: Pairing, holds: Callable[[Total], bool]) -> list[str]:
    return [side for at, side in enumerate("AB") if any(holds(runs[at].total) for runs in pairing.runs.values())]


def incomplete_sides(pairing: Pairing) -> list[str]:
    return _sides(pairing, lambda total: not total.complete)


def incomplete_warning(pairing: Pairing) -> str:
    causes = []
    if failed := _sides(pairing, lambda total: total.failed > 0 or not (total.complete or total.partial)):
        causes.append(f"launches failed in {' and '.join(failed)}")
    if partial := _sides(pairing, lambda total: total.partial):
        causes.append(f"launches were not run in the partial results of {' and '.join(partial)}")
    if not causes:
        return ""
    return (
        f"Incomplete: {'; '.join(causes)}. The totals lack their time, so no speed-up here is that of the whole work."
    )


def _remark(runs: tuple[Run, Run]) -> str:
    remarks = []
    for side, run in zip("AB", runs, strict=True):
        if not run.total.complete:
            remarks.append(f"{side} is {total_mark(run.total)}")
        if (interval := run.total.interval_ns) and interval[0] < interval[-1]:
            remarks.append(f"{side} is sampled: {interval[0] / 1e3:,.2f} to {interval[-1] / 1e3:,.2f} us")
        if run.is_back_to_back and not all(each.is_back_to_back for each in runs):
            remarks.append(f"{side} has only launches, back to back")
    return "; ".join(remarks)


def end_to_end_table(pairing: Pairing) -> Table:
    rows, factors = [], []
    for name, runs in pairing.runs.items():
        a, b = (run.total.time_ns for run in runs)
        if a > 0 and b > 0:
            factors.append(a / b)
            rows.append([name or "all", f"{a / 1e3:,.2f}", f"{b / 1e3:,.2f}", f"{a / b:.3f}x", _remark(runs)])
        elif not all(run.total.complete for run in runs):
            factors.append(1)
            rows.append([name or "all", f"{a / 1e3:,.2f}", f"{b / 1e3:,.2f}", "-", _remark(runs)])
    title = "End to end, with copies, gaps and overlap"
    return Table(title, ["run", "us A", "us B", "speed-up", ""], rows, factors=factors)


def _energy_row(label: str, a: float, b: float) -> list[str]:
    return [label, f"{1e3 * a:,.4f}", f"{1e3 * b:,.4f}", change(a, b)]


def energy_tables(pairing: Pairing) -> list[Table]:
    """Of the runs that have energy on both sides."""
    rows = []
    components: dict[str, list[float]] = {}
    for name, runs in pairing.runs.items():
        a, b = (run.total for run in runs)
        if a.energy_j is None or b.energy_j is None:
            continue
        watts = (f"{total.power_w or 0:,.0f}" for total in (a, b))
        rows.append([*_energy_row(name or "all", a.energy_j, b.energy_j), *watts, _remark(runs)])
        for side, run in enumerate(runs):
            for component, joules in run.total.energy.items():
                components.setdefault(run.component_title(component), [0, 0])[side] += joules
    moved = sorted(components.items(), key=lambda item: -abs(item[1][1] - item[1][0]))
    return [
        Table("Energy, idle power included", ["run", "mJ A", "mJ B", "change", "W A", "W B", ""], rows),
        Table(
            "Energy of the components that changed, summed over the runs",
            ["component", "mJ A", "mJ B", "change"],
            [_energy_row(title, a, b) for title, (a, b) in moved if a != b],
        ),
    ]


def left_out_table(pairing: Pairing) -> Table:
    rows = [
        [name or "all", what, *(f"{run.left_out.get(what, 0):,}" for run in runs)]
        for name, runs in pairing.runs.items()
        for what in runs[0].left_out | runs[1].left_out
    ]
    return Table("Left out of the totals", ["run", "what", "A", "B"], rows, text_columns=2)
