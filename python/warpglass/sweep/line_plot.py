"""A figure against one parameter, with a line for each setting of the others."""

import itertools
import math
from collections.abc import Callable

from warpglass.markup import Html, join, key, tag
from warpglass.report.wording import PALETTE, RED

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 560, 250, 78, 28, 28, 36
_LABEL_WIDTH = 42
# Values that span this factor are usually doublings.
_LOGARITHMIC_SPAN = 4

Series = dict[str, float | None]  # by the parameter's value; None where the run failed


def _positions(values: list[str]) -> dict[str, float]:
    """From 0 to 1, in order. Values that are not numbers stand evenly apart."""
    try:
        numbers = [float(value) for value in values]
    except ValueError:
        numbers = []
    if len(set(filter(math.isfinite, numbers))) < len(values):
        numbers = list(range(len(values)))
    elif 0 < _LOGARITHMIC_SPAN * min(numbers) <= max(numbers):
        numbers = [math.log(number) for number in numbers]
    least, span = min(numbers), max(numbers) - min(numbers) or 1
    return {value: (number - least) / span for number, value in sorted(zip(numbers, values, strict=True))}


def _ticks(most: float) -> list[float]:
    """Round figures from 0 to at least `most`."""
    decade = 10.0 ** math.floor(math.log10(most / 5))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= most / 5)
    return [step * count for count in range(math.ceil(most / step) + 1)]


def _line(points: list[tuple[float, float | None, str]], colour: str, shift: float) -> list[Html]:
    """A failed run breaks the line, and is a cross above the plot."""
    shapes = []
    for has_failed, run in itertools.groupby(points, key=lambda point: point[1] is None):
        if not has_failed:
            corners = " ".join(f"{x:.1f},{y:.1f}" for x, y, _ in run)
            shapes.append(tag("polyline", points=corners, fill="none", stroke=colour, stroke_width=1.5))
    for x, y, title in points:
        if y is None:
            cross = f"M{x + shift - 4:.1f} 6l8 8m0 -8l-8 8"
            shapes.append(tag("path", tag("title", title), d=cross, stroke=colour, stroke_width=2, class_="failed"))
        else:
            shapes.append(tag("circle", tag("title", title), cx=x, cy=y, r=3.5, fill=colour))
    return shapes


def line_plot(parameter: str, lines: dict[str, Series], wording: Callable[[float], str]) -> Html:
    """There are at most as many lines as colours."""
    shares = _positions(list(dict.fromkeys(value for series in lines.values() for value in series)))
    xs = {value: _LEFT + share * (_WIDTH - _LEFT - _RIGHT) for value, share in shares.items()}
    figures = [figure for series in lines.values() for figure in series.values()]
    ticks, bottom = _ticks(max((x for x in figures if x and x > 0), default=1)), _HEIGHT - _BOTTOM

    def y(figure: float) -> float:
        return bottom - (bottom - _TOP) * figure / ticks[-1]

    shapes = [tag("text", parameter, x=(_LEFT + _WIDTH - _RIGHT) / 2, y=_HEIGHT - 4, text_anchor="middle")]
    for tick in ticks:
        shapes.append(tag("path", d=f"M{_LEFT} {y(tick):.0f}H{_WIDTH - _RIGHT}", stroke="#e6eaee"))
        shapes.append(tag("text", wording(tick) if tick else "0", x=_LEFT - 8, y=y(tick) + 4, text_anchor="end"))
    last = -math.inf
    for value, x in xs.items():
        if x - last >= _LABEL_WIDTH:
            shapes.append(tag("text", value, x=(last := x), y=bottom + 15, text_anchor="middle"))
    if None in figures:
        shapes.append(tag("text", "failed", x=0, y=14, style=f"fill:{RED};font-weight:600"))
    for at, ((name, series), colour) in enumerate(zip(lines.items(), PALETTE, strict=False)):
        points = []
        for value in filter(series.__contains__, xs):
            figure = series[value]
            title = f"{name} {parameter}={value}: {'failed' if figure is None else wording(figure)}".strip()
            points.append((xs[value], None if figure is None else y(figure), title))
        shapes += _line(points, colour, shift=7 * (at - (len(lines) - 1) / 2))
    keys = (key(colour, name) for name, colour in zip(lines, PALETTE, strict=False) if name)
    return join([tag("svg", *shapes, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", class_="plot"), *keys])
