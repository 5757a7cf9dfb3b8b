"""Runs `capture` or `measure` on every program of some suites."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from warpglass.command_line import CommandParser
from warpglass.errors import InputError
from warpglass.files import read_text
from warpglass.sweep.fingerprints import stamp
from warpglass.sweep.simulator import find_simulator
from warpglass.sweep.study import file_name
from warpglass.sweep.suites import App, add_suite_options, choose_apps, expanded_path, read_definitions
from warpglass.tables import printable


@dataclass
class Step:
    """What one command does with one program."""

    output: Path
    options: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)


def capture_step(root: Path, app: App) -> Step:
    """Into the layout that `sweep -T` reads."""
    environment = {"DYNAMIC_KERNEL_RANGE": f"@{app.kernel_filter}"} if app.kernel_filter else {}
    return Step(root / app.name / "traces", environment=environment)


def measure_step(root: Path, app: App) -> Step:
    """Into a file named as a sweep names its results, so that `correlate` pairs the two."""
    patterns = app.kernel_filter.replace(".*", "*").replace(".", "?").split("|") if app.kernel_filter else []
    if not all(re.fullmatch(r"[\w*?:]+", pattern) for pattern in patterns):
        raise app.line.error("`measure` takes a kernel-name-filter of names, '.', '.*' and '|' only")
    return Step(root / f"{file_name(app.name)}.csv", [f"--kernel={pattern}" for pattern in patterns])


def _command(app: App) -> list[str]:
    program = expanded_path(app.executable_folder, app.line) / app.executable
    if not shutil.which(program):
        raise app.line.error(f"cannot run {program}")
    try:
        words = [os.path.expandvars(word) for word in shlex.split(app.arguments)]
    except ValueError as error:
        raise app.line.error(f"args: {error}") from error
    if any(re.fullmatch(r"[|&;]+|\d?[<>].*", word) for word in words):
        raise app.line.error("args do not pass through a shell; put pipes and redirections in a script")
    return [str(program), *words]


def _data(app: App) -> Path | None:
    data = expanded_path(app.data_folder, app.line) / app.executable / "data" if app.data_folder else None
    return data if data and data.is_dir() else None


def run_suites(name: str, arguments: list[str], step_of: Callable[[Path, App], Step]) -> int:
    """Each program runs in FOLDER/PROGRAM/ARGUMENTS, where `data` leads to its data, as under Accel-Sim's scripts."""
    parser = CommandParser(
        prog=f"warpglass {name}", description="Other options apply to each program.", allow_abbrev=False
    )
    add_suite_options(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    options, others = parser.parse_known_args(arguments)
    if "--" in arguments:
        raise InputError("-B names the programs, so there can be no command after --")
    root = options.output.absolute()
    apps = choose_apps(read_definitions(options.definitions), options.suites)
    runs = [(app, _command(app), _data(app), step_of(root, app)) for app in apps]
    failed = []
    for number, (app, command, data, step) in enumerate(runs, 1):
        folder = root / app.name
        done = folder / f".{name}-done"
        request = ascii((command, stamp(Path(command[0])), app.kernel_filter, others))
        is_kept = done.exists() and step.output.exists() and read_text(done) == request
        print(printable(f"[{number}/{len(runs)}] {app.name}{': already done' * is_kept}"), file=sys.stderr, flush=True)
        if is_kept:
            continue
        folder.mkdir(parents=True, exist_ok=True)
        done.unlink(missing_ok=True)
        if data and not os.path.lexists(folder / "data"):
            (folder / "data").symlink_to(data)
        words = [str(find_simulator()), name, "-o", str(step.output), *step.options, *others, "--", *command]
        if subprocess.run(words, cwd=folder, env=os.environ | step.environment).returncode == 0:
            done.write_text(request)
        else:
            failed.append(app.name)
    print(printable(f"{len(runs) - len(failed)} of {len(runs)} programs done in {root}"))
    for app_name in failed:
        print(printable(f"failed: {app_name}"))
    return 1 if failed else 0
