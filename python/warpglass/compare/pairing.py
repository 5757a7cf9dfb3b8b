"""Finds the launches that two sets of results have in common."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from warpglass.errors import InputError
from warpglass.result_parts import KernelResult
from warpglass.results import Run, read_run

Side = dict[str, Run]  # by the file's name within its folder


@dataclass(frozen=True)
class Pair:
    label: str
    a: KernelResult
    b: KernelResult
    runs: tuple[Run, Run]

    @property
    def speed_up(self) -> float:
        """By time where both have it, since the clocks may differ."""
        if self.a.time_ns > 0 and self.b.time_ns > 0:
            return self.a.time_ns / self.b.time_ns
        return max(self.a.cycles, 1) / max(self.b.cycles, 1)


@dataclass
class Pairing:
    pairs: list[Pair] = field(default_factory=list)
    runs: dict[str, tuple[Run, Run]] = field(default_factory=dict)
    unpaired: list[list[str]] = field(default_factory=list)  # label and reason


def _is_program(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.X_OK)):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def read_side(path: Path) -> Side:
    if not path.is_dir():
        if _is_program(path):
            raise InputError(f"{path} is a program; to compare two builds, name their work with --study or --input")
        return {"": read_run(path)}
    is_sweep = (path / "sweep.json").exists()
    if is_sweep and not (path / "results.csv").exists():
        raise InputError(f"the sweep in {path} has not finished; `warpglass status` lists its jobs")
    folder = path / "results" if is_sweep else path
    # Hidden files are unfinished ones, or what macOS puts beside a copy.
    files = sorted(folder.glob("[!.]*.json")) or sorted(folder.glob("[!.]*/[!.]*.json"))
    if not files:
        raise InputError(f"{folder} holds no results")
    # Two sweeps of one configuration each pair up whatever those are called.
    folder = files[0].parent if len({file.parent for file in files}) == 1 else folder
    return {str(file.relative_to(folder).with_suffix("")): read_run(file) for file in files}


def _by_occurrence(run: Run, other: Run) -> dict[tuple[str, int], KernelResult]:
    """A launch that failed keeps its place among those of its name. If it could not be read, the other run names it."""
    names = {kernel.index: kernel.name for kernel in other.kernels}
    known = set(names.values())
    launches = [(kernel.index, kernel.name, kernel) for kernel in run.kernels]
    failures = ((int(failure.get("index", 0)), str(failure.get("name"))) for failure in run.failures)
    failed = [(index, name if name in known else names.get(index, name), None) for index, name in failures]
    seen: Counter[str] = Counter()
    kernels = {}
    for _, name, kernel in sorted([*launches, *failed], key=lambda launch: launch[0]):
        seen[name] += 1
        if kernel:
            kernels[name, seen[name]] = kernel
    return kernels


def _pair_runs(name: str, runs: tuple[Run, Run], pairing: Pairing) -> None:
    def label(kernel: KernelResult) -> str:
        return f"{name} [{kernel.index}] {kernel.short_name}".strip()

    a, b = _by_occurrence(*runs), _by_occurrence(*reversed(runs))
    if len(a) == len(b) == 1 and a.keys() != b.keys() and not any(run.failures or run.total.partial for run in runs):
        # Two versions of one kernel seldom share a name.
        (first,), (second,) = a.values(), b.values()
        pairing.pairs.append(Pair(f"{label(first)} -> {second.short_name}", first, second, runs))
        return
    pairing.pairs += [Pair(label(kernel), kernel, b[key], runs) for key, kernel in a.items() if key in b]
    pairing.unpaired += [[label(kernel), "only in A"] for key, kernel in a.items() if key not in b]
    pairing.unpaired += [[label(kernel), "only in B"] for key, kernel in b.items() if key not in a]
    for side, run in zip("AB", runs, strict=True):
        pairing.unpaired += [[f"{name} [{x.get('index')}]".strip(), f"failed in {side}"] for x in run.failures]


def pair_kernels(a: Side, b: Side) -> Pairing:
    """Within files of one name, the nth launch of a kernel pairs with the nth."""
    if len(a) == len(b) == 1:
        a, b = {"": next(iter(a.values()))}, {"": next(iter(b.values()))}
    pairing = Pairing()
    for name in a | b:
        if name in a and name in b:
            pairing.runs[name] = a[name], b[name]
            _pair_runs(name, pairing.runs[name], pairing)
        else:
            pairing.unpaired.append([name, f"only in {'A' if name in a else 'B'}"])
    return pairing
