"""What the tests of workloads, reports, sweeps and comparisons share."""

import csv
import json
import shutil
from pathlib import Path

LAUNCHES = Path(__file__).resolve().parents[1] / "data" / "launches"
SAXPY = LAUNCHES / "saxpy_small"
# Stream 1 has a copy and a launch; stream 8 a copy, then a graph of a memset and two launches; stream 100 a launch.
CAPTURE = LAUNCHES.parent / "stored" / "capture-2"
OPERATOR = "aten::mm([4, 8], [8, 2])"
HOSTILE = '=1+1</title><img src=x onerror="document.title=1">\'$(touch x)\x1b[2J'


def copy_launch(folder, source=SAXPY, **changes):
    shutil.copytree(source, folder)
    header = json.loads((folder / "launch.json").read_text())
    (folder / "launch.json").write_text(json.dumps(header | changes))
    return folder


def copy_capture(folder, edit=lambda nodes: nodes, omitted=None, **header):
    """`edit` turns the stored capture's nodes into the copy's."""
    shutil.copytree(CAPTURE, folder)
    index, summary = folder / "process-1/gpu-0/launches.jsonl", folder / "process-1/summary.json"
    first, *nodes = map(json.loads, index.read_text().splitlines())
    index.write_text("".join(json.dumps(line) + "\n" for line in (first | header, *edit(nodes))))
    if omitted is not None:
        summary.write_text(json.dumps(json.loads(summary.read_text()) | {"omitted": omitted, "skipped": {}}))
    return folder


def only_transfers(nodes):
    return [{key: node[key] for key in node.keys() - {"waits_for", "replay"}} for node in nodes if "launch" not in node]


def with_failing_launch(nodes):
    """The first launch gets a null pointer: the first of the 16 digits of its argument, repeated."""
    at, ((_, end, _),) = 503, nodes[1]["description"]
    nodes[1]["description"] = [[0, at, 1], [at, 1, 16], [at + 16, end - at - 16, 1]]
    return nodes


def simulate(warpglass, output, *arguments, **options):
    warpglass("sim", "--json", output, *arguments, **options)
    return json.loads(output.read_text())


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))
