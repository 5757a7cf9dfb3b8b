"""Configurations as Python objects, and their text form."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class TrackedProcess:
    pid: int = 0  # 0 is this process
    alias: str = ""


@dataclass(slots=True)
class GpuProfilerConfig:
    device_index: int = 0
    sampling_frequency_hz: int = 10_000
    hw_buffer_size: int = 536_870_912
    max_samples: int = 50_000
    metrics: list[str] = field(default_factory=list)
    flush_interval_ms: int = 10_000
    output_file: str = ""


@dataclass(slots=True)
class SystemProfilerConfig:
    sampling_frequency_hz: int = 100
    processes: list[TrackedProcess] = field(default_factory=list)
    flush_interval_ms: int = 5000
    output_file: str = ""


@dataclass(slots=True)
class DiskProfilerConfig:
    sampling_frequency_hz: int = 10
    devices: list[str] = field(default_factory=list)
    processes: list[TrackedProcess] = field(default_factory=list)
    flush_interval_ms: int = 5000
    output_file: str = ""


@dataclass(slots=True)
class EventProfilerConfig:
    flush_interval_ms: int = 5000
    output_file: str = "events.pb"


def to_text(config: Mapping[str, Any]) -> str:
    """Protobuf's text form. The library checks it, so that profiling needs no protobuf package."""
    fields = []
    for key, values in config.items():
        if not (isinstance(key, str) and key.isidentifier()):
            raise ValueError(f"{key!r} is not a key of the configuration")
        if values is not None:
            fields.append(f"{key}: {_value_text(key, values)}")
    return " ".join(fields)


def _value_text(key: str, value: Any) -> str:
    if hasattr(value, "__dataclass_fields__"):
        value = {name: getattr(value, name) for name in value.__dataclass_fields__}
    if isinstance(value, Mapping):
        return "{" + to_text(value) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(_value_text(key, item) for item in value) + "]"
    if key == "mode" and str(value).isidentifier():
        return str(value)
    if isinstance(value, str | os.PathLike):
        return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(value)) + '"'
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
