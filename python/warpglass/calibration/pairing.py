"""Decides which simulated launch is which measured one. Where that is in doubt, neither is used."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from warpglass.calibration.launches import Launch
from warpglass.errors import InputError
from warpglass.kernel_names import plain_name

# A table's fixed cost includes a block's way to its SM and back, which the model has in a kernel's own cycles.
BLOCK_ROUND_TRIP = 180
# Launches whose lengths differ by no more than this share can stand for each other.
_ALIKE = 0.05

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


@dataclass(frozen=True)
class Pair:
    measured: Launch
    simulated: Launch

    @property
    def kernel(self) -> str:
        return plain_name(self.simulated.kernel)

    @property
    def workload(self) -> str:
        return self.simulated.tag or self.measured.workload

    def values(self, metric: str) -> tuple[float, float] | None:
        """Measured and simulated. The simulated cycles get the profiler's cost on the measuring host."""
        measured, simulated = self.measured.metrics.get(metric), self.simulated.metrics.get(metric)
        if measured is None or simulated is None:
            return None
        found, assumed = self.measured.profiler_overhead, self.simulated.profiler_overhead
        if metric == "cycles" and found is not None and assumed is not None:
            simulated += found - BLOCK_ROUND_TRIP - assumed
        return measured, simulated


@dataclass
class Pairing:
    pairs: list[Pair] = field(default_factory=list)
    unpaired: list[str] = field(default_factory=list)  # a sentence for each group of launches


def pair_launches(measured: list[Launch], simulated: list[Launch]) -> Pairing:
    hardware, model = (grouped(side, lambda launch: launch.workload) for side in (measured, simulated))
    # With one workload on each side the files' names need not agree, provided that kernel names can confirm the match.
    if len(hardware) == len(model) == 1 and all(launch.kernel for launch in measured):
        model = {measured[0].workload: simulated}
    pairing = Pairing()
    for workload in hardware | model:
        _pair_workload(workload, hardware.get(workload, []), model.get(workload, []), pairing)
    for pair in pairing.pairs:
        _check_caches(pair)
    return pairing


def _pair_workload(workload: str, measured: list[Launch], simulated: list[Launch], pairing: Pairing) -> None:
    if not measured or not simulated:
        pairing.unpaired.append(f"{workload}: {len(measured)} measured, {len(simulated)} simulated")
    elif all(launch.kernel for launch in measured):
        _pair_by_kernel(workload, measured, simulated, pairing)
    elif measured[-1].number >= len(simulated):
        # Without names only position is left, and a partial simulation has shifted it.
        pairing.unpaired.append(f"{workload}: measured up to {measured[-1].label}, but {len(simulated)} simulated")
    else:
        for launch in measured:
            _add(launch, simulated[launch.number], pairing)
        absent = {launch.number for launch in simulated} - {launch.number for launch in measured}
        pairing.unpaired += [f"{workload}/{number:03}: simulated, not measured" for number in sorted(absent)]


def _pair_by_kernel(workload: str, measured: list[Launch], simulated: list[Launch], pairing: Pairing) -> None:
    for launch in simulated:
        if not launch.metrics:
            pairing.unpaired.append(f"{workload}: the simulation of {plain_name(launch.kernel)} failed")
    simulated = [launch for launch in simulated if launch.metrics]
    has_shapes = all(launch.grid and launch.block for launch in measured + simulated)

    def identity(launch: Launch) -> str:
        shape = f" <<<{launch.grid}, {launch.block}>>>" if has_shapes else ""
        return plain_name(launch.kernel) + shape

    hardware, model = grouped(measured, identity), grouped(simulated, identity)
    for name in hardware | model:
        ours, theirs = model.get(name, []), hardware.get(name, [])
        count = sum(map(_launch_count, theirs))
        if ours and any(launch.summary for launch in theirs) and (count == len(ours) or _are_alike(theirs)):
            pairing.pairs.append(Pair(_mean(theirs), _mean(ours)))
        elif count == len(ours):
            pairing.pairs += map(Pair, theirs, ours)
        else:
            pairing.unpaired.append(f"{workload}: {name}: {count} measured, {len(ours)} simulated")


def _launch_count(launch: Launch) -> int:
    return launch.summary.launches if launch.summary else 1


def _are_alike(summaries: list[Launch]) -> bool:
    """Whether it makes no difference which of the launches were simulated."""
    summary = summaries[0].summary if len(summaries) == 1 else None
    return summary is not None and summary.launches > 1 and summary.spread is not None and summary.spread <= _ALIKE


def _mean(launches: list[Launch]) -> Launch:
    weights = list(map(_launch_count, launches))
    shared = [name for name in launches[0].metrics if all(name in launch.metrics for launch in launches)]
    sums = {name: sum(x.metrics[name] * weight for x, weight in zip(launches, weights, strict=True)) for name in shared}
    tag = launches[0].tag if len({launch.tag for launch in launches}) == 1 else ""
    return replace(launches[0], metrics={name: total / sum(weights) for name, total in sums.items()}, tag=tag)


def _add(measured: Launch, simulated: Launch, pairing: Pairing) -> None:
    if simulated.metrics:
        pairing.pairs.append(Pair(measured, simulated))
    else:
        pairing.unpaired.append(f"{measured.label}: its simulation failed")


def _check_caches(pair: Pair) -> None:
    if pair.measured.cold and not pair.simulated.cold:
        raise InputError(
            f"{pair.measured.label} was measured with cold caches but simulated with warm ones; simulate with --cold"
        )
    if pair.simulated.cold and not pair.measured.cold:
        raise InputError(f"{pair.measured.label} was measured with warm caches but simulated with --cold")
