"""Says what a file or folder is, when it was given as a profile and is none."""

import re
from pathlib import Path

_HEAD_BYTES = 4096
_SIMULATE = "`warpglass sim` takes it"
# The first pattern that fits the start of a file names it.
_FILES = (
    (rb"\Z", "an empty file"),
    (rb"WGTRACE\n", f"a Warpglass trace; {_SIMULATE}"),
    (rb"-kernel name|(Memcpy.*\n)*kernel-\d+\S*\.trace", f"an Accel-Sim trace or kernel list; {_SIMULATE}"),
    (rb"#launches\t", "one of a profile's lists of launches"),
    (rb"NVR\0", "a report of Nsight Compute; `warpglass correlate` takes what `ncu --import FILE --csv` prints"),
    (rb"NVIDIA Tegra Profiler Report", "a report of Nsight Systems"),
    (rb"SQLite format 3", "an SQLite database, such as Nsight Systems exports"),
    (rb"\x7fELF", "a program, library or cubin"),
    (rb"\x89PNG|\xff\xd8\xff|%PDF|<\?xml|<svg", "a picture or document"),
    (rb"(?i)\s*<(!doctype )?html", "a web page"),
    (rb"\x1f\x8b|\x28\xb5\x2f\xfd|\xfd7zXZ|PK\x03\x04|(?s:.{257})ustar", "a compressed file or an archive"),
    (rb'(?s)\s*\{.*"traceEvents"', "a timeline in JSON; ui.perfetto.dev opens it"),
    (
        rb'(?s)\s*\{.*"(results|profiler_overhead)"\s*:',
        "JSON results of `warpglass sim`; `warpglass report` draws them",
    ),
    (rb'(?s)\s*\{.*"(snapshot|capture)"\s*:', "the JSON of a snapshot or capture; `warpglass sim` takes its folder"),
    (rb'\s*[{[]\s*["{[\]}]', "a JSON file"),
    (rb'(?s).*"(Kernel|Function) Name"|launch,cycles', "a CSV table of counters; `warpglass correlate` takes it"),
    (rb"(#.*\n|\r?\n)*(output_dir:|(gpu|system|disk|events|power) ?\{)", "the text of a profiler's configuration"),
    (rb"(#.*\n|\r?\n)*(---\s+)?[\w.]+:\s", "a YAML file"),
    (rb"[^\n\0-\x08]+[,;][^\n\0-\x08]+\n[^\0-\x08]*\Z", "a CSV table"),
    (rb"[^\0-\x08\x0e-\x1a]*\Z", "a text file"),
)
_FOLDERS = (
    ("sweep.json", "a sweep; `warpglass status` lists it"),
    ("launch.json", f"a snapshot; {_SIMULATE}"),
    ("launches.jsonl", f"a capture; {_SIMULATE}"),
    ("process-*/summary.json", f"a capture; {_SIMULATE}"),
    ("kernelslist*", f"a folder of Accel-Sim traces; {_SIMULATE}"),
    ("*.wgtrace", f"a folder of traces; {_SIMULATE}"),
)


def kind_of(path: Path) -> str:
    """Such as "a web page", or empty if it is nothing that we know."""
    if path.is_dir():
        return next((kind for pattern, kind in _FOLDERS if any(path.glob(pattern))), "")
    if not path.is_file():
        return ""
    if path.suffix == ".pb" and path.name != "session_metadata.pb" and path.with_name("session_metadata.pb").exists():
        return "the file of one probe, which lists no probes as a manifest does"
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")
    return next((kind for pattern, kind in _FILES if re.match(pattern, head)), "")
