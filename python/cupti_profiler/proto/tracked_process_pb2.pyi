from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class TrackedProcess(_message.Message):
    __slots__ = ["alias", "pid"]
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    PID_FIELD_NUMBER: _ClassVar[int]
    alias: str
    pid: int
    def __init__(self, pid: _Optional[int] = ..., alias: _Optional[str] = ...) -> None: ...
