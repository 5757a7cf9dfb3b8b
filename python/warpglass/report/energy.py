"""Where a run's energy goes: by component, kernel and operator, and over time."""

from collections.abc import Sequence

from warpglass.markup import Html, bar, join, key, note, panel, table, tag
from warpglass.report.distinct import grouped, time_of
from warpglass.report.links import Links
from warpglass.report.schedule import Extent
from warpglass.report.strips import Strips
from warpglass.report.wording import GREY, PALETTE, POWER, energy, power
from warpglass.result_parts import KernelResult, Node, Span, ratio
from warpglass.results import Run

_MOST_ROWS = 10
_STEPS = 525


def _shares(title: str, parts: list[tuple[str, float, float]], whole: float, is_fixed: bool = False) -> Html:
    """A part is a label, joules and nanoseconds. Fixed parts are few and have short labels, unlike users' names."""
    parts = sorted(parts, key=lambda part: -part[1])
    if not is_fixed and (rest := parts[_MOST_ROWS:]):
        parts[_MOST_ROWS:] = [(f"{len(rest):,} more", sum(x[1] for x in rest), sum(x[2] for x in rest))]
    most = max(joules for _, joules, _ in parts)
    rows = (
        [
            label,
            energy(joules),
            f"{ratio(joules, whole):.1%}",
            power(1e9 * ratio(joules, nanoseconds)),
            bar((ratio(joules, most), POWER)),
        ]
        for label, joules, nanoseconds in parts
    )
    return table([title, "energy", "share", "power", ""], rows, "tnnnw" if is_fixed else "ennnt")


def _components(span: Span, run: Run) -> list[tuple[str, float]]:
    """The largest first."""
    parts = ((run.component_title(name), joules) for name, joules in span.energy.items() if joules)
    return sorted(parts, key=lambda part: -part[1])


def kernel_energy(kernel: KernelResult, run: Run) -> Html:
    if not (parts := _components(kernel, run)):
        return Html()
    whole = sum(joules for _, joules in parts)
    if rest := parts[len(PALETTE) :]:
        parts[len(PALETTE) :] = [("others", sum(joules for _, joules in rest))]
    pieces = [(ratio(joules, whole), colour) for (_, joules), colour in zip(parts, (*PALETTE, GREY), strict=False)]
    keys = (
        key(colour, f"{title} {energy(joules)} ({share:.0%})")
        for (title, joules), (share, colour) in zip(parts, pieces, strict=True)
    )
    return panel(f"Energy: {energy(kernel.energy_j)} at {power(kernel.power_w)}", bar(*pieces), *keys, wide=True)


def power_over_time(nodes: Sequence[Node], idle_watts: float) -> list[float]:
    """Watts in equal steps. A node's energy includes the board's idle power, which nodes that overlap share."""
    extent, watts = Extent(nodes, _STEPS), [idle_watts] * _STEPS
    for node in nodes:
        if node.energy_j is not None and node.time_ns > 0:
            idle = node.energy.get("idle", 1e-9 * idle_watts * node.time_ns)
            for step, share in extent.cover(node):
                watts[step] += share * 1e9 * max(0.0, node.energy_j - idle) / node.time_ns
    return watts


def _over_time(run: Run, nodes: Sequence[Node]) -> Html:
    idle_watts = 1e9 * ratio(run.total.energy.get("idle", 0), run.total.time_ns)
    strips = Strips(Extent(nodes).nanoseconds)
    steps = [(watts, (step + 1) / _STEPS) for step, watts in enumerate(power_over_time(nodes, idle_watts))]
    strips.add_watts(steps, POWER, height=90)
    remark = f"Each launch is drawn at its mean power, and the board idles at {power(idle_watts)} between them."
    return panel("Power over time", strips.picture("power"), note(remark), wide=True)


def _headline(run: Run) -> str:
    text = f"The board uses {energy(run.total.energy_j)}, at a mean of {power(run.total.power_w)}, idle power included."
    if sustained := run.document.get("sustained"):
        cause = "its power limit holds" if sustained["is_capped"] else "it stays under its power limit, and keeps"
        text += f" When the run repeats without pause, {cause} the SM clock at {sustained['sm_clock_mhz']:,.0f} MHz."
    return text


def energy_part(run: Run, links: Links) -> Html:
    """Of the whole run. The section of a lone kernel has its components and its power already."""
    if run.total.energy_j is None:
        return Html()
    whole, nodes = run.total.energy_j, run.nodes
    if len(nodes) == len(run.kernels) == 1:
        return tag("p", _headline(run))
    panels = []
    if components := [(title, joules, run.total.time_ns) for title, joules in _components(run.total, run)]:
        panels.append(panel("Energy by component", _shares("component", components, whole, is_fixed=True), wide=True))
    if kernels := [
        (links.to(group, name), sum(kernel.energy_j or 0 for kernel in group), time_of(group))
        for name, group in grouped(run.kernels, lambda kernel: kernel.short_name).items()
    ]:
        remark = note("Gaps and copies are in no kernel, and kernels that overlap each count the idle power.")
        panels.append(panel("Energy by kernel", _shares("kernel", list(kernels), whole), remark, wide=True))
    launches = grouped(run.kernels, lambda kernel: kernel.operator)
    if operators := [
        (links.to(launches.get(name, []), name or "(no operator)"), part.energy_j or 0, part.time_ns)
        for name, part in run.totals_by("operators").items()
    ]:
        panels.append(panel("Energy by operator", _shares("operator", list(operators), whole), wide=True))
    if nodes:
        panels.append(_over_time(run, nodes))
    return join([tag("h2", "Energy", id="energy"), tag("p", _headline(run)), tag("div", *panels, class_="panels")])
