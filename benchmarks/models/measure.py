#!/usr/bin/env python3
"""What a lean capture of a whole model costs, and how fast and how well it is simulated. Every cache starts empty."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

WARPGLASS = Path(os.environ.get("WARPGLASS_BUILD_DIR", Path(__file__).parents[2] / "build/release")) / "warpglass"
PROGRAMS = [sys.executable, Path(__file__).with_name("programs.py")]


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def cost_of(*command: str | Path) -> Cost:
    with tempfile.TemporaryDirectory() as cache:
        began = time.monotonic()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | {"WARPGLASS_CACHE_DIR": cache})
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
        return Cost(time.monotonic() - began, usage.ru_maxrss / 1024)


def results_of(capture: Path, *options: str) -> tuple[Any, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.json"
        cost = cost_of(WARPGLASS, "sim", capture, "--json", results, *options)
        return json.loads(results.read_text()), cost


def capture(folder: Path) -> None:
    """On the GPU. The folder's name is the program's."""
    measured = subprocess.run([*PROGRAMS, folder.name, "--time"], stdout=subprocess.PIPE, check=True).stdout
    alone = cost_of(*PROGRAMS, folder.name)
    captured = cost_of(WARPGLASS, "capture", "--lean", "--profiler-range", "-o", folder, "--", *PROGRAMS, folder.name)
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    (folder / "measured_ns").write_bytes(measured)
    print(f"{folder.name}: capture adds {captured.seconds - alone.seconds:.1f} s and writes {size / 2**20:.1f} MiB")


def speed(folder: Path) -> None:
    """Anywhere: the time and memory of `sim`, and its error against the GPU."""
    results, cost = results_of(folder)
    total, measured = results["total"]["time_ns"], float((folder / "measured_ns").read_text())
    print(
        f"{folder.name}: sim takes {cost.seconds:.1f} s and {cost.mebibytes:.0f} MiB for {total / 1e6:.3f} ms, "
        f"against {measured / 1e6:.3f} ms on the GPU: {total / measured - 1:+.1%}"
    )


def sampling(folder: Path) -> None:
    """Anywhere: the sampled total against that of timing every launch."""
    (sampled, cost), (whole, whole_cost) = results_of(folder), results_of(folder, "--no-reuse")
    total, truth = sampled["total"]["time_ns"], whole["total"]["time_ns"]
    low, high = sampled["total"]["time_interval_ns"]
    place = "inside" if low <= truth <= high else "OUTSIDE"
    samples = sum("reused_from" not in kernel for kernel in sampled["kernels"])
    print(
        f"{folder.name}: {samples} samples of {len(whole['kernels'])} launches, {cost.seconds:.1f} s in place of "
        f"{whole_cost.seconds:.1f} s; error {total / truth - 1:+.2%}, {place} "
        f"the interval of {high / total - 1:.2%} either way"
    )


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (capture, speed, sampling)}
    epilog = " ".join(f"{name}: {job.__doc__}" for name, job in jobs.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=epilog)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folders", type=Path, nargs="+")
    arguments = parser.parse_args()
    for each in arguments.folders:
        jobs[arguments.job](each)
