"""The part of a report that explains one launch."""

from warpglass.markup import Html, bar, panel, table, tag
from warpglass.report.activity import activity
from warpglass.report.limit import find_limit
from warpglass.report.listing import listing
from warpglass.report.roofline import roofline
from warpglass.report.traffic import traffic
from warpglass.report.wording import BLUE, counted, duration, stall_colour, stall_meaning, unit_title
from warpglass.results import Kernel

_MOST_BARS = 8


def _facts(kernel: Kernel) -> str:
    document = kernel.document
    occupancy = document["occupancy"]
    shapes = (f"{key} {'×'.join(map(str, document[key]))}" for key in ("grid", "block", "cluster") if document.get(key))
    facts = [
        f"layer {kernel.layer}" if kernel.layer else "",
        f"operator {kernel.operator}" if kernel.operator else "",
        duration(kernel.nanoseconds),
        f"from {duration(kernel.start_ns)} on stream {kernel.stream}" if kernel.start_ns or kernel.stream else "",
        f"{kernel.own_cycles:,} cycles ({kernel.cycles:,} in Nsight Compute)",
        counted(kernel.warp_instructions, "warp instruction"),
        ", ".join(shapes),
        f"occupancy {occupancy['achieved']:.0%} (an SM fits {counted(occupancy['blocks_per_sm'], 'block')}, "
        f"limited by {occupancy['limit']})",
        f"reused from launch {document['reused_from']}" if "reused_from" in document else "",
    ]
    return " · ".join(filter(None, facts))


def _units(kernel: Kernel) -> Html:
    busiest = sorted(kernel.utilisation.items(), key=lambda item: -item[1])[:_MOST_BARS]
    return table([], ([unit_title(unit), f"{share:.0%}", bar((share, BLUE))] for unit, share in busiest), "tnw")


def _stalls(kernel: Kernel) -> Html:
    rows = (
        [reason, stall_meaning(reason), f"{share:.1%}", bar((share, stall_colour(reason)))]
        for reason, share in list(kernel.stall_shares().items())[:_MOST_BARS]
    )
    return table(["reason", "the warp waits for", "cycles", ""], rows, "ttnw")


def kernel_section(kernel: Kernel, most_rows: int) -> Html:
    panels = [
        panel("Roofline", roofline(kernel)),
        panel("Stall reasons", _stalls(kernel)),
        panel("Busiest units", _units(kernel)),
        panel("Traffic through the memory levels", traffic(kernel)),
        panel("Activity over time", activity(kernel), wide=True),
        panel("Instructions", listing(kernel, most_rows), wide=True),
    ]
    return tag(
        "section",
        tag("h2", tag("a", "top", href="#top"), f"[{kernel.index}] {kernel.short_name}"),
        tag("p", kernel.full_name, class_="note name") if kernel.full_name != kernel.short_name else "",
        tag("p", find_limit(kernel).sentence, class_="verdict"),
        tag("p", _facts(kernel), class_="note"),
        tag("div", *panels, class_="panels"),
        id=f"k{kernel.index}",
    )
