"""Tensor maps, which tell the TMA unit how to cut tiles from an array."""

import struct
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from warpglass._api.arrays import as_array
from warpglass.errors import ArgumentError

TENSOR_MAP_BYTES = 128
SWIZZLES = (0, 32, 64, 128)
# The hardware's numbers, which are not those of CUtensorMapDataType. Any other type moves as unsigned integers.
_TYPE_CODES = {"int32": 3, "int64": 5, "float16": 6, "float32": 7, "float64": 9, "bfloat16": 10}
_UNSIGNED_CODES = {1: 0, 2: 1, 4: 2, 8: 4}


class TensorMap:
    """What cuTensorMapEncodeTiled would make for an array, to pass as a launch's argument.

    `box` is the tile's shape, in the array's order: the contiguous dimension comes last. `swizzle` is in bytes.
    Elements outside the array read as zero, or as NaN with `nan_fill`.
    """

    def __init__(self, array: Any, box: Sequence[int], *, swizzle: int = 0, nan_fill: bool = False) -> None:
        layout = as_array(array, "TensorMap")
        if layout is None:
            raise ArgumentError(f"TensorMap needs a NumPy array or a CPU tensor, not {type(array).__name__}")
        self.array = array
        self.box = tuple(box)
        self.swizzle = swizzle
        self.nan_fill = bool(nan_fill)
        self._layout = layout
        if problem := self._find_problem():
            raise ArgumentError(f"TensorMap of {layout.dtype}{list(layout.shape)} with box {list(box)}: {problem}")

    def _find_problem(self) -> str | None:
        layout = self._layout
        if not 1 <= len(layout.shape) <= 5 or len(self.box) != len(layout.shape) or 0 in layout.shape:
            return "the array needs 1 to 5 dimensions, none of them empty, and the box as many"
        if not all(isinstance(size, Integral) and 1 <= size <= 256 for size in self.box):
            return "each side of the box must be from 1 to 256"
        if layout.itemsize not in _UNSIGNED_CODES:
            return "elements must have 1, 2, 4 or 8 bytes"
        if layout.strides[-1] != layout.itemsize:
            return "the last dimension must be contiguous"
        if layout.start % 16 or any(stride % 16 for stride in layout.strides[:-1]):
            return f"the array's start and its strides {layout.strides[:-1]} must be multiples of 16 bytes"
        if self.swizzle not in SWIZZLES:
            return f"swizzle must be one of {SWIZZLES}"
        row_bytes = self.box[-1] * layout.itemsize
        if row_bytes % 16 or 0 < self.swizzle < row_bytes:
            return f"a row of the box has {row_bytes} bytes; it must be a multiple of 16, and no wider than a swizzle"
        if self.nan_fill and "float" not in layout.dtype:
            return "only floating-point arrays can be filled with NaN"
        return None

    def _encode(self, address: int) -> bytes:
        layout = self._layout
        words = [0] * (TENSOR_MAP_BYTES // 4)
        words[0], words[1] = address & 0xFFFF_FFFF, address >> 32
        code = _TYPE_CODES.get(layout.dtype, _UNSIGNED_CODES[layout.itemsize])
        words[2] = (len(layout.shape) - 1) << 4 | code << 7 | SWIZZLES.index(self.swizzle) << 13
        words[2] |= self.nan_fill << 15
        for outward, stride in enumerate(reversed(layout.strides[:-1])):
            words[3 + outward] = stride // 16 & 0xFFFF_FFFF
            words[7] |= stride >> 36 << 4 * outward
        for outward, size in enumerate(reversed(layout.shape)):
            words[8 + outward] = size - 1
        innermost, *others = (int(size) - 1 for size in reversed(self.box))
        words[13] = innermost << 24
        words[14] = int.from_bytes(bytes(others), "little")
        return struct.pack(f"<{len(words)}I", *words)
