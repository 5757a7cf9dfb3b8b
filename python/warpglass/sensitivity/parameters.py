"""The parameters that a ranking varies, and the GPUs that result."""

import fnmatch
import re
from dataclasses import dataclass, field
from pathlib import Path

from warpglass.errors import InputError
from warpglass.results import Run, dram_peak
from warpglass.sweep.plugins import Plugin, plugin_options
from warpglass.sweep.simulator import ask
from warpglass.sweep.study import Configuration, configure
from warpglass.units import units_in

# Resources, clocks and latencies that a designer chooses, each with the counter that shows its unit in use, if it may
# not be. The pipes come from the results. The model's other parameters mostly fit it to one GPU.
_DEFAULTS = {
    "chip.sms": "",
    "chip.sm_clock": "",
    "chip.power_limit": "",
    "sm.warps": "",
    "sm.registers": "",
    "pipe.half_interval": "",  # it also paces some instructions of the tensor cores
    "tensor.rate": "busy.tensor",
    "fetch.instruction_cache": "",
    "l1.size": "",
    "l1.hit_latency": "",
    "l1.shared_latency": "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    "l1.reads_in_flight": "",
    "tma.lines_in_flight": "tma.bytes",
    "crossbar.sm_read_bandwidth": "",
    "crossbar.sm_write_bandwidth": "",
    "crossbar.gpc_read_bandwidth": "",
    "l2.size": "",
    "l2.clock": "",
    "l2.latency": "",
    "l2.far_bandwidth": "",
    "l2.atomic_interval": "l2.atomic_sectors",
    "dram.bandwidth": "",
    "dram.latency": "",
    "launch.gap": "",
    "graph.gap": "",
    "pcie.bandwidth": "pcie.sectors",
}
# Kernels were compiled to fit these.
_NEVER_LESS = ("sm.registers", "l1.size")
_GAPS = {"launch.gap": "stream", "graph.gap": "graph"}
# Changes of one cycle or nanosecond. They cost next to nothing themselves, but put events in another order.
_NUDGED = ("l2.latency", "dram.latency", "crossbar.sm_latency", "launch.link_latency")
_TIME_UNITS = ("cycles", "L2 cycles", "ns")


@dataclass(frozen=True)
class Parameter:
    key: str
    text: str
    unit: str
    meaning: str

    @property
    def more_is_slower(self) -> bool:
        return self.unit in _TIME_UNITS


@dataclass
class Side:
    """A parameter at a lower or a higher value. It has a configuration, or else a reason why not."""

    value: float
    configuration: Configuration | None = None
    refusal: str = ""


@dataclass
class Gpu:
    """The one whose parameters are varied."""

    simulator: Path
    name: str
    settings: dict[str, str]
    plugins: list[Plugin] = field(default_factory=list)
    parameters: dict[str, Parameter] = field(init=False)

    def __post_init__(self) -> None:
        words = (f"--set={key}={value}" for key, value in self.settings.items())
        listed = ask(self.simulator, "config", f"--gpu={self.name}", *words, *plugin_options(self.plugins))
        rows = re.findall(r"^(.{33}\S*) (.{17}\S*) (.{12}\S*) (.*)$", listed, re.MULTILINE)
        self.parameters = {row[0].strip(): Parameter(*map(str.strip, row)) for row in rows}

    def value_of(self, key: str) -> float | None:
        """None if it is no number."""
        if key == "dram.bandwidth":
            return dram_peak({key: parameter.text for key, parameter in self.parameters.items()})
        try:
            return float(self.parameters[key].text)
        except ValueError:
            return None

    def configuration(self, changes: dict[str, str]) -> Configuration:
        name = "-".join([Path(self.name).stem, *(f"{key}={value}" for key, value in changes.items())])
        return configure(self.simulator, name, self.name, self.settings | changes, self.plugins)

    def with_value(self, key: str, value: float) -> Side:
        """Only the simulator knows which parameters are whole numbers, so a refused fraction is tried rounded."""
        now, refusal = self.value_of(key) or 0, ""
        for tried in dict.fromkeys([float(f"{value:.6g}") if value % 1 else value, 0 if now % 1 else round(value)]):
            if tried and tried != now:
                try:
                    return Side(tried, self.configuration({key: f"{tried:.15g}"}))
                except InputError as error:
                    refusal = str(error)
        return Side(value, refusal=refusal)

    def nudges(self) -> list[Configuration]:
        sides = (self.with_value(key, (self.value_of(key) or 0) + 1) for key in _NUDGED)
        return [side.configuration for side in sides if side.configuration]


def chosen_keys(gpu: Gpu, patterns: list[str]) -> list[str]:
    keys = []
    for pattern in patterns:
        if not (matches := fnmatch.filter(gpu.parameters, pattern)):
            if not set(pattern) & set("*?["):
                gpu.configuration({pattern: "1"})  # the simulator's refusal suggests the nearest key
            raise InputError(f"--parameters: '{pattern}' matches no parameter; `warpglass config` lists them")
        keys += matches
    return list(dict.fromkeys(keys))


def default_parameters(baseline: Run) -> dict[str, str]:
    pipes = {unit.interval: f"busy.{name}" for name, unit in units_in(baseline.document).items() if unit.interval}
    return pipes | _DEFAULTS


def why_unused(key: str, baseline: Run, is_default: bool) -> str:
    """Why a parameter cannot matter to this run, or nothing. One that the user chose is tried if it might."""
    if (key == "chip.power_limit" or key.startswith("power.")) and not baseline.document.get("sustained"):
        return "it changes time only with --sustained"
    if baseline.is_of_unchosen_policy(key):
        return "no parameter chooses its policy"
    if not is_default:
        return ""
    nodes = [*baseline.kernels, *baseline.transfers]
    if key in _GAPS:
        modes = {kernel.document.get("launch_mode") for kernel in baseline.kernels}
        modes |= {"stream", "graph"} if baseline.transfers else set()  # the results do not say how those were issued
        return "" if len(nodes) > 1 and _GAPS[key] in modes else f"no launch follows other work in a {_GAPS[key]}"
    counter = default_parameters(baseline)[key]
    if counter and not baseline.count(counter):
        return "the workload does not use its unit"
    return ""


def sides_of(gpu: Gpu, key: str, factor: float, is_default: bool) -> tuple[Side, Side] | str:
    """Or the reason why the parameter cannot be scaled."""
    if not (value := gpu.value_of(key)):
        return f"its value, {gpu.parameters[key].text}, cannot be scaled"
    higher = gpu.with_value(key, value * factor)
    if is_default and key in _NEVER_LESS:
        return Side(value / factor, refusal="the kernels were compiled to fit the present value"), higher
    return gpu.with_value(key, value / factor), higher
