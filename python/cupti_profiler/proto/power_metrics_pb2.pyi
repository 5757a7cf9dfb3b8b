from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PowerBoard(_message.Message):
    __slots__ = ["name", "power_limit_mw", "uuid"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    POWER_LIMIT_MW_FIELD_NUMBER: _ClassVar[int]
    UUID_FIELD_NUMBER: _ClassVar[int]
    name: str
    power_limit_mw: int
    uuid: str
    def __init__(self, name: _Optional[str] = ..., uuid: _Optional[str] = ..., power_limit_mw: _Optional[int] = ...) -> None: ...

class PowerFlushStats(_message.Message):
    __slots__ = ["bytes_written", "interval_ns", "timestamp_ns"]
    BYTES_WRITTEN_FIELD_NUMBER: _ClassVar[int]
    INTERVAL_NS_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    bytes_written: int
    interval_ns: int
    timestamp_ns: int
    def __init__(self, timestamp_ns: _Optional[int] = ..., bytes_written: _Optional[int] = ..., interval_ns: _Optional[int] = ...) -> None: ...

class PowerMetricsTrace(_message.Message):
    __slots__ = ["boards", "flush_stats", "hostname", "samples", "sampling_frequency_hz", "steady_clock_reference_ns", "wall_clock_epoch_ns"]
    BOARDS_FIELD_NUMBER: _ClassVar[int]
    FLUSH_STATS_FIELD_NUMBER: _ClassVar[int]
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    SAMPLING_FREQUENCY_HZ_FIELD_NUMBER: _ClassVar[int]
    STEADY_CLOCK_REFERENCE_NS_FIELD_NUMBER: _ClassVar[int]
    WALL_CLOCK_EPOCH_NS_FIELD_NUMBER: _ClassVar[int]
    boards: _containers.RepeatedCompositeFieldContainer[PowerBoard]
    flush_stats: _containers.RepeatedCompositeFieldContainer[PowerFlushStats]
    hostname: str
    samples: _containers.RepeatedCompositeFieldContainer[PowerSample]
    sampling_frequency_hz: int
    steady_clock_reference_ns: int
    wall_clock_epoch_ns: int
    def __init__(self, hostname: _Optional[str] = ..., sampling_frequency_hz: _Optional[int] = ..., boards: _Optional[_Iterable[_Union[PowerBoard, _Mapping]]] = ..., samples: _Optional[_Iterable[_Union[PowerSample, _Mapping]]] = ..., steady_clock_reference_ns: _Optional[int] = ..., wall_clock_epoch_ns: _Optional[int] = ..., flush_stats: _Optional[_Iterable[_Union[PowerFlushStats, _Mapping]]] = ...) -> None: ...

class PowerSample(_message.Message):
    __slots__ = ["board", "energy_mj", "power_mw", "sm_clock_mhz", "temperature_c", "timestamp_ns"]
    BOARD_FIELD_NUMBER: _ClassVar[int]
    ENERGY_MJ_FIELD_NUMBER: _ClassVar[int]
    POWER_MW_FIELD_NUMBER: _ClassVar[int]
    SM_CLOCK_MHZ_FIELD_NUMBER: _ClassVar[int]
    TEMPERATURE_C_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    board: int
    energy_mj: int
    power_mw: int
    sm_clock_mhz: int
    temperature_c: int
    timestamp_ns: int
    def __init__(self, timestamp_ns: _Optional[int] = ..., board: _Optional[int] = ..., energy_mj: _Optional[int] = ..., power_mw: _Optional[int] = ..., sm_clock_mhz: _Optional[int] = ..., temperature_c: _Optional[int] = ...) -> None: ...
