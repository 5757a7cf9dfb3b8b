"""Lists the jobs of a sweep, or prints its tables as they stand."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from warpglass.command_line import CommandParser
from warpglass.console import warn
from warpglass.files import write_file
from warpglass.outputs import refuse_overwrite
from warpglass.sweep import collect
from warpglass.sweep.folder import MANIFEST, Manifest, default_folder, read_manifest
from warpglass.sweep.page import sweep_page
from warpglass.sweep.states import changed_files, job_states
from warpglass.sweep.stats_table import Layout, stats_table
from warpglass.sweep.study import file_name
from warpglass.sweep.tidy_table import tidy_table, totals_table
from warpglass.tables import aligned, printable


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = CommandParser(prog="warpglass status", description=__doc__)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("sweep", nargs="?", type=Path, metavar="SWEEP", help="its folder or study (default: the latest)")
    which.add_argument("-N", dest="name", help="the sweep that -N named")
    tables = parser.add_mutually_exclusive_group()
    tables.add_argument("--csv", action="store_true", help="print the tidy table")
    tables.add_argument("--totals", action="store_true", help="print each run's total, as CSV")
    tables.add_argument("--stats", action="store_true", help="print the table of Accel-Sim's get_stats.py")
    tables.add_argument("--html", type=Path, metavar="FILE", help="write the page of plots")
    layout = parser.add_argument_group("as for get_stats.py; each implies --stats")
    layout.add_argument("-k", action="store_true", help="a row for each kernel")
    layout.add_argument("-K", action="store_true", help="a row for each launch")
    layout.add_argument("-R", action="store_true", help="configurations as rows")
    layout.add_argument("-A", action="store_true", help="add the average")
    return parser.parse_args(arguments)


def find_folder(options: argparse.Namespace) -> Path:
    if options.name:
        return Path(f"{file_name(options.name)}.sweep")
    if options.sweep:
        return default_folder(options.sweep) if options.sweep.is_file() else Path(options.sweep)
    latest = max(Path().glob("*/sweep.json"), key=lambda path: path.stat().st_mtime, default=Path("sweep.json"))
    return latest.parent


def list_jobs(folder: Path, manifest: Manifest, changed: set[str]) -> int:
    states = job_states(folder, manifest, changed)
    rows = [[state.name, state.job.label, f"jobs/{state.job.folder}", state.remark] for state in states]
    print(aligned([["state", "job", "folder", ""], *rows], left_columns=4))
    counts = Counter(state.name for state in states)
    print(f"\n{len(states)} jobs in {folder}: {', '.join(f'{count} {name}' for name, count in counts.items())}")
    for run in dict.fromkeys(f"{x.job.input} on {x.job.configuration}" for x in states if x.name == "failed"):
        print(printable(f"The total of {run} is incomplete"))
    return 1 if counts["failed"] else 0


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    folder = find_folder(options)
    manifest = read_manifest(folder)
    changed = changed_files(manifest)
    for path in sorted(changed):
        warn(f"{path} has changed since the sweep")
    layout = Layout(options.k, options.K, options.R, options.A)
    if options.html:
        refuse_overwrite("--html", options.html, [folder / MANIFEST, *map(Path, manifest.fingerprints)])
        cells = list(collect.cells(folder, manifest))
        write_file(options.html, sweep_page(cells, manifest.settings, folder.absolute().stem))
    elif options.csv:
        sys.stdout.write(tidy_table(list(collect.cells(folder, manifest)), manifest.settings))
    elif options.totals:
        sys.stdout.write(totals_table(list(collect.cells(folder, manifest)), manifest.settings))
    elif options.stats or layout != Layout():
        sys.stdout.write(stats_table(list(collect.cells(folder, manifest)), manifest.build, layout))
    else:
        return list_jobs(folder, manifest, changed)
    return 0
