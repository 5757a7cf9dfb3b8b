"""The panels of the system and disk files. Times are still the host's, in ns."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from cupti_profiler.proto.disk_metrics_pb2 import DiskMetricsTrace
from cupti_profiler.proto.power_metrics_pb2 import PowerMetricsTrace
from cupti_profiler.proto.system_metrics_pb2 import SystemMetricsTrace

from warpglass.profile.chart import Curve, Panel
from warpglass.profile.frames import read_frames
from warpglass.profile.gpu_file import Reals

_GIB, _MIB = 2**30, 2**20
_MOST_OWNERS = 6  # in one panel; a build or a data loader has hundreds of processes


class SampleTable:
    """One kind of sample as columns: the time, then the given fields."""

    def __init__(self, *fields: str) -> None:
        self._width = len(fields) + 1
        self._row_of = attrgetter("timestamp_ns", *fields)
        self._parts = [np.zeros(0)]

    def add(self, samples: Iterable[Any]) -> None:
        self._parts.append(np.fromiter(chain.from_iterable(map(self._row_of, samples)), float))

    def columns(self) -> Reals:
        return np.concatenate(self._parts).reshape(-1, self._width).T

    def by_process(self, aliases: dict[int, str]) -> dict[str, Reals]:
        """The first field must be the process number, and is left out."""
        columns = self.columns()
        order = np.argsort(columns[1], kind="stable")
        pids, first = np.unique(columns[1][order], return_index=True)
        labels = [f"{aliases[pid]} (PID {pid})" if aliases.get(pid) else f"PID {pid}" for pid in map(int, pids)]
        return dict(zip(labels, np.split(np.delete(columns, 1, 0)[:, order], first[1:], axis=1), strict=False))


class HostFile:
    """What the frames have in common besides their samples."""

    def __init__(self) -> None:
        self.aliases: dict[int, str] = {}
        self.flushes: list[Any] = []
        self.wall_minus_steady = 0
        self.panels: list[Panel] = []

    def note(self, frame: SystemMetricsTrace | DiskMetricsTrace) -> None:
        self.aliases.update((process.pid, process.alias) for process in frame.tracked_processes)
        self.note_clocks(frame)

    def note_clocks(self, frame: SystemMetricsTrace | DiskMetricsTrace | PowerMetricsTrace) -> None:
        self.flushes += [type(stats).FromString(stats.SerializeToString()) for stats in frame.flush_stats]
        self.wall_minus_steady = frame.wall_clock_epoch_ns - frame.steady_clock_reference_ns


def _busiest(title: str, unit: str, curves_by_owner: list[list[Curve]]) -> Panel:
    ranked = sorted(curves_by_owner, key=lambda curves: -sum(curve.value.sum() for curve in curves))
    if len(ranked) > _MOST_OWNERS:
        title += f" (top {_MOST_OWNERS} of {len(ranked)})"
    return Panel(title, unit, [curve for curves in ranked[:_MOST_OWNERS] for curve in curves])


def _read_and_write(title: str, unit: str, owners: dict[str, Reals], column: int, scale: float) -> Panel:
    ways = list(enumerate(("read", "write"), column))
    return _busiest(
        title,
        unit,
        [[Curve(f"{name} {way}", rows[0], rows[at] / scale) for at, way in ways] for name, rows in owners.items()],
    )


def read_system(path: Path) -> HostFile:
    file = HostFile()
    cpu = SampleTable("user_pct", "system_pct", "iowait_pct", "total_utilization_pct")
    memory = SampleTable("used_bytes", "buffers_bytes", "cached_bytes", "total_bytes")
    process_cpu, process_memory = SampleTable("pid", "user_pct", "system_pct"), SampleTable("pid", "rss_bytes")
    for frame in read_frames(path, SystemMetricsTrace):
        file.note(frame)
        cpu.add(frame.cpu_system_samples)
        memory.add(frame.memory_system_samples)
        process_cpu.add(frame.cpu_process_samples)
        process_memory.add(frame.memory_process_samples)

    time, *shares, total = cpu.columns()
    stack = [Curve(name, time, share, True) for name, share in zip(("user", "system", "iowait"), shares, strict=True)]
    file.panels.append(Panel("CPU", "%", [*stack, Curve("total", time, total)], ("peak", 100)))
    processes = [
        [Curve(name, time, user + system), Curve(f"{name} user", time, user)]
        for name, (time, user, system) in process_cpu.by_process(file.aliases).items()
    ]
    file.panels.append(_busiest("Process CPU", "% of a core", processes))
    time, *parts, total = memory.columns()
    stack = [
        Curve(name, time, part / _GIB, True) for name, part in zip(("used", "buffers", "cached"), parts, strict=True)
    ]
    file.panels.append(Panel("System memory", "GiB", stack, ("total", total.max(initial=0) / _GIB)))
    processes = [
        [Curve(name, time, rss / _GIB)] for name, (time, rss) in process_memory.by_process(file.aliases).items()
    ]
    file.panels.append(_busiest("Process memory", "GiB resident", processes))
    return file


def read_disk(path: Path) -> HostFile:
    file = HostFile()
    rates = ("read_bytes_per_sec", "write_bytes_per_sec")
    devices: dict[str, SampleTable] = defaultdict(lambda: SampleTable(*rates, "read_queue_depth", "write_queue_depth"))
    processes = SampleTable("pid", *rates)
    for frame in read_frames(path, DiskMetricsTrace):
        file.note(frame)
        processes.add(frame.process_samples)
        by_device = defaultdict(list)
        for sample in frame.device_samples:
            by_device[sample.device_name].append(sample)
        for name, samples in by_device.items():
            devices[name].add(samples)
    disks = {name: table.columns() for name, table in devices.items()}
    file.panels = [
        _read_and_write("Disk", "MiB/s", disks, 1, _MIB),
        _read_and_write("Process disk", "MiB/s", processes.by_process(file.aliases), 1, _MIB),
        _read_and_write("Disk queue", "requests", disks, 3, 1),
    ]
    return file
