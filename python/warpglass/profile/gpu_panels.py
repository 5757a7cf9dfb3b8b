"""Turns whichever GPU metrics were sampled into panels."""

from dataclasses import dataclass, field

import numpy as np
from cupti_profiler.proto.gpu_metrics_pb2 import GpuMetricsTrace

from warpglass.profile.gpu_file import GpuSamples, Reals
from warpglass.results import SECTOR_BYTES

GIB = 2**30
_PERCENT = ".pct_of_peak_sustained_elapsed"
_TENSOR_CORES_PER_SM = 4

SM, WARPS, TENSOR, L2, DRAM = "SM utilization", "Active warps", "Tensor pipe", "L2", "DRAM"


@dataclass
class Quantity:
    """A panel before it has a time axis: one value for each row of the samples."""

    unit: str
    line: tuple[str, float] | None = None
    series: dict[str, Reals] = field(default_factory=dict)


def derive_quantities(header: GpuMetricsTrace, samples: GpuSamples) -> dict[str, Quantity]:
    """By title, top to bottom. A metric that no usual panel shows gets one of its own."""

    def peak(bytes_per_second: float) -> tuple[str, float] | None:
        return ("peak", bytes_per_second / GIB) if bytes_per_second else None

    quantities = {
        SM: Quantity("%", ("peak", 100)),
        WARPS: Quantity("per SM and cycle", ("peak", 64)),
        TENSOR: Quantity("%", ("peak", 100)),
        L2: Quantity("GiB/s"),
        DRAM: Quantity("GiB/s", peak(header.peak_dram_bw_gbps * 1e9)),
        "PCIe": Quantity("GiB/s", peak(2 * header.peak_pcie_bw_bytes_per_sec)),
        "PCIe, cumulative": Quantity("MiB"),
        "NVLink": Quantity("GiB/s", peak(2 * header.peak_nvlink_bw_bytes_per_sec)),
    }
    unused = dict(samples.values)

    def offer(title: str, label: str, metric: str, factor: Reals | float) -> None:
        if metric in samples.values:
            quantities[title].series.setdefault(label, samples.values[metric] * factor)
            unused.pop(metric, None)

    per_second = 1 / samples.sample_seconds / GIB
    for tensor in ("sm__pipe_tensor_cycles_active_realtime", "sm__pipe_tensor_cycles_active"):
        offer(TENSOR, "avg", f"{tensor}.avg{_PERCENT}", 1)
    if "sm__cycles_elapsed.avg" in samples.values:
        per_cycle = 1 / np.maximum(unused.pop("sm__cycles_elapsed.avg"), 1)
        for rollup in ("avg", "max"):
            offer(SM, rollup, f"sm__cycles_active.{rollup}", 100 * per_cycle)
            offer(WARPS, rollup, f"sm__warps_active.{rollup}", per_cycle)
        if header.sm_count:
            per_core = 100 * per_cycle / header.sm_count / _TENSOR_CORES_PER_SM
            for tensor in ("sm__pipe_tensor_cycles_active_realtime", "sm__pipe_tensor_cycles_active"):
                offer(TENSOR, "avg", f"{tensor}.sum", per_core)
    offer(L2, "all sectors", "lts__t_sectors.sum", SECTOR_BYTES * per_second)
    for way in ("read", "write"):
        offer(DRAM, way, f"dram__sectors_{way}.sum", SECTOR_BYTES * per_second)
        offer(DRAM, way, f"dram__bytes_{way}.sum", per_second)
        offer(DRAM, way, f"dram__{way}_throughput.avg{_PERCENT}", header.peak_dram_bw_gbps * 1e7 / GIB)
    for way in ("read", "write"):
        offer(DRAM, f"{way}, max", f"dram__{way}_throughput.max{_PERCENT}", header.peak_dram_bw_gbps * 1e7 / GIB)
    for title, label, metric in (
        ("PCIe", "host to device", "pcie__read_bytes.sum"),
        ("PCIe", "device to host", "pcie__write_bytes.sum"),
        ("NVLink", "received", "nvlrx__bytes.sum"),
        ("NVLink", "sent", "nvltx__bytes.sum"),
    ):
        offer(title, label, f"{metric}.per_second", 1 / GIB)
        offer(title, label, metric, per_second)
        if title == "PCIe" and metric in samples.values:
            total = np.nancumsum(samples.values[metric] * samples.count)
            quantities["PCIe, cumulative"].series[label] = total / 2**20
    for metric, values in unused.items():
        quantities[metric] = Quantity("per sample" if metric.endswith(".sum") else "", None, {"value": values})
    return {title: quantity for title, quantity in quantities.items() if quantity.series}
