"""Runs the microbenchmarks on the GPU at hand, and writes a GPU file for `--gpu`."""

import argparse
import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from warpglass.calibration.readings import Readings, take_readings
from warpglass.calibration.tuning import BASE, Tuning, tune, values_in
from warpglass.command_line import CommandParser
from warpglass.errors import InputError
from warpglass.files import write_file
from warpglass.outputs import is_same_file, require_writable, write_each
from warpglass.tables import printable


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = CommandParser(prog="warpglass tune", description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="YAML", help="the GPU file to write")
    parser.add_argument("--power", action="store_true", help="calibrate the energy model instead, through NVML")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--save-readings", type=Path, metavar="JSON", help="also keep the raw readings")
    source.add_argument("--readings", type=Path, metavar="JSON", help="use saved readings, and no GPU")
    options = parser.parse_args(arguments)
    readings_file = options.readings or options.save_readings
    if readings_file and is_same_file(readings_file, options.output):
        parser.error("the readings and the GPU file need different names")
    return options


def executable() -> Path:
    if "WARPGLASS_EXECUTABLE" not in os.environ:
        raise InputError("run this as `warpglass tune`")
    return Path(os.environ["WARPGLASS_EXECUTABLE"])


def find_probes() -> Path:
    program = executable().with_name("warpglass-micro")
    if not program.exists():
        raise InputError(
            f"{program} is missing; with nvcc installed, `cmake --build --preset release -t micro` builds it"
        )
    return program


def load_gpu(gpu: str | Path) -> str:
    done = subprocess.run([executable(), "config", "--gpu", gpu, "--yaml"], capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"the readings do not make a working GPU: {done.stderr.strip().removeprefix('warpglass: ')}")
    return done.stdout


def tune_timing(readings: Readings) -> Tuning:
    return tune(readings, values_in(load_gpu(BASE)))


def write_gpu_file(readings: Readings, tuning: Tuning, output: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / output.name
        draft.write_text(tuning.text)
        load_gpu(draft)
    write_file(output, tuning.text)

    for probe in readings.failed_probes():
        print(printable(f"the probe '{probe}' failed"), file=sys.stderr)
    for reason in tuning.kept:
        print(f"left as in {tuning.base}: {reason}", file=sys.stderr)
    print(f"{output}: {tuning.derived} values from the readings, the rest from {tuning.base}")


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    for path in filter(None, (options.output, options.save_readings)):
        require_writable(path)
    take: Callable[[Path], Readings] = take_readings
    derive = tune_timing
    if options.power:
        # SciPy and protobuf are needed for this alone.
        from warpglass.calibration.power_fit import tune_power
        from warpglass.calibration.power_readings import take_power_readings

        take, derive = functools.partial(take_power_readings, executable()), tune_power
    readings = Readings.load(options.readings) if options.readings else take(find_probes())
    saving = [lambda: readings.save(options.save_readings)] if options.save_readings else []
    write_each([*saving, lambda: write_gpu_file(readings, derive(readings), options.output)])
    return 1 if readings.failed_probes() else 0
