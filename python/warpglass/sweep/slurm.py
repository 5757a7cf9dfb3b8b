"""Runs jobs on Slurm, as arrays. Their commands travel as data, so no user's text enters a job script."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Generator
from pathlib import Path

from warpglass.errors import InputError
from warpglass.files import read_log, read_text, write_file
from warpglass.sweep import job
from warpglass.sweep.job import Outcome, Task
from warpglass.tables import printable

_ID_FILE = "slurm_id"
_LARGEST_ARRAY = 1000  # Slurm's default limit
_QUEUE_SECONDS = 10


def require_slurm(folder: Path) -> None:
    for program in ("sbatch", "srun", "squeue"):
        if not shutil.which(program):
            raise InputError(f"--slurm needs Slurm's {program}, which is not on the PATH")
    if not str(folder).isprintable() or re.search(r"[%\\'\"]", str(folder)):
        raise InputError(f"Slurm cannot name log files in {printable(str(folder))}; name a plainer folder with -o")


def slurm_id(folder: Path) -> str:
    return read_text(folder / _ID_FILE) if (folder / _ID_FILE).exists() else ""


def queue() -> dict[str, str] | None:
    """The states of this user's jobs, or None if Slurm does not answer."""
    if not shutil.which("squeue"):
        return {}
    # A live job must not be hidden by its partition, by the user's default filters, or by a name that the site changed.
    command = ["squeue", "--all", "--noheader", "--array", f"--user={os.getuid()}", "--format=%i %T"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=environment)
    return dict(re.findall(r"(?m)^ *(\S+) +(\S+)", done.stdout)) if done.returncode == 0 else None


def in_queue(tasks: list[Task]) -> list[Task]:
    """Those that an earlier sweep left to Slurm, and that it still has."""
    submitted = [task for task in tasks if slurm_id(task.folder) and not job.read_outcome(task.folder)]
    states = queue() if submitted else {}
    if states is None:
        raise InputError("squeue gives no answer, so this sweep's earlier jobs may still be running; try again later")
    return [task for task in submitted if slurm_id(task.folder) in states]


def _submit(tasks: list[Task], logs: Path, options: dict[str, str], threads: int, at_once: int) -> None:
    import submitit  # a local run does without

    executor = submitit.SlurmExecutor(logs, max_num_timeout=0)
    executor.update_parameters(
        job_name="warpglass",
        time=int(options.get("minutes", 720)),
        cpus_per_task=threads,
        array_parallelism=at_once,
        signal_delay_s=10,
        wckey=None,
        **{"mem" if key == "memory" else key: value for key, value in options.items() if key != "minutes"},
    )
    for first in range(0, len(tasks), _LARGEST_ARRAY):
        array = tasks[first : first + _LARGEST_ARRAY]
        for task in array:
            job.clear(task.folder)
        try:
            submitted = executor.map_array(job.run_alone, array)
        except (submitit.core.utils.FailedJobError, submitit.core.utils.FailedSubmissionError) as error:
            raise InputError(f"Slurm refused the jobs: {str(error).strip()}") from error
        for task, entry in zip(array, submitted, strict=True):
            write_file(task.folder / _ID_FILE, entry.job_id)


def _lost(task: Task, logs: Path) -> Outcome:
    name = slurm_id(task.folder)
    lines = [line for log in logs.glob(f"{name}_*log.err") for line in read_log(log)]
    telling = [line for line in lines if "slurmstepd" in line] or lines
    reason = f"Slurm job {name} ended without results" + (f": {printable(telling[-1])}" if telling else "")
    return Outcome(reason).save(task.folder)


def run_on_slurm(
    tasks: list[Task], logs: Path, options: dict[str, str], threads: int, at_once: int
) -> Generator[tuple[Task, Outcome], None, None]:
    queued = {task.folder for task in in_queue(tasks)}
    _submit([task for task in tasks if task.folder not in queued], logs, options, threads, at_once)
    waiting = {task.folder: task for task in tasks}
    gone: set[Path] = set()
    while waiting:
        for _ in range(_QUEUE_SECONDS):
            for folder in list(waiting):
                if outcome := job.read_outcome(folder):
                    yield waiting.pop(folder), outcome
            time.sleep(1 if waiting else 0)
        states = queue() if waiting else None
        absent = {folder for folder in waiting if states is not None and slurm_id(folder) not in states}
        # A job is given up in its second round away: it may be on its way back, or a shared disk may show files late.
        for folder in gone & absent:
            task = waiting.pop(folder)
            yield task, job.read_outcome(folder) or _lost(task, logs)
        gone = absent
