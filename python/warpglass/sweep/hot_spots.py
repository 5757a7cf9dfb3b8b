"""Where the simulator itself spends its time (perf) or its memory (heaptrack)."""

import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from warpglass.errors import InputError

UNITS = {"perf": "CPU seconds", "heaptrack": "MB at the peak"}
_MOST_KEPT = 100


def require(profile: str) -> None:
    if profile and not shutil.which(profile):
        raise InputError(f"{profile} is not installed (Debian: {'linux-perf' if profile == 'perf' else profile})")


def under_profiler(profile: str, command: list[str]) -> list[str]:
    if profile == "perf":
        return ["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "2000", "-o", "perf.data", "--", *command]
    return ["heaptrack", "-o", "heap", *command] if profile else command


def _output(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=True).stdout


def _function(symbol: str) -> str:
    """Without our namespace, and without what follows the name in brackets."""
    name = symbol.replace("(anonymous namespace)::", "").replace("warpglass::", "")
    return re.sub(r"(?<=[\w>]) ?\(.*", "", name).strip()[:100]


def read(profile: str, folder: Path) -> dict[str, float]:
    """By function, in the profile's unit."""
    costs: Counter[str] = Counter()
    if profile == "perf":
        report = _output(folder, "perf", "report", "-i", "perf.data", "--stdio", "-q", "-F", "period,symbol")
        for nanoseconds, symbol in re.findall(r"^\s*(\d+)\s+\[.\] (.*?)(?:\s{2,}.*)?$", report, re.MULTILINE):
            costs[_function(symbol)] += int(nanoseconds)
        return {name: nanoseconds / 1e9 for name, nanoseconds in costs.most_common(_MOST_KEPT)}
    recording = min((file.name for file in folder.glob("heap.*")), default="heap.zst")
    _output(folder, "heaptrack_print", "-f", recording, "--flamegraph-cost-type", "peak", "-F", "stacks.txt")
    for line in (folder / "stacks.txt").read_text(errors="replace").splitlines():
        stack, _, size = line.rpartition(" ")
        frames = stack.strip(";").split(";")
        # The innermost function of ours says more than the container that allocated for it.
        ours = [frame for frame in frames if frame.startswith("warpglass::")]
        costs[_function((ours or frames)[-1])] += int(size)
    return {name: size / 1e6 for name, size in costs.most_common(_MOST_KEPT) if size > 0}
