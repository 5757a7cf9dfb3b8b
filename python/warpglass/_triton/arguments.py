"""From the arguments of a Triton kernel to those of its machine code."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy
from triton.tools.tensor_descriptor import TensorDescriptor

from warpglass._api.arrays import as_array
from warpglass._api.signature import ParameterType
from warpglass._api.tensor_map import SWIZZLES, TensorMap
from warpglass.errors import ArgumentError

_DTYPES = {
    "u1": "uint8",
    "i1": "uint8",
    "fp16": "float16",
    "bf16": "bfloat16",
    "fp32": "float32",
    "fp64": "float64",
    **{f"{sign}{bits}": f"{sign.strip('i')}int{bits}" for sign in "iu" for bits in (8, 16, 32, 64)},
}


class ArrayWithPointer(numpy.ndarray[Any, Any]):
    """Triton takes anything with this method for a tensor."""

    def data_ptr(self) -> int:
        return self.ctypes.data


def for_triton(value: Any) -> Any:
    """NumPy's arrays and scalars, and our tensor maps, as Triton knows them."""
    if isinstance(value, numpy.ndarray):
        return value.view(ArrayWithPointer)
    if isinstance(value, numpy.generic):
        return value.item()
    if isinstance(value, TensorMap):
        layout = value._layout
        strides = [stride // layout.itemsize for stride in layout.strides]
        padding = "nan" if value.nan_fill else "zero"
        return TensorDescriptor(for_triton(value.array), list(layout.shape), strides, list(value.box), padding)
    if isinstance(value, tuple):
        parts = [for_triton(part) for part in value]
        return value._make(parts) if hasattr(value, "_make") else tuple(parts)
    return value


@dataclass(frozen=True)
class MachineArgument:
    label: str
    type: ParameterType
    value: Any


def machine_arguments(
    kernel: str, signature: Mapping[str, Any], values: Sequence[Any], metadata: Any
) -> list[MachineArgument]:
    """No constants, tuples laid flat, and after each tensor map its array's shape and strides."""
    layouts = iter(getattr(metadata, "tensordesc_meta", None) or ())

    def expand(name: str, kind: Any, value: Any) -> Iterator[MachineArgument]:
        label = f"argument '{name}' of {kernel}"
        if isinstance(kind, tuple):
            for index, (part_kind, part) in enumerate(zip(kind, value, strict=True)):
                yield from expand(f"{name}[{index}]", part_kind, part)
        elif kind.startswith("tensordesc"):
            for part in (_tensor_map(value, next(layouts), label), *value.shape, *value.strides):
                yield MachineArgument(label, ParameterType(kind), part)
        elif kind.startswith("*"):
            yield MachineArgument(label, ParameterType(kind), _pointee(value))
        elif kind != "constexpr":
            yield MachineArgument(label, ParameterType(kind, _DTYPES.get(kind, "")), value)

    pairs = zip(signature.items(), values, strict=True)
    return [argument for (name, kind), value in pairs for argument in expand(name, kind, value)]


def _pointee(value: Any) -> Any:
    """An array or tensor where there is one behind the value, as after `triton.reinterpret`; else its address."""
    if isinstance(value, numpy.ndarray) or hasattr(value, "untyped_storage") or not hasattr(value, "data_ptr"):
        return value
    return _pointee(value.base) if hasattr(value, "base") else value.data_ptr()


def _tensor_map(descriptor: Any, layout: Mapping[str, Any], label: str) -> TensorMap:
    base = as_array(_pointee(descriptor.base), label)
    if base is None or layout.get("is_im2col"):
        raise ArgumentError(f"{label}: only a tiled descriptor of an array or a CPU tensor is supported")
    strides = tuple(stride * base.itemsize for stride in descriptor.strides)
    tiles = TensorMap(
        replace(base, shape=tuple(descriptor.shape), strides=strides),
        layout["block_size"],
        swizzle=SWIZZLES[layout["swizzle"]],
        nan_fill=descriptor.padding == "nan",
    )
    tiles._rounds_to_tf32 = getattr(descriptor, "round_f32_to_tf32", False)
    return tiles
