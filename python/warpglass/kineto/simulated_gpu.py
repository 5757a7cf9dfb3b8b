"""The simulated GPU as a device of torch.profiler."""

import contextlib
import os
import threading
import time
from dataclasses import replace
from typing import Any

import torch

from warpglass._api import simulation
from warpglass._api.results import KernelResult, Results
from warpglass.errors import InputError
from warpglass.kineto.device import Device, Event, Kind, current_operator, new_flow, plain, register, unregister

DEVICE = 1000  # clear of the real GPUs' numbers
# The model has no link to the host, so a copy is drawn at the nominal rate of PCIe 5.0 x16.
COPIED_BYTES_PER_NS = 64


class SimulatedGpu(Device):
    """Each simulated GPU is a stream of its own, on which runs follow one another."""

    device_names = {DEVICE: "Warpglass (simulated)"}

    def __init__(self) -> None:
        self.recording = False
        self._beside_real_kernels = False
        self._lock = threading.Lock()
        self._events: list[Event] = []
        self._free_at: dict[str, int] = {}  # by GPU, in the order of their streams

    def start(self, traces_cuda: bool) -> None:
        self._events, self._free_at = [], {}
        self._beside_real_kernels = traces_cuda
        self.recording = True

    def stop(self) -> None:
        self.recording = False

    def events(self, start_ns: int) -> list[Event]:
        self.stream_names = {(DEVICE, stream): gpu for stream, gpu in enumerate(self._free_at)}
        return self._events

    def add(self, results: Results) -> None:
        if not self.recording or not results:
            return
        gap_ns = round((results.time_ns - sum(kernel.time_ns for kernel in results)) / len(results))
        # Every launch is issued first, so that the kernels stand back to back however slow Python is.
        issued = [pair for kernel in results for pair in self._issue(kernel)]
        with self._lock:
            now = max(self._free_at.setdefault(results.gpu, 0), time.time_ns())
            stream = list(self._free_at).index(results.gpu)
            for launch, work in issued:
                self._events += [launch, replace(work, start_ns=now, stream=stream)]
                now += work.duration_ns + gap_ns
            self._free_at[results.gpu] = now

    def _issue(self, kernel: KernelResult) -> list[tuple[Event, Event]]:
        details: dict[str, str | int | float] = {
            "cycles": kernel.cycles,
            "grid size": str(kernel.grid),
            "block size": str(kernel.block),
            "tag": kernel.tag,
            "warp instructions": kernel.warp_instructions,
            "achieved occupancy": kernel.achieved_occupancy,
            **{f"busy: {unit}": share for unit, share in list(kernel.utilisation.items())[:3]},
        }
        names_layer = kernel.tag and not self._beside_real_kernels
        with torch.profiler.record_function(plain(kernel.tag)) if names_layer else contextlib.nullcontext():
            copies = [
                self._pair(Kind.COPY, "Memcpy HtoD", size / COPIED_BYTES_PER_NS, {"bytes": size})
                for size in kernel.host_copies
            ]
            return [*copies, self._pair(Kind.KERNEL, kernel.demangled_name, kernel.time_ns, details)]

    def _pair(self, kind: Kind, name: str, ns: float, details: dict[str, str | int | float]) -> tuple[Event, Event]:
        start, flow = time.time_ns(), new_flow()
        call = "warpglassMemcpy" if kind == Kind.COPY else "warpglassLaunchKernel"
        operator = current_operator()
        if self._beside_real_kernels:
            kind, name, operator = Kind.NOTE, f"[simulated] {name}", 0
        work = Event(kind, name, 0, max(round(ns), 1), DEVICE, 0, flow, operator, details)
        host = (os.getpid(), threading.get_native_id())
        return Event(Kind.LAUNCH, call, start, time.time_ns() - start, *host, flow, operator), work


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
