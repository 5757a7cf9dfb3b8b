"""What a simulation found."""

import html
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, overload

from warpglass.errors import InputError
from warpglass.files import write_file
from warpglass.report.wording import counted, counted_work, incomplete_mark


@dataclass(frozen=True)
class Advice:
    """A cause, what to do about it, and the time of its launch or run with that cause removed."""

    cause: str
    title: str
    file: str | None
    line: int | None
    remedy: str = field(repr=False)
    time_ns: float


@dataclass(frozen=True)
class KernelResult:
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
    energy_j: float = field(default=0.0, repr=False)
    power_w: float = field(default=0.0, repr=False)
    advice: tuple[Advice, ...] = field(default=(), repr=False)
    near_limit: str | None = field(default=None, repr=False)
    code: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def instructions(self) -> list[dict[str, Any]]:
        """A flat dictionary of counts for each instruction that ran."""
        if not self.code:
            raise InputError(
                f"launch {self.index} has no detail: simulate with detail=True, and reuse=False if sampled"
            )
        columns = {name: column for name, column in self.code.items() if name not in ("stall_cycles", "files")}
        columns |= {f"stall_{reason}": column for reason, column in self.code["stall_cycles"].items()}
        if "file" in columns:
            columns["file"] = [self.code["files"][index] for index in columns["file"]]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def lines(self) -> list[dict[str, Any]]:
        """The same counts summed by source line, in the order of the source."""
        sums: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
        for row in self.instructions():
            del row["offset"], row["text"]
            sums[row.pop("file", ""), row.pop("line", 0)].update(row)
        return [{"file": file, "line": line, **counts} for (file, line), counts in sorted(sums.items())]


@dataclass(frozen=True)
class TransferResult:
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
    energy_j: float = field(default=0.0, repr=False)
    power_w: float = field(default=0.0, repr=False)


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
    unfinished: int = 0
    energy_j: float = field(default=0.0, repr=False)
    power_w: float = field(default=0.0, repr=False)


@dataclass(frozen=True)
class Failure:
    """A launch that could not run to its end."""

    index: int
    name: str
    error: str


class Results(Sequence[KernelResult]):
    """The launches of one run, in order. `time_ns` is from the first start to the last end, copies included."""

    def __init__(self, text: str, copied_bytes: Sequence[Sequence[int]] = (), advice_text: str = "") -> None:
        run = json.loads(text)
        copied_bytes = copied_bytes or [()] * len(run["kernels"])
        self._text = text
        self._kernels = [_read_kernel(*pair) for pair in zip(run["kernels"], copied_bytes, strict=True)]
        self.gpu: str = run["gpu"]
        self.launch_mode: str | None = run["launch_mode"]
        self.total = Total(**_fields_of(Total, run["total"]))
        self.time_ns = self.total.time_ns
        interval = run["total"].get("time_interval_ns")
        self.time_interval_ns: tuple[float, float] | None = tuple(interval) if interval else None
        self.partial: bool = run.get("partial", False)
        self.complete = self.total.complete and not self.partial
        self.tags = {name: Total(**_fields_of(Total, entry)) for name, entry in run["tags"].items()}
        self.operators = {name: Total(**_fields_of(Total, entry)) for name, entry in run["operators"].items()}
        self.transfers = tuple(TransferResult(**_fields_of(TransferResult, entry)) for entry in run["transfers"])
        self.left_out: dict[str, int] = run["left_out"]
        self.notes: tuple[str, ...] = tuple(run["notes"])
        self.failures = tuple(Failure(entry["index"], entry["name"], entry["error"]) for entry in run["failures"])
        self.energy_j, self.power_w = self.total.energy_j, self.total.power_w
        self.sustained_clock_mhz: float | None = (run.get("sustained") or {}).get("sm_clock_mhz")
        self.advice = _read_advice(run)
        self.advice_text = advice_text.strip()

    @overload
    def __getitem__(self, index: int) -> KernelResult: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[KernelResult]: ...
    def __getitem__(self, index: int | slice) -> KernelResult | Sequence[KernelResult]:
        return self._kernels[index]

    def __iter__(self) -> Iterator[KernelResult]:
        return iter(self._kernels)

    def __len__(self) -> int:
        return len(self._kernels)

    def __repr__(self) -> str:
        work = counted_work(len(self), len(self.transfers))
        mark = "" if self.complete else f" ({incomplete_mark(len(self.failures), self.partial, self.total.unfinished)})"
        left_out = f"; {counted(sum(self.left_out.values()), 'item')} in left_out" if self.left_out else ""
        return f"<Results: {work} in {self.time_ns / 1000:,.1f} us on the {self.gpu}{mark}{left_out}>"

    def _repr_html_(self) -> str:
        """A frame keeps the page's style out of the notebook."""
        page = self.report().replace(
            "<title>", '<base href="about:srcdoc"><title>', 1
        )  # or links would leave the frame
        return f'<iframe srcdoc="{html.escape(page)}" style="width: 100%; height: 48em; border: 0"></iframe>'

    def report(self, title: str = "Warpglass") -> str:
        """The page that `warpglass sim --report` would write."""
        from warpglass.report.run_page import run_page
        from warpglass.results import run_of

        return run_page(run_of(json.loads(self._text)), title)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        write_file(Path(path), self.report(Path(path).stem))

    def to_records(self) -> list[dict[str, Any]]:
        """One flat dictionary a launch, each counter under its own name."""
        nested = ("host_copies", "utilisation", "counters", "advice", "near_limit", "code")
        return [
            {name: value for name, value in vars(kernel).items() if name not in nested} | dict(kernel.counters)
            for kernel in self
        ]

    def to_dataframe(self) -> Any:
        """The same as a pandas DataFrame."""
        import pandas

        return pandas.DataFrame(self.to_records())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that `warpglass sim --json` would."""
        write_file(Path(path), self._text)


def _fields_of(record: Any, entry: dict[str, Any]) -> dict[str, Any]:
    return {name: entry[name] for name in record.__dataclass_fields__.keys() & entry.keys()}


def _read_advice(entry: dict[str, Any]) -> tuple[Advice, ...]:
    return tuple(Advice(**_fields_of(Advice, each)) for each in entry.get("advice", ()))


def _read_kernel(entry: dict[str, Any], copied_bytes: Sequence[int]) -> KernelResult:
    converted = {"grid": tuple(entry["grid"]), "block": tuple(entry["block"]), "advice": _read_advice(entry)}
    return KernelResult(
        **_fields_of(KernelResult, entry | converted),
        achieved_occupancy=entry["occupancy"]["achieved"],
        host_copies=tuple(copied_bytes),
    )
