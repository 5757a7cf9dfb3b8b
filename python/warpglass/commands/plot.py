"""`warpglass plot`: draws a profile."""

from pathlib import Path

from warpglass.command_line import CommandParser
from warpglass.errors import InputError
from warpglass.files import replacing
from warpglass.outputs import refuse_overwrite
from warpglass.profile.formats import format_for
from warpglass.profile.recording import open_recording
from warpglass.profile.timeline import View, build_chart


def seconds(text: str) -> float:
    if not 0 <= float(text) <= 1e9:
        raise ValueError(text)
    return float(text)


def main(arguments: list[str]) -> int:
    parser = CommandParser(prog="warpglass plot", description="Draw a profile, and list its kernels.")
    parser.add_argument("profile", type=Path, metavar="FOLDER|MANIFEST")
    formats = ".png, .svg or .pdf; .html; .json or .json.gz for Perfetto (default: %(default)s)"
    parser.add_argument("-o", "--output", type=Path, default=Path("full_profile.png"), metavar="FILE", help=formats)
    parser.add_argument("--from", dest="since", type=seconds, default=0, metavar="S", help="the first second to show")
    parser.add_argument("--to", dest="until", type=seconds, default=1e9, metavar="S", help="the last second to show")
    parser.add_argument("--smooth-window-s", type=seconds, default=0, metavar="S", help="width of a moving average")
    options = parser.parse_args(arguments)
    if options.since >= options.until:
        raise InputError("--from must be less than --to")

    write, most_points = format_for(options.output)
    view = View(options.since, options.until, options.smooth_window_s, most_points)
    recording = open_recording(options.profile)
    refuse_overwrite("-o", options.output, recording.files)
    chart = build_chart(recording, view)
    for line in chart.notes:
        print(line)
    options.output.parent.mkdir(parents=True, exist_ok=True)
    with replacing(options.output) as partial:
        write(chart, partial)
    return 0
