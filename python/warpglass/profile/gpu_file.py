"""Reads GPU samples. An hour has 36 million, but nearly all have one length, so NumPy reads them in place."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cupti_profiler.proto.gpu_metrics_pb2 import GpuMetricsTrace
from numpy.typing import NDArray

from warpglass.errors import InputError
from warpglass.limits import require_piece
from warpglass.profile.frames import Bytes, frame_ranges, map_file, parse, read_varint

Times = NDArray[np.int64]
Reals = NDArray[np.float64]

_SAMPLE_TAG = 0x2A
_LONGEST_RUN = 1 << 14  # small enough to stay in the cache


@dataclass
class GpuSamples:
    """Each row is the mean of `count` samples that follow each other without a gap. Times are CUPTI's, in ns."""

    start: Times
    end: Times
    count: Times
    values: dict[str, Reals]

    @property
    def sample_seconds(self) -> Reals:
        return (self.end - self.start) / self.count / 1e9


@dataclass
class _Run:
    """Samples of one layout, side by side. Each field is the position of its first byte in the first sample."""

    data: Bytes
    count: int
    stride: int
    start_at: int
    end_at: int
    values_at: int

    def times(self, at: int, rows: slice = slice(None)) -> Times:
        length = read_varint(self.data, at)[1] - at
        words = _strided(self.data, at, self.count, self.stride, "<u8")[rows]
        words = words & np.uint64(int.from_bytes(b"\x7f" * min(length, 8), "little"))
        for shift, upper in ((1, 0xFF00FF00FF00FF00), (2, 0xFFFF0000FFFF0000), (4, 0xFFFFFFFF00000000)):
            moved = words & np.uint64(upper)
            words = (words ^ moved) | (moved >> np.uint64(shift))
        if length > 8:
            words |= _strided(self.data, at + 8, self.count, self.stride, "u1")[rows].astype(np.uint64) << np.uint64(56)
        return np.asarray(words, np.int64)

    def values(self, metrics: int) -> Reals:
        return np.ndarray((self.count, metrics), "<f8", self.data, self.values_at, (self.stride, 8))

    @property
    def first_start(self) -> int:
        return read_varint(self.data, self.start_at)[0]

    @property
    def last_end(self) -> int:
        return read_varint(self.data, self.end_at + (self.count - 1) * self.stride)[0]


def _strided(data: Bytes, at: int, count: int, stride: int, kind: str) -> NDArray[Any]:
    return np.ndarray((count,), kind, data, at, (stride,))


class GpuFile:
    def __init__(self, path: Path) -> None:
        self._runs: list[_Run] = []
        self._value_bytes: set[int] = set()
        data = map_file(path)
        try:
            self.frames = [
                parse(path, GpuMetricsTrace, b"".join(self._set_samples_aside(path, data, start, end)))
                for start, end in frame_ranges(path, data)
            ]
        except IndexError:
            raise InputError(f"{path} is damaged, or is not a GpuMetricsTrace of format 0.1") from None
        self.header = self.frames[0] if self.frames else GpuMetricsTrace()
        if self._value_bytes - {8 * len(self.header.metric_names)}:
            raise InputError(f"{path} is damaged: a sample does not have one value for each metric")
        self.sample_count = sum(run.count for run in self._runs)
        self.lost_count: int = sum(frame.lost_samples for frame in self.frames)
        # The first sample may reach far back, so it is never used.
        self.first_time = read_varint(data, self._runs[0].end_at)[0] if self._runs else None

    def _set_samples_aside(self, path: Path, data: Bytes, at: int, frame_end: int) -> Iterator[bytes]:
        """Notes where a frame's samples are, and yields its other fields."""
        held = 0
        while at < frame_end:
            tag, body = read_varint(data, at)
            if tag & 7 in (1, 5):
                end = body + (8 if tag & 7 == 1 else 4)
            else:
                number, body = read_varint(data, body)
                end = body + (number if tag & 7 == 2 else 0)
            if tag < 8 or end > frame_end:
                raise IndexError("field without a number, or beyond its frame")
            if tag == _SAMPLE_TAG:
                at = self._note_run(data, at, body, end, frame_end)
            else:
                held += end - at
                require_piece(held, path)
                yield data[at:end]
                at = end

    def _note_run(self, data: Bytes, at: int, body: int, end: int, frame_end: int) -> int:
        field_at = []
        position = body
        for tag in (0x08, 0x10, 0x1A):
            if position >= end or data[position] != tag:
                return end  # a sample without a time or without values
            field_at.append(position + 1)
            number, position = read_varint(data, position + 1)
        if position + number != end:
            raise IndexError("unknown layout of a sample")
        self._value_bytes.add(number)
        stride = end - at
        most = min((frame_end - at) // stride, _LONGEST_RUN)
        # The first bytes hold the tag and the length.
        heads = _strided(data, at, most, stride, "<u4") & np.uint32(256 ** min(body - at, 4) - 1)
        count = int(np.argmax(heads != heads[0])) or most
        self._runs.append(_Run(data, count, stride, field_at[0], field_at[1], position))
        return at + count * stride

    def samples(self, since: int = 0, until: int = 2**63 - 1, most_rows: int = 400_000) -> GpuSamples:
        """The samples that overlap a span of time, averaged in groups if they are more than `most_rows`."""
        names = self.header.metric_names
        runs = [run for run in self._runs if run.last_end > since and run.first_start < until]
        group = max(1, -(-sum(run.count for run in runs) // most_rows))
        none = np.zeros(0, np.int64)
        parts = [(none, none, none, np.zeros((0, len(names))))]
        for run in runs:
            start, end, values = run.times(run.start_at), run.times(run.end_at), run.values(len(names))
            wanted = (end > start) & (end > since) & (start < until)
            wanted[0] &= run is not self._runs[0]
            if not wanted.all():
                start, end, values = start[wanted], end[wanted], values[wanted]
            if len(start):
                parts.append(_average(start, end, values, group))
        start, end, count, values = (np.concatenate(column) for column in zip(*parts, strict=True))
        return GpuSamples(start, end, count, dict(zip(names, values.T, strict=True)))


def follows_gap(start: Times, end: Times, count: Times | int = 1) -> NDArray[np.bool_]:
    """Which rows begin half a sample or more after the one before ended."""
    gap = np.zeros(len(start), bool)
    gap[1:] = 2 * (start[1:] - end[:-1]) * np.broadcast_to(count, len(start))[1:] >= (end - start)[1:]
    return gap


def _average(start: Times, end: Times, values: Reals, group: int) -> tuple[Times, Times, Times, Reals]:
    opens = follows_gap(start, end)
    opens[::group] = True
    first = np.flatnonzero(opens)
    count = np.diff(first, append=len(start))
    return start[first], end[first + count - 1], count, np.add.reduceat(np.array(values), first) / count[:, None]
