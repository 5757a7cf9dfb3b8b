"""Nsight Compute's CSV exports: the details and raw pages, summaries by kernel, and the tables of its window."""

import re
from dataclasses import dataclass, field

from warpglass.calibration.gpus import Gpu
from warpglass.calibration.launches import Dimensions, Launch, Summary
from warpglass.calibration.nsight_metrics import in_model_terms, metric_named, model_name, unit_scale
from warpglass.calibration.table import Row, Table, column_name
from warpglass.errors import InputError

_KERNEL_COLUMNS = ("kernel_name", "function_name", "demangled_name", "mangled_name")
_SUMMARY_KEY = ("process_id", "device", "grid_size", "block_size")
_GPU_NAMES = ("device_name", "device__attribute_display_name", "device")
_SM_COUNTS = ("#_sms", "launch__sm_count", "device__attribute_multiprocessor_count")
_CAPABILITY = "device__attribute_compute_capability_"


@dataclass
class _Result:
    """What the rows of one launch, or of one summary of launches, have said so far."""

    launch: Launch
    facts: dict[str, str]  # its first row, and the values of its rows that are no counts
    invocations: int | None
    counts: dict[str, float] = field(default_factory=dict)
    details: dict[str, float] = field(default_factory=dict)  # from charts and tables, whose labels say less
    extremes: dict[str, tuple[float, float]] = field(default_factory=dict)


def is_export_header(names: list[str]) -> bool:
    has_kernel = any(name in names for name in _KERNEL_COLUMNS)
    return has_kernel and any(name in ("id", "metric_name") or metric_named(name) for name in names)


def dimensions(text: str) -> Dimensions:
    return tuple(map(int, re.findall(r"\d{1,18}", text)))


def gpu_in(facts: dict[str, str]) -> Gpu:
    """`Device` holds a number in most versions, and a name in some."""
    name = next((facts[key] for key in _GPU_NAMES if re.search("[A-Za-z]{2}", facts.get(key, ""))), "")
    capability = facts.get("cc") or f"{facts.get(_CAPABILITY + 'major')}.{facts.get(_CAPABILITY + 'minor')}"
    match = re.fullmatch(r"(\d\d?)(?:[.,](\d)0*)?(?:[eE]\+?0+)?", capability)
    sms = next((sizes[0] for key in _SM_COUNTS if (sizes := dimensions(facts.get(key, "")))), 0)
    return Gpu(name, int(match[1]) * 10 + int(match[2] or 0) if match else 0, sms)


def _kernel(row: Row) -> str:
    return next((row.cells[column] for column in _KERNEL_COLUMNS if row.cells.get(column)), "")


def _whole_number(table: Table, row: Row, column: str) -> int | None:
    number = table.number(row, column) if re.fullmatch(r"\d[\d.,'\s]*", row.cells[column]) else None
    return int(number) if number is not None and number.is_integer() else None


def _identity(table: Table, row: Row, position: int) -> int | tuple[str, ...] | None:
    """The same for all rows of a result. None for other lines: the profiled program shares stdout with the table."""
    is_advice = "metric_name" in row.cells and not row.cells["metric_name"]
    if is_advice or not _kernel(row):
        return None
    if "id" in row.cells:
        return _whole_number(table, row, "id")
    if "invocations" in row.cells:
        is_row = _whole_number(table, row, "invocations")
        return (_kernel(row), *(row.cells.get(column, "") for column in _SUMMARY_KEY)) if is_row else None
    if "metric_name" in row.cells:
        raise table.error(row, "without an ID or an Invocations column, the rows of one launch cannot be told")
    return position


def _shape(text: str) -> Dimensions:
    """A single number may be the product of the three, so it says nothing."""
    return sizes if len(sizes := dimensions(text)) == 3 else ()


def _start(table: Table, row: Row, number: int, cold: bool) -> _Result:
    grid, block = (_shape(row.cells.get(column, "")) for column in ("grid_size", "block_size"))
    invocations = _whole_number(table, row, "invocations") if "invocations" in row.cells else None
    return _Result(Launch(table.path.stem, number, cold, {}, _kernel(row), grid, block), dict(row.cells), invocations)


def _take_metric_row(result: _Result, table: Table, row: Row) -> None:
    title, scale = row.cells["metric_name"], unit_scale(row.cells.get("metric_unit", ""))
    column = "metric_value" if "metric_value" in row.cells else "average"
    if not (metric := metric_named(title)):
        result.facts.setdefault(column_name(re.sub(r".*\((\w+)\)$", r"\1", title)), row.cells.get(column, ""))
    elif (value := table.number(row, column)) is not None:
        (result.details if row.cells.get("body_item_label") else result.counts).setdefault(metric, value * scale)
        low, high = table.number(row, "minimum"), table.number(row, "maximum")
        if low is not None and high is not None:
            result.extremes.setdefault(model_name(metric), (low, high))


def _results(table: Table, cold: bool) -> list[_Result]:
    """The details page and summaries have a row for each metric. The others have a column, with its unit."""
    results: dict[int | tuple[str, ...], _Result] = {}
    metrics = {column: metric for column in table.columns if (metric := metric_named(column))}
    units = table.units
    for position, row in enumerate(table.rows):
        if not row.cells.get("id") and not _kernel(row) and any(row.cells[column] for column in metrics):
            units = table.units | {column: unit for column, unit in row.cells.items() if unit}
        elif (identity := _identity(table, row, position)) is not None:
            if identity not in results:
                results[identity] = _start(table, row, identity if isinstance(identity, int) else len(results), cold)
            result = results[identity]
            if result.launch.kernel != _kernel(row):
                raise table.error(row, f"ID {identity} names two kernels; keep each export in a file of its own")
            if "metric_name" in row.cells:
                _take_metric_row(result, table, row)
            for column, metric in metrics.items():
                if (value := table.number(row, column)) is not None:
                    result.counts.setdefault(metric, value * unit_scale(units.get(column, "")))
    return list(results.values())


def _summary(result: _Result) -> Summary | None:
    if not result.invocations:
        return None
    low, high = result.extremes.get("cycles") or result.extremes.get("gpu__time_duration.sum") or (0, 0)
    return Summary(result.invocations, high / low - 1 if low > 0 else None)


def read_export(table: Table, cold: bool) -> list[Launch]:
    launches = []
    for result in _results(table, cold):
        launch = result.launch
        launch.metrics = in_model_terms(result.details | result.counts)
        launch.gpu, launch.summary = gpu_in(result.facts), _summary(result)
        launches.append(launch)
    if launches and not any(launch.metrics for launch in launches):
        raise InputError(f"{table.path} holds no count that the model has; export cycles, durations or `.sum` metrics")
    return sorted(launches, key=lambda launch: launch.number)
