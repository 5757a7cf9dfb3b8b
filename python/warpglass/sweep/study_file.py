"""Reads and checks a study file. docs/studies.md describes it."""

import functools
import glob
import itertools
import math
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from warpglass.errors import InputError
from warpglass.sweep.default_gpu import default_gpus
from warpglass.sweep.plugins import Plugin, plugin_options
from warpglass.sweep.simulator import ask
from warpglass.sweep.study import Configuration, Study, configure, file_name
from warpglass.sweep.yaml_file import Value, read_yaml

_SIM_KEYS = ("kernels", "cold", "detail", "launch_mode", "reuse", "sustained", "threads")
_KEYS = ("format", "inputs", "plugins", "gpus", "set", "grid", *_SIM_KEYS, "per_kernel", "slurm")
_SLURM_KEYS = ("partition", "account", "qos", "constraint", "minutes", "memory")
_MOST_POINTS = 100_000

# From a name, a GPU and settings.
_Resolver = Callable[[str, str, dict[str, str]], Configuration]


def read_study(path: Path, simulator: Path, more_plugins: Sequence[Plugin] = ()) -> Study:
    root = read_yaml(path)
    keys = root.entries(_KEYS)
    if "format" in keys and keys["format"].text() != "1":
        raise keys["format"].error(f"this version cannot read study format {keys['format'].text()}")
    if "inputs" not in keys:
        raise root.error("a study needs 'inputs'")
    inputs = _inputs(keys["inputs"])
    defaults = {} if "gpus" in keys else default_gpus(inputs, simulator)
    plugins = [_plugin(item, simulator) for item in keys["plugins"].items()] if "plugins" in keys else []
    plugins += more_plugins
    configurations = _configurations(
        root, keys, list(dict.fromkeys(defaults.values())), functools.partial(configure, simulator, plugins=plugins)
    )
    study = Study(inputs, configurations, source=path.absolute(), gpu_by_input=defaults, plugins=plugins)
    for flag in keys.keys() & {"cold", "detail", "per_kernel", "reuse", "sustained"}:
        setattr(study, flag, keys[flag].flag())
    if "kernels" in keys:
        study.kernels = ",".join(item.text() for item in keys["kernels"].items())
    if "launch_mode" in keys:
        study.launch_mode = keys["launch_mode"].text()
        if study.launch_mode not in ("stream", "graph"):
            raise keys["launch_mode"].error(f"launch_mode is '{study.launch_mode}', but must be stream or graph")
    if "threads" in keys:
        study.threads = keys["threads"].count(1024)
    if "slurm" in keys:
        study.slurm = {key: _slurm_option(value) for key, value in keys["slurm"].entries(_SLURM_KEYS).items()}
    return study


def _slurm_option(value: Value) -> str:
    if value.key == "minutes":
        return str(value.count(10**6))
    form = r"\d+[KMGT]?" if value.key == "memory" else r"[\w.,:@+&|-]+"
    if not re.fullmatch(form, value.text()):
        raise value.error(f"'{value.text()}' is not {'a size such as 8G' if value.key == 'memory' else 'a Slurm name'}")
    return value.text()


def _beside(value: Value, text: str) -> Path:
    return Path(os.path.abspath(value.path.parent.resolve() / os.path.expanduser(text)))


def _plugin(value: Value, simulator: Path) -> Plugin:
    try:
        plugin = Plugin(_beside(value, value.text()), simulator)
        ask(simulator, "config", *plugin_options([plugin]))
    except InputError as error:
        raise value.error(str(error)) from error
    return plugin


def _paths(value: Value) -> list[Path]:
    for text in (value.text(), os.path.expandvars(value.text())):
        if os.path.exists(_beside(value, text)):
            return [_beside(value, text)]
    matches = sorted(glob.glob(os.path.expanduser(text), root_dir=value.path.absolute().parent))
    if not matches:
        raise value.error(f"there is no input {_beside(value, text)}{value.slip}")
    return [_beside(value, match) for match in matches]


def names_for(paths: list[Path]) -> list[str]:
    """As much of the paths' ends as tells them apart."""
    for depth in range(1, max(len(path.parts) for path in paths) + 1):
        names = ["/".join(path.parts[-depth:]) for path in paths]
        if len(set(names)) == len(set(paths)):
            break
    return names


def _inputs(value: Value) -> dict[str, Path]:
    items = list(value.entries().values()) if value.is_map and not value.is_empty else value.items()
    found = [(item, path) for item in items for path in _paths(item)]
    names = [item.key for item, _ in found] if value.is_map else names_for([path for _, path in found])
    inputs, taken = {}, set()
    for name, (item, path) in zip(names, found, strict=True):
        if file_name(name) in taken:
            raise item.error(f"the input '{name}' is given twice")
        taken.add(file_name(name))
        inputs[name] = path
    return inputs


def _parameters(value: Value) -> dict[str, Value]:
    """Takes both `l2: {size: 25}` and `l2.size: 25`, as a GPU file does."""
    parameters = {}
    for key, entry in value.entries().items():
        group = {f"{key}.{name}": inner for name, inner in _parameters(entry).items()} if entry.is_map else {key: entry}
        for name, inner in group.items():
            if name in parameters:
                raise inner.error(f"'{name}' is given twice")
            parameters[name] = inner
    return parameters


def _setting(value: Value) -> str:
    return f"[{','.join(item.text() for item in value.items())}]" if value.is_list else value.text()


def _points(value: Value) -> list[dict[str, Value]]:
    points = []
    for grid in value.items():
        axes = {key: axis.items() for key, axis in _parameters(grid).items()}
        if (count := math.prod(map(len, axes.values()))) > _MOST_POINTS:
            raise grid.error(f"the grid has {count:,} points; the most is {_MOST_POINTS:,}")
        points += [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    return points


def _configurations(
    root: Value, keys: dict[str, Value], defaults: list[str], resolve: _Resolver
) -> list[Configuration]:
    fixed = _parameters(keys["set"]) if "set" in keys else {}
    points = _points(keys["grid"]) if "grid" in keys else [{}]
    gpus: list[tuple[Value | None, str]] = [(None, preset) for preset in defaults]
    if "gpus" in keys:
        gpus = [(item, item.text()) for item in keys["gpus"].items()]
    configurations: dict[str, Configuration] = {}
    for (item, gpu), point in itertools.product(gpus, points):
        if item and os.path.isfile(_beside(item, gpu)):
            gpu = str(_beside(item, gpu))
        name = "-".join([Path(gpu).stem, *(f"{key}={_setting(value)}" for key, value in point.items())])
        if name in configurations:
            raise [item or root, *point.values()][-1].error(f"the configuration '{name}' is given twice")
        configurations[name] = _configure(resolve, name, gpu, item or root, fixed | point)
    return list(configurations.values())


def _configure(resolve: _Resolver, name: str, gpu: str, gpu_line: Value, lines: dict[str, Value]) -> Configuration:
    settings = {key: _setting(value) for key, value in lines.items()}
    try:
        return resolve(name, gpu, settings)
    except InputError as error:
        # The line to blame is the first that brings this complaint about.
        for count, line in enumerate([gpu_line, *lines.values()]):
            try:
                resolve(name, gpu, dict(itertools.islice(settings.items(), count)))
            except InputError as earlier:
                if str(earlier) == str(error):
                    raise line.error(f"{error}{line.slip}") from error
        raise
