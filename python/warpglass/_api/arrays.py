"""Gives NumPy arrays and CPU tensors places in the simulated GPU's memory, and brings back what a kernel wrote."""

import ctypes
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy

from warpglass._api.native import core
from warpglass.errors import ArgumentError, KernelError

FIRST_ADDRESS = 0x7F00_0000_0000
# Regions start on the GPU's 2 MiB pages with a page between them, so that a stray access hits none.
PAGE_BYTES = 2 << 20
WIDEST_ACCESS = 16


@dataclass(frozen=True, eq=False)
class Array:
    """Host memory that a kernel may use. `label` names it in messages; strides are in bytes."""

    label: str
    owner: object
    start: int
    dtype: str
    itemsize: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    writable: bool = True

    @property
    def end(self) -> int:
        last = sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))
        return self.start + (0 if 0 in self.shape else last + self.itemsize)


def as_array(value: Any, label: str) -> Array | None:
    """Nothing if the value is neither an array nor a tensor."""
    if isinstance(value, Array):
        return value
    if isinstance(value, numpy.ndarray):
        if value.dtype.hasobject or not value.dtype.isnative:
            raise ArgumentError(f"{label}: a GPU cannot read an array of {value.dtype}")
        if any(stride < 0 for stride in value.strides):
            raise ArgumentError(f"{label}: the array runs backwards in memory; pass a copy")
        layout = (value.itemsize, value.shape, value.strides)
        return Array(label, value, value.ctypes.data, value.dtype.name, *layout, value.flags.writeable)
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return None
    if value.device.type != "cpu" or value.layout != torch.strided:
        raise ArgumentError(f"{label}: the tensor must be dense and on the CPU, not {value.layout} on {value.device}")
    size = value.element_size()
    strides = tuple(stride * size for stride in value.stride())
    return Array(
        label, value, value.data_ptr(), str(value.dtype).removeprefix("torch."), size, (*value.shape,), strides
    )


class Placement(Protocol):
    def address_of(self, array: Array) -> int: ...


def describe_places(memory: Placement, arrays: Iterable[Array]) -> str:
    return "".join(
        f"\n  {array.label} is at {memory.address_of(array):#x}, {array.end - array.start:,} bytes" for array in arrays
    )


@dataclass
class _Region:
    start: int
    end: int
    address: int = 0
    arrays: list[Array] = field(default_factory=list)

    def read(self) -> bytes:
        return bytes((ctypes.c_char * (self.end - self.start)).from_address(self.start))


class DeviceMemory:
    """Arrays that overlap on the host overlap here too. Addresses depend on the arguments' order, not on the host's."""

    def __init__(self, arrays: Iterable[Array]) -> None:
        self._region_of: dict[Array, _Region] = dict.fromkeys(arrays, _Region(0, 0))
        region = None
        for array in sorted(self._region_of, key=lambda array: array.start):
            if array.start == array.end:
                continue
            if region is None or array.start >= region.end:
                region = _Region(array.start, array.end)
            region.end = max(region.end, array.end)
            region.arrays.append(array)
            self._region_of[array] = region
        self._regions: list[_Region] = []
        page = FIRST_ADDRESS
        for region in self._region_of.values():
            if region.arrays and not region.address:
                region.address = page + region.start % WIDEST_ACCESS
                page += ((region.end - region.start) // PAGE_BYTES + 2) * PAGE_BYTES
                self._regions.append(region)

    def address_of(self, array: Array) -> int:
        region = self._region_of[array]
        return region.address + array.start - region.start if region.arrays else 0

    def copy_into(self, snapshot: core.Snapshot, from_host: bool) -> None:
        for region in self._regions:
            snapshot.add_region(region.address, region.read(), from_host)

    def copy_back(self, snapshot: core.Snapshot) -> None:
        """Changes every array that the kernel changed, or none."""
        changed = [
            (region, new) for region in self._regions if (new := snapshot.region(region.address)) != region.read()
        ]
        for region, _ in changed:
            if not any(array.writable for array in region.arrays):
                raise KernelError(f"the kernel wrote to {region.arrays[0].label}, which is read-only")
        for region, content in changed:
            ctypes.memmove(region.start, content, len(content))

    def describe(self) -> str:
        return describe_places(self, self._region_of)
