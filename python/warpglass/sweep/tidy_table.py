"""A sweep as one table, a row for each launch on each configuration. It holds no wall times, so it is repeatable."""

from warpglass.report.limit import find_limit
from warpglass.results import Document, Kernel
from warpglass.sweep.collect import Cell
from warpglass.tables import csv_text

FORMAT = 1
_LAUNCH = ["launch", "kernel", "layer", "error", "limit", "cycles", "time_ns"]
_COUNTS = ["blocks", "warp_instructions", "thread_instructions"]


def _row(kernel: Kernel) -> Document:
    row = {"launch": kernel.index, "kernel": kernel.name, "layer": kernel.layer, "limit": find_limit(kernel).name}
    row |= {"cycles": kernel.cycles, "time_ns": round(kernel.nanoseconds, 1)}
    return row | {key: kernel.document[key] for key in _COUNTS} | dict(kernel.document["counters"])


def tidy_table(cells: list[Cell], settings: dict[str, dict[str, str]]) -> str:
    varied = list(dict.fromkeys(key for values in settings.values() for key in values))
    rows = []
    for cell in cells:
        launches = [_row(kernel) for kernel in cell.run.kernels]
        launches += [{"launch": x["index"], "kernel": x["name"], "error": x["error"]} for x in cell.run.failures]
        launches.sort(key=lambda row: row["launch"])
        launches += [{"error": reason} for launch, reason in cell.missing if launch is None]
        # A parameter that only another grid sets still had a value here.
        shared = {key: cell.run.parameters.get(key) for key in varied} | settings[cell.configuration]
        shared |= {"input": cell.input, "configuration": cell.configuration}
        rows += [shared | {"format": FORMAT} | launch for launch in launches]
    counters = dict.fromkeys(name for cell in cells for kernel in cell.run.kernels for name in kernel.counters)
    columns = ["input", "configuration", *varied, *_LAUNCH, *_COUNTS, *counters, "format"]
    return csv_text([columns, *([row.get(column) for column in columns] for row in rows)])
