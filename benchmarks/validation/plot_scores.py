#!/usr/bin/env python3
"""Draws simulated against measured cycles, from the JSON files of the corpus's scoring tool."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scores", nargs="+", type=Path, help="one file a GPU; its stem is the panel's title")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    figure = Figure(figsize=(4.2 * len(options.scores), 4.2), layout="constrained")
    for index, path in enumerate(options.scores):
        score = json.loads(path.read_text())
        simulated = [launch["cycles"] for launch in score["launches"].values()]
        measured = [launch["cycles"] / (1 + launch["error"]) for launch in score["launches"].values()]
        axes = figure.add_subplot(1, len(options.scores), index + 1, xscale="log", yscale="log")
        ends = [min(measured) / 1.3, max(measured) * 1.3]
        axes.fill_between(
            ends, [0.9 * end for end in ends], [1.1 * end for end in ends], color="0.88", label="within 10%"
        )
        axes.scatter(measured, simulated, s=12)
        error = score["summary"]["cycle_error"]
        axes.set_title(f"{path.stem.upper()}: {len(measured)} launches, mean error {error:.1%}")
        axes.set(xlabel="measured cycles", ylabel="simulated cycles")
        axes.legend(frameon=False)
    figure.savefig(options.output, dpi=100)


if __name__ == "__main__":
    main()
