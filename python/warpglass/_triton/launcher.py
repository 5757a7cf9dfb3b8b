"""What Triton calls to load and launch a compiled kernel."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy

from warpglass._api.live_gpu import CompiledCode, PendingLaunch, SimulatedGpu
from warpglass._api.signature import ParameterType
from warpglass._triton.arguments import MachineArgument, machine_arguments


@dataclass(frozen=True)
class Destination:
    """The GPU that Triton is told about, and where its launches go."""

    gpu: SimulatedGpu
    take: Callable[[PendingLaunch], object]


# In place of the GPU of `enable_triton`.
diverted: ContextVar[Destination | None] = ContextVar("diverted", default=None)


class Launcher:
    def __init__(self, destination: Callable[[], Destination], source: Any, metadata: Any) -> None:
        self._destination = destination
        self._signature = source.signature
        self._metadata = metadata

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        _stream: object,
        code: CompiledCode,
        _packed_metadata: object,
        description: object,
        on_enter: Callable[[object], None] | None,
        on_exit: Callable[[object], None] | None,
        *values: Any,
    ) -> None:
        if on_enter is not None:
            on_enter(description)
        if x * y * z != 0:
            self._destination().take(self._describe(code, (x * self._metadata.num_ctas, y, z), values))
        if on_exit is not None:
            on_exit(description)

    def _describe(self, code: CompiledCode, grid: tuple[int, int, int], values: tuple[Any, ...]) -> PendingLaunch:
        metadata = self._metadata
        arguments = machine_arguments(code.name, self._signature, values, metadata)
        # Triton appends pointers to scratch memory, more of them in later versions.
        for kind in ("global", "profile")[: len(code.info.parameters) - len(arguments)]:
            size = getattr(metadata, f"{kind}_scratch_size", 0) * math.prod(grid)
            memory = numpy.zeros(size, numpy.uint8) if size else None
            arguments.append(MachineArgument(f"the scratch memory of {code.name}", ParameterType("scratch"), memory))
        return PendingLaunch(
            code,
            [(argument.label, argument.type) for argument in arguments],
            [argument.value for argument in arguments],
            grid,
            block=32 * metadata.num_warps,
            cluster=metadata.num_ctas if metadata.num_ctas > 1 else None,
            shared_bytes=metadata.shared,
            cooperative=getattr(metadata, "launch_cooperative_grid", False),
            programmatic=getattr(metadata, "launch_pdl", False),
        )
