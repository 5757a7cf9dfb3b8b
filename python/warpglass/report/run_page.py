"""A report: the run's total and what it lacks, an overview, its energy, then a section for each distinct kernel."""

from warpglass.markup import Html, note, page, panel, table, tag
from warpglass.report.distinct import DistinctKernel, distinct_kernels, time_of
from warpglass.report.energy import energy_part
from warpglass.report.kernel_section import kernel_section
from warpglass.report.links import Links
from warpglass.report.overview import overview
from warpglass.report.policies import run_policies
from warpglass.report.wording import counted, counted_work, duration, total_mark
from warpglass.results import Run

# These keep the page of any run to a few megabytes, which a browser opens at once.
MOST_SECTIONS = 60
MOST_LISTED_INSTRUCTIONS = 2_000
_FEWEST_ROWS = 10
_MOST_FAILURES = 20


def _rows_allowed(sections: list[DistinctKernel]) -> dict[int, int]:
    """The kernels that take longest get whole listings while rows are left."""
    allowed: dict[int, int] = {}
    spare = MOST_LISTED_INSTRUCTIONS - _FEWEST_ROWS * len(sections)
    for kernel in (x.example for x in sorted(sections, key=lambda distinct: -distinct.nanoseconds)):
        more = max(0, len(kernel.document.get("code", {}).get("offset", ())) - _FEWEST_ROWS)
        more *= more <= spare or not allowed
        allowed[kernel.index] = _FEWEST_ROWS + more
        spare -= more
    return allowed


def _summary(run: Run, is_excerpt: bool) -> str:
    total, mode = run.total, run.document.get("launch_mode")
    text = f"{counted_work(len(run.document['kernels']), len(run.transfers))} simulated on {run.document['gpu']}"
    text += f" in {mode} mode" if mode else ""
    text += ", each with cold caches" if run.document.get("cold") else ""
    text += f": {duration(total.time_ns)} {'back to back' if run.is_back_to_back else 'from start to end'}"
    text += "" if total.complete else f" ({total_mark(total)})"
    text += f"; the kernels add up to {duration(total.kernel_time_ns)}." if total.kernels else "."
    if is_excerpt:
        text += f" This page keeps {counted(len(run.kernels), 'launch')}, of {duration(time_of(run.kernels))}."
    return text


def _missing_from_total(run: Run) -> list[Html]:
    parts = [note(sentence) for sentence in run.notes]
    if (interval := run.total.interval_ns) and interval[0] < interval[-1]:
        parts.insert(0, note(f"Sampling interval: {duration(interval[0])} to {duration(interval[-1])}."))
    for failure in run.failures[:_MOST_FAILURES]:
        parts.append(tag("p", f"[{failure['index']}] {failure['name']} failed: {failure['error']}", class_="failure"))
    if rest := run.failures[_MOST_FAILURES:]:
        parts.append(tag("p", f"{len(rest):,} more failed; the JSON has their reasons.", class_="failure"))
    if run.left_out:
        rows = ([f"{count:,}", what, ""] for what, count in run.left_out.items())
        parts.append(panel("Left out of the total", table([], rows, "ntw")))
    return parts


def _without_section(rest: list[DistinctKernel]) -> Html:
    if not rest:
        return Html()
    time = duration(sum(distinct.nanoseconds for distinct in rest))
    hint = f"`warpglass report --kernels {rest[0].example.index}` explains the longest"
    return tag("p", f"{counted(len(rest), 'shorter kernel')}, of {time} together, got no section; {hint}.")


def run_page(run: Run, title: str, *, each_launch: bool = False) -> str:
    """With `each_launch`, launches that are alike get a section each, if there is room for that."""
    is_excerpt = len(run.kernels) < len(run.document["kernels"])
    distinct = distinct_kernels(run.kernels)
    sections, rest = distinct[:MOST_SECTIONS], distinct[MOST_SECTIONS:]
    if each_launch and len(run.kernels) <= MOST_SECTIONS:
        sections = [DistinctKernel([kernel]) for kernel in run.kernels]
    links, allowed = Links(sections), _rows_allowed(sections)
    return page(
        title,
        tag("p", _summary(run, is_excerpt)),
        *_missing_from_total(run),
        "" if is_excerpt else run_policies(run),
        overview(run, distinct, links, is_excerpt),
        "" if is_excerpt else energy_part(run, links),
        *(kernel_section(section, run, allowed[section.example.index]) for section in sections),
        _without_section(rest),
    )
