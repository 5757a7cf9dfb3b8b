#!/usr/bin/env python3
"""Measures how fast `warpglass sim` is: emulation and timing apart, peak memory, and speed-up by thread count.

An input is a launch or a whole capture. Each figure is the best of the repeats, with an empty cache and no sampling.
One speed-up is of emulation and timing, and one of the whole process.
The exit status is 1 if a result differs between thread counts or a target that was asked for is missed.
"""

import argparse
import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
LAUNCHES = ROOT / "tests" / "data" / "launches"
# Compute-, memory- and latency-bound, and tensor.
DEFAULT_LAUNCHES = ["ffma", "saxpy", "chase_dram", "triton_gemm_tma"]


@dataclass
class Measurement:
    kernels: list[dict[str, Any]]
    reading_s: float
    emulation_s: float
    model_s: float
    peak_mb: float
    cpu_s: float
    wall_s: float

    @property
    def seconds(self) -> float:
        return self.emulation_s + self.model_s


def measure_once(binary: Path, launch: Path, threads: int) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "results.json"
        command = [str(binary.resolve()), "sim", str(launch), "--threads", str(threads), "--json", str(output)]
        environment = os.environ | {"WARPGLASS_CACHE_DIR": str(Path(folder) / "cache")}
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment).pid, 0)
        wall_s = time.perf_counter() - start
        if status != 0:
            sys.exit(f"{launch} failed")
        results = json.loads(output.read_text())
    if any("reused_from" in kernel for kernel in results["kernels"]):
        sys.exit(f"{launch} was sampled; capture it without --lean")
    reading, emulation, model = (
        sum(w[key] for w in results["wall_times"]) for key in ("reading_s", "emulation_s", "model_s")
    )
    return Measurement(
        results["kernels"], reading, emulation, model, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime, wall_s
    )


def measure(binary: Path, launch: Path, threads: int, repeats: int) -> Measurement:
    return min((measure_once(binary, launch, threads) for _ in range(repeats)), key=lambda run: run.seconds)


def report_launch(launch: Path, options: argparse.Namespace) -> bool:
    runs = {threads: measure(options.binary, launch, threads, options.repeats) for threads in options.threads}
    first = runs[options.threads[0]]
    instructions = sum(kernel["warp_instructions"] for kernel in first.kernels)
    cycles = sum(kernel["cycles"] for kernel in first.kernels)
    for threads, run in runs.items():
        rates = [instructions / seconds / 1e6 for seconds in (run.emulation_s, run.model_s, run.seconds)]
        print(
            f"{'/'.join(launch.parts[-2:]):28.28} {threads:7} {run.reading_s:7.2f} {run.seconds:7.2f} "
            f"{rates[0]:9.2f} {rates[1]:9.2f} {rates[2]:8.2f} "
            f"{cycles / run.model_s / 1e3:9.0f} {run.peak_mb:6.0f} {first.seconds / run.seconds:8.2f} "
            f"{run.wall_s:7.2f} {first.wall_s / run.wall_s:8.2f}",
            flush=True,
        )
    same = all(run.kernels == first.kernels for run in runs.values())
    if not same:
        print(f"{launch}: the results differ between thread counts")
    return same and first.seconds / runs[options.threads[-1]].seconds >= options.least_speed_up


def report_length(options: argparse.Namespace) -> bool:
    """Runs the FFMA loop, one block an SM, 100 and 1,000 times as long. Shorter runs leave trace pages part empty."""
    launch = json.loads((LAUNCHES / "ffma" / "launch.json").read_text())
    address, turns = struct.unpack("<Qi", bytes.fromhex(launch["parameters"]))
    runs = []
    for factor in (100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            for name in ("code.sass.zst", "before.bin.zst"):
                (Path(folder) / name).symlink_to(LAUNCHES / "ffma" / name)
            parameters = struct.pack("<Qi", address, turns * factor).hex()
            (Path(folder) / "launch.json").write_text(
                json.dumps(launch | {"parameters": parameters, "grid": [132, 1, 1]})
            )
            runs.append(measure(options.binary, Path(folder), 1, 1))
    short, long = runs
    print(
        f"ten times as long: {long.seconds / short.seconds:.1f} times the time; "
        f"{short.peak_mb:.0f} MB, then {long.peak_mb:.0f} MB"
    )
    return long.seconds <= 12 * short.seconds and long.peak_mb <= 1.05 * short.peak_mb


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("launches", nargs="*", type=Path, default=[LAUNCHES / name for name in DEFAULT_LAUNCHES])
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "release" / "warpglass")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--least-speed-up", type=float, default=0, help="of the last thread count over the first")
    parser.add_argument(
        "--length", action="store_true", help="also check that time and memory scale with a launch's length"
    )
    options = parser.parse_args()
    print(
        f"{'launch':28} threads  read s   run s  emul M/s model M/s both M/s kcycles/s     MB speed-up  wall s speed-up"
    )
    passed = [report_launch(launch, options) for launch in options.launches]
    if options.length:
        passed.append(report_length(options))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
