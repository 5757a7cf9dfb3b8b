"""Prints all that a program may rely on in a build, as JSON: `python surface.py CHECKOUT BUILD`.

tests/data/released has its output for each release, and test_released_surface.py sets today's beside those.
"""

import dataclasses
import importlib
import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

from json_keys import keys

checkout, build = (Path(folder).resolve() for folder in sys.argv[1:])
DATA = Path(__file__).resolve().parents[1] / "data"
LAUNCH = DATA / "launches/saxpy_small"


def run(*words, program="warpglass"):
    return subprocess.run([build / program, *map(str, words)], capture_output=True, text=True, check=True).stdout


def flags(text):
    """Each with " VALUE" if it takes one."""
    found = set()
    for line in re.findall(r"^  (-.*?)(?:  |$)", text, re.MULTILINE):
        takes_value = re.search(r" (?!-)\S", line)
        found |= {flag + " VALUE" * bool(takes_value) for flag in re.findall(r"(?:^|, ?)(-[-\w]+)", line)}
    return sorted(found)


def json_keys(file):
    return sorted(keys(json.loads(Path(file).read_text())))


def parameters(function):
    try:
        signature = inspect.signature(function)
    except ValueError:
        return []
    return [
        f"{each.name} {each.kind.name}{'=' * (each.default is not each.empty)}"
        for each in signature.parameters.values()
    ]


def python_names():
    """Only names and signatures are read, so neither PyTorch nor the compiled core is needed."""
    sys.path.insert(0, str(checkout / "python"))
    for module in ("torch", "torch.profiler", "torch.utils", "torch.utils.hooks", "warpglass._api.native"):
        sys.modules[module] = mock.MagicMock()
    names = {}
    for package in map(importlib.import_module, ("warpglass", "warpglass.kineto", "torch_hook", "cupti_profiler")):
        for name in package.__all__:
            value, full_name = getattr(package, name), f"{package.__name__}.{name}"
            names[full_name] = parameters(value) if callable(value) else []
            if not inspect.isclass(value):
                continue
            members = {member: getattr(value, member) for member in dir(value) if not member.startswith("_")}
            members |= (
                {each.name: None for each in dataclasses.fields(value)} if dataclasses.is_dataclass(value) else {}
            )
            for member, inner in members.items():
                names[f"{full_name}.{member}"] = parameters(inner) if inspect.isfunction(inner) else []
    results = sys.modules["warpglass"].Results(Path("plain.json").read_text(), [[]])
    names |= {f"warpglass.Results.{member}": [] for member in vars(results) if not member.startswith("_")}
    return names | {f"a record's {column}": [] for column in results.to_records()[0]}


def surface():
    commands = re.findall(r"^  ([a-z]+)  ", run("--help"), re.MULTILINE)
    all_flags = {command: flags(run(command, "--help")) for command in commands}
    for program in ("accel-sim.out", "post-traces-processing", "traceDsm"):
        all_flags[program] = flags(run("--help", program=program))
    run("sim", LAUNCH, "--json", "plain.json")
    run("sim", DATA / "stored/capture-1", "--cold", "--detail", "--json", "detail.json", "--timeline", "timeline.json")
    run("extract", DATA / "stored/capture-1", "--launch", "1", "-o", "snapshot")
    Path("study.yaml").write_text(json.dumps({"inputs": [str(LAUNCH)], "grid": {"l2.size": [25]}}))
    run("sweep", "study.yaml")
    return {
        "flags": all_flags,
        "json": {
            name: json_keys(name) for name in ("plain.json", "detail.json", "timeline.json", "snapshot/launch.json")
        },
        "columns": Path("study.sweep/results.csv").read_text().splitlines()[0].split(","),
        "parameters": json.loads(Path("plain.json").read_text())["parameters"],
        "counters": re.findall(r"^(\S+) ", run("config", "--counters"), re.MULTILINE),
        "python": python_names(),
    }


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    os.environ |= {
        "WARPGLASS_CACHE_DIR": scratch,
        "WARPGLASS_PYTHON": sys.executable,
        "WARPGLASS_BUILD_DIR": str(build),
    }
    print(json.dumps(surface(), indent=1, sort_keys=True))
