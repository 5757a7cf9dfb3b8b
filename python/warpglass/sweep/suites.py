"""Accel-Sim's definition files, which hold suites of programs and named configurations."""

import argparse
import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from warpglass.errors import InputError
from warpglass.sweep.yaml_file import Value, read_yaml, suggestion

_LONGEST_ARGUMENTS = 256
_DEFINING_KEYS = ("base_file", "extra_params", "exec_dir", "data_dirs", "execs")
_PATTERNS = ("define-*.yml", "apps/define-*.yml", "configs/define-*.yml")


@dataclass(frozen=True)
class App:
    """One program with one set of arguments."""

    executable: str
    arguments: str
    executable_folder: str
    data_folder: str
    kernel_filter: str
    memory: str
    line: Value

    @property
    def name(self) -> str:
        folder = re.sub(r"[^a-zA-Z0-9^]", "_", self.arguments) or "NO_ARGS"
        if len(folder) > _LONGEST_ARGUMENTS:
            folder = "hashed_args_" + hashlib.md5(self.arguments.encode(), usedforsecurity=False).hexdigest()
        return f"{self.executable}/{folder}"


def add_suite_options(group: argparse._ActionsContainer) -> None:
    group.add_argument("-B", "--benchmark_list", dest="suites", metavar="SUITES", help="SUITE[:PROGRAM[:INDEX]],...")
    group.add_argument(
        "--definitions",
        action="append",
        type=Path,
        default=[],
        metavar="PATH",
        help="a YAML file of suites or configurations, or a folder with apps/ and configs/ (default: this folder)",
    )


def read_definitions(paths: list[Path]) -> dict[str, Value]:
    files = []
    for path in paths or [Path()]:
        found = [file for pattern in _PATTERNS for file in sorted(path.glob(pattern))] if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path.absolute()} holds no {' or '.join(_PATTERNS)}; name them with --definitions")
        files += found
    entries = [entry for file in files for entry in read_yaml(file).entries().items()]
    for name, value in entries:
        # Other text is left alone, since it may be there for its anchor.
        if value.slip and value.text().startswith(_DEFINING_KEYS):
            raise value.error(f"{name} needs 'key: value' lines{value.slip}")
    return {name: value for name, value in entries if value.is_map}


def optional_text(entries: dict[str, Value], key: str) -> str:
    return entries[key].text().strip() if key in entries and not entries[key].is_empty else ""


def expanded_path(text: str, line: Value) -> Path:
    """Relative to the current folder, as in Accel-Sim, or else to the file that names it."""
    path = Path(os.path.expanduser(os.path.expandvars(text)))
    if unset := re.search(r"\$\{?(\w+)", str(path)):
        raise line.error(f"the environment variable {unset[1]} is not set")
    return (path if path.exists() else line.path.parent / path).absolute()


def _apps_of(suite: Value) -> list[App]:
    keys = suite.entries()
    folders = optional_text(keys, "exec_dir"), optional_text(keys, "data_dirs")
    apps = []
    for program in keys["execs"].items():
        for executable, runs in program.entries().items():
            if ".." in Path(executable).parts or os.path.isabs(executable):
                raise runs.error(f"the program '{executable}' must lie inside exec_dir")
            for run in [runs] if runs.is_empty else runs.items():
                fields = run.entries()
                arguments, kernels = optional_text(fields, "args"), optional_text(fields, "kernel-name-filter")
                memory = optional_text(fields, "accel-sim-mem")
                if not re.fullmatch(r"(\d+[KMGT]?)?", memory):
                    raise fields["accel-sim-mem"].error(f"'{memory}' is not a size such as 8G")
                apps.append(App(executable, arguments, *folders, kernels, memory, run))
    return apps


def choose_apps(definitions: dict[str, Value], text: str) -> list[App]:
    suites = {name: value for name, value in definitions.items() if "execs" in value.entries()}
    chosen: dict[str, App] = {}
    for item in text.split(","):
        suite, executable, index, *_ = *item.strip().split(":"), "", ""
        if suite not in suites:
            raise InputError(f"-B: no suite is called '{suite}'{suggestion(suite, suites)}")
        apps = _apps_of(suites[suite])
        if executable:
            known = dict.fromkeys(app.executable for app in apps)
            if executable not in known:
                raise InputError(f"-B: '{suite}' has no program '{executable}'{suggestion(executable, known)}")
            apps = [app for app in apps if app.executable == executable]
        if index:
            if not index.isdecimal() or int(index) >= len(apps):
                raise InputError(f"-B: in '{item}', the index must be from 0 to {len(apps) - 1}")
            apps = [apps[int(index)]]
        for app in apps:
            if chosen.setdefault(app.name, app).arguments != app.arguments:
                raise app.line.error(f"these arguments and '{chosen[app.name].arguments}' share the folder {app.name}")
    return list(chosen.values())
