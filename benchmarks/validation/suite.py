"""What the PyTorch and Triton workloads share."""

import math
from collections.abc import Callable

import torch

Step = Callable[[], object]
Workload = Callable[[], Step]

# The workloads set aside are only ever scored, never studied.
SETS: dict[str, list[Workload]] = {"tuning": [], "aside": []}


def workload(set_name: str) -> Callable[[Workload], Workload]:
    """Registers a function that prepares inputs and returns the step to be measured."""

    def register(prepare: Workload) -> Workload:
        SETS[set_name].append(prepare)
        return prepare

    return register


def periodic(*shape: int, dtype: torch.dtype = torch.bfloat16, scale: float = 1 / 32) -> torch.Tensor:
    """Values that repeat with a short period, so that a capture compresses well."""
    count = math.prod(shape)
    period = ((torch.arange(17, device="cuda") * 7 % 17 - 8) * scale).to(dtype)
    return period.repeat(count // 17 + 1)[:count].view(shape)


def run_measured(name: str, step: Step) -> None:
    """Runs `step` once to warm up the libraries, and once for the profiler."""
    step()
    torch.cuda.synchronize()
    torch.cuda.cudart().cudaProfilerStart()
    with torch.cuda.nvtx.range(name):
        step()
    torch.cuda.synchronize()
    torch.cuda.cudart().cudaProfilerStop()
