"""Writes one offline page that explains a simulated run: where its time goes, and what limits each kernel."""

import argparse
import re
import sys
from pathlib import Path

from warpglass.command_line import CommandParser
from warpglass.errors import InputError
from warpglass.files import write_file
from warpglass.outputs import refuse_overwrite
from warpglass.report.run_page import run_page
from warpglass.results import Run, read_run, reading_results


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = CommandParser(prog="warpglass report", description=__doc__)
    parser.add_argument("results", type=Path, metavar="RESULTS", help="JSON from `warpglass sim --detail --json`")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="the page (default: RESULTS with .html)")
    parser.add_argument("--kernels", metavar="INDICES", help="only these launches, a section each: 3,10-19,40-")
    parser.add_argument("--title", help="of the page (default: the name of RESULTS)")
    return parser.parse_args(arguments)


def keep_launches(run: Run, text: str) -> None:
    spans = []
    for part in text.replace(" ", "").split(","):
        if not (match := re.fullmatch(r"(\d+)(-(\d*))?", part)):
            raise InputError(f"--kernels: '{part}' is not an index, or a range such as 3-9 or 12-")
        spans.append((int(match[1]), float(match[3] or ("inf" if match[2] else match[1]))))
    run.kernels = [kernel for kernel in run.kernels if any(first <= kernel.index <= last for first, last in spans)]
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
