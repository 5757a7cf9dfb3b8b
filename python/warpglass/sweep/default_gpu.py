"""The preset that `sim` takes for an input when no GPU is named. A sweep needs it first, to name and check its jobs."""

import functools
import re
from pathlib import Path

from warpglass.errors import InputError
from warpglass.json_text import parse_json
from warpglass.sweep.simulator import ask

_DEFAULT = "h100"
_DEEPEST_FOLDER = 3
_LONGEST_HEADER = 1 << 20


def _natural_order(path: Path) -> list[str | int]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", str(path)))]


def _captured_gpu(path: Path) -> str:
    """The driver's name for it, from the first capture. Format 1 keeps the default."""
    patterns = ("[!.]*/" * depth + "launches.jsonl" for depth in range(_DEEPEST_FOLDER + 1))
    for index in sorted((file for pattern in patterns for file in path.glob(pattern)), key=_natural_order):
        try:
            with index.open("rb") as file:
                header = parse_json(file.readline(_LONGEST_HEADER).decode(), index)
            if header["capture"] >= 2:
                return str(header["gpu"])
        except (InputError, KeyError, OSError, TypeError, ValueError):
            continue  # its job fails with the reason
    return ""


@functools.cache
def _preset_for(captured: str, simulator: Path) -> str:
    """The driver's names are like "NVIDIA H100 80GB HBM3"."""
    for word in filter(str.isalnum, re.split("[ -]", captured)):
        try:
            ask(simulator, "config", f"--gpu={word.lower()}")
        except InputError:
            continue
        return word.lower()
    return _DEFAULT


def default_gpus(inputs: dict[str, Path], simulator: Path) -> dict[str, str]:
    return {name: _preset_for(_captured_gpu(path), simulator) for name, path in inputs.items()}
