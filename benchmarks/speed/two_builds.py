#!/usr/bin/env python3
"""Sets the speed of two builds side by side: CPU time and peak memory of `sim` on one thread, with an empty cache.

The builds take turns on each input, and the best of the repeats counts. The exit status is 1 if their cycles differ,
unless --other-model is given.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from speed import ROOT, Measurement, measure_once


def best_of_each(builds: list[Path], launch: Path, repeats: int) -> list[Measurement]:
    turns = [[measure_once(build, launch, 1) for build in builds] for _ in range(repeats)]
    return [min(runs, key=lambda run: run.cpu_s) for runs in zip(*turns, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("other", type=Path, help="the warpglass to compare with")
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "release" / "warpglass")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=1, help="inputs at once")
    parser.add_argument("--other-model", action="store_true", help="the builds are known to give other cycles")
    options = parser.parse_args()
    builds = [options.other, options.binary]
    totals, differing = [0.0, 0.0], 0
    print(f"{'input':32} other s   own s   ratio other MiB own MiB")
    with ThreadPoolExecutor(options.jobs) as pool:
        pairs = pool.map(lambda launch: best_of_each(builds, launch, options.repeats), options.inputs)
        for launch, (other, own) in zip(options.inputs, pairs, strict=True):
            totals = [totals[0] + other.cpu_s, totals[1] + own.cpu_s]
            cycles = [[kernel["cycles"] for kernel in run.kernels] for run in (other, own)]
            differs = cycles[0] != cycles[1] and not options.other_model
            differing += differs
            remark = "  the cycles differ" * differs
            print(
                f"{launch.name:32.32} {other.cpu_s:7.2f} {own.cpu_s:7.2f} {own.cpu_s / other.cpu_s:7.3f} "
                f"{other.peak_mb:9.0f} {own.peak_mb:7.0f}{remark}"
            )
    print(f"{'all':32} {totals[0]:7.2f} {totals[1]:7.2f} {totals[1] / totals[0]:7.3f}")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
