"""Nsight Compute's labels, names and units, in the terms of the model's counters."""

import re

from warpglass.results import SECTOR_BYTES

NCU_CYCLES = "gpc__cycles_elapsed.max"
# All units count the same stretch of the SM clock, so these differ by a few cycles. The nearest comes first.
_CYCLES = (NCU_CYCLES, "gpc__cycles_elapsed.avg", "sm__cycles_elapsed.max", "sm__cycles_elapsed.avg")
_SAME_COUNTS = {"sm__inst_executed.sum": "smsp__inst_executed.sum"}
_LABELS = {
    "elapsed_cycles": NCU_CYCLES,
    "cycles": NCU_CYCLES,
    "duration": "gpu__time_duration.sum",
    "sm_active_cycles": "sm__cycles_active.avg",
    "average_sm_active_cycles": "sm__cycles_active.avg",
    "executed_instructions": "smsp__inst_executed.sum",
}
_COUNT = r"\w+__\w+\.(?:sum|max|avg)|launch__shared_mem_config_size"
_NANOSECONDS = {"n": 1, "u": 1e3, "\u00b5": 1e3, "\u03bc": 1e3, "m": 1e6, "": 1e9}


def metric_named(title: str) -> str:
    """The count that a label, a name or `Label (name)` stands for. Empty for rates, shares and all else."""
    title = "_".join(title.lower().split())
    if match := re.fullmatch(rf"({_COUNT})|.*[(\[]({_COUNT})[)\]]", title):
        return match[1] or match[2]
    return _LABELS.get(title, "")


def unit_scale(unit: str) -> float:
    """What turns a value into nanoseconds, bytes or a plain count."""
    if time := re.fullmatch(r"([num\u00b5\u03bc]?)s(ec(onds?)?)?", unit):
        return _NANOSECONDS[time[1]]
    if prefix := re.match(r"([KMGT]|[kmgt](?=i?[bB]))(i(?=[bB]))?", unit):
        return float((1024 if prefix[2] else 1000) ** ("KMGT".index(prefix[1].upper()) + 1))
    return 1


def model_name(metric: str) -> str:
    """Of the model's counter that the metric is compared with."""
    if metric in _CYCLES:
        return "cycles"
    return _SAME_COUNTS.get(metric) or re.sub(r"^(dram__|lts__t_|l1tex__t_)bytes", r"\1sectors", metric)


def in_model_terms(metrics: dict[str, float]) -> dict[str, float]:
    """Where several give one counter, the one that needs no translation wins."""
    translated: dict[str, float] = {}
    for metric in sorted(metrics, key=lambda name: (name != model_name(name), (*_CYCLES, name).index(name))):
        is_bytes = "bytes" in metric and "bytes" not in model_name(metric)
        translated.setdefault(model_name(metric), metrics[metric] / (SECTOR_BYTES if is_bytes else 1))
    return {name: translated[name] for name in map(model_name, metrics)}
