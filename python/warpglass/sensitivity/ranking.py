"""Simulates a workload with each parameter lowered and raised, and ranks the parameters by what that does."""

import dataclasses
import math
import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from warpglass.errors import InputError, KernelError
from warpglass.result_parts import ratio
from warpglass.results import Run
from warpglass.sensitivity.parameters import Gpu, Parameter, Side, default_parameters, sides_of, why_unused
from warpglass.sweep import collect
from warpglass.sweep.runner import How, finished_jobs
from warpglass.sweep.study import Configuration, Study


@dataclass
class Timing:
    """What is kept of a run, since the results of a whole model are large."""

    error: str = ""
    nanoseconds: float = 0
    joules: float | None = None
    sampling_error: float = 0  # as a fraction
    by_kernel: Counter[str] = field(default_factory=Counter)


@dataclass
class Effect:
    """Of one changed value. `change` is a fraction of the baseline's time, and None if `timing` has an error."""

    value: float
    timing: Timing
    change: float | None = None
    is_noise: bool = False
    has_failed: bool = False


@dataclass
class Entry:
    parameter: Parameter
    value: float
    lower: Effect
    higher: Effect
    kernel: str  # whose time moved most

    @property
    def effects(self) -> list[Effect]:
        return [effect for effect in (self.lower, self.higher) if effect.change is not None]

    @property
    def dependence(self) -> float:
        """The mean size of d(log time) / d(log value): 1 if time is in proportion to the value, or to its inverse."""
        slopes = [math.log1p(x.change or 0) / math.log(x.value / self.value) for x in self.effects if not x.is_noise]
        return sum(map(abs, slopes)) / len(self.effects)

    @property
    def is_backwards(self) -> bool:
        """Better hardware was slower, or worse was faster."""
        return any(
            (((effect.change or 0) > 0) == (effect.value > self.value)) != self.parameter.more_is_slower
            for effect in self.effects
            if not effect.is_noise
        )


@dataclass
class Ranking:
    baseline: Run
    factor: float
    nudge_noise: float | None  # None if no nudged run finished
    sampling_noise: float
    entries: list[Entry] = field(default_factory=list)
    not_varied: dict[str, str] = field(default_factory=dict)  # the reason, by key
    has_failures: bool = False

    @property
    def noise(self) -> float:
        return max(self.nudge_noise or 0, self.sampling_noise)


def _timing(cell: collect.Cell) -> Timing:
    if not cell.is_whole:
        return Timing(cell.flaw)
    total = cell.run.total
    return Timing("", total.time_ns, total.energy_j, total.sampling_error, cell.time_by_kernel())


def _baseline(study: Study, folder: Path, how: How) -> collect.Cell:
    """First and on all the cores, so that the other runs find its traces in the cache."""
    alone = dataclasses.replace(study, threads=how.at_once or len(os.sched_getaffinity(0)))
    with finished_jobs(alone, folder, how) as manifest:
        (cell,) = collect.cells(folder, manifest)
    if cell.run.failures:
        raise KernelError(f"nothing is ranked, since the unchanged GPU gives no whole time: {cell.flaw}")
    if not cell.is_whole or cell.run.total.time_ns <= 0:
        raise InputError(cell.flaw or "the input takes no time, so nothing is ranked")
    return cell


def _effect(side: Side, timings: dict[str, Timing], base: Timing, noise: float) -> Effect:
    if not side.configuration:
        return Effect(side.value, Timing(side.refusal))
    timing = timings[side.configuration.name]
    if timing.error:
        return Effect(side.value, timing, has_failed=True)
    change = ratio(timing.nanoseconds, base.nanoseconds) - 1
    return Effect(side.value, timing, change, abs(change) <= noise)


def _moved_most(effects: list[Effect], base: Timing) -> str:
    """Nothing if most of the change is outside the kernels, as with a gap."""
    effect = max(effects, key=lambda effect: abs(effect.change or 0))
    moved = {name: abs(effect.timing.by_kernel[name] - time) for name, time in base.by_kernel.items()}
    if effect.is_noise or len(moved) < 2 or 2 * sum(moved.values()) < abs(effect.timing.nanoseconds - base.nanoseconds):
        return ""
    return max(moved, key=moved.__getitem__)


def rank(study: Study, gpu: Gpu, keys: list[str], factor: float, folder: Path, how: How) -> Ranking:
    """`study` has one input, and the unchanged GPU. Without `keys`, the default parameters are varied."""
    first = _baseline(study, folder, how)
    plans = {
        key: why_unused(key, first.run, is_default=not keys) or sides_of(gpu, key, factor, is_default=not keys)
        for key in keys or default_parameters(first.run)
    }
    nudges = gpu.nudges()
    sides = [side for plan in plans.values() if not isinstance(plan, str) for side in plan]
    wanted: list[Configuration | None] = [*study.configurations, *nudges, *(side.configuration for side in sides)]
    configurations = list({x.name: x for x in wanted if x}.values())
    with finished_jobs(dataclasses.replace(study, configurations=configurations), folder, how) as manifest:
        timings = {cell.configuration: _timing(cell) for cell in collect.cells(folder, manifest)}

    base, nudged = _timing(first), [timings[nudge.name] for nudge in nudges]
    moves = [abs(timing.nanoseconds / base.nanoseconds - 1) for timing in nudged if not timing.error]
    ranking = Ranking(first.run, factor, max(moves, default=None), base.sampling_error)
    ranking.has_failures = any(timing.error for timing in timings.values())
    for key, plan in plans.items():
        if isinstance(plan, str):
            ranking.not_varied[key] = plan
            continue
        lower, higher = (_effect(side, timings, base, ranking.noise) for side in plan)
        entry = Entry(gpu.parameters[key], gpu.value_of(key) or 0, lower, higher, "")
        if entry.effects:
            entry.kernel = _moved_most(entry.effects, base)
            ranking.entries.append(entry)
        else:
            ranking.not_varied[key] = "; ".join(dict.fromkeys(effect.timing.error for effect in (lower, higher)))
    ranking.entries.sort(key=lambda entry: -entry.dependence)
    return ranking
