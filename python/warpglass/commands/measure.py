"""Counts each launch's cycles and traffic with Nsight Compute, alone and on cold caches, for `warpglass correlate`.
For a timeline of the program as it really runs, use `warpglass profile`."""

import argparse
import os
import shutil
import statistics
import sys
from collections import Counter
from itertools import compress, takewhile
from pathlib import Path

from warpglass.calibration import nsight
from warpglass.calibration.counter_files import write_counters
from warpglass.calibration.launches import Launch
from warpglass.command_line import CommandParser
from warpglass.errors import InputError
from warpglass.kernel_names import demangle
from warpglass.launch_filter import OLDER_KERNEL_OPTION, LaunchFilter, add_kernels_option
from warpglass.outputs import refuse_overwrite, require_writable

_ENDLESS = sys.maxsize


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = CommandParser(prog="warpglass measure", description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="CSV", help="its stem names the workload")
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="runs of the program (default: 3)")
    filters = parser.add_argument_group("filters, as for `warpglass capture`")
    add_kernels_option(filters, "; for a tag, use --nvtx")
    filters.add_argument("--launches", default="", help=argparse.SUPPRESS)
    filters.add_argument(*OLDER_KERNEL_OPTION, action="append", default=[], help=argparse.SUPPRESS)
    filters.add_argument("--nvtx", action="append", default=[], metavar="NAME", help="inside this NVTX range")
    filters.add_argument("--profiler-range", action="store_true", help="between cudaProfilerStart and Stop")
    parser.add_argument(
        "command", nargs="+", metavar="COMMAND", help="the program and its arguments, after --; or -B SUITES"
    )
    options = parser.parse_args(arguments)
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    options.filters = [
        LaunchFilter(options.kernels),
        LaunchFilter(options.launches, "--launches"),
        LaunchFilter(options.kernel, "--kernel"),
    ]
    if options.filters[0].tags:
        parser.error("--kernels: Nsight Compute sees no tags; put the layer in an NVTX range, and use --nvtx")
    if (options.nvtx or options.profiler_range) and any(each.ranges for each in options.filters):
        parser.error(
            f"{'--launches' if options.launches else 'an index in --kernels'} cannot join --nvtx or --profiler-range: "
            "Nsight Compute would number launches differently"
        )
    return options


def as_regex(pattern: str) -> str:
    """Punctuation becomes "any character", since Nsight Compute gives much of it a meaning of its own."""
    return "".join(
        ".*" if letter == "*" else letter if letter.isalnum() or letter == "_" else "." for letter in pattern
    )


def profiled_range(filters: list[LaunchFilter]) -> tuple[int, int]:
    """The first and the last index that can be wanted. Profiling the others would only take time."""
    bounded = [each.ranges for each in filters if each.ranges and not each.names]
    first = max((min(first for first, _ in ranges) for ranges in bounded), default=0)
    return first, max(first, min((max(last for _, last in ranges) for ranges in bounded), default=_ENDLESS))


def ncu_filters(options: argparse.Namespace) -> list[str]:
    words = list(nsight.PROFILER_RANGE) if options.profiler_range else []
    for name in options.nvtx:
        words += ["--nvtx-include", f"regex:{as_regex(name)}/"]  # the slash asks for a push/pop range
    if options.nvtx:
        words.append("--nvtx")
    first, last = profiled_range(options.filters)
    if first > 0 or last < _ENDLESS:
        words += ["--launch-skip", str(first)] + ["--launch-count", str(last - first + 1)] * (last < _ENDLESS)
    return words


def wanted(seen: list[Launch], filters: list[LaunchFilter]) -> list[Launch]:
    first, _ = profiled_range(filters)
    launches = [(first + launch.number, launch.kernel, "") for launch in seen]
    return list(compress(seen, map(all, zip(*(each.takes(launches) for each in filters), strict=True))))


def merge_timings(runs: list[list[Launch]]) -> None:
    """Leaves medians in the first run."""
    for number, run in enumerate(runs[1:], 2):
        if [(x.kernel, x.grid, x.block) for x in run] != [(x.kernel, x.grid, x.block) for x in runs[0]]:
            raise InputError(
                f"run {number} made other launches than run 1; make the program repeatable, or use --repeats 1"
            )
    for repeats in zip(*runs, strict=True):
        samples = {name: [x.metrics[name] for x in repeats if name in x.metrics] for name in repeats[0].metrics}
        if "cycles" not in samples:
            raise InputError(f"Nsight Compute gave no cycles for {demangle(repeats[0].kernel)}")
        spread = {"cycles": 0.0, "cycles_low": min(samples["cycles"]), "cycles_high": max(samples["cycles"])}
        repeats[0].metrics = spread | {name: statistics.median(values) for name, values in samples.items()}


def main(arguments: list[str]) -> int:
    if any(word.startswith(("-B", "--benchmark_list")) for word in takewhile("--".__ne__, arguments)):
        from warpglass.sweep.suite_runs import measure_step, run_suites  # PyYAML is needed for this alone

        return run_suites("measure", arguments, measure_step)
    options = parse(arguments)
    program = shutil.which(options.command[0]) or ""
    refuse_overwrite("-o", options.output, map(Path, filter(os.path.isfile, (program, *options.command[1:]))))
    nsight.find_ncu()
    if not program:
        raise InputError(f"cannot run '{options.command[0]}': no such program")
    require_writable(options.output)

    runs = []
    for run in range(options.repeats):
        print(f"run {run + 1} of {options.repeats}", file=sys.stderr)
        metrics = nsight.TIMING_METRICS + (nsight.COUNT_METRICS if run == 0 else ())
        seen = nsight.profile(options.command, metrics, ncu_filters(options)).launches
        runs.append(wanted(seen, options.filters))
        if not runs[0]:
            names = ", ".join(name for name, _ in Counter(demangle(x.kernel) for x in seen).most_common(3))
            raise InputError("no launch passed the filters" + (f"; among those seen: {names}" if names else ""))
    merge_timings(runs)

    overhead = statistics.median(map(nsight.fixed_cost, nsight.empty_launches()))
    for number, launch in enumerate(runs[0]):
        launch.workload, launch.number, launch.profiler_overhead = options.output.stem, number, overhead
    write_counters(options.output, runs[0])
    print(f"{options.output}: {len(runs[0])} launches; the profiler adds {overhead:,.0f} cycles to each")
    return 0
