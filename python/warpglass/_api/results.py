"""What a simulation found."""

import html
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

from warpglass.files import write_file
from warpglass.report.wording import counted, counted_work, incomplete_mark
from warpglass.result_parts import Advice, KernelResult, Total, TransferResult, advice_in
from warpglass.results import run_of

__all__ = ["Advice", "Failure", "KernelResult", "Results", "Total", "TransferResult"]

_COLUMNS = (
    *("index", "name", "demangled_name", "tag", "grid", "block", "cycles", "time_ns", "blocks", "warp_instructions"),
    *("thread_instructions", "achieved_occupancy", "start_ns", "stream", "operator", "energy_j", "power_w"),
)


@dataclass(frozen=True)
class Failure:
    """A launch that could not run to its end."""

    index: int
    name: str
    error: str


class Results(Sequence[KernelResult]):
    """The launches of one run, in order. `time_ns` is from the first start to the last end, copies included."""

    def __init__(self, text: str, copied_bytes: Sequence[Sequence[int]] = (), advice_text: str = "") -> None:
        document = json.loads(text)
        self._text, self._run = text, run_of(document, copied_bytes)
        self._kernels = self._run.kernels
        self.gpu: str = document["gpu"]
        self.launch_mode: str | None = document.get("launch_mode")
        self.total = self._run.total
        self.time_ns, self.energy_j, self.power_w = self.total.time_ns, self.total.energy_j, self.total.power_w
        self.time_interval_ns = self.total.interval_ns or None
        self.partial, self.complete = self.total.partial, self.total.complete
        self.tags, self.operators = self._run.totals_by("tags"), self._run.totals_by("operators")
        self.transfers = tuple(self._run.transfers)
        self.left_out, self.notes = self._run.left_out, tuple(self._run.notes)
        self.failures = tuple(Failure(entry["index"], entry["name"], entry["error"]) for entry in self._run.failures)
        self.sustained_clock_mhz: float | None = (document.get("sustained") or {}).get("sm_clock_mhz")
        self.advice = advice_in(document)
        self.advice_text = advice_text.strip()

    @overload
    def __getitem__(self, index: int) -> KernelResult: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[KernelResult]: ...
    def __getitem__(self, index: int | slice) -> KernelResult | Sequence[KernelResult]:
        return self._kernels[index]

    def __iter__(self) -> Iterator[KernelResult]:
        return iter(self._kernels)

    def __len__(self) -> int:
        return len(self._kernels)

    def __repr__(self) -> str:
        work = counted_work(len(self), len(self.transfers))
        mark = "" if self.complete else f" ({incomplete_mark(len(self.failures), self.partial, self.total.unfinished)})"
        left_out = f"; {counted(sum(self.left_out.values()), 'item')} in left_out" if self.left_out else ""
        return f"<Results: {work} in {self.time_ns / 1000:,.1f} us on the {self.gpu}{mark}{left_out}>"

    def _repr_html_(self) -> str:
        """A frame keeps the page's style out of the notebook."""
        page = self.report().replace(
            "<title>", '<base href="about:srcdoc"><title>', 1
        )  # or links would leave the frame
        return f'<iframe srcdoc="{html.escape(page)}" style="width: 100%; height: 48em; border: 0"></iframe>'

    def report(self, title: str = "Warpglass") -> str:
        """The page that `warpglass sim --report` would write."""
        from warpglass.report.run_page import run_page

        return run_page(self._run, title)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        write_file(Path(path), self.report(Path(path).stem))

    def to_records(self) -> list[dict[str, Any]]:
        """One flat dictionary a launch, each counter under its own name."""
        return [{name: getattr(kernel, name) for name in _COLUMNS} | dict(kernel.counters) for kernel in self]

    def to_dataframe(self) -> Any:
        """The same as a pandas DataFrame."""
        import pandas

        return pandas.DataFrame(self.to_records())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that `warpglass sim --json` would."""
        write_file(Path(path), self._text)
