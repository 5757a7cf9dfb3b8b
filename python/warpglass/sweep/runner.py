"""Runs what is left of a study, and writes its tables."""

import contextlib
import functools
import os
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from warpglass.errors import InputError
from warpglass.files import write_file
from warpglass.outputs import write_each
from warpglass.sweep import collect, hot_spots, slurm
from warpglass.sweep.folder import (
    PLOTS,
    SET_ASIDE,
    STATS_TABLE,
    TIDY_TABLE,
    TOTALS_TABLE,
    Manifest,
    earlier_manifest,
    locked,
    refuse_inputs_in_results,
    write_manifest,
)
from warpglass.sweep.job import Job, Outcome, Task, is_done, warnings_of
from warpglass.sweep.local import run_here
from warpglass.sweep.page import sweep_page
from warpglass.sweep.plan import plan
from warpglass.sweep.stats_table import Layout, stats_table
from warpglass.sweep.study import Study
from warpglass.sweep.tidy_table import tidy_table, totals_table
from warpglass.tables import printable

_SLURM_JOBS_AT_ONCE = 256


@dataclass(frozen=True)
class How:
    simulator: Path
    on_slurm: bool = False
    at_once: int | None = None
    profile: str = ""  # perf or heaptrack
    only_plans: bool = False


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def _announce(jobs: list[Job], total: int, earlier: Manifest) -> None:
    before = {job.label: job.digests for job in earlier.jobs}
    changes = Counter(
        what for job in jobs for what, digest in before.get(job.label, {}).items() if digest != job.digests.get(what)
    )
    reasons = "".join(f"; the {what} changed for {count}" for what, count in changes.items())
    _say(f"{total} jobs: {total - len(jobs)} already done, {len(jobs)} to run{reasons}")


def _follow(outcomes: Iterator[tuple[Task, Outcome]], jobs: dict[Path, Job]) -> None:
    started = time.monotonic()
    warned: set[str] = set()
    for count, (task, outcome) in enumerate(outcomes, 1):
        left = round((time.monotonic() - started) / count * (len(jobs) - count))
        estimate = f" (about {left // 60}:{left % 60:02} left)" if left >= 5 else ""
        verdict = f"FAILED: {outcome.error}" if outcome.error else "done"
        _say(f"[{count}/{len(jobs)}] {jobs[task.folder].label}: {verdict}{estimate}")
        for warning in (f"{jobs[task.folder].input}: {text}" for text in warnings_of(task.folder)):
            if warning not in warned:
                warned.add(warning)
                _say(f"warpglass: warning: {warning}")


def _write_tables(folder: Path, manifest: Manifest) -> list[collect.Cell]:
    cells: list[collect.Cell] = []

    def writers() -> Iterator[Callable[[], None]]:
        for cell in collect.cells(folder, manifest):
            cells.append(cell)
            yield functools.partial(collect.write_run, folder, cell)
        yield lambda: write_file(folder / STATS_TABLE, stats_table(cells, manifest.build, Layout()))
        yield lambda: write_file(folder / TOTALS_TABLE, totals_table(cells, manifest.settings))
        yield lambda: write_file(folder / PLOTS, sweep_page(cells, manifest.settings, folder.stem))
        # Last, since it says that the sweep finished.
        yield lambda: write_file(folder / TIDY_TABLE, tidy_table(cells, manifest.settings))

    write_each(writers())
    if all(cell.is_whole for cell in cells):
        shutil.rmtree(folder / SET_ASIDE, ignore_errors=True)
    return cells


@contextlib.contextmanager
def finished_jobs(study: Study, folder: Path, how: How) -> Iterator[Manifest]:
    """Runs those that are left, and keeps the folder locked while their results are read."""
    folder = folder.absolute()
    hot_spots.require(how.profile)
    if how.on_slurm:
        slurm.require_slurm(folder)
    refuse_inputs_in_results(folder, study.files)
    earlier = earlier_manifest(folder)
    manifest, tasks = plan(study, folder, how.simulator, earlier, how.profile)
    with locked(folder):
        jobs = {task.folder: job for task, job in zip(tasks, manifest.jobs, strict=True) if not is_done(task.folder)}
        left = [task for task in tasks if task.folder in jobs]
        if not how.on_slurm and slurm.in_queue(left):
            raise InputError(f"Slurm still has jobs of {folder}; add --slurm to wait for them, or cancel them")
        if not (how.only_plans and earlier.jobs):
            if manifest.jobs != earlier.jobs:
                collect.set_aside(folder, earlier)
            write_manifest(folder, manifest)
        _announce(list(jobs.values()), len(tasks), earlier)
        if how.only_plans:
            yield manifest
            return
        for plugin in study.plugins:
            plugin.write_copy(folder)
        if how.on_slurm:
            at_once = how.at_once or _SLURM_JOBS_AT_ONCE
            outcomes = slurm.run_on_slurm(left, folder / "slurm", study.slurm, study.threads, at_once)
        else:
            outcomes = run_here(left, how.at_once or max(1, len(os.sched_getaffinity(0)) // study.threads))
        with contextlib.closing(outcomes):
            _follow(outcomes, jobs)
        yield manifest


def run_sweep(study: Study, folder: Path, how: How) -> list[collect.Cell]:
    with finished_jobs(study, folder, how) as manifest:
        return [] if how.only_plans else _write_tables(folder.absolute(), manifest)
