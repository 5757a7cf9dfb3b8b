"""A chart in the JSON trace format that ui.perfetto.dev opens."""

import gzip
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from warpglass.profile.chart import Chart


def _events(chart: Chart) -> Iterator[dict[str, Any]]:
    yield {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": chart.title}}
    first_track = 2
    for strip in chart.strips:
        for lane in range(strip.lanes):
            yield {"ph": "M", "name": "thread_name", "pid": 1, "tid": first_track + lane, "args": {"name": strip.title}}
        for span in strip.spans:
            shape = (
                {"ph": "X", "dur": round((span.end - span.start) * 1e6, 3)} if span.end > span.start else {"ph": "i"}
            )
            yield shape | {
                "name": span.name,
                "pid": 1,
                "tid": first_track + span.lane,
                "ts": round(span.start * 1e6, 3),
            }
        first_track += strip.lanes
    for panel in chart.panels:
        for curve in panel.curves:
            name = f"{panel.title} [{panel.unit}]" if panel.unit else panel.title
            # A counter holds its value until the next event, so each goes at the start of its sample. It cannot have
            # a gap, so that reads -1.
            previous = None
            for time, value in zip(curve.time[:-1].tolist(), curve.value[1:].tolist(), strict=True):
                value = round(value, 4) if math.isfinite(value) else -1
                if value != previous:
                    yield {"ph": "C", "name": name, "pid": 1, "ts": round(time * 1e6, 3), "args": {curve.label: value}}
                previous = value


def write_trace(chart: Chart, path: Path) -> None:
    text = json.dumps({"displayTimeUnit": "ns", "traceEvents": list(_events(chart))}, separators=(",", ":")).encode()
    path.write_bytes(gzip.compress(text, 3) if path.suffix.lower() == ".gz" else text)
