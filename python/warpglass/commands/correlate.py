"""Compares simulated results with hardware counters: mean error and correlation of each metric."""

import argparse
import contextlib
import difflib
import sys
from pathlib import Path

from warpglass.calibration.accuracy import Accuracy, all_accuracies
from warpglass.calibration.accuracy_text import describe
from warpglass.calibration.counter_files import read_counters
from warpglass.calibration.launches import Launch
from warpglass.calibration.pairing import pair_launches
from warpglass.calibration.simulated import read_simulated
from warpglass.command_line import CommandParser
from warpglass.errors import InputError
from warpglass.files import read_text, replacing, write_file


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = CommandParser(prog="warpglass correlate", description=__doc__)
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="CSV from `warpglass measure` or `ncu --csv`, and JSON from `warpglass sim --cold --json`; or a "
        "folder from `warpglass profile` and JSON from `warpglass sim --sample-interval`, to compare curves",
    )
    parser.add_argument(
        "--kernel", default="", metavar="TEXT", help="with a profile: only kernels with this in their name"
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="with a profile: draw the longest kernel's curves")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page of scatter plots")
    parser.add_argument("--metric", default="cycles", help="the one to list by workload and kernel (default: cycles)")
    parser.add_argument(
        "--caches",
        choices=["cold", "warm"],
        default="cold",
        help="how files that do not say were measured; warm is for `ncu --cache-control none` (default: cold)",
    )
    options = parser.parse_intermixed_args(arguments)
    for flag, output in (("--html", options.html), ("--plot", options.plot)):
        if output and output.resolve() in [path.resolve() for path in options.files]:
            parser.error(f"{flag} would overwrite the input {output}")
    return options


def read_sides(paths: list[Path], cold: bool) -> tuple[list[Launch], list[Launch]]:
    measured: list[Launch] = []
    simulated: list[Launch] = []
    for path in paths:
        is_json = path.suffix.lower() == ".json" or read_text(path).lstrip().startswith("{")
        side, launches = (simulated, read_simulated(path)) if is_json else (measured, read_counters(path, cold))
        if repeated := {launch.workload for launch in side} & {launch.workload for launch in launches}:
            raise InputError(f"{path}: an earlier file already holds the workload '{min(repeated)}'")
        side += launches
    if not measured:
        raise InputError("no hardware counters: name a CSV file from `warpglass measure` or `ncu --csv`")
    if not simulated:
        raise InputError("no simulated launches: name a file from `warpglass sim --cold --json`")
    return measured, simulated


def choose(metric: str, accuracies: list[Accuracy]) -> Accuracy:
    by_name = {accuracy.metric: accuracy for accuracy in accuracies}
    if metric in by_name:
        return by_name[metric]
    nearest = difflib.get_close_matches(metric, by_name, 3, 0)
    raise InputError(
        f"no launch has '{metric}' on both sides" + (f"; try --metric {' or '.join(nearest)}" * bool(nearest))
    )


def compare_curves(options: argparse.Namespace, profiles: list[Path]) -> int:
    # NumPy and protobuf are needed for this alone.
    from warpglass.profile.formats import format_for
    from warpglass.profile.overlay import overlay

    results = [path for path in options.files if path not in profiles]
    if len(profiles) != 1 or len(results) != 1:
        raise InputError("to compare curves, give one profile's folder and one file from `warpglass sim --json`")
    if output := options.plot or options.html:
        format_for(output)  # so that its refusal gives the name that the user typed
    with replacing(output) if output else contextlib.nullcontext() as partial:
        errors = overlay(profiles[0], results[0], options.kernel, partial)
    print(errors)
    return 0


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    profiles = [path for path in options.files if path.is_dir() or path.suffix == ".pb"]
    if profiles or options.plot or options.kernel:
        return compare_curves(options, profiles)
    pairing = pair_launches(*read_sides(options.files, options.caches == "cold"))
    if not pairing.pairs:
        raise InputError(
            "\n  ".join(["no launch could be paired (a JSON file's stem names its workload):", *pairing.unpaired])
        )
    accuracies = all_accuracies(pairing.pairs)
    tables = describe(pairing, accuracies, choose(options.metric, accuracies))
    print(tables.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    if options.html:
        from warpglass.calibration.accuracy_page import page  # Plotly is needed for this alone

        write_file(options.html, page(accuracies, tables))
    return 0
