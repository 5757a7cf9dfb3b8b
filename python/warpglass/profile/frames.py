"""The profiler's files: runs of length-prefixed protobuf messages, of which the last may be cut short."""

import mmap
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from google.protobuf.message import DecodeError, Message

from warpglass.errors import InputError
from warpglass.limits import require_piece
from warpglass.tables import printable

Bytes = bytes | mmap.mmap
_Trace = TypeVar("_Trace", bound=Message)


def warn(message: str) -> None:
    print(printable(f"warpglass: {message}"), file=sys.stderr)


def map_file(path: Path) -> Bytes:
    with path.open("rb") as file:
        try:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else b""
        except OSError as error:
            raise InputError(f"cannot map {path} into memory: {error.strerror}") from error


def read_varint(data: Bytes, at: int) -> tuple[int, int]:
    """The number and the position after it. Raises IndexError if it does not end."""
    value = 0
    for place, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << (7 * place)
        if byte < 0x80:
            return value, at + place + 1
    raise IndexError("varint without an end")


def frame_ranges(path: Path, data: Bytes) -> Iterator[tuple[int, int]]:
    at = 0
    while at < len(data):
        try:
            length, start = read_varint(data, at)
        except IndexError:
            length, start = 1, len(data)
        # After a power cut the end of a file may read as zeros.
        if length == 0 or start + length > len(data):
            warn(f"{path} is cut short; its last {len(data) - at:,} bytes are left out")
            return
        at = start + length
        yield start, at


def parse(path: Path, kind: type[_Trace], data: bytes) -> _Trace:
    try:
        return kind.FromString(data)
    except DecodeError:
        raise InputError(f"{path} is damaged, or is not a {kind.__name__} of format 0.1") from None


def read_frames(path: Path, kind: type[_Trace]) -> Iterator[_Trace]:
    data = map_file(path)
    for start, end in frame_ranges(path, data):
        require_piece(end - start, path)
        yield parse(path, kind, data[start:end])
