"""What the tests of reports, sweeps and comparisons share."""

import csv
import json
import shutil
from pathlib import Path

LAUNCHES = Path(__file__).resolve().parents[1] / "data" / "launches"
SAXPY = LAUNCHES / "saxpy_small"
HOSTILE = '=1+1</title><img src=x onerror="document.title=1">\'$(touch x)\x1b[2J'


def copy_launch(folder, source=SAXPY, **changes):
    shutil.copytree(source, folder)
    header = json.loads((folder / "launch.json").read_text())
    (folder / "launch.json").write_text(json.dumps(header | changes))
    return folder


def simulate(warpglass, output, *arguments):
    warpglass("sim", "--json", output, *arguments)
    return json.loads(output.read_text())


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))
