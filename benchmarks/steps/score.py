#!/usr/bin/env python3
"""Simulates one set of the steps that collect.sh made, and compares their totals with the GPU's. Needs no GPU."""

import argparse
import csv
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

BUILD = Path(os.environ.get("WARPGLASS_BUILD_DIR", Path(__file__).parents[2] / "build/release"))


def simulated_nanoseconds(capture: Path, options: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.json"
        command = [str(BUILD / "warpglass"), "sim", str(capture), "--json", str(results), *options]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return float(json.loads(results.read_text())["total"]["time_ns"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `warpglass sim`.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("set", choices=["tuning", "aside"])
    arguments, options = parser.parse_known_args()
    errors = []
    for row in csv.DictReader((arguments.folder / "steps.csv").read_text().splitlines()):
        if row["set"] == arguments.set:
            ours, theirs = simulated_nanoseconds(arguments.folder / row["step"], options), float(row["cold_ns"])
            errors.append(ours / theirs - 1)
            print(f"{row['step']:28} {ours:9,.0f} ns, measured {theirs:9,.0f}  {errors[-1]:+6.1%}", flush=True)
    print(f"mean error {statistics.fmean(map(abs, errors)):.1%}, worst {max(errors, key=abs):+.1%}")


if __name__ == "__main__":
    main()
