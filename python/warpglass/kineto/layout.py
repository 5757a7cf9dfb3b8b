"""Where a simulated run's launches, copies and memsets stand in a trace, and what they are called."""

from collections import defaultdict
from dataclasses import dataclass, replace

from warpglass._api.results import KernelResult, Results, TransferResult
from warpglass.kineto.device import Kind
from warpglass.report.wording import incomplete_mark

# A copy that the model did not time is drawn at the nominal rate of PCIe 5.0 x16.
COPIED_BYTES_PER_NS = 64
_NS_AFTER_UNTIMED_COPY = 100  # a trace's times are rounded, so slices that touch may seem to overlap
_SIDES = {"host": "H", "device": "D"}

Details = dict[str, str | int | float]


@dataclass(frozen=True)
class Slice:
    kind: Kind
    name: str
    start_ns: int  # from the start of the first work that the model timed
    end_ns: int
    track: str
    details: Details
    ranges: tuple[str, ...] = ()  # the layer, then the operator


def _slice_of(node: KernelResult | TransferResult, gpu: str, kind: Kind, name: str, details: Details) -> Slice:
    start = round(node.start_ns)
    end = max(round(node.start_ns + node.time_ns), start + 1)
    track = f"{gpu} stream {node.stream}" if node.stream else gpu
    details = details | {"tag": node.tag, "operator": node.operator}
    return Slice(kind, name, start, end, track, details, tuple(dict.fromkeys(filter(None, (node.tag, node.operator)))))


def _kernel(kernel: KernelResult, gpu: str) -> Slice:
    details: Details = {
        "cycles": kernel.cycles,
        "grid size": str(kernel.grid),
        "block size": str(kernel.block),
        "warp instructions": kernel.warp_instructions,
        "achieved occupancy": kernel.achieved_occupancy,
        **{f"busy: {unit}": share for unit, share in list(kernel.utilisation.items())[:3]},
    }
    return _slice_of(kernel, gpu, Kind.KERNEL, kernel.demangled_name, details)


def _transfer(transfer: TransferResult, gpu: str) -> Slice:
    if transfer.kind == "memset":
        return _slice_of(transfer, gpu, Kind.FILL, "Memset", {"bytes": transfer.bytes})
    direction = "to".join(_SIDES[side] for side in transfer.direction.split("_to_"))
    return _slice_of(transfer, gpu, Kind.COPY, f"Memcpy {direction}", {"bytes": transfer.bytes})


def _untimed_copies(results: Results) -> list[Slice]:
    """They stand before the run, so that they move none of it. Where copies were timed, these would repeat them."""
    copies = [] if results.transfers else [(kernel, size) for kernel in results for size in kernel.host_copies]
    slices, start = [], 0
    for kernel, size in reversed(copies):
        end = start - _NS_AFTER_UNTIMED_COPY
        start = end - max(round(size / COPIED_BYTES_PER_NS), 1)
        copy = _slice_of(kernel, results.gpu, Kind.COPY, "Memcpy HtoD", {"bytes": size, "in the total": "no"})
        slices.append(replace(copy, start_ns=start, end_ns=end))
    return slices


def work_slices(results: Results) -> list[Slice]:
    """In order of start. A programmatic dependent overlaps the launch before it, and so takes a further track."""
    slices = [_kernel(kernel, results.gpu) for kernel in results]
    slices += [_transfer(transfer, results.gpu) for transfer in results.transfers] + _untimed_copies(results)
    lane_ends: dict[str, dict[int, int]] = defaultdict(dict)
    placed = []
    for work in sorted(slices, key=lambda work: work.start_ns):
        ends = lane_ends[work.track]
        lane = next((lane for lane, end in ends.items() if end <= work.start_ns), len(ends))
        ends[lane] = work.end_ns
        placed.append(replace(work, track=f"{work.track}, overlapping {lane}") if lane else work)
    return placed


def total_slice(results: Results) -> Slice | None:
    """Spans the run, and says what its total lacks. A lone launch with nothing missing needs none."""
    if len(results) + len(results.transfers) <= 1 and results.complete and not results.left_out:
        return None
    mark = incomplete_mark(len(results.failures), results.partial, results.total.unfinished)
    name = "Total" if results.complete else f"Total ({mark})"
    details: Details = {"notes": " ".join(results.notes)}
    details |= {f"left out: {what}": count for what, count in results.left_out.items()}
    return Slice(Kind.NOTE, name, 0, max(round(results.time_ns), 1), f"{results.gpu} total", details)
