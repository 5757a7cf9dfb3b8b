"""The results that `warpglass sim --json` writes, for reports, sweeps and comparisons."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpglass.errors import InputError
from warpglass.files import read_text
from warpglass.kernel_names import demangle, plain_name

Document = dict[str, Any]

FORMAT = 1
SECTOR_BYTES = 32
SUB_CORES = 4
_STALL_PREFIX = "smsp__warps_issue_stalled_"
_LONGEST_NAME = 60


def ratio(part: float, whole: float) -> float:
    return part / whole if whole > 0 else 0.0


def numbers(values: dict[str, Any]) -> dict[str, float]:
    converted = {name: float(value) for name, value in values.items()}
    if not all(map(math.isfinite, converted.values())):
        raise ValueError("a figure is not finite")
    return converted


class Kernel:
    """One launch that was timed."""

    def __init__(self, document: Document, position: int, run: Document) -> None:
        self.document = document
        self.name = str(document["name"])
        self.index = int(document.get("index", position))
        self.layer = str(document.get("tag") or "")
        self.cycles = int(document["cycles"])
        self.own_cycles = self.cycles - int(run.get("profiler_overhead", 0))
        self.nanoseconds = float(document.get("time_ns", 0))
        self.warp_instructions = int(document.get("warp_instructions", 0))
        self.counters = numbers(document.get("counters", {}))
        self.utilisation = numbers(document.get("utilisation", {}))
        self._parameters = run.get("parameters", {})

    @property
    def full_name(self) -> str:
        return demangle(self.name)

    @property
    def short_name(self) -> str:
        name = plain_name(self.name) if self.full_name != self.name else self.name
        return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."

    def count(self, counter: str) -> float:
        return self.counters.get(counter, 0.0)

    @property
    def own_dram_write_sectors(self) -> float:
        """Without those that Nsight Compute leaves in L2."""
        return self.count("dram__sectors_write.sum") - self.count("dram.profiler_write_sectors")

    def parameter(self, key: str) -> float:
        return float(self._parameters[key])

    def stall_shares(self) -> dict[str, float]:
        """Of all warp cycles, by reason, the commonest first. `selected` are those in which the warp issued."""
        cycles = {
            name.removeprefix(_STALL_PREFIX).removesuffix(".sum"): value
            for name, value in self.counters.items()
            if name.startswith(_STALL_PREFIX) and value > 0
        }
        total = sum(cycles.values())
        return {reason: cycles[reason] / total for reason in sorted(cycles, key=lambda reason: -cycles[reason])}


@dataclass
class Run:
    document: Document
    kernels: list[Kernel]

    @property
    def parameters(self) -> dict[str, str]:
        return {key: str(value) for key, value in self.document.get("parameters", {}).items()}

    @property
    def failures(self) -> list[Document]:
        return list(self.document.get("failures", []))


def run_of(document: Document) -> Run:
    return Run(document, [Kernel(kernel, position, document) for position, kernel in enumerate(document["kernels"])])


MALFORMED = (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError, ZeroDivisionError)


def not_results(path: Path, error: Exception) -> InputError:
    detail = f"it has no {error}" if isinstance(error, KeyError) else str(error)
    return InputError(f"{path} is not what `warpglass sim --json` writes: {detail}")


def read_run(path: Path) -> Run:
    try:
        document = json.loads(read_text(path))
        if document.get("results", FORMAT) != FORMAT:
            raise InputError(f"{path}: this version cannot read results of format {document['results']!r}")
        return run_of(document)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error
    except MALFORMED as error:
        raise not_results(path, error) from error
