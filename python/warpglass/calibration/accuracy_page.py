"""The page that `correlate` writes: a log-log scatter plot for each metric. It needs no network."""

import math
from html import escape

from plotly import graph_objects, offline

from warpglass.calibration.accuracy import Accuracy

_STYLE = """
body { font: 15px system-ui, sans-serif; margin: 2em; color: #222; }
main { display: flex; flex-wrap: wrap; }
pre { font-size: 13px; overflow-x: auto; }
"""


def page(accuracies: list[Accuracy], tables: str, warnings: list[str]) -> str:
    plots = (
        _scatter(accuracy).to_html(full_html=False, include_plotlyjs=False, div_id=f"plot{index}")
        for index, accuracy in enumerate(accuracies)
    )
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>Simulated against measured</title>
<style>{_STYLE}</style><script>{offline.get_plotlyjs()}</script></head>
<body><h1>Simulated against measured</h1>
{"".join(f"<p><b>Warning:</b> {escape(warning)}</p>" for warning in warnings)}
<p>Each point is a launch. On the solid line the two agree; the dotted ones are 20% off.
A simulated zero is drawn as a triangle at the bottom.</p>
<main>{"".join(plots)}</main>
<pre>{escape(tables)}</pre></body></html>
"""


def _scatter(accuracy: Accuracy) -> graph_objects.Figure:
    points = accuracy.points
    values = [value for point in points for value in (point.measured, point.simulated) if value > 0]
    low, high = min(values) / 1.5, max(values) * 1.5
    figure = graph_objects.Figure()
    for factor, dash in ((1, "solid"), (0.8, "dot"), (1.2, "dot")):
        line = {"color": "#999", "width": 1, "dash": dash}
        figure.add_scatter(x=[low, high], y=[low * factor, high * factor], mode="lines", line=line, hoverinfo="skip")
    figure.add_scatter(
        x=[point.measured for point in points],
        y=[max(point.simulated, low * 1.1) for point in points],
        mode="markers",
        marker={"color": "#1f6fb2", "symbol": ["circle" if x.simulated > 0 else "triangle-down" for x in points]},
        hoverinfo="text",
        hovertext=[
            f"{escape(x.pair.measured.label)} {escape(x.pair.kernel)}<br>"
            f"measured {x.measured:,.0f}, simulated {x.simulated:,.0f} ({x.error:+.1%})"
            for x in points
        ],
    )
    axis = {"type": "log", "range": [math.log10(low), math.log10(high)]}
    title = f"{escape(accuracy.metric)}<br>mean error {accuracy.mean_error:.1%} over {len(points)} launches"
    return figure.update_layout(
        title={"text": title, "font": {"size": 13}},
        xaxis=axis | {"title": "measured"},
        yaxis=axis | {"title": "simulated"},
        template="simple_white",
        showlegend=False,
        width=480,
        height=480,
    )
