"""Joins what a sweep's jobs wrote into one run for each input and configuration."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from warpglass.files import write_file
from warpglass.results import Document, Run, read_run, run_of
from warpglass.sweep.folder import SET_ASIDE, STATS_TABLE, TIDY_TABLE, Manifest, job_folder
from warpglass.sweep.job import RESULTS, Job, read_outcome
from warpglass.sweep.study import file_name


@dataclass
class Cell:
    input: str
    configuration: str
    run: Run
    # Of the jobs that wrote no results: the launch, if the job had just one, and the reason.
    missing: list[tuple[int | None, str]]

    @property
    def is_whole(self) -> bool:
        return not self.missing and not self.run.failures


def _add_totals(total: Document, part: Document) -> None:
    for key, value in part.items():
        total[key] = total.get(key, 0) + value


def _cell(folder: Path, manifest: Manifest, jobs: list[Job]) -> Cell:
    merged: Document = {"total": {}, "tags": {}, "kernels": [], "failures": [], "wall_times": []}
    host: Document = {"build": manifest.build, "cpu_seconds": 0, "peak_bytes": 0}
    hot_spots: Counter[str] = Counter()
    missing = []
    for job in jobs:
        outcome, results = read_outcome(job_folder(folder, job)), job_folder(folder, job) / RESULTS
        if not outcome or not results.exists():
            missing.append((job.kernel, outcome.error if outcome else "not run yet"))
            continue
        part = read_run(results).document
        for key in ("kernels", "failures", "wall_times"):
            merged[key] += [entry | ({} if job.kernel is None else {"index": job.kernel}) for entry in part[key]]
        _add_totals(merged["total"], part["total"])
        for layer, total in part["tags"].items():
            _add_totals(merged["tags"].setdefault(layer, {}), total)
        merged = part | merged
        host["cpu_seconds"] += outcome.cpu_seconds
        host["peak_bytes"] = max(host["peak_bytes"], outcome.peak_bytes)
        hot_spots.update(outcome.hot_spots)
    merged["failures"] += [{"name": "", "index": index, "error": why} for index, why in missing if index is not None]
    merged["host"] = host | {"hot_spots": {manifest.profile: dict(hot_spots)} if manifest.profile else {}}
    return Cell(jobs[0].input, jobs[0].configuration, run_of(merged), missing)


def cells(folder: Path, manifest: Manifest) -> Iterator[Cell]:
    """One at a time, since detailed results are large."""
    groups = defaultdict(list)
    for job in manifest.jobs:
        groups[job.input, job.configuration].append(job)
    return (_cell(folder, manifest, jobs) for jobs in groups.values())


def _run_file(folder: Path, configuration: str, input_name: str) -> Path:
    return folder / "results" / file_name(configuration) / f"{file_name(input_name)}.json"


def set_aside(folder: Path, manifest: Manifest) -> None:
    """The earlier results would mislead once the study has changed, but are all there is until the new ones are."""
    runs = {_run_file(folder, job.configuration, job.input) for job in manifest.jobs}
    for path in filter(Path.exists, (folder / TIDY_TABLE, folder / STATS_TABLE, *runs)):
        kept = folder / SET_ASIDE / path.relative_to(folder)
        kept.parent.mkdir(parents=True, exist_ok=True)
        path.replace(kept)
        if not any(path.parent.iterdir()):
            path.parent.rmdir()


def write_run(folder: Path, cell: Cell) -> None:
    """Also drops the bulky details, which no table needs."""
    if "parameters" not in cell.run.document:
        return
    path = _run_file(folder, cell.configuration, cell.input)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, json.dumps(cell.run.document))
    for kernel in cell.run.kernels:
        kernel.document.pop("code", None)
        kernel.document.pop("samples", None)
