"""One launch's figures, from hardware or from the simulator."""

from dataclasses import dataclass, field

from warpglass.calibration.gpus import Gpu

Dimensions = tuple[int, ...]


@dataclass(frozen=True)
class Summary:
    """Of several launches of one kernel, whose means stand in for one launch's figures."""

    launches: int
    spread: float | None  # by what share the longest passes the shortest, where known


@dataclass
class Launch:
    workload: str
    number: int  # within the workload, from 0
    cold: bool  # whether the caches were emptied just before it
    metrics: dict[str, float] = field(default_factory=dict)  # "cycles", and counters by Nsight Compute's names
    kernel: str = ""
    grid: Dimensions = ()
    block: Dimensions = ()
    profiler_overhead: float | None = None  # the part of "cycles" that the profiler adds, where known
    tag: str = ""  # the layer or range that it ran in
    gpu: Gpu = field(default_factory=Gpu)
    summary: Summary | None = None

    @property
    def label(self) -> str:
        return f"{self.workload}/{self.number:03}"
