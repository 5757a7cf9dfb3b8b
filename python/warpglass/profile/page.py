"""A chart as one web page that needs no network. All panels share the time axis, so they zoom together."""

import html
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import plotly.io

from warpglass.profile.chart import COLORS, Chart, Panel, Span, Strip

_PANEL, _LANE, _GAP = 110, 22, 30  # pixels


def _text(name: str) -> str:
    """Plotly reads tags in its labels."""
    return html.escape(name, quote=False)


def _strip_traces(strip: Strip) -> list[dict[str, Any]]:
    by_name: dict[str, list[Span]] = defaultdict(list)
    for span in strip.spans:
        by_name[span.name].append(span)
    colors = strip.colors()
    by_color: dict[str, list[Span]] = defaultdict(list)
    for name, spans in by_name.items():
        by_color[colors[name]] += spans
    traces = []
    for color, spans in by_color.items():
        trace: dict[str, Any] = {"y": [span.lane for span in spans], "showlegend": False, "hoverinfo": "text"}
        trace["text"] = [_text(span.name) for span in spans]
        if all(span.start == span.end for span in spans):
            trace |= {"type": "scatter", "mode": "markers", "x": [span.start for span in spans]}
            trace["marker"] = {"color": color, "symbol": "diamond"}
        else:
            trace |= {"type": "bar", "orientation": "h", "width": 0.9, "textposition": "inside", "textangle": 0}
            trace |= {"base": [span.start for span in spans], "x": [span.end - span.start for span in spans]}
            trace["marker"] = {"color": color, "line": {"color": color, "width": 0.3}}
            trace["hovertext"] = [f"{_text(span.name)}: {(span.end - span.start) * 1e3:.4g} ms" for span in spans]
            if len(strip.spans) > 300:
                trace["textposition"] = "none"  # laying out thousands of labels takes the browser seconds
        traces.append(trace)
    return traces


def _panel_traces(panel: Panel, legend: str) -> list[dict[str, Any]]:
    traces = []
    for index, curve in enumerate(panel.curves):
        trace = {"type": "scatter", "mode": "lines", "name": _text(curve.label), "legend": legend}
        line = {"shape": "vh", "width": 0 if curve.stacked else 1, "color": COLORS[index % len(COLORS)]}
        points = {"x": np.round(curve.time, 7).tolist(), "y": np.round(curve.value, 4).tolist(), "line": line}
        traces.append(trace | points | ({"stackgroup": "stack"} if curve.stacked else {}))
    return traces


def write_page(chart: Chart, path: Path) -> None:
    rows: list[Strip | Panel] = [*chart.strips, *chart.panels]
    heights = [_LANE * min(row.lanes, 12) if isinstance(row, Strip) else _PANEL for row in rows]
    total = sum(heights) + _GAP * len(rows)
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"height": total + 70, "margin": {"t": 50, "b": 20, "r": 260}, "barmode": "overlay"}
    layout |= {"annotations": [], "shapes": [], "hovermode": "x", "font": {"size": 11}}
    top = total
    for number, (row, height) in enumerate(zip(rows, heights, strict=True), 1):
        top -= _GAP + height
        suffix = str(number) if number > 1 else ""
        axis: dict[str, Any] = {"domain": [top / total, (top + height) / total], "fixedrange": True}
        caption = {"text": f"<b>{_text(row.title)}</b>", "x": 0, "y": axis["domain"][1], "yanchor": "bottom"}
        layout["annotations"].append(caption | {"xref": "paper", "yref": "paper", "showarrow": False})
        if isinstance(row, Strip):
            axis |= {"range": [row.lanes - 0.5, -0.5], "visible": False}
            added = _strip_traces(row)
        else:
            axis |= {"title": {"text": row.unit}, "rangemode": "tozero"}
            added = _panel_traces(row, f"legend{suffix}")
            layout[f"legend{suffix}"] = {"y": axis["domain"][1], "yanchor": "top", "maxheight": _PANEL + _GAP}
            if row.line:
                level = {"y0": row.line[1], "y1": row.line[1], "yref": f"y{suffix}", "x0": 0, "x1": 1, "xref": "paper"}
                layout["shapes"].append(level | {"type": "line", "line": {"dash": "dash", "width": 1, "color": "#777"}})
        traces += [trace | {"yaxis": f"y{suffix}"} for trace in added]
        layout[f"yaxis{suffix}"] = axis
    layout["xaxis"] = {"anchor": "free", "position": 1, "side": "top", "ticksuffix": " s", "hoverformat": ".6f"}
    layout["xaxis"]["range"] = [chart.since, chart.until]
    layout["xaxis"] |= {"showspikes": True, "spikemode": "across", "spikethickness": 1, "showgrid": True}
    figure = {"data": traces, "layout": layout}
    tools = {"displaylogo": False, "showSendToCloud": False, "modeBarButtonsToRemove": ["select2d", "lasso2d"]}
    plot = plotly.io.to_html(figure, tools, include_plotlyjs=True, full_html=False, validate=False)
    title, notes = html.escape(chart.title), html.escape("\n".join(chart.notes))
    path.write_text(
        f'<!doctype html>\n<meta charset="utf-8"><title>{title}</title>\n'
        f'<body style="font-family: sans-serif"><h3>{title}</h3>\n<pre>{notes}</pre>\n'
        f"<p>Drag to zoom, double-click to see all.</p>\n{plot}</body>\n",
        encoding="utf-8",
    )
