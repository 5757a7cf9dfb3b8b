"""Chooses how to write a chart from the file's name."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from warpglass.errors import InputError
from warpglass.profile.chart import Chart


class Format(NamedTuple):
    write: Callable[[Chart, Path], None]
    most_points: int  # in a curve


def format_for(path: Path) -> Format:
    """Each format is imported only when chosen, since each needs packages of its own."""
    name = path.name.lower()
    if name.endswith((".png", ".svg", ".pdf")):
        from warpglass.profile.picture import write_picture

        return Format(write_picture, 3000)
    if name.endswith(".html"):
        from warpglass.profile.page import write_page

        return Format(write_page, 12_000)
    if name.endswith((".json", ".json.gz", ".pftrace", ".perfetto-trace")):
        from warpglass.profile.perfetto import write_trace

        return Format(write_trace, 50_000)
    raise InputError(f"cannot tell the format of {path}; end it in .png, .svg, .pdf, .html, or .json for Perfetto")
