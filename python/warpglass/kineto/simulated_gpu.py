"""The simulated GPU as a device of torch.profiler."""

import contextlib
import os
import threading
import time
from dataclasses import replace
from typing import Any

import torch

from warpglass._api import simulation
from warpglass._api.results import Results
from warpglass.errors import InputError
from warpglass.kineto.device import Device, Event, Kind, current_operator, new_flow, plain, register, unregister
from warpglass.kineto.layout import Slice, total_slice, work_slices

DEVICE = 1000  # clear of the real GPUs' numbers
_CALLS = {Kind.KERNEL: "warpglassLaunchKernel", Kind.COPY: "warpglassMemcpy", Kind.FILL: "warpglassMemset"}


class SimulatedGpu(Device):
    """Each stream of each simulated GPU is a track. On one GPU, runs follow one another."""

    device_names = {DEVICE: "Warpglass (simulated)"}

    def __init__(self) -> None:
        self.recording = False
        self._beside_real_kernels = False
        self._lock = threading.Lock()
        self._events: list[Event] = []
        self._free_at: dict[str, int] = {}  # by GPU
        self._tracks: dict[str, int] = {}

    def start(self, traces_cuda: bool) -> None:
        self._events, self._free_at, self._tracks = [], {}, {}
        self._beside_real_kernels = traces_cuda
        self.recording = True

    def stop(self) -> None:
        self.recording = False

    def events(self, start_ns: int) -> list[Event]:
        self.stream_names = {(DEVICE, number): name for name, number in self._tracks.items()}
        return self._events

    def add(self, results: Results) -> None:
        if not self.recording:
            return
        slices = work_slices(results)
        # Every launch is issued first, so that the work keeps its places however slow Python is.
        launches = [self._issue(work) for work in slices]
        with self._lock:
            origin = max(self._free_at.get(results.gpu, 0), time.time_ns()) - (slices[0].start_ns if slices else 0)
            if total := total_slice(results):
                self._events.append(self._placed(total, origin))
            for launch, work in zip(launches, slices, strict=True):
                event = replace(self._placed(work, origin), flow=launch.flow, operator=launch.operator)
                if self._beside_real_kernels:
                    event = replace(event, kind=Kind.NOTE, name=f"[simulated] {event.name}")
                self._events += [launch, event]
            self._free_at[results.gpu] = origin + max((work.end_ns for work in slices), default=1)

    def _placed(self, work: Slice, origin: int) -> Event:
        track = self._tracks.setdefault(work.track, len(self._tracks))
        duration = work.end_ns - work.start_ns
        return Event(work.kind, work.name, origin + work.start_ns, duration, DEVICE, track, details=work.details)

    def _issue(self, work: Slice) -> Event:
        with contextlib.ExitStack() as ranges:
            for name in () if self._beside_real_kernels else work.ranges:
                ranges.enter_context(torch.profiler.record_function(plain(name)))
            start, host = time.time_ns(), (os.getpid(), threading.get_native_id())
            operator = 0 if self._beside_real_kernels else current_operator()
            return Event(Kind.LAUNCH, _CALLS[work.kind], start, time.time_ns() - start, *host, new_flow(), operator)


_gpu = SimulatedGpu()
simulation.listeners.append(_gpu.add)


def enable() -> None:
    """From now on, every profile shows the launches and simulations that are made while it records."""
    register(_gpu)


def disable() -> None:
    unregister(_gpu)


def replay(results: Results) -> None:
    """Adds a run that was simulated earlier to the profile that is recording, as if it were launched now."""
    if not _gpu.recording:
        raise InputError("replay() needs a profile that is recording and that began after enable()")
    _gpu.add(results)


class profile(torch.profiler.profile):  # type: ignore[misc, unused-ignore]
    """torch.profiler.profile after enable(). With no real device, key_averages() counts the simulated time."""

    def __init__(self, **options: Any) -> None:
        enable()
        super().__init__(**options)

    def stop_trace(self) -> None:
        # PyTorch adds up device time only if it has a name for the device. Renaming PrivateUse1 would give it one,
        # but would also make that the accelerator of the whole process.
        if self.profiler is not None and self.profiler.use_device is None:
            self.profiler.use_device = "sim"
        super().stop_trace()
