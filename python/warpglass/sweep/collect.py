"""Joins what a sweep's jobs wrote into one run for each input and configuration."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from warpglass.errors import InputError
from warpglass.files import write_file
from warpglass.report.wording import total_mark
from warpglass.result_parts import Document
from warpglass.results import Run, run_of
from warpglass.sweep.folder import RUNS, SET_ASIDE, TABLES, Manifest, job_folder
from warpglass.sweep.job import RESULTS, Job, Outcome, read_outcome
from warpglass.sweep.job_results import damage, read_job_results
from warpglass.sweep.joined_run import failed_launch, joined_run
from warpglass.sweep.study import file_name

NOT_RUN = "not run yet"


@dataclass
class Cell:
    input: str
    configuration: str
    run: Run
    # Of the jobs that wrote no usable results: the launch, if the job had just one, and the reason.
    missing: list[tuple[int | None, str]]

    @property
    def is_whole(self) -> bool:
        return not self.missing and self.run.total.complete

    @property
    def flaw(self) -> str:
        """The first reason why it is not whole."""
        reasons = [reason for _, reason in self.missing] + [str(failure["error"]) for failure in self.run.failures]
        reasons.sort(key=lambda reason: reason == NOT_RUN)
        return reasons[0].partition("\n")[0] if reasons else total_mark(self.run.total)

    def time_by_kernel(self) -> Counter[str]:
        """Whole nanoseconds, by short name."""
        times: Counter[str] = Counter()
        for kernel in self.run.kernels:
            times[kernel.short_name] += round(kernel.time_ns)
        return times


def _results_of(folder: Path) -> tuple[Outcome, Document] | str:
    """Or the reason why the job has none."""
    outcome = read_outcome(folder)
    if not outcome or not (folder / RESULTS).exists():
        return outcome.error if outcome else NOT_RUN
    try:
        return outcome, read_job_results(folder / RESULTS).document
    except (InputError, OSError) as error:
        return outcome.error or damage(error)


def _cell(folder: Path, manifest: Manifest, jobs: list[Job]) -> Cell:
    merged: Document = {"total": {"complete": False}, "kernels": [], "failures": [], "wall_times": []}
    launches: dict[int, Document] = {}
    host: Document = {"build": manifest.build, "cpu_seconds": 0, "peak_bytes": 0}
    hot_spots: Counter[str] = Counter()
    missing = []
    for job in jobs:
        found = _results_of(job_folder(folder, job))
        if isinstance(found, str):
            missing.append((job.kernel, found))
            if job.kernel is not None:
                launches[job.kernel] = failed_launch(found)
            continue
        outcome, document = found
        if job.kernel is None:
            merged = document
        else:
            launches[job.kernel] = document
        host["cpu_seconds"] += outcome.cpu_seconds
        host["peak_bytes"] = max(host["peak_bytes"], outcome.peak_bytes)
        hot_spots.update(outcome.hot_spots)
    if launches:
        merged = joined_run(launches)
    merged["host"] = host | {"hot_spots": {manifest.profile: dict(hot_spots)} if manifest.profile else {}}
    return Cell(jobs[0].input, jobs[0].configuration, run_of(merged), missing)


def cells(folder: Path, manifest: Manifest) -> Iterator[Cell]:
    """One at a time, since detailed results are large."""
    groups = defaultdict(list)
    for job in manifest.jobs:
        groups[job.input, job.configuration].append(job)
    return (_cell(folder, manifest, jobs) for jobs in groups.values())


def _run_file(folder: Path, configuration: str, input_name: str) -> Path:
    return folder / RUNS / file_name(configuration) / f"{file_name(input_name)}.json"


def set_aside(folder: Path, manifest: Manifest) -> None:
    """The earlier results would mislead once the study has changed, but are all there is until the new ones are."""
    runs = {_run_file(folder, job.configuration, job.input) for job in manifest.jobs}
    for path in filter(Path.exists, (*(folder / name for name in TABLES), *runs)):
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
