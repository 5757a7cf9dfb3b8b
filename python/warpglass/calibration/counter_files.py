"""Hardware counters on disk: the table that `measure` writes, or an export of Nsight Compute."""

import csv
import re
from pathlib import Path

from warpglass.calibration.launches import Launch
from warpglass.calibration.nsight_export import dimensions, gpu_in, is_export_header, read_export
from warpglass.calibration.nsight_metrics import in_model_terms, unit_scale
from warpglass.calibration.table import Table
from warpglass.errors import InputError
from warpglass.files import read_text, replacing
from warpglass.tables import as_text

FORMAT = 1


def _is_own_header(names: list[str]) -> bool:
    return "launch" in names and "cycles" in names


def parse_counters(text: str, path: Path, cold: bool) -> list[Launch]:
    """`cold` says how a file that does not record it was collected."""
    if path.suffix in (".ncu-rep", ".nsight-cuprof-report") or text.startswith("NVR\0"):
        raise InputError(f"{path} is a report of Nsight Compute; `ncu --import FILE --csv` prints its table")
    table = Table(
        text,
        path,
        lambda names: _is_own_header(names) or is_export_header(names),
        "`warpglass measure` (launch, cycles) or of Nsight Compute's CSV (Kernel Name or Function Name, and metrics)",
    )
    launches = _read_own(table, cold) if _is_own_header(table.columns) else read_export(table, cold)
    if not launches:
        raise InputError(f"{path} holds no launches")
    return launches


def read_counters(path: Path, cold: bool = True) -> list[Launch]:
    return parse_counters(read_text(path), path, cold)


def write_counters(path: Path, launches: list[Launch]) -> None:
    metrics = list(dict.fromkeys(name for launch in launches for name in launch.metrics))
    with replacing(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["launch", *metrics, "kernel", "grid", "block", "caches", "profiler_overhead", "cc", "format"])
        for launch in launches:
            writer.writerow(
                [
                    as_text(launch.label),
                    *(_plain(launch.metrics.get(name)) for name in metrics),
                    as_text(launch.kernel),
                    *("x".join(map(str, sizes)) for sizes in (launch.grid, launch.block)),
                    "cold" if launch.cold else "warm",
                    _plain(launch.profiler_overhead),
                    launch.gpu.capability,
                    FORMAT,
                ]
            )


def _plain(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".removesuffix(".00")


def _read_own(table: Table, cold: bool) -> list[Launch]:
    launches: dict[str, Launch] = {}
    for row in table.rows:
        if table.number(row, "format") not in (None, FORMAT):
            raise table.error(row, f"this version cannot read counter format {row.cells['format']}")
        label = re.fullmatch(r"'?(.+)/(\d{1,18})", row.cells["launch"])
        if not label:
            raise table.error(row, f"the launch '{row.cells['launch']}' is not of the form WORKLOAD/NUMBER")
        caches = row.cells.get("caches", "").lower()
        if caches not in ("", "cold", "warm"):
            raise table.error(row, f"caches must be cold or warm, not '{caches}'")
        values = {name: table.number(row, name) for name in table.columns if name == "cycles" or "__" in name}
        metrics = {name: x * unit_scale(table.units.get(name, "")) for name, x in values.items() if x is not None}
        launch = Launch(
            workload=label[1],
            number=int(label[2]),
            cold=caches == "cold" if caches else cold,
            metrics=in_model_terms(metrics),
            kernel=row.cells.get("kernel", "").removeprefix("'"),
            grid=dimensions(row.cells.get("grid", "")),
            block=dimensions(row.cells.get("block", "")),
            profiler_overhead=table.number(row, "profiler_overhead"),
            gpu=gpu_in(row.cells),
        )
        if launches.setdefault(launch.label, launch) is not launch:
            raise table.error(row, f"the launch {launch.label} appears twice")
    return sorted(launches.values(), key=lambda launch: (launch.workload, launch.number))
