"""Hardware counters on disk: the table that `measure` writes, and both layouts of `ncu --csv`."""

import csv
import re
from pathlib import Path

from warpglass.calibration.launches import Dimensions, Launch
from warpglass.calibration.table import Row, Table
from warpglass.errors import InputError
from warpglass.files import replacing
from warpglass.tables import as_text

FORMAT = 1
NCU_CYCLES = "gpc__cycles_elapsed.max"
_TIME_UNITS = {"ns": 1, "nsecond": 1, "us": 1e3, "usecond": 1e3, "ms": 1e6, "msecond": 1e6, "s": 1e9, "second": 1e9}
_PREFIXES = {"K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
# How the default page of Nsight Compute titles the metrics that have a twin in the model.
_TITLES = {
    "elapsed cycles": NCU_CYCLES,
    "duration": "gpu__time_duration.sum",
    "sm active cycles": "sm__cycles_active.avg",
    "executed instructions": "smsp__inst_executed.sum",
}


def read_counters(path: Path, cold: bool = True) -> list[Launch]:
    """`cold` says how a file that does not record it was collected."""
    table = Table(
        path,
        lambda names: {"launch", "cycles"} <= set(names) or {"id", "kernel_name"} <= set(names),
        "`warpglass measure` (launch, cycles) or `ncu --csv` (ID, Kernel Name)",
    )
    launches = _read_own(table, cold) if "launch" in table.columns else _read_export(table, cold)
    if not launches:
        raise InputError(f"{path} holds no launches")
    return launches


def write_counters(path: Path, launches: list[Launch]) -> None:
    metrics = list(dict.fromkeys(name for launch in launches for name in launch.metrics))
    with replacing(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["launch", *metrics, "kernel", "grid", "block", "caches", "profiler_overhead", "format"])
        for launch in launches:
            writer.writerow(
                [
                    as_text(launch.label),
                    *(_plain(launch.metrics.get(name)) for name in metrics),
                    as_text(launch.kernel),
                    *("x".join(map(str, sizes)) for sizes in (launch.grid, launch.block)),
                    "cold" if launch.cold else "warm",
                    _plain(launch.profiler_overhead),
                    FORMAT,
                ]
            )


def _plain(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".removesuffix(".00")


def _dimensions(text: str) -> Dimensions:
    return tuple(map(int, re.findall(r"\d+", text)))


def _read_own(table: Table, cold: bool) -> list[Launch]:
    launches: dict[str, Launch] = {}
    for row in table.rows:
        if table.number(row, "format") not in (None, FORMAT):
            raise table.error(row, f"this version cannot read counter format {row.cells['format']}")
        label = re.fullmatch(r"'?(.+)/(\d+)", row.cells["launch"])
        if not label:
            raise table.error(row, f"the launch '{row.cells['launch']}' is not of the form WORKLOAD/NUMBER")
        caches = row.cells.get("caches", "").lower()
        if caches not in ("", "cold", "warm"):
            raise table.error(row, f"caches must be cold or warm, not '{caches}'")
        values = {name: table.number(row, name) for name in table.columns if name == "cycles" or "__" in name}
        launch = Launch(
            workload=label[1],
            number=int(label[2]),
            cold=caches == "cold" if caches else cold,
            metrics={name: value for name, value in values.items() if value is not None},
            kernel=row.cells.get("kernel", "").removeprefix("'"),
            grid=_dimensions(row.cells.get("grid", "")),
            block=_dimensions(row.cells.get("block", "")),
            profiler_overhead=table.number(row, "profiler_overhead"),
        )
        if launches.setdefault(launch.label, launch) is not launch:
            raise table.error(row, f"the launch {launch.label} appears twice")
    return sorted(launches.values(), key=lambda launch: (launch.workload, launch.number))


def _read_export(table: Table, cold: bool) -> list[Launch]:
    """The default page has a row for each metric; `--page raw` has a column for each, and a first row of units."""
    launches: dict[int, Launch] = {}
    units: dict[str, str] = {}
    for row in table.rows:
        if not row.cells["id"] and not row.cells["kernel_name"]:
            units = row.cells
            continue
        identity = table.number(row, "id") if re.fullmatch(r"\d[\d.,'\s]*", row.cells["id"]) else None
        if identity is None or not identity.is_integer():
            continue  # the profiled program shares stdout with the table
        number = int(identity)
        shape = _dimensions(row.cells.get("grid_size", "")), _dimensions(row.cells.get("block_size", ""))
        launch = launches.setdefault(
            number, Launch(table.path.stem, number, cold, {}, row.cells["kernel_name"], *shape)
        )
        if launch.kernel != row.cells["kernel_name"]:
            raise table.error(row, f"ID {number} names two kernels; keep each export in a file of its own")
        if "metric_name" in row.cells:
            title = row.cells["metric_name"].lower()
            _take(launch, _TITLES.get(title, title), table, row, "metric_value", row.cells.get("metric_unit", ""))
        else:
            for column in table.columns:
                _take(launch, column, table, row, column, units.get(column, ""))
    return [launches[number] for number in sorted(launches)]


def _take(launch: Launch, metric: str, table: Table, row: Row, column: str, unit: str) -> None:
    is_count = re.fullmatch(r"\w+__\w+\.(sum|max|avg)", metric) or metric == "launch__shared_mem_config_size"
    if is_count and (value := table.number(row, column)) is not None:
        scale = _TIME_UNITS.get(unit) or _PREFIXES.get(unit[:1], 1)
        launch.metrics["cycles" if metric == NCU_CYCLES else metric] = value * scale
