"""Finds races and missing waits."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from warpglass._api.native import core
from warpglass._api.simulation import Overrides, job_options
from warpglass.errors import InputError
from warpglass.files import write_file

ALL_BLOCKS = 2**63 - 1


@dataclass(frozen=True)
class Access:
    """`file` is empty and `line` 0 in a kernel that was built without line information."""

    writes: bool
    offset: int
    instruction: str
    file: str
    line: int
    block: int
    warp: int


@dataclass(frozen=True)
class Finding:
    """One pair of instructions. The accesses and the address are those of the first of its `count` cases."""

    severity: str
    kind: str
    message: str
    missing: str
    kernel: str
    launch: int
    count: int
    space: str | None
    address: int | None
    accesses: tuple[Access, ...]


def _finding_of(entry: Mapping[str, Any]) -> Finding:
    values = {field.name: entry[field.name] for field in fields(Finding)}
    values["address"] = entry["address"] and int(entry["address"], 16)
    values["accesses"] = tuple(Access(**access) for access in entry["accesses"])
    return Finding(**values)


class Findings:
    """Prints as `warpglass check` does."""

    def __init__(self, summary: core.CheckSummary) -> None:
        self._summary = summary
        content = json.loads(summary.json)
        found = [_finding_of(entry) for entry in content["findings"]]
        self.errors = [finding for finding in found if finding.severity == "error"]
        self.warnings = [finding for finding in found if finding.severity == "warning"]
        self.launches: int = content["launches"]
        self.suppressed: int = content["suppressed"]
        self.not_checked: dict[str, int] = content["not_checked"]

    def __repr__(self) -> str:
        return self._summary.text.rstrip()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes what `warpglass check --json` does."""
        write_file(Path(path), self._summary.json)


def check_request(blocks: int | None, suppress: str | Iterable[str]) -> core.CheckRequest:
    if blocks is not None and not (isinstance(blocks, int) and 1 <= blocks <= ALL_BLOCKS):
        raise InputError(f"blocks must be a positive whole number, not {blocks!r}")
    return core.CheckRequest(blocks or ALL_BLOCKS, [suppress] if isinstance(suppress, str) else [*map(str, suppress)])


def check(
    input: str | os.PathLike[str],
    gpu: str | os.PathLike[str] | None = None,
    overrides: Overrides | None = None,
    *,
    kernels: str = "",
    blocks: int | None = None,
    suppress: str | Iterable[str] = (),
    threads: int | None = None,
) -> Findings:
    """Checks a snapshot or a capture, as `warpglass check` does. `blocks` samples that many of each launch."""
    request = check_request(blocks, suppress)
    return Findings(core.check_path(os.fsencode(input), str(kernels), request, job_options(gpu, overrides, threads)))
