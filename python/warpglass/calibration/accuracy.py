"""How far simulated values are from measured ones."""

import math
import statistics
from dataclasses import dataclass

from warpglass.calibration.pairing import Pair
from warpglass.results import STALL_PREFIX

# The driver's own traffic is a large part of a smaller L2 or DRAM count.
LEAST_MEMORY_COUNT = 100_000
_SELECTED = f"{STALL_PREFIX}selected.sum"


@dataclass(frozen=True)
class Point:
    pair: Pair
    measured: float
    simulated: float

    @property
    def error(self) -> float:
        return self.simulated / self.measured - 1


@dataclass(frozen=True)
class Accuracy:
    metric: str
    points: list[Point]
    too_small: int  # launches left out because the hardware counted too little to divide by

    @property
    def mean_error(self) -> float:
        return statistics.fmean(abs(point.error) for point in self.points)

    @property
    def bias(self) -> float:
        return statistics.fmean(point.error for point in self.points)

    @property
    def worst_first(self) -> list[Point]:
        return sorted(self.points, key=lambda point: -abs(point.error))

    @property
    def correlation(self) -> float | None:
        """Pearson's; None where it says nothing, as for two points or constant ones."""
        measured, simulated = [x.measured for x in self.points], [x.simulated for x in self.points]
        if len(self.points) < 3 or len(set(measured)) == 1 or len(set(simulated)) == 1:
            return None
        return statistics.correlation(measured, simulated)


def accuracy_of(metric: str, pairs: list[Pair]) -> Accuracy:
    least = LEAST_MEMORY_COUNT if metric.startswith(("lts__t_", "dram__sectors")) else 1
    points = [Point(pair, *values) for pair in pairs if (values := pair.values(metric))]
    usable = [point for point in points if point.measured >= least and math.isfinite(point.simulated)]
    return Accuracy(metric, usable, len(points) - len(usable))


def stall_distances(pairs: list[Pair]) -> list[float]:
    """For each launch, the share of warp cycles that would have to change reason for the two sides to agree."""
    distances = []
    for pair in pairs:
        measured = {name: value for name, value in pair.measured.metrics.items() if name.startswith(STALL_PREFIX)}
        counters = pair.simulated.metrics | {_SELECTED: pair.simulated.metrics.get("smsp__inst_executed.sum", 0)}
        simulated = {name: counters.get(name, 0) for name in measured}
        theirs, ours = sum(measured.values()), sum(simulated.values())
        if len(measured) > 1 and theirs > 0 and ours > 0:
            distances.append(sum(abs(measured[name] / theirs - simulated[name] / ours) for name in measured) / 2)
    return distances


def all_accuracies(pairs: list[Pair]) -> list[Accuracy]:
    """Of each metric that both sides have, cycles first."""
    metrics = {name for pair in pairs for name in pair.measured.metrics}
    each = (accuracy_of(name, pairs) for name in sorted(metrics, key=lambda name: (name != "cycles", name)))
    return [accuracy for accuracy in each if accuracy.points]
