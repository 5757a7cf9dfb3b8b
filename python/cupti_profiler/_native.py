"""The C++ classes, seen from Python."""

import enum
import os
import weakref
from typing import Any, Generic, TypeVar

from cupti_profiler._config import (
    DiskProfilerConfig,
    EventProfilerConfig,
    GpuProfilerConfig,
    SystemProfilerConfig,
    to_text,
)
from cupti_profiler._config import TrackedProcess as TrackedProcess
from cupti_profiler._library import Reply, call

_Config = TypeVar("_Config")


class _Handle:
    """Owns a C++ suite, which lives while any probe or tracker of it does, and flushes when it goes or at exit."""

    def __init__(self) -> None:
        self._address = call("create").number
        # At exit other threads may still use it, so it is then only stopped.
        weakref.finalize(self, call, "destroy", self._address).atexit = False
        weakref.finalize(self, _stop_at_exit, weakref.ref(self))

    def call(self, operation: str, text: str | bytes = b"", number: int = 0) -> Reply:
        return call(operation, self._address, text, number)


def _stop_at_exit(reference: "weakref.ref[_Handle]") -> None:
    if (handle := reference()) is not None:
        handle.call("stop")


class Domain(enum.Enum):
    GENERIC = 0
    GPU = 1


class EventTracker:
    """Named regions and instants, on the host's clock or on a stream's. Any thread may use it."""

    def __init__(self, handle: _Handle, domain: Domain) -> None:
        self._handle = handle
        self._domain = domain

    @property
    def domain(self) -> Domain:
        return self._domain

    def begin_region(self, name: str) -> int:
        return self._handle.call(f"{self._domain.name}.begin_region", name).number

    def end_region(self, region_id: int) -> None:
        self._handle.call(f"{self._domain.name}.end_region", number=region_id)

    def mark_event(self, name: str) -> None:
        self._handle.call(f"{self._domain.name}.mark_event", name)

    def set_stream(self, stream_handle: int) -> None:
        """Times GPU regions on this cudaStream_t (in PyTorch, `stream.cuda_stream`). Waits for the stream."""
        self._handle.call(f"{self._domain.name}.set_stream", number=stream_handle)

    Domain = Domain


class _Probe(Generic[_Config]):
    _section = ""

    def __init__(self, handle: _Handle) -> None:
        self._handle = handle

    def configure(self, config: _Config) -> None:
        self._handle.call(f"{self._section}.configure", to_text({self._section: config}))

    def start(self) -> None:
        self._handle.call(f"{self._section}.start")

    def stop(self) -> None:
        self._handle.call(f"{self._section}.stop")


class _HostProbe(_Probe[_Config]):
    def signal_stop(self) -> None:
        """Returns at once; `stop` then waits and flushes."""
        self._handle.call(f"{self._section}.signal_stop")


class GpuProfiler(_Probe[GpuProfilerConfig]):
    _section = "gpu"

    def __init__(self, handle: _Handle | None = None) -> None:
        super().__init__(handle or _Handle())

    def device_name(self) -> str:
        return self._handle.call("device_name").text

    def chip_name(self) -> str:
        return self._handle.call("chip_name").text

    def peak_dram_bw_gbps(self) -> float:
        return float(self._handle.call("peak_dram").text)


class SystemProfiler(_HostProbe[SystemProfilerConfig]):
    _section = "system"


class DiskProfiler(_HostProbe[DiskProfilerConfig]):
    _section = "disk"


class EventProfiler(_HostProbe[EventProfilerConfig]):
    _section = "events"

    def get_generic_tracker(self) -> EventTracker:
        return EventTracker(self._handle, Domain.GENERIC)

    def get_gpu_tracker(self) -> EventTracker:
        return EventTracker(self._handle, Domain.GPU)


class ProfilerSuite:
    """The four probes under one configuration: load it, `configure`, `start`, annotate, `stop`."""

    def __init__(self) -> None:
        self._handle = _Handle()

    def load_config(self, pbtxt_path: str | os.PathLike[str]) -> None:
        self._handle.call("load_file", os.fsencode(pbtxt_path))

    def load_config_from_bytes(self, serialized_proto: bytes) -> None:
        self._handle.call("load_bytes", bytes(serialized_proto))

    def configure(self) -> None:
        self._handle.call("configure")

    def start(self) -> None:
        self._handle.call("start")

    def stop(self) -> None:
        self._handle.call("stop")

    def get_gpu_profiler(self) -> GpuProfiler:
        return GpuProfiler(self._handle)

    def get_system_profiler(self) -> SystemProfiler:
        return SystemProfiler(self._handle)

    def get_disk_profiler(self) -> DiskProfiler:
        return DiskProfiler(self._handle)

    def get_event_profiler(self) -> EventProfiler:
        return EventProfiler(self._handle)


def configure_suite(suite: ProfilerSuite, config: dict[str, Any]) -> None:
    """Loads a nested dict with the configuration file's keys, and calls `configure`."""
    suite._handle.call("load_text", to_text(config))
    suite.configure()


def create_cuda_stream() -> int:
    return call("create_stream").number


def destroy_cuda_stream(stream_handle: int) -> None:
    if stream_handle:
        call("destroy_stream", number=stream_handle)


class CudaStream:
    """`with CudaStream() as handle:` gives a stream for the length of the block."""

    def __init__(self) -> None:
        self.handle = 0

    def __enter__(self) -> int:
        self.handle = create_cuda_stream()
        return self.handle

    def __exit__(self, *exception: object) -> None:
        handle, self.handle = self.handle, 0
        destroy_cuda_stream(handle)
