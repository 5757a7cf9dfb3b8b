"""Finds the simulator that a sweep runs, and asks it short questions."""

import os
import shutil
import subprocess
from pathlib import Path

from warpglass.errors import InputError


def find_simulator(path: Path | None = None) -> Path:
    """`path` is an executable, a build folder or a checkout. Without it, the one that started this command."""
    path = path or Path(os.environ.get("WARPGLASS_EXECUTABLE") or shutil.which("warpglass") or "warpglass")
    for candidate in (path, path / "warpglass", path / "build/release/warpglass"):
        if candidate.is_file() and os.access(candidate, os.X_OK):
            return candidate.resolve()
    raise InputError(f"{path} is not a warpglass executable, and holds none")


def ask(simulator: Path, *arguments: str) -> str:
    """Runs a short command, and passes its refusal on."""
    done = subprocess.run([simulator, *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise InputError(done.stderr.strip().removeprefix("warpglass: ") or f"{simulator} {arguments[0]} failed")
    return done.stdout
