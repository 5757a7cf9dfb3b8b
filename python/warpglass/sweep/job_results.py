"""Reads what a job wrote. A power cut may have damaged it, and an interrupted job leaves it partial."""

from pathlib import Path

from warpglass.errors import InputError, plain_message
from warpglass.report.limit import find_limit
from warpglass.report.wording import total_mark
from warpglass.result_parts import finite
from warpglass.results import Run, read_run, reading_results
from warpglass.tables import printable


def _check_what_tables_need(run: Run) -> None:
    """Raises as they would, while the job can still be done again."""
    document = run.document
    seconds = {entry["index"]: finite(entry["emulation_s"] + entry["model_s"]) for entry in document["wall_times"]}
    if document["total"]["kernels"] != len(run.kernels) or not document["parameters"].keys():
        raise ValueError("launches or parameters are missing")
    for total in (document["total"], *document.get("tags", {}).values(), *document.get("operators", {}).values()):
        finite(sum(value for key, value in total.items() if key not in ("time_interval_ns", "energy")))
    for failure in document["failures"]:
        if not (isinstance(failure["index"], int) and isinstance(failure["name"] + failure["error"], str)):
            raise ValueError("a failure has no index, name or reason")
    for kernel in run.kernels:
        counts = (kernel.document[key] for key in ("cycles", "blocks", "warp_instructions", "thread_instructions"))
        finite(sum(counts) + kernel.document["occupancy"]["achieved"] + seconds[kernel.index])
        finite(sum(kernel.document["counters"].values()) + kernel.parameter("chip.sm_clock"))
        find_limit(kernel)


def read_job_results(path: Path) -> Run:
    run = read_run(path)
    with reading_results(path):
        _check_what_tables_need(run)
    return run


def damage(error: Exception) -> str:
    return printable(f"its results are damaged: {plain_message(error)}")


def flaw_in(path: Path) -> str:
    """Why a job that wrote this file has to run again, or nothing."""
    try:
        total = read_job_results(path).total
    except (InputError, OSError) as error:
        return damage(error)
    return f"its results are {total_mark(total)}" if total.partial else ""
