"""How any device, simulated or real, puts its events into torch.profiler."""

import ctypes
import enum
import itertools
import json
import math
import threading
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import torch

from warpglass.kineto.library import load_library


class Kind(enum.IntEnum):
    LAUNCH = 0  # a call on the host, where an arrow starts
    KERNEL = 1
    COPY = 2
    FILL = 3
    NOTE = 4  # drawn on the device's track, and left out of key_averages()


@dataclass(frozen=True)
class Event:
    """Times are those of time.time_ns(). On the host's tracks, `device` is the process and `stream` the native thread.

    A launch and the event that it causes share a `flow`, from new_flow(). The event's time is charged to `operator`,
    which is what current_operator() gave at the launch.
    """

    kind: Kind
    name: str
    start_ns: int
    duration_ns: int
    device: int
    stream: int
    flow: int = 0
    operator: int = 0
    details: Mapping[str, str | int | float] = field(default_factory=dict)


class Device:
    """Override what you need, and give an instance to register()."""

    # Labels for the tracks that this device's events use, by device, and by device and stream.
    device_names: Mapping[int, str] = {}
    stream_names: Mapping[tuple[int, int], str] = {}

    def start(self, traces_cuda: bool) -> None:
        """A profile begins. `traces_cuda` says that it also records real CUDA kernels."""

    def stop(self) -> None:
        """It ends."""

    def events(self, start_ns: int) -> Iterable[Event]:
        """Asked once after stop(), with the time at which the profile began."""
        return ()


_START, _STOP, _COLLECT = range(3)
_lock = threading.Lock()
_library: ctypes.CDLL | None = None
_registered: list[Device] = []
_profiled: list[Device] = []
# Far above CUPTI's, which count up from 1 among the same numbers.
_flows = itertools.count(1 << 30)


def register(device: Device) -> None:
    """The device joins every profile that starts from now on. The first call builds the back end if need be."""
    global _library
    with _lock:
        if _library is None:
            _library = load_library()
            _library.warpglass_register(_notify)
        if device not in _registered:
            _registered.append(device)


def unregister(device: Device) -> None:
    with _lock:
        if device in _registered:
            _registered.remove(device)


def current_operator() -> int:
    """The innermost operator or record_function range that is open on this thread, or 0."""
    return int(_library.warpglass_current_operator()) if _library else 0


def new_flow() -> int:
    return next(_flows)


def plain(text: str) -> str:
    """Kineto writes names into its JSON without escaping them."""
    safe = text.replace('"', "'").replace("\\", "/")
    return "".join(letter if letter.isprintable() else " " for letter in safe)


def _json(value: str | int | float) -> str:
    is_number = isinstance(value, int | float) and math.isfinite(value)
    return json.dumps(value) if is_number else f'"{plain(str(value))}"'


def _collect(device: Device, library: ctypes.CDLL) -> None:
    events = list(device.events(library.warpglass_start_ns()))
    if not events:
        return
    for number, name in device.device_names.items():
        library.warpglass_name_device(number, plain(name).encode())
    for track, name in device.stream_names.items():
        library.warpglass_name_stream(*track, plain(name).encode())
    for event in events:
        words = [word.encode() for key, value in event.details.items() for word in (plain(key), _json(value))]
        library.warpglass_add_event(
            Kind(event.kind),
            plain(event.name).encode("ascii", "replace"),  # or Kineto would call it "unknown"
            int(event.start_ns),
            int(event.start_ns) + int(event.duration_ns),
            event.device,
            event.stream,
            event.flow,
            event.operator,
            (ctypes.c_char_p * len(words))(*words),
            len(words),
        )


def _on_phase(phase: int, traces_device: int) -> None:
    assert _library is not None
    if phase == _START:
        _profiled[:] = _registered
    for device in _profiled:
        try:
            if phase == _START:
                device.start(bool(traces_device) and torch.cuda.is_available())
            elif phase == _STOP:
                device.stop()
            else:
                _collect(device, _library)
        except Exception:  # it cannot pass through Kineto, and must not cost the other devices their events
            traceback.print_exc()


_notify = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_int)(_on_phase)
