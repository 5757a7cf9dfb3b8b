"""Solves for the cost of each event from the readings of `tune --power`, and writes them as a GPU file."""

import statistics
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from warpglass.calibration.power_readings import REFERENCES
from warpglass.calibration.readings import Readings
from warpglass.calibration.tuning import Tuning
from warpglass.errors import InputError

# Above this share of the limit, the governor may have lowered the clock.
_CAPPED_SHARE = 0.96
_WATTS_PER_PJ_PER_NS = 1e-3


@dataclass
class _Load:
    name: str
    watts: float
    ns: float  # from one launch to the next
    events: dict[str, float]

    def watts_of(self, costs: dict[str, float]) -> float:
        return sum(costs[key] * count for key, count in self.events.items() if key in costs) / self.ns * _WATTS_PER_PJ_PER_NS


def _loads(readings: Readings) -> dict[str, _Load]:
    names = [name.removesuffix(".ns") for name in readings.values if name.endswith(".ns")]
    loads = {name: _Load(name, readings[f"{name}.watts"], readings[f"{name}.ns"], {}) for name in names}
    for key in readings.values:
        name, _, event = key.partition(".events.")
        if event and name in loads:
            loads[name].events[event] = readings[key]
    return loads


def _costs(loads: list[_Load], idle: float) -> dict[str, float]:
    """By non-negative least squares on the relative error."""
    keys = sorted({key for load in loads for key in load.events})
    rates = np.array([[load.watts_of({key: 1}) / load.watts for key in keys] for load in loads])
    scale = rates.max(axis=0)
    solution = nnls(rates / scale, np.array([1 - idle / load.watts for load in loads]))[0] / scale
    return dict(zip(keys, solution.tolist(), strict=True))


def _voltage_slope(capped: list[tuple[_Load, _Load]], costs: dict[str, float], board: float, chip: float) -> float:
    """A load takes as many cycles as its twin on zeros, so their times give the clock, and its power the voltage."""
    on_rail = {key: cost for key, cost in costs.items() if not key.startswith("dram")}
    clocks, voltages = [], []
    for load, twin in capped:
        rail = load.watts_of(on_rail)
        voltages.append(((load.watts - board - (load.watts_of(costs) - rail)) / (chip + rail)) ** 0.5 - 1)
        clocks.append(twin.ns / load.ns - 1)
    return float(np.dot(clocks, voltages) / np.dot(clocks, clocks))


def tune_power(readings: Readings) -> Tuning:
    loads = _loads(readings)
    limit = readings["chip.power_limit"]
    free = {name: load for name, load in loads.items() if load.watts < _CAPPED_SHARE * limit}
    idle = statistics.mean(readings[f"power.idle_{when}.watts"] for when in ("before", "after"))
    board = min(readings["power.no_context.watts"], idle)
    costs = _costs(list(free.values()), idle)
    error = statistics.mean(abs((idle + load.watts_of(costs)) / load.watts - 1) for load in free.values())
    values = {"board_idle": board, "chip_idle": idle - board} | costs
    twins = ((load, free.get(name.rpartition(".")[0] + ".zeros")) for name, load in loads.items() if name not in free)
    capped = [(load, twin) for load, twin in twins if twin]
    values["voltage_slope"] = _voltage_slope(capped, costs, board, idle - board)
    values |= {key.removeprefix("power."): readings[key] for key in REFERENCES}
    lines = [f"# error {error:.3f}", "format: 1", f"base: {readings.values['base']}", "chip:", f"  power_limit: {limit:g}", "power:"]
    lines += [f"  {key}: {value:.4g}" for key, value in values.items()]
    return Tuning("\n".join(lines) + "\n", len(values) + 1)
