"""Fuzzes what Python reads: `python tests/fuzz/fuzz_python.py TARGET FOLDER [libFuzzer's options]`."""

import contextlib
import io
import os
import shutil
import sys
import tempfile
from pathlib import Path

import atheris

ROOT = Path(__file__).resolve().parents[2]
STORED = ROOT / "tests/data/stored"
sys.path.insert(0, str(ROOT / "python"))
os.environ.setdefault("WARPGLASS_EXECUTABLE", str(ROOT / "build/release/warpglass"))

with atheris.instrument_imports(include=["warpglass"]):
    from warpglass.calibration.counter_files import read_counters
    from warpglass.calibration.power_fit import tune_power
    from warpglass.calibration.readings import Readings
    from warpglass.calibration.tuning import STORED_READINGS
    from warpglass.commands.tune import tune_timing
    from warpglass.errors import InputError
    from warpglass.profile.recording import open_recording
    from warpglass.profile.timeline import View, build_chart
    from warpglass.report.run_page import run_page
    from warpglass.results import read_run, reading_results
    from warpglass.sweep.yaml_file import read_yaml


def plot(folder, file):
    build_chart(open_recording(folder / file.relative_to(folder).parts[0]), View())


def results(_, file):
    with reading_results(file):
        run_page(read_run(file), "title")


def readings(_, file):
    (tune_power if "power" in file.name else tune_timing)(Readings.load(file))


def walk(value):
    if value.is_map or value.is_list:
        for inner in value.entries().values() if value.is_map else value.items():
            walk(inner)
    else:
        value.text()


# For each, what reads a changed file, and the files and folders that it starts from.
TARGETS = {
    "plot": (plot, [STORED / "profile-1", STORED / "profile-1-power"]),
    "counters": (lambda _, file: read_counters(file), [STORED / "counters-1.csv", ROOT / "tests/data/ncu_export.csv"]),
    "results": (results, [STORED / "results-1.json", STORED / "results-1-workload.json"]),
    "readings": (readings, [STORED / "readings-1.json", STORED_READINGS / "h200-power.json"]),
    "study": (lambda _, file: walk(read_yaml(file)), [STORED / "study-1.yaml", ROOT / "gpus/h200.yaml"]),
}


def main(target, seed_folder, folder):
    """An input's first byte picks one file, and the rest replaces it."""
    read, sources = TARGETS[target]
    for source in sources:
        (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / source.name)
    files = [(path, path.read_bytes()) for path in sorted(folder.rglob("*")) if path.is_file()]
    for number, (path, content) in enumerate(files):
        read(folder, path)
        (seed_folder / f"seed-{number}").write_bytes(bytes([number]) + content)

    def read_changed(data):
        path, original = files[sum(data[:1]) % len(files)]
        path.write_bytes(data[1:])
        with contextlib.suppress(InputError, OSError), contextlib.redirect_stderr(io.StringIO()):
            read(folder, path)
        path.write_bytes(original)

    atheris.Setup(sys.argv, read_changed)
    atheris.Fuzz()


with tempfile.TemporaryDirectory() as scratch:
    main(sys.argv.pop(1), Path(sys.argv[1]), Path(scratch))
