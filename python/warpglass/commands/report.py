"""Writes one offline page that explains a simulated run: where its time goes, and what limits each kernel."""

import argparse
import itertools
import sys
from pathlib import Path

from warpglass.command_line import CommandParser
from warpglass.errors import InputError
from warpglass.files import write_file
from warpglass.launch_filter import LaunchFilter, add_kernels_option
from warpglass.outputs import refuse_overwrite
from warpglass.report.run_page import run_page
from warpglass.results import Run, read_run, reading_results


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = CommandParser(prog="warpglass report", description=__doc__)
    parser.add_argument("results", type=Path, metavar="RESULTS", help="JSON from `warpglass sim --detail --json`")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="the page (default: RESULTS with .html)")
    add_kernels_option(parser, "; each gets a section")
    parser.add_argument("--title", help="of the page (default: the name of RESULTS)")
    return parser.parse_args(arguments)


def keep_launches(run: Run, text: str) -> None:
    taken = LaunchFilter(text).takes((kernel.index, kernel.name, kernel.tag) for kernel in run.kernels)
    run.kernels = list(itertools.compress(run.kernels, taken))
    if not run.kernels:
        raise InputError(f"--kernels '{text}' matches no launch that was timed")


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    if options.results.is_dir():
        raise InputError(f"{options.results} is a folder; name one JSON file (a sweep has them under results/)")
    output = options.output or options.results.with_suffix(".html")
    run = read_run(options.results)
    refuse_overwrite("the page (-o)", output, [options.results])
    if options.kernels:
        keep_launches(run, options.kernels)
    if any(not kernel.utilisation for kernel in run.kernels):
        raise InputError(f"{options.results} has no units' utilisation; a report needs results of `warpglass sim`")
    with reading_results(options.results):
        text = run_page(run, options.title or options.results.stem, each_launch=bool(options.kernels))
    write_file(output, text)
    print(f"Wrote {output}", file=sys.stderr)
    return 0
