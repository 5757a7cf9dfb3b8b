"""The results that `warpglass sim --json` writes, for reports, sweeps and comparisons."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpglass.errors import InputError
from warpglass.json_text import read_json
from warpglass.kernel_names import demangle, name_with_functor
from warpglass.limits import LARGEST_FIGURE
from warpglass.units import Unit, units_in

Document = dict[str, Any]
Source = tuple[str, int]  # a file and a line

FORMAT = 1
SECTOR_BYTES = 32
SUB_CORES = 4
STALL_PREFIX = "smsp__warps_issue_stalled_"
_LONGEST_NAME = 72


def ratio(part: float, whole: float) -> float:
    return part / whole if whole > 0 else 0.0


def finite(value: Any) -> float:
    if not abs(number := float(value)) < LARGEST_FIGURE:
        raise ValueError("a figure is not finite")
    return number


def numbers(values: dict[str, Any]) -> dict[str, float]:
    return {name: finite(value) for name, value in values.items()}


def _optional(document: Document, key: str) -> float | None:
    return None if document.get(key) is None else finite(document[key])


def dram_peak(parameters: Mapping[str, Any]) -> float:
    """GB/s at the pins."""
    given = float(parameters.get("dram.bandwidth", 0))
    return given or 2 * float(parameters["dram.clock"]) * float(parameters["dram.bus_width"]) / 8000


def launch_gap(run: Document, kernel: Document) -> float:
    """Nanoseconds before the kernel, if it follows another."""
    key = "graph.gap" if kernel.get("launch_mode") == "graph" else "launch.gap"
    return float(run.get("parameters", {}).get(key, 0))


@dataclass(frozen=True)
class Advice:
    """A cause, and the time of its kernel or run with that cause removed."""

    cause: str
    title: str
    source: Source | None
    remedy: str
    nanoseconds: float
    offset: int | None  # of the instruction
    is_timed: bool  # or else estimated from the counters


def advice_in(document: Document) -> list[Advice]:
    return [
        Advice(
            str(entry["cause"]),
            str(entry.get("title") or entry["cause"]),
            (str(entry["file"]), int(entry["line"])) if entry.get("file") and entry.get("line") else None,
            str(entry.get("remedy") or ""),
            finite(entry["time_ns"]),
            None if entry.get("offset") is None else int(entry["offset"]),
            bool(entry.get("timed", True)),
        )
        for entry in document.get("advice") or []
    ]


class Span:
    """Work that took time and energy. Results of version 0.1 have no energy."""

    def __init__(self, document: Document) -> None:
        self.nanoseconds = finite(document.get("time_ns", 0))
        self.joules = _optional(document, "energy_j")
        self.watts = _optional(document, "power_w")
        self.joules_by_component = numbers(document.get("energy", {}))


class Node(Span):
    """A launch, copy or memset that was timed."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.document = document
        self.layer = str(document.get("tag") or "")
        self.operator = str(document.get("operator") or "")
        self.stream = int(document.get("stream", 0))
        self.start_ns = finite(document.get("start_ns", 0))
        self.counters = numbers(document.get("counters", {}))

    def count(self, counter: str) -> float:
        return self.counters.get(counter, 0.0)

    @property
    def end_ns(self) -> float:
        return self.start_ns + self.nanoseconds


class Transfer(Node):
    """One copy or memset."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.name = f"{document['kind']} {document['direction']}".replace("_", " ")
        self.bytes = int(document["bytes"])


class Kernel(Node):
    """One launch."""

    def __init__(self, document: Document, position: int, run: Document, units: dict[str, Unit]) -> None:
        super().__init__(document)
        self.name = str(document["name"])
        self.index = int(document.get("index", position))
        self.cycles = int(document["cycles"])
        self.own_cycles = self.cycles - int(run.get("profiler_overhead", 0))
        self.gap_ns = launch_gap(run, document)
        self.warp_instructions = int(document.get("warp_instructions", 0))
        self.utilisation = numbers(document.get("utilisation", {}))
        self.advice = advice_in(document)
        self.is_examined = bool(document.get("examined", "advice" in document))
        self.parameters = run.get("parameters", {})
        self.units = units

    @property
    def full_name(self) -> str:
        return demangle(self.name)

    @property
    def short_name(self) -> str:
        name = name_with_functor(self.name) if self.full_name != self.name else self.name
        return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."

    @property
    def has_code(self) -> bool:
        return bool(self.document.get("code", {}).get("offset"))

    @property
    def why_no_detail(self) -> str:
        if "reused_from" in self.document:
            return f"This launch is estimated. See launch {self.document['reused_from']}, or simulate with --no-reuse."
        return "Simulate with --detail to see this."

    def unit_title(self, unit: str) -> str:
        return self.units[unit].title if unit in self.units else unit

    def units_at(self, place: str) -> list[str]:
        return [name for name, unit in self.units.items() if unit.place == place]

    @property
    def own_dram_write_sectors(self) -> float:
        """Without those that Nsight Compute leaves in L2."""
        return self.count("dram__sectors_write.sum") - self.count("dram.profiler_write_sectors")

    def parameter(self, key: str) -> float:
        return float(self.parameters[key])

    def stall_shares(self) -> dict[str, float]:
        """Of all warp cycles, by reason, the commonest first. `selected` are those in which the warp issued."""
        cycles = {
            name.removeprefix(STALL_PREFIX).removesuffix(".sum"): value
            for name, value in self.counters.items()
            if name.startswith(STALL_PREFIX) and value > 0
        }
        total = sum(cycles.values())
        return {reason: cycles[reason] / total for reason in sorted(cycles, key=lambda reason: -cycles[reason])}


class Total(Span):
    """Of a run, a layer or an operator."""

    def __init__(self, document: Document, failures: int = 0, is_partial: bool = False) -> None:
        super().__init__(document)
        self.interval_ns = [finite(end) for end in document.get("time_interval_ns", [])]  # of a sampled run
        self.kernels = int(document.get("kernels", 0))
        self.kernel_nanoseconds = float(document.get("kernel_time_ns", 0))
        self.transfers = int(document.get("transfers", 0))
        self.transfer_nanoseconds = float(document.get("transfer_time_ns", 0))
        self.failed = max(int(document.get("failed", 0)), failures)
        self.unfinished = int(document.get("unfinished", 0))  # launches, copies and memsets that were not run
        self.is_partial = is_partial or self.unfinished > 0  # the run was interrupted
        self.is_complete = bool(document.get("complete", True)) and not self.failed and not self.is_partial

    @property
    def sampling_error(self) -> float:
        """Half of the sampling interval, as a fraction of the time."""
        return ratio(self.interval_ns[-1] - self.interval_ns[0], 2 * self.nanoseconds) if self.interval_ns else 0

    @staticmethod
    def of(parts: "list[Total]") -> "Total":
        """Their times and counts together."""
        return Total(
            {
                "time_ns": sum(part.nanoseconds for part in parts),
                "kernels": sum(part.kernels for part in parts),
                "kernel_time_ns": sum(part.kernel_nanoseconds for part in parts),
                "transfers": sum(part.transfers for part in parts),
                "transfer_time_ns": sum(part.transfer_nanoseconds for part in parts),
                "failed": sum(part.failed for part in parts),
                "unfinished": sum(part.unfinished for part in parts),
                "complete": all(part.is_complete for part in parts),
            }
        )


def total_of(run: Document) -> Total:
    return Total(run.get("total", {}), len(run.get("failures", [])), bool(run.get("partial")))


@dataclass
class Run:
    document: Document
    kernels: list[Kernel]
    transfers: list[Transfer]
    total: Total
    left_out: dict[str, int]
    notes: list[str]

    @property
    def is_back_to_back(self) -> bool:
        """Version 0.1 timed only launches, and gave each one gap."""
        return "transfers" not in self.document

    def totals_by(self, key: str) -> dict[str, Total]:
        """`key` is "tags" or "operators"."""
        return {name: Total(part) for name, part in self.document.get(key, {}).items()}

    def component_title(self, component: str) -> str:
        """Of a part of the energy."""
        return str(self.document.get("energy_components", {}).get(component, component))

    @property
    def parameters(self) -> dict[str, str]:
        return {key: str(value) for key, value in self.document.get("parameters", {}).items()}

    def count(self, counter: str) -> float:
        return sum(node.count(counter) for node in (*self.kernels, *self.transfers))

    @property
    def policies(self) -> dict[str, Document]:
        """By the parameter that chooses each."""
        return dict(self.document.get("policies", {}))

    def policy_prefix(self, choice: str) -> str:
        """Of the parameters of the policy that `choice` names, as in "l2.srrip."."""
        return f"{choice.partition('.')[0]}.{self.policies[choice]['name']}."

    def is_of_unchosen_policy(self, parameter: str) -> bool:
        """A policy's parameters have three parts, as in l2.srrip.bits."""
        return parameter.count(".") == 2 and not parameter.startswith(tuple(map(self.policy_prefix, self.policies)))

    @property
    def policy_counters(self) -> dict[str, str]:
        """What each counts, by its name."""
        return {
            name: f"{counter['unit']} {counter['meaning']}"
            for policy in self.policies.values()
            for name, counter in policy["counters"].items()
        }

    @property
    def failures(self) -> list[Document]:
        return list(self.document.get("failures", []))


def run_of(document: Document) -> Run:
    units = units_in(document)
    kernels = [Kernel(kernel, position, document, units) for position, kernel in enumerate(document["kernels"])]
    for before, kernel in itertools.pairwise(kernels):
        if "start_ns" not in kernel.document:
            kernel.start_ns = before.end_ns + kernel.gap_ns
    return Run(
        document,
        kernels,
        [Transfer(transfer) for transfer in document.get("transfers", [])],
        total_of(document),
        {what: int(count) for what, count in document.get("left_out", {}).items()},
        [str(note) for note in document.get("notes", [])],
    )


MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


@contextlib.contextmanager
def reading_results(source: object) -> Iterator[None]:
    """Blames the file for a key that is missing or has the wrong type."""
    try:
        yield
    except MALFORMED as error:
        detail = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{source} is not what `warpglass sim --json` writes: {detail}") from error


def checked_format(document: Any, path: Path) -> Document:
    if not isinstance(document, dict):
        raise InputError(f"{path} is not what `warpglass sim --json` writes: it holds no JSON object")
    if document.get("results", FORMAT) != FORMAT:
        raise InputError(f"{path}: this version cannot read results of format {document['results']!r:.40}")
    return document


def read_run(path: Path) -> Run:
    with reading_results(path):
        return run_of(checked_format(read_json(path), path))
