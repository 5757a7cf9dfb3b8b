"""The kinds of unit in a GPU, as its results describe them."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Unit:
    title: str
    place: str  # "pipe" in a sub-core, elsewhere in an "sm", or on the "chip"
    interval: str = ""  # the parameter of a pipe that computes on data
    flop: float = 0  # of a lane's multiply-add in that pipe


# Results of version 0.1 do not describe their units. This is what it had, so nothing is ever added here.
_OF_VERSION_0_1 = {
    "issue": Unit("instruction issue", "sm"),
    "fp32": Unit("FP32 pipes", "pipe", "pipe.fp32_interval", 2),
    "multiply": Unit("integer multipliers", "pipe", "pipe.multiply_interval"),
    "alu": Unit("integer and logic pipes", "pipe", "pipe.alu_interval"),
    "half": Unit("16-bit pipes", "pipe", "pipe.half_interval", 4),
    "fp64": Unit("FP64 pipes", "pipe", "pipe.fp64_interval", 2),
    "special": Unit("special-function pipes", "pipe", "pipe.special_interval"),
    "uniform": Unit("uniform pipes", "pipe"),
    "branch": Unit("branch units", "pipe"),
    "tensor": Unit("tensor cores", "pipe"),
    "l1": Unit("L1 and shared memory", "sm"),
    "sm_read_port": Unit("SM read ports", "sm"),
    "sm_write_port": Unit("SM write ports", "sm"),
    "gpc_read_port": Unit("GPC read ports", "chip"),
    "gpc_write_port": Unit("GPC write ports", "chip"),
    "l2": Unit("L2 slices", "chip"),
    "l2_atomic": Unit("L2 atomic units", "chip"),
    "far_link": Unit("link between partitions", "chip"),
    "dram": Unit("DRAM", "chip"),
}


def units_in(results: dict[str, Any]) -> dict[str, Unit]:
    if "units" not in results:
        return _OF_VERSION_0_1
    return {
        name: Unit(str(unit["title"]), str(unit["place"]), str(unit.get("interval", "")), float(unit.get("flop", 0)))
        for name, unit in results["units"].items()
    }
