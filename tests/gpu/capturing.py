"""Runs programs under `warpglass capture` in the current folder, and reads what was saved."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WARPGLASS_BUILD_DIR", ROOT / "build" / "release"))
PROGRAMS = Path(__file__).parent / "programs"


def run(*command, status=0, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python")} | variables
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment, timeout=600)
    print(*command, f"\n{done.stdout}{done.stderr}")
    assert done.returncode == status
    return done


def warpglass(*arguments, **options):
    return run(BUILD / "warpglass", *arguments, **options)


def capture(*arguments, **options):
    """Exit status 0 means that every saved launch matched the GPU."""
    return warpglass("capture", "-o", "run", *arguments, **options)


def nodes(folder="run"):
    indexes = sorted(Path(folder).glob("*/*/launches.jsonl"))
    return [json.loads(line) for index in indexes for line in index.read_text().splitlines()[1:]]


def saved(key, folder="run"):
    return [node.get(key) for node in nodes(folder) if "launch" in node]


def description(number):
    warpglass("extract", "run", "--launch", number, "-o", f"launch{number}")
    return json.loads(Path(f"launch{number}/launch.json").read_text())
