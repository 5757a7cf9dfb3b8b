"""One run from the results of launches that were each simulated alone."""

from warpglass.result_parts import Document, launch_gap, ratio

_NOT_CHOSEN = "launches that --kernels does not choose"
_NOTE = "Each launch was simulated alone. The total has them one after another, with no overlap, copies or memsets."
_LISTS = ("kernels", "failures", "wall_times")
_PARTS = ("tags", "operators")


def _with_gap(part: Document, gap_ns: float) -> Document:
    """The total of one launch, and of the gap before it, in which the board idles."""
    total: Document = dict(part["total"])
    total.pop("time_interval_ns", None)  # a launch alone is its own sample
    if "idle" in total.get("energy", {}):
        idle = total["energy"]["idle"]
        joules = gap_ns * ratio(idle, total["time_ns"])
        total |= {"energy_j": total["energy_j"] + joules, "energy": total["energy"] | {"idle": idle + joules}}
    return total | {"time_ns": total.get("time_ns", 0) + gap_ns, "failed": len(part["failures"])}


def _add(sums: Document, added: Document) -> None:
    sums |= {key: sums.get(key, 0) + value for key, value in added.items()}


def _add_total(run: Document, part: Document, gap_ns: float) -> None:
    """`part` has one launch, and so one layer and one operator at most."""
    sums = [run["total"], *(run[key].setdefault(next(iter(part.get(key, {})), ""), {}) for key in _PARTS)]
    added = _with_gap(part, gap_ns)
    if components := added.pop("energy", None):
        _add(run["total"].setdefault("energy", {}), components)
    for total in sums:
        _add(total, added)
        total["complete"] = not total["failed"] and not total.get("unfinished")
        if "energy_j" in total:
            total["power_w"] = 1e9 * ratio(total["energy_j"], total["time_ns"])


def failed_launch(error: str) -> Document:
    """Stands in for the results that a job did not write."""
    total = dict.fromkeys(("kernels", "cycles", "kernel_time_ns"), 0)
    return {"total": total, "kernels": [], "failures": [{"name": "", "error": error}], "wall_times": []}


def joined_run(parts: dict[int, Document]) -> Document:
    """The parts are by the index of their launch, in order."""
    run: Document = {"total": {}} | {key: {} for key in _PARTS} | {key: [] for key in _LISTS}
    for index, part in parts.items():
        # A total of version 0.1 has its gap already.
        follows = run["kernels"] and part["kernels"] and "transfers" in part
        gap_ns = launch_gap(part, part["kernels"][0]) if follows else 0
        for kernel in part["kernels"]:
            kernel["start_ns"] = run["total"].get("time_ns", 0) + gap_ns
        for key in _LISTS:
            run[key] += [entry | {"index": index} for entry in part[key]]
        _add_total(run, part, gap_ns)
        run = part | run
    run |= {key: {} for key in _PARTS if list(run[key]) == [""]}
    left_out = dict(run.get("left_out", {}))
    # Each job counted the other jobs' launches as left out.
    if (unchosen := left_out.pop(_NOT_CHOSEN, 0) - (len(parts) - 1)) > 0:
        left_out[_NOT_CHOSEN] = unchosen
    return run | {"left_out": left_out, "notes": [*run.get("notes", []), _NOTE]}
