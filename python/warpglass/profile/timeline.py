"""Puts a profile's files on one time axis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from cupti_profiler.proto import events_pb2

from warpglass.errors import InputError
from warpglass.profile.chart import Chart, Curve, Panel, make_strip, plain
from warpglass.profile.frames import read_frames
from warpglass.profile.gpu_file import GpuFile, GpuSamples, Reals, follows_gap
from warpglass.profile.gpu_panels import Quantity, derive_quantities
from warpglass.profile.host_panels import HostFile, read_disk, read_system
from warpglass.profile.kernel_table import kernel_table
from warpglass.profile.launches import Launches, read_launches, short_name
from warpglass.profile.power import PowerFile
from warpglass.profile.recording import Recording

_Marks = dict[str, list[tuple[str, int, int]]]


@dataclass
class View:
    """The seconds to show, and in how much detail."""

    since: float = 0
    until: float = 1e9
    smooth_seconds: float = 0
    most_points: int = 4000


def _read_marks(recording: Recording) -> _Marks:
    """By strip: name, start and end on the host's clock."""
    marks: _Marks = {title: [] for title in ("Host events", "GPU events", "Host regions", "GPU regions")}
    for path in recording.events:
        for frame in read_frames(path, events_pb2.EventTrace):
            for buffer in frame.buffers:
                domain, shift = "Host", 0
                if buffer.domain == events_pb2.TIME_DOMAIN_GPU:
                    domain, shift = "GPU", frame.metadata.steady_clock_reference_ns - frame.metadata.cupti_reference_ns
                marks[f"{domain} events"] += [
                    (e.name, e.timestamp_ns + shift, e.timestamp_ns + shift) for e in buffer.events
                ]
                marks[f"{domain} regions"] += [
                    (r.name, r.start_timestamp_ns + shift, r.end_timestamp_ns + shift) for r in buffer.regions
                ]
    return marks


def _gpu_minus_host(gpu: GpuFile) -> int:
    return int(gpu.header.cupti_reference_ns - gpu.header.steady_clock_reference_ns)


class _Timeline:
    def __init__(self, title: str, zero: int, view: View) -> None:
        self.chart = Chart(plain(title))
        self._zero = zero
        self._view = view

    def seconds(self, host_ns: np.typing.NDArray[Any]) -> Reals:
        return np.asarray((host_ns - self._zero) / 1e9)

    def add_panel(self, panel: Panel, smooth: bool = True) -> None:
        """Its curves are on the host's clock."""
        curves = []
        for curve in panel.curves:
            time = self.seconds(curve.time)
            first, last = np.searchsorted(time, [self._view.since, self._view.until])
            if first == len(time) or time[0] > self._view.until:
                continue
            shown = slice(max(first - 1, 0), last + 1)
            curve = replace(curve, label=plain(curve.label), time=time[shown], value=curve.value[shown])
            if smooth and self._view.smooth_seconds:
                curve = curve.smoothed(self._view.smooth_seconds)
            curves.append(curve.thinned(self._view.most_points))
        if curves:
            self.chart.panels.append(replace(panel, title=plain(panel.title), curves=curves))

    def add_strip(self, title: str, names: Sequence[str], which: Any, start_ns: Any, end_ns: Any) -> None:
        start, end = self.seconds(np.asarray(start_ns)), self.seconds(np.asarray(end_ns))
        shown = (end >= self._view.since) & (start <= self._view.until)
        if shown.any():
            labels = list(map(plain, names))
            strip = make_strip(
                title, labels, np.asarray(which)[shown], start[shown], end[shown], self._view.most_points
            )
            self.chart.strips.append(strip)

    def window(self, clock_minus_host: int) -> tuple[int, int]:
        origin = self._zero + clock_minus_host
        return origin + int(self._view.since * 1e9), origin + int(self._view.until * 1e9)

    def add_gpu(self, gpu: GpuFile, prefix: str) -> tuple[GpuSamples, dict[str, Quantity]]:
        samples = gpu.samples(*self.window(_gpu_minus_host(gpu)))
        quantities = derive_quantities(gpu.header, samples)
        breaks = np.flatnonzero(follows_gap(samples.start, samples.end, samples.count))
        time = np.insert(samples.end, breaks, samples.start[breaks]) - _gpu_minus_host(gpu)
        for title, quantity in quantities.items():
            curves = [
                Curve(label, time, np.insert(values, breaks, np.nan)) for label, values in quantity.series.items()
            ]
            self.add_panel(Panel(prefix + title, quantity.unit, curves, quantity.line))
        header = gpu.header
        self.chart.notes.append(
            f"GPU {header.device_index}: {header.device_name} ({header.chip_name}), {gpu.sample_count:,} samples "
            f"at {header.sampling_frequency_hz:,} Hz, {gpu.lost_count:,} lost"
        )
        return samples, quantities

    def add_launches(self, launches: Launches, prefix: str, clock_minus_host: int, *counters: Any) -> None:
        since, until = self.window(clock_minus_host)
        launches = launches.where((launches.end >= since) & (launches.start <= until))
        if not len(launches.start):
            return
        names = list(map(short_name, launches.kernels))
        start, end = launches.start - clock_minus_host, launches.end - clock_minus_host
        self.add_strip(prefix + "Kernels", names, launches.kernel, start, end)
        order = np.flatnonzero(launches.replay >= 0)
        if len(order):
            order = order[np.argsort(launches.replay[order], kind="stable")]
            first = np.flatnonzero(np.diff(launches.replay[order], prepend=-1))
            ends = np.maximum.reduceat(end[order], first)
            self.add_strip(prefix + "Graph replays", ["replay"], np.zeros(len(first)), start[order][first], ends)
        self.chart.notes += kernel_table(launches, names, *counters)

    def add_write_rate(self, probe: str, flushes: Sequence[Any]) -> None:
        rows = [(stats.timestamp_ns, stats.bytes_written, stats.interval_ns) for stats in flushes if stats.interval_ns]
        if rows:
            time, written, interval = np.array(rows, float).T
            rate = written / interval * 1e9 / 1024
            curve = Curve(probe, np.append(time[0] - interval[0], time), np.append(rate[0], rate))
            mean = written.sum() / interval.sum() * 1e9 / 1024
            self.add_panel(Panel(f"Write rate, {probe} file", "KiB/s", [curve], ("mean", mean)), smooth=False)
            self.chart.notes.append(f"The {probe} file grew by {mean:,.1f} KiB/s")

    def finish(self) -> Chart:
        ends = [curve.time[-1] for panel in self.chart.panels for curve in panel.curves]
        ends += [span.end for strip in self.chart.strips for span in strip.spans]
        if not ends:
            raise InputError("the profile has nothing between --from and --to")
        self.chart.since = self._view.since
        self.chart.until = max(min(self._view.until, max(ends)), self._view.since + 1e-6)
        self.chart.notes = list(map(plain, self.chart.notes))
        return self.chart


def build_chart(recording: Recording, view: View) -> Chart:
    gpus = [GpuFile(path) for path in recording.gpu]
    hosts: list[tuple[str, HostFile]] = [("power", PowerFile(path)) for path in recording.power]
    hosts += [("system", read_system(path)) for path in recording.system]
    hosts += [("disk", read_disk(path)) for path in recording.disk]
    marks = _read_marks(recording)

    firsts = [gpu.first_time - _gpu_minus_host(gpu) for gpu in gpus if gpu.first_time]
    firsts += [
        int(curve.time[0]) for _, file in hosts for panel in file.panels for curve in panel.curves if len(curve.time)
    ]
    firsts += [start for rows in marks.values() for _, start, _ in rows]
    if not firsts:
        raise InputError("the profile holds no samples; the program may have ended before the first flush")
    manifest = recording.manifest
    timeline = _Timeline(f"{manifest.hostname}, {manifest.start_iso8601[:19].replace('T', ' ')} UTC", min(firsts), view)

    for title, rows in marks.items():
        if rows:
            names, start, end = zip(*rows, strict=True)
            timeline.add_strip(title, names, np.arange(len(rows)), start, end)

    # A GPU whose counters are forbidden still has launches.
    launches = read_launches(recording.launches_folder)
    sampled = {gpu.header.device_uuid for gpu in gpus}
    unsampled = sorted({kernel.device_uuid for kernel in launches.kernels} - sampled)
    several = len(gpus) + len(unsampled) > 1
    flushes = {}
    for gpu in gpus:
        name = f"GPU {gpu.header.device_index}" if several else "GPU"
        prefix = f"{name}: " if several else ""
        counters = timeline.add_gpu(gpu, prefix)
        timeline.add_launches(launches.on_device(gpu.header.device_uuid), prefix, _gpu_minus_host(gpu), *counters)
        flushes[name] = [stats for frame in gpu.frames for stats in frame.flush_stats]
    offsets = [*map(_gpu_minus_host, gpus), *(file.wall_minus_steady for _, file in hosts)]
    for uuid in unsampled if offsets else []:
        none = np.zeros(0, np.int64)
        prefix = f"GPU {uuid[:8]}: " if several else ""
        timeline.add_launches(launches.on_device(uuid), prefix, offsets[0], GpuSamples(none, none, none, {}), {})

    for name, file in hosts:
        for panel in file.panels:
            timeline.add_panel(panel)
        flushes[name] = file.flushes
    for name, stats in flushes.items():
        timeline.add_write_rate(name, stats)
    return timeline.finish()
