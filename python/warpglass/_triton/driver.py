"""Triton's driver interface, on a simulated GPU."""

import contextlib
import functools
import importlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import ty_to_cpp

from warpglass._api.live_gpu import CompiledCode, SimulatedGpu
from warpglass._triton.launcher import Destination, Launcher, diverted
from warpglass.errors import InputError

# Triton keeps compiled kernels by device, and no real one has this number.
DEVICE = -1


class Event:
    """As torch.cuda.Event, in simulated time."""

    def __init__(self, *_arguments: object, **_options: object) -> None:
        self._nanoseconds: float | None = None

    def record(self, _stream: object = None) -> None:
        self._nanoseconds = driver.destination().gpu.time_ns

    def elapsed_time(self, end: "Event") -> float:
        if self._nanoseconds is None or end._nanoseconds is None:
            raise InputError("both events must have been recorded")
        return (end._nanoseconds - self._nanoseconds) / 1e6

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        pass


class SimulatedDriver:
    """It is its own `utils` and device interface too. A launch is done when it returns, so nothing ever waits."""

    Event = Event

    def __init__(self) -> None:
        self.utils = self
        self.launcher_cls = functools.partial(Launcher, self.destination)
        self.enabled_gpu: SimulatedGpu | None = None

    def destination(self) -> Destination:
        if chosen := diverted.get():
            return chosen
        if self.enabled_gpu is None:
            raise InputError("no simulated GPU is on; call warpglass.enable_triton() first")
        return Destination(self.enabled_gpu, self.enabled_gpu._launch)

    def is_active(self) -> bool:
        return triton.runtime.driver._active is self

    def get_current_target(self) -> Any:
        return GPUTarget("cuda", 90, 32)

    def get_device_capability(self, _device: object = None) -> tuple[int, int]:
        return 9, 0

    def get_current_device(self) -> int:
        return DEVICE

    def set_current_device(self, _device: object) -> None:
        pass

    def get_current_stream(self, _device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        return importlib.import_module("torch").device("cpu")

    def get_device_interface(self) -> "SimulatedDriver":
        return self

    def synchronize(self, _device: object = None) -> None:
        pass

    def get_benchmarker(self) -> Any:
        return importlib.import_module("triton.testing").do_bench

    def get_empty_cache_for_benchmark(self) -> None:
        return None

    def clear_cache(self, _cache: None) -> None:
        self.destination().gpu._flush_l2()

    def map_python_to_cpp_type(self, kind: str) -> Any:
        return ty_to_cpp(kind)

    def get_device_properties(self, _device: object = None) -> dict[str, int]:
        gpu = self.destination().gpu._properties
        return {
            "max_shared_mem": int(gpu["shared_of_block"]),
            "max_num_regs": int(gpu["registers"]),
            "multiprocessor_count": int(gpu["sms"]),
            "warpSize": 32,
            "sm_clock_rate": round(gpu["sm_clock"] * 1000),
            "mem_clock_rate": round(gpu["dram_clock"] * 1000),
            "mem_bus_width": int(gpu["bus_width"]),
        }

    def load_binary(self, name: str, cubin: bytes, _shared: int, _device: object) -> tuple[Any, Any, int, int, int]:
        """Gives the module, the function, its registers, its spilled words, and the most threads of a block."""
        code = CompiledCode(cubin, name)
        warp_registers = 32 * (-(-max(code.info.registers, 1) // 8) * 8)
        warps = self.get_device_properties()["max_num_regs"] // 4 // warp_registers * 4
        return code, code, code.info.registers, code.info.local_bytes // 4, min(32 * warps, 1024)

    def unload_module(self, _module: object) -> None:
        pass


driver = SimulatedDriver()
_switching = threading.Lock()
_users = 0
_displaced: Any = None


def activate() -> Callable[[], None]:
    """Makes this Triton's driver, until each caller has called what it is given."""
    global _users, _displaced
    with _switching:
        if _users == 0:
            _displaced = triton.runtime.driver._active
        _users += 1
        triton.runtime.driver.set_active(driver)
        # It remembers the answer of the GPU before.
        triton.compiler.compiler.max_shared_mem.cache_clear()
    return _deactivate


def _deactivate() -> None:
    global _users
    with _switching:
        _users -= 1
        if _users == 0:
            triton.runtime.driver.set_active(_displaced)


@contextlib.contextmanager
def diverting_to(destination: Destination) -> Iterator[None]:
    deactivate, token = activate(), diverted.set(destination)
    try:
        yield
    finally:
        diverted.reset(token)
        deactivate()
