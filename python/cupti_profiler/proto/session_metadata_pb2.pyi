from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
PROBE_KIND_DISK: ProbeKind
PROBE_KIND_EVENTS: ProbeKind
PROBE_KIND_GPU: ProbeKind
PROBE_KIND_POWER: ProbeKind
PROBE_KIND_SYSTEM: ProbeKind
PROBE_KIND_UNSPECIFIED: ProbeKind

class ActiveProbe(_message.Message):
    __slots__ = ["kind", "output_file", "sampling_frequency_hz"]
    KIND_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FILE_FIELD_NUMBER: _ClassVar[int]
    SAMPLING_FREQUENCY_HZ_FIELD_NUMBER: _ClassVar[int]
    kind: ProbeKind
    output_file: str
    sampling_frequency_hz: int
    def __init__(self, kind: _Optional[_Union[ProbeKind, str]] = ..., output_file: _Optional[str] = ..., sampling_frequency_hz: _Optional[int] = ...) -> None: ...

class SessionMetadata(_message.Message):
    __slots__ = ["format_version", "hostname", "launches_folder", "probes", "start_iso8601", "wall_clock_epoch_ns"]
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    LAUNCHES_FOLDER_FIELD_NUMBER: _ClassVar[int]
    PROBES_FIELD_NUMBER: _ClassVar[int]
    START_ISO8601_FIELD_NUMBER: _ClassVar[int]
    WALL_CLOCK_EPOCH_NS_FIELD_NUMBER: _ClassVar[int]
    format_version: int
    hostname: str
    launches_folder: str
    probes: _containers.RepeatedCompositeFieldContainer[ActiveProbe]
    start_iso8601: str
    wall_clock_epoch_ns: int
    def __init__(self, hostname: _Optional[str] = ..., wall_clock_epoch_ns: _Optional[int] = ..., start_iso8601: _Optional[str] = ..., probes: _Optional[_Iterable[_Union[ActiveProbe, _Mapping]]] = ..., format_version: _Optional[int] = ..., launches_folder: _Optional[str] = ...) -> None: ...

class ProbeKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
