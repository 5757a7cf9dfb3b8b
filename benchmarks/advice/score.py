#!/usr/bin/env python3
"""Scores `--advise` on pairs of a faulty kernel and its mended twin. It needs nvcc, and no GPU.

Only the faulty kernel is simulated. Its first advice is right if it names the pair's cause and one of the lines that
the source marks, or no line where none is marked. The speed-up that it promises is compared with the GPU's, both from
one launch to the next, the gap between them included.
"""

import argparse
import csv
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
BUILD = Path(os.environ.get("WARPGLASS_BUILD_DIR", HERE.parents[1] / "build/release"))
SOURCES = sorted((HERE / "pairs").glob("*.cu"))


def marked_lines(pair: str) -> set[tuple[str, int]]:
    return {
        (source.name, number)
        for source in SOURCES
        for number, text in enumerate(source.read_text().splitlines(), 1)
        if re.search(rf"// fault: {pair}$", text)
    }


def first_advice(run: dict[str, Any]) -> tuple[dict[str, Any] | None, float]:
    """Of the advice on the last launch and that on the run, the one that promises most, and its speed-up."""
    before, last = run["kernels"][-2:]
    period = last["start_ns"] + last["time_ns"] - before["start_ns"] - before["time_ns"]
    promises = [(advice, period / (period - last["time_ns"] + advice["time_ns"])) for advice in last["advice"]]
    if last["launch_mode"] == "stream":
        span = run["total"]["time_ns"]
        promises += [(advice, span / advice["time_ns"]) for advice in run["advice"]]
    return max(promises, key=lambda promise: promise[1], default=(None, 1.0))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", help="only these (default: all)")
    parser.add_argument("--measured", type=Path, default=HERE / "h100.csv", help="what the program printed on a GPU")
    parser.add_argument("--gpu", default="h100")
    parser.add_argument("--program", type=Path, help="the pairs, built with -lineinfo -cudart shared (default: build)")
    options = parser.parse_args()
    with options.measured.open() as file:
        rows = [row for row in csv.DictReader(file) if row["pair"] in options.pairs or not options.pairs]
    if unknown := set(options.pairs) - {row["pair"] for row in rows}:
        parser.error(f"{options.measured} has no pair {min(unknown)}")

    hits, errors = [], []
    with tempfile.TemporaryDirectory() as folder:
        program, results = options.program or Path(folder, "pairs"), Path(folder, "results.json")
        if not options.program:
            flags = ["-std=c++17", "-arch=sm_90a", "-lineinfo", "-cudart", "shared"]
            subprocess.run(["nvcc", *flags, *SOURCES, "-o", program], check=True)
        print(f"{'pair':22}{'first advice':50}{'right':7}{'promised':>9}{'measured':>9}{'error':>7}")
        for row in rows:
            command = ["run", "--advise", "--gpu", options.gpu, "--json", results, "--", program, row["pair"]]
            subprocess.run([BUILD / "warpglass", *command], check=True, capture_output=True)
            advice, promised = first_advice(json.loads(results.read_text()))
            cause = advice["cause"] if advice else "none"
            place = (Path(advice["file"]).name, advice["line"]) if advice and advice["line"] else None
            hits.append(cause == row["cause"] and place in (marked_lines(row["pair"]) or {None}))
            measured = float(row["faulty_ns"]) / float(row["mended_ns"])
            errors.append(promised / measured - 1)
            named = cause + (" at {}:{}".format(*place) if place else "")
            right = "yes" if hits[-1] else "no"
            print(f"{row['pair']:22}{named:50}{right:7}{promised:9.2f}{measured:9.2f}{errors[-1]:+7.0%}", flush=True)
    sizes = [abs(error) for error in errors]
    print(f"\nThe first advice is right for {sum(hits)} of {len(hits)} pairs ({statistics.mean(hits):.0%}).")
    print(f"Error of the speed-up: mean {statistics.mean(sizes):.1%}, median {statistics.median(sizes):.1%}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
