from cupti_profiler.proto import tracked_process_pb2 as _tracked_process_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CPUProcessSample(_message.Message):
    __slots__ = ["iowait_pct", "pid", "system_pct", "timestamp_ns", "user_pct"]
    IOWAIT_PCT_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_PCT_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    USER_PCT_FIELD_NUMBER: _ClassVar[int]
    iowait_pct: float
    pid: int
    system_pct: float
    timestamp_ns: int
    user_pct: float
    def __init__(self, timestamp_ns: _Optional[int] = ..., pid: _Optional[int] = ..., user_pct: _Optional[float] = ..., system_pct: _Optional[float] = ..., iowait_pct: _Optional[float] = ...) -> None: ...

class CPUSystemSample(_message.Message):
    __slots__ = ["iowait_pct", "system_pct", "timestamp_ns", "total_utilization_pct", "user_pct"]
    IOWAIT_PCT_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_PCT_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_UTILIZATION_PCT_FIELD_NUMBER: _ClassVar[int]
    USER_PCT_FIELD_NUMBER: _ClassVar[int]
    iowait_pct: float
    system_pct: float
    timestamp_ns: int
    total_utilization_pct: float
    user_pct: float
    def __init__(self, timestamp_ns: _Optional[int] = ..., total_utilization_pct: _Optional[float] = ..., user_pct: _Optional[float] = ..., system_pct: _Optional[float] = ..., iowait_pct: _Optional[float] = ...) -> None: ...

class MemoryProcessSample(_message.Message):
    __slots__ = ["pid", "rss_bytes", "shared_bytes", "timestamp_ns", "vms_bytes"]
    PID_FIELD_NUMBER: _ClassVar[int]
    RSS_BYTES_FIELD_NUMBER: _ClassVar[int]
    SHARED_BYTES_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    VMS_BYTES_FIELD_NUMBER: _ClassVar[int]
    pid: int
    rss_bytes: int
    shared_bytes: int
    timestamp_ns: int
    vms_bytes: int
    def __init__(self, timestamp_ns: _Optional[int] = ..., pid: _Optional[int] = ..., rss_bytes: _Optional[int] = ..., vms_bytes: _Optional[int] = ..., shared_bytes: _Optional[int] = ...) -> None: ...

class MemorySystemSample(_message.Message):
    __slots__ = ["available_bytes", "buffers_bytes", "cached_bytes", "timestamp_ns", "total_bytes", "used_bytes"]
    AVAILABLE_BYTES_FIELD_NUMBER: _ClassVar[int]
    BUFFERS_BYTES_FIELD_NUMBER: _ClassVar[int]
    CACHED_BYTES_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_BYTES_FIELD_NUMBER: _ClassVar[int]
    USED_BYTES_FIELD_NUMBER: _ClassVar[int]
    available_bytes: int
    buffers_bytes: int
    cached_bytes: int
    timestamp_ns: int
    total_bytes: int
    used_bytes: int
    def __init__(self, timestamp_ns: _Optional[int] = ..., total_bytes: _Optional[int] = ..., used_bytes: _Optional[int] = ..., available_bytes: _Optional[int] = ..., buffers_bytes: _Optional[int] = ..., cached_bytes: _Optional[int] = ...) -> None: ...

class SystemFlushStats(_message.Message):
    __slots__ = ["bytes_written", "interval_ns", "timestamp_ns"]
    BYTES_WRITTEN_FIELD_NUMBER: _ClassVar[int]
    INTERVAL_NS_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    bytes_written: int
    interval_ns: int
    timestamp_ns: int
    def __init__(self, timestamp_ns: _Optional[int] = ..., bytes_written: _Optional[int] = ..., interval_ns: _Optional[int] = ...) -> None: ...

class SystemMetricsTrace(_message.Message):
    __slots__ = ["cpu_process_samples", "cpu_system_samples", "flush_stats", "hostname", "memory_process_samples", "memory_system_samples", "sampling_frequency_hz", "steady_clock_reference_ns", "tracked_processes", "wall_clock_epoch_ns"]
    CPU_PROCESS_SAMPLES_FIELD_NUMBER: _ClassVar[int]
    CPU_SYSTEM_SAMPLES_FIELD_NUMBER: _ClassVar[int]
    FLUSH_STATS_FIELD_NUMBER: _ClassVar[int]
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    MEMORY_PROCESS_SAMPLES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_SYSTEM_SAMPLES_FIELD_NUMBER: _ClassVar[int]
    SAMPLING_FREQUENCY_HZ_FIELD_NUMBER: _ClassVar[int]
    STEADY_CLOCK_REFERENCE_NS_FIELD_NUMBER: _ClassVar[int]
    TRACKED_PROCESSES_FIELD_NUMBER: _ClassVar[int]
    WALL_CLOCK_EPOCH_NS_FIELD_NUMBER: _ClassVar[int]
    cpu_process_samples: _containers.RepeatedCompositeFieldContainer[CPUProcessSample]
    cpu_system_samples: _containers.RepeatedCompositeFieldContainer[CPUSystemSample]
    flush_stats: _containers.RepeatedCompositeFieldContainer[SystemFlushStats]
    hostname: str
    memory_process_samples: _containers.RepeatedCompositeFieldContainer[MemoryProcessSample]
    memory_system_samples: _containers.RepeatedCompositeFieldContainer[MemorySystemSample]
    sampling_frequency_hz: int
    steady_clock_reference_ns: int
    tracked_processes: _containers.RepeatedCompositeFieldContainer[_tracked_process_pb2.TrackedProcess]
    wall_clock_epoch_ns: int
    def __init__(self, hostname: _Optional[str] = ..., sampling_frequency_hz: _Optional[int] = ..., tracked_processes: _Optional[_Iterable[_Union[_tracked_process_pb2.TrackedProcess, _Mapping]]] = ..., cpu_system_samples: _Optional[_Iterable[_Union[CPUSystemSample, _Mapping]]] = ..., cpu_process_samples: _Optional[_Iterable[_Union[CPUProcessSample, _Mapping]]] = ..., memory_system_samples: _Optional[_Iterable[_Union[MemorySystemSample, _Mapping]]] = ..., memory_process_samples: _Optional[_Iterable[_Union[MemoryProcessSample, _Mapping]]] = ..., steady_clock_reference_ns: _Optional[int] = ..., wall_clock_epoch_ns: _Optional[int] = ..., flush_stats: _Optional[_Iterable[_Union[SystemFlushStats, _Mapping]]] = ...) -> None: ...
