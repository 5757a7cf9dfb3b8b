"""A titled table that can be printed or put on a page."""

import math
from dataclasses import dataclass, field

from warpglass import markup
from warpglass.report.wording import GREEN, RED
from warpglass.tables import aligned


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    # One for each row, which a page draws as a bar: green above 1, red below.
    factors: list[float] = field(default_factory=list)

    def text(self) -> str:
        return f"{self.title}\n{aligned([self.header, *self.rows], self.text_columns)}"

    def html(self) -> markup.Html:
        kinds = "t" * self.text_columns + "n" * (len(self.header) - self.text_columns)
        most = max([0.1, *(abs(math.log(factor)) for factor in self.factors)])
        bars = [_from_middle(math.log(factor) / most / 2) for factor in self.factors] or [""] * len(self.rows)
        rows = ([*row, bar] for row, bar in zip(self.rows, bars, strict=True))
        listed = markup.table([*self.header, ""], rows, kinds + "w")
        return markup.panel(self.title, markup.scrolling(listed), wide=True)


def _from_middle(width: float) -> str:
    return markup.bar((0.5 + min(width, 0), "transparent"), (abs(width), GREEN if width > 0 else RED))
