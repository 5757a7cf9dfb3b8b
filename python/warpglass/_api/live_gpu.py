"""A simulated GPU that lasts from launch to launch, and works on the caller's arrays in place."""

import functools
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy

from warpglass._api.arguments import Parameter, pack
from warpglass._api.arrays import WIDEST_ACCESS, Array, as_array, describe_places
from warpglass._api.checking import Findings
from warpglass._api.kernel import to_triple
from warpglass._api.native import core
from warpglass._api.results import Results
from warpglass._api.signature import ParameterType
from warpglass.errors import InputError, KernelError

Answer = TypeVar("Answer")


class CompiledCode:
    """One kernel of a cubin."""

    def __init__(self, cubin: bytes, name: str) -> None:
        self.cubin = cubin
        self.name = name
        self.info = core.Cubin(cubin, name).info(name)


@dataclass(frozen=True)
class PendingLaunch:
    code: CompiledCode
    parameters: Sequence[tuple[str, ParameterType]]  # each with its label
    arguments: Sequence[Any]
    grid: tuple[int, int, int]
    block: int
    cluster: int | None
    shared_bytes: int
    cooperative: bool
    programmatic: bool


def _storage_of(array: Array) -> tuple[object, int, int]:
    """The object that owns an array's bytes, where they start, and how many there are."""
    owner: Any = array.owner
    if not isinstance(owner, numpy.ndarray):
        storage = owner.untyped_storage()
        return storage, storage.data_ptr(), storage.nbytes()
    while isinstance(owner.base, numpy.ndarray):
        owner = owner.base
    whole = as_array(owner, array.label) or array
    return owner, whole.start, whole.end - whole.start


class _BorrowedMemory:
    """A storage keeps its device address for as long as it lives, so that the caches see what is used again."""

    def __init__(self, gpu: core.LiveGpu) -> None:
        self._gpu = gpu
        self._known: dict[int, tuple[tuple[int, int], int, Callable[[], object]]] = {}

    def address_of(self, array: Array) -> int:
        if array.start == array.end:
            return 0
        owner, start, size = _storage_of(array)
        slack = start % WIDEST_ACCESS
        known = self._known.get(id(owner))
        if known is None or known[0] != (start, size):
            if known is not None:
                known[2]()
            release = weakref.finalize(owner, self._release, id(owner))
            known = self._known[id(owner)] = (start, size), self._gpu.borrow(start - slack, size + slack), release
        return known[1] + slack + array.start - start

    def _release(self, key: int) -> None:
        self._gpu.release(self._known.pop(key)[1])


class SimulatedGpu:
    """What `enable_triton` gives. Under `warpglass run`, it is the GPU that the command chose."""

    def __init__(
        self, options: core.JobOptions | None, timing: bool = True, checking: core.CheckRequest | None = None
    ) -> None:
        self._options = options
        self._timing = timing
        self._checking = checking or core.CheckRequest(0, [])
        self._lock = threading.RLock()
        self._loaded: weakref.WeakKeyDictionary[CompiledCode, core.KernelCall] = weakref.WeakKeyDictionary()
        # The core looks for nvdisasm among this interpreter's packages.
        os.environ.setdefault("WARPGLASS_PYTHON", sys.executable)

    def __repr__(self) -> str:
        return f"<SimulatedGpu {self.name}>"

    @property
    def name(self) -> str:
        return self._core.name

    @property
    def time_ns(self) -> float:
        """When the last launch so far ends."""
        with self._lock:
            return self._warning(self._core.now())

    def results(self) -> Results:
        """Of every launch so far."""
        with self._lock:
            return Results(self._warning(self._core.results()))

    def findings(self) -> Findings:
        """The races and missing waits of every launch so far."""
        with self._lock:
            if not self._properties["checks"]:
                raise InputError("launches are checked only with enable_triton(check=True) or `warpglass run --check`")
            return Findings(self._core.findings())

    # A process that never launches does not connect to the command, and so may fork.
    @functools.cached_property
    def _core(self) -> core.LiveGpu:
        return core.LiveGpu(self._options, self._timing, self._checking)

    @functools.cached_property
    def _memory(self) -> _BorrowedMemory:
        if "torch" in sys.modules:
            self._core.leave_out("processes whose PyTorch operators ran on the CPU, and take no time here")
        return _BorrowedMemory(self._core)

    @functools.cached_property
    def _properties(self) -> dict[str, float]:
        return self._core.properties()

    def _warning(self, result: Answer) -> Answer:
        for text in self._core.take_warnings():
            warnings.warn(text, stacklevel=3)
        return result

    def _flush_l2(self) -> None:
        with self._lock:
            self._core.flush_l2()

    def _launch(self, launch: PendingLaunch) -> None:
        with self._lock:
            call, arrays = self._prepare(launch)
            try:
                printed = self._core.launch(call, launch.programmatic)
            except KernelError as error:
                raise self._naming_arguments(error, launch, arrays) from None
        print(printed.decode(errors="replace"), end="")

    def _trial_of(self, launch: PendingLaunch) -> Callable[[], float]:
        """A job for any thread: the nanoseconds that the launch would take alone. It changes no array."""
        with self._lock:
            call, arrays = self._prepare(launch)

        def trial() -> float:
            try:
                return self._core.trial(call) if self._properties["times"] else 0
            except KernelError as error:
                raise self._naming_arguments(error, launch, arrays) from None

        return trial

    def _naming_arguments(self, error: KernelError, launch: PendingLaunch, arrays: list[Array]) -> KernelError:
        return KernelError(f"{launch.code.name}: {error}{describe_places(self._memory, arrays)}")

    def _prepare(self, launch: PendingLaunch) -> tuple[core.KernelCall, list[Array]]:
        code = launch.code
        if code not in self._loaded:
            self._loaded[code] = self._core.load(code.cubin, code.name)
        parameters = [
            Parameter(label, *place, declared)
            for (label, declared), place in zip(launch.parameters, code.info.parameters, strict=True)
        ]
        arrays: list[Array] = []

        def place(used: Iterable[Array]) -> _BorrowedMemory:
            arrays.extend(used)
            return self._memory

        values, _ = pack(parameters, launch.arguments, code.info.parameter_bytes, place)
        cluster = to_triple("cluster", launch.cluster) if launch.cluster else None
        shape = to_triple("grid", launch.grid), to_triple("block", launch.block), cluster
        return self._loaded[code].with_arguments(*shape, launch.shared_bytes, launch.cooperative, values), arrays
