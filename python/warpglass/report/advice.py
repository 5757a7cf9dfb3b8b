"""What to change, and what it gains: in one kernel, and ranked over the whole run."""

from collections import defaultdict
from dataclasses import dataclass

from warpglass.markup import Html, bar, note, panel, scrolling, table_of_used_columns, tag
from warpglass.report.code import source_label, source_place
from warpglass.report.distinct import DistinctKernel
from warpglass.report.links import Links, source_anchor
from warpglass.report.wording import GREEN, duration
from warpglass.result_parts import Advice, KernelResult, Source, advice_in, ratio
from warpglass.results import Run

_MOST_ROWS = 12


def _place(kernel: KernelResult, advice: Advice) -> Html:
    """The source line, or else the instruction."""
    if advice.source:
        anchor = source_anchor(kernel, advice.source)
        return source_label(advice.source, **{"href": f"#{anchor}"} if anchor else {})
    code = kernel.document.get("code", {})
    if advice.offset is None or advice.offset not in code.get("offset", ()):
        return Html()
    text = f"{advice.offset:04x}  {code['text'][code['offset'].index(advice.offset)]}"
    return tag("a", text, class_="source", href=f"#k{kernel.index}-{advice.offset:x}")


def _entry(kernel: KernelResult, advice: Advice) -> Html:
    time = duration(advice.time_ns) if advice.timed else f"an estimated {duration(advice.time_ns)}"
    gain = tag("span", f"{time} without it, {ratio(kernel.time_ns, advice.time_ns):.2f}× as fast", class_="gain")
    return tag("li", gain, tag("b", advice.title), tag("div", _place(kernel, advice)), tag("p", advice.remedy))


def kernel_advice(kernel: KernelResult) -> Html:
    near_limit = str(kernel.document.get("near_limit") or "")
    if not near_limit and not kernel.is_examined:
        return note("--advise did not examine this kernel.") if "advice" in kernel.document else Html()
    content = [tag("p", near_limit)] if near_limit else []
    if kernel.advice:
        content.append(tag("ol", *(_entry(kernel, advice) for advice in kernel.advice)))
        content.append(note("Each time is with that one cause removed, so the gains do not add up."))
    content = content or [tag("p", "No cause that was tried gains enough to name.")]
    return tag("div", tag("h3", "What to change"), *content, class_="panel advice")


@dataclass
class _Gain:
    nanoseconds: float
    advice: Advice
    launches: list[KernelResult]


def _gains(distinct: DistinctKernel) -> list[_Gain]:
    """A launch that has no advice of its own gains the same share as the one that stands for it."""
    gains: dict[tuple[str, Source | None], list[_Gain]] = defaultdict(list)
    for launch in distinct.launches:
        advised = launch if launch.is_examined else distinct.example
        for advice in advised.advice:
            saved = launch.time_ns * (1 - ratio(advice.time_ns, advised.time_ns))
            gains[advice.cause, advice.source].append(_Gain(saved, advice, [launch]))
    return [
        _Gain(sum(x.nanoseconds for x in parts), parts[0].advice, [x.launches[0] for x in parts])
        for parts in gains.values()
    ]


def run_advice(run: Run, kernels: list[DistinctKernel], links: Links, is_excerpt: bool) -> Html:
    total = run.total.time_ns
    of_run = [] if is_excerpt else [_Gain(total - x.time_ns, x, []) for x in advice_in(run.document)]
    gains = [gain for distinct in kernels for gain in _gains(distinct)] if len(run.kernels) > 1 else []
    gains = sorted(gains + of_run, key=lambda gain: -gain.nanoseconds)
    if not gains:
        return Html()
    rows = [
        [
            tag("span", gain.advice.title, title=gain.advice.remedy),
            links.to(gain.launches, gain.launches[0].short_name) if gain.launches else "(the whole run)",
            source_place(gain.advice.source) if gain.advice.source else "",
            f"{len(gain.launches):,}" if gain.launches else "",
            duration(gain.nanoseconds) if gain.advice.timed else f"about {duration(gain.nanoseconds)}",
            f"{ratio(gain.nanoseconds, total):.1%}",
            bar((ratio(gain.nanoseconds, gains[0].nanoseconds), GREEN)),
        ]
        for gain in gains[:_MOST_ROWS]
    ]
    listed = table_of_used_columns(["cause", "in", "line", "launches", "gain", "of the total", ""], rows, "tetnnnt")
    remedies = (tag("p", tag("b", f"{gain.advice.title}: "), gain.advice.remedy) for gain in of_run)
    remark = "Gains do not add up, and a kernel that overlaps other work gains the run less than is shown."
    if len(gains) > _MOST_ROWS:
        remark += f" These are the best {_MOST_ROWS} of {len(gains):,}."
    return panel("What to change, by its gain for the run", scrolling(listed), *remedies, note(remark), wide=True)
