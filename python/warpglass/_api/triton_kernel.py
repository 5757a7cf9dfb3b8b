"""Compiles Triton kernels ahead of time, specialised to their arguments as Triton's own launcher would."""

import importlib
import inspect
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

import numpy

from warpglass._api.arrays import as_array
from warpglass._api.kernel import Kernel, Launch, Size, to_triple
from warpglass._api.native import core
from warpglass._api.signature import ParameterType
from warpglass._api.simulation import Overrides
from warpglass._api.tensor_map import SWIZZLES, TensorMap
from warpglass.errors import ArgumentError, CompileError

_TRITON_TYPES = {
    "bool": "u1",
    "float16": "fp16",
    "bfloat16": "bf16",
    "float32": "fp32",
    "float64": "fp64",
    "float8_e4m3fn": "fp8e4nv",
    "float8_e5m2": "fp8e5",
    **{f"{sign}int{bits}": f"{sign or 'i'}{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
_DTYPES = {triton_type: dtype for dtype, triton_type in _TRITON_TYPES.items()}


def compile_triton(function: Any, /, **settings: Any) -> "TritonKernel":
    """Takes a @triton.jit function with the values of its constexpr parameters, and options such as num_warps."""
    return TritonKernel(function, settings)


class TritonKernel:
    """Compiles at a launch, once for each new set of argument types and alignments."""

    def __init__(self, function: Any, settings: dict[str, Any]) -> None:
        try:
            self._triton = importlib.import_module("triton")
        except ModuleNotFoundError:
            raise CompileError("Triton is not installed; install warpglass with its `triton` extra") from None
        if not isinstance(function, self._triton.JITFunction):
            raise ArgumentError(f"expected a @triton.jit function, not {function!r:.60}; for a tuned one, pass its .fn")
        self.name: str = function.__name__
        self._function = function
        self._constants = {name: value for name, value in settings.items() if name in function.arg_names}
        self._options = {name: value for name, value in settings.items() if name not in function.arg_names}
        known = {field.name for field in fields(importlib.import_module("triton.backends.nvidia.compiler").CUDAOptions)}
        if unknown := sorted(self._options.keys() - known):
            raise ArgumentError(f"{unknown[0]} is neither a parameter of {self.name} nor one of Triton's options")
        self._kernels: dict[str, Kernel] = {}

    def launch(
        self,
        *arguments: Any,
        grid: Size | Callable[[dict[str, Any]], Size],
        from_host: bool = False,
        gpu: str | os.PathLike[str] = "h100",
        overrides: Overrides | None = None,
        threads: int | None = None,
    ) -> Launch:
        """As Kernel.launch; Triton chooses the block, the cluster and the shared memory."""
        values = self._bind(arguments)
        described = {
            parameter.name: _describe(parameter, values[parameter.name]) for parameter in self._function.params
        }
        compiled = self._compile(values, described)
        metadata = compiled.metadata
        x, y, z = to_triple("grid", grid(values) if callable(grid) else grid)
        passed = _expand(values, {name: kind for name, (kind, _) in described.items()}, metadata)
        if metadata.hash not in self._kernels:
            cubin = compiled.asm["cubin"]
            # Triton appends pointers to scratch memory, more of them in later versions.
            count = len(core.Cubin(cubin, self.name).info(metadata.name).parameters)
            types = [declared for declared, _ in passed] + [ParameterType("scratch")] * (count - len(passed))
            self._kernels[metadata.hash] = Kernel(cubin, self.name, metadata.name, lambda _: types)
        kernel = self._kernels[metadata.hash]
        scratch_bytes = getattr(metadata, "global_scratch_size", 0) * math.prod((x, y, z, metadata.num_ctas))
        scratch = [numpy.zeros(scratch_bytes, numpy.uint8) if scratch_bytes else None]
        scratch += [None] * (len(kernel._parameters) - len(passed) - 1)
        return kernel.launch(
            *(value for _, value in passed),
            *scratch,
            grid=(x * metadata.num_ctas, y, z),
            block=32 * metadata.num_warps,
            cluster=metadata.num_ctas if metadata.num_ctas > 1 else None,
            shared_bytes=metadata.shared,
            cooperative=getattr(metadata, "launch_cooperative_grid", False),
            from_host=from_host,
            gpu=gpu,
            overrides=overrides,
            threads=threads,
        )

    def _bind(self, arguments: Sequence[Any]) -> dict[str, Any]:
        parameters = inspect.signature(self._function.fn).parameters.values()
        remaining = inspect.Signature([parameter for parameter in parameters if parameter.name not in self._constants])
        values = [_plain(value) for value in arguments]
        try:
            bound = remaining.bind(*values)
        except TypeError as error:
            raise ArgumentError(f"{self.name}({', '.join(remaining.parameters)}): {error}") from None
        bound.apply_defaults()
        return {**bound.arguments, **self._constants}

    def _compile(self, values: dict[str, Any], described: dict[str, tuple[str, bool]]) -> Any:
        signature = {name: kind for name, (kind, _) in described.items()}
        constants = {name: values[name] for name, kind in signature.items() if kind == "constexpr"}
        aligned = [index for index, (_, is_aligned) in enumerate(described.values()) if is_aligned]
        hints = {(index,): [["tt.divisibility", 16]] for index in aligned}
        source = self._triton.compiler.ASTSource(self._function, signature, constants, hints)
        target = importlib.import_module("triton.backends.compiler").GPUTarget("cuda", 90, 32)
        try:
            return self._triton.compile(source, target=target, options=self._options)
        except Exception as error:  # Triton's passes and assertions raise every kind
            raise CompileError(f"Triton could not compile {self.name}: {error}") from error


def _plain(value: Any) -> Any:
    """NumPy's scalars become Python's, and Triton's tensor descriptors ours."""
    if isinstance(value, numpy.generic):
        return value.item()
    if type(value).__name__ == "TensorDescriptor":
        if getattr(value, "round_f32_to_tf32", False):
            raise ArgumentError("a TensorDescriptor that rounds to TF32 is not supported")
        view = value.base.as_strided(value.shape, value.strides)
        return TensorMap(view, value.block_shape, nan_fill=getattr(value, "padding", "") == "nan")
    return value


def _describe(parameter: Any, value: Any) -> tuple[str, bool]:
    """Triton's type for an argument, and whether the code may rely on its being a multiple of 16."""
    label = f"argument '{parameter.name}'"
    specialises = not parameter.do_not_specialize
    aligns = specialises and not parameter.do_not_specialize_on_alignment
    if parameter.is_constexpr or value is None:
        return "constexpr", False
    if array := as_array(value.array if isinstance(value, TensorMap) else value, label):
        if array.dtype not in _TRITON_TYPES:
            raise ArgumentError(f"{label}: Triton has no type for {array.dtype}")
        if isinstance(value, TensorMap):
            return f"tensordesc<{_TRITON_TYPES[array.dtype]}{list(value.box)}>", False
        return f"*{_TRITON_TYPES[array.dtype]}", aligns and array.start % 16 == 0
    if not isinstance(value, int | float):
        raise ArgumentError(f"{label} must be an array, a number or a TensorMap, not {type(value).__name__}")
    if isinstance(value, bool | float):
        return parameter.annotation_type or ("u1" if isinstance(value, bool) else "fp32"), False
    if value == 1 and specialises and not parameter.annotation_type:
        return "constexpr", False
    kind = parameter.annotation_type or ("i32" if -(2**31) <= value < 2**31 else "i64" if value < 2**63 else "u64")
    return kind, aligns and kind[0] in "iu" and value % 16 == 0


def _expand(values: dict[str, Any], signature: dict[str, str], metadata: Any) -> list[tuple[ParameterType, Any]]:
    """The machine code's arguments: no constants, and after each tensor map its array's shape and strides."""
    layouts = iter(getattr(metadata, "tensordesc_meta", None) or ())
    passed: list[tuple[ParameterType, Any]] = []
    for name, kind in signature.items():
        value = values[name]
        if kind.startswith("tensordesc"):
            layout, array = next(layouts), value._layout
            swizzle = SWIZZLES[layout["swizzle"]]
            tiles = TensorMap(value.array, layout["block_size"], swizzle=swizzle, nan_fill=value.nan_fill)
            numbers = (*array.shape, *(stride // array.itemsize for stride in array.strides))
            passed += [(ParameterType(name), part) for part in (tiles, *numbers)]
        elif kind != "constexpr":
            dtype = _DTYPES.get(kind.removeprefix("*"), "")
            passed.append((ParameterType(f"{name}: {kind}", dtype, kind.startswith("*")), value))
    return passed
