"""The kinds of unit in a GPU, as its results describe them."""

from dataclasses import dataclass
from typing import Any

from warpglass.native_calls import call


@dataclass(frozen=True)
class Unit:
    title: str
    place: str  # "pipe" in a sub-core, elsewhere in an "sm", or on the "chip"
    interval: str = ""  # the parameter of a pipe that computes on data
    flop: float = 0  # of a lane's multiply-add in that pipe


def units_in(results: dict[str, Any]) -> dict[str, Unit]:
    """Those of version 0.1 describe none, and get this version's, which include theirs."""
    return {
        name: Unit(str(unit["title"]), str(unit["place"]), str(unit.get("interval", "")), float(unit.get("flop", 0)))
        for name, unit in (results["units"] if "units" in results else call("units")).items()
    }
