"""A report: the run's total and what it lacks, an overview, then a section for each launch."""

from warpglass.markup import Html, note, page, panel, table, tag
from warpglass.report.kernel_section import kernel_section
from warpglass.report.listing import instruction_count
from warpglass.report.overview import kernel_time, overview
from warpglass.report.wording import counted, counted_work, duration, total_mark
from warpglass.results import Kernel, Run

# A browser takes seconds over more rows than this.
MOST_LISTED_INSTRUCTIONS = 20_000
_FEWEST_ROWS = 10


def _rows_allowed(kernels: list[Kernel]) -> dict[int, int]:
    """The launches that take longest get whole listings while rows are left."""
    allowed: dict[int, int] = {}
    spare = MOST_LISTED_INSTRUCTIONS - _FEWEST_ROWS * len(kernels)
    for kernel in sorted(kernels, key=lambda kernel: -kernel.nanoseconds):
        more = max(0, instruction_count(kernel) - _FEWEST_ROWS)
        more *= more <= spare or not allowed
        allowed[kernel.index] = _FEWEST_ROWS + more
        spare -= more
    return allowed


def _summary(run: Run, is_excerpt: bool) -> str:
    total, mode = run.total, run.document.get("launch_mode")
    text = f"{counted_work(len(run.document['kernels']), len(run.transfers))} simulated on {run.document['gpu']}"
    text += f" in {mode} mode" if mode else ""
    text += ", each with cold caches" if run.document.get("cold") else ""
    text += f": {duration(total.nanoseconds)} {'back to back' if run.is_back_to_back else 'from start to end'}"
    text += "" if total.is_complete else f" ({total_mark(total)})"
    text += f"; the kernels add up to {duration(total.kernel_nanoseconds)}." if total.kernels else "."
    if is_excerpt:
        text += f" This page keeps {counted(len(run.kernels), 'launch')}, of {duration(kernel_time(run.kernels))}."
    return text


def _missing_from_total(run: Run) -> list[Html]:
    parts = [note(sentence) for sentence in run.notes]
    for failure in run.failures:
        parts.append(tag("p", f"[{failure['index']}] {failure['name']} failed: {failure['error']}", class_="failure"))
    if run.left_out:
        rows = ([f"{count:,}", what, ""] for what, count in run.left_out.items())
        parts.append(panel("Left out of the total", table([], rows, "ntw")))
    return parts


def run_page(run: Run, title: str) -> str:
    is_excerpt = len(run.kernels) < len(run.document["kernels"])
    allowed = _rows_allowed(run.kernels)
    sections = (kernel_section(kernel, allowed[kernel.index]) for kernel in run.kernels)
    summary = tag("p", _summary(run, is_excerpt))
    return page(title, summary, *_missing_from_total(run), overview(run, is_excerpt), *sections)
