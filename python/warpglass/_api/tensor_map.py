"""Tensor maps, which tell the TMA unit how to cut tiles from an array."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from warpglass._api.arrays import as_array
from warpglass._api.native import core
from warpglass.errors import ArgumentError, InputError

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
        self._rounds_to_tf32 = False
        if problem := self._find_problem():
            raise ArgumentError(f"TensorMap of {layout.dtype}{list(layout.shape)} with box {list(box)}: {problem}")

    def _find_problem(self) -> str | None:
        layout = self._layout
        if not all(isinstance(size, Integral) and 0 <= size < 2**32 for size in self.box):
            return "each side of the box must be from 1 to 256"
        if layout.itemsize not in _UNSIGNED_CODES:
            return "elements must have 1, 2, 4 or 8 bytes"
        if layout.strides[-1:] not in ((), (layout.itemsize,)):
            return "the last dimension must be contiguous"
        if self.swizzle not in SWIZZLES:
            return f"swizzle must be one of {SWIZZLES}"
        try:
            self._encode(layout.start)
        except InputError as error:
            return str(error)
        return None

    def _encode(self, address: int) -> bytes:
        layout = self._layout
        code = _TYPE_CODES.get(layout.dtype, _UNSIGNED_CODES[layout.itemsize])
        sizes, strides, box = ([*map(int, sides[::-1])] for sides in (layout.shape, layout.strides[:-1], self.box))
        options = SWIZZLES.index(self.swizzle), self.nan_fill, self._rounds_to_tf32
        return core.encode_tensor_map(address, code, sizes, strides, box, *options).ljust(TENSOR_MAP_BYTES, b"\0")
