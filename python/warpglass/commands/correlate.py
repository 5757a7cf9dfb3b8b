"""Compares simulated results with hardware counters: mean error and correlation of each metric."""

import argparse
import difflib
import functools
from pathlib import Path

from warpglass.calibration.accuracy import Accuracy, all_accuracies
from warpglass.calibration.accuracy_text import cautions, describe
from warpglass.calibration.counter_files import parse_counters
from warpglass.calibration.launches import Launch
from warpglass.calibration.nsight_metrics import model_name
from warpglass.calibration.pairing import pair_launches
from warpglass.calibration.simulated import parse_simulated
from warpglass.command_line import CommandParser
from warpglass.console import warn
from warpglass.errors import InputError
from warpglass.files import read_text, replacing, write_file
from warpglass.json_text import read_json
from warpglass.launch_filter import OLDER_KERNEL_OPTION, LaunchFilter, add_kernels_option
from warpglass.outputs import refuse_overwrite, write_each
from warpglass.report.wording import total_mark
from warpglass.results import checked_format, reading_results, total_of
from warpglass.tables import printable


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = CommandParser(prog="warpglass correlate", description=__doc__)
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="CSV from `warpglass measure` or `ncu --csv`, and JSON from `warpglass sim --cold --json`; or a "
        "folder from `warpglass profile` and JSON from `warpglass sim --sample-interval` to compare curves, "
        "or from `--sustained` to compare power",
    )
    add_kernels_option(parser, "; with a profile")
    parser.add_argument(*OLDER_KERNEL_OPTION, default="", help=argparse.SUPPRESS)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="with a profile: draw the longest kernel's curves")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page of scatter plots")
    parser.add_argument("--metric", help="the one to list by workload and kernel (default: cycles)")
    parser.add_argument(
        "--caches",
        choices=["cold", "warm"],
        default="cold",
        help="how files that do not say were measured; warm is for `ncu --cache-control none` (default: cold)",
    )
    options = parser.parse_intermixed_args(arguments)
    spare_inputs(options, options.files)
    return options


def spare_inputs(options: argparse.Namespace, inputs: list[Path]) -> None:
    refuse_overwrite("--html", options.html, inputs)
    refuse_overwrite("--plot", options.plot, inputs)


def read_sides(paths: list[Path], cold: bool) -> tuple[list[Launch], list[Launch], list[str]]:
    """The measured launches, the simulated ones, and a sentence for each simulation that was interrupted."""
    measured: list[Launch] = []
    simulated: list[Launch] = []
    partial = []
    for path in paths:
        text = read_text(path)
        if path.suffix.lower() == ".json" or text.lstrip().startswith("{"):
            side, (launches, total) = simulated, parse_simulated(text, path)
            if total.partial:
                partial.append(printable(f"{path} is {total_mark(total)}"))
        else:
            side, launches = measured, parse_counters(text, path, cold)
        if repeated := {launch.workload for launch in side} & {launch.workload for launch in launches}:
            raise InputError(f"{path}: an earlier file already holds the workload '{min(repeated)}'")
        side += launches
    if not measured:
        raise InputError("no hardware counters: name a CSV file from `warpglass measure` or `ncu --csv`")
    if not simulated:
        reasons = "; ".join(partial) or "name a file from `warpglass sim --cold --json`"
        raise InputError(f"no simulated launches: {reasons}")
    return measured, simulated, partial


def choose(metric: str | None, accuracies: list[Accuracy]) -> Accuracy:
    if accuracies and not metric:
        return accuracies[0]  # cycles, if the table has them
    metric = metric or "cycles"
    by_name = {accuracy.metric: accuracy for accuracy in accuracies}
    if model_name(metric) in by_name:
        return by_name[model_name(metric)]
    nearest = difflib.get_close_matches(metric, by_name, 3, 0)
    raise InputError(
        f"no launch has '{metric}' on both sides" + (f"; try --metric {' or '.join(nearest)}" * bool(nearest))
    )


def compare_curves(options: argparse.Namespace, profiles: list[Path]) -> int:
    # NumPy and protobuf are needed for this alone.
    from warpglass.profile.formats import format_for
    from warpglass.profile.overlay import overlay
    from warpglass.profile.power_comparison import compare_power
    from warpglass.profile.recording import open_recording

    results = [path for path in options.files if path not in profiles]
    if len(profiles) != 1 or len(results) != 1:
        raise InputError("to compare curves, give one profile's folder and one file from `warpglass sim --json`")
    recording = open_recording(profiles[0])
    spare_inputs(options, recording.files)
    run = checked_format(read_json(results[0]), results[0])
    with reading_results(results[0]):
        if mark := total_mark(total_of(run)):
            warn(f"{results[0]} is {mark}")
        chooses = options.kernels or options.kernel
        wants_curves = options.plot or options.html or chooses or any("samples" in k for k in run["kernels"])
        if recording.power and not wants_curves:
            print("\n".join(compare_power(recording, run)))
            return 0
        try:
            if recording.power:
                print("\n".join(compare_power(recording, run)), end="\n\n")
        except InputError as error:
            warn(f"power is not compared: {error}")
    charts = overlay(recording, run, results[0], options.kernel, LaunchFilter(options.kernels))
    print("\n\n".join("\n".join(chart.notes) for chart in charts))

    def draw(output: Path) -> None:
        write = format_for(output).write
        with replacing(output) as partial:
            write(charts[0], partial)

    write_each(functools.partial(draw, output) for output in (options.plot, options.html) if output)
    return 0


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    profiles = [path for path in options.files if path.is_dir() or path.suffix == ".pb"]
    if profiles or options.plot or options.kernels or options.kernel:
        return compare_curves(options, profiles)
    measured, simulated, partial = read_sides(options.files, options.caches == "cold")
    pairing = pair_launches(measured, simulated)
    pairing.unpaired[:0] = partial
    if not pairing.pairs:
        heading = "no launch could be paired (a JSON file's stem names its workload):"
        raise InputError("\n  ".join([heading, *map(printable, pairing.unpaired)]))
    accuracies = all_accuracies(pairing.pairs)
    warnings = cautions(pairing.pairs, accuracies)
    for warning in warnings:
        warn(warning)
    tables = describe(pairing, accuracies, choose(options.metric, accuracies))
    print(tables)
    if options.html:
        from warpglass.calibration.accuracy_page import page  # Plotly is needed for this alone

        write_file(options.html, page(accuracies, tables, warnings))
    return 0
