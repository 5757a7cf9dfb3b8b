from cupti_profiler.proto import tracked_process_pb2 as _tracked_process_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DiskDeviceSample(_message.Message):
    __slots__ = ["device_name", "read_bytes_per_sec", "read_queue_depth", "timestamp_ns", "write_bytes_per_sec", "write_queue_depth"]
    DEVICE_NAME_FIELD_NUMBER: _ClassVar[int]
    READ_BYTES_PER_SEC_FIELD_NUMBER: _ClassVar[int]
    READ_QUEUE_DEPTH_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    WRITE_BYTES_PER_SEC_FIELD_NUMBER: _ClassVar[int]
    WRITE_QUEUE_DEPTH_FIELD_NUMBER: _ClassVar[int]
    device_name: str
    read_bytes_per_sec: float
    read_queue_depth: int
    timestamp_ns: int
    write_bytes_per_sec: float
    write_queue_depth: int
    def __init__(self, timestamp_ns: _Optional[int] = ..., device_name: _Optional[str] = ..., read_bytes_per_sec: _Optional[float] = ..., write_bytes_per_sec: _Optional[float] = ..., read_queue_depth: _Optional[int] = ..., write_queue_depth: _Optional[int] = ...) -> None: ...

class DiskFlushStats(_message.Message):
    __slots__ = ["bytes_written", "interval_ns", "timestamp_ns"]
    BYTES_WRITTEN_FIELD_NUMBER: _ClassVar[int]
    INTERVAL_NS_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    bytes_written: int
    interval_ns: int
    timestamp_ns: int
    def __init__(self, timestamp_ns: _Optional[int] = ..., bytes_written: _Optional[int] = ..., interval_ns: _Optional[int] = ...) -> None: ...

class DiskMetricsTrace(_message.Message):
    __slots__ = ["device_samples", "flush_stats", "hostname", "process_samples", "sampling_frequency_hz", "steady_clock_reference_ns", "tracked_devices", "tracked_processes", "wall_clock_epoch_ns"]
    DEVICE_SAMPLES_FIELD_NUMBER: _ClassVar[int]
    FLUSH_STATS_FIELD_NUMBER: _ClassVar[int]
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    PROCESS_SAMPLES_FIELD_NUMBER: _ClassVar[int]
    SAMPLING_FREQUENCY_HZ_FIELD_NUMBER: _ClassVar[int]
    STEADY_CLOCK_REFERENCE_NS_FIELD_NUMBER: _ClassVar[int]
    TRACKED_DEVICES_FIELD_NUMBER: _ClassVar[int]
    TRACKED_PROCESSES_FIELD_NUMBER: _ClassVar[int]
    WALL_CLOCK_EPOCH_NS_FIELD_NUMBER: _ClassVar[int]
    device_samples: _containers.RepeatedCompositeFieldContainer[DiskDeviceSample]
    flush_stats: _containers.RepeatedCompositeFieldContainer[DiskFlushStats]
    hostname: str
    process_samples: _containers.RepeatedCompositeFieldContainer[DiskProcessSample]
    sampling_frequency_hz: int
    steady_clock_reference_ns: int
    tracked_devices: _containers.RepeatedScalarFieldContainer[str]
    tracked_processes: _containers.RepeatedCompositeFieldContainer[_tracked_process_pb2.TrackedProcess]
    wall_clock_epoch_ns: int
    def __init__(self, hostname: _Optional[str] = ..., sampling_frequency_hz: _Optional[int] = ..., tracked_devices: _Optional[_Iterable[str]] = ..., tracked_processes: _Optional[_Iterable[_Union[_tracked_process_pb2.TrackedProcess, _Mapping]]] = ..., device_samples: _Optional[_Iterable[_Union[DiskDeviceSample, _Mapping]]] = ..., process_samples: _Optional[_Iterable[_Union[DiskProcessSample, _Mapping]]] = ..., steady_clock_reference_ns: _Optional[int] = ..., wall_clock_epoch_ns: _Optional[int] = ..., flush_stats: _Optional[_Iterable[_Union[DiskFlushStats, _Mapping]]] = ...) -> None: ...

class DiskProcessSample(_message.Message):
    __slots__ = ["pid", "read_bytes_per_sec", "timestamp_ns", "write_bytes_per_sec"]
    PID_FIELD_NUMBER: _ClassVar[int]
    READ_BYTES_PER_SEC_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    WRITE_BYTES_PER_SEC_FIELD_NUMBER: _ClassVar[int]
    pid: int
    read_bytes_per_sec: float
    timestamp_ns: int
    write_bytes_per_sec: float
    def __init__(self, timestamp_ns: _Optional[int] = ..., pid: _Optional[int] = ..., read_bytes_per_sec: _Optional[float] = ..., write_bytes_per_sec: _Optional[float] = ...) -> None: ...
