"""Reads what `warpglass sim --json` writes."""

from pathlib import Path

from warpglass.calibration.gpus import simulated_gpu
from warpglass.calibration.launches import Launch
from warpglass.json_text import parse_json
from warpglass.result_parts import Document, Total, finite, numbers
from warpglass.results import checked_format, reading_results, total_of

_DRAM_SECTORS = ("dram__sectors_read.sum", "dram__sectors_write.sum")


def parse_simulated(text: str, path: Path) -> tuple[list[Launch], Total]:
    """The file's stem names the workload. A kernel that failed has no metrics."""
    run = checked_format(parse_json(text, path), path)
    with reading_results(path):
        kernels = sorted(run["kernels"] + run.get("failures", []), key=lambda kernel: kernel.get("index", 0))
        overhead, gpu = run.get("profiler_overhead"), simulated_gpu(run)
        launches = [
            Launch(
                workload=path.stem,
                number=number,
                cold=run.get("cold") is True,
                metrics=_figures(kernel),
                kernel=str(kernel["name"]),
                grid=tuple(map(int, kernel.get("grid", ()))),
                block=tuple(map(int, kernel.get("block", ()))),
                profiler_overhead=None if overhead is None else finite(overhead),
                tag=str(kernel.get("tag") or ""),
                gpu=gpu,
            )
            for number, kernel in enumerate(kernels)
        ]
        return launches, total_of(run)


def _figures(kernel: Document) -> dict[str, float]:
    if "cycles" not in kernel:
        return {}
    figures = numbers({"cycles": kernel["cycles"], **kernel.get("counters", {})})
    if all(name in figures for name in _DRAM_SECTORS):
        figures["dram__sectors.sum"] = sum(figures[name] for name in _DRAM_SECTORS)
    return figures
