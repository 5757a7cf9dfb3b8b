"""Sets a kernel's simulated counters beside the sampled ones, moment by moment."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from warpglass.calibration.gpus import Gpu, gpu_warning, simulated_gpu
from warpglass.console import warn
from warpglass.errors import InputError
from warpglass.kernel_names import name_with_functor
from warpglass.launch_filter import LaunchFilter
from warpglass.profile.chart import Chart, Curve, Panel, plain
from warpglass.profile.gpu_file import GpuFile, GpuSamples, Reals, follows_gap
from warpglass.profile.gpu_panels import DRAM, L2, SM, TENSOR, WARPS, derive_quantities
from warpglass.profile.launches import Launches, read_launches
from warpglass.profile.recording import Recording
from warpglass.result_parts import Document
from warpglass.results import reading_results

_MARGIN_NS = 40_000  # a process's clock and the sampler's differ by some microseconds
_LEAST_SAMPLES = 4


@dataclass
class _Simulated:
    name: str
    grid: str
    nanoseconds: int
    interval_ns: float
    counters: dict[str, Reals]

    def samples(self, sm_count: int) -> GpuSamples:
        """Under the names that the hardware's sampler uses."""
        values = dict(self.counters, **{"sm__cycles_elapsed.avg": self.counters["gpc__cycles_elapsed.max"]})
        for name in ("sm__cycles_active", "sm__warps_active"):
            if f"{name}.sum" in values:
                values[f"{name}.avg"] = values[f"{name}.sum"] / max(sm_count, 1)
        edges = (np.arange(len(values["sm__cycles_elapsed.avg"]) + 1) * self.interval_ns).astype(np.int64)
        edges[-1] = np.clip(self.nanoseconds, edges[-2] + 1, edges[-1])
        return GpuSamples(edges[:-1], edges[1:], np.ones(len(edges) - 1, np.int64), values)


def _sampled_kernels(run: Document, path: Path, chosen: LaunchFilter) -> list[_Simulated]:
    def convert(kernel: dict[str, Any]) -> _Simulated:
        counters = {name: np.array(values, float) for name, values in kernel["samples"]["counters"].items()}
        interval = float(kernel["samples"]["interval_ns"])
        nanoseconds = round(kernel.get("time_ns", interval * len(counters["gpc__cycles_elapsed.max"])))
        return _Simulated(kernel["name"], ",".join(map(str, kernel["grid"])), nanoseconds, interval, counters)

    sampled = [(kernel.get("index", at), kernel) for at, kernel in enumerate(run["kernels"]) if "samples" in kernel]
    if not sampled:
        raise InputError(f"{path} has no samples; simulate with --sample-interval, at the profile's interval")
    taken = chosen.takes((int(index), str(kernel["name"]), str(kernel.get("tag") or "")) for index, kernel in sampled)
    if not any(taken):
        raise InputError(f"--kernels matches no launch of {path}")
    return [convert(kernel) for _, kernel in itertools.compress(sampled, taken)]


def _typical_launch(kernel: _Simulated, gpu: GpuFile, launches: Launches) -> tuple[GpuSamples, int, int] | None:
    """The samples around the launch nearest to the median duration that has no gap, and its start and end."""
    same = np.array([(each.name, each.grid) == (kernel.name, kernel.grid) for each in launches.kernels], bool)
    launches = launches.where(same[launches.kernel]).on_device(gpu.header.device_uuid)
    durations = launches.end - launches.start
    for index in np.argsort(abs(durations - np.median(durations)), kind="stable")[:50] if len(durations) else []:
        start, end = int(launches.start[index]), int(launches.end[index])
        samples = gpu.samples(start - _MARGIN_NS, end + _MARGIN_NS)
        inside = np.count_nonzero((samples.start >= start) & (samples.end <= end))
        whole = inside >= _LEAST_SAMPLES and samples.start[0] <= start and samples.end[-1] >= end
        if whole and not follows_gap(samples.start, samples.end).any():
            return samples, start, end
    return None


def _onset(samples: GpuSamples, start: int, after_idle: bool) -> int:
    """When the SMs became busy. `start` stands in where that cannot be seen, as right behind another kernel."""
    if "sm__cycles_active.avg" not in samples.values or "sm__cycles_elapsed.avg" not in samples.values:
        return start
    busy = samples.values["sm__cycles_active.avg"] / np.maximum(samples.values["sm__cycles_elapsed.avg"], 1)
    first = int(np.argmax(busy > 0.001))
    if (first == 0 and not after_idle) or first + 1 >= len(busy) or samples.start[first] > start + _MARGIN_NS:
        return start
    share = min(busy[first] / max(busy[first + 1], 1e-9), 1)
    return int(samples.end[first]) - int(share * (samples.end[first] - samples.start[first]))


def _resample(samples: GpuSamples, values: Reals, origin: int, edges: Reals) -> Reals:
    """The mean between each two edges, which count from `origin`. Outside the samples it is zero."""
    running = np.append(0, np.cumsum(values * (samples.end - samples.start)))
    own_edges = np.append(samples.start[0], samples.end) - origin
    return np.asarray(np.diff(np.interp(edges, own_edges, running)) / np.diff(edges))


def _compare(kernel: _Simulated, gpu: GpuFile, measured: GpuSamples, start: int, end: int) -> Chart:
    simulated = kernel.samples(gpu.header.sm_count)
    origin, simulated_origin = _onset(measured, start, False), _onset(simulated, 0, True)
    # The measured samples that the kernel touches, then empty ones for as long as the simulated one runs on.
    edges = (np.append(measured.start[0], measured.end) - origin).astype(float)
    edges = edges[np.searchsorted(edges, 0, "right") - 1 : np.searchsorted(edges, end - start) + 1]
    within = len(edges) - 1
    step = np.median(np.diff(edges))
    edges = np.append(edges, np.arange(edges[-1] + step, kernel.nanoseconds - simulated_origin + step, step))

    shown_name = name_with_functor(kernel.name)[:90]
    chart = Chart(plain(f"{shown_name} on {gpu.header.device_name}"), since=0, until=edges[-1] / 1e9)
    chart.notes = [
        plain(f"{shown_name} ({kernel.grid}), sampled every {step / 1e3:.3g} us"),
        f"{'':36}{'Measured':>10}{'Simulated':>11}{'Total error':>13}{'Curve error':>13}",
        f"{'Duration, us':36}{(end - start) / 1e3:10.1f}{kernel.nanoseconds / 1e3:11.1f}"
        f"{kernel.nanoseconds / (end - start) - 1:+13.1%}",
    ]
    ours, theirs = derive_quantities(gpu.header, simulated), derive_quantities(gpu.header, measured)
    for title in (SM, WARPS, TENSOR, L2, DRAM):
        if title not in ours or title not in theirs:
            continue
        for label in filter(ours[title].series.__contains__, theirs[title].series):
            real = _resample(measured, theirs[title].series[label], origin, edges)
            real[within:] = 0
            model = _resample(simulated, ours[title].series[label], simulated_origin, edges)
            real_area, model_area = real @ np.diff(edges), model @ np.diff(edges)
            name, unit = f"{title} {label}" if title == DRAM else title, theirs[title].unit
            line = f"{name + ', ' + unit:36}{real_area / (end - start):10.1f}{model_area / kernel.nanoseconds:11.1f}"
            if real_area > 0:
                line += f"{model_area / real_area - 1:+13.1%}{abs(model - real) @ np.diff(edges) / real_area:13.1%}"
            chart.notes.append(line)
            sides = (("measured", real), ("simulated", model))
            chart.panels.append(
                Panel(name, unit, [Curve(side, edges / 1e9, np.append(0, values)) for side, values in sides])
            )
    return chart


def overlay(recording: Recording, run: Document, results: Path, name_part: str, chosen: LaunchFilter) -> list[Chart]:
    """For each kernel that is in both the profile and the simulation, the longest first. The notes hold the errors."""
    gpus, launches = [GpuFile(path) for path in recording.gpu], read_launches(recording.launches_folder)
    if not gpus or not len(launches.start):
        raise InputError("the profile lacks GPU samples or launches; record it with `warpglass profile` on a GPU")
    charts: dict[tuple[str, str], Chart] = {}
    with reading_results(results):
        measured_on = dict.fromkeys(Gpu(gpu.header.device_name, sms=gpu.header.sm_count) for gpu in gpus)
        for warning in filter(None, (gpu_warning(gpu, simulated_gpu(run)) for gpu in measured_on)):
            warn(warning)
        for kernel in sorted(_sampled_kernels(run, results, chosen), key=lambda kernel: -kernel.nanoseconds):
            for gpu in gpus if name_part in kernel.name else []:
                if (kernel.name, kernel.grid) not in charts and (launch := _typical_launch(kernel, gpu, launches)):
                    charts[kernel.name, kernel.grid] = _compare(kernel, gpu, *launch)
    if not charts:
        named = f" named like {name_part!r}" if name_part else ""
        raise InputError(
            f"no simulated kernel{named} has a launch in the profile with the same name and grid "
            f"and at least {_LEAST_SAMPLES} samples; try a shorter --sample-interval"
        )
    return list(charts.values())
