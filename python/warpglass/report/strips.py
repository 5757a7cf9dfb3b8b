"""Charts over time: strips, one below the other, over one axis."""

import itertools
from collections.abc import Iterable

from warpglass.markup import Html, tag
from warpglass.report.wording import TRACK, duration

_WIDTH, _LEFT, _GAP = 1180, 130, 6
COLUMNS = _WIDTH - _LEFT


class Strips:
    def __init__(self, nanoseconds: float) -> None:
        self._nanoseconds = nanoseconds
        self._shapes: list[Html] = []
        self._bottom = 0

    def _track(self, title: str, height: int) -> None:
        self._bottom += height + _GAP
        self._shapes.append(tag("rect", x=_LEFT, y=self._bottom - height, width=COLUMNS, height=height, fill=TRACK))
        self._shapes.append(tag("text", title, x=0, y=self._bottom - height / 2 + 4))

    def add_levels(self, title: str, steps: Iterable[tuple[float, float]], colour: str, height: int = 28) -> None:
        """A step is a level and the time at which it ends, both from 0 to 1."""
        self._track(title, height)
        corners = [(round(self._bottom - height * min(1.0, level), 1), round(COLUMNS * end)) for level, end in steps]
        runs = itertools.groupby(corners, key=lambda corner: corner[0])
        outline = "".join(f"V{y:g}H{_LEFT + list(run)[-1][1]}" for y, run in runs)
        self._shapes.append(tag("path", d=f"M{_LEFT} {self._bottom}{outline}V{self._bottom}Z", fill=colour))

    def add_watts(self, steps: list[tuple[float, float]], colour: str, height: int) -> None:
        """As levels, but in watts, under a round figure."""
        top = 100 * (max(watts for watts, _ in steps) // 100 + 1)
        self.add_levels(f"power, 0 to {top:,.0f} W", ((watts / top, end) for watts, end in steps), colour, height)

    def add_colours(self, title: str, colours: list[str], height: int = 22) -> None:
        """One for each of the `COLUMNS`, or none."""
        self._track(title, height)
        outlines: dict[str, str] = {}
        x = _LEFT
        for colour, run in itertools.groupby(colours):
            width = len(list(run))
            outlines[colour] = outlines.get(colour, "") + f"M{x} {self._bottom - height / 2:g}h{width}"
            x += width
        outlines.pop("", None)
        self._shapes += [tag("path", d=d, stroke=colour, stroke_width=height) for colour, d in outlines.items()]

    def picture(self, kind: str) -> Html:
        axis = (
            tag(
                "text",
                duration(self._nanoseconds * quarter / 4),
                x=_LEFT + COLUMNS * quarter / 4,
                y=self._bottom + 15,
                text_anchor=anchor,
            )
            for quarter, anchor in enumerate(("start", "middle", "middle", "middle", "end"))
        )
        return tag("svg", *self._shapes, *axis, viewBox=f"0 0 {_WIDTH} {self._bottom + 20}", class_=kind)
