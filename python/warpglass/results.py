"""The results that `warpglass sim --json` writes, for reports, sweeps and comparisons."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from warpglass.errors import InputError
from warpglass.json_text import read_json
from warpglass.result_parts import Document, KernelResult, Node, Total, TransferResult
from warpglass.units import units_in

FORMAT = 1
SECTOR_BYTES = 32
SUB_CORES = 4
STALL_PREFIX = "smsp__warps_issue_stalled_"


def dram_peak(parameters: Mapping[str, Any]) -> float:
    """GB/s at the pins."""
    given = float(parameters.get("dram.bandwidth", 0))
    return given or 2 * float(parameters["dram.clock"]) * float(parameters["dram.bus_width"]) / 8000


def total_of(run: Document) -> Total:
    return Total.read(run.get("total", {}), len(run.get("failures", [])), bool(run.get("partial")))


@dataclass
class Run:
    document: Document
    kernels: list[KernelResult]
    transfers: list[TransferResult]
    total: Total
    left_out: dict[str, int]
    notes: list[str]

    @property
    def is_back_to_back(self) -> bool:
        """Version 0.1 timed only launches, and gave each one gap."""
        return "transfers" not in self.document

    def totals_by(self, key: str) -> dict[str, Total]:
        """`key` is "tags" or "operators"."""
        return {name: Total.read(part) for name, part in self.document.get(key, {}).items()}

    def component_title(self, component: str) -> str:
        """Of a part of the energy."""
        return str(self.document.get("energy_components", {}).get(component, component))

    @property
    def parameters(self) -> dict[str, str]:
        return {key: str(value) for key, value in self.document.get("parameters", {}).items()}

    @property
    def nodes(self) -> list[Node]:
        return [*self.kernels, *self.transfers]

    def count(self, counter: str) -> float:
        return sum(node.count(counter) for node in self.nodes)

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


def run_of(document: Document, host_copies: Sequence[Sequence[int]] = ()) -> Run:
    units = units_in(document)
    kernels: list[KernelResult] = []
    for position, entry in enumerate(document["kernels"]):
        kernel = KernelResult.read(entry, position, document, units, host_copies[position] if host_copies else ())
        if kernels and "start_ns" not in entry:
            kernel = replace(kernel, start_ns=kernels[-1].end_ns + kernel.gap_ns)
        kernels.append(kernel)
    return Run(
        document,
        kernels,
        [TransferResult.read(transfer) for transfer in document.get("transfers", [])],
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
