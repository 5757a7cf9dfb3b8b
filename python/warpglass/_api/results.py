"""What a simulation found."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, overload

from warpglass.files import write_file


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


@dataclass(frozen=True)
class Failure:
    """A launch that could not run to its end."""

    index: int
    name: str
    error: str


class Results(Sequence[KernelResult]):
    """The launches of one run, in order. `time_ns` is for all of them back to back, gaps included."""

    def __init__(self, text: str, copied_bytes: Sequence[Sequence[int]]) -> None:
        run = json.loads(text)
        self._text = text
        self._kernels = [_read_kernel(*pair) for pair in zip(run["kernels"], copied_bytes, strict=True)]
        self.gpu: str = run["gpu"]
        self.time_ns: float = run["total"]["time_ns"]
        self.failures = tuple(Failure(entry["index"], entry["name"], entry["error"]) for entry in run["failures"])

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
        return f"<Results: {len(self)} launches in {self.time_ns / 1000:,.1f} us on the {self.gpu}>"

    def to_records(self) -> list[dict[str, Any]]:
        """One flat dictionary a launch, each counter under its own name."""
        nested = ("host_copies", "utilisation", "counters")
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


def _read_kernel(entry: dict[str, Any], copied_bytes: Sequence[int]) -> KernelResult:
    return KernelResult(
        **{name: entry[name] for name in KernelResult.__dataclass_fields__.keys() & entry.keys() - {"grid", "block"}},
        grid=tuple(entry["grid"]),
        block=tuple(entry["block"]),
        achieved_occupancy=entry["occupancy"]["achieved"],
        host_copies=tuple(copied_bytes),
    )
