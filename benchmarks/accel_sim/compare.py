"""Runs two simulators with Accel-Sim's command line on the same traces and options, and compares their CPU time."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Run:
    seconds: float
    mebibytes: float
    cycles: int
    warp_instructions: int


def run_once(simulator: Path, trace: Path, configs: list[Path]) -> Run:
    command = [str(simulator.resolve()), "-trace", str(trace.resolve() / "kernelslist.g")]
    command += [word for config in configs for word in ("-config", str(config.resolve()))]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=output).pid, 0)
        output.seek(0)
        text = output.read()
    if status != 0 or "exit detected" not in text:
        sys.exit(f"{simulator} did not finish {trace}")
    cycles, instructions = (
        int(re.findall(rf"{key} = (\d+)", text)[-1]) for key in ("gpu_tot_sim_cycle", "gpgpu_n_tot_w_icount")
    )
    return Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, cycles, instructions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", type=Path, nargs="+", help="folders that hold a kernelslist.g")
    parser.add_argument("--ours", type=Path, default=Path("build/release/accel-sim.out"))
    parser.add_argument("--theirs", type=Path, required=True, help="the other accel-sim.out")
    parser.add_argument("--config", type=Path, action="append", default=[], help="may be repeated")
    arguments = parser.parse_args()

    print("trace\tsimulator\tCPU seconds\tMiB\tcycles\twarp instructions\tspeed-up")
    speed_ups = []
    for trace in arguments.traces:
        theirs = run_once(arguments.theirs, trace, arguments.config)
        # Our runs are short enough for noise to matter, so take the middle one of five.
        ours = sorted((run_once(arguments.ours, trace, arguments.config) for _ in range(5)), key=lambda r: r.seconds)[2]
        speed_ups.append(theirs.seconds / ours.seconds)
        for name, run in (("theirs", theirs), ("ours", ours)):
            figures = f"{run.seconds:.3f}\t{run.mebibytes:.0f}\t{run.cycles}\t{run.warp_instructions}"
            print(f"{trace.name}\t{name}\t{figures}\t{theirs.seconds / run.seconds:.0f}", flush=True)
    print(f"geometric mean\t\t\t\t\t\t{statistics.geometric_mean(speed_ups):.0f}")


if __name__ == "__main__":
    main()
