"""What is drawn, whatever the format. Times are seconds on the chart's axis."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from warpglass.profile.gpu_file import Reals

COLORS = ["#2a6fbb", "#e07b1a", "#2e9e5b", "#c8384b", "#8460b8", "#8c6244", "#d569b4", "#6f7780", "#a3a21f", "#1aa7b8"]


@dataclass
class Curve:
    """A value holds from the time before it until its own. NaN is a gap."""

    label: str
    time: np.typing.NDArray[Any]
    value: Reals
    stacked: bool = False

    def thinned(self, most_points: int) -> "Curve":
        """Averages neighbours, never across a gap."""
        group = -(-len(self.time) // most_points)
        if group <= 1:
            return self
        missing = np.isnan(self.value)
        opens = np.zeros(len(missing), bool)
        opens[1:] = missing[1:] != missing[:-1]
        opens[::group] = True
        first = np.flatnonzero(opens)
        last = np.append(first[1:], len(opens)) - 1
        weight = np.maximum(np.diff(self.time, prepend=self.time[0]), 1e-12)
        mean = np.add.reduceat(self.value * weight, first) / np.add.reduceat(weight, first)
        return replace(self, time=self.time[last], value=mean)

    def smoothed(self, seconds: float) -> "Curve":
        present = ~np.isnan(self.value)
        sums, counts = (np.append(0, np.cumsum(terms)) for terms in (np.where(present, self.value, 0), present))
        first = np.searchsorted(self.time, self.time - seconds / 2)
        last = np.searchsorted(self.time, self.time + seconds / 2, "right")
        mean = (sums[last] - sums[first]) / np.maximum(counts[last] - counts[first], 1)
        return replace(self, value=np.where(present, mean, np.nan))


@dataclass
class Panel:
    title: str
    unit: str
    curves: list[Curve]
    line: tuple[str, float] | None = None  # a ceiling or a mean, with its name


@dataclass
class Span:
    name: str
    start: float
    end: float  # equal to `start` for an instant
    lane: int = 0


@dataclass
class Strip:
    title: str
    spans: list[Span]

    @property
    def lanes(self) -> int:
        return max(span.lane for span in self.spans) + 1

    def colors(self) -> dict[str, str]:
        names = dict.fromkeys(span.name for span in self.spans)
        return {name: COLORS[index % len(COLORS)] for index, name in enumerate(names)}


def make_strip(
    title: str, names: list[str], name_index: np.typing.ArrayLike, start: Reals, end: Reals, most: int
) -> Strip:
    """Spans that overlap go in separate lanes. If there are too many to draw, those that start together become one."""
    order = np.argsort(start, kind="stable")
    which, start, end = np.asarray(name_index, int)[order], start[order], end[order]
    if len(start) <= most:
        spans = [Span(names[i], a, b) for i, a, b in zip(which.tolist(), start.tolist(), end.tolist(), strict=True)]
    else:
        width = max(end.max() - start[0], 1e-9) / most
        long = end - start > width
        spans = [Span(names[which[i]], start[i], end[i]) for i in np.flatnonzero(long)]
        if not long.all():
            start, end = start[~long], end[~long]
            first = np.flatnonzero(np.diff((start - start[0]) // width, prepend=-1))
            ends = np.minimum(np.maximum.reduceat(end, first), np.append(start[first[1:]], np.inf))
            spans += [Span("(several)", a, b) for a, b in zip(start[first].tolist(), ends.tolist(), strict=True)]
        spans.sort(key=lambda span: span.start)
    lane_ends: list[float] = []
    for span in spans:
        # Marks that are made back to back may overlap by a rounding error.
        span.lane = next((lane for lane, busy in enumerate(lane_ends) if busy <= span.start + 1e-6), len(lane_ends))
        lane_ends[span.lane : span.lane + 1] = [span.end]
    return Strip(title, spans)


@dataclass
class Chart:
    title: str
    strips: list[Strip] = field(default_factory=list)
    panels: list[Panel] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # lines of fixed-width text
    since: float = 0
    until: float = 0


def plain(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)
