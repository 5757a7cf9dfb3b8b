"""Warpglass: a simulator and profiler for NVIDIA Hopper GPUs."""

import importlib
from typing import TYPE_CHECKING

from warpglass.errors import ArgumentError, CompileError, InputError, KernelError

if TYPE_CHECKING:
    from warpglass._api.checking import Access, Finding, Findings, check
    from warpglass._api.compilers import compile_cuda, compile_ptx, load_cubin
    from warpglass._api.kernel import Kernel, Launch
    from warpglass._api.live_gpu import SimulatedGpu
    from warpglass._api.results import Advice, Failure, KernelResult, Results, Total, TransferResult
    from warpglass._api.simulation import presets, simulate
    from warpglass._api.tensor_map import TensorMap
    from warpglass._api.triton_kernel import TritonKernel, compile_triton, enable_triton

__all__ = [
    "Access",
    "Advice",
    "ArgumentError",
    "CompileError",
    "Failure",
    "Finding",
    "Findings",
    "InputError",
    "Kernel",
    "KernelError",
    "KernelResult",
    "Launch",
    "Results",
    "SimulatedGpu",
    "TensorMap",
    "Total",
    "TransferResult",
    "TritonKernel",
    "check",
    "compile_cuda",
    "compile_ptx",
    "compile_triton",
    "enable_triton",
    "load_cubin",
    "presets",
    "simulate",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Loads the API on first use: the commands start through this package, and need neither it nor NumPy."""
        if name in __all__:
            for part in ("results", "simulation", "checking", "tensor_map", "kernel", "compilers", "triton_kernel"):
                if value := getattr(importlib.import_module(f"warpglass._api.{part}"), name, None):
                    globals()[name] = value
                    return value
        raise AttributeError(f"module 'warpglass' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__
