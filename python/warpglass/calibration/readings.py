"""The raw readings of the microbenchmarks: taking them, and keeping them in a file."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from warpglass.calibration import nsight
from warpglass.errors import InputError
from warpglass.files import read_text, write_file
from warpglass.json_text import parse_json
from warpglass.limits import LARGEST_FIGURE

FORMAT = 1
# These run again under Nsight Compute, which empties the caches and adds its counters. Their names then start "cold.".
COLD_PROBES = {
    "fixed_cost": (),
    "late_cost": (),
    "dram": nsight.DRAM_METRICS,
    "replacement": nsight.DRAM_METRICS,
    "fetch": nsight.DRAM_METRICS,
    "translation": (),
    "tma_first": (),
    "coalescer": ("lts__t_sectors_srcunit_tex_op_read.sum",),
}
Value = float | str | list[float] | None


class MissingReading(Exception):
    """Its probe failed or did not run."""


class Readings:
    def __init__(self, values: dict[str, Value]) -> None:
        self.values = values

    @staticmethod
    def parse(text: str, source: object) -> "Readings":
        values = parse_json(text, source)
        if not isinstance(values, dict) or "format" not in values:
            raise InputError(f"{source} holds no readings; `warpglass tune --save-readings` writes them")
        if values["format"] != FORMAT:
            raise InputError(f"{source}: this version cannot read readings of format {values['format']!r}")
        return Readings(values)

    @staticmethod
    def load(path: Path) -> "Readings":
        return Readings.parse(read_text(path), path)

    def save(self, path: Path) -> None:
        lines = (
            f"{json.dumps(name)}: {json.dumps(value, separators=(',', ':'))}" for name, value in self.values.items()
        )
        write_file(path, "{\n" + ",\n".join(lines) + "\n}\n")

    def series(self, name: str, least_length: int = 1) -> list[float]:
        value = self.values.get(name)
        if value is None or value == []:
            raise MissingReading(name)
        numbers = value if isinstance(value, list) else [value]
        if not all(isinstance(x, int | float) and abs(x) <= LARGEST_FIGURE for x in numbers):
            raise InputError(f"the reading {name} is not a number: {value!r:.80}")
        if len(numbers) < least_length:
            raise InputError(f"the reading {name} needs {least_length} numbers or more: {value!r:.80}")
        # Dividing by anything smaller could overflow.
        return [x if abs(x) >= 1 / LARGEST_FIGURE else 0.0 for x in map(float, numbers)]

    def __getitem__(self, name: str) -> float:
        """A number, or the median of a series."""
        return statistics.median(self.series(name))

    def percentile(self, name: str, percent: int) -> float:
        points = self.series(name)
        return points[(len(points) - 1) * percent // 100]

    def failed_probes(self) -> list[str]:
        return [name.removesuffix(".failed") for name in self.values if name.endswith(".failed")]

    def add_cold(self, probe: "Readings", profile: nsight.Profile) -> None:
        for name, value in probe.values.items():
            if name.endswith(".launch"):
                counters = profile.launches[int(probe[name])].metrics
                self.values |= {f"cold.{name.removesuffix('launch')}{key}": round(x) for key, x in counters.items()}
            elif name != "format" and not name.endswith("repeated_ns"):
                self.values[f"cold.{name}"] = value


def take_readings(program: Path) -> Readings:
    output = subprocess.run([program], stdout=subprocess.PIPE, text=True).stdout
    readings = Readings.parse(output, program)
    if "chip.name" not in readings.values:
        raise InputError("the probes could not use a GPU; they need a Hopper one that is otherwise idle")
    readings.values = {name: value for name, value in readings.values.items() if not name.endswith(".launch")}
    try:
        for probe, counters in COLD_PROBES.items():
            metrics = nsight.TIMING_METRICS + counters
            profile = nsight.profile([str(program), probe], metrics, nsight.PROFILER_RANGE, keep_output=True)
            readings.add_cold(Readings.parse(profile.output, program), profile)
    except InputError as error:
        print(f"no readings under Nsight Compute: {error}", file=sys.stderr)
    return readings
