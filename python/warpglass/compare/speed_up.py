"""What changed on the simulated GPU."""

import statistics

from warpglass.compare.pairing import Pair, Pairing
from warpglass.compare.source_lines import source_tables
from warpglass.compare.table import Table
from warpglass.compare.totals import end_to_end_table, energy_tables, left_out_table
from warpglass.report.wording import change, counted
from warpglass.result_parts import ratio
from warpglass.results import Run

_MOST_COUNTERS = 12


def summary(pairing: Pairing) -> str:
    pairs = pairing.pairs
    if not pairs:
        return "The runs have no kernel in common, so only their totals are compared."
    text = f"Geometric mean speed-up of B over A: {statistics.geometric_mean(x.speed_up for x in pairs):.3f}x"
    if total := ratio(sum(x.a.time_ns for x in pairs), sum(x.b.time_ns for x in pairs)):
        text += f" (total time {total:.3f}x)"
    changed = sum(pair.a.cycles != pair.b.cycles for pair in pairs)
    return f"{text}. Cycles changed in {changed} of {counted(len(pairs), 'launch')}."


def _kernels(pairs: list[Pair]) -> Table:
    rows = [
        [
            pair.label,
            *(f"{kernel.cycles:,}" for kernel in (pair.a, pair.b)),
            *(f"{kernel.time_ns / 1e3:,.2f}" for kernel in (pair.a, pair.b)),
            f"{pair.speed_up:.3f}x",
        ]
        for pair in pairs
    ]
    header = ["launch", "cycles A", "cycles B", "us A", "us B", "speed-up"]
    return Table("Speed-up by kernel", header, rows, factors=[pair.speed_up for pair in pairs])


def _counters(pairs: list[Pair]) -> Table:
    sums: dict[str, tuple[float, float]] = {}
    for pair in pairs:
        for name in pair.a.counters.keys() & pair.b.counters.keys():
            a, b = sums.get(name, (0, 0))
            sums[name] = a + pair.a.counters[name], b + pair.b.counters[name]
    # A counter that is tiny beside the run's length may double and mean nothing.
    floor = sum(pair.a.cycles for pair in pairs)

    def movement(name: str) -> tuple[float, str]:
        return -abs(sums[name][1] - sums[name][0]) / (sum(sums[name]) + floor), name

    moved = sorted((name for name, (a, b) in sums.items() if a != b), key=movement)[:_MOST_COUNTERS]
    rows = [
        [name, f"{a:,.0f}", f"{b:,.0f}", change(a, b)]
        for name, (a, b) in zip(moved, map(sums.__getitem__, moved), strict=True)
    ]
    return Table("Counters that moved most, summed over the launches", ["counter", "A", "B", "change"], rows)


def _settings(run: Run) -> dict[str, str]:
    cold, mode = run.document.get("cold", False), run.document.get("launch_mode")
    options = {"--cold": str(cold).lower(), "--launch-mode": str(mode or "as captured")}
    return run.parameters | options | {"--sustained": str(bool(run.document.get("sustained"))).lower()}


def _parameters(pairing: Pairing) -> Table:
    rows: dict[tuple[str, str, str], None] = {}
    for runs in pairing.runs.values():
        a, b = map(_settings, runs)
        rows |= {(key, a[key], b[key]): None for key in a if key in b and a[key] != b[key]}
    return Table("Parameters that differ", ["parameter", "A", "B"], [list(row) for row in rows])


def speed_up_tables(pairing: Pairing, lists_unchanged: bool) -> list[Table]:
    listed = [pair for pair in pairing.pairs if lists_unchanged or pair.a.cycles != pair.b.cycles]
    unpaired = Table("Not paired, and in no figure by kernel", ["launch", "why"], pairing.unpaired, text_columns=2)
    totals = end_to_end_table(pairing), *energy_tables(pairing), left_out_table(pairing)
    tables = (
        _parameters(pairing),
        *totals,
        _kernels(listed),
        *source_tables(pairing.pairs),
        _counters(pairing.pairs),
        unpaired,
    )
    return [table for table in tables if table.rows]
