"""Simulates the programs of a folder that collect.sh made, and compares them with the GPU's cycles. Needs no GPU."""

import argparse
import functools
import itertools
import os
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from warpglass.calibration.counter_files import read_counters
from warpglass.calibration.pairing import BLOCK_ROUND_TRIP, pair_launches
from warpglass.calibration.simulated import parse_simulated

BUILD = Path(os.environ.get("WARPGLASS_BUILD_DIR", Path(__file__).parents[2] / "build/release"))
LONG_CYCLES = 20_000
SMS_FROM_ONE_GPC = 8  # in a green context


class Cycles(NamedTuple):
    measured: float
    simulated: float
    fixed: float  # the profiler's part of both
    time_ratio: float  # simulated over measured nanoseconds

    @property
    def error(self) -> float:
        return self.simulated / self.measured - 1

    @property
    def own_ratio(self) -> float:
        return (self.simulated - self.fixed) / (self.measured - self.fixed)


@functools.cache
def cycles_of(captures: Path, table: Path, gpu: str) -> dict[int, Cycles]:
    """By launch, but for those where a library chose another kernel or grid than in the capture."""
    program, _, sms = table.stem.partition("@")
    options = ["--gpu", gpu, "--cold", "--no-reuse"]
    if sms:
        chip = [f"sms={sms}", f"gpcs={min(8, int(sms) // SMS_FROM_ONE_GPC)}", "unclustered_sms=0"]
        options += [f"--set=chip.{setting}" for setting in chip]
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        command = [str(BUILD / "warpglass"), "sim", str(captures / program), "--json", str(results), *options]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        simulated, _ = parse_simulated(results.read_text(), results)
    return {
        pair.simulated.number: Cycles(
            *cycles, (pair.measured.profiler_overhead or 0) - BLOCK_ROUND_TRIP, times[1] / times[0]
        )
        for pair in pair_launches(read_counters(table), simulated).pairs
        if (cycles := pair.values("cycles")) and (times := pair.values("gpu__time_duration.sum"))
    }


def describe(errors: list[float]) -> str:
    if not errors:
        return "none"
    return f"{len(errors)}, mean error {statistics.fmean(map(abs, errors)):.1%}, worst {max(errors, key=abs):+.1%}"


def print_errors(title: str, launches: list[Cycles]) -> None:
    own = [x.own_ratio - 1 for x in launches if x.measured > LONG_CYCLES]
    print(f"{title}: launches {describe([x.error for x in launches])}; own time of long ones {describe(own)}")


def kendall_tau(launches: list[Cycles]) -> float:
    orders = [(a.measured - b.measured) * (a.simulated - b.simulated) for a, b in itertools.combinations(launches, 2)]
    return statistics.fmean((order > 0) - (order < 0) for order in orders)


def ratio_errors(base: dict[int, Cycles], changed: dict[int, Cycles]) -> list[float]:
    """Of the predicted ratio of times, for launches that are long in the base. Cycles would hide the clock."""
    long = [number for number in base.keys() & changed.keys() if base[number].measured > LONG_CYCLES]
    return [changed[number].time_ratio / base[number].time_ratio - 1 for number in long]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("set", choices=["tuning", "aside", "tilings"])
    parser.add_argument("--gpu", default="h100", help="that measured them (default: h100)")
    parser.add_argument("--against", nargs=2, metavar=("FOLDER", "GPU"), help="also score the ratios to these tables")
    options = parser.parse_args()
    measured = functools.partial(cycles_of, options.folder / "captures")
    everything: list[Cycles] = []
    ratios: dict[str, list[float]] = {}
    for table in sorted((options.folder / options.set).glob("*.csv")):
        program, _, sms = table.stem.partition("@")
        launches = measured(table, options.gpu)
        if sms:
            errors = ratio_errors(measured(table.with_stem(program), options.gpu), launches)
            ratios.setdefault(f"{sms} SMs over all", []).extend(errors)
            continue
        print_errors(program, list(launches.values()))
        everything += launches.values()
        if options.set == "tilings":
            print(f"  Kendall tau {kendall_tau(list(launches.values())):.2f}")
        if options.against and (other := Path(options.against[0], options.set, table.name)).exists():
            errors = ratio_errors(launches, measured(other, options.against[1]))
            ratios.setdefault(f"{options.against[1]} over {options.gpu}", []).extend(errors)
    print_errors("all", everything)
    for title, errors in ratios.items():
        print(f"{title}: long launches {describe(errors)}")


if __name__ == "__main__":
    main()
