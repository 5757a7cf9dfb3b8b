"""Simulates inputs on GPUs and parameter grids. Run it again to resume: finished jobs are kept."""

import argparse
import sys
from pathlib import Path

from warpglass.command_line import CommandParser
from warpglass.compare.host import hot_spot_tables
from warpglass.errors import InputError
from warpglass.sweep.folder import default_folder
from warpglass.sweep.plugins import Plugin
from warpglass.sweep.runner import How, run_sweep
from warpglass.sweep.simulator import find_simulator
from warpglass.sweep.study import Study, file_name
from warpglass.sweep.study_file import read_study
from warpglass.sweep.suite_study import suite_study
from warpglass.sweep.suites import add_suite_options


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = CommandParser(prog="warpglass sweep", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, metavar="STUDY", help="a study file; with -B, definitions")
    parser.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="default: STUDY or NAME, with .sweep")
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="at once (default: fill the cores; Slurm: 256)")
    parser.add_argument("--plugin", action="append", default=[], type=Path, metavar="FILE", help="add its policies")
    parser.add_argument("--slurm", action="store_true", help="run the jobs on Slurm")
    parser.add_argument("--per-kernel", action="store_true", help="one job for each launch")
    parser.add_argument("-n", "--dry-run", action="store_true", help="check and plan, but run nothing")
    parser.add_argument("--simulator", type=Path, metavar="PATH", help="another build of warpglass to run")
    profilers = parser.add_mutually_exclusive_group()
    for option, tool in (("--profile-perf", "perf"), ("--profile-mem", "heaptrack")):
        meaning = f"run the jobs under {tool}, and list the simulator's hot spots"
        profilers.add_argument(option, dest="profile", action="store_const", const=tool, default="", help=meaning)
    suites = parser.add_argument_group("in place of a study, as for Accel-Sim's run_simulations.py")
    add_suite_options(suites)
    suites.add_argument("-C", "--configs_list", dest="configurations", metavar="CONFIGS", help="BASE[-EXTRA]...,...")
    suites.add_argument("-T", "--trace_dir", dest="traces", type=Path, metavar="FOLDER", help="the traces' root")
    suites.add_argument("-N", "--launch_name", dest="name", help="names the sweep's folder")
    options = parser.parse_intermixed_args(arguments)
    if options.jobs is not None and options.jobs < 1:
        parser.error("--jobs must be at least 1")
    return options


def choose_study(options: argparse.Namespace, simulator: Path) -> tuple[Study, Path]:
    folder = options.output or (Path(f"{file_name(options.name)}.sweep") if options.name else None)
    if not any(wanted := (options.suites, options.configurations, options.traces)):
        if len(options.files) != 1:
            raise InputError("name one study file, or give -B, -C and -T (see `warpglass sweep --help`)")
        plugins = [Plugin(file, simulator) for file in options.plugin]
        return read_study(options.files[0], simulator, plugins), folder or default_folder(options.files[0])
    if options.plugin:
        raise InputError("--plugin needs a study file, whose parameters choose its policies")
    if not all(wanted) or not folder:
        raise InputError("a sweep of suites needs -B, -C, -T and -N")
    return suite_study(options.files + options.definitions, *wanted, simulator), folder


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    simulator = find_simulator(options.simulator)
    study, folder = choose_study(options, simulator)
    study.per_kernel |= options.per_kernel
    try:
        cells = run_sweep(study, folder, How(simulator, options.slurm, options.jobs, options.profile, options.dry_run))
    except KeyboardInterrupt:
        print(f"Stopped{', but Slurm keeps its jobs' * options.slurm}. The same command resumes.", file=sys.stderr)
        raise
    if options.dry_run:
        return 0
    for table in hot_spot_tables({"total": [cell.run for cell in cells]}):
        print(table.text(), end="\n\n")
    whole = [cell.run for cell in cells if cell.is_whole]
    for key in dict.fromkeys(key for configuration in study.configurations for key in configuration.settings):
        if whole and all(run.is_of_unchosen_policy(key) for run in whole):
            print(f"warpglass: warning: {key} has no effect, since no run chooses its policy", file=sys.stderr)
    failed = sum(not cell.is_whole for cell in cells)
    print(f"Wrote {folder / 'results.csv'}, totals.csv, stats.csv and plots.html")
    if failed:
        print(f"{failed} of {len(cells)} runs are incomplete; `warpglass status` gives the reasons", file=sys.stderr)
    return 1 if failed else 0
