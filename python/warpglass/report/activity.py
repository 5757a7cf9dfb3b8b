"""How busy the main units were over a kernel's time."""

import itertools

from warpglass.markup import Html, join, note
from warpglass.report.strips import Strips
from warpglass.report.wording import BLUE, GREEN, GREY, ORANGE, POWER, PURPLE, RED
from warpglass.result_parts import KernelResult, ratio
from warpglass.results import SUB_CORES

_MOST_STEPS = 200


def _rows(kernel: KernelResult) -> list[tuple[str, str, float, str]]:
    """Title, counter, its most in one cycle, and colour."""
    sms = kernel.parameter("chip.sms")
    return [
        ("warp slots", "sm__warps_active.sum", sms * kernel.parameter("sm.warps"), GREY),
        ("instruction issue", "smsp__inst_executed.sum", sms * SUB_CORES, GREEN),
        ("tensor cores", "busy.tensor", sms * SUB_CORES, PURPLE),
        ("L1, shared memory", "busy.l1", sms, RED),
        ("L2 slices", "busy.l2", kernel.parameter("l2.slices"), ORANGE),
        ("DRAM", "busy.dram", kernel.parameter("dram.channels"), BLUE),
    ]


def _merged(values: list[float]) -> list[float]:
    size = -(-len(values) // _MOST_STEPS)
    return [sum(values[start : start + size]) for start in range(0, len(values), size)]


def activity(kernel: KernelResult) -> Html:
    if "samples" not in kernel.document:
        return note(kernel.why_no_detail)
    samples = kernel.document["samples"]
    series = samples["counters"]
    cycles = _merged(series["gpc__cycles_elapsed.max"])
    ends = [ratio(end, sum(cycles)) for end in itertools.accumulate(cycles)]
    strips = Strips(kernel.time_ns)
    for title, counter, most, colour in _rows(kernel):
        if kernel.count(counter) > 0:
            shares = (ratio(value, span * most) for value, span in zip(_merged(series[counter]), cycles, strict=True))
            strips.add_levels(title, zip(shares, ends, strict=True), colour)
    if "power_w" in samples:
        weighted = [x * span for x, span in zip(samples["power_w"], series["gpc__cycles_elapsed.max"], strict=True)]
        strips.add_watts(list(zip(map(ratio, _merged(weighted), cycles), ends, strict=True)), POWER, height=44)
    return join([strips.picture("activity"), note("A unit's row runs from idle to fully in use, over the whole GPU.")])
