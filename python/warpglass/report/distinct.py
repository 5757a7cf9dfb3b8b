"""Sorts a run's launches into distinct kernels, which a report explains once each."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from warpglass.result_parts import KernelResult, Span

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

_SHAPE = ("grid", "block", "cluster", "dynamic_shared_bytes")
# One GEMM kernel with one grid serves several depths, which differ only in their work.
_SAME_WORK = 1.1


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def time_of(spans: Iterable[Span]) -> float:
    return sum(span.time_ns for span in spans)


class DistinctKernel:
    """Launches of one kernel with one shape and about the same work."""

    def __init__(self, launches: list[KernelResult]) -> None:
        self.launches = sorted(launches, key=lambda launch: launch.index)
        self.nanoseconds = time_of(launches)
        mean = self.nanoseconds / len(launches)
        # The launch that stands for all: of those about which the results say most, the nearest to the mean.
        self.example = min(
            self.launches,
            key=lambda x: (
                "reused_from" in x.document,
                not x.is_examined,
                not x.has_code,
                abs(x.time_ns - mean),
            ),
        )

    @property
    def operators(self) -> list[str]:
        """The one that takes longest first."""
        groups = grouped(self.launches, lambda launch: launch.operator)
        return sorted(filter(None, groups), key=lambda name: -time_of(groups[name]))


def _identity(kernel: KernelResult) -> tuple[str, ...]:
    return kernel.name, *(str(kernel.document.get(key)) for key in _SHAPE)


def distinct_kernels(kernels: list[KernelResult]) -> list[DistinctKernel]:
    """Those that take longest first."""
    groups: list[list[KernelResult]] = []
    for alike in grouped(kernels, _identity).values():
        least = -1.0
        for kernel in sorted(alike, key=lambda kernel: kernel.warp_instructions):
            if kernel.warp_instructions > _SAME_WORK * least:
                least = kernel.warp_instructions
                groups.append([])
            groups[-1].append(kernel)
    return sorted(map(DistinctKernel, groups), key=lambda distinct: -distinct.nanoseconds)
