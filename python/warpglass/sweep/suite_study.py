"""A study from the -B, -C and -T options of Accel-Sim's run_simulations.py."""

import glob
import os
import re
import tempfile
from pathlib import Path

from warpglass.errors import InputError
from warpglass.files import read_text
from warpglass.sweep.simulator import ask
from warpglass.sweep.study import Configuration, Study, configure
from warpglass.sweep.suites import App, choose_apps, expanded_path, optional_text, read_definitions
from warpglass.sweep.yaml_file import Value, suggestion

_UNITS = {"K": 2**-10, "M": 1, "G": 2**10, "T": 2**20}


def suite_study(definitions: list[Path], suites: str, configurations: str, traces: Path, simulator: Path) -> Study:
    known = read_definitions(definitions)
    apps = choose_apps(known, suites)
    names = dict.fromkeys(name.strip() for name in configurations.split(","))
    study = Study(
        {app.name: _find_traces(traces.absolute(), app) for app in apps},
        [_configuration(known, name, simulator) for name in names],
    )
    if sizes := [app.memory for app in apps if app.memory]:
        study.slurm["memory"] = max(sizes, key=lambda size: int(size.rstrip("KMGT")) * _UNITS.get(size[-1], 1))
    return study


def _find_traces(root: Path, app: App) -> Path:
    for levels in ("", "*/", "*/*/"):
        if found := sorted(glob.glob(f"{levels}{glob.escape(app.name)}/traces", root_dir=root)):
            return root / found[0]
    raise app.line.error(f"there is no {app.name}/traces in {root}, or one or two levels below it")


def _configuration(known: dict[str, Value], name: str, simulator: Path) -> Configuration:
    bases = {key: value.entries()["base_file"] for key, value in known.items() if "base_file" in value.entries()}
    extras = {key: value.entries() for key, value in known.items() if "extra_params" in value.entries()}
    extras.setdefault("SASS", {})
    base, *chosen = name.split("-")
    for extra in chosen:
        if extra not in extras:
            raise InputError(f"-C: no extra_params are called '{extra}'{suggestion(extra, extras)}")
    options = [optional_text(extras[extra], "extra_params") for extra in chosen]
    if base not in bases:
        try:
            preset = configure(simulator, name, base, {})
        except InputError as error:
            raise InputError(
                f"-C: '{base}' is neither a preset nor has a base_file{suggestion(base, bases)}"
            ) from error
        if any(re.sub("#.*", "", text).strip() for text in options):
            raise InputError(f"-C: '{name}' adds Accel-Sim options to a preset; give '{base}' a base_file")
        return preset
    base_file = expanded_path(bases[base].text(), bases[base])
    if not base_file.is_file():
        raise bases[base].error(f"there is no file {base_file}")
    # Accel-Sim keeps trace.config in a folder of the same name in its own tree.
    elsewhere = Path(os.environ.get("ACCELSIM_ROOT", ""), "configs/tested-cfgs", base_file.parent.name).absolute()
    trace_files = [folder / "trace.config" for folder in (base_file.parent, elsewhere)]
    trace_files = [file for file in trace_files if file.is_file()][:1]
    text = "\n".join([read_text(base_file), *options, *map(read_text, trace_files), ""])
    with tempfile.TemporaryDirectory() as scratch:
        joined = Path(scratch, "options")
        joined.write_text(text, encoding="utf-8")
        try:
            description = ask(simulator, "config", "--from-accel-sim", str(joined))
        except InputError as error:
            raise bases[base].error(re.sub(re.escape(str(joined)) + r"(:\d+)?", name, str(error))) from error
    return Configuration(name, base, {}, description, text, (base_file, *trace_files))
