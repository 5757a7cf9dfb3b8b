"""Replaces what a Triton script calls beside its kernels, where that would need a GPU or take days."""

import contextlib
import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import triton
import triton.testing

from warpglass._api.native import core
from warpglass._triton.arguments import for_triton
from warpglass._triton.driver import Event, driver

_BENCHMARKS = {triton.testing.do_bench: "do_bench", triton.testing.do_bench_cudagraph: "do_bench_cudagraph"}


def _time_once(
    call: Callable[[], object],
    is_cold: bool,
    gradients: Sequence[Any] | None,
    quantiles: Sequence[float] | None,
    mode: str,
) -> Any:
    """Every repeat would take the same time. The first call compiles and tunes, and warms the caches."""
    gpu = driver.destination().gpu
    call()
    for tensor in gradients or ():
        tensor.grad = None
    if is_cold:
        gpu._flush_l2()
    start = gpu.time_ns
    call()
    # Work that ran on the CPU has no time here, and a zero would be divided by.
    milliseconds = (gpu.time_ns - start) / 1e6 or float("nan")
    if quantiles is not None and len(quantiles) > 1:
        return [milliseconds] * len(quantiles)
    return [milliseconds] if mode == "all" and quantiles is None else milliseconds


def do_bench(
    fn: Callable[[], object],
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Sequence[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    return _time_once(fn, True, grad_to_none, quantiles, return_mode)


def do_bench_cudagraph(
    fn: Callable[[], object],
    rep: float = 20,
    grad_to_none: Sequence[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    return _time_once(fn, False, grad_to_none, quantiles, return_mode)


def _replace_benchmarks() -> None:
    """Also in the modules that have imported them by name."""
    for module in list(sys.modules.values()):
        for original, name in _BENCHMARKS.items():
            if getattr(module, "__dict__", {}).get(name) is original:
                setattr(module, name, globals()[name])


def _launcher_for_grid(kernel: Any, grid: Any) -> Callable[..., Any]:
    def launch(*arguments: Any, **keywords: Any) -> Any:
        named = {name: for_triton(value) for name, value in keywords.items()}
        return kernel.run(*map(for_triton, arguments), grid=grid, warmup=False, **named)

    return launch


def _device_properties(_device: object = None) -> SimpleNamespace:
    gpu = driver.destination().gpu
    sizes = gpu._properties
    return SimpleNamespace(
        name=f"{gpu.name} (simulated)",
        major=9,
        minor=0,
        warp_size=32,
        multi_processor_count=int(sizes["sms"]),
        total_memory=int(sizes["dram_size"] * 2**30),
        L2_cache_size=int(sizes["l2_size"] * 2**20),
        regs_per_multiprocessor=int(sizes["registers"]),
        max_threads_per_multi_processor=int(sizes["warps"] * 32),
        shared_memory_per_block=48 * 1024,
        shared_memory_per_block_optin=int(sizes["shared_of_block"]),
        shared_memory_per_multiprocessor=int(sizes["shared_of_sm"]),
    )


def _answer_for_torch(torch: Any) -> None:
    """Kernels' wrappers ask torch.cuda how to size their grids. It still says that no GPU is available."""
    torch.cuda.get_device_properties = _device_properties
    torch.cuda.get_device_name = lambda device=None: _device_properties().name
    torch.cuda.get_device_capability = lambda device=None: driver.get_device_capability()
    torch.cuda.current_device = lambda: 0
    torch.cuda.synchronize = lambda device=None: None
    torch.cuda.device = type("device", (contextlib.nullcontext,), {})
    torch.cuda.Event = Event
    if not hasattr(torch.cpu, "set_stream"):
        torch.cpu.set_stream = lambda stream: None


def install() -> None:
    _replace_benchmarks()
    triton.runtime.KernelInterface.__getitem__ = _launcher_for_grid
    if importlib.util.find_spec("torch") is None:
        return
    torch = importlib.import_module("torch")
    if core.is_under_run_command() or not torch.cuda.is_available():
        _answer_for_torch(torch)
