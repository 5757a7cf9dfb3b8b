"""Reads what `warpglass sim --json` writes."""

import json
from pathlib import Path
from typing import Any

from warpglass.calibration.launches import Launch
from warpglass.errors import InputError
from warpglass.files import read_text


def read_simulated(path: Path) -> list[Launch]:
    """The file's stem names the workload. A kernel that failed has no metrics."""
    try:
        run = json.loads(read_text(path))
        if run.get("results", 1) != 1:
            raise InputError(f"{path}: this version cannot read results of format {run['results']!r}")
        kernels = sorted(run["kernels"] + run.get("failures", []), key=lambda kernel: kernel.get("index", 0))
        overhead = run.get("profiler_overhead")
        return [
            Launch(
                workload=path.stem,
                number=number,
                cold=run.get("cold") is True,
                metrics={name: float(value) for name, value in _figures(kernel).items()},
                kernel=str(kernel["name"]),
                grid=tuple(map(int, kernel.get("grid", ()))),
                block=tuple(map(int, kernel.get("block", ()))),
                profiler_overhead=None if overhead is None else float(overhead),
                tag=str(kernel.get("tag") or ""),
            )
            for number, kernel in enumerate(kernels)
        ]
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not the output of `warpglass sim --json`: {error!r}") from error


def _figures(kernel: dict[str, Any]) -> dict[str, Any]:
    return {"cycles": kernel["cycles"], **kernel.get("counters", {})} if "cycles" in kernel else {}
