"""One simulation of a sweep. It runs in a folder of its own, and is over once that holds outcome.json."""

import ctypes
import fcntl
import json
import os
import signal
import subprocess
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from warpglass.errors import InputError
from warpglass.files import read_log, write_file
from warpglass.json_text import read_json
from warpglass.result_parts import finite, numbers
from warpglass.results import MALFORMED
from warpglass.sweep import hot_spots
from warpglass.sweep.fingerprints import stamp
from warpglass.sweep.job_results import flaw_in
from warpglass.tables import printable

RESULTS, OUTPUT, ERRORS, OUTCOME = "results.json", "stdout.txt", "stderr.txt", "outcome.json"
_SET_PARENT_DEATH_SIGNAL = 1
_WARNING = "warpglass: warning: "
# Slurm's signals before it ends or requeues a job, as statuses of a process and of a wrapper around one.
_STOPPED_BY_SLURM = {status for number in (signal.SIGTERM, signal.SIGUSR2) for status in (-number, 128 + number)}


@dataclass
class Job:
    input: str
    configuration: str
    kernel: int | None  # None: the whole input
    folder: str  # named after all that decides the results
    digests: dict[str, str]  # of the input, the settings and the simulator
    paths: dict[str, str]  # what the input and the simulator were read from

    @property
    def label(self) -> str:
        return f"{self.input}{'' if self.kernel is None else f' [{self.kernel}]'} on {self.configuration}"


@dataclass
class Task:
    """All that another machine needs to run a job."""

    folder: Path
    command: list[str]
    files: dict[str, str]
    stamps: dict[str, str]  # by path, as they were when the job was planned
    profile: str = ""


@dataclass
class Outcome:
    error: str = ""
    cpu_seconds: float = 0
    peak_bytes: int = 0
    hot_spots: dict[str, float] = field(default_factory=dict)

    def save(self, folder: Path) -> "Outcome":
        write_file(folder / OUTCOME, json.dumps(asdict(self)))
        return self


def read_outcome(folder: Path) -> Outcome | None:
    try:
        fields = Outcome(**read_json(folder / OUTCOME))
        cpu_seconds, peak_bytes = finite(fields.cpu_seconds), int(finite(fields.peak_bytes))
        outcome = Outcome(str(fields.error), cpu_seconds, peak_bytes, numbers(fields.hot_spots))
    except (FileNotFoundError, InputError, *MALFORMED):
        return None
    return outcome if outcome.error or (folder / RESULTS).exists() else None


def is_done(folder: Path) -> bool:
    outcome = read_outcome(folder)
    return outcome is not None and not outcome.error and not flaw_in(folder / RESULTS)


def is_running(folder: Path) -> bool:
    """A job's process holds a lock on its output for as long as it lives."""
    try:
        with (folder / OUTPUT).open("rb") as output:
            fcntl.flock(output, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def clear(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in (OUTCOME, RESULTS, OUTPUT, ERRORS):
        (folder / name).unlink(missing_ok=True)


def start(task: Task) -> subprocess.Popen[bytes]:
    for name, text in task.files.items():
        write_file(task.folder / name, text)
    prctl = ctypes.CDLL(None).prctl
    with (task.folder / OUTPUT).open("wb") as output, (task.folder / ERRORS).open("wb") as errors:
        fcntl.flock(output, fcntl.LOCK_EX)
        return subprocess.Popen(
            hot_spots.under_profiler(task.profile, task.command),
            cwd=task.folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            # A sweep that is killed takes its jobs along.
            preexec_fn=lambda: prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGTERM),
        )


def wait_for_one(processes: list[subprocess.Popen[bytes]]) -> tuple[subprocess.Popen[bytes], Outcome]:
    """Gives the process that ends first, and what it used."""
    while True:
        for process in processes:
            pid, status, usage = os.wait4(process.pid, 0 if len(processes) == 1 else os.WNOHANG)
            if pid:
                process.returncode = os.waitstatus_to_exitcode(status)
                return process, Outcome(cpu_seconds=usage.ru_utime + usage.ru_stime, peak_bytes=usage.ru_maxrss * 1024)
        time.sleep(0.01)


def _reason(folder: Path, status: int) -> str:
    if status < 0:
        hint = ", perhaps for lack of memory" if -status == signal.SIGKILL else ""
        return f"ended by signal {-status} ({signal.strsignal(-status)}){hint}"
    lines = read_log(folder / ERRORS)
    ours = [line for line in lines if line.startswith(("warpglass: ", "GPGPU-Sim ** ")) and "warning: " not in line]
    line = (ours or lines[-1:] or [f"exit status {status} and no results"])[0]
    return printable(line.removeprefix("warpglass: "))


def warnings_of(folder: Path) -> list[str]:
    if not (folder / ERRORS).is_file():
        return []
    return [line.partition(_WARNING)[2] for line in read_log(folder / ERRORS) if _WARNING in line]


def finish(task: Task, status: int, outcome: Outcome) -> Outcome:
    if status != 0 or not (task.folder / RESULTS).exists():
        outcome.error = _reason(task.folder, status)
    elif changed := [path for path, planned in task.stamps.items() if stamp(Path(path)) != planned]:
        (task.folder / RESULTS).unlink()
        outcome.error = f"{changed[0]} changed during the sweep"
    elif flaw := flaw_in(task.folder / RESULTS):
        outcome.error = flaw
    elif task.profile:
        try:
            outcome.hot_spots = hot_spots.read(task.profile, task.folder)
        except subprocess.CalledProcessError as error:
            outcome.error = printable(f"{error.cmd[0]} failed: {error.stderr.strip()[-200:]}")
    return outcome.save(task.folder)


def run_alone(task: Task) -> None:
    """On Slurm. A job that was stopped saves no outcome, since only the queue tells whether it will run again."""
    stops: list[int] = []
    earlier_handler = signal.signal(signal.SIGTERM, lambda number, _: stops.append(number))
    try:
        clear(task.folder)  # of what an attempt left that was preempted
        process, outcome = wait_for_one([start(task)])
    except (InputError, OSError) as error:
        Outcome(str(error)).save(task.folder)
        return
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
    was_stopped = bool(stops) or process.returncode in _STOPPED_BY_SLURM
    if not was_stopped or (process.returncode == 0 and not flaw_in(task.folder / RESULTS)):
        finish(task, process.returncode, outcome)
