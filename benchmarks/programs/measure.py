"""Writes a table of Nsight Compute's cycles for each program. They start side by side, and are profiled in turn."""

import argparse
import fcntl
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from warpglass.calibration import nsight
from warpglass.calibration.counter_files import write_counters
from warpglass.calibration.launches import Launch
from warpglass.commands.measure import merge_timings
from warpglass.errors import InputError

SIDE_BY_SIDE = 16


def profile(name: str, turn: Path) -> list[Launch]:
    program, _, sms = name.partition("@")
    command = [sys.executable, str(Path(__file__).with_name("run.py")), "run", program, "--turn", str(turn)]
    try:
        return nsight.profile(
            command + ["--sms", sms] * bool(sms), nsight.TIMING_METRICS, nsight.PROFILER_RANGE
        ).launches
    finally:
        turn.touch()


def profile_in_turn(names: list[str]) -> list[Future[list[Launch]]]:
    """None begins before all are ready, so that no other work is on the GPU."""
    with tempfile.TemporaryDirectory() as turns, ThreadPoolExecutor(len(names)) as pool:
        lock = os.open(turns, os.O_RDONLY)
        fcntl.flock(lock, fcntl.LOCK_EX)
        jobs = [pool.submit(profile, name, Path(turns, str(number))) for number, name in enumerate(names)]
        while len(os.listdir(turns)) < len(names):
            time.sleep(0.1)
        os.close(lock)
    return jobs


def write_table(path: Path, runs: list[list[Launch]], overhead: float) -> None:
    merge_timings(runs)
    for number, launch in enumerate(runs[0]):
        launch.workload, launch.number, launch.profiler_overhead = path.stem, number, overhead
    write_counters(path, runs[0])
    print(f"{path}: {len(runs[0])} launches", flush=True)


def measure(names: list[str], folder: Path, repeats: int) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    overhead = statistics.median(nsight.fixed_cost(launch) for _ in range(3) for launch in nsight.empty_launches())
    waiting = [name for name in names for _ in range(repeats)]
    jobs: dict[str, list[Future[list[Launch]]]] = {name: [] for name in names}
    failures = 0
    for first in range(0, len(waiting), SIDE_BY_SIDE):
        batch = waiting[first : first + SIDE_BY_SIDE]
        for name, job in zip(batch, profile_in_turn(batch), strict=True):
            jobs[name].append(job)
            try:
                if len(jobs[name]) == repeats:
                    write_table(folder / f"{name}.csv", [each.result() for each in jobs[name]], overhead)
            except InputError as error:
                print(f"{name}: {error}", file=sys.stderr)
                failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+", metavar="PROGRAM[@SMS]")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each program, whose median counts (default: 3)")
    options = parser.parse_args()
    sys.exit(measure(options.names, options.folder, options.repeats))
