"""Solves for the cost of each event from the readings of `tune --power`, and writes them as a GPU file."""

import re
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar, nnls

from warpglass.calibration.power_readings import REFERENCES
from warpglass.calibration.readings import MissingReading, Readings
from warpglass.calibration.tuning import Entry, Tuning
from warpglass.errors import InputError
from warpglass.profile.gpu_file import Reals
from warpglass.tables import printable

# Above this share of the limit, the governor may have lowered the clock.
_CAPPED_SHARE = 0.94
# A lesser drop of the clock is too small to show the voltage.
_TELLING_CLOCK = 0.95
# Shares energy out among events that always come together, in place of giving it all to one.
_RIDGE = 0.05
_STEEPEST_SLOPE = 2
# A lesser warming is too small to show the leakage.
_TELLING_CELSIUS = 4
_WATTS_PER_PJ_PER_NS = 1e-3


@dataclass
class _Loads:
    """A row for each load, and a column for each kind of event."""

    names: list[str]
    events: list[str]
    watts_per_pj: Reals
    watts: Reals
    clock: Reals  # as a share of the full one
    board_idle: float
    chip_idle: float

    def solve(self, voltage_slope: float) -> tuple[Reals, Reals]:
        """The costs, by non-negative least squares on the relative error, and each load's error."""
        squared_voltage = (1 + voltage_slope * (self.clock - 1)) ** 2
        in_dram = np.array([event.startswith("dram") for event in self.events])
        shares = self.watts_per_pj * np.where(in_dram, 1, squared_voltage[:, None]) / self.watts[:, None]
        wanted = 1 - (self.board_idle + self.chip_idle * squared_voltage) / self.watts
        scale = shares.max(axis=0)
        matrix = np.vstack([shares / scale, _RIDGE * np.eye(len(scale))])
        costs = nnls(matrix, np.append(wanted, np.zeros(len(scale))))[0] / scale
        return costs, shares @ costs - wanted


def _positive(readings: Readings, name: str) -> float:
    if readings[name] <= 0:
        raise InputError(f"the reading {name} is {readings[name]:g}, but must be above 0")
    return readings[name]


def _clock_share(readings: Readings, load: str) -> float:
    """A load takes as many cycles as its twin on zeros, so their times tell how far the governor went."""
    if readings[f"{load}.watts"] < _CAPPED_SHARE * readings["chip.power_limit"]:
        return 1
    twin = load.rpartition(".")[0] + ".zeros"
    if readings[f"{twin}.watts"] >= _CAPPED_SHARE * readings["chip.power_limit"]:
        raise InputError(f"the limit of {readings['chip.power_limit']:g} W is too low: even {twin} reaches it")
    return min(_positive(readings, f"{twin}.ns") / readings[f"{load}.ns"], 1)


def _without_slow_warming(readings: Readings, loads: list[str]) -> tuple[float, Reals]:
    """Idle power and the loads' watts, less what the board leaks for having been loaded for minutes."""
    watts = np.array([_positive(readings, f"{load}.watts") for load in loads])
    before, after = (_positive(readings, f"power.idle_{when}.watts") for when in ("before", "after"))
    cool = readings["power.idle_before.celsius"]
    warming = readings["power.idle_after.celsius"] - cool
    if warming < _TELLING_CELSIUS or after <= before:
        return (before + after) / 2, watts
    celsius = np.array([readings[f"{load}.celsius"] for load in loads])
    own_heat = np.polyfit(watts, celsius, 1)[0] * (watts - before)
    return before, watts - (after - before) / warming * (celsius - cool - own_heat)


def _read_loads(readings: Readings) -> _Loads:
    counted = [key.partition(".events.") for key in readings.values if ".events." in key]
    names, events = sorted({load for load, _, _ in counted}), sorted({event for _, _, event in counted})
    if len(names) < len(events) or not names:
        raise InputError("the readings hold too few loads; `warpglass tune --power --save-readings` writes them all")
    rates = np.zeros((len(names), len(events)))
    for load, between, event in counted:
        rate = _positive(readings, load + between + event) / _positive(readings, f"{load}.ns")
        rates[names.index(load), events.index(event)] = rate * _WATTS_PER_PJ_PER_NS
    idle, watts = _without_slow_warming(readings, names)
    board = min(_positive(readings, "power.no_context.watts"), idle)
    return _Loads(
        names, events, rates, watts, np.array([_clock_share(readings, n) for n in names]), board, idle - board
    )


def _tune_power(readings: Readings) -> Tuning:
    loads = _read_loads(readings)
    tuning = Tuning(base=str(readings.values.get("base")))
    if not all(re.fullmatch(r"\w+", word) for word in (tuning.base, *loads.events)):
        raise InputError("the readings name a preset or an event that cannot be one")
    capped = np.count_nonzero(loads.clock < _TELLING_CLOCK)
    search = minimize_scalar(lambda slope: np.sum(loads.solve(slope)[1] ** 2), bounds=(0, _STEEPEST_SLOPE))
    costs, errors = loads.solve(search.x)
    entries = [
        Entry("chip.power_limit", f"{readings['chip.power_limit']:g}", "driver"),
        Entry("power.board_idle", f"{loads.board_idle:.1f}", "with no context"),
        Entry("power.chip_idle", f"{loads.chip_idle:.1f}", "the rest, with one"),
    ]
    for event, cost, rates in zip(loads.events, costs, loads.watts_per_pj.T, strict=True):
        value = np.format_float_positional(cost, 3, fractional=False, trim="-")
        most = loads.names[np.argmax(rates / loads.watts)].removeprefix("power.")
        entries.append(Entry(f"power.{event}", value, f"fit; counts most in {printable(most)}"))
    if capped:
        entries.append(Entry("power.voltage_slope", f"{search.x:.2f}", f"fit to {capped} loads at the limit"))
    else:
        tuning.kept.append("power.voltage_slope: no load reached the limit")
    entries += [Entry(key, f"{readings[key]:g}", f"{tuning.base}'s {origin}") for key, origin in REFERENCES.items()]
    tuning.derived = len(entries)
    tuning.write(
        f"Written by `warpglass tune --power`; the other values are {tuning.base}'s.\n"
        f"The costs give the power of its {len(errors)} loads within {np.abs(errors).mean():.1%} on average.",
        entries,
    )
    return tuning


def tune_power(readings: Readings) -> Tuning:
    try:
        return _tune_power(readings)
    except MissingReading as missing:
        raise InputError(f"the readings lack {missing}; `warpglass tune --power --save-readings` writes it") from None
