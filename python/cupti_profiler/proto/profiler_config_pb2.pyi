from cupti_profiler.proto import tracked_process_pb2 as _tracked_process_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
SYSTEM_PROBE_MODE_LEGACY: SystemProbeMode
SYSTEM_PROBE_MODE_SIDECAR: SystemProbeMode
SYSTEM_PROBE_MODE_UNSPECIFIED: SystemProbeMode

class DiskProfilerConfig(_message.Message):
    __slots__ = ["devices", "enabled", "flush_interval_ms", "mode", "output_file", "processes", "sampling_frequency_hz"]
    DEVICES_FIELD_NUMBER: _ClassVar[int]
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    FLUSH_INTERVAL_MS_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FILE_FIELD_NUMBER: _ClassVar[int]
    PROCESSES_FIELD_NUMBER: _ClassVar[int]
    SAMPLING_FREQUENCY_HZ_FIELD_NUMBER: _ClassVar[int]
    devices: _containers.RepeatedScalarFieldContainer[str]
    enabled: bool
    flush_interval_ms: int
    mode: SystemProbeMode
    output_file: str
    processes: _containers.RepeatedCompositeFieldContainer[_tracked_process_pb2.TrackedProcess]
    sampling_frequency_hz: int
    def __init__(self, enabled: bool = ..., sampling_frequency_hz: _Optional[int] = ..., devices: _Optional[_Iterable[str]] = ..., processes: _Optional[_Iterable[_Union[_tracked_process_pb2.TrackedProcess, _Mapping]]] = ..., flush_interval_ms: _Optional[int] = ..., output_file: _Optional[str] = ..., mode: _Optional[_Union[SystemProbeMode, str]] = ...) -> None: ...

class EventsProfilerConfig(_message.Message):
    __slots__ = ["enabled", "flush_interval_ms", "output_file"]
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    FLUSH_INTERVAL_MS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FILE_FIELD_NUMBER: _ClassVar[int]
    enabled: bool
    flush_interval_ms: int
    output_file: str
    def __init__(self, enabled: bool = ..., flush_interval_ms: _Optional[int] = ..., output_file: _Optional[str] = ...) -> None: ...

class GPUProfilerConfig(_message.Message):
    __slots__ = ["decode_interval_ms", "device_index", "device_indices", "enabled", "flush_interval_ms", "hw_buffer_size", "max_samples", "metrics", "output_file", "sampling_frequency_hz"]
    DECODE_INTERVAL_MS_FIELD_NUMBER: _ClassVar[int]
    DEVICE_INDEX_FIELD_NUMBER: _ClassVar[int]
    DEVICE_INDICES_FIELD_NUMBER: _ClassVar[int]
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    FLUSH_INTERVAL_MS_FIELD_NUMBER: _ClassVar[int]
    HW_BUFFER_SIZE_FIELD_NUMBER: _ClassVar[int]
    MAX_SAMPLES_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FILE_FIELD_NUMBER: _ClassVar[int]
    SAMPLING_FREQUENCY_HZ_FIELD_NUMBER: _ClassVar[int]
    decode_interval_ms: int
    device_index: int
    device_indices: _containers.RepeatedScalarFieldContainer[int]
    enabled: bool
    flush_interval_ms: int
    hw_buffer_size: int
    max_samples: int
    metrics: _containers.RepeatedScalarFieldContainer[str]
    output_file: str
    sampling_frequency_hz: int
    def __init__(self, enabled: bool = ..., device_index: _Optional[int] = ..., sampling_frequency_hz: _Optional[int] = ..., hw_buffer_size: _Optional[int] = ..., max_samples: _Optional[int] = ..., metrics: _Optional[_Iterable[str]] = ..., flush_interval_ms: _Optional[int] = ..., output_file: _Optional[str] = ..., decode_interval_ms: _Optional[int] = ..., device_indices: _Optional[_Iterable[int]] = ...) -> None: ...

class PowerProfilerConfig(_message.Message):
    __slots__ = ["enabled", "flush_interval_ms", "output_file", "sampling_frequency_hz"]
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    FLUSH_INTERVAL_MS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FILE_FIELD_NUMBER: _ClassVar[int]
    SAMPLING_FREQUENCY_HZ_FIELD_NUMBER: _ClassVar[int]
    enabled: bool
    flush_interval_ms: int
    output_file: str
    sampling_frequency_hz: int
    def __init__(self, enabled: bool = ..., sampling_frequency_hz: _Optional[int] = ..., flush_interval_ms: _Optional[int] = ..., output_file: _Optional[str] = ...) -> None: ...

class ProcessDiscoveryConfig(_message.Message):
    __slots__ = ["direct_children_only", "enabled", "scan_interval_ms"]
    DIRECT_CHILDREN_ONLY_FIELD_NUMBER: _ClassVar[int]
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    SCAN_INTERVAL_MS_FIELD_NUMBER: _ClassVar[int]
    direct_children_only: bool
    enabled: bool
    scan_interval_ms: int
    def __init__(self, enabled: bool = ..., direct_children_only: bool = ..., scan_interval_ms: _Optional[int] = ...) -> None: ...

class ProfilerSuiteConfig(_message.Message):
    __slots__ = ["disable_signal_handlers", "disk", "events", "gpu", "metric_catalog_path", "output_dir", "power", "process_discovery", "session_metadata_file", "sidecar_cpus", "system"]
    DISABLE_SIGNAL_HANDLERS_FIELD_NUMBER: _ClassVar[int]
    DISK_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    GPU_FIELD_NUMBER: _ClassVar[int]
    METRIC_CATALOG_PATH_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_DIR_FIELD_NUMBER: _ClassVar[int]
    POWER_FIELD_NUMBER: _ClassVar[int]
    PROCESS_DISCOVERY_FIELD_NUMBER: _ClassVar[int]
    SESSION_METADATA_FILE_FIELD_NUMBER: _ClassVar[int]
    SIDECAR_CPUS_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_FIELD_NUMBER: _ClassVar[int]
    disable_signal_handlers: bool
    disk: DiskProfilerConfig
    events: EventsProfilerConfig
    gpu: GPUProfilerConfig
    metric_catalog_path: str
    output_dir: str
    power: PowerProfilerConfig
    process_discovery: ProcessDiscoveryConfig
    session_metadata_file: str
    sidecar_cpus: _containers.RepeatedScalarFieldContainer[int]
    system: SystemProfilerConfig
    def __init__(self, gpu: _Optional[_Union[GPUProfilerConfig, _Mapping]] = ..., system: _Optional[_Union[SystemProfilerConfig, _Mapping]] = ..., disk: _Optional[_Union[DiskProfilerConfig, _Mapping]] = ..., output_dir: _Optional[str] = ..., events: _Optional[_Union[EventsProfilerConfig, _Mapping]] = ..., session_metadata_file: _Optional[str] = ..., process_discovery: _Optional[_Union[ProcessDiscoveryConfig, _Mapping]] = ..., power: _Optional[_Union[PowerProfilerConfig, _Mapping]] = ..., metric_catalog_path: _Optional[str] = ..., sidecar_cpus: _Optional[_Iterable[int]] = ..., disable_signal_handlers: bool = ...) -> None: ...

class SystemProfilerConfig(_message.Message):
    __slots__ = ["enabled", "flush_interval_ms", "mode", "output_file", "processes", "sampling_frequency_hz"]
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    FLUSH_INTERVAL_MS_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FILE_FIELD_NUMBER: _ClassVar[int]
    PROCESSES_FIELD_NUMBER: _ClassVar[int]
    SAMPLING_FREQUENCY_HZ_FIELD_NUMBER: _ClassVar[int]
    enabled: bool
    flush_interval_ms: int
    mode: SystemProbeMode
    output_file: str
    processes: _containers.RepeatedCompositeFieldContainer[_tracked_process_pb2.TrackedProcess]
    sampling_frequency_hz: int
    def __init__(self, enabled: bool = ..., sampling_frequency_hz: _Optional[int] = ..., processes: _Optional[_Iterable[_Union[_tracked_process_pb2.TrackedProcess, _Mapping]]] = ..., flush_interval_ms: _Optional[int] = ..., output_file: _Optional[str] = ..., mode: _Optional[_Union[SystemProbeMode, str]] = ...) -> None: ...

class SystemProbeMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
