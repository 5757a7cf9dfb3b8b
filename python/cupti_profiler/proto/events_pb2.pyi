from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
TIME_DOMAIN_GENERIC: TimeDomain
TIME_DOMAIN_GPU: TimeDomain
TIME_DOMAIN_UNSPECIFIED: TimeDomain

class Event(_message.Message):
    __slots__ = ["name", "timestamp_ns"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    name: str
    timestamp_ns: int
    def __init__(self, name: _Optional[str] = ..., timestamp_ns: _Optional[int] = ...) -> None: ...

class EventBuffer(_message.Message):
    __slots__ = ["domain", "events", "regions"]
    DOMAIN_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    domain: TimeDomain
    events: _containers.RepeatedCompositeFieldContainer[Event]
    regions: _containers.RepeatedCompositeFieldContainer[Region]
    def __init__(self, domain: _Optional[_Union[TimeDomain, str]] = ..., regions: _Optional[_Iterable[_Union[Region, _Mapping]]] = ..., events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ...) -> None: ...

class EventFlushStats(_message.Message):
    __slots__ = ["bytes_written", "interval_ns", "timestamp_ns"]
    BYTES_WRITTEN_FIELD_NUMBER: _ClassVar[int]
    INTERVAL_NS_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    bytes_written: int
    interval_ns: int
    timestamp_ns: int
    def __init__(self, timestamp_ns: _Optional[int] = ..., bytes_written: _Optional[int] = ..., interval_ns: _Optional[int] = ...) -> None: ...

class EventTrace(_message.Message):
    __slots__ = ["buffers", "flush_stats", "metadata"]
    BUFFERS_FIELD_NUMBER: _ClassVar[int]
    FLUSH_STATS_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    buffers: _containers.RepeatedCompositeFieldContainer[EventBuffer]
    flush_stats: _containers.RepeatedCompositeFieldContainer[EventFlushStats]
    metadata: TraceMetadata
    def __init__(self, metadata: _Optional[_Union[TraceMetadata, _Mapping]] = ..., buffers: _Optional[_Iterable[_Union[EventBuffer, _Mapping]]] = ..., flush_stats: _Optional[_Iterable[_Union[EventFlushStats, _Mapping]]] = ...) -> None: ...

class Region(_message.Message):
    __slots__ = ["end_timestamp_ns", "name", "start_timestamp_ns"]
    END_TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    START_TIMESTAMP_NS_FIELD_NUMBER: _ClassVar[int]
    end_timestamp_ns: int
    name: str
    start_timestamp_ns: int
    def __init__(self, name: _Optional[str] = ..., start_timestamp_ns: _Optional[int] = ..., end_timestamp_ns: _Optional[int] = ...) -> None: ...

class TraceMetadata(_message.Message):
    __slots__ = ["cupti_reference_ns", "steady_clock_reference_ns", "wall_clock_epoch_ns"]
    CUPTI_REFERENCE_NS_FIELD_NUMBER: _ClassVar[int]
    STEADY_CLOCK_REFERENCE_NS_FIELD_NUMBER: _ClassVar[int]
    WALL_CLOCK_EPOCH_NS_FIELD_NUMBER: _ClassVar[int]
    cupti_reference_ns: int
    steady_clock_reference_ns: int
    wall_clock_epoch_ns: int
    def __init__(self, steady_clock_reference_ns: _Optional[int] = ..., cupti_reference_ns: _Optional[int] = ..., wall_clock_epoch_ns: _Optional[int] = ...) -> None: ...

class TimeDomain(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
