"""Turns readings into a GPU file."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from warpglass.calibration.readings import MissingReading, Readings
from warpglass.calibration.rules import RULES, Rule, Use
from warpglass.errors import InputError

BASE = "h100"
STORED_READINGS = Path(__file__).with_name("stored")


@dataclass
class Entry:
    key: str
    value: str
    origin: str = ""


@dataclass
class Tuning:
    text: str = ""
    derived: int = 0
    kept: list[str] = field(default_factory=list)  # why each value that could not be derived is the base's
    base: str = BASE

    def write(self, heading: str, entries: list[Entry]) -> None:
        groups: dict[str, list[str]] = {}
        for entry in entries:
            group, key = entry.key.split(".")
            line = f"{key}: {entry.value}"
            groups.setdefault(group, []).append(f"{line:<32}  # {entry.origin}" if entry.origin else line)
        lines = [
            *(f"# {line}" for line in heading.splitlines()),
            *(f"# Left as in {self.base}: {reason}" for reason in self.kept),
            "format: 1",
            f"base: {self.base}",
            *("\n  ".join([f"{group}:", *own]) for group, own in groups.items()),
        ]
        self.text = "\n".join(lines) + "\n"


def values_in(gpu_file: str) -> dict[str, str]:
    """Of a file as `warpglass config --yaml` prints it."""
    groups = yaml.load(gpu_file, yaml.BaseLoader)
    return {
        f"{group}.{key}": value if isinstance(value, str) else f"[{', '.join(value)}]"
        for group, entries in groups.items()
        if isinstance(entries, dict)
        for key, value in entries.items()
    }


def tune(readings: Readings, base: dict[str, str]) -> Tuning:
    name = readings.values.get("chip.name")
    if not isinstance(name, str):
        raise InputError("the readings do not name a GPU")
    reference = Readings.load(STORED_READINGS / f"{BASE}.json")
    tuning = Tuning()
    entries = [Entry("chip.name", json.dumps(name.removeprefix("NVIDIA ")))]
    for rule in RULES:
        try:
            entries.append(Entry(rule.key, *_derive(rule, readings, reference, base[rule.key])))
        except MissingReading as missing:
            tuning.kept.append(f"{rule.key}: no reading {missing}")
        except ZeroDivisionError:
            tuning.kept.append(f"{rule.key}: a reading behind it is zero")
    tuning.derived = len(entries) - 1
    tuning.write(
        f"Written by `warpglass tune`. Beside each value is the reading that it came from; the rest are {BASE}'s.",
        entries,
    )
    return tuning


def _derive(rule: Rule, readings: Readings, reference: Readings, base_value: str) -> tuple[str, str]:
    reading = rule.read(readings)
    if isinstance(reading, list):
        return str(reading), rule.origin
    if rule.use is Use.DIRECT:
        return f"{reading:.{rule.decimals}f}", rule.origin
    before = rule.read(reference)
    assert not isinstance(before, list)
    if rule.use is Use.SCALE:
        value = float(base_value) * reading / before
    else:
        # A latency cannot shrink to nothing; a shorter path than the base's leaves one cycle.
        value = max(float(base_value) + reading - before, 0 if rule.decimals else min(1, float(base_value)))
    origin = f"{rule.origin} gives {reading:.4g}, where {BASE}'s {base_value} goes with {before:.4g}"
    return f"{min(value, rule.most):.{rule.decimals}f}", origin
