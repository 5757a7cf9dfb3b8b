"""The part of a report that explains one distinct kernel, by one of its launches."""

from warpglass.markup import Html, bar, note, panel, table, tag
from warpglass.report.activity import activity
from warpglass.report.advice import kernel_advice
from warpglass.report.distinct import DistinctKernel
from warpglass.report.energy import kernel_energy
from warpglass.report.limit import find_limit
from warpglass.report.listing import code_panels
from warpglass.report.memory_chart import memory_chart
from warpglass.report.policies import launch_policies
from warpglass.report.resources import resources
from warpglass.report.roofline import roofline
from warpglass.report.wording import BLUE, counted, duration, stall_colour, stall_meaning
from warpglass.result_parts import KernelResult, ratio
from warpglass.results import Run

_MOST_BARS = 8
_MOST_NAMED = 8


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + (f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED))


def _launches(distinct: DistinctKernel, run: Run) -> Html:
    if len(distinct.launches) == 1:
        return Html()
    times = [launch.time_ns for launch in distinct.launches]
    text = (
        f"{counted(len(times), 'launch')} of {duration(min(times))} to {duration(max(times))} take "
        f"{duration(distinct.nanoseconds)}, {ratio(distinct.nanoseconds, run.total.time_ns):.1%} of the total. "
        f"The figures below are of launch {distinct.example.index}."
    )
    others = f"Launches {_some([str(launch.index) for launch in distinct.launches])}"
    others += f" · operators {_some(distinct.operators)}" * (len(distinct.operators) > 1)
    return tag("div", tag("p", text), note(others))


def _facts(kernel: KernelResult) -> str:
    facts = [
        f"layer {kernel.tag}" if kernel.tag else "",
        f"operator {kernel.operator}" if kernel.operator else "",
        duration(kernel.time_ns),
        f"from {duration(kernel.start_ns)} on stream {kernel.stream}" if kernel.start_ns or kernel.stream else "",
        f"{kernel.own_cycles:,} cycles ({kernel.cycles:,} in Nsight Compute)",
        counted(kernel.warp_instructions, "warp instruction"),
        f"reused from launch {kernel.document['reused_from']}" if "reused_from" in kernel.document else "",
    ]
    return " · ".join(filter(None, facts))


def _units(kernel: KernelResult) -> Html:
    busiest = sorted(kernel.utilisation.items(), key=lambda item: -item[1])[:_MOST_BARS]
    return table([], ([kernel.unit_title(unit), f"{share:.0%}", bar((share, BLUE))] for unit, share in busiest), "tnw")


def _stalls(kernel: KernelResult) -> Html:
    rows = (
        [reason, stall_meaning(reason), f"{share:.1%}", bar((share, stall_colour(reason)))]
        for reason, share in list(kernel.stall_shares().items())[:_MOST_BARS]
    )
    return table(["reason", "the warp waits for", "cycles", ""], rows, "tent")


def kernel_section(distinct: DistinctKernel, run: Run, most_rows: int) -> Html:
    kernel = distinct.example
    source_panels, sass = code_panels(kernel, most_rows)
    panels = [
        panel("Roofline", roofline(kernel)),
        panel("Launch and resources", resources(kernel)),
        panel("Stall reasons", _stalls(kernel)),
        panel("Busiest units", _units(kernel)),
        panel("Memory", memory_chart(kernel), wide=True),
        *source_panels,
        panel("Activity over time", activity(kernel), wide=True),
        kernel_energy(kernel, run),
        launch_policies(kernel, run),
        sass,
    ]
    return tag(
        "section",
        tag("h2", tag("a", "top", href="#top"), f"[{kernel.index}] {kernel.short_name}"),
        tag("p", kernel.demangled_name, class_="note name") if kernel.demangled_name != kernel.short_name else "",
        _launches(distinct, run),
        note(_facts(kernel)),
        kernel_advice(kernel),
        tag("p", find_limit(kernel).sentence, class_="verdict"),
        tag("div", *panels, class_="panels"),
        id=f"k{kernel.index}",
    )
