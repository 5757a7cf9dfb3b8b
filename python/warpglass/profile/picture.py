"""A chart as a picture."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from warpglass.profile.chart import COLORS, Chart, Panel, Strip

_WIDTH, _LEFT, _RIGHT = 14.0, 0.9, 2.6  # inches, as are the heights
_PANEL, _LANE, _GAP, _NOTE = 0.95, 0.24, 0.3, 0.17
_MOST_LANES = 12


def _draw_strip(axes: Any, strip: Strip, chart: Chart) -> None:
    colors = strip.colors()
    boxes = [[(s.start, s.lane), (s.end, s.lane), (s.end, s.lane + 0.9), (s.start, s.lane + 0.9)] for s in strip.spans]
    shades = [colors[span.name] for span in strip.spans]
    edge = 1.5 if all(span.start == span.end for span in strip.spans) else 0.3
    axes.add_collection(PolyCollection(boxes, facecolors=shades, edgecolors=shades, linewidths=edge))
    letter = 0.062 * (chart.until - chart.since) / (_WIDTH - _LEFT - _RIGHT)
    free_from = chart.since
    unlabelled = dict(colors)
    for span in strip.spans:
        start, end, length = max(span.start, chart.since), min(span.end, chart.until), letter * (len(span.name) + 1)
        style = {"y": span.lane + 0.5, "s": span.name, "va": "center", "size": 7, "clip_on": True}
        if end - start >= length:
            axes.text(x=(start + end) / 2, ha="center", color="white", **style)
        elif span.start == span.end and free_from <= start <= chart.until - length:
            axes.text(x=start + letter / 2, **style)
            free_from = start + length
        else:
            continue
        unlabelled.pop(span.name, None)
    # The names that did not fit go above the strip.
    keys = [axes.plot([], [], "s", color=color, markersize=5)[0] for color in list(unlabelled.values())[:8]]
    if keys:
        names = [name[:24] for name in list(unlabelled)[:8]]
        place = {"loc": "lower right", "bbox_to_anchor": (1 + _RIGHT / _WIDTH, 1), "borderaxespad": 0}
        axes.legend(keys, names, ncols=8, handletextpad=0, columnspacing=0.6, **place)
    axes.set(ylim=(min(strip.lanes, _MOST_LANES), -0.1), yticks=[])


def _draw_panel(axes: Any, panel: Panel) -> None:
    floor: Any = 0
    keys, labels = [], [curve.label[:36] for curve in panel.curves]
    for index, curve in enumerate(panel.curves):
        color = COLORS[index % len(COLORS)]
        if curve.stacked:
            top = floor + curve.value
            keys.append(axes.fill_between(curve.time, floor, top, step="pre", color=color, alpha=0.6, linewidth=0))
            floor = top
        else:
            depth = 2 + 1 / (index + 1)  # the first curve on top
            keys += axes.plot(curve.time, curve.value, drawstyle="steps-pre", color=color, linewidth=0.8, zorder=depth)
    if panel.line:
        keys.append(axes.axhline(panel.line[1], color="#777", linestyle="--", linewidth=0.7))
        labels.append(f"{panel.line[0]} {panel.line[1]:,.4g}")
    axes.set_ylim(0, 1.08 * axes.dataLim.y1 if axes.dataLim.y1 > 0 else 1)
    axes.set_ylabel(panel.unit)
    axes.grid(alpha=0.25)
    axes.legend(
        keys, labels, loc="center left", bbox_to_anchor=(1, 0.5), labelspacing=0.1, fontsize=7 if len(keys) < 9 else 6
    )


def write_picture(chart: Chart, path: Path) -> None:
    heights = [_LANE * min(strip.lanes, _MOST_LANES) for strip in chart.strips] + [_PANEL] * len(chart.panels)
    total = 0.5 + sum(heights) + _GAP * len(heights) + 0.7 + _NOTE * len(chart.notes)
    # Users' names may hold dollar signs, which are not formulas.
    style: Any = {"text.parse_math": False, "font.size": 8, "legend.frameon": False, "legend.fontsize": 7}
    with matplotlib.rc_context(style):
        figure = Figure(figsize=(_WIDTH, total))
        figure.text(0.5, 1 - 0.25 / total, chart.title, ha="center", size=11)
        top = total - 0.5
        rows: list[Strip | Panel] = [*chart.strips, *chart.panels]
        for row, height in zip(rows, heights, strict=True):
            top -= _GAP + height
            axes = figure.add_axes((_LEFT / _WIDTH, top / total, 1 - (_LEFT + _RIGHT) / _WIDTH, height / total))
            if isinstance(row, Strip):
                _draw_strip(axes, row, chart)
            else:
                _draw_panel(axes, row)
            axes.set_title(row.title, loc="left", size=8, weight="bold", pad=3, y=1)
            axes.set_xlim(chart.since, chart.until)
            axes.tick_params(labelbottom=False)
        axes.tick_params(labelbottom=True)
        if chart.until < 1e-3:
            axes.xaxis.set_major_formatter(lambda seconds, _: f"{seconds * 1e6:g}")
        else:
            axes.ticklabel_format(axis="x", useOffset=False)
        axes.set_xlabel("microseconds" if chart.until < 1e-3 else "seconds")
        figure.text(_LEFT / _WIDTH, (top - 0.55) / total, "\n".join(chart.notes), va="top", family="monospace")
        figure.savefig(path, dpi=min(110, 60_000 / total))
