"""The launches, copies, totals and advice of a run, for the API and for the commands that read results."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from warpglass.errors import InputError
from warpglass.kernel_names import demangle, name_with_functor
from warpglass.limits import LARGEST_FIGURE
from warpglass.native_calls import call
from warpglass.units import Unit

Document = dict[str, Any]
Source = tuple[str, int]  # a file and a line

_LONGEST_NAME = 72


def ratio(part: float, whole: float) -> float:
    return part / whole if whole > 0 else 0.0


def finite(value: Any) -> float:
    if not abs(number := float(value)) < LARGEST_FIGURE:
        raise ValueError("a figure is not finite")
    return number


def numbers(values: dict[str, Any]) -> dict[str, float]:
    """Whole ones stay whole."""
    return {
        name: value if type(value) is int and abs(value) < LARGEST_FIGURE else finite(value)
        for name, value in values.items()
    }


def launch_gap(run: Document, kernel: Document) -> float:
    """Nanoseconds before the kernel, if it follows another."""
    key = "graph.gap" if kernel.get("launch_mode") == "graph" else "launch.gap"
    return float(run.get("parameters", {}).get(key, 0))


@dataclass(frozen=True)
class Advice:
    """A cause, what to do about it, and the time of its launch or run with that cause removed."""

    cause: str
    title: str
    file: str | None
    line: int | None
    remedy: str = field(repr=False)
    time_ns: float
    offset: int | None = field(default=None, repr=False)  # of the instruction
    timed: bool = field(default=True, repr=False)  # or else estimated from the counters

    @property
    def source(self) -> Source | None:
        return (self.file, self.line) if self.file and self.line else None


def advice_in(document: Document) -> tuple[Advice, ...]:
    return tuple(
        Advice(
            str(entry["cause"]),
            str(entry.get("title") or entry["cause"]),
            str(entry["file"]) if entry.get("file") else None,
            int(entry["line"]) if entry.get("line") else None,
            str(entry.get("remedy") or ""),
            finite(entry["time_ns"]),
            None if entry.get("offset") is None else int(entry["offset"]),
            bool(entry.get("timed", True)),
        )
        for entry in document.get("advice") or []
    )


def _time_and_energy(entry: Document) -> Document:
    """`energy` is the joules of each component. Results of version 0.1 have no energy."""
    return {key: finite(entry[key]) for key in ("energy_j", "power_w") if entry.get(key) is not None} | {
        "time_ns": finite(entry.get("time_ns", 0)),
        "energy": numbers(entry.get("energy", {})),
    }


def _of_any_node(entry: Document) -> Document:
    return _time_and_energy(entry) | {
        "tag": str(entry.get("tag") or ""),
        "operator": str(entry.get("operator") or ""),
        "stream": int(entry.get("stream", 0)),
        "start_ns": finite(entry.get("start_ns", 0)),
        "counters": numbers(entry.get("counters", {})),
    }


class _Timed:
    def count(self: Any, counter: str) -> float:
        return float(self.counters.get(counter, 0))

    @property
    def end_ns(self: Any) -> float:
        return float(self.start_ns + self.time_ns)


@dataclass(frozen=True)
class TransferResult(_Timed):
    """One copy or memset."""

    kind: str
    direction: str
    bytes: int
    tag: str
    operator: str
    stream: int
    start_ns: float
    time_ns: float
    counters: Mapping[str, float] = field(repr=False)
    energy_j: float | None = field(default=None, repr=False)
    power_w: float | None = field(default=None, repr=False)
    energy: Mapping[str, float] = field(default_factory=dict, repr=False)

    @staticmethod
    def read(entry: Document) -> "TransferResult":
        return TransferResult(str(entry["kind"]), str(entry["direction"]), int(entry["bytes"]), **_of_any_node(entry))

    @property
    def name(self) -> str:
        return f"{self.kind} {self.direction}".replace("_", " ")


@dataclass(frozen=True)
class KernelResult(_Timed):
    """One launch. `cycles` is what Nsight Compute would report; `time_ns` leaves out that tool's fixed cost."""

    index: int
    name: str
    demangled_name: str = field(repr=False)
    tag: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    cycles: int
    time_ns: float
    blocks: int = field(repr=False)
    warp_instructions: int = field(repr=False)
    thread_instructions: int = field(repr=False)
    achieved_occupancy: float = field(repr=False)
    host_copies: tuple[int, ...] = field(repr=False)
    utilisation: Mapping[str, float] = field(repr=False)
    counters: Mapping[str, float] = field(repr=False)
    start_ns: float = 0.0
    stream: int = 0
    operator: str = ""
    energy_j: float | None = field(default=None, repr=False)
    power_w: float | None = field(default=None, repr=False)
    energy: Mapping[str, float] = field(default_factory=dict, repr=False)
    advice: tuple[Advice, ...] = field(default=(), repr=False)
    own_cycles: int = field(default=0, repr=False)
    gap_ns: float = field(default=0, repr=False)
    document: Document = field(default_factory=dict, repr=False)  # its entry in the JSON
    parameters: Document = field(default_factory=dict, repr=False, compare=False)
    units: Mapping[str, Unit] = field(default_factory=dict, repr=False, compare=False)

    @staticmethod
    def read(
        entry: Document, position: int, run: Document, units: Mapping[str, Unit], host_copies: Sequence[int] = ()
    ) -> "KernelResult":
        name = str(entry["name"])
        return KernelResult(
            index=int(entry.get("index", position)),
            name=name,
            demangled_name=demangle(name),
            grid=tuple(entry.get("grid", ())),
            block=tuple(entry.get("block", ())),
            cycles=int(entry["cycles"]),
            blocks=int(entry.get("blocks", 0)),
            warp_instructions=int(entry.get("warp_instructions", 0)),
            thread_instructions=int(entry.get("thread_instructions", 0)),
            achieved_occupancy=finite(entry.get("occupancy", {}).get("achieved", 0)),
            host_copies=tuple(host_copies),
            utilisation=numbers(entry.get("utilisation", {})),
            advice=advice_in(entry),
            own_cycles=int(entry["cycles"]) - int(run.get("profiler_overhead", 0)),
            gap_ns=launch_gap(run, entry),
            document=entry,
            parameters=run.get("parameters", {}),
            units=units,
            **_of_any_node(entry),
        )

    @property
    def near_limit(self) -> str | None:
        return self.document.get("near_limit")

    @property
    def is_examined(self) -> bool:
        return bool(self.document.get("examined", "advice" in self.document))

    @property
    def short_name(self) -> str:
        name = name_with_functor(self.name) if self.demangled_name != self.name else self.name
        return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."

    @property
    def code(self) -> Document:
        return dict(self.document.get("code", {}))

    @property
    def has_code(self) -> bool:
        return bool(self.code.get("offset"))

    @property
    def why_no_detail(self) -> str:
        if "reused_from" in self.document:
            return f"This launch is estimated. See launch {self.document['reused_from']}, or simulate with --no-reuse."
        return "Simulate with --detail to see this."

    def instructions(self) -> list[dict[str, Any]]:
        """A flat dictionary of counts for each instruction that ran."""
        if not (code := self.code):
            raise InputError(
                f"launch {self.index} has no detail: simulate with detail=True, and reuse=False if sampled"
            )
        columns = {name: column for name, column in code.items() if name not in ("stall_cycles", "files")}
        columns |= {f"stall_{reason}": column for reason, column in code["stall_cycles"].items()}
        if "file" in columns:
            columns["file"] = [code["files"][index] for index in columns["file"]]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def lines(self) -> list[dict[str, Any]]:
        """The same counts summed by source line, in the order of the source."""
        sums: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
        for row in self.instructions():
            del row["offset"], row["text"]
            sums[row.pop("file", ""), row.pop("line", 0)].update(row)
        return [{"file": file, "line": line, **counts} for (file, line), counts in sorted(sums.items())]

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
        return dict(call("stall_shares", {name: value for name, value in self.counters.items() if value > 0}))


@dataclass(frozen=True)
class Total:
    """Of a run, a layer or an operator. The parts' `time_ns` add up to the run's: overlapping work shares time."""

    time_ns: float
    kernels: int
    kernel_time_ns: float
    cycles: int = field(repr=False)
    transfers: int
    transfer_time_ns: float
    failed: int
    complete: bool
    unfinished: int = 0  # launches, copies and memsets that were not run
    energy_j: float | None = field(default=None, repr=False)
    power_w: float | None = field(default=None, repr=False)
    energy: Mapping[str, float] = field(default_factory=dict, repr=False)
    partial: bool = field(default=False, repr=False)  # the run was interrupted
    interval_ns: tuple[float, ...] = field(default=(), repr=False)  # of a sampled run

    @staticmethod
    def read(entry: Document, failures: int = 0, is_partial: bool = False) -> "Total":
        failed, unfinished = max(int(entry.get("failed", 0)), failures), int(entry.get("unfinished", 0))
        return Total(
            kernels=int(entry.get("kernels", 0)),
            kernel_time_ns=float(entry.get("kernel_time_ns", 0)),
            cycles=int(entry.get("cycles", 0)),
            transfers=int(entry.get("transfers", 0)),
            transfer_time_ns=float(entry.get("transfer_time_ns", 0)),
            failed=failed,
            complete=bool(entry.get("complete", True)) and not (failed or is_partial or unfinished > 0),
            unfinished=unfinished,
            partial=is_partial or unfinished > 0,
            interval_ns=tuple(map(finite, entry.get("time_interval_ns", []))),
            **_time_and_energy(entry),
        )

    @staticmethod
    def of(parts: "list[Total]") -> "Total":
        """Their times and counts together."""
        summed = ("time_ns", "kernels", "kernel_time_ns", "transfers", "transfer_time_ns", "failed", "unfinished")
        sums = {key: sum(getattr(part, key) for part in parts) for key in summed}
        return Total.read(sums | {"complete": all(part.complete for part in parts)})

    @property
    def sampling_error(self) -> float:
        """Half of the sampling interval, as a fraction of the time."""
        return ratio(self.interval_ns[-1] - self.interval_ns[0], 2 * self.time_ns) if self.interval_ns else 0


Node = KernelResult | TransferResult
Span = Node | Total
