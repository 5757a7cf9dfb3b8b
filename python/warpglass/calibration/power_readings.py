"""Takes the readings of `tune --power`: the board's watts under each load, and the model's events in it."""

import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from warpglass.calibration.readings import FORMAT, Readings, Value
from warpglass.errors import InputError
from warpglass.json_text import read_json
from warpglass.profile.power import Board, PowerFile
from warpglass.profile.recording import open_recording

# The parameters at which the costs hold.
REFERENCES = {
    "power.reference_clock": "chip.sm_clock",
    "power.reference_sms": "chip.sms",
    "power.reference_l1_size": "l1.size",
    "power.reference_l2_size": "l2.size",
}
_ONLY_POWER = "power { enabled: true sampling_frequency_hz: 100 }"
_SECONDS_WITHOUT_CONTEXT = 3


def _run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        reasons = [line for line in done.stderr.splitlines() if "the profile is in" not in line]
        raise InputError("\n  ".join([f"`warpglass {command[1]}` ended with status {done.returncode}", *reasons[-3:]]))
    return done


def run_with_power(warpglass: Path, *command: str | Path) -> tuple[str, list[Board]]:
    """The command's output, and the boards' samples while it ran."""
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "power.pbtxt"
        config.write_text(_ONLY_POWER)
        done = _run(warpglass, "profile", "-c", config, "--no-launches", "-o", folder, "--", *command)
        if "without power" in done.stderr:
            raise InputError("power cannot be measured: " + done.stderr.partition("without power: ")[2].splitlines()[0])
        return done.stdout, PowerFile(open_recording(Path(folder)).power[0]).boards


def loaded_board(boards: list[Board]) -> Board:
    """Other GPUs must be idle."""
    return max(boards, key=lambda board: board.millijoules[-1] - board.millijoules[0])


def _measure(warpglass: Path, probes: Path) -> dict[str, Value]:
    _, resting = run_with_power(warpglass, "sleep", str(_SECONDS_WITHOUT_CONTEXT))
    print("measuring the loads; this takes two or three minutes", file=sys.stderr)
    output, boards = run_with_power(warpglass, probes, "power")
    board = loaded_board(boards)
    rest = next(each for each in resting if each.facts.uuid == board.facts.uuid)
    values: dict[str, Value] = {"chip.name": board.facts.name, "chip.power_limit": board.limit_watts}
    readings = {"power.no_context": rest.between(rest.time[-1] - 1e9, rest.time[-1])}
    for name, value in Readings.parse(output, probes).values.items():
        if name.endswith(".window"):
            readings[name.removesuffix(".window")] = board.between(*map(int, str(value).split()))
        elif name.endswith(".ns"):
            values[name] = value
    for name, reading in readings.items():
        values |= {f"{name}.{key}": round(value, 1) for key, value in asdict(reading).items()}
    return values


def count_events(warpglass: Path, capture: Path, launches: Readings) -> dict[str, Value]:
    """`launches` gives each load's place in the capture."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.json"
        _run(warpglass, "sim", capture, "--no-reuse", "--launch-mode", "graph", "--json", results)
        run = read_json(results)
    values: dict[str, Value] = {"base": run["gpu"].lower()}
    values |= {reference: float(run["parameters"][key]) for reference, key in REFERENCES.items()}
    for name in launches.values:
        if name.endswith(".launch"):
            load = "power." + name.removeprefix("power_launches.").removesuffix(".launch")
            events = run["kernels"][int(launches[name])]["energy_events"]
            values |= {f"{load}.events.{key.removeprefix('power.')}": count for key, count in events.items()}
    return values


def take_power_readings(warpglass: Path, probes: Path) -> Readings:
    values = _measure(warpglass, probes)
    print("simulating the loads", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder) / "capture"
        output = _run(warpglass, "capture", "--lean", "--profiler-range", "-o", capture, "--", probes, "power_launches")
        values |= count_events(warpglass, capture, Readings.parse(output.stdout, probes))
    return Readings(dict(sorted(values.items())) | {"format": FORMAT})
