"""A sweep as tables with a row for each launch, or for each run. They hold no wall times, so they are repeatable."""

from warpglass.report.limit import find_limit
from warpglass.report.wording import total_mark
from warpglass.result_parts import Document, KernelResult, Span
from warpglass.sweep.collect import Cell
from warpglass.tables import csv_text

FORMAT = 1
_LAUNCH = ["launch", "kernel", "layer", "error", "limit", "cycles", "time_ns"]
_COUNTS = ["blocks", "warp_instructions", "thread_instructions"]
_PLACE = ["start_ns", "stream", "operator"]
_TOTAL = ["complete", "failed", "time_ns", "kernels", "kernel_time_ns", "transfers", "transfer_time_ns", "left_out"]
_ENERGY = ["energy_j", "power_w"]

Settings = dict[str, dict[str, str]]


def _energy(span: Span) -> Document:
    figures = zip(_ENERGY, (span.energy_j, span.power_w), strict=True)
    return {column: float(f"{figure:.6g}") for column, figure in figures if figure is not None}


def _row(kernel: KernelResult) -> Document:
    row = {"launch": kernel.index, "kernel": kernel.name, "layer": kernel.tag, "limit": find_limit(kernel).name}
    row |= {"cycles": kernel.cycles, "time_ns": round(kernel.time_ns, 1)}
    row |= {"start_ns": round(kernel.start_ns, 1), "stream": kernel.stream, "operator": kernel.operator}
    return row | _energy(kernel) | {key: kernel.document[key] for key in _COUNTS} | dict(kernel.document["counters"])


def _varied(settings: Settings) -> list[str]:
    return list(dict.fromkeys(key for values in settings.values() for key in values))


def _shared(cell: Cell, varied: list[str], settings: Settings) -> Document:
    # A parameter that only another grid sets still had a value here.
    row: Document = {key: cell.run.parameters.get(key) for key in varied} | settings[cell.configuration]
    row |= {"input": cell.input, "configuration": cell.configuration}
    return row | {"complete": str(cell.is_whole).lower(), "format": FORMAT}


def _text(columns: list[str], rows: list[Document]) -> str:
    return csv_text([columns, *([row.get(column) for column in columns] for row in rows)])


def tidy_table(cells: list[Cell], settings: Settings) -> str:
    varied = _varied(settings)
    rows = []
    for cell in cells:
        launches = [_row(kernel) for kernel in cell.run.kernels]
        launches += [{"launch": x["index"], "kernel": x["name"], "error": x["error"]} for x in cell.run.failures]
        launches.sort(key=lambda row: row["launch"])
        launches += [{"error": reason} for launch, reason in cell.missing if launch is None]
        if cell.run.total.partial:
            launches.append({"error": total_mark(cell.run.total)})
        shared = _shared(cell, varied, settings)
        rows += [shared | launch for launch in launches]
    counters = dict.fromkeys(name for cell in cells for kernel in cell.run.kernels for name in kernel.counters)
    columns = ["input", "configuration", *varied, *_LAUNCH, *_COUNTS, *counters, *_PLACE, "complete", "format"]
    return _text([*columns, *_ENERGY], rows)


def _total_row(cell: Cell) -> Document:
    if "parameters" not in cell.run.document:
        return {}  # no job wrote results, and zeros would pass for a time
    total = cell.run.total
    row = _energy(total) | {name: round(cell.run.count(name)) for name in cell.run.policy_counters}
    return row | {
        "failed": total.failed,
        "unfinished": total.unfinished,
        "time_ns": round(total.time_ns, 1),
        "kernels": total.kernels,
        "kernel_time_ns": round(total.kernel_time_ns, 1),
        "transfers": total.transfers,
        "transfer_time_ns": round(total.transfer_time_ns, 1),
        "left_out": "; ".join(f"{count} {what}" for what, count in cell.run.left_out.items()),
    }


def totals_table(cells: list[Cell], settings: Settings) -> str:
    varied = _varied(settings)
    rows = [_shared(cell, varied, settings) | _total_row(cell) for cell in cells]
    counters = dict.fromkeys(name for cell in cells for name in cell.run.policy_counters)
    return _text(["input", "configuration", *varied, *_TOTAL, "unfinished", "format", *_ENERGY, *counters], rows)
