"""How busy the main units were over a kernel's time."""

import itertools

from warpglass.markup import Html, join, note, tag
from warpglass.report.wording import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, duration
from warpglass.results import SUB_CORES, Kernel, ratio

_WIDTH, _LEFT, _ROW, _PLOT = 1180, 130, 34, 28
_MOST_STEPS = 200


def _rows(kernel: Kernel) -> list[tuple[str, str, float, str]]:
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


def activity(kernel: Kernel) -> Html:
    if "samples" not in kernel.document:
        return note(kernel.why_no_detail)
    series = kernel.document["samples"]["counters"]
    cycles = _merged(series["gpc__cycles_elapsed.max"])
    edges = [round(_LEFT + (_WIDTH - _LEFT) * ratio(end, sum(cycles))) for end in itertools.accumulate(cycles)]
    shapes, bottom = [], 0
    for title, counter, most, colour in _rows(kernel):
        if kernel.count(counter) == 0:
            continue
        bottom += _ROW
        shares = (
            min(1.0, ratio(value, span * most)) for value, span in zip(_merged(series[counter]), cycles, strict=True)
        )
        steps = "".join(f"V{bottom - _PLOT * share:.1f}H{edge}" for share, edge in zip(shares, edges, strict=True))
        shapes.append(tag("rect", x=_LEFT, y=bottom - _PLOT, width=_WIDTH - _LEFT, height=_PLOT, fill="#edf0f3"))
        shapes.append(tag("path", d=f"M{_LEFT} {bottom}{steps}V{bottom}Z", fill=colour))
        shapes.append(tag("text", title, x=0, y=bottom - 10))
    for quarter, anchor in enumerate(("start", "middle", "middle", "middle", "end")):
        label = duration(kernel.nanoseconds * quarter / 4)
        shapes.append(tag("text", label, x=_LEFT + (_WIDTH - _LEFT) * quarter / 4, y=bottom + 15, text_anchor=anchor))
    picture = tag("svg", *shapes, viewBox=f"0 0 {_WIDTH} {bottom + 20}", class_="activity")
    return join([picture, note("Each row runs from idle to fully in use, over the whole GPU.")])
