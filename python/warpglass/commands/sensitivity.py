"""Ranks hardware parameters by how much a workload's time depends on each."""

import argparse
import contextlib
import functools
import os
import sys
import tempfile
from pathlib import Path

from warpglass.command_line import CommandParser
from warpglass.errors import InputError, KernelError
from warpglass.files import write_file
from warpglass.launch_filter import add_kernels_option
from warpglass.outputs import is_same_file, refuse_overwrite, require_writable, write_each
from warpglass.sensitivity.output import as_json, as_page, as_text
from warpglass.sensitivity.parameters import Gpu, chosen_keys
from warpglass.sensitivity.ranking import rank
from warpglass.sweep.default_gpu import default_gpus
from warpglass.sweep.plugins import Plugin
from warpglass.sweep.runner import How
from warpglass.sweep.simulator import find_simulator
from warpglass.sweep.study import Study
from warpglass.tables import printable

_MOST_FACTOR = 100


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = CommandParser(prog="warpglass sensitivity", description=__doc__)
    parser.add_argument("input", type=Path, metavar="INPUT", help="any input of `sim`")
    parser.add_argument("--parameters", metavar="KEYS", help="in place of the default set: 'l2.size,dram.*'")
    parser.add_argument("--factor", type=float, default=2, help="divides and multiplies each parameter (default: 2)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the ranking as JSON")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page")
    parser.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="keep the runs there, and resume from it")
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="at once (default: fill the cores)")
    sim = parser.add_argument_group("as for `sim`")
    sim.add_argument("--gpu", metavar="PRESET|FILE", help="the GPU to start from")
    sim.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change it first")
    sim.add_argument("--plugin", action="append", default=[], type=Path, metavar="FILE", help="add its policies")
    add_kernels_option(sim)
    sim.add_argument("--launch-mode", default="", choices=["stream", "graph"], help="how launches reach the GPU")
    sim.add_argument("--cold", action="store_true", help="run each node alone on empty caches")
    sim.add_argument("--reuse", action=argparse.BooleanOptionalAction, help="sample the launches that repeat")
    sim.add_argument("--sustained", action="store_true", help="at the clock that the power limit allows")
    options = parser.parse_args(arguments)
    if options.jobs is not None and options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if not 1.01 <= options.factor <= _MOST_FACTOR:
        parser.error(f"--factor must be from 1.01 to {_MOST_FACTOR}")
    if wrong := [setting for setting in options.set if "=" not in setting]:
        parser.error(f"--set takes KEY=VALUE, not '{wrong[0]}'")
    return options


def check_outputs(options: argparse.Namespace, inputs: list[Path]) -> None:
    if options.json and options.html and is_same_file(options.json, options.html):
        raise InputError("--json and --html name the same file")
    for option, path in (("--json", options.json), ("--html", options.html)):
        if path:
            refuse_overwrite(option, path, [*inputs, *(options.input.rglob("*") if path.exists() else ())])
            require_writable(path)


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    if not options.input.exists():
        raise InputError(f"there is no input {options.input}")
    simulator, path = find_simulator(), Path(os.path.abspath(options.input))
    name = options.gpu or default_gpus({path.name: path}, simulator)[path.name]
    settings = {key.strip(): value for key, _, value in (setting.partition("=") for setting in options.set)}
    plugins = [Plugin(file, simulator) for file in options.plugin]
    gpu = Gpu(simulator, os.path.abspath(name) if os.path.isfile(name) else name, settings, plugins)
    patterns = [] if options.parameters is None else options.parameters.replace(" ", "").split(",")
    keys = chosen_keys(gpu, patterns)
    study = Study({path.name: path}, [gpu.configuration({})], options.kernels, options.cold, plugins=plugins)
    study.launch_mode, study.reuse, study.sustained = options.launch_mode, options.reuse, options.sustained
    check_outputs(options, study.files)
    with contextlib.nullcontext(options.output) if options.output else tempfile.TemporaryDirectory() as folder:
        try:
            ranking = rank(study, gpu, keys, options.factor, Path(folder), How(simulator, at_once=options.jobs))
        except KernelError as error:
            print(printable(f"warpglass: {error}"), file=sys.stderr)
            return 1
    print(as_text(ranking, path.name))
    files = ((options.json, as_json), (options.html, as_page))
    write_each(functools.partial(write_file, file, text(ranking, path.name)) for file, text in files if file)
    return 1 if ranking.has_failures else 0
