"""Turns a launch's arguments into the bytes of its parameters."""

import ctypes
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy

from warpglass._api.arrays import Array, Placement, as_array
from warpglass._api.signature import ParameterType
from warpglass._api.tensor_map import TENSOR_MAP_BYTES, TensorMap
from warpglass.errors import ArgumentError

Memory = TypeVar("Memory", bound=Placement)

POINTER_BYTES = 8
_FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}


@dataclass(frozen=True)
class Parameter:
    label: str
    offset: int
    size: int
    type: ParameterType

    def reject(self, given: str) -> ArgumentError:
        wanted = f"`{self.type.text}`" if self.type.text else f"{self.size} bytes"
        return ArgumentError(f"{self.label} takes {wanted}, and was given {given}")


def pack(
    parameters: Sequence[Parameter], arguments: Sequence[Any], total_bytes: int, place: Callable[[list[Array]], Memory]
) -> tuple[bytes, Memory]:
    arrays: dict[Parameter, Array] = {}
    stored_maps: dict[Parameter, Array] = {}  # tensor maps that the kernel reaches through a pointer
    for parameter, value in zip(parameters, arguments, strict=True):
        if isinstance(value, TensorMap):
            arrays[parameter] = replace(value._layout, label=parameter.label)
            if parameter.size == POINTER_BYTES and not parameter.type.dtype:
                store = as_array(numpy.zeros(TENSOR_MAP_BYTES, numpy.uint8), f"the tensor map of {parameter.label}")
                assert store is not None
                stored_maps[parameter] = store
            elif parameter.size != TENSOR_MAP_BYTES:
                raise parameter.reject("a tensor map")
        elif array := as_array(value, parameter.label):
            _check_pointer(parameter, array)
            arrays[parameter] = array

    memory = place([*arrays.values(), *stored_maps.values()])
    packed = bytearray(total_bytes)
    for parameter, value in zip(parameters, arguments, strict=True):
        if parameter not in arrays:
            content = _encode_value(parameter, value)
        elif not isinstance(value, TensorMap):
            content = struct.pack("<Q", memory.address_of(arrays[parameter]))
        else:
            content = value._encode(memory.address_of(arrays[parameter]))
            if store := stored_maps.get(parameter):
                ctypes.memmove(store.start, content, len(content))
                content = struct.pack("<Q", memory.address_of(store))
        packed[parameter.offset : parameter.offset + parameter.size] = content
    return bytes(packed), memory


def _check_pointer(parameter: Parameter, array: Array) -> None:
    wanted = parameter.type.dtype
    if parameter.size != POINTER_BYTES or (wanted and not parameter.type.is_pointer):
        raise parameter.reject("an array")
    # A pointer to bytes may point to anything, and NumPy has no bfloat16 but as 16-bit integers.
    given = "int16" if array.dtype == "bfloat16" and wanted != "bfloat16" and "int" in wanted else array.dtype
    wanted = "int16" if wanted == "bfloat16" and "int" in given else wanted
    if wanted not in ("", "bool", "int8", "uint8") and wanted.removeprefix("u") != given.removeprefix("u"):
        raise parameter.reject(f"an array of {array.dtype}")


def _encode_value(parameter: Parameter, value: Any) -> bytes:
    dtype, size = parameter.type.dtype, parameter.size
    if value is None and size == POINTER_BYTES and (parameter.type.is_pointer or not dtype):
        return bytes(size)
    if parameter.type.is_pointer:
        raise parameter.reject(f"{type(value).__name__}, not an array")
    if dtype and isinstance(value, numpy.number | numpy.bool_):
        value = value.item()
    if isinstance(value, bytes | numpy.generic | ctypes.Structure):
        content = value.tobytes() if isinstance(value, numpy.generic) else bytes(value)
        if len(content) != size:
            raise parameter.reject(f"{type(value).__name__} of {len(content)} bytes")
        return content
    try:
        if isinstance(value, int | float) and dtype == "bfloat16":
            (bits,) = struct.unpack("<I", struct.pack("<f", value))
            return struct.pack("<H", bits + 0x7FFF + (bits >> 16 & 1) >> 16)
        is_float = dtype.startswith("float") or (not dtype and isinstance(value, float))
        if isinstance(value, int | float) and is_float and size in _FLOAT_FORMATS:
            return struct.pack(_FLOAT_FORMATS[size], value)
        if isinstance(value, int) and size <= 8:
            return value.to_bytes(size, "little", signed=value < 0 or dtype.startswith("int"))
    except OverflowError:
        raise parameter.reject(f"{value}, which does not fit") from None
    raise parameter.reject(f"{type(value).__name__} {value!r:.40}")
