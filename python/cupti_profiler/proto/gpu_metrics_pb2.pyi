from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GpuFlushStats(_message.Message):
    __slots__ = ["bytes_written", "interval_ns", "timestamp_ns"]
    BYTES_WRITTEN_FIELD_NUMBER: _ClassVar[int]
    INTERVAL_NS_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    bytes_written: int
    interval_ns: int
    timestamp_ns: int
    def __init__(self, timestamp_ns: _Optional[int] = ..., bytes_written: _Optional[int] = ..., interval_ns: _Optional[int] = ...) -> None: ...

class GpuMetricSample(_message.Message):
    __slots__ = ["end_timestamp_ns", "start_timestamp_ns", "values"]
    END_TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    START_TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    end_timestamp_ns: int
    start_timestamp_ns: int
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, start_timestamp_ns: _Optional[int] = ..., end_timestamp_ns: _Optional[int] = ..., values: _Optional[_Iterable[float]] = ...) -> None: ...

class GpuMetricsTrace(_message.Message):
    __slots__ = ["chip_name", "cupti_reference_ns", "device_index", "device_name", "device_uuid", "flush_stats", "lost_samples", "metric_names", "peak_dram_bw_gbps", "peak_nvlink_bw_bytes_per_sec", "peak_pcie_bw_bytes_per_sec", "samples", "sampling_frequency_hz", "sm_count", "steady_clock_reference_ns", "wall_clock_epoch_ns"]
    CHIP_NAME_FIELD_NUMBER: _ClassVar[int]
    CUPTI_REFERENCE_NS_FIELD_NUMBER: _ClassVar[int]
    DEVICE_INDEX_FIELD_NUMBER: _ClassVar[int]
    DEVICE_NAME_FIELD_NUMBER: _ClassVar[int]
    DEVICE_UUID_FIELD_NUMBER: _ClassVar[int]
    FLUSH_STATS_FIELD_NUMBER: _ClassVar[int]
    LOST_SAMPLES_FIELD_NUMBER: _ClassVar[int]
    METRIC_NAMES_FIELD_NUMBER: _ClassVar[int]
    PEAK_DRAM_BW_GBPS_FIELD_NUMBER: _ClassVar[int]
    PEAK_NVLINK_BW_BYTES_PER_SEC_FIELD_NUMBER: _ClassVar[int]
    PEAK_PCIE_BW_BYTES_PER_SEC_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    SAMPLING_FREQUENCY_HZ_FIELD_NUMBER: _ClassVar[int]
    SM_COUNT_FIELD_NUMBER: _ClassVar[int]
    STEADY_CLOCK_REFERENCE_NS_FIELD_NUMBER: _ClassVar[int]
    WALL_CLOCK_EPOCH_NS_FIELD_NUMBER: _ClassVar[int]
    chip_name: str
    cupti_reference_ns: int
    device_index: int
    device_name: str
    device_uuid: str
    flush_stats: _containers.RepeatedCompositeFieldContainer[GpuFlushStats]
    lost_samples: int
    metric_names: _containers.RepeatedScalarFieldContainer[str]
    peak_dram_bw_gbps: float
    peak_nvlink_bw_bytes_per_sec: float
    peak_pcie_bw_bytes_per_sec: float
    samples: _containers.RepeatedCompositeFieldContainer[GpuMetricSample]
    sampling_frequency_hz: int
    sm_count: int
    steady_clock_reference_ns: int
    wall_clock_epoch_ns: int
    def __init__(self, device_name: _Optional[str] = ..., chip_name: _Optional[str] = ..., sampling_frequency_hz: _Optional[int] = ..., metric_names: _Optional[_Iterable[str]] = ..., samples: _Optional[_Iterable[_Union[GpuMetricSample, _Mapping]]] = ..., peak_dram_bw_gbps: _Optional[float] = ..., steady_clock_reference_ns: _Optional[int] = ..., cupti_reference_ns: _Optional[int] = ..., wall_clock_epoch_ns: _Optional[int] = ..., flush_stats: _Optional[_Iterable[_Union[GpuFlushStats, _Mapping]]] = ..., peak_pcie_bw_bytes_per_sec: _Optional[float] = ..., peak_nvlink_bw_bytes_per_sec: _Optional[float] = ..., lost_samples: _Optional[int] = ..., device_index: _Optional[int] = ..., device_uuid: _Optional[str] = ..., sm_count: _Optional[int] = ...) -> None: ...
