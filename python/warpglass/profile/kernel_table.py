"""Ties samples to launches: what the GPU's counters read while each kernel ran."""

import numpy as np

from warpglass.profile.gpu_file import GpuSamples, Reals
from warpglass.profile.gpu_panels import DRAM, SM, TENSOR, Quantity
from warpglass.profile.launches import Launches

_MOST_KERNELS = 15


def _integral_by_kernel(samples: GpuSamples, values: Reals, launches: Launches) -> Reals:
    """The value times the nanoseconds of overlap, summed over each kernel's launches."""
    origin = samples.start[0]
    edges = np.column_stack([samples.start, samples.end]).ravel() - origin
    running = np.cumsum(np.column_stack([np.zeros(len(values)), np.nan_to_num(values) * (samples.end - samples.start)]))
    during = np.interp(launches.end - origin, edges, running) - np.interp(launches.start - origin, edges, running)
    return np.bincount(launches.kernel, during, len(launches.kernels)).astype(float)


def kernel_table(
    launches: Launches, names: list[str], samples: GpuSamples, quantities: dict[str, Quantity]
) -> list[str]:
    """The kernels that took longest. One that is shorter than a row of samples gets no counter values."""
    counts = np.bincount(launches.kernel, minlength=len(names))
    nanoseconds = np.bincount(launches.kernel, launches.end - launches.start, len(names))
    columns = {}
    if len(samples.start):
        covered = _integral_by_kernel(samples, np.ones(len(samples.start)), launches)
        resolved = (covered > 0) & (nanoseconds >= counts * np.median(samples.end - samples.start))
        for heading, title, labels in (
            ("SM %", SM, ["avg"]),
            ("Tensor %", TENSOR, ["avg"]),
            ("DRAM GiB/s", DRAM, ["read", "write"]),
        ):
            if title in quantities and quantities[title].series.keys() >= set(labels):
                values = np.sum([quantities[title].series[label] for label in labels], axis=0)
                mean = _integral_by_kernel(samples, values, launches) / np.maximum(covered, 1)
                columns[heading] = [
                    f"{value:.1f}" if known else "-" for value, known in zip(mean, resolved, strict=True)
                ]
    lines = [
        f"{'Total ms':>10} {'Launches':>9} {'Mean us':>9}" + "".join(f" {name:>10}" for name in columns) + "  Kernel"
    ]
    ranked = [index for index in np.argsort(-nanoseconds, kind="stable") if counts[index]]
    for index in ranked[:_MOST_KERNELS]:
        times = f"{nanoseconds[index] / 1e6:10.3f} {counts[index]:9,} {nanoseconds[index] / counts[index] / 1e3:9.1f}"
        counters = "".join(f" {column[index]:>10}" for column in columns.values())
        lines.append(f"{times}{counters}  {names[index][:70]} ({launches.kernels[index].grid})")
    if len(ranked) > _MOST_KERNELS:
        lines.append(f"and {len(ranked) - _MOST_KERNELS} more kernels")
    return lines
