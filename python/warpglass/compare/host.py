"""What changed in the simulator itself: its speed, its memory and its hot spots."""

import statistics
from collections import Counter

from warpglass.compare.pairing import Pairing
from warpglass.compare.table import Table
from warpglass.result_parts import Document, KernelResult, ratio
from warpglass.results import Run
from warpglass.sweep.hot_spots import UNITS

_MOST_HOT_SPOTS = 15


def _host(run: Run) -> Document:
    return dict(run.document.get("host", {}))


def _rate(kernel: KernelResult, run: Run) -> float:
    times = (x for x in run.document.get("wall_times", ()) if x["index"] == kernel.index)
    return ratio(kernel.warp_instructions, sum(x["emulation_s"] + x["model_s"] for x in times))


def _rates(pairing: Pairing) -> Table:
    rates = [(pair.label, _rate(pair.a, pair.runs[0]), _rate(pair.b, pair.runs[1])) for pair in pairing.pairs]
    rows = [[label, f"{a / 1e6:.3f}", f"{b / 1e6:.3f}", f"{b / a:.2f}x"] for label, a, b in rates if a and b]
    factors = [b / a for _, a, b in rates if a and b]
    if len(factors) > 1:
        factors.append(statistics.geometric_mean(factors))
        rows.append(["geometric mean", "", "", f"{factors[-1]:.2f}x"])
    return Table(
        "Simulation rate, in million warp instructions a second", ["launch", "A", "B", "B/A"], rows, 1, factors
    )


def _costs(pairing: Pairing) -> Table:
    rows = [
        [
            name or "all",
            *(f"{_host(run)['cpu_seconds']:.2f}" for run in runs),
            *(f"{_host(run)['peak_bytes'] / 1e6:,.0f}" for run in runs),
        ]
        for name, runs in pairing.runs.items()
        if all(map(_host, runs))
    ]
    return Table("Host time and peak memory", ["run", "CPU s A", "CPU s B", "MB A", "MB B"], rows)


def hot_spot_tables(sides: dict[str, list[Run]]) -> list[Table]:
    tables = []
    for tool, unit in UNITS.items():
        costs: list[Counter[str]] = [Counter() for _ in sides]
        for cost, runs in zip(costs, sides.values(), strict=True):
            for run in runs:
                cost.update(_host(run).get("hot_spots", {}).get(tool, {}))
        hottest = sum(costs, Counter[str]()).most_common(_MOST_HOT_SPOTS)
        if rows := [[name, *(f"{cost[name]:.3f}" for cost in costs)] for name, _ in hottest]:
            tables.append(Table(f"Hot spots under {tool}, in {unit}, summed over the jobs", ["function", *sides], rows))
    return tables


def host_tables(pairing: Pairing, always: bool) -> list[Table]:
    """Rates are noise unless the builds differ."""
    builds = [[_host(run).get("build") for run in runs] for runs in pairing.runs.values()]
    tables = [_rates(pairing), _costs(pairing)] if always or any(a and b and a != b for a, b in builds) else []
    sides = {name: [runs[index] for runs in pairing.runs.values()] for index, name in enumerate("AB")}
    return [table for table in tables if table.rows] + hot_spot_tables(sides)
